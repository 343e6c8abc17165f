//===- SizeTest.cpp - Arithmetic on open sizes ----------------------------===//

#include "lib/size/Size.h"

#include <gmock/gmock.h>
#include <random>

using namespace relayout;

namespace {

TEST(Size, OneSizeReachedInTwoWaysComparesEqual) {
  Size h = Size::symbol(0), w = Size::symbol(1);
  EXPECT_EQ((h + 1) * (w - 1), h * w - h + w - 1);
  EXPECT_EQ(divFloor(4 * h + 7, 2), 2 * h + 3);
  EXPECT_EQ(divFloor(divFloor(h, 2), 4), divFloor(h, 8));
  EXPECT_EQ(divCeil(divCeil(h, 2), 2), divCeil(h, 4));
  EXPECT_EQ(divFloor(6 * h * w, 3 * w), 2 * h);
  EXPECT_NE(2 * divFloor(h, 2), h);
}

TEST(Size, DividesExactlyOrNotAtAll) {
  Size h = Size::symbol(0), w = Size::symbol(1);
  EXPECT_EQ(divideExactly((h + 2) * (w + 1), w + 1), h + 2);
  EXPECT_EQ(divideExactly(h * w + 1, w), std::nullopt);
  EXPECT_EQ(divideExactly(3 * h, 2), std::nullopt);
}

TEST(Size, ProvesBounds) {
  Size h = Size::symbol(0), w = Size::symbol(1);
  EXPECT_TRUE(isAtMost(1, divCeil(h, 32)));
  EXPECT_TRUE(isAtMost(2 * divFloor(h, 2), h));
  EXPECT_TRUE(isAtMost(h, 4 * divCeil(h, 4)));
  EXPECT_FALSE(isAtMost(h, w));
  EXPECT_FALSE(isAtMost(1, divFloor(h, 2)));
}

TEST(Size, ThePartsOfAClampedCutAddUp) {
  Size t = Size::symbol(0);
  EXPECT_EQ(getMinimum(t, 3) + getMaximum(t - 3, 0), t);
  EXPECT_EQ(getMinimum(t - 3, 5), getMinimum(8, t) - 3);
  EXPECT_TRUE(isAtMost(getMinimum(t, 8), getMinimum(t, 16)));
  EXPECT_FALSE(isAtMost(getMinimum(t, 16), getMinimum(t, 8)));
  EXPECT_EQ(getMinimum(t, 1).getLeast(), 1);
  EXPECT_EQ(getMinimum(t, 1).getLeast({0}), 0);
}

TEST(Size, BroadcastsInAnyOrder) {
  Size n = Size::symbol(0), m = Size::symbol(1);
  auto meet = [](const Size &a, const Size &b) {
    return applyFunction(SizeFunction::Broadcast, a, b);
  };
  EXPECT_EQ(meet(meet(m, n), m), meet(n, m));
  EXPECT_EQ(meet(n, m).evaluate({1, 0}), 0);
  EXPECT_EQ(meet(n, m).evaluate({5, 1}), 5);
}

TEST(Size, RoundsAsFloatsDo) {
  using enum SizeFunction;
  Size exact = applyFunction(RealProduct, applyFunction(Real, Size::symbol(0)),
                             Size::real(0.7F));
  EXPECT_EQ(applyFunction(Floor, exact).evaluate({10}), 6);
  EXPECT_EQ(applyFunction(Floor, applyFunction(Single, exact)).evaluate({10}),
            7);
}

TEST(Size, IsWrittenWithNames) {
  EXPECT_EQ((2 * Size::symbol(1) - 3).str({"H", "W"}), "2 * W - 3");
}

/// Random expressions, beside the numbers that they stand for.
TEST(Size, AgreesWithIntegers) {
  for (unsigned seed = 0; seed < 2000; ++seed) {
    std::mt19937 random(seed);
    auto below = [&](int64_t limit) {
      return static_cast<int64_t>(random() % limit);
    };
    Shape least{below(3), below(2)};
    Shape symbols{least[0] + below(seed % 2 ? 40 : 3), least[1] + below(3)};
    std::vector<std::pair<Size, int64_t>> known{{Size::symbol(0), symbols[0]},
                                                {Size::symbol(1), symbols[1]}};
    for (int step = 0; step < 6; ++step) {
      auto [a, x] = known[below(std::ssize(known))];
      auto [b, y] = known[below(std::ssize(known))];
      int64_t n = 1 + below(8);
      std::array<std::pair<Size, int64_t>, 8> choices{
          {{a + b, x + y},
           {a * n - b, x * n - y},
           {a - n, x - n},
           {getMinimum(a, b), std::min(x, y)},
           {getMinimum(a, n), std::min(x, n)},
           {getMaximum(a, 0), std::max<int64_t>(x, 0)},
           {divFloor(a, n), (x - (x % n + n) % n) / n},
           {step < 3 ? a * b : a, step < 3 ? x * y : x}}};
      auto [size, value] = known.emplace_back(choices[below(8)]);
      ASSERT_EQ(size.evaluate(symbols), value) << size.str();
      ASSERT_LE(size.getLeast(least).value_or(value), value) << size.str();
      ASSERT_EQ(value % std::max<int64_t>(size.getKnownDivisor(), 1), 0)
          << size.str();
    }
  }
}

} // namespace

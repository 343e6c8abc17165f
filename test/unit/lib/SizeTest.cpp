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
    Shape symbols{1 + below(40), 1 + below(3)};
    std::vector<std::pair<Size, int64_t>> known{{Size::symbol(0), symbols[0]},
                                                {Size::symbol(1), symbols[1]}};
    for (int step = 0; step < 6; ++step) {
      auto [a, x] = known[below(std::ssize(known))];
      auto [b, y] = known[below(std::ssize(known))];
      int64_t n = 1 + below(8);
      std::array<std::pair<Size, int64_t>, 5> choices{
          {{a + b, x + y},
           {a * n - b, x * n - y},
           {a - n, x - n},
           {divFloor(a, n), (x - (x % n + n) % n) / n},
           {step < 3 ? a * b : a, step < 3 ? x * y : x}}};
      auto [size, value] = known.emplace_back(choices[below(5)]);
      ASSERT_EQ(size.evaluate(symbols), value) << size.str();
      ASSERT_LE(size.getLeast().value_or(value), value) << size.str();
      ASSERT_EQ(value % std::max<int64_t>(size.getKnownDivisor(), 1), 0)
          << size.str();
    }
  }
}

} // namespace

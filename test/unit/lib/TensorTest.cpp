//===- TensorTest.cpp - Element types, random data and closeness ----------===//

#include "relayout/lib/Tensor.h"
#include "test/unit/Matchers.h"

#include <cmath>

using namespace relayout;
using enum ElementType;

static constexpr double kInf = std::numeric_limits<double>::infinity();
static constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

static Tensor makeList(const std::vector<double> &values) {
  Tensor tensor(F64, {std::ssize(values)});
  for (int64_t i = 0; i < tensor.size(); ++i)
    tensor.set(i, values[i]);
  return tensor;
}

static absl::Status check(const std::vector<double> &result,
                          const std::vector<double> &reference) {
  return checkClose(makeList(result), makeList(reference));
}

TEST(Tensor, RoundsFloatsAsPyTorchDoes) {
  EXPECT_EQ(roundTo(BF16, 0.1), 0.10009765625);
  EXPECT_EQ(roundTo(BF16, 1.00390625), 1.0);
  EXPECT_EQ(roundTo(BF16, 1.01171875), 1.015625);
  EXPECT_EQ(roundTo(BF16, 3.4e38), kInf);
  EXPECT_TRUE(std::isnan(roundTo(BF16, kNaN)));
  EXPECT_EQ(roundTo(F16, 0.1), 0.0999755859375);
  EXPECT_EQ(roundTo(F16, 1e-7), 0x1p-23);
  EXPECT_EQ(roundTo(F16, 65519), 65504);
  EXPECT_EQ(roundTo(F16, 65520), kInf);
}

TEST(Tensor, TruncatesAndSaturatesIntegers) {
  EXPECT_EQ(roundTo(I32, -2.9), -2);
  EXPECT_EQ(roundTo(I32, 1e10), 2147483647);
  EXPECT_EQ(roundTo(I64, -kInf), -0x1p63);
  EXPECT_EQ(roundTo(I64, kNaN), 0);
  EXPECT_EQ(roundTo(U8, 258), 2);
  EXPECT_EQ(roundTo(Bool, 0.25), 1);
}

TEST(Tensor, KeepsIntegersThatADoubleCannot) {
  int64_t value = (int64_t{1} << 60) + 1;
  Tensor tensor = Tensor::fromBytes(I64, {}, reinterpret_cast<char *>(&value),
                                    sizeof(value))
                      .value();
  EXPECT_EQ(tensor.getInteger(0), value);
}

TEST(Tensor, RandomFloatsAreSeededAndStandardNormal) {
  constexpr int64_t kCount = 10000;
  Tensor tensor = Tensor::random(F32, {kCount}, 7);
  EXPECT_TRUE(checkClose(Tensor::random(F32, {kCount}, 7), tensor).ok());
  EXPECT_FALSE(checkClose(Tensor::random(F32, {kCount}, 8), tensor).ok());
  double sum = 0, squares = 0;
  for (int64_t i = 0; i < kCount; ++i) {
    sum += tensor.get(i);
    squares += tensor.get(i) * tensor.get(i);
  }
  EXPECT_NEAR(sum / kCount, 0, 0.05);
  EXPECT_NEAR(squares / kCount, 1, 0.05);
}

TEST(CheckClose, BoundsTheErrorByTheNorm) {
  EXPECT_TRUE(check({3, 4.00049}, {3, 4}).ok());
  EXPECT_THAT(check({3, 4.00051}, {3, 4}), failsWith("the relative error is"));
  EXPECT_TRUE(check({0, 0}, {0, 0}).ok());
}

TEST(CheckClose, FindsOneWrongElementInALargeTensor) {
  std::vector<double> reference(10000, 1), result = reference;
  result[42] = 1.0009;
  EXPECT_TRUE(check(result, reference).ok());
  result[42] = 1.0011;
  EXPECT_THAT(check(result, reference),
              failsWith("element 42 is 1.0011 instead of 1"));
}

TEST(CheckClose, NeedsNaNsAndInfinitiesInTheSamePlaces) {
  const std::vector<double> values{1, kNaN, kInf, -kInf};
  forEachIndex({4, 4}, [&](const Shape &i) {
    EXPECT_EQ(check({2, values[i[0]]}, {2, values[i[1]]}).ok(), i[0] == i[1]);
  });
  EXPECT_THAT(check({kInf, 2}, {kInf, 1}), failsWith("element 1"));
}

TEST(CheckClose, NeedsEqualShapes) {
  EXPECT_THAT(checkClose(Tensor(F32, {1, 2}), Tensor(F32, {2})),
              failsWith("shape [1, 2] differs from [2]"));
}

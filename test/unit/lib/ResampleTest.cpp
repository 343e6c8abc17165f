//===- ResampleTest.cpp - Interpolation against outside values ------------===//

#include "lib/window/Resample.h"

#include <gmock/gmock.h>

#include <array>

using namespace relayout;
using Filter = Resampling::Filter;

static constexpr std::array kInput{1.0, 4.0, 2.0, 8.0, 5.0, 7.0};

static std::vector<double> resample(const Resampling &resampling) {
  ResampleTable table = makeResampleTable(resampling);
  std::vector<double> output(resampling.outputExtent);
  for (size_t i = 0; i < table.indices.size(); ++i)
    output.at(i / table.taps) += table.weights[i] * kInput.at(table.indices[i]);
  return output;
}

/// The first elements of the input and the output coincide.
static Resampling asymmetric(Filter filter, int64_t extent) {
  return {.inputExtent = kInput.size(),
          .outputExtent = extent,
          .filter = filter,
          .origin = 0,
          .step = kInput.size() / static_cast<double>(extent),
          .cubicCoefficient = -0.75};
}

/// The outer edges of the input and the output coincide.
static Resampling halfPixel(Filter filter, int64_t extent) {
  Resampling resampling = asymmetric(filter, extent);
  resampling.origin = (resampling.step - 1) / 2;
  return resampling;
}

static Resampling antialiased(Filter filter, int64_t extent) {
  Resampling resampling = halfPixel(filter, extent);
  resampling.cubicCoefficient = -0.5;
  resampling.excludeOutside = true;
  resampling.width = std::max(resampling.step, 1.0);
  return resampling;
}

static auto isNear(const std::vector<double> &expected) {
  return testing::Pointwise(testing::DoubleNear(1e-5), expected);
}

// These values are from torch.nn.functional.interpolate.

TEST(Resample, NearestMatchesPyTorch) {
  EXPECT_THAT(resample(asymmetric(Filter::Floor, 10)),
              isNear({1, 1, 4, 4, 2, 8, 8, 5, 5, 7}));
  EXPECT_THAT(resample(halfPixel(Filter::RoundUp, 10)),
              isNear({1, 1, 4, 2, 2, 8, 8, 5, 7, 7}));
}

TEST(Resample, LinearMatchesPyTorch) {
  EXPECT_THAT(resample(halfPixel(Filter::Linear, 10)),
              isNear({1, 2.2, 4, 2.8, 3.2, 6.8, 6.8, 5, 6.2, 7}));
  Resampling alignedCorners = asymmetric(Filter::Linear, 4);
  alignedCorners.step = 5.0 / 3;
  EXPECT_THAT(resample(alignedCorners), isNear({1, 2.66667, 7, 7}));
}

TEST(Resample, CubicMatchesPyTorch) {
  EXPECT_THAT(
      resample(halfPixel(Filter::Cubic, 10)),
      isNear({0.712, 2.308, 4, 2.344, 2.936, 7.184, 7.34, 5, 6.008, 7.192}));
}

TEST(Resample, AntialiasingMatchesPyTorch) {
  EXPECT_THAT(resample(antialiased(Filter::Linear, 4)),
              isNear({2.125, 3.33333, 6.33333, 6.25}));
  EXPECT_THAT(resample(antialiased(Filter::Cubic, 4)),
              isNear({2.08252, 3.18224, 6.56355, 6.21359}));
  EXPECT_THAT(resample(antialiased(Filter::Cubic, 9)),
              isNear({0.802632, 2.52941, 3.86343, 1.92824, 5.0625, 7.96296,
                      5.31481, 5.88235, 7.13158}));
}

// These values are from ONNX Runtime's Resize.

TEST(Resample, RoundingModesMatchOnnxRuntime) {
  EXPECT_THAT(resample(asymmetric(Filter::Floor, 8)),
              isNear({1, 1, 4, 2, 8, 8, 5, 7}));
  EXPECT_THAT(resample(asymmetric(Filter::Ceil, 8)),
              isNear({1, 4, 2, 8, 8, 5, 7, 7}));
  EXPECT_THAT(resample(asymmetric(Filter::RoundDown, 8)),
              isNear({1, 4, 4, 2, 8, 5, 5, 7}));
  EXPECT_THAT(resample(asymmetric(Filter::RoundUp, 8)),
              isNear({1, 4, 2, 2, 8, 5, 7, 7}));
}

TEST(Resample, ExcludingTheOutsideMatchesOnnxRuntime) {
  Resampling resampling = halfPixel(Filter::Cubic, 8);
  resampling.cubicCoefficient = -0.5;
  resampling.excludeOutside = true;
  EXPECT_THAT(resample(resampling),
              isNear({0.843284, 3.020580, 3.264648, 2.428711, 7.625977,
                      6.154297, 5.536015, 7.104477}));
}

TEST(Resample, RoundingErrorDoesNotChangeTheNearestElement) {
  // In floating point, 49 * (1 / 49) is less than 1.
  ResampleTable table = makeResampleTable(asymmetric(Filter::Floor, 6 * 49));
  for (int64_t i = 0; i < std::ssize(table.indices); ++i)
    ASSERT_EQ(table.indices[i], i / 49) << i;
}

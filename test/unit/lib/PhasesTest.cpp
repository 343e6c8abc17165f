//===- PhasesTest.cpp - Stride phases against a plain scatter -------------===//

#include "lib/window/Phases.h"

#include "lib/Support.h"

#include <gmock/gmock.h>

#include <set>

using namespace relayout;
using testing::ElementsAre;

/// For each output, the pairs of an input element and a tap that it sums.
using Products = std::vector<std::multiset<std::pair<int64_t, int64_t>>>;

/// The definition of a transposed convolution.
static Products scatter(const WindowAxis &axis, int64_t extent) {
  Products products(axis.coveredExtent(extent));
  for (int64_t input = 0; input < extent; ++input)
    for (int64_t tap = 0; tap < axis.size; ++tap) {
      int64_t output =
          input * axis.stride + tap * axis.dilation - axis.padBefore;
      if (output >= 0 && output < std::ssize(products))
        products[output].emplace(input, tap);
    }
  return products;
}

/// Convolves for each phase, and interleaves the results.
static Products gather(const Phases &phases, int64_t extent) {
  int64_t positions = phases.runs.front().window.positions(extent);
  Products products(phases.interleave.coveredExtent(positions));
  int64_t phase = 0;
  for (const PhaseRun &run : phases.runs) {
    EXPECT_EQ(run.window.stride, 1);
    EXPECT_EQ(run.window.positions(extent), positions);
    for (const Shape &taps : run.taps) {
      forEachIndex({positions, run.window.size}, [&](const Shape &index) {
        int64_t input = run.window.element(index[0], index[1]);
        int64_t output = phases.interleave.element(index[0], phase);
        if (input >= 0 && input < extent && output >= 0 &&
            output < std::ssize(products))
          products[output].emplace(input, taps.at(index[1]));
      });
      ++phase;
    }
  }
  EXPECT_EQ(phase, phases.interleave.size);
  return products;
}

TEST(Phases, SumTheSameProductsAsTheTransposedConvolution) {
  forEachIndex({4, 7, 4, 3, 8, 8, 2}, [](const Shape &i) {
    int64_t extent = i[0] + 1;
    WindowAxis axis{i[1] + 1, i[2] + 1, i[3] + 1, i[4] - 3, i[5] - 3};
    std::set<int64_t> reached;
    for (int64_t tap = 0; tap < axis.size; ++tap)
      reached.insert(tap * axis.dilation % axis.stride);

    std::optional<Phases> phases = splitIntoPhases(axis, /*mergeRuns=*/i[6]);
    ASSERT_EQ(phases.has_value(), std::ssize(reached) == axis.stride);
    if (phases && axis.coveredExtent(extent) > 0)
      ASSERT_EQ(gather(*phases, extent), scatter(axis, extent)) << toString(i);
  });
}

TEST(Phases, MergeOnlyOnRequestAndWhereWindowsAgree) {
  WindowAxis axis{.size = 4, .stride = 3};
  EXPECT_EQ(splitIntoPhases(axis, /*mergeRuns=*/false)->runs.size(), 3u);
  std::vector<PhaseRun> runs = splitIntoPhases(axis, /*mergeRuns=*/true)->runs;
  ASSERT_EQ(runs.size(), 2u);
  EXPECT_THAT(runs[0].taps, ElementsAre(Shape{3, 0}));
  EXPECT_THAT(runs[1].taps, ElementsAre(Shape{1}, Shape{2}));
}

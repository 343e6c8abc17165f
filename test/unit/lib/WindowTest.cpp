//===- WindowTest.cpp - Window geometry against outside values ------------===//

#include "lib/window/Padding.h"
#include "test/unit/Matchers.h"

using namespace relayout;
using testing::ElementsAre;

static Shape padsOf(const WindowAxis &axis) {
  return {axis.padBefore, axis.padAfter};
}

TEST(Window, CountsPositionsAsPyTorchPoolingDoes) {
  struct Case {
    int64_t extent, size, stride, pad, dilation, floor, ceil;
  };
  // The lengths that max_pool1d gives, without and with ceil_mode.
  for (Case c : std::vector<Case>{{6, 3, 2, 0, 1, 2, 3},
                                  {5, 2, 2, 1, 1, 3, 3},
                                  {7, 3, 2, 1, 1, 4, 4},
                                  {112, 3, 2, 0, 1, 55, 56},
                                  {10, 3, 3, 1, 2, 3, 4},
                                  {2, 3, 2, 0, 1, 0, 1},
                                  {4, 1, 2, 0, 1, 2, 2}}) {
    WindowAxis axis{c.size, c.stride, c.dilation, c.pad, c.pad};
    EXPECT_EQ(axis.positions(c.extent), c.floor) << c.extent;
    EXPECT_EQ(axis.positions(c.extent, /*ceilMode=*/true), c.ceil) << c.extent;
  }
}

TEST(Window, CountsThePositionsWhoseLastTapFits) {
  forEachIndex({9, 4, 3, 3, 5, 5}, [](const Shape &i) {
    int64_t extent = i[0] + 1;
    WindowAxis axis{i[1] + 1, i[2] + 1, i[3] + 1, i[4] - 2, i[5] - 2};
    int64_t count = 0;
    while (axis.element(count, axis.size - 1) < extent + axis.padAfter)
      ++count;
    ASSERT_EQ(std::max<int64_t>(axis.positions(extent), 0), count)
        << toString(i);
  });
}

TEST(Window, CoversWhatPyTorchTransposedConvolutionDoes) {
  // The lengths that conv_transpose1d gives. Its output_padding is taken off
  // the trailing pad.
  EXPECT_EQ((WindowAxis{4, 2, 1, 1, 1}.coveredExtent(4)), 8);
  EXPECT_EQ((WindowAxis{3, 2, 1, 1, 0}.coveredExtent(5)), 10);
  EXPECT_EQ((WindowAxis{3, 3, 2, 0, -2}.coveredExtent(7)), 25);
  EXPECT_EQ((WindowAxis{512, 128, 1, 256, 256}.coveredExtent(128)), 16256);
}

TEST(Window, KeepsExtentsDynamic) {
  EXPECT_EQ(WindowAxis{.size = 3}.positions(kDynamic), kDynamic);
  EXPECT_EQ(WindowAxis{.size = 3}.coveredExtent(kDynamic), kDynamic);
}

TEST(Window, PadsToSameAsOnnxRuntimeDoes) {
  // Conv with SAME_UPPER and SAME_LOWER.
  WindowAxis axis{.size = 3, .stride = 2};
  padToSame(axis, 6, OddPad::After);
  EXPECT_THAT(padsOf(axis), ElementsAre(0, 1));
  padToSame(axis, 6, OddPad::Before);
  EXPECT_THAT(padsOf(axis), ElementsAre(1, 0));
}

TEST(Window, SamePaddingGivesOnePositionForEachStride) {
  forEachIndex({12, 4, 4, 3}, [](const Shape &i) {
    int64_t extent = i[0] + 1;
    WindowAxis axis{i[1] + 1, i[2] + 1, i[3] + 1};
    padToSame(axis, extent, OddPad::After);
    ASSERT_EQ(axis.positions(extent), (extent + i[2]) / axis.stride);
    ASSERT_GE(axis.padBefore, 0);
    ASSERT_THAT(axis.padAfter - axis.padBefore, testing::AnyOf(0, 1));
  });
}

TEST(Window, PadsToCoverAsOnnxRuntimeDoes) {
  // ConvTranspose of 3 elements, which cover 7 without pads.
  auto resolve = [](int64_t extent, int64_t outputPadding, OddPad odd) {
    WindowAxis axis{.size = 3, .stride = 2};
    padToCover(axis, 3, extent, outputPadding, odd);
    return padsOf(axis);
  };
  // SAME_UPPER and SAME_LOWER.
  EXPECT_THAT(resolve(6, 0, OddPad::After), ElementsAre(0, 1));
  EXPECT_THAT(resolve(6, 0, OddPad::Before), ElementsAre(1, 0));
  // An explicit output_shape.
  EXPECT_THAT(resolve(7, 1, OddPad::Before), ElementsAre(1, -1));
  EXPECT_THAT(resolve(8, 0, OddPad::Before), ElementsAre(0, -1));
}

TEST(Window, IsMadeFromLists) {
  EXPECT_THAT(makeWindow({3, 5}, {}, {}, {}).value(),
              ElementsAre(WindowAxis{.size = 3}, WindowAxis{.size = 5}));
  EXPECT_THAT(
      makeWindow({3, 5}, {2, 4}, {6, 7}, {8, 9, 10, -11}).value(),
      ElementsAre(WindowAxis{3, 2, 6, 8, 10}, WindowAxis{5, 4, 7, 9, -11}));
}

TEST(Window, RefusesBadLists) {
  EXPECT_THAT(makeWindow({0}, {}, {}, {}).status(),
              failsWith("window sizes [0] must be from 1"));
  EXPECT_THAT(makeWindow({3}, {1, 1}, {}, {}).status(),
              failsWith("strides [1, 1] must have 1 entries"));
  EXPECT_THAT(makeWindow({3}, {}, {-1}, {}).status(),
              failsWith("dilations [-1] must be from 1"));
  EXPECT_THAT(makeWindow({3}, {}, {}, {0, kMaxElements + 1}).status(),
              failsWith("pads [0, 2147483648] must be from"));
  EXPECT_THAT(makeWindow({kMaxElements}, {}, {kMaxElements}, {}).status(),
              failsWith("is larger than"));
}

TEST(Window, ACropIsNoPadding) {
  EXPECT_FALSE(hasPadding({{.padBefore = -1}, {}}));
  EXPECT_TRUE(hasPadding({{}, {.padAfter = 1}}));
}

//===- LayoutTest.cpp - The layout algebra against brute force ------------===//

#include "test/unit/Matchers.h"

#include <random>

using namespace relayout;
using testing::ElementsAre;

static constexpr int kTrials = 5000;

static Layout parse(const char *text) { return Layout::parse(text).value(); }

static std::string describe(const std::optional<Layout> &layout) {
  return layout ? layout->str() : "none";
}

/// For each place in memory, the row-major number of the logical element that
/// it holds, or -1. It walks the physical shape, and so needs no offset table.
static Shape listMemory(const Layout &layout, const Shape &logical) {
  Shape memory;
  forEachIndex(layout.physicalShape(logical), [&](const Shape &physical) {
    int64_t number = 0;
    for (int axis = 0; axis < layout.rank(); ++axis) {
      int64_t index = physical[layout.outerDim(axis)];
      if (std::optional<int> inner = layout.innerDim(axis))
        index = index * layout.block(axis) + physical[*inner];
      if (index >= logical[axis])
        return memory.push_back(-1);
      number = number * logical[axis] + index;
    }
    memory.push_back(number);
  });
  return memory;
}

namespace {
class RandomLayouts : public testing::Test {
protected:
  int64_t pick(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(engine() % (most - least + 1));
  }

  Shape pickShape() {
    Shape shape(pick(1, 3));
    for (int64_t &extent : shape)
      extent = pick(1, 6);
    return shape;
  }

  Shape pickPermutation(size_t rank) {
    Shape permutation(rank);
    std::iota(permutation.begin(), permutation.end(), 0);
    std::ranges::shuffle(permutation, engine);
    return permutation;
  }

  Layout pickLayout(const Shape &shape) {
    Shape order = pickPermutation(shape.size());
    Layout layout = Layout::ordered({order.begin(), order.end()});
    for (int64_t axis : pickPermutation(shape.size())) {
      int64_t choice = pick(0, 3);
      if (choice == 0)
        layout = layout.withBlock(axis, pick(1, 4));
      else if (choice == 1)
        layout = layout.withBlockInPlace(axis, pick(1, 4));
    }
    return layout.fitTo(shape).value();
  }

private:
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must repeat.
  std::mt19937 engine{1};
};
} // namespace

TEST(Layout, BuildsNamedLayouts) {
  Layout plain = Layout::plain(4);
  EXPECT_EQ(plain.str(), "NCHW");
  EXPECT_EQ(Layout::channelsLast(5).str(), "NDHWC");
  EXPECT_EQ(Layout::ordered({2, 3, 1, 0}, Layout::Notation::Kernel).str(),
            "HWIO");
  EXPECT_EQ(plain.withBlock(1, 8).str(), "NCHW8c");
  EXPECT_EQ(plain.withBlockInPlace(1, 8).str(), "NC8cHW");
  EXPECT_EQ(parse("OIHW8i8o, pad I = 5").withBlock(1, 4).str(), "OIHW4i8o");
  EXPECT_EQ(parse("NCHW8c, pad C = 5").withoutBlock(1), plain);
  EXPECT_FALSE(parse("NCHW1c").isPlain());
}

TEST(Layout, FitsOnlyStaticBlockedAxes) {
  Layout blocked = parse("NCW16c");
  EXPECT_EQ(describe(blocked.fitTo({1, 32, 5})), "NCW16c");
  EXPECT_EQ(describe(blocked.fitTo({kDynamic, 24, 5})), "NCW16c, pad C = 8");
  EXPECT_EQ(describe(blocked.fitTo({1, kDynamic, 5})), "none");
  EXPECT_EQ(describe(blocked.fitTo({1, 32})), "none");
}

TEST(Layout, GivesPhysicalShapes) {
  EXPECT_THAT(parse("NHWC").physicalShape({kDynamic, 3, 4, 5}),
              ElementsAre(kDynamic, 4, 5, 3));
  EXPECT_THAT(parse("OIHW4i16o, pad I = 1").physicalShape({64, 3, 7, 7}),
              ElementsAre(4, 1, 7, 7, 4, 16));
}

TEST(Layout, RefusesImpossiblePhysicalShapes) {
  Layout layout = parse("NC8c");
  EXPECT_THAT(layout.logicalShape({1, 8}).status(),
              failsWith("has 3 dimensions, but shape [1, 8] has 2"));
  EXPECT_THAT(layout.logicalShape({1, 2, 4}).status(),
              failsWith("blocks axis C by 8"));
  EXPECT_THAT(layout.logicalShape({1, kDynamic, 8}).status(),
              failsWith("must be static in shape [1, ?, 8]"));
  EXPECT_THAT(layout.logicalShape({1, 0, 8}).status(),
              failsWith("cannot have 0 blocks"));
}

TEST(Layout, OrdersMemoryAsNumPyDoes) {
  // np.arange(12).reshape(1, 2, 2, 3).transpose(0, 1, 3, 2).ravel()
  EXPECT_THAT(listMemory(parse("NCW2c"), {1, 4, 3}),
              ElementsAre(0, 3, 1, 4, 2, 5, 6, 9, 7, 10, 8, 11));
  EXPECT_THAT(parse("NCW2c").offsetTables({1, 4, 3}),
              ElementsAre(Shape{0}, Shape{0, 1, 6, 7}, Shape{0, 2, 4}));
}

TEST(Layout, SplitsAnAxisWhereBlocksRespectGroups) {
  EXPECT_EQ(describe(parse("OIHW").splitAxis(0, 4)), "GOIHW");
  EXPECT_EQ(describe(parse("OIHW8o").splitAxis(0, 16)), "GOIHW8o");
  EXPECT_EQ(describe(parse("OIHW8o").splitAxis(0, 8)), "GOIHW8o");
  EXPECT_EQ(describe(parse("OIHW8o").splitAxis(0, 2)), "GIHW4gO");
  EXPECT_EQ(describe(parse("OIHW8o, pad O = 4").splitAxis(0, 2)),
            "GIHW4gO, pad G = 2");
  EXPECT_EQ(describe(parse("OIHW8o").splitAxis(0, 12)), "none");
  EXPECT_EQ(describe(parse("OIHW8o").splitAxis(0, 3)), "none");
}

TEST(Layout, ChangesTheNumberOfSpatialAxes) {
  EXPECT_EQ(describe(parse("NHWC").withRank(3)), "NWC");
  EXPECT_EQ(describe(parse("NCHW8c, pad C = 3").withRank(5)),
            "NCDHW8c, pad C = 3");
  EXPECT_EQ(describe(parse("HWIO").withRank(5)), "DHWIO");
  EXPECT_EQ(describe(parse("GOIHW4o").withRank(4)), "GOIW4o");
  EXPECT_EQ(describe(parse("NCWH").withRank(4)), "NCWH");
  for (const char *text : {"NCWH", "NHCW", "NCHW2w", "NC"})
    EXPECT_EQ(describe(parse(text).withRank(3)), "none") << text;
  EXPECT_EQ(describe(parse("NHWC").withRank(2)), "none");
  EXPECT_EQ(describe(parse("NHWC").withRank(Layout::kMaxRank + 1)), "none");
}

TEST(Layout, ComparesBytesOfDynamicShapes) {
  EXPECT_TRUE(parse("NCW").sameBytesAs(parse("NWC"), {kDynamic, 1, kDynamic}));
  EXPECT_FALSE(parse("NCW").sameBytesAs(parse("NWC"), {1, 2, kDynamic}));
}

TEST_F(RandomLayouts, TextAndShapesRoundTrip) {
  for (int trial = 0; trial < kTrials; ++trial) {
    Shape shape = pickShape();
    Layout layout = pickLayout(shape);
    ASSERT_EQ(Layout::parse(layout.str()).value(), layout) << layout.str();
    ASSERT_EQ(layout.logicalShape(layout.physicalShape(shape)).value(), shape);
  }
}

TEST_F(RandomLayouts, OffsetTablesFindEachElement) {
  for (int trial = 0; trial < kTrials; ++trial) {
    Shape shape = pickShape();
    Layout layout = pickLayout(shape);
    std::vector<Shape> tables = layout.offsetTables(shape);
    Shape memory(product(layout.physicalShape(shape)), -1);
    int64_t number = 0;
    forEachIndex(shape, [&](const Shape &index) {
      int64_t offset = 0;
      for (int axis = 0; axis < layout.rank(); ++axis)
        offset += tables[axis][index[axis]];
      memory.at(offset) = number++;
    });
    ASSERT_EQ(memory, listMemory(layout, shape)) << layout.str();
  }
}

TEST_F(RandomLayouts, TransposingRenamesAxesAndMovesNothing) {
  for (int trial = 0; trial < kTrials; ++trial) {
    Shape shape = pickShape(), permutation = pickPermutation(shape.size());
    Layout layout = pickLayout(shape);
    std::vector<Shape> tables = layout.offsetTables(shape), permutedTables;
    Shape permutedShape;
    for (int64_t axis : permutation) {
      permutedShape.push_back(shape[axis]);
      permutedTables.push_back(tables[axis]);
    }
    ASSERT_EQ(layout.transposed(permutation).offsetTables(permutedShape),
              permutedTables)
        << layout.str() << " by " << toString(permutation);
  }
}

TEST_F(RandomLayouts, SplittingAnAxisMovesNothing) {
  for (int trial = 0; trial < kTrials; ++trial) {
    Shape shape = pickShape();
    int64_t axis = pick(0, std::ssize(shape) - 1), groupSize = pick(1, 6);
    Shape splitShape = shape;
    splitShape.insert(splitShape.begin() + axis + 1, groupSize);
    shape[axis] *= groupSize;
    Layout layout = pickLayout(shape);
    SCOPED_TRACE(layout.str() + " as " + toString(splitShape));

    std::optional<Layout> split = layout.splitAxis(axis, groupSize);
    int64_t block = layout.block(axis);
    ASSERT_EQ(split.has_value(),
              block % groupSize == 0 || groupSize % block == 0);
    if (split)
      ASSERT_EQ(listMemory(*split, splitShape), listMemory(layout, shape));
  }
}

TEST_F(RandomLayouts, SameBytesMeansEqualMemory) {
  for (int trial = 0; trial < 4 * kTrials; ++trial) {
    Shape shape = pickShape();
    Layout a = pickLayout(shape), b = pickLayout(shape);
    SCOPED_TRACE(a.str() + " and " + b.str() + " of " + toString(shape));
    bool isEqual = listMemory(a, shape) == listMemory(b, shape);
    // Unused lanes that happen to coincide need not be recognized.
    if (isEqual && (a.hasPadding() || b.hasPadding()))
      continue;
    ASSERT_EQ(a.sameBytesAs(b, shape), isEqual);
  }
}

//===- ReductionOps.cpp - Shapes and layouts of products, sums and norms --===//

#include "dialects/nn/OpSupport.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

absl::StatusOr<Sizes> MatMulOp::inferSizes(Adaptor, SizeQuery &query) {
  auto mismatch = [&] {
    return invalid("cannot multiply ", toString(query.shapes[0]), " by ",
                   toString(query.shapes[1]));
  };
  const Sizes &lhs = query.sizes[0], &rhs = query.sizes[1];
  if (lhs.size() < 2 || rhs.size() < 2)
    return mismatch();
  auto getBatch = [](const auto &all) {
    return ArrayRef(all).drop_back(2).vec();
  };
  absl::StatusOr<Sizes> result =
      query.broadcast({getBatch(query.shapes[0]), getBatch(query.shapes[1])},
                      {getBatch(lhs), getBatch(rhs)});
  if (Size depth = lhs.back();
      !query.unify(depth, rhs.end()[-2], "multiplies matrices"))
    return mismatch();
  if (result.ok())
    result->insert(result->end(), {lhs.end()[-2], rhs.back()});
  return result;
}

Workload MatMulOp::getWorkload() {
  return makeWorkload(*this, Workload::Kind::MatMul);
}

/// The result follows the left operand, and the right one is free.
std::optional<Layouts> MatMulOp::inferLayouts(unsigned position,
                                              const Layout &layout) {
  std::vector<Shape> shapes = getLogicalShapes(*this);
  if (position == 1 || shapes[0].size() != shapes[2].size())
    return std::nullopt;
  Layout unblocked = layout.withoutBlock(layout.rank() - 1);
  if (unblocked.physicalRank() != unblocked.rank())
    return std::nullopt;
  return Layouts{unblocked, Layout::plain(std::ssize(shapes[1])), unblocked};
}

bool MatMulOp::supportsLayouts(const Layouts &layouts) {
  auto blocksOnlyColumns = [](const Layout &layout) {
    return layout.withoutBlock(layout.rank() - 1).physicalRank() ==
           layout.rank();
  };
  // The left operand is read in the same blocks as the right one.
  int depth = layouts[1].rank() - 2;
  if (layouts[1].isBlocked(depth) && getOperandShape(*this).back() == kDynamic)
    return false;
  return layouts[0].physicalRank() == layouts[0].rank() &&
         blocksOnlyColumns(layouts[1].withoutBlock(depth)) &&
         blocksOnlyColumns(layouts[2]);
}

absl::StatusOr<Sizes> PackedMatMulOp::inferSizes(Adaptor op, SizeQuery &query) {
  const Shape &input = query.shapes[0], &words = query.shapes[1];
  if (op.getBits() != 4 && op.getBits() != 8)
    return invalid("bits (", op.getBits(), ") must be 4 or 8");
  if (words.size() != 4 || !isStatic(words))
    return invalid("words ", toString(words), " must have 4 static axes");
  Shape blocks{words[0], words[1], words[3]};
  for (const Shape &parameter : query.shapes.drop_front(2))
    if (!parameter.empty() && parameter != blocks)
      return invalid("scale or zero point ", toString(parameter),
                     " must be a scalar, or ", toString(blocks));
  int64_t depth = words[1] * words[2] * (32 / op.getBits());
  if (input.empty() || input.back() != depth)
    return invalid("input ", toString(input), " must end with the ", depth,
                   " rows of the weights");
  Sizes result = query.sizes[0];
  result.back() = words[0] * words[3];
  return result;
}

absl::StatusOr<Sizes> ReduceOp::inferSizes(Adaptor op, SizeQuery &query) {
  Sizes result = query.sizes[0];
  int64_t previous = -1;
  for (int64_t axis : op.getAxes()) {
    if (absl::Status status = checkAxis(axis, query.shapes[0]); !status.ok())
      return status;
    if (std::exchange(previous, axis) >= axis)
      return invalid("axes ", toString(op.getAxes().vec()), " must increase");
    result[axis] = 1;
  }
  return result;
}

Layout nn::getReducedLayout(Layout layout, ArrayRef<int64_t> axes) {
  for (int64_t axis : axes)
    if (layout.isBlocked(axis))
      layout = layout.withBlock(axis, 1);
  return layout;
}

std::optional<Layouts> ReduceOp::inferLayouts(unsigned, const Layout &layout) {
  std::optional<Layouts> layouts = inferUniformLayouts(*this, layout);
  if (layouts)
    layouts->back() = getReducedLayout(layouts->back(), getAxes());
  return layouts;
}

absl::StatusOr<Sizes> ArgMaxOp::inferSizes(Adaptor op, SizeQuery &query) {
  Sizes result = query.sizes[0];
  if (!query.requireAtLeast(std::exchange(result[op.getAxis()], 1), 1,
                            "picks an element"))
    return invalid("axis ", op.getAxis(), " of ", toString(query.shapes[0]),
                   " has no element to pick");
  return result;
}

std::optional<Layouts> ArgMaxOp::inferLayouts(unsigned, const Layout &layout) {
  if (layout.physicalRank() != layout.rank())
    return std::nullopt;
  return inferUniformLayouts(*this, layout);
}

absl::StatusOr<Sizes> SoftmaxOp::inferSizes(Adaptor, SizeQuery &query) {
  return query.sizes[0];
}

absl::StatusOr<Sizes> BatchNormOp::inferSizes(Adaptor, SizeQuery &query) {
  const Shape &input = query.shapes[0];
  if (absl::Status status = checkChannels(input); !status.ok())
    return status;
  for (const Shape &parameter : query.shapes.drop_front())
    if (parameter != Shape{input[kChannelAxis]})
      return invalid("parameter ", toString(parameter),
                     " must match input channels (", input[kChannelAxis], ")");
  return query.sizes[0];
}

std::optional<Layouts> BatchNormOp::inferLayouts(unsigned,
                                                 const Layout &layout) {
  std::optional<Layout> fitted = layout.fitTo(getOperandShape(*this));
  if (!fitted)
    return std::nullopt;
  Layouts layouts(getNumOperands() + 1, Layout::plain(1));
  layouts.front() = layouts.back() = *fitted;
  return layouts;
}

absl::StatusOr<Sizes> GroupNormOp::inferSizes(Adaptor op, SizeQuery &query) {
  if (absl::Status status = checkChannels(query.shapes[0], op.getGroups());
      !status.ok())
    return status;
  return query.sizes[0];
}

int64_t RecurrenceOp::countGates(Cell cell) {
  if (cell == Cell::Lstm)
    return 4;
  return cell == Cell::Gru || cell == Cell::GruResetAfter ? 3 : 1;
}

absl::StatusOr<Sizes> RecurrenceOp::inferSizes(Adaptor op, SizeQuery &query) {
  const Shape &input = query.shapes[0], &weights = query.shapes[1],
              &bias = query.shapes[2], &state = query.shapes[3];
  int64_t gates = countGates(op.getCell());
  if (weights.size() != 2 || !isStatic(weights) ||
      weights[1] != gates * weights[0] || bias != Shape{weights[1]})
    return invalid("weights ", toString(weights), " and bias ", toString(bias),
                   " must be static, with ", gates, " column(s) for each row");
  int64_t width = weights[0] * (op.getCell() == Cell::Lstm ? 2 : 1);
  Sizes result = query.sizes[0];
  if (input.size() != 3 || state.size() != 2 || input[2] != weights[1] ||
      state[1] != width ||
      !query.unify(result[1], query.sizes[3][0], "has one batch"))
    return invalid("input ", toString(input), " and state ", toString(state),
                   " must have one batch, of ", weights[1], " and ", width,
                   " elements");
  result[2] = width;
  return result;
}

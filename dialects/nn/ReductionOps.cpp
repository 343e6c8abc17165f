//===- ReductionOps.cpp - Shapes and layouts of products, sums and norms --===//

#include "dialects/nn/OpSupport.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

absl::StatusOr<Shape> MatMulOp::inferShape(Adaptor, ArrayRef<Shape> shapes) {
  const Shape &lhs = shapes[0], &rhs = shapes[1];
  if (lhs.size() < 2 || rhs.size() < 2 || !mayEqual(lhs.back(), rhs.end()[-2]))
    return invalid("cannot multiply ", toString(lhs), " by ", toString(rhs));
  absl::StatusOr<Shape> result = broadcastShapes(
      {Shape(lhs.begin(), lhs.end() - 2), Shape(rhs.begin(), rhs.end() - 2)});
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

absl::StatusOr<Shape> ReduceOp::inferShape(Adaptor op, ArrayRef<Shape> shapes) {
  Shape shape = shapes[0];
  int64_t previous = -1;
  for (int64_t axis : op.getAxes()) {
    if (absl::Status status = checkAxis(axis, shape); !status.ok())
      return status;
    if (std::exchange(previous, axis) >= axis)
      return invalid("axes ", toString(op.getAxes().vec()), " must increase");
    shape[axis] = 1;
  }
  return shape;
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

absl::StatusOr<Shape> ArgMaxOp::inferShape(Adaptor op, ArrayRef<Shape> shapes) {
  Shape shape = shapes[0];
  if (absl::Status status = checkAxis(op.getAxis(), shape); !status.ok())
    return status;
  shape[op.getAxis()] = 1;
  return shape;
}

std::optional<Layouts> ArgMaxOp::inferLayouts(unsigned, const Layout &layout) {
  if (layout.physicalRank() != layout.rank())
    return std::nullopt;
  return inferUniformLayouts(*this, layout);
}

absl::StatusOr<Shape> SoftmaxOp::inferShape(Adaptor op,
                                            ArrayRef<Shape> shapes) {
  if (absl::Status status = checkAxis(op.getAxis(), shapes[0]); !status.ok())
    return status;
  return shapes[0];
}

std::optional<Layouts> SoftmaxOp::inferLayouts(unsigned, const Layout &layout) {
  return inferUniformLayouts(*this, layout);
}

static absl::Status checkChannels(const Shape &input) {
  if (input.size() < 2 || input[kChannelAxis] == kDynamic)
    return invalid("input ", toString(input), " must have static channels");
  return absl::OkStatus();
}

absl::StatusOr<Shape> BatchNormOp::inferShape(Adaptor, ArrayRef<Shape> shapes) {
  if (absl::Status status = checkChannels(shapes[0]); !status.ok())
    return status;
  for (const Shape &parameter : shapes.drop_front())
    if (parameter != Shape{shapes[0][kChannelAxis]})
      return invalid("parameter ", toString(parameter),
                     " must match input channels (", shapes[0][kChannelAxis],
                     ")");
  return shapes[0];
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

absl::StatusOr<Shape> GroupNormOp::inferShape(Adaptor op,
                                              ArrayRef<Shape> shapes) {
  if (absl::Status status = checkChannels(shapes[0]); !status.ok())
    return status;
  int64_t groups = op.getGroups(), channels = shapes[0][kChannelAxis];
  if (groups < 1 || channels % groups != 0)
    return invalid("groups (", groups, ") must divide input channels (",
                   channels, ")");
  return shapes[0];
}

std::optional<Layouts> GroupNormOp::inferLayouts(unsigned,
                                                 const Layout &layout) {
  if (!blocksOnlyChannels(layout))
    return std::nullopt;
  return inferUniformLayouts(*this, layout);
}

int64_t RecurrenceOp::countGates(Cell cell) {
  if (cell == Cell::Lstm)
    return 4;
  return cell == Cell::Gru || cell == Cell::GruResetAfter ? 3 : 1;
}

absl::StatusOr<Shape> RecurrenceOp::inferShape(Adaptor op,
                                               ArrayRef<Shape> shapes) {
  const Shape &input = shapes[0], &weights = shapes[1], &state = shapes[3];
  int64_t gates = countGates(op.getCell());
  if (weights.size() != 2 || !isStatic(weights) ||
      weights[1] != gates * weights[0] || shapes[2] != Shape{weights[1]})
    return invalid("weights ", toString(weights), " and bias ",
                   toString(shapes[2]), " must be static, with ", gates,
                   " column(s) for each row");
  int64_t width = weights[0] * (op.getCell() == Cell::Lstm ? 2 : 1);
  if (input.size() != 3 || state.size() != 2 || input[2] != weights[1] ||
      state[1] != width || !mayEqual(input[1], state[0]))
    return invalid("input ", toString(input), " and state ", toString(state),
                   " must have one batch, of ", weights[1], " and ", width,
                   " elements");
  return Shape{input[0], std::max(input[1], state[0]), width};
}

std::optional<Layouts> RecurrenceOp::inferLayouts(unsigned,
                                                  const Layout &layout) {
  return inferPlainLayouts(*this, layout);
}

//===- ElementwiseOps.cpp - Broadcasting shapes and layouts ---------------===//

#include "dialects/nn/OpSupport.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

absl::StatusOr<Shape> nn::broadcastShapes(ArrayRef<Shape> shapes) {
  Shape result;
  for (const Shape &shape : shapes) {
    Shape before = result;
    if (shape.size() > result.size())
      result.insert(result.begin(), shape.size() - result.size(), 1);
    for (auto [merged, extent] :
         llvm::zip(llvm::reverse(result), llvm::reverse(shape))) {
      if (extent == 1)
        continue;
      if (merged != 1 && !mayEqual(merged, extent))
        return invalid("logical shapes ", toString(before), " and ",
                       toString(shape), " do not broadcast");
      if (merged == 1 || merged == kDynamic)
        merged = extent;
    }
  }
  return result;
}

std::optional<Layout> nn::getBroadcastLayout(const Layout &layout,
                                             const Shape &result,
                                             const Shape &operand) {
  if (operand.empty() || layout.isPlain())
    return Layout::plain(std::ssize(operand));
  if (operand.size() != result.size())
    return std::nullopt;
  Layout own = layout;
  for (int axis = 0; axis < layout.rank(); ++axis)
    if (layout.isBlocked(axis) && operand[axis] == 1 && result[axis] != 1)
      own = own.withBlock(axis, 1);
  return own.fitTo(operand);
}

std::optional<Layouts> nn::inferBroadcastLayouts(Operation *op,
                                                 const Layout &layout) {
  std::vector<Shape> shapes = getLogicalShapes(op);
  if (layout.rank() != std::ssize(shapes.back()))
    return std::nullopt;
  Layouts layouts;
  for (const Shape &shape : shapes) {
    std::optional<Layout> own =
        getBroadcastLayout(layout, shapes.back(), shape);
    if (!own)
      return std::nullopt;
    layouts.push_back(*own);
  }
  return layouts;
}

absl::StatusOr<Shape> BroadcastOp::inferShape(Adaptor op,
                                              ArrayRef<Shape> shapes) {
  if (!isStatic(op.getShape().vec()))
    return invalid("the shape must be static");
  return broadcastShapes({shapes[0], op.getShape().vec()});
}

std::optional<Layouts> BroadcastOp::inferLayouts(unsigned,
                                                 const Layout &layout) {
  return inferBroadcastLayouts(*this, layout);
}

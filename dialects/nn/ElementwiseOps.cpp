//===- ElementwiseOps.cpp - Broadcasting shapes and layouts ---------------===//

#include "dialects/nn/OpSupport.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

absl::StatusOr<Shape> nn::broadcastShapes(ArrayRef<Shape> shapes) {
  return inferShape(shapes, [](SizeQuery &query) {
    return query.broadcast(query.shapes, query.sizes);
  });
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

absl::StatusOr<Sizes> BroadcastOp::inferSizes(Adaptor op, SizeQuery &query) {
  Shape shape = op.getShape();
  if (!isStatic(shape))
    return invalid("the shape must be static");
  return query.broadcast({query.shapes[0], shape},
                         {query.sizes[0], toSizes(shape)});
}

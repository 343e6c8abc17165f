//===- LowerUnfolded.cpp - A convolution as a matrix product --------------===//
//
// With channels last, and g for the group:
//
//   windows[g, (n, y, x), (ky, kx, i)] = data[n, y + ky, x + kx, (g, i)]
//   result[(n, y, x), (g, o)] = sum over k of windows[g, (n, y, x), k]
//                                             * kernel[k, (g, o)]
//
// With one group, there is no g. Pixels become one dimension, as IREE packs
// only such products for its microkernel.
//
//===----------------------------------------------------------------------===//

#include "passes/linalg/Lowering.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// `[groups, N, positions..., taps..., channels of a group]`, without the
/// groups if there is only one.
static Shape getWindowsShape(ConvOp op) {
  Shape shape = getResultShape(op);
  shape.erase(shape.begin() + kChannelAxis);
  if (op.getGroups() > 1)
    shape.insert(shape.begin(), op.getGroups());
  for (const WindowAxis &axis : op.getWindow())
    shape.push_back(axis.size);
  shape.push_back(getOperandShape(op)[kChannelAxis] / op.getGroups());
  return shape;
}

bool relayout::canUnfold(ConvOp op) {
  return isStatic(getOperandShape(op)) && isWithinLimit(getWindowsShape(op));
}

static TensorBuilder::Sizes getFixedSizes(TensorBuilder &b,
                                          const Shape &shape) {
  return getAsIndexOpFoldResult(b.getContext(), shape);
}

/// The windows as `[groups, pixels, taps * channels of a group]`.
static Value buildWindows(TensorBuilder &b, ConvOp op) {
  Window window = op.getWindow();
  int64_t spatial = std::ssize(window), groups = op.getGroups();
  Layout layout = Layout::channelsLast(getOperandLayout(op).rank());
  Value data =
      b.padWindow(b.relayout(op.getInput(), getOperandLayout(op), layout),
                  layout, window, 0);
  if (groups == 1 && llvm::all_of(window, [](const WindowAxis &axis) {
        return axis.size == 1 && axis.stride == 1;
      }))
    return b.collapseDims(data, 0, spatial + 1);

  Shape shape = getWindowsShape(op);
  SmallVector<AffineExpr> loops = b.getLoops(std::ssize(shape));
  int64_t firstTap = std::ssize(shape) - spatial - 1,
          firstPosition = firstTap - spatial;
  SmallVector<AffineExpr> indices{loops[firstPosition - 1]};
  for (auto [i, axis] : llvm::enumerate(window))
    indices.push_back(loops[firstPosition + i] * axis.stride +
                      loops[firstTap + i] * axis.dilation);
  if (groups > 1) {
    data = b.expandDim(data, spatial + 1, {groups, shape.back()});
    indices.push_back(loops.front());
  }
  indices.push_back(loops.back());
  Value windows = b.generic(
      {{data, indices}},
      b.empty(getFixedSizes(b, shape), getElementTypeOrSelf(data)),
      [](TensorBuilder &, ValueRange elements) { return elements[0]; });
  return b.collapseDims(b.collapseDims(windows, firstTap, spatial + 1),
                        firstPosition - 1, spatial + 1);
}

/// The weights as `[taps * channels of a group, outputs]`.
static Value buildWeights(TensorBuilder &b, ConvOp op) {
  Layout layout = getOperandLayout(op, 1);
  int input = hasGroupAxis(layout) ? 2 : 1;
  std::vector<int> order;
  llvm::append_range(order, llvm::seq(input + 1, layout.rank()));
  order.push_back(input);
  llvm::append_range(order, llvm::seq(input));
  Value weights = b.relayout(op.getKernel(), layout, Layout::ordered(order));
  return b.collapseDims(b.collapseDims(weights, 0, layout.rank() - input), 1,
                        input);
}

Value relayout::lowerUnfolded(TensorBuilder &b, ConvOp op) {
  Value windows = buildWindows(b, op), weights = buildWeights(b, op);
  int64_t groups = op.getGroups();
  Shape result = getResultShape(op), shape = getShape(windows);
  int64_t rowLoops = std::ssize(shape) - 1;
  shape.back() = result[kChannelAxis] / groups;

  // The loops are the rows, the column, and the one that is summed.
  AffineExpr column = b.getAffineDimExpr(rowLoops),
             summed = b.getAffineDimExpr(rowLoops + 1);
  TensorBuilder::Indexed lhs{windows, b.getLoops(rowLoops)},
      rhs{weights, {summed, column}};
  lhs.indices.push_back(summed);
  if (groups > 1)
    rhs = {b.expandDim(weights, 1, {groups, shape.back()}),
           {summed, b.getAffineDimExpr(0), column}};
  Value zero = b.scalar(getProductType(op->getOperands()), 0);
  Value sums = b.generic({lhs, rhs}, b.filled(getFixedSizes(b, shape), zero),
                         buildMultiplyAdd);
  if (groups > 1)
    sums = b.collapseDims(b.transpose(sums, {1, 0, 2}), 1, 2);
  Layout layout = Layout::channelsLast(std::ssize(result));
  return b.relayout(
      b.reshape(sums, getFixedSizes(b, layout.physicalShape(result))), layout,
      getResultLayout(op));
}

//===- LowerUnfolded.cpp - A convolution as a matrix product --------------===//
//
// With channels last, and g for the group:
//
//   windows[g, (n, y, x), (ky, kx, i)] = data[n, y + ky, x + kx, (g, i)]
//   result[(n, y, x), (g, o)] = sum over k of windows[g, (n, y, x), k]
//                                             * kernel[k, (g, o)]
//
//===----------------------------------------------------------------------===//

#include "passes/linalg/Lowering.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// `[groups, N, positions..., taps..., channels of a group]`.
static Shape getWindowsShape(ConvOp op) {
  Shape result = getResultShape(op), shape{op.getGroups(), result[0]};
  llvm::append_range(shape, llvm::drop_begin(result, kFirstSpatialAxis));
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
  Shape shape = getWindowsShape(op);
  Layout layout = Layout::channelsLast(static_cast<int>(spatial) + 2);
  Value data =
      b.padWindow(b.relayout(op.getInput(), getOperandLayout(op), layout),
                  layout, window, 0);
  int64_t rows = product(ArrayRef(shape).slice(1, spatial + 1));
  Shape matrix{groups, rows, product(shape) / groups / rows};
  if (groups == 1 && llvm::all_of(window, [](const WindowAxis &axis) {
        return axis.size == 1 && axis.stride == 1;
      }))
    return b.reshape(data, getFixedSizes(b, matrix));

  SmallVector<AffineExpr> loops = b.getLoops(std::ssize(shape));
  SmallVector<AffineExpr> indices{loops[1]};
  for (auto [i, axis] : llvm::enumerate(window))
    indices.push_back(loops[2 + i] * axis.stride +
                      loops[2 + spatial + i] * axis.dilation);
  indices.append({loops.front(), loops.back()});
  data = b.expandDim(data, spatial + 1, {groups, shape.back()});
  Value windows = b.generic(
      {{data, indices}},
      b.empty(getFixedSizes(b, shape), getElementTypeOrSelf(data)),
      [](TensorBuilder &, ValueRange elements) { return elements[0]; });
  return b.reshape(windows, getFixedSizes(b, matrix));
}

/// The weights as `[taps * channels of a group, groups, outputs of a group]`.
static Value buildWeights(TensorBuilder &b, ConvOp op) {
  Layout layout = getOperandLayout(op, 1);
  int input = hasGroupAxis(layout) ? 2 : 1;
  std::vector<int> order;
  llvm::append_range(order, llvm::seq(input + 1, layout.rank()));
  order.push_back(input);
  llvm::append_range(order, llvm::seq(input));
  int64_t outputs = getResultShape(op)[kChannelAxis];
  return b.reshape(
      b.relayout(op.getKernel(), layout, Layout::ordered(order)),
      getFixedSizes(b, {product(getOperandShape(op, 1)) / outputs,
                        op.getGroups(), outputs / op.getGroups()}));
}

Value relayout::lowerUnfolded(TensorBuilder &b, ConvOp op) {
  Value windows = buildWindows(b, op), weights = buildWeights(b, op);
  Shape result = getResultShape(op);
  int64_t groups = op.getGroups();
  Shape sums{groups, getShape(windows)[1], result[kChannelAxis] / groups};
  Value zero = b.scalar(getProductType(op->getOperands()), 0);
  AffineExpr group, row, column, depth;
  Value products;
  if (groups == 1) {
    bindDims(b.getContext(), row, column, depth);
    products = b.generic({{b.collapseDims(windows, 0, 2), {row, depth}},
                          {b.collapseDims(weights, 1, 2), {depth, column}}},
                         b.filled(getFixedSizes(b, {sums[1], sums[2]}), zero),
                         buildMultiplyAdd);
  } else {
    bindDims(b.getContext(), group, row, column, depth);
    products = b.transpose(b.generic({{windows, {group, row, depth}},
                                      {weights, {depth, group, column}}},
                                     b.filled(getFixedSizes(b, sums), zero),
                                     buildMultiplyAdd),
                           {1, 0, 2});
  }
  Layout layout = Layout::channelsLast(std::ssize(result));
  return b.relayout(
      b.reshape(products, getFixedSizes(b, layout.physicalShape(result))),
      layout, getResultLayout(op));
}

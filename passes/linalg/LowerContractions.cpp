//===- LowerContractions.cpp - Convolutions and matrix products -----------===//

#include "passes/linalg/Lowering.h"

#include "dialects/nn/Attributes.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

namespace {
/// A tensor of a contraction, and the logical loop along each of its axes.
struct LoopedTensor {
  Value value;
  Layout layout;
  Shape shape;
  /// The index along each axis, over logical loops. An axis whose index is not
  /// a single loop is never blocked.
  SmallVector<AffineExpr> indices;

  std::optional<unsigned> getLoop(int axis) const {
    auto loop = dyn_cast<AffineDimExpr>(indices[axis]);
    return loop ? std::optional(loop.getPosition()) : std::nullopt;
  }
};

/// `result[...] = sum of lhs[...] * rhs[...]`. The result has no value yet.
struct Contraction {
  LoopedTensor lhs, rhs, result;
  /// The dynamic sizes of the result. No layout that it is computed in changes
  /// them, or their order.
  SmallVector<Value> dynamicSizes;
};
} // namespace

static Contraction getContraction(TensorBuilder &b, Operation *op) {
  Layouts layouts = cast<LayoutOpInterface>(op).getLayouts();
  std::vector<Shape> shapes = getLogicalShapes(op);
  return {{op->getOperand(0), layouts[0], shapes[0], {}},
          {op->getOperand(1), layouts[1], shapes[1], {}},
          {Value(), layouts[2], shapes[2], {}},
          decomposeMixedValues(buildResultSizes(b, op)).second};
}

static Value buildInit(TensorBuilder &b, const Contraction &contraction,
                       const Layout &layout) {
  Type type = getProductType(contraction.lhs.value);
  TensorBuilder::Sizes sizes =
      getMixedValues(layout.physicalShape(contraction.result.shape),
                     contraction.dynamicSizes, b);
  return b.filled(sizes, b.scalar(type, 0));
}

namespace {
/// The size of the block of each logical loop, and of its second one.
struct Blocks {
  DenseMap<unsigned, int64_t> whole, second;
};
} // namespace

/// The first tensor that blocks a loop decides. Only the weights block one
/// twice, which is kept if it is summed.
static Blocks findBlocks(const Contraction &contraction) {
  const auto &[lhs, rhs, result, unused] = contraction;
  Blocks blocks;
  for (const LoopedTensor *tensor : {&lhs, &rhs, &result})
    for (int axis = 0; axis < tensor->layout.rank(); ++axis)
      if (tensor->layout.isBlocked(axis) && tensor->getLoop(axis))
        blocks.whole.try_emplace(*tensor->getLoop(axis),
                                 tensor->layout.block(axis));
  for (int axis = 0; axis < rhs.layout.rank(); ++axis) {
    std::optional<int> dim = rhs.layout.secondInnerDim(axis);
    std::optional<unsigned> loop = rhs.getLoop(axis);
    if (dim && loop && blocks.whole[*loop] == rhs.layout.block(axis) &&
        !llvm::is_contained(result.indices, rhs.indices[axis]))
      blocks.second[*loop] = rhs.layout.dims()[*dim].block;
  }
  return blocks;
}

/// The layout nearest to that of `tensor` in which each loop has its block.
static Layout conform(const LoopedTensor &tensor, const Blocks &blocks) {
  Layout layout = tensor.layout;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    std::optional<unsigned> loop = tensor.getLoop(axis);
    int64_t block = loop ? blocks.whole.lookup(*loop) : 0;
    if (block && !layout.isBlocked(axis))
      layout = layout.withBlockInPlace(axis, block);
    else if (block && !blocks.second.contains(*loop))
      layout = layout.withBlock(axis, block);
  }
  return *layout.fitTo(tensor.shape);
}

/// 0 for an outer dimension, 1 for an inner one, and 2 for a second of those.
static int getLevel(const Layout &layout, int dim) {
  auto [axis, block] = layout.dims()[dim];
  return layout.secondInnerDim(axis) == dim ? 2 : block != 0;
}

/// Builds the contraction as one generic op. A loop that any tensor blocks is
/// split for all of them, so that every index stays linear.
static Value buildGeneric(TensorBuilder &b, const Contraction &contraction,
                          StringRef kind, const Layout &tagged) {
  const auto &[lhs, rhs, result, unused] = contraction;
  Blocks blocks = findBlocks(contraction);

  // Loops are in the order of the result's dimensions, then of the weights'.
  Layout computed = conform(result, blocks);
  DenseMap<std::pair<unsigned, int>, AffineExpr> loops;
  DenseMap<AffineExpr, AffineExpr> outerLoops;
  for (const LoopedTensor *tensor : {&result, &rhs}) {
    Layout layout = conform(*tensor, blocks);
    for (int dim = 0; dim < layout.physicalRank(); ++dim) {
      auto [axis, block] = layout.dims()[dim];
      AffineExpr next = b.getAffineDimExpr(loops.size());
      if (tensor->getLoop(axis) &&
          loops
              .try_emplace({*tensor->getLoop(axis), getLevel(layout, dim)},
                           next)
              .second &&
          !block)
        outerLoops[tensor->indices[axis]] = next;
    }
  }
  SmallVector<TensorBuilder::Indexed> inputs;
  for (const LoopedTensor *tensor : {&lhs, &rhs}) {
    Layout layout = conform(*tensor, blocks);
    inputs.push_back({b.relayout(tensor->value, tensor->layout, layout), {}});
    for (int dim = 0; dim < layout.physicalRank(); ++dim) {
      auto [axis, block] = layout.dims()[dim];
      std::optional<unsigned> loop =
          block ? tensor->getLoop(axis) : std::nullopt;
      AffineExpr index = loop ? loops.at({*loop, getLevel(layout, dim)})
                              : tensor->indices[axis].replace(outerLoops);
      if (loop && blocks.second.contains(*loop) && !layout.secondInnerDim(axis))
        index = index * blocks.second[*loop] + loops.at({*loop, 2});
      inputs.back().indices.push_back(index);
    }
  }
  Value product =
      b.generic(inputs, buildInit(b, contraction, computed), buildMultiplyAdd);
  return b.relayout(tag(product, kind, tagged), computed, result.layout);
}

Value relayout::lower(TensorBuilder &b, MatMulOp op) {
  Contraction product = getContraction(b, op);
  const Shape &shape = product.result.shape;
  int rank = static_cast<int>(shape.size());
  product.result.indices = b.getLoops(rank);
  for (LoopedTensor *tensor : {&product.lhs, &product.rhs})
    tensor->indices = b.getBroadcastIndices(tensor->shape, shape);
  product.lhs.indices.back() = product.rhs.indices.end()[-2] =
      b.getAffineDimExpr(rank);

  Layout layout = product.result.layout;
  if (rank == 2 && hasPlainLayouts(op) && !holdsNarrowIntegers(op.getLhs()))
    return linalg::MatmulOp::create(b, op->getOperands(),
                                    buildInit(b, product, layout))
        .getResult(0);
  return b.zeroUnusedLanes(buildGeneric(b, product, "matmul", layout), layout);
}

/// Reads `axis` of `tensor` as groups and their members. Returns the dimension
/// that splits in two.
static int splitGroups(TensorBuilder &b, LoopedTensor &tensor, int axis,
                       int64_t groups) {
  int64_t members = tensor.shape[axis] / groups;
  Layout split = *tensor.layout.splitAxis(axis, members);
  int dim = split.isBlocked(axis) ? *tensor.layout.innerDim(axis)
                                  : tensor.layout.outerDim(axis);
  tensor.layout = split;
  tensor.shape[axis] = members;
  tensor.shape.insert(tensor.shape.begin() + axis, groups);
  Shape physical = split.physicalShape(tensor.shape);
  if (tensor.value)
    tensor.value =
        b.expandDim(tensor.value, dim, {physical[dim], physical[dim + 1]});
  return dim;
}

template <typename Op>
static Value buildNamed(TensorBuilder &b, ValueRange inputs, Value init,
                        const Window &window) {
  auto collect = [&](int64_t WindowAxis::*member) {
    return b.getI64TensorAttr(llvm::map_to_vector(window, std::mem_fn(member)));
  };
  return Op::create(b, init.getType(), inputs, init,
                    collect(&WindowAxis::stride),
                    collect(&WindowAxis::dilation))
      .getResult(0);
}

namespace {
struct NamedConv {
  ConvKind kind;
  StringRef data, kernel;
  Value (*build)(TensorBuilder &, ValueRange, Value, const Window &);
  /// Whether a depthwise one has several outputs for each input.
  bool multiplies = false;
};
} // namespace

/// The named op for `op`, if linalg has one. The kernel of a depthwise one
/// has no input axis.
static const NamedConv *findNamedConv(ConvOp op) {
  using namespace linalg;
  constexpr ConvKind kDense = ConvKind::Dense, kDepthwise = ConvKind::Depthwise;
  static constexpr std::array<NamedConv, 18> kNamed{{
      {kDense, "NCW", "OIW", buildNamed<Conv1DNcwFcwOp>},
      {kDense, "NWC", "WIO", buildNamed<Conv1DNwcWcfOp>},
      {kDense, "NCHW", "OIHW", buildNamed<Conv2DNchwFchwOp>},
      {kDense, "NHWC", "HWIO", buildNamed<Conv2DNhwcHwcfOp>},
      {kDense, "NHWC", "OHWI", buildNamed<Conv2DNhwcFhwcOp>},
      {kDense, "NCDHW", "OIDHW", buildNamed<Conv3DNcdhwFcdhwOp>},
      {kDense, "NDHWC", "DHWIO", buildNamed<Conv3DNdhwcDhwcfOp>},
      {kDepthwise, "NCW", "OIW", buildNamed<DepthwiseConv1DNcwCwOp>},
      {kDepthwise, "NWC", "WIO", buildNamed<DepthwiseConv1DNwcWcOp>},
      {kDepthwise, "NCHW", "OIHW", buildNamed<DepthwiseConv2DNchwChwOp>},
      {kDepthwise, "NHWC", "HWIO", buildNamed<DepthwiseConv2DNhwcHwcOp>},
      {kDepthwise, "NCDHW", "OIDHW", buildNamed<DepthwiseConv3DNcdhwCdhwOp>},
      {kDepthwise, "NDHWC", "DHWIO", buildNamed<DepthwiseConv3DNdhwcDhwcOp>},
      {ConvKind::Grouped, "NCHW", "OIHW", buildNamed<Conv2DNgchwGfchwOp>},
      {ConvKind::Grouped, "NHWC", "OHWI", buildNamed<Conv2DNhwgcGfhwcOp>},
      {kDepthwise, "NWC", "WIO", buildNamed<DepthwiseConv1DNwcWcmOp>, true},
      {kDepthwise, "NHWC", "HWIO", buildNamed<DepthwiseConv2DNhwcHwcmOp>, true},
      {kDepthwise, "NDHWC", "DHWIO", buildNamed<DepthwiseConv3DNdhwcDhwcmOp>,
       true},
  }};
  Layouts layouts = op.getLayouts();
  ConvKind kind = op.getKind().value_or(op.inferKind());
  // A named op would give both kinds of byte a sign.
  if (layouts[0] != layouts[2] || holdsBytes(op.getInput()))
    return nullptr;
  bool multiplies =
      kind == kDepthwise && getResultShape(op)[kChannelAxis] != op.getGroups();
  const auto *found = llvm::find_if(kNamed, [&](const NamedConv &named) {
    return named.kind == kind && named.multiplies == multiplies &&
           Layout::parse(named.data).value() == layouts[0] &&
           Layout::parse(named.kernel).value() == layouts[1];
  });
  return found == kNamed.end() ? nullptr : found;
}

Value relayout::lower(TensorBuilder &b, ConvOp op) {
  if (op->hasAttr(kUnfoldAttr) && canUnfold(op))
    return lowerUnfolded(b, op);
  Contraction conv = getContraction(b, op);
  LoopedTensor &data = conv.lhs, &kernel = conv.rhs, &result = conv.result;
  Layouts layouts = op.getLayouts();
  Window window = op.getWindow();
  int spatial = static_cast<int>(window.size());
  data.value = b.padWindow(data.value, data.layout, window, 0);
  data.shape = *data.layout.logicalShape(getShape(data.value));

  const NamedConv *named = findNamedConv(op);
  if (named && named->kind != ConvKind::Grouped) {
    if (named->kind == ConvKind::Depthwise)
      kernel.value = b.collapseDims(
          kernel.value,
          std::min(kernel.layout.outerDim(0), kernel.layout.outerDim(1)), 2);
    if (!named->multiplies)
      return named->build(b, {data.value, kernel.value},
                          buildInit(b, conv, result.layout), window);
    int64_t groups = op.getGroups();
    kernel.value =
        b.expandDim(kernel.value, spatial, {groups, kernel.shape[0] / groups});
    int dim = splitGroups(b, result, kChannelAxis, groups);
    return b.collapseDims(named->build(b, {data.value, kernel.value},
                                       buildInit(b, conv, result.layout),
                                       window),
                          dim, 2);
  }

  AffineExpr n, g, o, i;
  bindDims(b.getContext(), n, g, o, i);
  bool hasGroupAxis = kernel.layout.rank() > data.layout.rank();
  std::optional<int> groupDim;
  if (op.getGroups() > 1 || hasGroupAxis) {
    splitGroups(b, data, kChannelAxis, op.getGroups());
    groupDim = splitGroups(b, result, kChannelAxis, op.getGroups());
    if (!hasGroupAxis)
      splitGroups(b, kernel, 0, op.getGroups());
    data.indices = {n, g, i};
    kernel.indices = {g, o, i};
    result.indices = {n, g, o};
  } else {
    data.indices = {n, i};
    kernel.indices = {o, i};
    result.indices = {n, o};
  }
  for (auto [slot, axis] : llvm::enumerate(window)) {
    AffineExpr position = b.getAffineDimExpr(4 + 2 * slot);
    AffineExpr tap = b.getAffineDimExpr(5 + 2 * slot);
    data.indices.push_back(position * axis.stride + tap * axis.dilation);
    kernel.indices.push_back(tap);
    result.indices.push_back(position);
  }

  Value value =
      named ? named->build(b, {data.value, kernel.value},
                           buildInit(b, conv, result.layout), window)
            : buildGeneric(b, conv,
                           stringifyEnum(op.getKind().value_or(op.inferKind())),
                           layouts[0]);
  if (groupDim)
    value = b.collapseDims(value, *groupDim, 2);
  // Unused lanes have weights of zero, which do not cancel an infinite input.
  return b.zeroUnusedLanes(value, layouts[2]);
}

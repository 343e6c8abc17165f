//===- PackWeights.cpp - Keeping quantized weights in 4 or 8 bits ---------===//

#include "dialects/nn/Attributes.h"
#include "dialects/nn/TypicalShapes.h"
#include "passes/quantize/QuantizedMatrix.h"
#include "passes/support/ConstantEraser.h"
#include "passes/support/Costs.h"
#include "passes/support/Evaluator.h"
#include "passes/support/Expand.h"
#include "passes/support/ProgramOrder.h"

#include "mlir/IR/TypeUtilities.h"

namespace relayout {
#define GEN_PASS_DEF_PACKWEIGHTSPASS
#include "relayout/passes/Passes.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// Whether the elements of `value` are picked from dequantized ones.
static bool isDequantized(Value value) {
  Operation *op = value.getDefiningOp();
  while (op && isNNOp(op) && !isa<IotaOp>(op) &&
         (onlyMovesElements(op) || isa<PoolOp, ResizeOp>(op)))
    op = op->getOperand(0).getDefiningOp();
  return isa_and_present<DequantizeOp>(op);
}

/// The axes of the weights of `op` that its sums run over. Those of a filter
/// have the taps outermost, as only channels share a block.
static Shape getDepthAxes(Operation *op) {
  int64_t rank = getOperandLayout(op, 1).rank();
  if (isa<MatMulOp>(op))
    return {rank - 2};
  Shape axes;
  llvm::append_range(axes, llvm::seq<int64_t>(kFirstSpatialAxis, rank));
  axes.push_back(kChannelAxis);
  return axes;
}

/// The window of each position of a convolution, as the last axis.
static Value unfold(GraphBuilder &graph, ConvOp op) {
  Window window = op.getWindow();
  Shape result = getShape(op), taps, pads(2 * result.size());
  for (auto [slot, axis] : llvm::enumerate(window)) {
    taps.push_back(axis.size);
    pads[kFirstSpatialAxis + slot] = axis.padBefore;
    pads[result.size() + kFirstSpatialAxis + slot] = axis.padAfter;
  }
  Value data = op.getInput();
  if (llvm::any_of(pads, std::identity()))
    data = graph.create<PadOp>(data, pads, 0.0);
  Shape order = getDepthAxes(op);
  order.insert(order.begin(), 0);
  SmallVector<Value> parts;
  forEachIndex(taps, [&](const Shape &tap) {
    Value part = data;
    for (auto [slot, axis] : llvm::enumerate(window)) {
      auto dim = static_cast<int64_t>(kFirstSpatialAxis + slot);
      part = graph.slice(part, dim, tap[slot] * axis.dilation, result[dim],
                         axis.stride);
    }
    parts.push_back(graph.transpose(part, order));
  });
  return graph.concat(parts, std::ssize(result) - 1);
}

static Value multiply(GraphBuilder &graph, Value data, PackedMatrix matrix,
                      int64_t bits, int64_t columns) {
  const Shape words = matrix.words.shape();
  Shape shape = getShape(data), pads(2 * shape.size());
  pads.back() = words[1] * words[2] * (32 / bits) - shape.back();
  if (pads.back() > 0)
    data = graph.create<PadOp>(data, pads, 0.0);
  // One scale for a whole sum costs less after it.
  bool scalesSums = words[1] == 1;
  if (scalesSums)
    matrix.scale.reshape({matrix.scale.size()});
  Value scale = graph.constant(std::move(matrix.scale));
  Value sums = graph.create<PackedMatMulOp>(
      data, graph.constant(std::move(matrix.words)),
      scalesSums ? graph.splat(scale, 1) : scale,
      graph.constant(std::move(matrix.zeroPoint)), bits);
  return graph.slice(scalesSums ? graph.mul(sums, scale) : sums,
                     std::ssize(shape) - 1, 0, columns);
}

/// The columns that the target's kernels like to find side by side.
static int64_t choosePanel(const Target &target, int64_t depth,
                           int64_t columns) {
  Layout plain = Layout::plain(2);
  std::vector<Layout> layouts = target.kernelLayouts(
      {Workload::Kind::MatMul, {{1, depth}, {depth, columns}, {1, columns}}},
      plain, plain);
  return !layouts.empty() && layouts[0].isBlocked(1) ? layouts[0].block(1)
                                                     : columns;
}

/// Why `op` is no product of rows by one matrix, or null.
static const char *findObstacle(Operation *op) {
  auto conv = dyn_cast<ConvOp>(op);
  Shape data = getShape(op->getOperand(0)),
        weights = getShape(op->getOperand(1));
  if (op->hasAttr(kPinAttr))
    return "its layout is pinned";
  if (conv ? conv.getGroups() > 1
           : weights.size() > data.size() ||
                 product(ArrayRef(weights).drop_back(2)) > 1)
    return "they are several matrices";
  if (conv ? !isStatic(data) : data.back() == kDynamic)
    return "its data has an open size";
  if (conv && llvm::any_of(conv.getWindow(), [](const WindowAxis &axis) {
        return axis.padBefore < 0 || axis.padAfter < 0;
      }))
    return "its window crops the data";
  return nullptr;
}

namespace {
struct PackWeightsPass : relayout::impl::PackWeightsPassBase<PackWeightsPass> {
  using Base::Base;

protected:
  void runOnOperation() override;

private:
  /// What replaces `op`, or null.
  Value pack(Operation *op, const Target &machine,
             const Decisions &decisions) const;
};
} // namespace

Value PackWeightsPass::pack(Operation *op, const Target &machine,
                            const Decisions &decisions) const {
  auto decline = [&](const Twine &why) {
    decisions.declined(op->getLoc(), "its weights are not packed, as " + why);
    return nullptr;
  };
  Value data = op->getOperand(0), weights = op->getOperand(1);
  auto conv = dyn_cast<ConvOp>(op);
  bool isFew = countTypicalRows(op) <= kFewRows;
  if (const char *obstacle = findObstacle(op))
    return decline(obstacle);
  if (getByteSize(weights) < minBytes)
    return decline("they are few enough to stay in the cache");
  if (!isFew && isStatic(getResultShape(op)))
    return decline("it has too many rows to wait for them");
  Shape shape = getShape(weights);
  int64_t columnAxis = conv ? 0 : std::ssize(shape) - 1,
          columns = shape[columnAxis];
  std::optional<QuantizedMatrix> matrix =
      QuantizedMatrix::find(weights, getDepthAxes(op), columnAxis);
  if (!matrix)
    return decline("they are not simply dequantized to f32");
  if (!matrix->hasBlocks() && isDequantized(data))
    return decline("its data is quantized too");
  std::optional<int64_t> bits = matrix->chooseBits();
  if (!bits)
    return decline("their blocks fill no whole words");
  if (!isFew && *bits > 4)
    return decline("it typically has too many rows to wait for them");

  decisions.made(op->getLoc(),
                 "keeps its weights in " + Twine(*bits) + " bits");
  OpBuilder builder(op);
  GraphBuilder graph(builder, op->getLoc());
  int64_t panel = choosePanel(machine, product(shape) / columns, columns);
  Value result = multiply(graph, conv ? unfold(graph, conv) : data,
                          matrix->pack(*bits, panel), *bits, columns);
  inheritAttributes(op, result.getDefiningOp());
  if (!conv)
    return result;
  Shape order{0, std::ssize(shape) - 1};
  llvm::append_range(order, llvm::seq<int64_t>(1, order[1]));
  return graph.transpose(result, order);
}

void PackWeightsPass::runOnOperation() {
  Operation *root = getOperation();
  std::shared_ptr<const Target> machine = findTarget(root, target);
  if (!machine)
    return signalPassFailure();
  if (!machine->allows(Algorithm::PackedWeights) ||
      !root->walk([](DequantizeOp) { return WalkResult::interrupt(); })
           .wasInterrupted())
    return markAllAnalysesPreserved();

  ProgramOrderScope ordered(root);
  TypicalShapesScope typical(root);
  Decisions decisions(getArgument());
  ConstantEraser eraser(root, freeBlobs);
  root->walk([&](Operation *op) {
    if (!isa<ConvOp, MatMulOp>(op) || !hasPlainLayouts(op))
      return;
    Value weights = op->getOperand(1);
    if (!getElementTypeOrSelf(op->getOperand(0)).isF32() ||
        !isConstant(weights) || !isDequantized(weights) ||
        isConstant(op->getOperand(0)))
      return;
    if (Value result = pack(op, *machine, decisions)) {
      op->getResult(0).replaceAllUsesWith(result);
      op->erase();
      eraser.eraseUnused(weights);
    }
  });
}

//===- RaiseMovement.cpp - Reshapes, pads, slices and concats -------------===//

#include "passes/raise/Raising.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// Each of these gives null, and builds nothing, if nn cannot express the op.
static Value raiseReshape(GraphBuilder &graph, Operation *op) {
  return reshapeTo(graph, op->getOperand(0), getShape(op->getResult(0)));
}

static Value raisePad(GraphBuilder &graph, Operation *op) {
  std::optional<ConstantPad> pad = ConstantPad::match(op);
  // A window takes its pad with it when it is raised.
  if (!pad || llvm::any_of(op->getUsers(),
                           llvm::IsaPred<linalg::ConvolutionOpInterface>))
    return nullptr;
  llvm::append_range(pad->before, pad->after);
  return graph.create<PadOp>(op->getOperand(0), pad->before, pad->value);
}

static Value raiseConcat(GraphBuilder &graph, Operation *op) {
  return graph.concat(op->getOperands(), cast<tensor::ConcatOp>(op).getDim());
}

static Value raiseSlice(GraphBuilder &graph, Operation *op) {
  auto slice = cast<tensor::ExtractSliceOp>(op);
  Value value = slice.getSource();
  if (op->getNumOperands() > 1 || !isStatic(getShape(value)) ||
      llvm::any_of(slice.getStaticStrides(),
                   [](int64_t step) { return step < 1; }))
    return nullptr;
  for (auto [axis, start, extent, step] :
       llvm::enumerate(slice.getStaticOffsets(), slice.getStaticSizes(),
                       slice.getStaticStrides()))
    value = graph.slice(value, axis, start, extent, step);
  return reshapeTo(graph, value, getShape(slice));
}

template <typename Op, Value (*Raise)(GraphBuilder &, Operation *)>
static LogicalResult raiseNextToNN(Op op, PatternRewriter &rewriter) {
  if (!hasRaisableTypes(op) || !touchesNN(op))
    return rewriter.notifyMatchFailure(op, "is not next to nn");
  GraphBuilder graph(rewriter, op.getLoc());
  Value result = Raise(graph, op);
  if (!result)
    return rewriter.notifyMatchFailure(op, "has no form in nn");
  replaceRaised(rewriter, op, result, result);
  return success();
}

void relayout::populateRaiseMovementPatterns(RewritePatternSet &patterns) {
  patterns.add(raiseNextToNN<tensor::CollapseShapeOp, raiseReshape>);
  patterns.add(raiseNextToNN<tensor::ExpandShapeOp, raiseReshape>);
  patterns.add(raiseNextToNN<tensor::PadOp, raisePad>);
  patterns.add(raiseNextToNN<tensor::ConcatOp, raiseConcat>);
  patterns.add(raiseNextToNN<tensor::ExtractSliceOp, raiseSlice>);
}

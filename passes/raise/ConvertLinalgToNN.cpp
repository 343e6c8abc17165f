//===- ConvertLinalgToNN.cpp - Raising linalg on tensors to nn ------------===//

#include "passes/raise/Raising.h"
#include "relayout/passes/Passes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

namespace relayout {
#define GEN_PASS_DEF_CONVERTLINALGTONNPASS
#include "relayout/passes/Passes.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using linalg::LinalgOp;

bool relayout::hasRaisableTypes(Operation *op) {
  auto isRaisable = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!tensor)
      return !isa<ShapedType>(type);
    ArrayRef<int64_t> shape = tensor.getShape();
    return !tensor.getEncoding() && isa<FloatType>(tensor.getElementType()) &&
           getElementType(tensor) && tensor.getRank() <= Layout::kMaxRank &&
           isWithinLimit(shape) && !llvm::is_contained(shape, 0) &&
           (shape.empty() || isStatic(shape.drop_front()));
  };
  return op->getNumResults() == 1 &&
         llvm::all_of(op->getOperandTypes(), isRaisable) &&
         isRaisable(op->getResult(0).getType());
}

bool relayout::touchesNN(Operation *op) {
  return llvm::any_of(op->getUsers(), isNNOp) ||
         llvm::any_of(op->getOperands(), [](Value operand) {
           return operand.getDefiningOp() && isNNOp(operand.getDefiningOp());
         });
}

std::optional<double> relayout::getSplatValue(Value value) {
  APFloat number(0.0);
  if (!matchPattern(value, m_ConstantFloat(&number)))
    return std::nullopt;
  return FloatAttr::getValueAsDouble(number);
}

std::optional<ConstantPad> ConstantPad::match(Operation *op) {
  auto pad = dyn_cast_if_present<tensor::PadOp>(op);
  Value fill = pad ? pad.getConstantPaddingValue() : nullptr;
  if (!fill || !getSplatValue(fill) || pad.getNofold() ||
      !hasRaisableTypes(pad))
    return std::nullopt;
  auto before = getConstantIntValues(pad.getMixedLowPad()),
       after = getConstantIntValues(pad.getMixedHighPad());
  if (!before || !after ||
      llvm::any_of(llvm::concat<int64_t>(*before, *after),
                   [](int64_t amount) { return amount < 0; }))
    return std::nullopt;
  return ConstantPad{ArrayRef(*before), ArrayRef(*after), *getSplatValue(fill)};
}

LoopOperand::LoopOperand(LinalgOp op, OpOperand &operand)
    : value(operand.get()), map(op.getMatchingIndexingMap(&operand)) {
  while (auto copy = value.getDefiningOp<LinalgOp>()) {
    Block *body = copy.getBlock();
    if (!hasRaisableTypes(copy) || copy.getNumDpsInputs() != 1 ||
        !llvm::hasSingleElement(*body) ||
        body->front().getOperand(0) != body->getArgument(0) ||
        !copy.getIndexingMapsArray()[1].isIdentity())
      return;
    LoopOperand source = *this;
    source.value = copy.getDpsInputs()[0];
    source.map = copy.getIndexingMapsArray()[0].compose(map);
    if (!source.isBroadcast())
      return;
    *this = source;
  }
}

bool LoopOperand::isBroadcast() const {
  if (!isa<TensorType>(value.getType()))
    return getElementType(value.getType()).has_value() &&
           isa<FloatType>(value.getType());
  return map.isProjectedPermutation(/*allowZeroInResults=*/true) &&
         llvm::all_of(llvm::zip(map.getResults(), getShape(value)),
                      [](auto entry) {
                        return isa<AffineDimExpr>(std::get<0>(entry)) ||
                               std::get<1>(entry) == 1;
                      });
}

Value LoopOperand::align(GraphBuilder &graph, OpBuilder &builder,
                         ArrayRef<int64_t> loops) const {
  if (std::optional<double> number = getSplatValue(value))
    return graph.splat(value, *number);
  if (!isa<TensorType>(value.getType()))
    return tensor::FromElementsOp::create(
        builder, value.getLoc(), RankedTensorType::get({}, value.getType()),
        value);
  Shape own = getShape(value), order, shape;
  for (int64_t loop : loops) {
    std::optional<unsigned> dim =
        map.getResultPosition(builder.getAffineDimExpr(loop));
    shape.push_back(dim ? own[*dim] : 1);
    if (dim)
      order.push_back(*dim);
  }
  for (size_t dim = 0; dim < own.size(); ++dim)
    if (!llvm::is_contained(order, dim))
      order.push_back(dim);
  return reshapeTo(graph, graph.transpose(value, order), shape);
}

std::optional<ReduceKind> relayout::getReduceKind(LinalgOp op) {
  Block *body = op.getBlock();
  Operation *join = body->getTerminator()->getOperand(0).getDefiningOp();
  Value accumulator = body->getArguments().back();
  if (!join || !accumulator.hasOneUse() || *accumulator.user_begin() != join)
    return std::nullopt;
  if (isa<arith::AddFOp>(join))
    return ReduceKind::Sum;
  if (isa<arith::MaximumFOp>(join))
    return ReduceKind::Max;
  return isa<arith::MinimumFOp>(join) ? std::optional(ReduceKind::Min)
                                      : std::nullopt;
}

Value relayout::reshapeTo(GraphBuilder &graph, Value value, Shape shape) {
  if (shape == getShape(value))
    return value;
  llvm::replace(shape, kDynamic, int64_t{-1});
  return graph.reshape(value, shape);
}

void relayout::replaceRaised(PatternRewriter &rewriter, Operation *op,
                             Value result, Value heir) {
  if (!llvm::is_contained(op->getOperands(), heir) && heir.getDefiningOp())
    inheritAttributes(op, heir.getDefiningOp());
  rewriter.replaceOp(op, rewriter.createOrFold<tensor::CastOp>(
                             op->getLoc(), op->getResult(0).getType(), result));
}

void relayout::populateLinalgToNNPatterns(RewritePatternSet &patterns) {
  Decisions decisions("convert-linalg-to-nn");
  populateRaiseContractionPatterns(patterns, decisions);
  populateRaiseElementwisePatterns(patterns, decisions);
  populateRaiseMovementPatterns(patterns);
  // These move pads into windows.
  ConvOp::getCanonicalizationPatterns(patterns, patterns.getContext());
  PoolOp::getCanonicalizationPatterns(patterns, patterns.getContext());
}

static bool mayBeRaised(Operation *op) {
  return isa_and_present<linalg::LinalgDialect, tensor::TensorDialect>(
             op->getDialect()) &&
         hasRaisableTypes(op);
}

/// Includes every convolution on tensors, so that each gets a remark, and the
/// scalars that are dead once a body is gone.
static bool isCandidate(Operation *op) {
  if (isa<arith::ConstantOp>(op))
    return llvm::any_of(op->getUsers(), [](Operation *user) {
      return mayBeRaised(user->getParentOp());
    });
  return mayBeRaised(op) ||
         (isa<linalg::ConvolutionOpInterface>(op) && op->getNumResults());
}

namespace {
struct ConvertLinalgToNNPass
    : relayout::impl::ConvertLinalgToNNPassBase<ConvertLinalgToNNPass> {
protected:
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateLinalgToNNPatterns(patterns);
    if (failed(applyPatterns(getOperation(), std::move(patterns), isCandidate)))
      signalPassFailure();
  }
};
} // namespace

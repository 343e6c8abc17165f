//===- Factors.cpp - How a body converts what it multiplies ---------------===//

#include "passes/raise/Factors.h"

#include "passes/raise/ScalarOps.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using linalg::LinalgOp;

/// What `scalar` is outside `op`, if it is the same at each of its points.
static Value findInvariant(LinalgOp op, Value scalar) {
  if (auto argument = dyn_cast<BlockArgument>(scalar);
      argument && argument.getOwner() == op.getBlock()) {
    OpOperand *operand = op.getMatchingOpOperand(argument);
    return op.isScalar(operand) ? operand->get() : nullptr;
  }
  return scalar.getParentBlock() != op.getBlock() ||
                 matchPattern(scalar, m_Constant())
             ? scalar
             : nullptr;
}

std::optional<ConvertedInput> ConvertedInput::match(LinalgOp op, Value scalar,
                                                    unsigned input) {
  ConvertedInput found;
  if (auto difference = scalar.getDefiningOp<arith::SubIOp>()) {
    found.zeroPoint = findInvariant(op, difference.getRhs());
    if (!found.zeroPoint)
      return std::nullopt;
    scalar = difference.getLhs();
  }
  if (isa_and_present<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp,
                      arith::SIToFPOp, arith::UIToFPOp>(
          scalar.getDefiningOp())) {
    found.conversion = scalar.getDefiningOp();
    scalar = found.conversion->getOperand(0);
  }
  return scalar == op.getBlock()->getArgument(input) ? std::optional(found)
                                                     : std::nullopt;
}

Value ConvertedInput::apply(LoopSpace &space, Value tensor) const {
  if (Value converted =
          conversion ? raiseScalarOp(space.draft, conversion, tensor) : nullptr)
    tensor = converted;
  return zeroPoint ? space.draft.graph.sub(tensor, space.readScalar(zeroPoint))
                   : tensor;
}

Bytes ConvertedInput::asBytes(LoopSpace &space, Value tensor) const {
  if (isa<arith::ExtSIOp>(conversion))
    tensor = withSign(space.draft.graph, tensor, true);
  return {space.draft.foldTable(tensor),
          zeroPoint ? space.readScalar(zeroPoint) : nullptr};
}

bool ConvertedInput::widensBytes() const {
  return conversion && holdsBytes(conversion->getOperand(0)) &&
         conversion->getResult(0).getType().isInteger(32);
}

std::optional<Factors> Factors::match(LinalgOp op) {
  if (op->getNumResults() != 1 || op.getNumDpsInputs() < 2 ||
      !llvm::all_of(llvm::drop_begin(op.getDpsInputOperands(), 2),
                    [&](OpOperand *rest) { return op.isScalar(rest); }))
    return std::nullopt;
  std::optional<Accumulation> sum = Accumulation::match(op);
  Operation *product =
      sum && sum->kind == ReduceKind::Sum ? sum->term.getDefiningOp() : nullptr;
  if (!isa_and_present<arith::MulFOp, arith::MulIOp>(product) ||
      holdsBytes(sum->term))
    return std::nullopt;
  for (unsigned side : {0, 1}) {
    auto first = ConvertedInput::match(op, product->getOperand(side), 0),
         second = ConvertedInput::match(op, product->getOperand(1 - side), 1);
    if (first && second)
      return Factors{{*first, *second}};
  }
  return std::nullopt;
}

Value Factors::multiply(LoopSpace &space, Value first, Value second,
                        function_ref<IntegerProduct(Bytes, Bytes)> ofBytes,
                        function_ref<Value(Value, Value)> ofOneType) const {
  if (inputs[0].widensBytes() && inputs[1].widensBytes()) {
    Bytes data = inputs[0].asBytes(space, first);
    IntegerProduct sums = ofBytes(data, inputs[1].asBytes(space, second));
    space.draft.heir = sums.product ? sums.product->getResult(0) : nullptr;
    return sums.result;
  }
  first = inputs[0].apply(space, first);
  // Weights of 16 bits stay so in memory.
  if (!holdsShortFloats(second) || !getElementTypeOrSelf(first).isF32())
    second = inputs[1].apply(space, second);
  return space.draft.heir = ofOneType(first, second);
}

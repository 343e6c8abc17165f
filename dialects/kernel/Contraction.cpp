//===- Contraction.cpp - Stages that sum products -------------------------===//

#include "dialects/kernel/StageAnalysis.h"
#include "dialects/nn/Attributes.h"
#include "lib/machine/DotInstructions.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

const DotInstruction &DotOp::getInstruction() {
  return DotInstruction::getAll()[getMethod()];
}

LogicalResult DotOp::verify() {
  if (getMethod() >= DotInstruction::getAll().size() ||
      getInstruction().depth == 1)
    return emitOpError("must name an instruction that multiplies words");
  const DotInstruction &dot = getInstruction();
  if (!getData().getType().isInteger(8 * dot.getWordBytes()) ||
      std::cmp_less(getLanes(), dot.columns))
    return emitOpError("must have words of ")
           << dot.getWordBytes() << " bytes, and at least " << dot.columns
           << " lanes";
  return success();
}

template <typename Add, typename Mul>
static std::optional<SmallVector<Value, 3>> matchSum(Value sum) {
  auto add = sum.getDefiningOp<Add>();
  if (!add || add->hasAttr(nn::kUnfusedAttr))
    return std::nullopt;
  for (unsigned side : {0, 1})
    if (auto product = add->getOperand(side).template getDefiningOp<Mul>())
      return {{product.getLhs(), product.getRhs(), add->getOperand(1 - side)}};
  return std::nullopt;
}

std::optional<SmallVector<Value, 3>> kernel::matchMultiplyAdd(Value sum) {
  return matchSum<arith::AddFOp, arith::MulFOp>(sum);
}

/// The instruction that gives `sum`, or the usual one of two for the same
/// words.
static DotOp findDot(Value sum) {
  auto choice = sum.getDefiningOp<arith::SelectOp>();
  if (!choice)
    return sum.getDefiningOp<DotOp>();
  auto usual = choice.getTrueValue().getDefiningOp<DotOp>(),
       other = choice.getFalseValue().getDefiningOp<DotOp>();
  return usual && other &&
                 llvm::equal(usual->getOperands(), other->getOperands())
             ? usual
             : nullptr;
}

std::optional<SmallVector<Value, 3>> kernel::matchProductSum(Value sum) {
  if (DotOp dot = findDot(sum))
    return {{dot.getData(), dot.getWeights(), dot.getSum()}};
  return isa<FloatType>(sum.getType())
             ? matchMultiplyAdd(sum)
             : matchSum<arith::AddIOp, arith::MulIOp>(sum);
}

/// The word of which `factor` is a field, perhaps scaled, and the instructions
/// from one to the other. Otherwise the factor itself, and none.
static std::pair<Value, int64_t> findWord(Value factor) {
  Value value = factor;
  for (int64_t work = 1;
       isa_and_present<arith::MulFOp, arith::SIToFPOp, arith::SubIOp,
                       arith::ShRSIOp, arith::ShLIOp>(value.getDefiningOp());
       ++work) {
    Operation *step = value.getDefiningOp();
    value = step->getOperand(0);
    if (isa<arith::ShLIOp>(step) && factor.getType().isF32())
      return {value, work};
  }
  return {factor, 0};
}

LoadOp kernel::findLoad(Value factor) {
  factor = findWord(factor).first;
  // A dot instruction may read bytes whose top bits are flipped.
  if (auto flipped = factor.getDefiningOp<arith::XOrIOp>();
      flipped && matchPattern(flipped.getRhs(), m_Constant()) &&
      llvm::all_of(factor.getUsers(), llvm::IsaPred<DotOp>))
    factor = flipped.getLhs();
  while (
      isa_and_present<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp,
                      arith::SIToFPOp, arith::UIToFPOp>(factor.getDefiningOp()))
    factor = factor.getDefiningOp()->getOperand(0);
  return factor.getDefiningOp<LoadOp>();
}

template <typename Extension>
static bool isExtended(Value factor, unsigned width) {
  auto wide = factor.getDefiningOp<Extension>();
  return wide && wide.getIn().getType().isInteger(width) &&
         wide.getIn() == findLoad(factor);
}

void StageAnalysis::findContraction() {
  if (!reduction || reduction.getNumResults() != 1 ||
      !(reduction.getType(0).isF32() || reduction.getType(0).isInteger(32)))
    return;
  Value update = reduction.getUpdates()[0];
  std::optional<SmallVector<Value, 3>> operands = matchProductSum(update);
  if (!operands ||
      operands->pop_back_val() != reduction.getBody()->getArgument(0))
    return;
  for (Value factor : *operands)
    if (LoadOp load = findLoad(factor);
        !load || load->getParentOp() != reduction || load.getOffset())
      return;

  auto getPlace = [&](Value factor) { return getNumber(findLoad(factor)); };
  auto areBytes = [](Value data, Value weights) {
    return isExtended<arith::ExtUIOp>(data, 8) &&
           isExtended<arith::ExtSIOp>(weights, 8);
  };
  // Unless their types tell them apart, the data is what is loaded first.
  auto &[data, weights] = factors = {(*operands)[0], (*operands)[1]};
  DotOp dot = findDot(update);
  if (!dot && !areBytes(data, weights) &&
      (areBytes(weights, data) || getPlace(weights) < getPlace(data)))
    std::swap(data, weights);
  // Only the weights may be made of more than their load, and not of the data.
  if (findWord(data).second ||
      (findWord(weights).second && !findLoad(data)->hasOneUse()))
    return;
  open.contraction = {.data = getPlace(data),
                      .weights = getPlace(weights),
                      .unpackWork = findWord(weights).second};
  if (areBytes(data, weights))
    open.contraction->narrowWeights = ElementType::I8;
  else if (isExtended<arith::ExtSIOp>(data, 16) &&
           isExtended<arith::ExtSIOp>(weights, 16))
    open.contraction->narrowWeights = ElementType::I16;
  open.setInstruction(
      dot ? dot.getInstruction()
          : *DotInstruction::find(update.getType().isF32() ? "fma" : "mul"));
}

//===- ReadNarrowFloats.cpp - Widening floats as they are read ------------===//
//
// Lowering gives each op on 16-bit floats a copy of its operands in f32, which
// suits a processor. A GPU would rather move half the bytes, and its tensor
// cores need the factors as they were.
//
//===----------------------------------------------------------------------===//

#include "dialects/kernel/Kernel.h"
#include "relayout/passes/Gpu.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"

namespace relayout {
#define GEN_PASS_DEF_READNARROWFLOATSPASS
#include "relayout/passes/Gpu.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

/// The tensor of 16-bit floats whose elements `stage` only widens, or null.
static Value findWidened(StageOp stage) {
  if (stage.getNumResults() != 1 || stage.getReduction())
    return {};
  auto widen = stage.getYielded()[0].getDefiningOp<arith::ExtFOp>();
  auto load = widen ? widen.getIn().getDefiningOp<LoadOp>() : nullptr;
  if (!load || load.getType().getIntOrFloatBitWidth() != 16 ||
      load.getSource().getType().clone(widen.getType()) != stage.getType(0) ||
      load.getIndices() !=
          toAttr(stage.getContext(),
                 OpenLinear::variables(stage.getExtents().size())))
    return {};
  return load.getSource();
}

/// The value that `pad` adds, if `narrow` holds it exactly.
static FloatAttr narrowPadding(tensor::PadOp pad, FloatType narrow) {
  APFloat value(0.0);
  Value padding = pad.getConstantPaddingValue();
  if (!padding || !matchPattern(padding, m_ConstantFloat(&value)))
    return {};
  bool isRounded = false;
  value.convert(narrow.getFloatSemantics(), APFloat::rmTowardZero, &isRounded);
  return isRounded ? nullptr : FloatAttr::get(narrow, value);
}

/// If `op` only moves elements of tensors that have narrow twins, this moves
/// those in the same way.
static Value moveTwins(Operation *op, const IRMapping &twins) {
  if (!isa<tensor::CastOp, tensor::CollapseShapeOp, tensor::ConcatOp,
           tensor::ExpandShapeOp, tensor::ExtractSliceOp, tensor::PadOp,
           ReorderOp>(op))
    return {};
  SmallVector<Type> types;
  IRMapping operands;
  for (Value operand : op->getOperands()) {
    if (!isa<TensorType>(operand.getType()))
      continue;
    if (!twins.contains(operand))
      return {};
    operands.map(operand, twins.lookup(operand));
    types.push_back(getElementTypeOrSelf(twins.lookup(operand)));
  }
  auto pad = dyn_cast<tensor::PadOp>(op);
  FloatAttr padding =
      pad ? narrowPadding(pad, cast<FloatType>(types[0])) : nullptr;
  if (!llvm::all_equal(types) || (pad && !padding))
    return {};
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value fill = pad ? arith::ConstantOp::create(b, padding) : Value();
  Operation *copy = b.clone(*op, operands);
  if (pad)
    copy->getRegion(0).front().getTerminator()->setOperand(0, fill);
  Value twin = copy->getResult(0);
  twin.setType(cast<TensorType>(twin.getType()).clone(types[0]));
  return twin;
}

static void readNarrowFloats(func::FuncOp function) {
  IRMapping twins;
  function.walk([&](Operation *op) {
    auto stage = dyn_cast<StageOp>(op);
    if (Value twin = stage ? findWidened(stage) : moveTwins(op, twins))
      twins.map(op->getResult(0), twin);
  });
  if (twins.getValueMap().empty())
    return;
  function.walk([&](LoadOp load) {
    Value twin = twins.lookupOrNull(load.getSource());
    if (!twin)
      return;
    IRRewriter rewriter(load);
    Value narrow = LoadOp::create(rewriter, load.getLoc(), twin,
                                  getLinears(load.getIndices()));
    rewriter.replaceOpWithNewOp<arith::ExtFOp>(load, load.getType(), narrow);
  });
  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isOpTriviallyDead(op))
      op->erase();
  });
}

namespace {
struct ReadNarrowFloatsPass
    : relayout::impl::ReadNarrowFloatsPassBase<ReadNarrowFloatsPass> {
protected:
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      readNarrowFloats(function);
  }
};
} // namespace

//===- Sequential.cpp - Regions that work element by element --------------===//

#include "passes/support/Sequential.h"

#include "dialects/nn/Attributes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace relayout;

bool relayout::isSequentialRegion(Operation *op) {
  return isa<scf::ExecuteRegionOp>(op) && op->hasAttr(nn::kSequentialAttr) &&
         op->getRegion(0).hasOneBlock() && op->getNumResults() == 1 &&
         isa<RankedTensorType>(op->getResult(0).getType());
}

bool relayout::isInSequentialRegion(Operation *op) {
  auto region = op->getParentOfType<scf::ExecuteRegionOp>();
  return region && isSequentialRegion(region);
}

static Value findTensor(ValueRange values) {
  auto found = llvm::find_if(
      values, [](Value value) { return isa<TensorType>(value.getType()); });
  return found == values.end() ? nullptr : *found;
}

Value relayout::findDestination(Operation *region) {
  auto getYielded = [](Operation *op) {
    return findTensor(op->getRegion(0).front().getTerminator()->getOperands());
  };
  Value tensor = getYielded(region);
  while (Operation *op = tensor.getDefiningOp()) {
    if (!region->isAncestor(op))
      break;
    Value earlier =
        TypeSwitch<Operation *, Value>(op)
            .Case<tensor::InsertOp, tensor::InsertSliceOp>(
                [](auto insert) { return insert.getDest(); })
            .Case<scf::ForallOp, scf::ForOp, scf::WhileOp, tensor::CastOp>(
                [&](auto) { return findTensor(op->getOperands()); })
            .Case([&](scf::IfOp) { return getYielded(op); })
            .Default(Value());
    if (!earlier)
      break;
    tensor = earlier;
  }
  return tensor;
}

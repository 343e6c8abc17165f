//===- PendingStage.cpp - A stage whose results are not yet stored --------===//

#include "passes/kernel/fusion/PendingStage.h"

#include "dialects/kernel/StageAnalysis.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

PendingStage::PendingStage(const Shape &shape, Location loc) {
  OpBuilder detached(loc.getContext());
  owner = op = StageOp::create(detached, loc, shape);
}

PendingStage PendingStage::copyOf(const View &view, Type elementType,
                                  Location loc) {
  PendingStage copy(view.shape, loc);
  ImplicitLocOpBuilder b = copy.getBuilder();
  std::vector<Linear> loops = getVariables(view.shape.size());
  copy.outputs.push_back(
      {copy.load(b, view, elementType, loops, {}), loops, {}});
  return copy;
}

ImplicitLocOpBuilder PendingStage::getBuilder() const {
  return ImplicitLocOpBuilder::atBlockTerminator(getOp().getLoc(),
                                                 getOp().getBody());
}

size_t PendingStage::countScalars() const {
  size_t count = 0;
  getOp().walk([&](Operation *step) { count += step->getNumResults(); });
  return count;
}

Value PendingStage::load(ImplicitLocOpBuilder &b, const View &view,
                         Type elementType, const std::vector<Linear> &indices,
                         const std::vector<Bound> &guards, Value offset) const {
  if (!view.buffer)
    return arith::ConstantOp::create(b, view.fill);
  View read = view.reindexed(indices, getOp().getAllExtents());
  auto load = LoadOp::create(b, view.buffer, read.address);
  if (offset)
    load.getOffsetMutable().assign(offset);
  // Guards only keep the address inside the buffer, so one that always is
  // needs none.
  Interval addresses = read.address.range(read.shape);
  Interval own = view.address.range(view.shape);
  if (addresses.least < own.least || addresses.most > own.most ||
      !view.bounds.empty() || offset)
    load.setGuardsAttr(toAttr(b.getContext(), guards));

  // A truth value takes a byte in memory.
  bool isBit = elementType.isInteger(1);
  if (!read.bounds.empty()) {
    load.setBoundsAttr(toAttr(b.getContext(), read.bounds));
    load.setFillAttr(
        isBit ? b.getIntegerAttr(load.getType(),
                                 cast<BoolAttr>(view.fill).getValue())
              : view.fill);
  }
  return isBit ? arith::TruncIOp::create(b, elementType, load)
               : load.getResult();
}

void PendingStage::store(const Output &output, const View &destination) const {
  ImplicitLocOpBuilder b = getBuilder();
  Value value = output.value;
  if (value.getType().isInteger(1))
    value = arith::ExtUIOp::create(b, b.getI8Type(), value);
  StoreOp::create(b, value, destination.buffer,
                  destination.address.compose(output.position))
      .setGuardsAttr(toAttr(b.getContext(), output.crop));
}

void PendingStage::store(const View &destination) const {
  for (const Output &output : outputs)
    store(output, destination);
}

Domain PendingStage::getDomain() const {
  Shape extents = getOp().getAllExtents();
  return {extents, getOp().getExtents().size(),
          getOp().getReduction() != nullptr, outputs,
          getVariables(extents.size())};
}

void PendingStage::setDomain(Domain domain) {
  outputs = std::move(domain.outputs);
  if (!domain.hasNewLoops())
    return;
  StageAnalysis stage(getOp());
  stage.nest.substituteLoops(domain.stageLoops);
  stage.nest.extents = std::move(domain.extents);
  stage.nest.parallelLoops = domain.parallelLoops;
  stage.writeBack();
}

//===- PendingStage.cpp - A stage whose results are not yet stored --------===//

#include "passes/kernel/fusion/PendingStage.h"

#include "dialects/kernel/StageAnalysis.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

PendingStage::PendingStage(const Sizes &shape, Location loc) {
  OpBuilder detached(loc.getContext());
  owner = op = StageOp::create(detached, loc, shape);
}

PendingStage PendingStage::copyOf(const View &view, Type elementType,
                                  Location loc) {
  PendingStage copy(view.shape, loc);
  ImplicitLocOpBuilder b = copy.getBuilder();
  std::vector<OpenLinear> loops = OpenLinear::variables(view.shape.size());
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

/// Whether `address`, which is that of `indices`, stays within the addresses of
/// `view` for loops of these `extents`.
static bool staysWithin(const View &view,
                        const std::vector<OpenLinear> &indices,
                        const OpenLinear &address, const Sizes &extents) {
  if (!isStatic(toShape(view.shape)))
    return llvm::all_of_zip(
        indices, view.shape, [&](const OpenLinear &index, const Size &extent) {
          return OpenBound{index, extent}.holdsFor(index.range(extents)) ==
                 Truth::True;
        });
  OpenInterval used = address.range(extents),
               own = view.address.range(view.shape);
  return isAtMost(own.least, used.least) && isAtMost(used.most, own.most);
}

Value PendingStage::load(ImplicitLocOpBuilder &b, const View &view,
                         Type elementType,
                         const std::vector<OpenLinear> &indices,
                         const std::vector<OpenBound> &guards,
                         Value offset) const {
  if (!view.buffer)
    return arith::ConstantOp::create(b, view.fill);
  View read = view.reindexed(indices, getOp().getAllExtents());
  auto load = LoadOp::create(b, view.buffer, read.address);
  if (offset)
    load.getOffsetMutable().assign(offset);
  // Guards only keep the address inside the buffer, so one that always is
  // needs none.
  if (!view.bounds.empty() || offset ||
      !staysWithin(view, indices, read.address, read.shape))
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
  Sizes extents = getOp().getAllExtents();
  return {extents, getOp().getExtents().size(),
          getOp().getReduction() != nullptr, outputs,
          OpenLinear::variables(extents.size())};
}

void PendingStage::setDomain(Domain domain) {
  outputs = std::move(domain.outputs);
  if (!domain.hasNewLoops())
    return;
  StageAnalysis stage(getOp());
  stage.open.substituteLoops(domain.stageLoops);
  stage.open.extents = std::move(domain.extents);
  stage.open.parallelLoops = domain.parallelLoops;
  stage.writeBack();
}

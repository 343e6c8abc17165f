//===- ProgramOrder.cpp - Producers before their users --------------------===//

#include "passes/support/ProgramOrder.h"

#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/RegionKindInterface.h"

using namespace mlir;
using namespace relayout;

/// Tells the scope's casts from those that the IR came with.
static constexpr StringLiteral kHidingAttr = "nn.hides_early_use";

static void arrange(Region &region, ArrayRef<Block *> blocks) {
  for (Block *block : blocks)
    block->moveBefore(&region, region.end());
}

static Value hide(OpBuilder &builder, Value value) {
  auto cast = UnrealizedConversionCastOp::create(builder, value.getLoc(),
                                                 value.getType(), value);
  cast->setDiscardableAttr(kHidingAttr, builder.getUnitAttr());
  return cast.getResult(0);
}

/// An op in an unreachable block may use a later value, but the ops in its
/// regions may not.
static bool isStillNeeded(UnrealizedConversionCastOp cast) {
  Region *region = cast->getParentRegion();
  return !mayBeGraphRegion(*region) &&
         llvm::any_of(cast->getUsers(), [&](Operation *user) {
           return user->getParentRegion() != region;
         });
}

void ProgramOrderScope::sortBlocks(Region &region) {
  if (region.empty() || region.hasOneBlock())
    return;
  for (auto [place, block] : llvm::enumerate(region))
    places[&block] = place;
  arrange(region, getBlocksSortedByDominance(region).getArrayRef());
}

void ProgramOrderScope::restoreBlocks(Region &region) const {
  if (region.empty() || !places.contains(&region.front()))
    return;
  auto blocks = llvm::to_vector(llvm::make_pointer_range(region));
  llvm::sort(blocks, [&](Block *a, Block *b) {
    return places.lookup(a) < places.lookup(b);
  });
  arrange(region, blocks);
}

void ProgramOrderScope::hideEarlyUses() {
  DenseSet<Operation *> later;
  SmallVector<OpOperand *> early;
  root->walk([&](Operation *op) { later.insert(op); });
  root->walk([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands())
      if (op != root && later.contains(use.get().getDefiningOp()))
        early.push_back(&use);
    later.erase(op);
  });
  for (OpOperand *use : early) {
    Value value = use->get();
    OpBuilder builder(root->getContext());
    builder.setInsertionPointAfterValue(value);
    if (!value.getDefiningOp()->hasTrait<OpTrait::IsTerminator>())
      value = hide(builder, value);
    builder.setInsertionPoint(use->getOwner());
    use->set(hide(builder, value));
  }
  hasCasts = !early.empty();
}

ProgramOrderScope::ProgramOrderScope(Operation *root) : root(root) {
  root->walk([&](Region *region) { sortBlocks(*region); });
  hideEarlyUses();
}

ProgramOrderScope::~ProgramOrderScope() {
  if (hasCasts)
    root->walk([](UnrealizedConversionCastOp cast) {
      if (!cast->removeDiscardableAttr(kHidingAttr))
        return;
      // A cycle whose ops have all folded away is a value that nothing defines.
      if (cast.getOperand(0) == cast.getResult(0))
        return cast->eraseOperand(0);
      if (isStillNeeded(cast))
        return;
      cast.replaceAllUsesWith(cast.getOperands());
      cast.erase();
    });
  if (!places.empty())
    root->walk([&](Region *region) { restoreBlocks(*region); });
}

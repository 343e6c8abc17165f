//===- ConstantEraser.cpp - Erasing constants, and their blobs ------------===//

#include "passes/support/ConstantEraser.h"

#include "passes/support/Evaluator.h"

using namespace mlir;
using namespace relayout;

ConstantEraser::ConstantEraser(Operation *root, bool freesBlobs) {
  if (freesBlobs)
    root->walk([&](Operation *op) {
      op->getAttrDictionary().walk([&](DenseResourceElementsAttr attr) {
        ++blobUses[attr.getRawHandle()];
      });
    });
}

void ConstantEraser::eraseUnused(Value constant) {
  SmallVector<Operation *> chain = getChain(constant);
  for (Operation *op : llvm::reverse(chain)) {
    if (!op->use_empty())
      continue;
    auto blob = dyn_cast_if_present<DenseResourceElementsAttr>(
        nn::getConstantAttr(op->getResult(0)));
    auto uses = blob ? blobUses.find(blob.getRawHandle()) : blobUses.end();
    if (uses != blobUses.end() && --uses->second == 0)
      blob.getRawHandle().getResource()->setBlob({});
    op->erase();
  }
}

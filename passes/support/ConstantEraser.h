//===- ConstantEraser.h - Erasing constants, and their blobs ----*- C++ -*-===//

#ifndef RELAYOUT_PASSES_SUPPORT_CONSTANTERASER_H
#define RELAYOUT_PASSES_SUPPORT_CONSTANTERASER_H

#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Operation.h"

namespace relayout {

/// A context keeps each blob after its last use. This frees them, so that a
/// pass which rewrites all weights need not hold them twice.
class ConstantEraser {
public:
  /// With `freesBlobs`, nothing outside `root` may refer to its blobs.
  ConstantEraser(mlir::Operation *root, bool freesBlobs);

  /// Erases the ops that compute `constant`, as far as nothing else uses them.
  void eraseUnused(mlir::Value constant);

private:
  llvm::DenseMap<mlir::AsmDialectResourceHandle, unsigned> blobUses;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_SUPPORT_CONSTANTERASER_H

//===- WordViews.h - Buffers of narrow integers as words --------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_CPU_WORDVIEWS_H
#define RELAYOUT_PASSES_CPU_WORDVIEWS_H

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace relayout::kernel {

/// Gives buffers wider elements, once memory is planned. `memref.view` takes
/// only bytes, so a constant of another type is declared again as those.
class WordViews {
public:
  explicit WordViews(mlir::SymbolTable &symbols) : symbols(symbols) {}

  static bool canView(mlir::Value buffer);
  /// `buffer`, with `depth` of its elements in each.
  mlir::Value get(mlir::ImplicitLocOpBuilder &b, mlir::Value buffer,
                  int64_t depth);
  /// Erases the buffers and constants that are now read only as words.
  void eraseReplaced();

private:
  mlir::Value getBytes(mlir::ImplicitLocOpBuilder &b,
                       mlir::memref::GetGlobalOp constant);

  mlir::SymbolTable &symbols;
  llvm::SetVector<mlir::Operation *> replaced;
  llvm::MapVector<mlir::memref::GlobalOp, mlir::memref::GlobalOp> asBytes;
};

/// The constant that a stage's `buffer` is, or null.
mlir::memref::GetGlobalOp findConstant(mlir::Value buffer);

} // namespace relayout::kernel

#endif // RELAYOUT_PASSES_CPU_WORDVIEWS_H

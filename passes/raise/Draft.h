//===- Draft.h - A replacement that is built aside --------------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_RAISE_DRAFT_H
#define RELAYOUT_PASSES_RAISE_DRAFT_H

#include "dialects/nn/GraphBuilder.h"
#include "dialects/nn/SizeAnalysis.h"

#include "mlir/IR/PatternMatch.h"

namespace relayout {

/// The nn ops that are to replace one op. They are built in a block of their
/// own, so the IR changes either wholly or not at all. An nn op that does not
/// verify declines the draft, with the verifier's words as the reason.
class Draft {
public:
  Draft(mlir::Operation *op, nn::SizeAnalysis &sizes);
  ~Draft();
  Draft(const Draft &) = delete;
  Draft &operator=(const Draft &) = delete;

  /// Records the first reason to leave the op as it is. Returns null.
  mlir::Value decline(const llvm::Twine &why);
  bool isDeclined() const { return !reason.empty(); }
  const std::string &getReason() const { return reason; }

  mlir::Operation *getOp() const { return op; }

  /// A front end computes the size of each result, whereas an nn op infers it.
  /// Raising has to show that the two are equal.
  Size getSize(mlir::Value tensor, int64_t dim) {
    return (*sizes.find(tensor))[dim];
  }

  /// Replaces the op. A result without uses may be given as null.
  void commit(mlir::RewriterBase &rewriter,
              mlir::ArrayRef<mlir::Value> results);

  /// `input` in another static shape, if it is a constant of one value. Else
  /// null.
  mlir::Value resizeSplat(mlir::Value input, const Shape &shape);
  /// Reshapes `input`. Where `shape` is dynamic, the extent is the input's own
  /// if `isKept` says so for that axis, and otherwise whatever is left.
  mlir::Value reshape(mlir::Value input, const Shape &shape,
                      llvm::function_ref<bool(size_t)> isKept);
  /// Takes the elements of `axis` that `indices` lists, with the simplest op
  /// that can.
  mlir::Value take(mlir::Value input, int64_t axis, const Shape &indices);
  /// The constant that `value` comes to, if it depends only on constants and is
  /// a scalar or no float. Otherwise `value` itself: weights are folded later.
  mlir::Value foldTable(mlir::Value value);

  nn::SizeAnalysis &sizes;
  mlir::OpBuilder builder;
  nn::GraphBuilder graph;
  /// The result of the op that does the work. That op gets the discardable
  /// attributes of the original. By default it is the last one.
  mlir::Value heir;
  /// Why the replacement has ops that are not nn.
  llvm::SmallVector<std::string> leftovers;

private:
  mlir::Operation *op;
  mlir::Block block;
  std::string reason;
  mlir::ScopedDiagnosticHandler handler;
};

/// The one value of a constant scalar, or of a tensor that is filled with it.
mlir::TypedAttr getSplat(mlir::Value value);
/// The same as a number, if it is one that a double holds exactly.
std::optional<double> getSplatNumber(mlir::Value value);

} // namespace relayout

#endif // RELAYOUT_PASSES_RAISE_DRAFT_H

//===- Decisions.h - Explaining what a pass does and declines ---*- C++ -*-===//

#ifndef RELAYOUT_PASSES_SUPPORT_DECISIONS_H
#define RELAYOUT_PASSES_SUPPORT_DECISIONS_H

#include "mlir/IR/PatternMatch.h"

namespace relayout {

/// Reports decisions through MLIR's remark engine, with the pass as category.
/// Copies share what was reported, and may be used from several threads.
class Decisions {
public:
  explicit Decisions(llvm::StringRef passName) : passName(passName) {}

  void made(mlir::Location loc, const llvm::Twine &what) const;
  /// A pattern may be tried many times, so each reason is reported once.
  void declined(mlir::Location loc, const llvm::Twine &why) const;
  /// The same, as the match failure of a pattern.
  mlir::LogicalResult declined(mlir::RewriterBase &rewriter,
                               mlir::Operation *op,
                               const llvm::Twine &why) const;

private:
  llvm::StringRef passName;
  using Reasons = llvm::DenseSet<std::pair<mlir::Location, mlir::StringAttr>>;
  std::shared_ptr<Reasons> reported = std::make_shared<Reasons>();
};

/// A pattern that explains itself.
template <typename Op>
class ExplainedPattern : public mlir::OpRewritePattern<Op> {
public:
  ExplainedPattern(mlir::MLIRContext *context, Decisions decisions)
      : mlir::OpRewritePattern<Op>(context), decisions(std::move(decisions)) {}

protected:
  Decisions decisions;
};

/// Applies patterns until none matches, producers first. Only nn ops, their
/// constants and the ops that `isCandidate` accepts are folded or erased.
mlir::LogicalResult
applyPatterns(mlir::Operation *root, mlir::RewritePatternSet &&patterns,
              llvm::function_ref<bool(mlir::Operation *)> isCandidate = nullptr,
              mlir::RewriterBase::Listener *listener = nullptr);

/// Copies the discardable attributes that a user put on `from`, unless `to` has
/// its own.
void inheritAttributes(mlir::Operation *from, mlir::Operation *to);

/// The name of the node, or the place in a file, that `loc` stands for.
std::string getNodeName(mlir::Location loc);

} // namespace relayout

#endif // RELAYOUT_PASSES_SUPPORT_DECISIONS_H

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

struct AnyOpPattern : mlir::RewritePattern {
  explicit AnyOpPattern(mlir::MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/1, context) {}
};

/// Adds a function as a pattern for an op, an interface or any `Operation *`.
/// After the op and the rewriter, it is passed copies of `arguments`.
template <typename Op, typename... Parameters, typename... Arguments>
void addPattern(mlir::RewritePatternSet &patterns,
                mlir::LogicalResult (*function)(Op, Parameters...),
                const Arguments &...arguments) {
  constexpr bool kIsInterface = requires { Op::getInterfaceID(); };
  using Root =
      std::conditional_t<kIsInterface, mlir::OpInterfaceRewritePattern<Op>,
                         std::conditional_t<std::is_pointer_v<Op>, AnyOpPattern,
                                            mlir::OpRewritePattern<Op>>>;
  struct Pattern : Root {
    using Root::Root;
    mlir::LogicalResult
    matchAndRewrite(Op op, mlir::PatternRewriter &rewriter) const override {
      return run(op, rewriter);
    }
    std::function<mlir::LogicalResult(Op, mlir::PatternRewriter &)> run;
  };
  auto pattern = std::make_unique<Pattern>(patterns.getContext());
  pattern->run = [=](Op op, mlir::PatternRewriter &rewriter) {
    return function(op, rewriter, arguments...);
  };
  patterns.add(std::move(pattern));
}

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

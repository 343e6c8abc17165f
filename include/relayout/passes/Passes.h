//===- Passes.h - The passes on nn and linalg -------------------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_PASSES_H
#define RELAYOUT_PASSES_PASSES_H

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassOptions.h"

namespace mlir {
class RewritePatternSet;
} // namespace mlir

namespace relayout {

enum class CombinePolicy : uint8_t { Cost, Branches, Always, Never };
enum class TransposeAlgorithm : uint8_t { Auto, Phases, OverlapAdd };

using OpFilter = std::function<bool(mlir::Operation *)>;

#define GEN_PASS_DECL
#include "relayout/passes/Passes.h.inc"

struct OptimizeOptions {
  AlterOpLayoutPassOptions layout;
  /// Its target is taken from `layout`.
  CombineParallelConvPassOptions combine;
  /// Whether convolutions may use Winograd's algorithm where it is faster.
  bool winograd = true;
  /// See `FoldConstantsPassOptions`.
  bool freeBlobs = false;
  /// See `UseWinogradPassOptions`.
  double weightGrowth = 0;
  /// `f32`, or else the type of `NarrowWeightsPassOptions`.
  std::string weightType = "f32";
};

/// `--nn-optimize`: the graph passes and the layout pass, from nn to nn.
void buildOptimizePipeline(mlir::OpPassManager &pm,
                           const OptimizeOptions &options = {});

/// `--nn-raise`: from a module of linalg or TOSA, with calls and counted loops,
/// to straight-line nn.
void buildRaisePipeline(mlir::OpPassManager &pm);
/// Adds the dialects and interfaces that such a module and that pipeline need.
void registerFrontEndDialects(mlir::DialectRegistry &registry);

/// The patterns of the passes with these names. They are for the greedy driver,
/// and need the dialects that those passes depend on to be loaded.
void populateFoldScalesPatterns(mlir::RewritePatternSet &patterns,
                                const FoldScalesPassOptions &options = {});
void populateDispatchConvPatterns(mlir::RewritePatternSet &patterns);
void populateDecomposeConvTransposePatterns(
    mlir::RewritePatternSet &patterns,
    TransposeAlgorithm algorithm = TransposeAlgorithm::Auto);
void populateLinalgToNNPatterns(mlir::RewritePatternSet &patterns);
/// The ops for which `keep` is true stay in nn.
void populateNNToLinalgPatterns(mlir::RewritePatternSet &patterns,
                                const OpFilter &keep = {});

/// Makes these passes and their pipelines known to MLIR's pipeline parser. Each
/// back end has a function of its own.
void registerPasses();

} // namespace relayout

#endif // RELAYOUT_PASSES_PASSES_H

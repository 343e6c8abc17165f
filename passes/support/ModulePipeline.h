//===- ModulePipeline.h - Pipelines that need a module ----------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_SUPPORT_MODULEPIPELINE_H
#define RELAYOUT_PASSES_SUPPORT_MODULEPIPELINE_H

#include "mlir/Pass/PassManager.h"

namespace relayout {

/// Whether `pm` can run passes on a module. If not, it gets a pass that says so
/// and fails, as MLIR would abort on being given the real ones.
bool checkRunsOnModule(mlir::OpPassManager &pm, llvm::StringRef pipeline);

/// A pass that runs the passes that `getSteps` gives for its options.
template <typename Generated>
class PipelinePass : public Generated {
public:
  using Generated::Generated;

  void getDependentDialects(mlir::DialectRegistry &registry) const override {
    getSteps().getDependentDialects(registry);
  }

protected:
  virtual mlir::OpPassManager getSteps() const = 0;
  void runOnOperation() override {
    mlir::OpPassManager steps = getSteps();
    if (failed(this->runPipeline(steps, this->getOperation())))
      this->signalPassFailure();
  }
};

} // namespace relayout

#endif // RELAYOUT_PASSES_SUPPORT_MODULEPIPELINE_H

//===- ModulePipeline.h - Pipelines that need a module ----------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_SUPPORT_MODULEPIPELINE_H
#define RELAYOUT_PASSES_SUPPORT_MODULEPIPELINE_H

#include "mlir/Pass/PassManager.h"

namespace relayout {

/// Whether `pm` can run passes on a module. If not, it gets a pass that says so
/// and fails, as MLIR would abort on being given the real ones.
bool checkRunsOnModule(mlir::OpPassManager &pm, llvm::StringRef pipeline);

} // namespace relayout

#endif // RELAYOUT_PASSES_SUPPORT_MODULEPIPELINE_H

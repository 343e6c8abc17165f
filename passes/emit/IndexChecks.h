//===- IndexChecks.h - Reporting bad indices from a run ---------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_EMIT_INDEXCHECKS_H
#define RELAYOUT_PASSES_EMIT_INDEXCHECKS_H

#include "relayout/passes/Backend.h"

#include "llvm/IR/Constant.h"

namespace relayout {

/// Makes the entry function keep a `runtime::IndexReport` for each op that has
/// `nn.checked`. If there are any, it takes the reports after the model's
/// inputs and gives them back after its outputs. Both may be the same memory.
void addIndexChecks(Model &model);

/// The value of `runtime::IndexChecks`.
llvm::Constant *describeIndexChecks(const Model &model, llvm::Module &module);

bool hasIndexChecks(const Model &model);

} // namespace relayout

#endif // RELAYOUT_PASSES_EMIT_INDEXCHECKS_H

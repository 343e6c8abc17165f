//===- EntryPoints.h - The C functions of a compiled model ------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_EMIT_ENTRYPOINTS_H
#define RELAYOUT_PASSES_EMIT_ENTRYPOINTS_H

#include "passes/emit/Model.h"

#include "llvm/IR/Module.h"

namespace relayout {

/// Adds the functions that `makeHeader` declares, around the `fields` of a
/// `runtime::Program` or `runtime::GpuProgram`. They use no instruction that
/// needs checking for.
void addEntryPoints(llvm::Module &module, llvm::Constant *fields,
                    const Model &model, const std::string &name,
                    bool usesDevice, int64_t scratchBytes = 0);

} // namespace relayout

#endif // RELAYOUT_PASSES_EMIT_ENTRYPOINTS_H

//===- EntryPoints.h - The C functions of a compiled model ------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_EMIT_ENTRYPOINTS_H
#define RELAYOUT_PASSES_EMIT_ENTRYPOINTS_H

#include "passes/emit/Signature.h"

#include "llvm/IR/Module.h"

namespace relayout {

/// Each adds the functions that `makeHeader` declares, around the value of a
/// `runtime::SizedProgram`, or of a `runtime::GpuProgram` and its sizes. They
/// use no instruction that needs checking for.
void addX86EntryPoints(llvm::Module &module, llvm::Constant *program,
                       const Model &model, const std::string &name);
void addGpuEntryPoints(llvm::Module &module, llvm::Constant *program,
                       llvm::Constant *sizes, const Model &model,
                       const std::string &name);

} // namespace relayout

#endif // RELAYOUT_PASSES_EMIT_ENTRYPOINTS_H

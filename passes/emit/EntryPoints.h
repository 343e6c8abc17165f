//===- EntryPoints.h - The C functions of a compiled model ------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_EMIT_ENTRYPOINTS_H
#define RELAYOUT_PASSES_EMIT_ENTRYPOINTS_H

#include "passes/emit/Signature.h"

#include "llvm/IR/Module.h"

namespace relayout {

/// Adds the functions that `makeHeader` declares, around the value of a
/// `runtime::SizedProgram` or a `runtime::DeviceProgram`. They use no
/// instruction that needs checking for.
void addEntryPoints(llvm::Module &module, llvm::Constant *program,
                    const Model &model, const std::string &name,
                    bool usesDevice);

} // namespace relayout

#endif // RELAYOUT_PASSES_EMIT_ENTRYPOINTS_H

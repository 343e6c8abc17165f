//===- EntryPoints.h - The C functions of a compiled model ------*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_DRIVER_ENTRYPOINTS_H
#define RELAYOUT_TOOLS_DRIVER_ENTRYPOINTS_H

#include "tools/driver/Compiler.h"

#include "llvm/IR/Module.h"

namespace relayout {

/// Adds the functions that `makeHeader` declares, around the `fields` of a
/// `runtime::Program` or `runtime::GpuProgram`. They use no instruction that
/// needs checking for.
void addEntryPoints(llvm::Module &module, llvm::Constant *fields,
                    const LoweredModel &lowered);

} // namespace relayout

#endif // RELAYOUT_TOOLS_DRIVER_ENTRYPOINTS_H

//===- HostCode.h - From LLVM IR to x86 code --------------------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_EMIT_HOSTCODE_H
#define RELAYOUT_PASSES_EMIT_HOSTCODE_H

#include "relayout/passes/Compile.h"

#include "llvm/IR/Module.h"

namespace relayout {

/// Returns `module` as LLVM IR, as assembly or else as an object.
std::string makeHostCode(llvm::Module &module, EmitKind kind);

/// Makes LLVM's x86 target known, as `makeHostCode` does.
void initializeHostTarget();

} // namespace relayout

#endif // RELAYOUT_PASSES_EMIT_HOSTCODE_H

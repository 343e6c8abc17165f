//===- HostCode.h - From LLVM IR to machine code ----------------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_EMIT_HOSTCODE_H
#define RELAYOUT_PASSES_EMIT_HOSTCODE_H

#include "lib/machine/CpuMachine.h"
#include "relayout/passes/Compile.h"

#include "llvm/IR/Module.h"

namespace relayout {

/// That for which ELF objects were made, or else the host's.
const Architecture &findArchitecture(llvm::ArrayRef<std::string> objects);

/// Returns `module` as LLVM IR, as assembly or else as an object.
std::string makeHostCode(llvm::Module &module, EmitKind kind,
                         const Architecture &architecture);

/// The address of something that the same library defines.
llvm::Constant *declareHidden(llvm::Module &module, llvm::StringRef name);

/// The address of a copy of `words`.
llvm::Constant *storeWords(llvm::Module &module, llvm::ArrayRef<int64_t> words);

/// Makes LLVM's targets known, as `makeHostCode` does.
void initializeTargets();

} // namespace relayout

#endif // RELAYOUT_PASSES_EMIT_HOSTCODE_H

//===- Linker.h - Joining object files with the system's linker -*- C++ -*-===//

#ifndef RELAYOUT_PASSES_EMIT_LINKER_H
#define RELAYOUT_PASSES_EMIT_LINKER_H

#include "passes/emit/Weights.h"

#include "llvm/Support/MemoryBuffer.h"

namespace relayout {

/// Links `objects`, the weights and the run-time support into a shared library,
/// or into one object file. It runs `$CC`, or else a compiler for the objects'
/// processor.
absl::StatusOr<std::unique_ptr<llvm::MemoryBuffer>>
link(llvm::ArrayRef<std::string> objects, const Weights &weights,
     bool isShared);

} // namespace relayout

#endif // RELAYOUT_PASSES_EMIT_LINKER_H

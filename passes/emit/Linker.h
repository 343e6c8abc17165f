//===- Linker.h - Joining object files with the system's linker -*- C++ -*-===//

#ifndef RELAYOUT_PASSES_EMIT_LINKER_H
#define RELAYOUT_PASSES_EMIT_LINKER_H

#include "passes/emit/Weights.h"

namespace relayout {

/// Links `objects`, the weights and the run-time support into a shared library,
/// or into one object file, at `output`. It runs `$CC`, or else a compiler for
/// the objects' processor.
absl::Status link(llvm::ArrayRef<std::string> objects, const Weights &weights,
                  bool isShared, llvm::StringRef output);

} // namespace relayout

#endif // RELAYOUT_PASSES_EMIT_LINKER_H

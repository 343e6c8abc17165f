//===- BuiltInBackends.h - The back ends for x86 and GPUs -------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_EMIT_BUILTINBACKENDS_H
#define RELAYOUT_PASSES_EMIT_BUILTINBACKENDS_H

#include "lib/target/X86Machine.h"
#include "relayout/passes/Backend.h"

namespace relayout {

/// `target` is what its schedules are made for.
std::shared_ptr<const Backend> createX86Backend(std::string target,
                                                X86Machine machine);
std::shared_ptr<const Backend> createCudaBackend();
std::shared_ptr<const Backend> createOpenClBackend();

} // namespace relayout

#endif // RELAYOUT_PASSES_EMIT_BUILTINBACKENDS_H

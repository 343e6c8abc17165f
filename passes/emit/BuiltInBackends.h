//===- BuiltInBackends.h - Back ends for CPUs and GPUs ----------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_EMIT_BUILTINBACKENDS_H
#define RELAYOUT_PASSES_EMIT_BUILTINBACKENDS_H

#include "lib/machine/CpuMachine.h"
#include "relayout/passes/Backend.h"

namespace relayout {

/// A library may hold two programs, of which it runs the first that it can.
enum class ProgramRole : uint8_t {
  Alone,
  Preferred,
  /// It has no entry points. Its name is that of its `runtime::SizedProgram`.
  Fallback,
};

inline std::string getFallbackName(const std::string &name) {
  return name + "_fallback";
}

/// `target` is what its schedules are made for.
std::shared_ptr<const Backend>
createCpuBackend(std::string target, CpuMachine machine,
                 ProgramRole role = ProgramRole::Alone);
std::shared_ptr<const Backend> createCudaBackend();
std::shared_ptr<const Backend> createOpenClBackend();

} // namespace relayout

#endif // RELAYOUT_PASSES_EMIT_BUILTINBACKENDS_H

//===- Linker.h - Joining object files with the system's linker -*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_DRIVER_LINKER_H
#define RELAYOUT_TOOLS_DRIVER_LINKER_H

#include "tools/driver/Backend.h"

#include "absl/status/statusor.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace relayout {

/// Links `objects` and the run-time support into a shared library, or into one
/// object file. It runs `$CC`, or else `cc`.
absl::Status link(llvm::ArrayRef<std::string> objects, Backend backend,
                  bool isShared, const std::string &output);

} // namespace relayout

#endif // RELAYOUT_TOOLS_DRIVER_LINKER_H

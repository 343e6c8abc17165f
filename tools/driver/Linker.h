//===- Linker.h - Joining object files with the system's linker -*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_DRIVER_LINKER_H
#define RELAYOUT_TOOLS_DRIVER_LINKER_H

#include "tools/driver/Backend.h"

#include "absl/status/statusor.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace relayout {

/// A temporary folder, which is removed with all that it holds.
class ScratchFolder {
public:
  static absl::StatusOr<std::unique_ptr<ScratchFolder>> create();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder &) = delete;
  ScratchFolder &operator=(const ScratchFolder &) = delete;

  std::string getPath(llvm::StringRef name) const {
    return path + "/" + name.str();
  }

private:
  explicit ScratchFolder(std::string path) : path(std::move(path)) {}
  std::string path;
};

/// Links `objects` and the run-time support into a shared library, or into one
/// object file. It runs `$CC`, or else `cc`.
absl::Status link(llvm::ArrayRef<std::string> objects, Backend backend,
                  bool isShared, const std::string &output,
                  const ScratchFolder &scratch);

} // namespace relayout

#endif // RELAYOUT_TOOLS_DRIVER_LINKER_H

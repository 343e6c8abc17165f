//===- ScratchFiles.h - Temporary files that never outlive us ---*- C++ -*-===//

#ifndef RELAYOUT_PASSES_EMIT_SCRATCHFILES_H
#define RELAYOUT_PASSES_EMIT_SCRATCHFILES_H

#include "absl/status/statusor.h"
#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace relayout {

/// Files that are removed when this goes, or when a signal ends the program.
class ScratchFiles {
public:
  ScratchFiles() = default;
  ~ScratchFiles();
  ScratchFiles(const ScratchFiles &) = delete;
  ScratchFiles &operator=(const ScratchFiles &) = delete;

  /// Makes an empty, private file in the system's temporary folder, whose name
  /// ends in `suffix`. Returns its path.
  absl::StatusOr<std::string> create(llvm::StringRef suffix);
  /// Makes one in `folder`, with the permissions `mode` less the user's mask.
  absl::StatusOr<std::string> createIn(llvm::StringRef folder,
                                       llvm::StringRef suffix, unsigned mode);

private:
  std::vector<std::string> paths;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_EMIT_SCRATCHFILES_H

//===- Store.h - The folder of the cache ------------------------*- C++ -*-===//
//
// Its files are whole or absent, and few enough to fit a limit. Each ends in a
// digest of its name and its contents, which the loader of libraries ignores.
// The time of its last change is that of its last use.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_TOOLS_DRIVER_STORE_H
#define RELAYOUT_TOOLS_DRIVER_STORE_H

#include "absl/status/statusor.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/MemoryBuffer.h"

#include <filesystem>

namespace relayout {

class Store {
public:
  /// A key has this many hexadecimal digits.
  static constexpr size_t kKeyLength = 40;

  /// The one that the environment names.
  static absl::StatusOr<Store> open();

  /// A copy of the file for `key`. Null if it is absent or damaged.
  std::unique_ptr<llvm::MemoryBuffer> read(llvm::StringRef key) const;
  /// Calls `work` with a path in an empty folder, where it may make a file to
  /// `add`. Other processes that ask for the same key wait.
  absl::Status
  reserve(llvm::StringRef key,
          llvm::function_ref<void(const std::string &)> work) const;
  /// Moves that file in, and removes those that were used least recently.
  absl::Status add(llvm::StringRef key, const std::string &path) const;

private:
  Store(std::filesystem::path folder, uint64_t limit)
      : folder(std::move(folder)), limit(limit) {}

  std::filesystem::path getPath(llvm::StringRef key, const char *kind) const {
    return folder / (key + "." + kind).str();
  }
  std::error_code lock(llvm::StringRef key, bool waits,
                       llvm::function_ref<void()> work) const;
  absl::Status refuse(std::error_code error) const;
  void trim(const std::filesystem::path &kept) const;

  std::filesystem::path folder;
  uint64_t limit;
};

} // namespace relayout

#endif // RELAYOUT_TOOLS_DRIVER_STORE_H

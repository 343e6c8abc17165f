//===- ScratchFiles.cpp - Temporary files that never outlive us -----------===//

#include "passes/emit/ScratchFiles.h"

#include "lib/Support.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"

#include <random>

using namespace llvm;
using namespace relayout;
namespace fs = sys::fs;

ScratchFiles::~ScratchFiles() {
  for (const std::string &path : paths) {
    std::ignore = fs::remove(path);
    sys::DontRemoveFileOnSignal(path);
  }
}

absl::StatusOr<std::string>
ScratchFiles::createIn(StringRef folder, StringRef suffix, unsigned mode) {
  // LLVM's unique files would also replace each % in the folder's name.
  std::random_device device;
  SmallString<128> path(folder);
  sys::path::append(
      path, ".relayout-" +
                utohexstr(std::uniform_int_distribution<uint64_t>()(device)) +
                suffix);
  sys::RemoveFileOnSignal(path);
  paths.emplace_back(path);

  fs::file_t file = fs::kInvalidFile;
  std::error_code error =
      fs::openFileForWrite(path, file, fs::CD_CreateNew, fs::OF_None, mode);
  if (!error)
    error = fs::closeFile(file);
  if (error)
    return invalid(error.message());
  return paths.back();
}

absl::StatusOr<std::string> ScratchFiles::create(StringRef suffix) {
  SmallString<128> folder;
  sys::path::system_temp_directory(/*erasedOnReboot=*/true, folder);
  absl::StatusOr<std::string> path =
      createIn(folder, suffix, fs::owner_read | fs::owner_write);
  if (!path.ok())
    return invalid("cannot make a temporary file in ", folder.c_str(), ": ",
                   path.status().message());
  return path;
}

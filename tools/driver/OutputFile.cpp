//===- OutputFile.cpp - Writing files all or nothing ----------------------===//

#include "tools/driver/OutputFile.h"

#include "lib/Support.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"

using namespace llvm;
using namespace relayout;
namespace fs = sys::fs;

OutputFile::OutputFile(std::string path, std::string contents)
    : OutputFile(std::move(path),
                 [contents = std::move(contents)](raw_ostream &stream) {
                   stream << contents;
                 }) {}

namespace {
/// A complete file that waits to be renamed.
struct StagedFile {
  SmallString<64> temporary, destination;
};
} // namespace

static std::error_code writeTo(raw_fd_ostream &stream, const OutputFile &file) {
  file.write(stream);
  stream.flush();
  std::error_code error = stream.error();
  stream.clear_error();
  return error;
}

static std::error_code stage(const OutputFile &file,
                             SmallVectorImpl<StagedFile> &staged) {
  if (file.path == "-" ||
      (fs::exists(file.path) && !fs::is_regular_file(file.path))) {
    std::error_code error;
    raw_fd_ostream stream(file.path, error);
    return error ? error : writeTo(stream, file);
  }

  // Renaming onto a link would replace it, instead of the file that it names.
  StagedFile next;
  if (fs::real_path(file.path, next.destination))
    next.destination = file.path;
  SmallString<128> pattern = sys::path::parent_path(next.destination);
  sys::path::append(pattern, ".relayout-%%%%%%%%");
  int descriptor = -1;
  if (std::error_code error = fs::createUniqueFile(
          pattern, descriptor, next.temporary, fs::OF_None,
          file.isExecutable ? fs::all_all : fs::all_read | fs::all_write))
    return error;
  sys::RemoveFileOnSignal(next.temporary);
  staged.push_back(next);
  raw_fd_ostream stream(descriptor, /*shouldClose=*/true);
  return writeTo(stream, file);
}

absl::Status relayout::writeFiles(ArrayRef<OutputFile> files) {
  SmallVector<StagedFile> staged;
  scope_exit cleanUp([&] {
    for (const StagedFile &file : staged) {
      std::ignore = fs::remove(file.temporary);
      sys::DontRemoveFileOnSignal(file.temporary);
    }
  });
  auto refuse = [](StringRef path, std::error_code error) {
    return invalid(path.str(), ": cannot write the file: ", error.message());
  };
  for (const OutputFile &file : files)
    if (std::error_code error = stage(file, staged))
      return refuse(file.path, error);
  for (const StagedFile &file : staged)
    if (std::error_code error = fs::rename(file.temporary, file.destination))
      return refuse(file.destination, error);
  return absl::OkStatus();
}

//===- OutputFile.cpp - Writing files all or nothing ----------------------===//

#include "passes/emit/OutputFile.h"

#include "lib/Support.h"
#include "passes/emit/ScratchFiles.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <filesystem>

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
  std::string temporary, destination;
};
} // namespace

static absl::Status writeTo(StringRef path, const OutputFile &file) {
  std::error_code error;
  raw_fd_ostream stream(path, error);
  if (!error) {
    file.write(stream);
    stream.flush();
    error = stream.error();
    stream.clear_error();
  }
  return error ? invalid(error.message()) : absl::OkStatus();
}

static bool isStream(StringRef path) {
  return path == "-" || (fs::exists(path) && !fs::is_regular_file(path));
}

/// Renaming onto a link would replace it, instead of the file that it names.
static std::string resolve(StringRef path) {
  std::error_code error;
  std::filesystem::path real = std::filesystem::weakly_canonical(
      std::filesystem::absolute(path.str(), error), error);
  return error ? path.str() : real.string();
}

static absl::Status stage(const OutputFile &file, ScratchFiles &scratch,
                          SmallVectorImpl<StagedFile> &staged) {
  if (isStream(file.path))
    return writeTo(file.path, file);
  std::string destination = resolve(file.path);
  if (is_contained(map_range(staged, std::mem_fn(&StagedFile::destination)),
                   destination))
    return invalid("it is named for two outputs");
  absl::StatusOr<std::string> temporary = scratch.createIn(
      sys::path::parent_path(destination), "",
      file.isExecutable ? fs::all_all : fs::all_read | fs::all_write);
  if (!temporary.ok())
    return temporary.status();
  staged.push_back({*temporary, destination});
  return writeTo(*temporary, file);
}

absl::Status relayout::writeFiles(ArrayRef<OutputFile> files) {
  auto refuse = [](const std::string &path, const std::string &cause) {
    return invalid(path, ": cannot write the file: ", cause);
  };
  ScratchFiles scratch;
  SmallVector<StagedFile> staged;
  for (const OutputFile &file : files)
    if (absl::Status status = stage(file, scratch, staged); !status.ok())
      return refuse(file.path, messageOf(status));
  for (const StagedFile &file : staged)
    if (std::error_code error = fs::rename(file.temporary, file.destination))
      return refuse(file.destination, error.message());
  return absl::OkStatus();
}

absl::Status relayout::checkNotOverwritten(ArrayRef<std::string> sources,
                                           ArrayRef<std::string> outputs) {
  for (const std::string &output : outputs)
    for (const std::string &source : sources)
      if (!isStream(output) && fs::equivalent(source, output))
        return invalid(output, ": writing here would destroy '", source,
                       "', which this command reads");
  return absl::OkStatus();
}

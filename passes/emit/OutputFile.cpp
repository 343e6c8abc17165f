//===- OutputFile.cpp - Writing files all or nothing ----------------------===//

#include "passes/emit/OutputFile.h"

#include "lib/Support.h"
#include "passes/emit/ScratchFiles.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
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

OutputFile OutputFile::madeBy(std::string path,
                              std::function<absl::Status(StringRef)> make) {
  OutputFile file(std::move(path), std::function<void(raw_ostream &)>());
  file.make = std::move(make);
  return file;
}

namespace {
/// A complete file that waits to be renamed.
struct StagedFile {
  std::string temporary, destination;
};
} // namespace

static absl::Status refuse(StringRef path, const std::string &cause) {
  return invalid(path.str(), ": cannot write the file: ", cause);
}

/// Errors call the file `name`.
static absl::Status writeTo(StringRef path, StringRef name,
                            function_ref<void(raw_ostream &)> write) {
  std::error_code error;
  // A file system may take truncating as a hint to send the file to its disk.
  raw_fd_ostream stream(path, error, fs::CD_OpenExisting);
  if (!error) {
    write(stream);
    stream.flush();
    error = stream.error();
    stream.clear_error();
  }
  return error ? refuse(name, error.message()) : absl::OkStatus();
}

absl::Status relayout::fillFile(StringRef path,
                                function_ref<void(raw_ostream &)> write) {
  return writeTo(path, path, write);
}

static absl::Status writeToStream(const OutputFile &file,
                                  ScratchFiles &scratch) {
  if (!file.make)
    return fillFile(file.path, file.write);
  absl::StatusOr<std::string> path = scratch.create("");
  if (absl::Status status = path.ok() ? file.make(*path) : path.status();
      !status.ok())
    return status;
  auto made = MemoryBuffer::getFile(*path, /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false);
  if (!made)
    return refuse(file.path, made.getError().message());
  return fillFile(file.path,
                  [&](raw_ostream &os) { os << (*made)->getBuffer(); });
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
    return writeToStream(file, scratch);
  std::string destination = resolve(file.path);
  if (is_contained(map_range(staged, std::mem_fn(&StagedFile::destination)),
                   destination))
    return refuse(file.path, "it is named for two outputs");
  absl::StatusOr<std::string> temporary = scratch.createIn(
      sys::path::parent_path(destination), "",
      file.isExecutable ? fs::all_all : fs::all_read | fs::all_write);
  if (!temporary.ok())
    return refuse(file.path, messageOf(temporary.status()));
  staged.push_back({*temporary, destination});
  return file.make ? file.make(*temporary)
                   : writeTo(*temporary, file.path, file.write);
}

absl::Status relayout::writeFiles(ArrayRef<OutputFile> files) {
  ScratchFiles scratch;
  SmallVector<StagedFile> staged;
  for (const OutputFile &file : files)
    if (absl::Status status = stage(file, scratch, staged); !status.ok())
      return status;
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

//===- OutputFile.h - Writing files all or nothing --------------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_EMIT_OUTPUTFILE_H
#define RELAYOUT_PASSES_EMIT_OUTPUTFILE_H

#include "absl/status/status.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/raw_ostream.h"

#include <functional>

namespace relayout {

struct OutputFile {
  OutputFile(std::string path, std::function<void(llvm::raw_ostream &)> write)
      : path(std::move(path)), write(std::move(write)) {}
  OutputFile(std::string path, std::string contents);
  /// A file that another program writes, where `make` is told to put it.
  static OutputFile madeBy(std::string path,
                           std::function<absl::Status(llvm::StringRef)> make);

  /// `-` is standard output.
  std::string path;
  /// It has one of these.
  std::function<void(llvm::raw_ostream &)> write;
  std::function<absl::Status(llvm::StringRef)> make;
  bool isExecutable = false;
};

/// Writes each file beside its destination, and renames them once all are
/// complete, so that a failure leaves existing files untouched. A device or
/// pipe is written directly. An error's message starts with the path, unless it
/// is that of `make`.
absl::Status writeFiles(llvm::ArrayRef<OutputFile> files);

/// Writes to an empty file, a device or a pipe, which must exist.
absl::Status fillFile(llvm::StringRef path,
                      llvm::function_ref<void(llvm::raw_ostream &)> write);

/// Fails if one of `outputs` is one of `sources`, under any name.
absl::Status checkNotOverwritten(llvm::ArrayRef<std::string> sources,
                                 llvm::ArrayRef<std::string> outputs);

} // namespace relayout

#endif // RELAYOUT_PASSES_EMIT_OUTPUTFILE_H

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

  /// `-` is standard output.
  std::string path;
  std::function<void(llvm::raw_ostream &)> write;
  bool isExecutable = false;
};

/// Writes each file beside its destination, and renames them once all are
/// complete, so that a failure leaves existing files untouched. A device or
/// pipe is written directly. An error's message starts with the path.
absl::Status writeFiles(llvm::ArrayRef<OutputFile> files);

/// Fails if one of `outputs` is one of `sources`, under any name.
absl::Status checkNotOverwritten(llvm::ArrayRef<std::string> sources,
                                 llvm::ArrayRef<std::string> outputs);

} // namespace relayout

#endif // RELAYOUT_PASSES_EMIT_OUTPUTFILE_H

//===- RecordFile.h - Tuning records as JSON Lines --------------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_KERNEL_RECORDFILE_H
#define RELAYOUT_PASSES_KERNEL_RECORDFILE_H

#include "lib/tuning/Records.h"

#include "mlir/IR/Location.h"

namespace relayout {

/// The version that is written, and the newest that can be read.
inline constexpr int64_t kRecordVersion = 1;

/// One line, with its end.
std::string formatRecord(const Record &record);

/// Skips what is torn or malformed, with a warning. Fails for a newer version,
/// and for text that is something else altogether. Messages start with `name`.
absl::StatusOr<std::vector<Record>> parseRecords(llvm::StringRef text,
                                                 const std::string &name,
                                                 const WarningHandler &warn);

/// Those of a file for one target. Its faults are diagnostics at `loc`.
mlir::FailureOr<RecordTable> readRecordTable(const std::string &path,
                                             const std::string &target,
                                             int64_t threads,
                                             mlir::Location loc);

/// Adds lines to a file in one write, and creates the file if need be.
absl::Status appendRecords(const std::string &path,
                           const std::vector<Record> &records);

} // namespace relayout

#endif // RELAYOUT_PASSES_KERNEL_RECORDFILE_H

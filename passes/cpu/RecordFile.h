//===- RecordFile.h - Tuning records as JSON Lines --------------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_CPU_RECORDFILE_H
#define RELAYOUT_PASSES_CPU_RECORDFILE_H

#include "lib/tuning/Records.h"

#include "llvm/ADT/StringRef.h"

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

absl::StatusOr<std::vector<Record>> readRecords(const std::string &path,
                                                const WarningHandler &warn);

/// Adds lines to a file in one write, and creates the file if need be.
absl::Status appendRecords(const std::string &path,
                           const std::vector<Record> &records);

} // namespace relayout

#endif // RELAYOUT_PASSES_CPU_RECORDFILE_H

//===- Records.h - Schedules that were measured -----------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_TUNING_RECORDS_H
#define RELAYOUT_LIB_TUNING_RECORDS_H

#include "lib/schedule/Schedule.h"

#include <functional>
#include <map>

namespace relayout {

/// The schedule to use for one workload, target and thread count.
struct Record {
  /// The digest of a kernel's description.
  std::string workload;
  std::string target;
  int64_t threads = 1;
  Schedule schedule;

  /// For people: what the kernel is, and the time of one call of it with this
  /// schedule and with the analytic one.
  std::string summary;
  double seconds = 0, analyticSeconds = 0;
  /// Where it was read from, as `FILE:LINE`.
  std::string origin;
};

using WarningHandler = std::function<void(const std::string &)>;

/// The records for one target and thread count.
class RecordTable {
public:
  /// Warns once for each other target, and if only other thread counts have
  /// records.
  RecordTable(const std::vector<Record> &records, X86Machine machine,
              int64_t threads, WarningHandler warn);

  /// The last of the workload's schedules that is legal for `nest`, with its
  /// estimated cycles. Warns of the illegal ones after that.
  std::optional<Schedule> find(const std::string &workload,
                               const LoopNest &nest) const;

private:
  X86Machine machine;
  WarningHandler warn;
  std::multimap<std::string, Record> byWorkload;
};

} // namespace relayout

#endif // RELAYOUT_LIB_TUNING_RECORDS_H

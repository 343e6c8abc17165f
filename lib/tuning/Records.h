//===- Records.h - Schedules that were measured -----------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_TUNING_RECORDS_H
#define RELAYOUT_LIB_TUNING_RECORDS_H

#include "lib/tuning/ScheduleSpace.h"

#include <functional>
#include <map>

namespace relayout {

/// The schedule to use for one workload, target and thread count.
struct Record {
  /// The digest of a kernel's description.
  std::string workload;
  std::string target;
  int64_t threads = 1;
  AnySchedule schedule;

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
  RecordTable(const std::vector<Record> &records, const std::string &target,
              int64_t threads, WarningHandler warn);

  /// The last of the workload's schedules that is legal. Warns of the illegal
  /// ones after that.
  std::optional<AnySchedule> find(const std::string &workload,
                                  const ScheduleSpace &space) const;

private:
  WarningHandler warn;
  std::multimap<std::string, Record> byWorkload;
};

} // namespace relayout

#endif // RELAYOUT_LIB_TUNING_RECORDS_H

//===- Records.cpp - Looking up measured schedules ------------------------===//

#include "lib/tuning/Records.h"

#include "lib/Support.h"

#include <set>

using namespace relayout;

RecordTable::RecordTable(const std::vector<Record> &records,
                         const std::string &target, int64_t threads,
                         WarningHandler handler)
    : warn(std::move(handler)) {
  std::set<std::string> otherTargets;
  const Record *otherThreads = nullptr;
  for (const Record &record : records) {
    if (record.target != target) {
      if (otherTargets.insert(record.target).second)
        warn(absl::StrCat(record.origin, ": skipping the records for target '",
                          record.target, "', as the target is '", target, "'"));
    } else if (record.threads == threads) {
      byWorkload.emplace(record.workload, record);
    } else if (!otherThreads) {
      otherThreads = &record;
    }
  }
  if (otherThreads && byWorkload.empty())
    warn(absl::StrCat(otherThreads->origin, ": this record is for ",
                      otherThreads->threads, " thread(s), and none is for ",
                      threads));
}

std::optional<AnySchedule> RecordTable::find(const std::string &workload,
                                             const ScheduleSpace &space) const {
  // Times from two machines cannot be compared, so only the order decides.
  auto [first, entry] = byWorkload.equal_range(workload);
  while (entry != first) {
    const Record &record = (--entry)->second;
    absl::Status status = space.check(record.schedule);
    if (status.ok())
      return record.schedule;
    warn(absl::StrCat(record.origin,
                      ": skipping an illegal schedule: ", messageOf(status)));
  }
  return std::nullopt;
}

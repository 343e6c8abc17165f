//===- Records.cpp - Looking up measured schedules ------------------------===//

#include "lib/tuning/Records.h"

#include "lib/Support.h"
#include "lib/tuning/Legality.h"

#include <set>

using namespace relayout;

RecordTable::RecordTable(const std::vector<Record> &records, X86Machine target,
                         int64_t threads, WarningHandler handler)
    : machine(std::move(target)), warn(std::move(handler)) {
  std::set<std::string> otherTargets;
  const Record *otherThreads = nullptr;
  for (const Record &record : records) {
    if (record.target != machine.name) {
      if (otherTargets.insert(record.target).second)
        warn(absl::StrCat(record.origin, ": skipping the records for target '",
                          record.target, "', as the target is '", machine.name,
                          "'"));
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

std::optional<Schedule> RecordTable::find(const std::string &workload,
                                          const LoopNest &nest) const {
  // Times from two machines cannot be compared, so only the order decides.
  auto [first, entry] = byWorkload.equal_range(workload);
  while (entry != first) {
    const Record &record = (--entry)->second;
    Schedule schedule = record.schedule;
    absl::Status status = checkSchedule(nest, schedule, machine);
    if (status.ok()) {
      schedule.cycles = estimateCycles(nest, schedule, machine);
      return schedule;
    }
    warn(absl::StrCat(record.origin,
                      ": skipping an illegal schedule: ", messageOf(status)));
  }
  return std::nullopt;
}

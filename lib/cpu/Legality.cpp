//===- Legality.cpp - Whether a schedule suits a loop nest ----------------===//

#include "lib/cpu/Legality.h"

#include "lib/cpu/Estimator.h"
#include "lib/cpu/JoinedRows.h"

#include "absl/strings/str_join.h"

#include <bit>
#include <cmath>

using namespace relayout;

/// Bounds the code of one tile, and so the time to compile it.
static constexpr int64_t kMaxUnrolledSteps = 512;

/// Checks for one entry for each loop, from 1 to `most`.
static absl::Status checkEntries(const char *name, const Shape &entries,
                                 const LoopNest &nest, int64_t most) {
  if (entries.size() != nest.extents.size())
    return invalid(name, " has ", entries.size(), " entries for ",
                   nest.extents.size(), " loops");
  for (int64_t entry : entries)
    if (entry < 1 || entry > most)
      return invalid(name, " has ", entry, ", which is not from 1 to ", most);
  return absl::OkStatus();
}

/// Whether the first `count` factors, which are positive, exceed `limit`.
static bool productExceeds(const Shape &factors, size_t count, int64_t limit) {
  for (size_t i = 0; i < count; ++i)
    limit /= factors[i];
  return limit == 0;
}

static absl::Status checkLanes(const LoopNest &nest, const Shape &lanes,
                               const CpuMachine &machine) {
  if (absl::Status status = checkEntries("lanes", lanes, nest, machine.lanes);
      !status.ok())
    return status;
  std::string text = absl::StrJoin(lanes, "x");
  if (productExceeds(lanes, lanes.size(), machine.lanes))
    return invalid("lanes ", text, " exceed a vector of ", machine.lanes);
  if (!std::has_single_bit<uint64_t>(product(lanes)))
    return invalid("lanes ", text, " are not powers of two");
  // The scheduler alone knows which loops may share a vector.
  std::vector<Shape> known = listLanes(nest, machine.lanes);
  if (std::ranges::find(known, lanes) == known.end())
    return invalid("lanes ", text, " are no way to vectorize loops ",
                   toString(nest.extents));
  return absl::OkStatus();
}

/// Requires legal lanes.
static absl::Status checkTile(const LoopNest &nest, const Schedule &schedule,
                              const CpuMachine &machine) {
  const Shape &tile = schedule.tile;
  if (absl::Status status = checkEntries("tile", tile, nest, kMaxUnrolledSteps);
      !status.ok())
    return status;
  std::string text = absl::StrJoin(tile, "x");
  if (productExceeds(tile, tile.size(), kMaxUnrolledSteps))
    return invalid("tile ", text, " unrolls more than ", kMaxUnrolledSteps,
                   " steps");
  if (productExceeds(tile, nest.parallelLoops, machine.registers) ||
      !std::isfinite(estimateCycles(nest, schedule, machine)))
    return invalid("tile ", text, " needs more than ", machine.registers,
                   " registers");
  return absl::OkStatus();
}

absl::Status relayout::checkSchedule(const LoopNest &nest,
                                     const Schedule &schedule,
                                     const CpuMachine &machine) {
  std::vector<size_t> parallel(nest.parallelLoops);
  std::iota(parallel.begin(), parallel.end(), 0);
  absl::Status status = checkLanes(nest, schedule.lanes, machine);
  status.Update(checkEntries("chunk", schedule.chunk, nest, kMaxElements));
  if (!std::ranges::is_permutation(schedule.order, parallel))
    status.Update(invalid("order [", absl::StrJoin(schedule.order, ", "),
                          "] is no permutation of the ", nest.parallelLoops,
                          " parallel loops"));
  return status.ok() ? checkTile(nest, schedule, machine) : status;
}

absl::StatusOr<LoopNest>
relayout::findScheduledNest(const OpenNest &open, const LoopNest &typical,
                            const Schedule &schedule,
                            const CpuMachine &machine) {
  if (!schedule.joinsRows) {
    absl::Status status = checkSchedule(typical, schedule, machine);
    return status.ok() ? absl::StatusOr<LoopNest>(typical) : status;
  }
  absl::StatusOr<JoinedRows> rows = JoinedRows::find(open);
  if (!rows.ok())
    return rows.status();
  LoopNest flat = rows->flatten(typical);
  absl::Status status = checkSchedule(flat, schedule, machine);
  if (status.ok())
    status = rows->check(open, schedule);
  return status.ok() ? absl::StatusOr<LoopNest>(flat) : status;
}

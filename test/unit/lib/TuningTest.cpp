//===- TuningTest.cpp - Legality, records and the search ------------------===//

#include "lib/cpu/Candidates.h"
#include "lib/cpu/Legality.h"
#include "lib/tuning/Records.h"
#include "lib/tuning/Search.h"
#include "test/unit/Matchers.h"

#include <set>

using namespace relayout;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

static CpuMachine avx2() { return *CpuMachine::get("x86-avx2"); }

/// `c[i, j] += a[i, k] * b[k, j]`
static LoopNest makeTunedProduct(int64_t m = 96, int64_t n = 64,
                                 int64_t k = 32) {
  using Role = Access::Role;
  return {.extents = {m, n, k},
          .parallelLoops = 2,
          .accesses = {{Role::Step, 0, {0, {k, 0, 1}}},
                       {Role::Step, 1, {0, {0, 1, n}}},
                       {Role::Store, 2, {0, {n, 1, 0}}}},
          .stepWork = 1,
          .contraction =
              Contraction{.instruction = DotInstruction::find("fma")}};
}

static ScheduleSpace makeSpace() {
  return {CpuWork{makeTunedProduct(), avx2()}};
}

static Schedule makeLegal() {
  return {{1, 8, 1}, {6, 2, 1}, {2, 1, 1}, {1, 0}};
}

static absl::Status checkWith(Shape Schedule::*field, Shape value) {
  Schedule schedule = makeLegal();
  schedule.*field = std::move(value);
  return checkSchedule(makeTunedProduct(), schedule, avx2());
}

TEST(Legality, NamesWhatIsWrongWithLanes) {
  auto check = std::bind_front(checkWith, &Schedule::lanes);
  EXPECT_TRUE(check(Shape{1, 8, 1}).ok());
  EXPECT_THAT(check(Shape{1, 8}), failsWith("2 entries for 3 loops"));
  EXPECT_THAT(check(Shape{1, 0, 1}), failsWith("not from 1 to 8"));
  EXPECT_THAT(check(Shape{1, 16, 1}), failsWith("not from 1 to 8"));
  EXPECT_THAT(check(Shape{2, 8, 1}), failsWith("exceed a vector of 8"));
  EXPECT_THAT(check(Shape{1, 6, 1}), failsWith("not powers of two"));
  EXPECT_THAT(check(Shape{1, 2, 4}), failsWith("no way to vectorize"));
}

TEST(Legality, SplitsOnlyAReassociableReduction) {
  LoopNest nest = makeTunedProduct();
  Schedule schedule{{1, 1, 8}, {1, 1, 1}, {1, 1, 1}, {0, 1}};
  EXPECT_THAT(checkSchedule(nest, schedule, avx2()),
              failsWith("no way to vectorize"));
  nest.isReassociable = true;
  EXPECT_TRUE(checkSchedule(nest, schedule, avx2()).ok());
}

TEST(Legality, BoundsTilesAndChunks) {
  constexpr int64_t kHuge = std::numeric_limits<int64_t>::max();
  EXPECT_THAT(checkWith(&Schedule::tile, {8, 2, 1}), failsWith("16 registers"));
  EXPECT_THAT(checkWith(&Schedule::tile, {6, 2, 64}), failsWith("unrolls"));
  for (Shape Schedule::*field : {&Schedule::tile, &Schedule::chunk}) {
    EXPECT_THAT(checkWith(field, {}), failsWith("0 entries"));
    EXPECT_THAT(checkWith(field, {0, 1, 1}), failsWith("has 0"));
    EXPECT_THAT(checkWith(field, {1, -1, 1}), failsWith("has -1"));
    EXPECT_THAT(checkWith(field, {kHuge, kHuge, 1}), failsWith("not from 1"));
  }
}

TEST(Legality, NeedsAPermutationOfTheParallelLoops) {
  Schedule schedule = makeLegal();
  for (const std::vector<size_t> &order :
       {std::vector<size_t>{0}, {1, 1}, {0, 2}, {0, 1, 2}}) {
    schedule.order = order;
    EXPECT_THAT(checkSchedule(makeTunedProduct(), schedule, avx2()),
                failsWith("no permutation"));
  }
}

TEST(Candidates, AreLegalAndDistinctAndStartWithTheAnalytic) {
  for (const char *target : {"x86-avx2", "x86-avx512"}) {
    CpuMachine machine = *CpuMachine::get(target);
    for (const LoopNest &nest :
         {makeTunedProduct(), makeTunedProduct(7, 3, 5)}) {
      std::vector<Schedule> all = listTileCandidates(nest, machine, 6);
      EXPECT_EQ(all[0].str(), chooseSchedule(nest, machine).str());
      EXPECT_LE(all.size(), 7U);
      std::ranges::copy(listVariants(nest, all[0], machine, 6),
                        std::back_inserter(all));
      EXPECT_GT(all.size(), 2U);
      std::set<std::string> seen;
      for (const Schedule &schedule : all) {
        EXPECT_EQ(messageOf(checkSchedule(nest, schedule, machine)), "");
        EXPECT_TRUE(seen.insert(schedule.str()).second) << schedule.str();
      }
    }
  }
}

TEST(Candidates, ForGpusAreLegalWithinTheBlockLimit) {
  LoopNest nest = makeTunedProduct();
  auto space = ScheduleSpace{GpuWork{toOpen(nest), nest, /*maxThreads=*/64}};
  std::vector<AnySchedule> all = space.listTiles(6);
  EXPECT_EQ(all.size(), 7U);
  std::ranges::copy(space.listVariants(all[0], 6), std::back_inserter(all));
  for (const AnySchedule &schedule : all)
    EXPECT_EQ(messageOf(space.check(schedule)), "");
  EXPECT_THAT(
      space.check(GpuChoice{GpuChoice::Kind::Product, {16, 8, 4, 4, 8}}),
      failsWith("32 to 64 threads"));
  EXPECT_THAT(space.check(makeLegal()), failsWith("for a processor"));
}

namespace {
struct Records : testing::Test {
  /// Adds a record that is told apart by the first entry of its chunk.
  Record &add(int64_t chunk) {
    Record &record =
        records.emplace_back(Record{"key", "x86-avx2", 1, makeLegal()});
    std::get<Schedule>(record.schedule).chunk[0] = chunk;
    record.origin = absl::StrCat("file:", records.size());
    return record;
  }
  std::optional<int64_t> findChunk(const std::string &workload = "key") {
    RecordTable table(records, "x86-avx2", 1, [&](const std::string &message) {
      warnings.push_back(message);
    });
    auto found = table.find(workload, makeSpace());
    return found ? std::optional(std::get<Schedule>(*found).chunk[0])
                 : std::nullopt;
  }

  std::vector<Record> records;
  std::vector<std::string> warnings;
};
} // namespace

TEST_F(Records, MissingIsSilent) {
  add(1);
  EXPECT_EQ(findChunk("other"), std::nullopt);
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Records, TheLastLegalOneWins) {
  for (int64_t chunk : {-1, 2, 3, 0})
    add(chunk);
  add(5).threads = 2;
  EXPECT_EQ(findChunk(), 3);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("file:4: skipping an illegal")));
}

TEST_F(Records, OtherTargetsAndThreadsWarnOnce) {
  add(1).target = "x86-avx512";
  add(2).target = "x86-avx512";
  add(3).threads = 4;
  EXPECT_EQ(findChunk(), std::nullopt);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("for target 'x86-avx512'"),
                                    HasSubstr("for 4 thread(s)")));
}

/// Runs a search in which only the first candidate differs from the analytic
/// schedule, by each of `ratios` in turn. Says whether that one is chosen.
static bool choosesFirst(std::deque<double> ratios, bool isCutShort = false) {
  Search search(makeSpace(), 4);
  auto print = [](const AnySchedule &any) {
    return std::get<Schedule>(any).str();
  };
  std::string first = print(search.getCandidate());
  while (!search.isDone()) {
    bool isFirst = print(search.getCandidate()) == first;
    search.report(isFirst ? ratios.at(0) : 1);
    if (isFirst)
      ratios.pop_front();
    if (isCutShort)
      search.cutShort();
  }
  EXPECT_THAT(ratios, IsEmpty());
  std::string best = print(search.getBest().schedule);
  EXPECT_THAT(
      best,
      testing::AnyOf(first, chooseSchedule(makeTunedProduct(), avx2()).str()));
  return best == first;
}

TEST(Search, KeepsTheAnalyticUnlessAnotherWinsClearlyTwice) {
  EXPECT_TRUE(choosesFirst({0.8, 0.9}));
  EXPECT_FALSE(choosesFirst({0.99}));
  EXPECT_FALSE(choosesFirst({0.5, 0.99}));
}

TEST(Search, StillConfirmsWhenCutShort) {
  EXPECT_TRUE(choosesFirst({0.8, 0.9}, /*isCutShort=*/true));
  EXPECT_FALSE(choosesFirst({0.8, 1.1}, /*isCutShort=*/true));
}

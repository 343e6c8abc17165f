//===- ScheduleTest.cpp - Tilings, schedules and the workspace ------------===//

#include "lib/cpu/Schedule.h"

#include "lib/Support.h"
#include "lib/nest/Workspace.h"

#include <gtest/gtest.h>

#include <random>

using namespace relayout;

/// The product of row-major matrices.
static LoopNest makeProduct(int64_t rows, int64_t columns, int64_t depth) {
  using Role = Access::Role;
  return {.extents = {rows, columns, depth},
          .parallelLoops = 2,
          .accesses = {{.role = Role::Step, .address = {0, {depth, 0, 1}}},
                       {.role = Role::Step, .address = {0, {0, 1, columns}}},
                       {.role = Role::Store, .address = {0, {columns, 1}}}},
          .stepWork = 1,
          .isReassociable = true,
          .contraction =
              Contraction{.instruction = DotInstruction::find("fma")}};
}

TEST(Tiling, CoversALoopWithTilesOfNearlyOneSize) {
  forEachIndex({40, 8, 7}, [](const Shape &i) {
    int64_t extent = i[0] + 1, lanes = i[1] + 1, most = i[2] + 1, next = 0;
    Tiling tiling(extent, lanes, most);
    for (int64_t tile = 0; tile < tiling.count; ++tile) {
      EXPECT_EQ(tiling.firstStepOf(tile), next);
      EXPECT_GE(tiling.stepsOf(tile), std::max<int64_t>(tiling.steps - 1, 1));
      EXPECT_LE(tiling.stepsOf(tile), most);
      next += tiling.stepsOf(tile);
    }
    EXPECT_EQ(next, divCeil(extent, lanes));
  });
}

TEST(Schedule, FillsTheVectorsAndMostOfTheRegisters) {
  for (const char *name : {"x86-avx2", "x86-avx512"}) {
    CpuMachine machine = *CpuMachine::get(name);
    Schedule schedule = chooseSchedule(makeProduct(168, 192, 256), machine);
    EXPECT_EQ(schedule.lanes, Shape({1, machine.lanes, 1})) << name;
    int64_t accumulators = schedule.tile[0] * schedule.tile[1];
    EXPECT_GE(accumulators, 10) << name;
    EXPECT_LT(accumulators, machine.registers) << name;
  }
}

TEST(Schedule, SplitsADotProductBetweenLanes) {
  EXPECT_EQ(
      chooseSchedule(makeProduct(50, 1, 256), *CpuMachine::get("x86-avx2"))
          .lanes,
      Shape({1, 1, 8}));
}

TEST(Workspace, ReusesWhatIsDead) {
  WorkspacePlan plan =
      planWorkspace({{0, 1, 100}, {1, 2, 100}, {2, 3, 100}}, 64);
  EXPECT_EQ(plan.offsets, Shape({0, 128, 0}));
  EXPECT_EQ(plan.bytes, 228);
}

TEST(Workspace, KeepsLiveBuffersApart) {
  std::mt19937_64 engine(1); // NOLINT(bugprone-random-generator-seed)
  std::vector<Lifetime> buffers;
  while (buffers.size() < 200) {
    size_t first = engine() % 50;
    buffers.push_back({first, first + engine() % 8,
                       static_cast<int64_t>(1 + engine() % 999)});
  }
  WorkspacePlan plan = planWorkspace(buffers, 64);
  forEachIndex({200, 200}, [&](const Shape &pair) {
    const Lifetime &a = buffers[pair[0]], &b = buffers[pair[1]];
    int64_t start = plan.offsets[pair[0]], other = plan.offsets[pair[1]];
    EXPECT_EQ(start % 64, 0);
    EXPECT_LE(start + a.bytes, plan.bytes);
    if (pair[0] != pair[1] && a.first <= b.last && b.first <= a.last) {
      EXPECT_TRUE(start + a.bytes <= other || other + b.bytes <= start);
    }
  });
}

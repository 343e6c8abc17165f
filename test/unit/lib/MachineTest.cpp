//===- MachineTest.cpp - Machines, and estimates for them -----------------===//

#include "lib/cpu/Estimator.h"
#include "lib/cpu/Words.h"

#include <gtest/gtest.h>

using namespace relayout;

/// Rows of `depth` bytes, times weights in panels of 16 columns of 4 bytes.
static LoopNest makeByteProduct(int64_t rows, int64_t depth) {
  using Role = Access::Role;
  LoopNest nest{
      .extents = {rows, 16, depth / 4, 4},
      .parallelLoops = 2,
      .accesses = {{.role = Role::Step, .address = {0, {depth, 0, 4, 1}}},
                   {.role = Role::Step, .address = {0, {0, 4, 64, 1}}},
                   {.role = Role::Store, .address = {0, {16, 1}}}},
      .contraction = Contraction{.narrowWeights = ElementType::I8}};
  nest.setInstruction(*DotInstruction::find("mul"));
  return nest;
}

static std::string_view choose(const LoopNest &nest, std::string_view target) {
  std::optional<OpenNest> words =
      inWords(toOpen(nest), *CpuMachine::get(target));
  return words ? words->contraction->instruction->name : "none";
}

TEST(Machine, HasAFamilyAndAnInstructionForAnyWeights) {
  for (const CpuMachine &machine : CpuMachine::getAll()) {
    CpuMachine family = *CpuMachine::get(machine.family);
    EXPECT_EQ(family.name, family.family);
    EXPECT_EQ(std::tie(family.lanes, family.registers),
              std::tie(machine.lanes, machine.registers));
    ASSERT_EQ(std::ranges::count(machine.dots, nullptr), 0) << machine.name;
    EXPECT_TRUE(machine.dots.back()->isExactFor(std::nullopt)) << machine.name;
  }
}

TEST(Machine, KeepsTheNumbersThatRecordsHave) {
  EXPECT_EQ(DotInstruction::find("vpdpbusd")->getNumber(), 0);
  EXPECT_EQ(DotInstruction::find("vpmaddubsw")->getNumber(), 1);
  EXPECT_EQ(DotInstruction::find("vpmaddwd")->getNumber(), 2);
}

TEST(Contraction, SortsItsLoops) {
  using enum Contraction::Axis;
  LoopNest nest = makeByteProduct(8, 64);
  EXPECT_EQ(std::tuple(nest.getAxis(0), nest.getAxis(1), nest.getAxis(2)),
            std::tuple(Row, Column, Depth));
  nest.accesses[1].address.set(0, 1024);
  EXPECT_EQ(nest.getAxis(0), Batch);
}

TEST(Contraction, CountsFieldsAndScalesAsWeights) {
  LoopNest words = makeByteProduct(8, 64);
  words.contraction->unpackWork = 4;
  EXPECT_EQ(words.getAxis(0), Contraction::Axis::Row);
  LoopNest fields = words, scales = words;
  fields.indices.push_back(Linear::variable(0));
  EXPECT_EQ(fields.getAxis(0), Contraction::Axis::Batch);
  scales.accesses.push_back({Access::Role::Step, 3, Linear::variable(0)});
  EXPECT_EQ(scales.getAxis(0), Contraction::Axis::Batch);
}

TEST(Contraction, TakesTheBestInstructionThatIsExact) {
  LoopNest nest = makeByteProduct(8, 64);
  EXPECT_EQ(choose(nest, "x86-avx2-vnni"), "vpdpbusd");
  EXPECT_EQ(choose(nest, "x86-avx2"), "vpmaddwd");
  nest.contraction->largestPair = 128;
  EXPECT_EQ(choose(nest, "x86-avx2"), "vpmaddubsw");
  nest.contraction->largestPair = 129;
  EXPECT_EQ(choose(nest, "x86-avx2"), "vpmaddwd");
  nest.accesses[0].address.offset = 2;
  EXPECT_EQ(choose(nest, "x86-avx2"), "none");
}

TEST(Estimator, TellsApartNestsWithTheSameLoops) {
  CpuMachine machine = *CpuMachine::get("x86-avx2");
  LoopNest nest = makeByteProduct(48, 4096);
  std::vector<LoopNest> others(3, nest);
  others[0].accesses[1].elementBytes = 1;
  others[1].accumulators = 4;
  others[2].scratchRegisters = 13;
  double cycles = chooseRegisterTile(nest, machine).cycles;
  for (const LoopNest &other : others) {
    Schedule tile = chooseRegisterTile(other, machine);
    EXPECT_NE(tile.cycles, cycles);
    EXPECT_EQ(tile.cycles, estimateCycles(other, tile, machine));
  }
}

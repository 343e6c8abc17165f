//===- DotInstructions.cpp - The table of dot instructions ----------------===//

#include "lib/machine/DotInstructions.h"

#include <algorithm>
#include <array>

using namespace relayout;
using enum ElementType;

static constexpr auto kInstructions = std::to_array<DotInstruction>({
    {.name = "vpdpbusd",
     .depth = 4,
     .columns = 8,
     .extension = "llvm.x86.avx512.vpdpbusd"},
    // It sums two products in 16 bits, and then widens.
    {.name = "vpmaddubsw",
     .depth = 4,
     .columns = 8,
     .work = 3,
     .scratchRegisters = 2,
     .largestPair = INT16_MAX / UINT8_MAX,
     .reason = ", which its weights cannot saturate"},
    // The bytes are widened first, which a tile shares among its results.
    {.name = "vpmaddwd",
     .depth = 4,
     .columns = 8,
     .work = 5,
     .scratchRegisters = 5,
     .reason = ", as its weights might saturate vpmaddubsw"},
    // Every machine has these two, for one product in each lane.
    {.name = "fma", .data = F32, .weights = F32},
    {.name = "mul",
     .data = I32,
     .weights = I32,
     .work = 2,
     .scratchRegisters = 1},
    // It multiplies two words of data by two of weights.
    {.name = "usmmla",
     .depth = 8,
     .columns = 4,
     .rows = 2,
     .scratchRegisters = 1,
     .extension = "llvm.aarch64.neon.usmmla"},
    {.name = "usdot",
     .depth = 4,
     .columns = 4,
     .extension = "llvm.aarch64.neon.usdot"},
    // Data is given a sign by taking 128 from it, and the sums of the weights
    // make up for that. So those must be known, but may be of any size.
    {.name = "sdot",
     .data = I8,
     .depth = 4,
     .columns = 4,
     .scratchRegisters = 2,
     .largestPair = -2 * INT8_MIN,
     .extension = "llvm.aarch64.neon.sdot"},
    // The bytes are widened, and multiplied in 16 bits.
    {.name = "sadalp",
     .depth = 4,
     .columns = 4,
     .work = 4,
     .scratchRegisters = 5,
     .reason = ", after widening them"},
    // These two take factors that have 16 bits in memory.
    {.name = "vpdpwssd",
     .data = I16,
     .weights = I16,
     .depth = 2,
     .columns = 8,
     .extension = "llvm.x86.avx512.vpdpwssd"},
    {.name = "vpmaddwd_i16",
     .data = I16,
     .weights = I16,
     .depth = 2,
     .columns = 8,
     .work = 2,
     .scratchRegisters = 1},
    // Those of a GPU. A warp runs a matrix instruction on whole fragments, and
    // its work is in the time of the warp's FMAs.
    {.name = "dp4a", .depth = 4},
    {.name = "wmma.s8", .depth = 16, .columns = 16, .rows = 16, .work = 4},
    {.name = "wmma.f16",
     .data = F16,
     .weights = F16,
     .depth = 16,
     .columns = 16,
     .rows = 16,
     .work = 8},
    {.name = "wmma.bf16",
     .data = BF16,
     .weights = BF16,
     .depth = 16,
     .columns = 16,
     .rows = 16,
     .work = 8},
    {.name = "wmma.tf32",
     .data = F32,
     .weights = F32,
     .depth = 8,
     .columns = 16,
     .rows = 16,
     .work = 8},
    {.name = "vpmaddubsw_x2",
     .depth = 4,
     .columns = 8,
     .work = 2.4,
     .scratchRegisters = 3,
     .largestPair = INT16_MAX / UINT8_MAX,
     .steps = 2},
});

absl::Span<const DotInstruction> DotInstruction::getAll() {
  return kInstructions;
}

const DotInstruction *DotInstruction::find(std::string_view name) {
  const auto *row =
      std::ranges::find(kInstructions, name, &DotInstruction::name);
  return row == kInstructions.end() ? nullptr : row;
}

//===- GpuDevice.cpp - What a GPU's kernels may use -----------------------===//

#include "lib/machine/GpuDevice.h"

#include <array>

using namespace relayout;

const DotInstruction *GpuDevice::findDot(ElementType data,
                                         ElementType weights) const {
  // The fastest come first, each with the first architecture that it is used
  // on.
  static constexpr std::array<std::pair<std::string_view, int64_t>, 5> kRows{
      {{"wmma.s8", 75},
       {"wmma.f16", 75},
       {"wmma.bf16", 80},
       {"wmma.tf32", 80},
       {"dp4a", 61}}};
  for (auto [name, since] : kRows)
    if (const DotInstruction *dot = DotInstruction::find(name);
        architecture >= since && dot->data == data && dot->weights == weights &&
        (allowsTf32 || data != ElementType::F32))
      return dot;
  return nullptr;
}

//===- Opcode.h - From an instruction's name to its step --------*- C++ -*-===//

#ifndef RELAYOUT_TEST_CUDA_OPCODE_H
#define RELAYOUT_TEST_CUDA_OPCODE_H

#include "test/cuda/Program.h"

#include <algorithm>

namespace simulator {

/// A name such as `ld.global.v4.b32`. A decoder takes the modifiers that it
/// obeys, and the instruction is unknown if any is left.
struct Opcode {
  bool take(std::string_view modifier) {
    auto found = std::ranges::find(modifiers, modifier);
    if (found == modifiers.end())
      return false;
    modifiers.erase(found);
    return true;
  }
  /// The place among `choices` of the first that it has, or their number.
  uint32_t takeOneOf(std::initializer_list<std::string_view> choices) {
    return std::ranges::find_if(choices, [&](auto c) { return take(c); }) -
           choices.begin();
  }
  /// Types come last.
  std::string_view takeType() {
    if (modifiers.empty())
      return {};
    std::string_view type = modifiers.back();
    modifiers.pop_back();
    return type;
  }

  std::string_view name;
  std::vector<std::string_view> modifiers;
  /// The first architecture that has it.
  int since = 0;
};

/// Each gives null unless it knows the instruction, whose operands are parsed.
Step decodeArithmetic(Opcode &opcode, Instruction &instruction);
Step decodeConversion(Opcode &opcode, Instruction &instruction);
Step decodeAccess(Opcode &opcode, Instruction &instruction);
Step decodeMatrix(Opcode &opcode, Instruction &instruction);

} // namespace simulator

#endif // RELAYOUT_TEST_CUDA_OPCODE_H

//===- Program.h - PTX, ready to run ----------------------------*- C++ -*-===//

#ifndef RELAYOUT_TEST_CUDA_PROGRAM_H
#define RELAYOUT_TEST_CUDA_PROGRAM_H

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace simulator {

struct Warp;
struct Instruction;

/// Runs an instruction for all active lanes of a warp.
using Step = void (*)(Warp &, const Instruction &);

/// Literals, parameters and special registers are numbered as registers too.
using Register = uint32_t;
enum FixedRegister : uint8_t {
  kThreadNumber,
  kBlockNumber,
  /// The first of those that hold the halves of a pair's operands.
  kFirstHalf,
  kFirstFree = kFirstHalf + 4
};

struct Instruction {
  enum class Flow : uint8_t {
    Next,
    /// As `Next`, but all lanes of the warp must come to it.
    Together,
    Branch,
    Barrier,
    Exit
  };

  Step step = nullptr;
  /// If it works on pairs of 16 bits, what it does to each half.
  Step halfStep = nullptr;
  /// With each list in braces flattened, and the base of an address.
  std::vector<Register> operands;
  /// Those of its addresses, in bytes.
  int32_t offset = 0, secondOffset = 0;
  /// What its step needs to know of its modifiers, or where a branch goes.
  uint32_t detail = 0;
  /// If not 0, the predicate that it runs under.
  Register guard = 0;
  bool isGuardNegated = false;
  /// Whether its first operand is a register of 64 bits.
  bool hasWideResult = false;
  Flow flow = Flow::Next;
  bool usesTensorCores = false;
  /// Whether the innermost loop around it has a barrier and multiplies.
  bool isInMainLoop = false;
  /// For each lane.
  uint16_t multiplications = 0;
  std::string text;
};

struct Kernel {
  struct Parameter {
    Register place;
    bool isPointer;
  };
  struct Range {
    uint32_t start, end;
  };

  std::string name;
  std::vector<Parameter> parameters;
  /// The most threads in a block, or 0 for any number.
  unsigned threads = 0;
  /// Its arrays in shared memory, with gaps between them.
  std::vector<Range> arrays;
  Register registers = kFirstFree;
  std::map<uint64_t, Register> literals;
  std::vector<Instruction> instructions;
};

/// Fails on anything that the simulator does not know, or that the module's
/// target lacks.
std::vector<Kernel> parsePtx(std::string_view text);

} // namespace simulator

#endif // RELAYOUT_TEST_CUDA_PROGRAM_H

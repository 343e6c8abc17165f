//===- Matrix.cpp - The matrix instructions of a warp ---------------------===//
//
// The manual does not say which lane holds which element of a fragment. Here
// the elements are rotated, by a distance that depends on all that the manual
// requires to match. So code that mixes fragments up, or that counts on the
// order of a real device, gets wrong results.
//
//===----------------------------------------------------------------------===//

#include "test/cuda/Opcode.h"
#include "test/cuda/Types.h"

#include <cstring>

using namespace simulator;

namespace {
constexpr unsigned kSide = 16;

enum class Role : uint8_t { A, B, Sums };

/// A kind of fragment. `Bits` holds one element.
template <typename Bits, Role Of, unsigned Depth, unsigned Registers>
struct Fragment {
  static constexpr unsigned kRows = Of == Role::B ? Depth : kSide,
                            kColumns = Of == Role::A ? Depth : kSide,
                            kRegisters = Registers;
  static constexpr Role kRole = Of;
  using Element = Bits;
  /// In row-major order.
  using Matrix = std::array<Bits, size_t{kRows} * kColumns>;
  /// A fragment of f16 has room for each element twice.
  using Held = std::array<Bits, Registers * sizeof(Row) / sizeof(Bits)>;

  static unsigned getRotation(bool isColumnMajor) {
    auto role = static_cast<unsigned>(Of);
    return Depth + 37 * role + 17 * (Of != Role::Sums && isColumnMajor) + 3;
  }
  static Matrix read(const Warp &warp, const Register *places,
                     bool isColumnMajor = false) {
    std::array<Row, Registers> rows;
    for (unsigned i = 0; i < Registers; ++i)
      rows[i] = warp.low[places[i]];
    auto held = std::bit_cast<Held>(rows);
    Matrix matrix;
    std::rotate_copy(held.begin(), held.begin() + getRotation(isColumnMajor),
                     held.begin() + matrix.size(), matrix.begin());
    return matrix;
  }
  static void write(Warp &warp, const Register *places, const Matrix &matrix,
                    bool isColumnMajor = false) {
    Held held;
    for (size_t start = 0; start < held.size(); start += matrix.size())
      std::rotate_copy(matrix.begin(),
                       matrix.end() - getRotation(isColumnMajor), matrix.end(),
                       &held[start]);
    auto rows = std::bit_cast<std::array<Row, Registers>>(held);
    for (unsigned i = 0; i < Registers; ++i)
      warp.low[places[i]] = rows[i];
  }
};

template <unsigned Depth>
using Sums = Fragment<uint32_t, Role::Sums, Depth, 8>;
} // namespace

/// Machine code moves a matrix by 8 lines of 16 bytes, with `ldmatrix`. Words
/// that it cannot take so go by 4 lines of 32 bytes.
static void countConflicts(Block &block, const Instruction &instruction,
                           std::span<const uint64_t> lines, unsigned lineBytes,
                           unsigned pieceBytes) {
  unsigned together = 128 / pieceBytes;
  for (size_t first = 0; first < lines.size(); first += together)
    for (unsigned byte = 0; byte < lineBytes; byte += pieceBytes)
      block.countConflicts(instruction, lines.subspan(first, together),
                           pieceBytes);
}

/// Calls `move` with each element of the matrix and its place in shared memory,
/// where a *line* is a row, or a column if the instruction says so.
///
/// The manual wants each line aligned to the size of a fragment. For f16 that
/// is 32 bytes, but CUDA's programming guide asks that only of the first, and
/// 16 of the others. This follows the guide there.
template <typename F, bool IsColumnMajor, bool Writes, typename Move>
static void visit(Warp &warp, const Instruction &instruction, Register base,
                  typename F::Matrix &matrix, Move move) {
  constexpr unsigned kSize = sizeof(typename F::Element),
                     kLines = IsColumnMajor ? F::kColumns : F::kRows,
                     kLength = IsColumnMajor ? F::kRows : F::kColumns;
  Register stride = instruction.operands.back();
  for (Register same : {base, stride})
    if (std::ranges::count(warp.low[same], warp.low[same][0]) != kLanes)
      fail("divergent warp: the lanes name different matrices");
  Block &block = warp.block;
  std::array<uint64_t, kLines> lines;
  for (unsigned line = 0; line < kLines; ++line) {
    uint32_t address = lines[line] = warp.low[base][0] + instruction.offset +
                                     line * warp.low[stride][0] * kSize;
    checkAlignment(address, F::kRole == Role::Sums || line == 0
                                ? std::max(4 * F::kRegisters, 16U)
                                : 16);
    block.checkShared(address, kLength * kSize);
    if (Writes)
      block.shared.noteWrite<kLength * kSize>(address, warp.getStamp(kLanes),
                                              block.getSharedClock());
    else
      block.shared.noteRead<kLength * kSize>(address, warp.getStamp(kLanes),
                                             block.getSharedClock());
    for (unsigned i = 0; i < kLength; ++i)
      move(matrix[IsColumnMajor ? i * kLines + line : line * kLength + i],
           &block.shared.bytes[address + i * kSize]);
  }
  bool runsAlongDepth = F::kRole == (IsColumnMajor ? Role::B : Role::A);
  if (block.isFirst)
    countConflicts(block, instruction, lines, kLength * kSize,
                   kSize == 4 && !runsAlongDepth ? 32 : 16);
}

template <typename F, bool IsColumnMajor>
static void load(Warp &warp, const Instruction &instruction) {
  const Register *places = instruction.operands.data();
  typename F::Matrix matrix;
  visit<F, IsColumnMajor, false>(warp, instruction, places[F::kRegisters],
                                 matrix, [](auto &element, uint8_t *from) {
                                   std::memcpy(&element, from, sizeof(element));
                                 });
  F::write(warp, places, matrix, IsColumnMajor);
}

template <typename F>
static void store(Warp &warp, const Instruction &instruction) {
  const Register *places = instruction.operands.data();
  typename F::Matrix matrix = F::read(warp, places + 1);
  visit<F, false, true>(warp, instruction, places[0], matrix,
                        [](auto &element, uint8_t *to) {
                          std::memcpy(to, &element, sizeof(element));
                        });
}

/// `detail` has a bit for each factor that is column-major.
template <typename T, typename A, typename B>
static void multiply(Warp &warp, const Instruction &instruction) {
  using C = Sums<A::kColumns>;
  using Sum = std::conditional_t<std::is_integral_v<T>, uint32_t, float>;
  auto widen = [](const auto &matrix) {
    std::array<Sum, size_t{kSide} * A::kColumns> wide;
    for (size_t i = 0; i < wide.size(); ++i) {
      if (std::is_same_v<T, float> && matrix[i] % (1 << 13))
        fail("a factor has not been converted to tf32");
      wide[i] = static_cast<Sum>(+fromBits<T>(matrix[i]));
    }
    return wide;
  };
  const Register *result = instruction.operands.data(),
                 *first = result + C::kRegisters,
                 *second = first + A::kRegisters;
  auto a = widen(A::read(warp, first, instruction.detail & 1)),
       b = widen(B::read(warp, second, instruction.detail & 2));
  auto sums = std::bit_cast<std::array<Sum, size_t{kSide} * kSide>>(
      C::read(warp, second + B::kRegisters));
  for (unsigned row = 0; row < kSide; ++row)
    for (unsigned step = 0; step < A::kColumns; ++step)
      for (unsigned column = 0; column < kSide; ++column)
        sums[row * kSide + column] +=
            a[row * A::kColumns + step] * b[step * kSide + column];
  C::write(warp, result, std::bit_cast<typename C::Matrix>(sums));
}

template <typename F>
static Step decodeLoad(Opcode &opcode, const Instruction &instruction) {
  if (!opcode.take("shared") ||
      instruction.operands.size() != F::kRegisters + 2)
    return nullptr;
  return opcode.take("row")   ? load<F, false>
         : opcode.take("col") ? load<F, true>
                              : nullptr;
}

/// A load or a product of factors of type `T`.
template <typename T, typename Bits, unsigned Depth, unsigned Registers>
static Step decodeFactors(Opcode &opcode, Instruction &instruction) {
  using A = Fragment<Bits, Role::A, Depth, Registers>;
  using B = Fragment<Bits, Role::B, Depth, Registers>;
  if (!opcode.take(Depth == kSide ? "m16n16k16" : "m16n16k8"))
    return nullptr;
  if (opcode.take("load"))
    return opcode.take("a")   ? decodeLoad<A>(opcode, instruction)
           : opcode.take("b") ? decodeLoad<B>(opcode, instruction)
                              : nullptr;
  if (!opcode.take("mma") || opcode.modifiers.size() != 2 ||
      instruction.operands.size() != 2 * (Registers + Sums<Depth>::kRegisters))
    return nullptr;
  for (uint32_t bit : {2, 1})
    instruction.detail |= opcode.takeType() == "col" ? bit : 0;
  instruction.usesTensorCores = true;
  instruction.multiplications = kSide * kSide * Depth / kLanes;
  return multiply<T, A, B>;
}

static Step decodeStore(Opcode &opcode, const Instruction &instruction) {
  if (!opcode.take("d") || !opcode.take("row") || !opcode.take("shared") ||
      opcode.takeOneOf({"f32", "s32"}) == 2 ||
      instruction.operands.size() != Sums<kSide>::kRegisters + 2)
    return nullptr;
  return opcode.take("m16n16k16")  ? store<Sums<16>>
         : opcode.take("m16n16k8") ? store<Sums<8>>
                                   : nullptr;
}

/// A product names the types of D, A, B and C, but for f16 only D and C. Gives
/// that of the factors, or nothing if the sums do not have 32 bits.
static std::string_view takeFactorType(Opcode &opcode) {
  std::string_view sums = opcode.takeType(), second = opcode.takeType();
  if (sums == "f32" && second == "f32")
    return "f16";
  bool isValid = sums == (second.ends_with("8") ? "s32" : "f32") &&
                 opcode.takeType() == second && opcode.takeType() == sums;
  return isValid ? second : "";
}

Step simulator::decodeMatrix(Opcode &opcode, Instruction &instruction) {
  instruction.flow = Instruction::Flow::Together;
  if (!opcode.take("sync") || !opcode.take("aligned"))
    return nullptr;
  if (opcode.take("store"))
    return decodeStore(opcode, instruction);
  std::string_view type = std::ranges::count(opcode.modifiers, "mma")
                              ? takeFactorType(opcode)
                              : opcode.takeType();
  if (type == "f16")
    return decodeFactors<Half, uint16_t, 16, 8>(opcode, instruction);
  if (type == "s8")
    return decodeFactors<int8_t, uint8_t, 16, 2>(opcode, instruction);
  opcode.since = 80;
  if (type == "bf16")
    return decodeFactors<BFloat, uint16_t, 16, 4>(opcode, instruction);
  if (type == "tf32")
    return decodeFactors<float, uint32_t, 8, 4>(opcode, instruction);
  return nullptr;
}

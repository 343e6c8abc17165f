//===- Arithmetic.cpp - Instructions that only use registers --------------===//
//
// Where the manual allows an approximate result, this gives the nearest one.
//
//===----------------------------------------------------------------------===//

#include "test/cuda/Opcode.h"
#include "test/cuda/Types.h"

#include <functional>

using namespace simulator;

/// Arithmetic in this type wraps.
template <typename T>
using Wrapping = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

/// It holds any product of two `T`s.
template <typename T>
using Product = std::conditional_t<
    sizeof(T) == 8,
    std::conditional_t<std::is_signed_v<T>, __int128_t, __uint128_t>,
    std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>;

template <typename T>
constexpr uint32_t kBits = 8 * sizeof(T);

template <typename T>
static Step decodeProduct(Opcode &opcode) {
  using U = Wrapping<T>;
  using Wide = std::conditional_t<sizeof(T) == 2, uint32_t, uint64_t>;
  bool adds = opcode.name == "mad";
  if (opcode.take("lo"))
    return adds ? lanewise<T, T, T, T>([](U a, U b, U c) { return a * b + c; })
                : lanewise<T, T, T>([](U a, U b) { return a * b; });
  if (opcode.take("wide"))
    return adds ? lanewise<Wide, T, T, Wide>(
                      [](Wide a, Wide b, Wide c) { return a * b + c; })
                : lanewise<Wide, T, T>([](Wide a, Wide b) { return a * b; });
  if (!adds && opcode.take("hi"))
    return lanewise<T, T, T>(
        [](Product<T> a, Product<T> b) { return a * b >> kBits<T>; });
  return nullptr;
}

template <typename T>
static T extractField(T a, uint32_t start, uint32_t length) {
  start &= UINT8_MAX;
  length &= UINT8_MAX;
  if (length == 0)
    return 0;
  uint32_t end = std::min(start + length, kBits<T>);
  if (start >= end)
    return a < 0 ? -1 : 0;
  auto top = static_cast<T>(static_cast<Wrapping<T>>(a) << (kBits<T> - end));
  return top >> (kBits<T> - end + start);
}

template <typename T>
static Step decodeBits(std::string_view name) {
  using U = Wrapping<T>;
  using Unsigned = std::make_unsigned_t<T>;
  if (name == "and")
    return lanewise<T, T, T>(std::bit_and());
  if (name == "or")
    return lanewise<T, T, T>(std::bit_or());
  if (name == "xor")
    return lanewise<T, T, T>(std::bit_xor());
  if (name == "not")
    return lanewise<T, T>(std::bit_not());
  if (name == "shl")
    return lanewise<T, T, uint32_t>(
        [](U a, uint32_t count) { return count < kBits<T> ? a << count : 0; });
  if (name == "shr")
    return lanewise<T, T, uint32_t>([](T a, uint32_t count) {
      return count < kBits<T> ? a >> count : a < 0 ? -1 : 0;
    });
  if (name == "bfe")
    return lanewise<T, T, uint32_t, uint32_t>(
        [](auto... operands) { return extractField<T>(operands...); });
  if (name == "clz")
    return lanewise<uint32_t, T>(
        [](Unsigned a) { return std::countl_zero(a); });
  return nullptr;
}

template <typename T>
static Step decodeInteger(Opcode &opcode) {
  using U = Wrapping<T>;
  std::string_view name = opcode.name;
  if (name == "add")
    return lanewise<T, T, T>(std::plus<U>());
  if (name == "sub")
    return lanewise<T, T, T>(std::minus<U>());
  if (name == "mul" || name == "mad")
    return decodeProduct<T>(opcode);
  // The manual leaves a quotient by zero open.
  if (name == "div")
    return lanewise<T, T, T>([](T a, T b) -> U {
      return b == 0 ? -1 : std::cmp_equal(b, -1) ? -static_cast<U>(a) : a / b;
    });
  if (name == "rem")
    return lanewise<T, T, T>([](T a, T b) {
      return b == 0 ? -1 : std::cmp_equal(b, -1) ? 0 : a % b;
    });
  if (name == "neg")
    return lanewise<T, T>(std::negate<U>());
  if (name == "abs")
    return lanewise<T, T>(
        [](T a) -> U { return a < 0 ? -static_cast<U>(a) : a; });
  if (name == "min")
    return lanewise<T, T, T>([](T a, T b) { return std::min(a, b); });
  if (name == "max")
    return lanewise<T, T, T>([](T a, T b) { return std::max(a, b); });
  return decodeBits<T>(name);
}

/// -0 is below +0.
template <typename T, bool IsMax>
static Step decodeExtreme(Opcode &opcode) {
  static constexpr auto kChoose = [](float a, float b) {
    bool isFirst = a == b ? std::signbit(a) != IsMax : (a > b) == IsMax;
    return isFirst ? a : b;
  };
  if (!opcode.take("NaN"))
    return lanewise<T, T, T>([](float a, float b) {
      return std::isnan(a) ? b : std::isnan(b) ? a : kChoose(a, b);
    });
  opcode.since = 80;
  return lanewise<T, T, T>([](float a, float b) {
    return std::isunordered(a, b) ? NAN : kChoose(a, b);
  });
}

template <typename T>
static Step decodeFloat(Opcode &opcode) {
  std::string_view name = opcode.name;
  if (name == "neg")
    return lanewise<T, T>(std::negate());
  if (name == "abs")
    return lanewise<T, T>([](float a) { return std::abs(a); });
  if (name == "copysign")
    return lanewise<T, T, T>(
        [](float sign, float a) { return std::copysign(a, sign); });
  if (name == "min")
    return decodeExtreme<T, false>(opcode);
  if (name == "max")
    return decodeExtreme<T, true>(opcode);
  if (name == "rsqrt" && opcode.take("approx"))
    return lanewise<T, T>([](float a) { return 1 / std::sqrt(a); });
  // Without this, the assembler may fuse a product and a sum.
  if (!opcode.take("rn"))
    return nullptr;
  if (name == "add")
    return lanewise<T, T, T>(std::plus());
  if (name == "sub")
    return lanewise<T, T, T>(std::minus());
  if (name == "mul")
    return lanewise<T, T, T>(std::multiplies());
  if (name == "div")
    return lanewise<T, T, T>(std::divides());
  if (name == "fma")
    return lanewise<T, T, T, T>(
        [](float a, float b, float c) { return std::fma(a, b, c); });
  if (name == "rcp")
    return lanewise<T, T>([](float a) { return 1 / a; });
  if (name == "sqrt")
    return lanewise<T, T>([](float a) { return std::sqrt(a); });
  return nullptr;
}

namespace {
/// The outcomes of comparing two values.
enum Outcome : uint8_t { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };
} // namespace

template <typename T>
static void compare(Warp &warp, const Instruction &instruction) {
  const Register *places = instruction.operands.data();
  Row holds;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    auto a = fromBits<T>(warp.getWide(places[1], lane)),
         b = fromBits<T>(warp.getWide(places[2], lane));
    uint32_t outcome = a < b    ? kLess
                       : a == b ? kEqual
                       : a > b  ? kGreater
                                : kUnordered;
    holds[lane] = (outcome & instruction.detail) != 0;
  }
  warp.assign(warp.low[places[0]], holds);
}

static Step decodeComparison(Opcode &opcode, std::string_view type,
                             Instruction &instruction) {
  // The place of each name, from 1, is the set of outcomes for which it holds.
  constexpr uint32_t kUnknown = 15;
  instruction.detail =
      1 + opcode.takeOneOf({"lt", "eq", "le", "gt", "ne", "ge", "num", "nan",
                            "ltu", "equ", "leu", "gtu", "neu", "geu"});
  if (instruction.detail == kUnknown || instruction.operands.size() != 3)
    return nullptr;
  auto make = []<typename T>() -> Step { return compare<T>; };
  Step step = withInteger(type, make);
  return step ? step : withFloat(type, make);
}

static Step decodePredicate(std::string_view name) {
  using P = uint32_t;
  if (name == "mov")
    return lanewise<P, P>([](P a) { return a != 0; });
  if (name == "not")
    return lanewise<P, P>([](P a) { return ~a & 1; });
  return name == "and" || name == "or" || name == "xor" ? decodeBits<P>(name)
                                                        : nullptr;
}

template <typename T, typename Part>
static void unpack(Warp &warp, const Instruction &instruction) {
  const Register *places = instruction.operands.data();
  std::array<Row, 2> parts;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    auto whole = static_cast<T>(warp.getWide(places[2], lane));
    parts[0][lane] = static_cast<Part>(whole);
    parts[1][lane] = whole >> kBits<Part>;
  }
  warp.assign(warp.low[places[0]], parts[0]);
  warp.assign(warp.low[places[1]], parts[1]);
}

/// With three operands, it joins or splits halves.
template <typename T, typename Part>
static Step decodeMove(const Instruction &instruction) {
  if (instruction.operands.size() == 2)
    return lanewise<T, T>(std::identity());
  if (instruction.text.find('{') < instruction.text.find(','))
    return unpack<T, Part>;
  return lanewise<T, Part, Part>([](T a, T b) { return b << kBits<Part> | a; });
}

static uint32_t permuteBytes(uint64_t a, uint64_t b, uint32_t selectors) {
  uint32_t result = 0;
  for (int i = 0; i < 4; ++i, selectors >>= 4) {
    uint32_t byte = (b << 32 | a) >> (8 * (selectors & 7)) & UINT8_MAX;
    result |= (selectors & 8 ? (byte >> 7) * UINT8_MAX : byte) << (8 * i);
  }
  return result;
}

template <typename A, typename B>
static Step makeDot() {
  using W = uint32_t;
  return lanewise<W, W, W, W>([](W a, W b, W sum) {
    for (int shift = 0; shift < 32; shift += 8)
      sum += static_cast<A>(a >> shift) * static_cast<B>(b >> shift);
    return sum;
  });
}

/// The instructions that take only words of 32 bits.
static Step decodeWords(Opcode &opcode, std::string_view type) {
  using W = uint32_t;
  if (opcode.name == "dp4a") {
    std::string_view first = opcode.takeType();
    if (first == "u32")
      return type == "s32" ? makeDot<uint8_t, int8_t>()
                           : makeDot<uint8_t, uint8_t>();
    return type == "s32" ? makeDot<int8_t, int8_t>()
                         : makeDot<int8_t, uint8_t>();
  }
  if (opcode.name == "prmt")
    return lanewise<W, W, W, W>(
        [](W a, W b, W selectors) { return permuteBytes(a, b, selectors); });
  if (opcode.name != "shf" || !opcode.take("wrap"))
    return nullptr;
  if (opcode.take("l"))
    return lanewise<W, W, W, W>([](uint64_t a, uint64_t b, W count) {
      return (b << 32 | a) << count % 32 >> 32;
    });
  opcode.take("r");
  return lanewise<W, W, W, W>([](uint64_t a, uint64_t b, W count) {
    return (b << 32 | a) >> count % 32;
  });
}

/// A comparison has a result for each half, and the others join theirs.
template <size_t Results>
static void runOnHalves(Warp &warp, const Instruction &instruction) {
  std::span<const Register> sources =
      std::span(instruction.operands).subspan(Results);
  Instruction half{.operands = {kFirstHalf}, .detail = instruction.detail};
  for (Register place = 1; place <= sources.size(); ++place)
    half.operands.push_back(kFirstHalf + place);
  std::array<Row, 2> results;
  for (int side : {0, 1}) {
    for (size_t i = 0; i < sources.size(); ++i)
      for (unsigned lane = 0; lane < kLanes; ++lane)
        warp.low[kFirstHalf + 1 + i][lane] =
            warp.low[sources[i]][lane] >> 16 * side;
    instruction.halfStep(warp, half);
    results[side] = warp.low[kFirstHalf];
  }
  for (unsigned lane = 0; Results == 1 && lane < kLanes; ++lane)
    results[0][lane] = results[1][lane] << 16 | (results[0][lane] & UINT16_MAX);
  for (size_t i = 0; i < Results; ++i)
    warp.assign(warp.low[instruction.operands[i]], results[i]);
}

static Step decodePair(Opcode &opcode, Instruction &instruction) {
  opcode.modifiers.back().remove_suffix(2);
  bool compares = opcode.name == "setp";
  Instruction half = instruction;
  half.operands.resize(half.operands.size() - compares);
  instruction.halfStep = decodeArithmetic(opcode, half);
  if (!instruction.halfStep || half.operands.size() > kFirstFree - kFirstHalf)
    return nullptr;
  instruction.detail = half.detail;
  instruction.multiplications = 2 * half.multiplications;
  return compares ? runOnHalves<2> : runOnHalves<1>;
}

Step simulator::decodeArithmetic(Opcode &opcode, Instruction &instruction) {
  if (!opcode.modifiers.empty() && opcode.modifiers.back().ends_with("16x2"))
    return decodePair(opcode, instruction);
  std::string_view name = opcode.name, type = opcode.takeType();
  bool isWide = type.ends_with("64");
  instruction.multiplications =
      name == "dp4a" ? 4 : name == "mul" || name == "mad" || name == "fma";
  if (type == "pred")
    return decodePredicate(name);
  // The device's memory has the same addresses in the generic space.
  if (name == "cvta" && opcode.take("global")) {
    opcode.take("to");
    name = "mov";
  }
  if (name == "mov")
    return isWide ? decodeMove<uint64_t, uint32_t>(instruction)
                  : decodeMove<uint32_t, uint16_t>(instruction);
  if (name == "selp") {
    auto choose = [](auto a, auto b, uint32_t holds) { return holds ? a : b; };
    return isWide ? lanewise<uint64_t, uint64_t, uint64_t, uint32_t>(choose)
                  : lanewise<uint32_t, uint32_t, uint32_t, uint32_t>(choose);
  }
  if (type == "bf16")
    opcode.since =
        name == "add" || name == "sub" || name == "mul" || name == "setp" ? 90
                                                                          : 80;
  if (name == "setp")
    return decodeComparison(opcode, type, instruction);
  if (Step step = type.ends_with("32") ? decodeWords(opcode, type) : nullptr)
    return step;
  if (Step step = withInteger(
          type, [&]<typename T>() { return decodeInteger<T>(opcode); }))
    return step;
  return withFloat(type, [&]<typename T>() { return decodeFloat<T>(opcode); });
}

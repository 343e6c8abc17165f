//===- Types.h - PTX's types, and steps that work lane by lane --*- C++ -*-===//

#ifndef RELAYOUT_TEST_CUDA_TYPES_H
#define RELAYOUT_TEST_CUDA_TYPES_H

#include "test/cuda/Warp.h"

#include <cmath>
#include <utility>

namespace simulator {

/// Floats of 16 bits, which are computed on as `float`.
struct Half {};
struct BFloat {};

template <typename T>
auto fromBits(uint64_t bits) {
  if constexpr (std::is_same_v<T, Half>)
    return static_cast<float>(
        std::bit_cast<_Float16>(static_cast<uint16_t>(bits)));
  else if constexpr (std::is_same_v<T, BFloat>)
    return std::bit_cast<float>(static_cast<uint32_t>(bits << 16));
  else if constexpr (std::is_same_v<T, float>)
    return std::bit_cast<float>(static_cast<uint32_t>(bits));
  else
    return static_cast<T>(bits);
}

template <typename T>
using ValueOf = decltype(fromBits<T>(0));

/// Rounds to the nearest, or extends the sign.
template <typename T>
uint64_t toBits(ValueOf<T> value) {
  if constexpr (std::is_same_v<T, Half>) {
    return std::bit_cast<uint16_t>(static_cast<_Float16>(value));
  } else if constexpr (std::is_same_v<T, BFloat>) {
    auto bits = std::bit_cast<uint32_t>(value);
    return std::isnan(value) ? 0x7fff
                             : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  } else if constexpr (std::is_same_v<T, float>) {
    return std::bit_cast<uint32_t>(value);
  } else {
    return static_cast<uint64_t>(value);
  }
}

template <typename Function, typename Result, typename... Operands,
          size_t... Place>
void runLanewise(Warp &warp, const Instruction &instruction,
                 std::index_sequence<Place...>) {
  const Register *places = instruction.operands.data();
  Row low, high;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    uint64_t bits = toBits<Result>(Function()(fromBits<Operands>(
        sizeof(Operands) == 8 ? warp.getWide(places[1 + Place], lane)
                              : warp.low[places[1 + Place]][lane])...));
    low[lane] = bits;
    high[lane] = bits >> 32;
  }
  warp.assign(warp.low[places[0]], low);
  if (sizeof(Result) == 8 || instruction.hasWideResult)
    warp.assign(warp.high[places[0]], high);
}

/// The step that applies a function without captures to each lane. It also sees
/// the values of inactive lanes, so must not trap.
template <typename Result, typename... Operands, typename Function>
Step lanewise(Function) {
  return [](Warp &warp, const Instruction &instruction) {
    if (instruction.operands.size() != 1 + sizeof...(Operands))
      fail("unknown instruction");
    runLanewise<Function, Result, Operands...>(
        warp, instruction, std::index_sequence_for<Operands...>());
  };
}

/// Each calls `make` with the C++ type for `name`, or else gives null.
template <typename Make>
Step withInteger(std::string_view name, Make make) {
  auto choose = [&]<typename Signed>() {
    return name[0] == 's'
               ? make.template operator()<Signed>()
               : make.template operator()<std::make_unsigned_t<Signed>>();
  };
  if (name.size() != 3 || name.find_first_of("bsu") != 0)
    return nullptr;
  return name.ends_with("16")   ? choose.template operator()<int16_t>()
         : name.ends_with("32") ? choose.template operator()<int32_t>()
         : name.ends_with("64") ? choose.template operator()<int64_t>()
                                : nullptr;
}

template <typename Make>
Step withFloat(std::string_view name, Make make) {
  return name == "f32"    ? make.template operator()<float>()
         : name == "f16"  ? make.template operator()<Half>()
         : name == "bf16" ? make.template operator()<BFloat>()
                          : nullptr;
}

} // namespace simulator

#endif // RELAYOUT_TEST_CUDA_TYPES_H

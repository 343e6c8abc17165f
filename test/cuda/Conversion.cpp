//===- Conversion.cpp - The instruction cvt -------------------------------===//

#include "test/cuda/Opcode.h"
#include "test/cuda/Types.h"

#include <functional>
#include <limits>

using namespace simulator;

template <typename Make>
static Step withByteOrInteger(std::string_view name, Make make) {
  return name == "s8"   ? make.template operator()<int8_t>()
         : name == "u8" ? make.template operator()<uint8_t>()
                        : withInteger(name, make);
}

/// An integer takes the nearest value in its range, and 0 for a NaN.
template <typename To>
static ValueOf<To> saturate(float whole) {
  if constexpr (std::is_integral_v<To>) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(whole))
      return 0;
    if (whole >= static_cast<float>(Limits::max()))
      return Limits::max();
    return std::max(whole, static_cast<float>(Limits::min()));
  } else {
    return whole;
  }
}

template <typename To, typename From>
static Step decodeRounding(Opcode &opcode) {
  if (opcode.take("rzi"))
    return lanewise<To, From>(
        [](float a) { return saturate<To>(std::trunc(a)); });
  if (opcode.take("rni"))
    return lanewise<To, From>(
        [](float a) { return saturate<To>(std::nearbyint(a)); });
  if constexpr (std::is_same_v<To, From>) {
    if (opcode.take("rmi"))
      return lanewise<To, From>([](float a) { return std::floor(a); });
    if (opcode.take("rpi"))
      return lanewise<To, From>([](float a) { return std::ceil(a); });
  }
  return nullptr;
}

template <typename From>
static Step decodeFrom(Opcode &opcode, std::string_view to) {
  if (Step step = withFloat(to, [&]<typename To>() {
        if constexpr (std::is_same_v<To, From>)
          return decodeRounding<To, From>(opcode);
        opcode.take("rn");
        return lanewise<To, From>(std::identity());
      }))
    return step;
  return withByteOrInteger(to, [&]<typename To>() {
    if constexpr (std::is_integral_v<From>)
      return lanewise<To, From>(std::identity());
    else
      return decodeRounding<To, From>(opcode);
  });
}

/// The first operand goes to the upper half.
template <typename T>
static Step makePair() {
  return lanewise<uint32_t, float, float>(
      [](float a, float b) { return toBits<T>(a) << 16 | toBits<T>(b); });
}

/// To 10 bits after the point, with ties away from zero.
static uint32_t roundToTf32(uint32_t bits) {
  constexpr uint32_t kDropped = (1 << 13) - 1;
  return std::isnan(std::bit_cast<float>(bits))
             ? INT32_MAX & ~kDropped
             : (bits + kDropped / 2 + 1) & ~kDropped;
}

Step simulator::decodeConversion(Opcode &opcode, Instruction &) {
  std::string_view from = opcode.takeType(), to = opcode.takeType();
  if (from == "bf16" || to == "bf16" || to == "tf32" || to.ends_with("x2"))
    opcode.since = 80;
  if (to == "tf32" && from == "f32" && opcode.take("rna"))
    return lanewise<uint32_t, uint32_t>(
        [](uint32_t bits) { return roundToTf32(bits); });
  if (to == "f16x2" && from == "f32" && opcode.take("rn"))
    return makePair<Half>();
  if (to == "bf16x2" && from == "f32" && opcode.take("rn"))
    return makePair<BFloat>();
  auto make = [&]<typename From>() { return decodeFrom<From>(opcode, to); };
  Step step = withFloat(from, make);
  return step ? step : withByteOrInteger(from, make);
}

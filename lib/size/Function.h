//===- Function.h - What sizes are made of beside polynomials ---*- C++ -*-===//
//
// The compiler and the run-time support both compute with this file, so it
// needs no library.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_LIB_SIZE_FUNCTION_H
#define RELAYOUT_LIB_SIZE_FUNCTION_H

#include <bit>
#include <cstdint>

namespace relayout {

/// Models compute some sizes in floats, whose rounding decides the result. Such
/// a *real* is held as the bits of an f64, and is only ever an operand of these
/// functions. Arithmetic in f32 is that in f64, followed by `Single`.
enum class SizeFunction : uint8_t {
  // From integers to one that is not negative.
  /// Rounded down. The divisor is positive.
  Quotient,
  Minimum,
  /// The extent at which axes meet: 1 if all are, and else that of the others.
  Broadcast,

  // From a real to such an integer.
  /// Rounded down, and clamped to the range of an extent.
  Floor,
  /// 1 or 0.
  IsPositive,

  // To a real: from an integer, and the others from reals.
  Real,
  Single,
  Root,
  RealSum,
  RealProduct,
  RealQuotient,
  RealMinimum,
};

constexpr bool givesReal(SizeFunction function) {
  return function >= SizeFunction::Real;
}
constexpr bool takesReals(SizeFunction function) {
  return function >= SizeFunction::Floor && function != SizeFunction::Real;
}
constexpr bool isUnary(SizeFunction function) {
  return function >= SizeFunction::Floor && function <= SizeFunction::Root;
}

/// A unary function ignores `b`.
inline int64_t compute(SizeFunction function, int64_t a, int64_t b) {
  auto x = std::bit_cast<double>(a), y = std::bit_cast<double>(b);
  auto toBits = [](double real) { return std::bit_cast<int64_t>(real); };
  switch (function) {
  case SizeFunction::Quotient:
    return a / b - (a % b < 0 ? 1 : 0);
  case SizeFunction::Minimum:
    return a < b ? a : b;
  case SizeFunction::Broadcast:
    return a == 1 ? b : a;
  case SizeFunction::Floor:
    return x > 0 ? static_cast<int64_t>(x < INT32_MAX ? x : INT32_MAX) : 0;
  case SizeFunction::IsPositive:
    return x > 0;
  case SizeFunction::Real:
    return toBits(static_cast<double>(a));
  case SizeFunction::Single:
    return toBits(static_cast<float>(x));
  case SizeFunction::Root:
    return toBits(__builtin_sqrt(x));
  case SizeFunction::RealSum:
    return toBits(x + y);
  case SizeFunction::RealProduct:
    return toBits(x * y);
  case SizeFunction::RealQuotient:
    return toBits(x / y);
  case SizeFunction::RealMinimum:
    return x < y ? a : b;
  }
  return 0;
}

} // namespace relayout

#endif // RELAYOUT_LIB_SIZE_FUNCTION_H

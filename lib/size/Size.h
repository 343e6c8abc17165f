//===- Size.h - Sizes that are known only at run time -----------*- C++ -*-===//

#ifndef RELAYOUT_LIB_SIZE_SIZE_H
#define RELAYOUT_LIB_SIZE_SIZE_H

#include "lib/Support.h"

#include "absl/types/span.h"

#include <compare>
#include <memory>
#include <optional>

namespace relayout {

/// An integer that may depend on *symbols*, each of which is at least 1. It is
/// a polynomial in them and in quotients that are rounded down, such as
/// `64 * ((s0 + 1) floordiv 2) * s1`.
///
/// The form is canonical enough that one size reached in two ways usually
/// compares equal. Sizes that differ as expressions may still be equal for some
/// or all values of the symbols, so `!=` proves nothing. Arithmetic wraps.
class Size {
public:
  struct Quotient;
  /// A quotient, or else a symbol.
  struct Factor {
    unsigned symbol = 0;
    std::shared_ptr<const Quotient> quotient;

    std::strong_ordering operator<=>(const Factor &other) const;
    bool operator==(const Factor &other) const {
      return std::is_eq(*this <=> other);
    }
  };
  struct Term {
    /// From the greatest.
    std::vector<Factor> factors;
    int64_t coefficient;

    auto operator<=>(const Term &) const = default;
  };

  Size(int64_t constant = 0) // NOLINT(google-explicit-constructor)
      : constant(constant) {}
  static Size symbol(unsigned number);

  bool isConstant() const { return !terms; }
  int64_t getConstantPart() const { return constant; }
  Size getOpenPart() const { return {terms, 0}; }
  /// Those of the open part, from the highest degree.
  absl::Span<const Term> getTerms() const {
    return terms ? *terms : absl::Span<const Term>();
  }
  /// The extent that a type gives it.
  int64_t toExtent() const { return terms ? kDynamic : constant; }

  friend Size operator+(const Size &a, const Size &b) {
    if (a.terms && b.terms)
      return add(a, b);
    return {a.terms ? a.terms : b.terms, wrapSum(a.constant, b.constant)};
  }
  friend Size operator*(const Size &a, const Size &b) {
    return a.terms || b.terms ? multiply(a, b)
                              : wrapProduct(a.constant, b.constant);
  }
  Size operator-() const { return *this * -1; }
  friend Size operator-(const Size &a, const Size &b) { return a + -b; }
  Size &operator+=(const Size &other) { return *this = *this + other; }
  Size &operator-=(const Size &other) { return *this = *this - other; }
  Size &operator*=(const Size &other) { return *this = *this * other; }

  friend bool operator==(const Size &a, const Size &b) {
    return a.constant == b.constant &&
           (a.terms == b.terms || a.getTerms() == b.getTerms());
  }
  /// An order of expressions, and not of their values. Those that differ by a
  /// constant are neighbours, in the order of their values.
  static std::strong_ordering compare(const Size &a, const Size &b);
  struct Order {
    bool operator()(const Size &a, const Size &b) const {
      return compare(a, b) < 0;
    }
  };

  /// Computes it in another arithmetic, from what `getSymbol(number)`,
  /// `getConstant(value)` and `divide(dividend, divisor)` give.
  template <typename Symbol, typename Constant, typename Divide>
  auto fold(const Symbol &getSymbol, const Constant &getConstant,
            const Divide &divide) const -> decltype(getConstant(0));
  Size substitute(absl::Span<const Size> symbols) const;
  /// Symbols past the end of the list are 1.
  int64_t evaluate(absl::Span<const int64_t> symbols) const;

  /// A number that it is never below, if one can be proved.
  std::optional<int64_t> getLeast() const;
  /// A number that divides it.
  int64_t getKnownDivisor() const;
  bool dependsOn(unsigned symbol) const;
  /// One more than the number of its last symbol.
  unsigned countSymbols() const;
  /// Its symbols and operations, which grow as it gets harder to work with.
  int64_t getComplexity() const;
  /// Whether the product of two such sizes is short, and cannot wrap.
  bool isModest() const;

  /// As an affine expression is written. Symbols are `s0` and so on by default.
  std::string str(absl::Span<const std::string> names = {}) const;

private:
  friend Size divFloor(const Size &dividend, const Size &divisor);
  friend std::optional<Size> divideExactly(const Size &dividend,
                                           const Size &divisor);
  using Terms = std::shared_ptr<const std::vector<Term>>;

  Size(Terms terms, int64_t constant)
      : terms(std::move(terms)), constant(constant) {}
  /// Takes terms in any order, of which some may be alike or have no factors.
  static Size collect(std::vector<Term> terms);
  /// Its terms, and then its constant as one unless that is 0.
  std::vector<Term> listTerms() const;
  bool hasOpenDivisor() const;
  static Size add(const Size &a, const Size &b);
  static Size multiply(const Size &a, const Size &b);
  static int64_t wrapSum(uint64_t a, uint64_t b) {
    return static_cast<int64_t>(a + b);
  }
  static int64_t wrapProduct(uint64_t a, uint64_t b) {
    return static_cast<int64_t>(a * b);
  }

  /// Null for a constant.
  Terms terms;
  int64_t constant;
};

/// Neither part is negative.
struct Size::Quotient {
  Size dividend, divisor;
};

template <typename Symbol, typename Constant, typename Divide>
auto Size::fold(const Symbol &getSymbol, const Constant &getConstant,
                const Divide &divide) const -> decltype(getConstant(0)) {
  auto of = [&](const Size &part) {
    return part.fold(getSymbol, getConstant, divide);
  };
  auto sum = getConstant(constant);
  for (const Term &term : getTerms()) {
    auto product = getConstant(term.coefficient);
    for (const auto &[symbol, quotient] : term.factors)
      product =
          (quotient ? divide(of(quotient->dividend), of(quotient->divisor))
                    : getSymbol(symbol)) *
          product;
    sum = product + sum;
  }
  return sum;
}

using Sizes = std::vector<Size>;

/// The divisor must be positive, and if it is open the dividend not negative.
Size divFloor(const Size &dividend, const Size &divisor);
inline Size divCeil(const Size &dividend, const Size &divisor) {
  return divFloor(dividend + divisor - 1, divisor);
}
/// Nothing unless the quotient is a polynomial.
std::optional<Size> divideExactly(const Size &dividend, const Size &divisor);

/// Whether that can be proved for all values of the symbols.
inline bool isAtMost(const Size &a, const Size &b) {
  if (a.isConstant() && b.isConstant())
    return a.getConstantPart() <= b.getConstantPart();
  return (b - a).getLeast() >= 0;
}
inline bool isAtMost(int64_t a, int64_t b) { return a <= b; }

/// Its value once all symbols are large. That gives the sign and the order of
/// strides, which are the same for all sizes.
double getMagnitude(const Size &size);
inline double getMagnitude(int64_t size) { return static_cast<double>(size); }

/// Of two sizes that are known to be equal, the one to go on with.
inline Size getSimpler(const Size &a, const Size &b) {
  return b.getComplexity() < a.getComplexity() ? b : a;
}

inline Sizes toSizes(absl::Span<const int64_t> shape) {
  return {shape.begin(), shape.end()};
}
/// The shape that a type gives them.
Shape toShape(absl::Span<const Size> sizes);
Shape evaluate(absl::Span<const Size> sizes, absl::Span<const int64_t> symbols);
/// Writes sizes as `[1, 3, s0]`.
std::string toString(const Sizes &sizes,
                     absl::Span<const std::string> names = {});

} // namespace relayout

#endif // RELAYOUT_LIB_SIZE_SIZE_H

//===- Size.h - Sizes that are known only at run time -----------*- C++ -*-===//

#ifndef RELAYOUT_LIB_SIZE_SIZE_H
#define RELAYOUT_LIB_SIZE_SIZE_H

#include "lib/Support.h"
#include "lib/size/Function.h"

#include "absl/types/span.h"

#include <compare>
#include <memory>
#include <optional>

namespace relayout {

/// An integer that may depend on *symbols*. It is a polynomial in them and in
/// calls of functions, such as `64 * ((s0 + 1) floordiv 2) * min(s1, 16)`. None
/// of those is negative, and proofs take a symbol to be at least 1 unless they
/// are told otherwise.
///
/// The form is canonical enough that one size reached in two ways usually
/// compares equal. Sizes that differ as expressions may still be equal for some
/// or all values of the symbols, so `!=` proves nothing. Arithmetic wraps.
class Size {
public:
  struct Call;
  /// A call, or else a symbol.
  struct Factor {
    unsigned symbol = 0;
    std::shared_ptr<const Call> call;

    bool is(SizeFunction function) const;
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
  explicit Size(const Factor &factor);
  static Size symbol(unsigned number) { return Size(Factor{number}); }
  /// A constant that is an operand for the functions of reals.
  static Size real(double value) { return std::bit_cast<int64_t>(value); }
  /// Takes terms in any order, of which some may be alike or have no factors.
  static Size collect(std::vector<Term> terms);

  bool isConstant() const { return !terms; }
  int64_t getConstantPart() const { return constant; }
  Size getOpenPart() const { return {terms, 0}; }
  /// Those of the open part, from the highest degree.
  absl::Span<const Term> getTerms() const {
    return terms ? *terms : absl::Span<const Term>();
  }
  /// Null unless it is just one factor.
  const Factor *getFactor() const;
  std::optional<unsigned> getSymbol() const;
  /// Visits the factors at any depth, each after those of its operands.
  template <typename Visitor>
  void visitFactors(const Visitor &visit) const;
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
  /// `getConstant(value)` and `apply(function, a, b)` give.
  template <typename Symbol, typename Constant, typename Apply>
  auto fold(const Symbol &getSymbol, const Constant &getConstant,
            const Apply &apply) const -> decltype(getConstant(0));
  Size substitute(absl::Span<const Size> symbols) const;
  /// Symbols past the end of the list are 1.
  int64_t evaluate(absl::Span<const int64_t> symbols) const;

  /// A number that it is never below, if one can be proved.
  std::optional<int64_t> getLeast() const;
  /// The same, for symbols that start at these values.
  std::optional<int64_t> getLeast(absl::Span<const int64_t> leastSymbols) const;
  /// A number that divides it.
  int64_t getKnownDivisor() const;
  bool dependsOn(unsigned symbol) const;
  bool calls(SizeFunction function) const;
  /// Whether its only calls are quotients.
  bool isAffine() const;
  /// One more than the number of its last symbol.
  unsigned countSymbols() const;
  /// Its symbols and operations, which grow as it gets harder to work with.
  int64_t getComplexity() const;
  /// Whether the product of two such sizes is short, and cannot wrap.
  bool isModest() const;

  /// As an affine expression is written, with calls such as `min(s0, 16)`.
  /// Symbols are `s0` and so on by default.
  std::string str(absl::Span<const std::string> names = {}) const;

private:
  friend Size divFloor(const Size &dividend, const Size &divisor);
  friend Size getMinimum(const Size &a, const Size &b);
  friend std::optional<Size> divideExactly(const Size &dividend,
                                           const Size &divisor);
  using Terms = std::shared_ptr<const std::vector<Term>>;

  Size(Terms terms, int64_t constant)
      : terms(std::move(terms)), constant(constant) {}
  /// Its terms, and then its constant as one unless that is 0.
  std::vector<Term> listTerms() const;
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

using Sizes = std::vector<Size>;

/// A broadcast may have more than two operands. No integer among them is
/// negative.
struct Size::Call {
  SizeFunction function;
  Sizes operands;
};

inline bool Size::Factor::is(SizeFunction function) const {
  return call && call->function == function;
}

template <typename Visitor>
void Size::visitFactors(const Visitor &visit) const {
  for (const Term &term : getTerms()) {
    for (const Factor &factor : term.factors) {
      if (factor.call)
        for (const Size &operand : factor.call->operands)
          operand.visitFactors(visit);
      visit(factor);
    }
  }
}

template <typename Symbol, typename Constant, typename Apply>
auto Size::fold(const Symbol &getSymbol, const Constant &getConstant,
                const Apply &apply) const -> decltype(getConstant(0)) {
  auto of = [&](const Call &call) {
    auto result = call.operands[0].fold(getSymbol, getConstant, apply);
    if (isUnary(call.function))
      result = apply(call.function, result, result);
    for (size_t i = 1; i < call.operands.size(); ++i)
      result = apply(call.function, result,
                     call.operands[i].fold(getSymbol, getConstant, apply));
    return result;
  };
  auto sum = getConstant(constant);
  for (const Term &term : getTerms()) {
    auto product = getConstant(term.coefficient);
    for (const auto &[symbol, call] : term.factors)
      product = (call ? of(*call) : getSymbol(symbol)) * product;
    sum = product + sum;
  }
  return sum;
}

/// The divisor must be positive, and if it is open the dividend not negative.
Size divFloor(const Size &dividend, const Size &divisor);
inline Size divCeil(const Size &dividend, const Size &divisor) {
  return divFloor(dividend + divisor - 1, divisor);
}
/// Nothing unless the quotient is a polynomial.
std::optional<Size> divideExactly(const Size &dividend, const Size &divisor);

/// These take either sign. A maximum is written with a minimum, so that the
/// parts of an axis that is cut at a clamped place add up to the whole.
Size getMinimum(const Size &a, const Size &b);
inline Size getMaximum(const Size &a, const Size &b) {
  return a + b - getMinimum(a, b);
}
/// Any function, in its canonical form. A unary one ignores `b`.
Size applyFunction(SizeFunction function, const Size &a, const Size &b = 0);
/// What `str` calls it.
std::string_view getName(SizeFunction function);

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

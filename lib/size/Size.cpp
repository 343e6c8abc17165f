//===- Size.cpp - Sizes that are known only at run time -------------------===//

#include "lib/size/Size.h"

#include "absl/strings/str_join.h"

#include <charconv>
#include <cmath>

using namespace relayout;

//===----------------------------------------------------------------------===//
// Sums and products
//===----------------------------------------------------------------------===//

std::strong_ordering Size::Factor::operator<=>(const Factor &other) const {
  if (call == other.call)
    return symbol <=> other.symbol;
  if (!call || !other.call)
    return !other.call <=> !call;
  if (call->function != other.call->function)
    return call->function <=> other.call->function;
  const Sizes &x = call->operands, &y = other.call->operands;
  return std::lexicographical_compare_three_way(x.begin(), x.end(), y.begin(),
                                                y.end(), compare);
}

std::strong_ordering Size::compare(const Size &a, const Size &b) {
  absl::Span<const Term> x = a.getTerms(), y = b.getTerms();
  std::strong_ordering order = std::lexicographical_compare_three_way(
      x.begin(), x.end(), y.begin(), y.end());
  return order != 0 ? order : a.constant <=> b.constant;
}

Size::Size(const Factor &factor)
    : Size(std::make_shared<std::vector<Term>>(1, Term{{factor}, 1}), 0) {}

const Size::Factor *Size::getFactor() const {
  bool isOne = terms && constant == 0 && terms->size() == 1 &&
               terms->front().coefficient == 1 &&
               terms->front().factors.size() == 1;
  return isOne ? &terms->front().factors.front() : nullptr;
}

std::optional<unsigned> Size::getSymbol() const {
  const Factor *factor = getFactor();
  return factor && !factor->call ? std::optional(factor->symbol) : std::nullopt;
}

Size Size::collect(std::vector<Term> terms) {
  // Multiplying by a term keeps this order, which exact division relies on.
  std::ranges::sort(terms, [](const Term &a, const Term &b) {
    return a.factors.size() != b.factors.size()
               ? a.factors.size() > b.factors.size()
               : a.factors > b.factors;
  });
  std::vector<Term> sums;
  int64_t constant = 0;
  for (Term &term : terms) {
    if (term.factors.empty())
      constant = wrapSum(constant, term.coefficient);
    else if (!sums.empty() && sums.back().factors == term.factors)
      sums.back().coefficient =
          wrapSum(sums.back().coefficient, term.coefficient);
    else
      sums.push_back(std::move(term));
  }
  std::erase_if(sums, [](const Term &term) { return term.coefficient == 0; });
  if (sums.empty())
    return constant;
  return {std::make_shared<std::vector<Term>>(std::move(sums)), constant};
}

std::vector<Size::Term> Size::listTerms() const {
  std::vector<Term> all(getTerms().begin(), getTerms().end());
  if (constant)
    all.push_back({{}, constant});
  return all;
}

Size Size::add(const Size &a, const Size &b) {
  std::vector<Term> all = a.listTerms();
  std::ranges::move(b.listTerms(), std::back_inserter(all));
  return collect(std::move(all));
}

Size Size::multiply(const Size &a, const Size &b) {
  if (a == 1 || b == 0)
    return b;
  if (b == 1 || a == 0)
    return a;
  std::vector<Term> all, right = b.listTerms();
  for (const Term &x : a.listTerms()) {
    for (const Term &y : right) {
      all.push_back({{}, wrapProduct(x.coefficient, y.coefficient)});
      std::ranges::merge(x.factors, y.factors,
                         std::back_inserter(all.back().factors),
                         std::greater());
    }
  }
  return collect(std::move(all));
}

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

static Size makeCall(SizeFunction function, Sizes operands) {
  return Size(Size::Factor{
      0, std::make_shared<Size::Call>(function, std::move(operands))});
}

std::optional<Size> relayout::divideExactly(const Size &dividend,
                                            const Size &divisor) {
  if (divisor == 0)
    return std::nullopt;
  Size::Term lead = divisor.listTerms().front();
  Size quotient;
  for (Size rest = dividend; rest != 0;) {
    Size::Term top = rest.listTerms().front();
    if (top.coefficient == INT64_MIN ||
        top.coefficient % lead.coefficient != 0 ||
        !std::ranges::includes(top.factors, lead.factors, std::greater()))
      return std::nullopt;
    Size::Term term{{}, top.coefficient / lead.coefficient};
    std::ranges::set_difference(top.factors, lead.factors,
                                std::back_inserter(term.factors),
                                std::greater());
    Size part = Size::collect({term});
    quotient += part;
    rest -= part * divisor;
  }
  return quotient;
}

Size relayout::divFloor(const Size &dividend, const Size &divisor) {
  auto keep = [](const Size &top, const Size &bottom) {
    return makeCall(SizeFunction::Quotient, {top, bottom});
  };
  if (!divisor.isConstant()) {
    std::optional<Size> exact = divideExactly(dividend, divisor);
    return exact ? *exact : keep(dividend, divisor);
  }
  int64_t by = std::max<int64_t>(divisor.constant, 1);
  if (dividend.isConstant())
    return divFloor(dividend.constant, by);

  // What stays within the quotient has coefficients from 0 to below `by`.
  std::vector<Size::Term> wholes = dividend.listTerms(), rests = wholes;
  for (size_t i = 0; i < wholes.size(); ++i) {
    wholes[i].coefficient = divFloor(wholes[i].coefficient, by);
    rests[i].coefficient -= wholes[i].coefficient * by;
  }
  Size whole = Size::collect(wholes), rest = Size::collect(rests);
  if (rest.isConstant())
    return whole;
  if (int64_t common = std::gcd(rest.getOpenPart().getKnownDivisor(), by);
      common > 1)
    return whole + divFloor(*divideExactly(rest.getOpenPart(), common) +
                                rest.constant / common,
                            by / common);
  // (a / b + c) / d is (a + b * c) / (b * d).
  for (const Size::Term &term : rest.getTerms()) {
    if (term.coefficient != 1 || term.factors.size() != 1 ||
        !term.factors[0].is(SizeFunction::Quotient))
      continue;
    const Sizes &inner = term.factors[0].call->operands;
    if (inner[1].isConstant() && inner[1].constant <= kMaxElements / by)
      return whole +
             divFloor(inner[0] + (rest - Size::collect({term})) * inner[1],
                      inner[1] * by);
  }
  return whole + keep(rest, by);
}

static bool comesFirst(const Size &a, const Size &b) {
  return Size::compare(a, b) > 0;
}

Size relayout::getMinimum(const Size &a, const Size &b) {
  if (a.isConstant() && b.isConstant())
    return std::min(a.constant, b.constant);
  // What both have comes out, which leaves operands of positive terms:
  // min(T - 3, 5) is min(T, 8) - 3.
  std::vector<Size::Term> terms = (a - b).listTerms();
  std::erase_if(terms,
                [](const Size::Term &term) { return term.coefficient < 0; });
  Size common = a - Size::collect(std::move(terms));
  if (common == a || common == b)
    return common;
  Sizes operands{a - common, b - common};
  std::ranges::sort(operands, comesFirst);
  return common + makeCall(SizeFunction::Minimum, std::move(operands));
}

/// Its operands are a set, so the order in which tensors meet does not show.
static Size getBroadcast(const Size &a, const Size &b) {
  if (a.isConstant() || b.isConstant())
    return a == 1 || (!a.isConstant() && b != 1) ? b : a;
  Sizes operands;
  for (const Size &size : {a, b}) {
    const Size::Factor *factor = size.getFactor();
    if (factor && factor->is(SizeFunction::Broadcast))
      std::ranges::copy(factor->call->operands, std::back_inserter(operands));
    else
      operands.push_back(size);
  }
  std::ranges::sort(operands, Size::Order());
  operands.erase(std::ranges::unique(operands).begin(), operands.end());
  return operands.size() == 1
             ? a
             : makeCall(SizeFunction::Broadcast, std::move(operands));
}

Size relayout::applyFunction(SizeFunction function, const Size &a,
                             const Size &b) {
  if (function == SizeFunction::Quotient)
    return divFloor(a, b);
  if (function == SizeFunction::Minimum)
    return getMinimum(a, b);
  if (function == SizeFunction::Broadcast)
    return getBroadcast(a, b);
  if (a.isConstant() && (isUnary(function) || b.isConstant()))
    return compute(function, a.getConstantPart(), b.getConstantPart());
  return makeCall(function, isUnary(function) ? Sizes{a} : Sizes{a, b});
}

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

template <typename Symbol>
static Size replaceSymbols(const Size &size, const Symbol &getSymbol) {
  return size.fold(
      getSymbol, [](int64_t value) { return Size(value); }, applyFunction);
}

Size Size::substitute(absl::Span<const Size> symbols) const {
  return replaceSymbols(*this, [&](unsigned i) { return symbols[i]; });
}

int64_t Size::evaluate(absl::Span<const int64_t> symbols) const {
  return replaceSymbols(*this,
                        [&](unsigned i) {
                          return Size(i < symbols.size() ? symbols[i] : 1);
                        })
      .constant;
}

static double getMagnitude(const Size::Factor &factor) {
  constexpr int64_t kLarge = 1 << 20;
  if (!factor.call)
    return kLarge;
  const auto &[function, operands] = *factor.call;
  if (takesReals(function) || givesReal(function))
    return static_cast<double>(replaceSymbols(Size(factor), [](unsigned) {
                                 return Size(kLarge);
                               }).getConstantPart());
  double a = relayout::getMagnitude(operands[0]),
         b = relayout::getMagnitude(operands[1]);
  if (function == SizeFunction::Quotient)
    return std::floor(a / std::max(b, 1.0));
  return function == SizeFunction::Minimum ? std::min(a, b) : std::max(a, b);
}

double relayout::getMagnitude(const Size &size) {
  auto sum = static_cast<double>(size.getConstantPart());
  for (const Size::Term &term : size.getTerms()) {
    auto product = static_cast<double>(term.coefficient);
    for (const Size::Factor &factor : term.factors)
      product *= ::getMagnitude(factor);
    sum += product;
  }
  return sum;
}

int64_t Size::getKnownDivisor() const {
  int64_t divisor = constant;
  for (const Term &term : getTerms())
    divisor = std::gcd(divisor, term.coefficient);
  return std::abs(divisor);
}

template <typename Test>
static bool hasFactor(const Size &size, const Test &holds) {
  bool isFound = false;
  size.visitFactors(
      [&](const Size::Factor &factor) { isFound |= holds(factor); });
  return isFound;
}

bool Size::dependsOn(unsigned number) const {
  return hasFactor(*this, [&](const Factor &factor) {
    return !factor.call && factor.symbol == number;
  });
}

bool Size::calls(SizeFunction function) const {
  return hasFactor(*this,
                   [&](const Factor &factor) { return factor.is(function); });
}

bool Size::isAffine() const {
  return !hasFactor(*this, [](const Factor &factor) {
    return factor.call && !factor.is(SizeFunction::Quotient);
  });
}

unsigned Size::countSymbols() const {
  unsigned count = 0;
  visitFactors([&](const Factor &factor) {
    count = std::max(count, factor.call ? 0 : factor.symbol + 1);
  });
  return count;
}

int64_t Size::getComplexity() const {
  int64_t count = 0;
  visitFactors([&](const Factor &) { ++count; });
  return count;
}

bool Size::isModest() const {
  constexpr int64_t kMaxComplexity = 256;
  auto isSmall = [](int64_t n) {
    return n >= -kMaxElements && n <= kMaxElements;
  };
  return isSmall(constant) && getComplexity() <= kMaxComplexity &&
         std::ranges::all_of(getTerms(), isSmall, &Term::coefficient);
}

Shape relayout::toShape(absl::Span<const Size> sizes) {
  Shape shape;
  for (const Size &size : sizes)
    shape.push_back(size.toExtent());
  return shape;
}

Shape relayout::evaluate(absl::Span<const Size> sizes,
                         absl::Span<const int64_t> symbols) {
  Shape shape;
  for (const Size &size : sizes)
    shape.push_back(size.evaluate(symbols));
  return shape;
}

//===----------------------------------------------------------------------===//
// Text
//===----------------------------------------------------------------------===//

std::string_view relayout::getName(SizeFunction function) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"floordiv", "min", "broadcast", "floor", "positive", "real", "f32",
       "sqrt", "addf", "mulf", "divf", "minf"});
  return kNames[static_cast<size_t>(function)];
}

/// As MLIR writes a float: with a point, or else as its bits.
static std::string writeReal(int64_t bits) {
  auto value = std::bit_cast<double>(bits);
  if (!std::isfinite(value))
    return absl::StrCat("0x", absl::Hex(bits));
  std::array<char, 32> digits;
  std::string text(digits.data(),
                   std::to_chars(digits.begin(), digits.end(), value).ptr);
  if (text.find('.') == std::string::npos)
    text.insert(std::min(text.find('e'), text.size()), ".0");
  return text;
}

static std::string writeCall(const Size::Call &call,
                             absl::Span<const std::string> names) {
  auto write = [&](std::string *text, const Size &operand) {
    *text += takesReals(call.function) && operand.isConstant()
                 ? writeReal(operand.getConstantPart())
                 : operand.str(names);
  };
  return std::string(getName(call.function)) + "(" +
         absl::StrJoin(call.operands, ", ", write) + ")";
}

std::string Size::str(absl::Span<const std::string> names) const {
  if (!terms)
    return absl::StrCat(constant);
  auto enclose = [&](const Size &part) {
    std::string text = part.str(names);
    return text.find(' ') == std::string::npos ? text : "(" + text + ")";
  };
  // What is added comes before what is subtracted.
  std::vector<Term> all;
  for (bool isAdded : {true, false})
    for (const Term &term : listTerms())
      if ((term.coefficient > 0) == isAdded)
        all.push_back(term);
  std::string text;
  for (const auto &[factors, coefficient] : all) {
    std::vector<std::string> parts;
    if (factors.empty() || std::abs(coefficient) != 1)
      parts.push_back(absl::StrCat(std::abs(coefficient)));
    for (auto factor = factors.rbegin(); factor != factors.rend(); ++factor) {
      if (factor->is(SizeFunction::Quotient)) {
        const Sizes &operands = factor->call->operands;
        std::string own = absl::StrCat(enclose(operands[0]), " floordiv ",
                                       enclose(operands[1]));
        parts.push_back(
            coefficient == 1 && factors.size() == 1 ? own : "(" + own + ")");
      } else if (factor->call) {
        parts.push_back(writeCall(*factor->call, names));
      } else {
        parts.push_back(factor->symbol < names.size()
                            ? names[factor->symbol]
                            : absl::StrCat("s", factor->symbol));
      }
    }
    if (!text.empty())
      text += coefficient < 0 ? " - " : " + ";
    else if (coefficient < 0)
      text = "-";
    text += absl::StrJoin(parts, " * ");
  }
  return text;
}

std::string relayout::toString(const Sizes &sizes,
                               absl::Span<const std::string> names) {
  auto write = [&](std::string *text, const Size &size) {
    *text += size.str(names);
  };
  return "[" + absl::StrJoin(sizes, ", ", write) + "]";
}

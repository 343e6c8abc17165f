//===- SizeSyntax.cpp - Reading sizes in MLIR text ------------------------===//
//
//   sum     ::= product ((`+` | `-`) product)*
//   product ::= operand ((`*` | `floordiv` | `ceildiv` | `mod`) operand)*
//   operand ::= `-`* (integer | name | call | `(` sum `)`)
//   call    ::= function `(` argument (`,` argument)* `)`
//
// An argument is a sum, or for a function of reals a float or a call.
//
//===----------------------------------------------------------------------===//

#include "dialects/nn/SizeSyntax.h"

#include "dialects/nn/AffineSizes.h"

using namespace mlir;
using namespace relayout;

namespace {
struct SizeParser {
  ParseResult parseSum(Size &size);
  ParseResult parseProduct(Size &size);
  ParseResult parseOperand(Size &size);
  ParseResult parseReal(Size &size);
  ParseResult parseCall(StringRef name, bool isReal, Size &size);
  /// Sets `size` to `size kind other`.
  ParseResult combine(AffineExprKind kind, Size &size, const Size &other);

  AsmParser &parser;
  unsigned loops;
};
} // namespace

ParseResult SizeParser::combine(AffineExprKind kind, Size &size,
                                const Size &other) {
  Builder &b = parser.getBuilder();
  std::optional<Size> result =
      toSize(getAffineBinaryOpExpr(kind, b.getAffineSymbolExpr(0),
                                   b.getAffineSymbolExpr(1)),
             {size, other});
  if (!result)
    return parser.emitError(parser.getCurrentLocation(),
                            "a size is too large, or divides by less than 1");
  size = *result;
  return success();
}

ParseResult SizeParser::parseSum(Size &size) {
  if (parseProduct(size))
    return failure();
  while (true) {
    bool isAdded = succeeded(parser.parseOptionalPlus());
    if (!isAdded && failed(parser.parseOptionalMinus()))
      return success();
    Size next;
    if (parseProduct(next))
      return failure();
    size += isAdded ? next : -next;
  }
}

ParseResult SizeParser::parseProduct(Size &size) {
  if (parseOperand(size))
    return failure();
  while (true) {
    StringRef word;
    if (failed(parser.parseOptionalStar()) &&
        failed(
            parser.parseOptionalKeyword(&word, {"floordiv", "ceildiv", "mod"})))
      return success();
    Size next;
    if (parseOperand(next) ||
        combine(StringSwitch<AffineExprKind>(word)
                    .Case("floordiv", AffineExprKind::FloorDiv)
                    .Case("ceildiv", AffineExprKind::CeilDiv)
                    .Case("mod", AffineExprKind::Mod)
                    .Default(AffineExprKind::Mul),
                size, next))
      return failure();
  }
}

ParseResult SizeParser::parseOperand(Size &size) {
  int64_t sign = 1;
  while (succeeded(parser.parseOptionalMinus()))
    sign = -sign;
  StringRef name;
  unsigned number = 0;
  if (succeeded(parser.parseOptionalLParen())) {
    if (parseSum(size) || parser.parseRParen())
      return failure();
  } else if (failed(parser.parseOptionalKeyword(&name))) {
    int64_t value = 0;
    if (parser.parseInteger(value))
      return failure();
    size = value;
  } else if (!name.drop_front().getAsInteger(10, number) &&
             ((name[0] == 's' && number < kMaxSymbols) ||
              (name[0] == 'i' && number < loops))) {
    size = Size::symbol(name[0] == 's' ? number : kMaxSymbols + number);
  } else if (parseCall(name, /*isReal=*/false, size)) {
    return failure();
  }
  size *= sign;
  return success();
}

ParseResult SizeParser::parseReal(Size &size) {
  if (StringRef name; succeeded(parser.parseOptionalKeyword(&name)))
    return parseCall(name, /*isReal=*/true, size);
  double value = 0;
  if (parser.parseFloat(value))
    return failure();
  size = Size::real(value);
  return success();
}

ParseResult SizeParser::parseCall(StringRef name, bool isReal, Size &size) {
  SMLoc loc = parser.getCurrentLocation();
  auto all =
      llvm::enum_seq_inclusive(SizeFunction::Minimum, SizeFunction::RealMinimum,
                               llvm::force_iteration_on_noniterable_enum);
  auto found = llvm::find_if(all, [&](SizeFunction function) {
    return StringRef(getName(function)) == name &&
           givesReal(function) == isReal;
  });
  if (found == all.end())
    return parser.emitError(loc, "'")
           << name << "' names no " << (isReal ? "real" : "size");
  SizeFunction function = *found;
  Sizes operands;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, [&] {
        Size &operand = operands.emplace_back();
        return takesReals(function) ? parseReal(operand) : parseSum(operand);
      }))
    return failure();
  size_t count = isUnary(function) ? 1 : 2;
  if (function == SizeFunction::Broadcast ? operands.size() < count
                                          : operands.size() != count)
    return parser.emitError(loc, "'")
           << name << "' takes " << count << " operand(s)";
  size = isUnary(function) ? applyFunction(function, operands[0]) : operands[0];
  for (const Size &operand : llvm::drop_begin(operands))
    size = applyFunction(function, size, operand);
  return success();
}

ParseResult relayout::parseSizeExpression(AsmParser &parser, Size &size,
                                          unsigned loops) {
  return SizeParser{parser, loops}.parseSum(size);
}

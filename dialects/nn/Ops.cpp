//===- Ops.cpp - Generated op classes and their assembly ------------------===//

#include "dialects/nn/OpSupport.h"
#include "dialects/nn/SizeSyntax.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// Names a word that is no clause of the op, where MLIR would only ask for `:`.
static ParseResult parseEndOfClauses(OpAsmParser &parser) {
  static constexpr auto kClauses = std::to_array<StringLiteral>(
      {"antialias", "ceil_mode", "count_pads", "cubic_coefficient", "dilations",
       "exclude_outside", "exclusive", "groups", "kind", "last", "log", "pads",
       "reverse", "smallest", "step", "strides"});
  SMLoc loc = parser.getCurrentLocation();
  StringRef word;
  if (failed(parser.parseOptionalKeyword(&word)))
    return parser.parseColon();
  InFlightDiagnostic error = parser.emitError(loc, "has no clause '")
                             << word << "'";
  if (std::optional<StringRef> meant = findSimilar(word, kClauses))
    error << "; did you mean '" << *meant << "'?";
  return error;
}

/// signature ::= `:` `(` tensor (`,` tensor)* `)` `->` tensor
/// tensor    ::= type (`as` layout)?
static ParseResult parseSignature(OpAsmParser &parser, ArrayAttr &layoutsAttr,
                                  Type &resultType,
                                  SmallVectorImpl<Type> &operandTypes) {
  Layouts layouts;
  auto parseTensor = [&](Type &type) -> ParseResult {
    RankedTensorType tensor;
    if (parser.parseType(tensor))
      return failure();
    type = tensor;
    if (failed(parser.parseOptionalKeyword("as"))) {
      layouts.push_back(Layout::plain(tensor.getRank()));
      return success();
    }
    LayoutAttr layout;
    if (parser.parseCustomAttributeWithFallback(layout))
      return failure();
    layouts.push_back(layout.getValue());
    // A plain layout is not stored, so the verifier could not check this.
    absl::StatusOr<Shape> shape =
        layout.getValue().logicalShape(tensor.getShape().vec());
    if (!shape.ok())
      return parser.emitError(parser.getNameLoc(), messageOf(shape.status()));
    return success();
  };
  if (parseEndOfClauses(parser) ||
      parser.parseCommaSeparatedList(
          AsmParser::Delimiter::Paren,
          [&] { return parseTensor(operandTypes.emplace_back()); }) ||
      parser.parseArrow() || parseTensor(resultType))
    return failure();
  layoutsAttr = makeLayoutsAttr(parser.getContext(), layouts);
  return success();
}

/// For an op with a fixed number of operands.
static ParseResult parseSignature(OpAsmParser &parser, ArrayAttr &layoutsAttr,
                                  Type &resultType,
                                  std::same_as<Type> auto &...operandTypes) {
  SmallVector<Type> types;
  if (parseSignature(parser, layoutsAttr, resultType, types))
    return failure();
  if (types.size() != sizeof...(operandTypes))
    return parser.emitError(parser.getNameLoc(), "expected ")
           << sizeof...(operandTypes) << " operand types, not " << types.size();
  const Type *next = types.begin();
  ((operandTypes = *next++), ...);
  return success();
}

static void printSignature(OpAsmPrinter &printer, Operation *op,
                           ArrayAttr layouts, Type resultType, auto...) {
  unsigned position = 0;
  auto printTensor = [&](Type type) {
    printer << type;
    auto layout = layouts ? cast<LayoutAttr>(layouts[position++]) : nullptr;
    if (layout && layout.getValue().rank() > 0) {
      printer << " as ";
      printer.printStrippedAttrOrType(layout);
    }
  };
  printer << ": (";
  llvm::interleaveComma(op->getOperandTypes(), printer, printTensor);
  printer << ") -> ";
  printTensor(resultType);
}

/// In an `oilist`, the generated parser would read `[1, 2]` as an `ArrayAttr`.
static ParseResult parseList(OpAsmParser &parser, DenseI64ArrayAttr &list) {
  return parser.parseCustomAttributeWithFallback(list, Type());
}

static void printList(OpAsmPrinter &printer, Operation *,
                      DenseI64ArrayAttr list) {
  printer.printStrippedAttrOrType(list);
}

/// size-list ::= affine-map | `[` size (`,` size)* `]`
///
/// Written whole, `#nn.sizes` would take the op's signature for its own type.
static ParseResult parseSizeList(OpAsmParser &parser, Attribute &attr) {
  if (failed(parser.parseOptionalLSquare()))
    return parser.parseAttribute(attr);
  Sizes sizes;
  if (parser.parseCommaSeparatedList(
          [&] { return parseSizeExpression(parser, sizes.emplace_back()); }))
    return failure();
  attr = SizesAttr::get(parser.getContext(), sizes);
  return parser.parseRSquare();
}

static void printSizeList(OpAsmPrinter &printer, Operation *, Attribute attr) {
  if (auto list = dyn_cast<SizesAttr>(attr))
    printer << toString(list.getValue().vec());
  else
    printer << attr;
}

/// An op's `axis` is always one of its first operand.
template <typename Op>
static absl::StatusOr<Sizes> askRuleOf(typename Op::Adaptor op,
                                       SizeQuery &query) {
  if constexpr (requires { op.getAxis(); })
    if (absl::Status status = checkAxis(op.getAxis(), query.shapes[0]);
        !status.ok())
      return status;
  return Op::inferSizes(op, query);
}

absl::StatusOr<Sizes> nn::askRule(Operation *op, SizeQuery &query) {
  return TypeSwitch<Operation *, absl::StatusOr<Sizes>>(op)
      .Case<
#define GET_OP_LIST
#include "relayout/dialects/nn/NNOps.cpp.inc"
          >([&](auto own) { return askRuleOf<decltype(own)>(own, query); })
      .Default([](Operation *) { return invalid("has no rule of size"); });
}

#define GET_OP_CLASSES
#include "relayout/dialects/nn/NNOps.cpp.inc"

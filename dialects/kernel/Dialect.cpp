//===- Dialect.cpp - The kernel dialect and its attributes ----------------===//

#include "dialects/kernel/Syntax.h"
#include "dialects/nn/AffineSizes.h"

#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/FoldInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

static ParseResult parseList(AsmParser &parser, SmallVector<int64_t> &list) {
  return parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
    return parser.parseInteger(list.emplace_back());
  });
}

static void printList(AsmPrinter &printer, ArrayRef<int64_t> list) {
  printer << '[';
  llvm::interleaveComma(list, printer);
  printer << ']';
}

#include "dialects/kernel/KernelDialect.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/kernel/KernelAttrs.cpp.inc"

namespace {
/// Keeps the constants of a stage within it.
struct KernelFoldInterface : DialectFoldInterface {
  using DialectFoldInterface::DialectFoldInterface;
  bool shouldMaterializeInto(Region *region) const final {
    return isa<StageOp>(region->getParentOp());
  }
};
} // namespace

void KernelDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "dialects/kernel/KernelAttrs.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "dialects/kernel/KernelOps.cpp.inc"
      >();
  addInterfaces<KernelFoldInterface>();
}

//===----------------------------------------------------------------------===//
// Linear indices and bounds
//===----------------------------------------------------------------------===//

/// More than any tensor's axes give, even when all are blocked and windowed,
/// and more than the open sizes of a model's inputs.
static constexpr unsigned kMaxLoops = 64, kMaxSymbols = 256;

llvm::hash_code relayout::hash_value(const Size &size) {
  return llvm::hash_value(llvm::bit_cast<int64_t>(getMagnitude(size)));
}

llvm::hash_code relayout::hash_value(const Sizes &sizes) {
  return llvm::hash_combine_range(sizes);
}

llvm::hash_code relayout::hash_value(const OpenLinear &linear) {
  return llvm::hash_combine(linear.offset, linear.strides);
}

llvm::hash_code relayout::hash_value(const OpenBound &bound) {
  return llvm::hash_combine(bound.index, bound.limit);
}

std::optional<OpenLinear> kernel::toLinear(AffineExpr expr) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return OpenLinear{constant.getValue(), {}};
  if (expr.isSymbolicOrConstant()) {
    std::optional<Size> size = toSize(expr, getSymbols(kMaxSymbols));
    return size ? std::optional(OpenLinear{*size, {}}) : std::nullopt;
  }
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return OpenLinear::variable(dim.getPosition());
  auto binary = cast<AffineBinaryOpExpr>(expr);
  std::optional<OpenLinear> lhs = toLinear(binary.getLHS());
  std::optional<OpenLinear> rhs = toLinear(binary.getRHS());
  if (lhs && rhs && expr.getKind() == AffineExprKind::Add)
    return *lhs + *rhs;
  if (lhs && rhs && expr.getKind() == AffineExprKind::Mul && rhs->isConstant())
    return *lhs * rhs->offset;
  return std::nullopt;
}

static OpenLinear trim(OpenLinear linear) {
  while (!linear.strides.empty() && linear.strides.back() == 0)
    linear.strides.pop_back();
  return linear;
}

LinearAttr LinearAttr::get(MLIRContext *context, OpenLinear linear) {
  return Base::get(context, trim(std::move(linear)));
}

BoundAttr BoundAttr::get(MLIRContext *context, OpenBound bound) {
  return Base::get(context,
                   OpenBound{trim(std::move(bound.index)), bound.limit});
}

template <typename Attr>
static auto getValues(ArrayAttr list) {
  std::vector<std::remove_cvref_t<decltype(Attr().getValue())>> values;
  if (list)
    for (Attr attr : list.getAsRange<Attr>())
      values.push_back(attr.getValue());
  return values;
}

template <typename Attr, typename T>
static ArrayAttr makeList(MLIRContext *context, ArrayRef<T> values) {
  return ArrayAttr::get(
      context, llvm::map_to_vector(values, [&](const T &value) -> Attribute {
        return Attr::get(context, value);
      }));
}

std::vector<OpenLinear> kernel::getLinears(ArrayAttr attr) {
  return getValues<LinearAttr>(attr);
}

std::vector<OpenBound> kernel::getBounds(ArrayAttr attr) {
  return getValues<BoundAttr>(attr);
}

ArrayAttr kernel::toAttr(MLIRContext *context, ArrayRef<OpenLinear> indices) {
  return makeList<LinearAttr>(context, indices);
}

ArrayAttr kernel::toAttr(MLIRContext *context, ArrayRef<OpenBound> bounds) {
  return bounds.empty() ? ArrayAttr() : makeList<BoundAttr>(context, bounds);
}

//===----------------------------------------------------------------------===//
// Their assembly
//===----------------------------------------------------------------------===//

static ParseResult parseLinear(AsmParser &parser, OpenLinear &linear) {
  SmallVector<std::pair<StringRef, AffineExpr>> names;
  Builder &builder = parser.getBuilder();
  for (unsigned loop = 0; loop < kMaxLoops; ++loop)
    names.emplace_back(builder.getStringAttr("i" + Twine(loop)),
                       builder.getAffineDimExpr(loop));
  for (unsigned symbol = 0; symbol < kMaxSymbols; ++symbol)
    names.emplace_back(builder.getStringAttr("s" + Twine(symbol)),
                       builder.getAffineSymbolExpr(symbol));
  SMLoc loc = parser.getCurrentLocation();
  AffineExpr expr;
  if (parser.parseAffineExpr(names, expr))
    return failure();
  std::optional<OpenLinear> parsed = toLinear(expr);
  if (!parsed)
    return parser.emitError(loc, "an index must be linear in the loops");
  linear = *parsed;
  return success();
}

static ParseResult parseSize(AsmParser &parser, Size &size) {
  SMLoc loc = parser.getCurrentLocation();
  OpenLinear linear;
  if (parseLinear(parser, linear))
    return failure();
  if (!linear.isConstant())
    return parser.emitError(loc, "a size must not depend on a loop");
  size = linear.offset;
  return success();
}

static void printLinear(AsmPrinter &printer, const OpenLinear &linear) {
  bool isFirst = true;
  // Prints the sign, and returns the rest.
  auto printSign = [&](const Size &value) {
    bool isNegative = getMagnitude(value) < 0;
    if (std::exchange(isFirst, false))
      printer << (isNegative ? "-" : "");
    else
      printer << (isNegative ? " - " : " + ");
    std::string text = (isNegative ? -value : value).str();
    bool isProduct = !StringRef(text).contains("floordiv") &&
                     text.find_first_of("+-") == std::string::npos;
    return isProduct ? text : "(" + text + ")";
  };
  for (auto [loop, stride] : llvm::enumerate(linear.strides)) {
    if (stride == 0)
      continue;
    if (std::string factor = printSign(stride); factor != "1")
      printer << factor << " * ";
    printer << 'i' << loop;
  }
  if (isFirst) {
    printer << linear.offset.str();
  } else if (linear.offset != 0) {
    std::string rest = printSign(linear.offset);
    printer << rest;
  }
}

static ParseResult parseBound(AsmParser &parser, OpenBound &bound) {
  SMLoc loc = parser.getCurrentLocation();
  int64_t least = 0;
  if (parser.parseInteger(least))
    return failure();
  if (least != 0)
    return parser.emitError(loc, "a bound must start with '0 <='");
  return failure(parser.parseLess() || parser.parseEqual() ||
                 parseLinear(parser, bound.index) || parser.parseLess() ||
                 parseSize(parser, bound.limit));
}

static void printBound(AsmPrinter &printer, const OpenBound &bound) {
  printer << "0 <= ";
  printLinear(printer, bound.index);
  printer << " < " << bound.limit.str();
}

Attribute LinearAttr::parse(AsmParser &parser, Type) {
  OpenLinear linear;
  if (parser.parseLess() || parseLinear(parser, linear) ||
      parser.parseGreater())
    return {};
  return get(parser.getContext(), linear);
}

void LinearAttr::print(AsmPrinter &printer) const {
  printer << '<';
  printLinear(printer, getValue());
  printer << '>';
}

// MLIR matches the angle brackets within a dialect's attribute, so one that
// stands alone cannot be written as an op writes it.
Attribute BoundAttr::parse(AsmParser &parser, Type) {
  OpenBound bound;
  if (parser.parseLess() || parseLinear(parser, bound.index) ||
      parser.parseKeyword("below") || parseSize(parser, bound.limit) ||
      parser.parseGreater())
    return {};
  return get(parser.getContext(), bound);
}

void BoundAttr::print(AsmPrinter &printer) const {
  printer << '<';
  printLinear(printer, getValue().index);
  printer << " below " << getValue().limit.str() << '>';
}

ParseResult kernel::parseExtents(AsmParser &parser, ExtentsAttr &extents) {
  Sizes sizes;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
        return parseSize(parser, sizes.emplace_back());
      }))
    return failure();
  extents = ExtentsAttr::get(parser.getContext(), sizes);
  return success();
}

void kernel::printExtents(AsmPrinter &printer, Operation *,
                          ExtentsAttr extents) {
  printer << toString(extents.getValue());
}

Attribute ExtentsAttr::parse(AsmParser &parser, Type) {
  ExtentsAttr extents;
  if (parser.parseLess() || parseExtents(parser, extents) ||
      parser.parseGreater())
    return {};
  return extents;
}

void ExtentsAttr::print(AsmPrinter &printer) const {
  printer << '<' << toString(getValue()) << '>';
}

template <typename T>
static ParseResult parseEach(AsmParser &parser, ArrayAttr &list,
                             ParseResult (*parseOne)(AsmParser &, T &)) {
  std::vector<T> values;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
        return parseOne(parser, values.emplace_back());
      }))
    return failure();
  list = toAttr(parser.getContext(), values);
  return success();
}

template <typename T>
static void printEach(AsmPrinter &printer, const std::vector<T> &values,
                      void (*printOne)(AsmPrinter &, const T &)) {
  printer << '[';
  llvm::interleaveComma(values, printer,
                        [&](const T &value) { printOne(printer, value); });
  printer << ']';
}

ParseResult kernel::parseIndices(AsmParser &parser, ArrayAttr &indices) {
  return parseEach(parser, indices, parseLinear);
}

void kernel::printIndices(AsmPrinter &printer, Operation *, ArrayAttr indices) {
  printEach(printer, getLinears(indices), printLinear);
}

ParseResult kernel::parseBounds(AsmParser &parser, ArrayAttr &bounds) {
  return parseEach(parser, bounds, parseBound);
}

void kernel::printBounds(AsmPrinter &printer, Operation *, ArrayAttr bounds) {
  printEach(printer, getBounds(bounds), printBound);
}

ParseResult kernel::parseFillAndType(AsmParser &parser, TypedAttr &fill,
                                     Type &type) {
  if (parser.parseOptionalKeyword("else"))
    return parser.parseColonType(type);
  if (parser.parseAttribute(fill))
    return failure();
  type = fill.getType();
  return success();
}

void kernel::printFillAndType(AsmPrinter &printer, Operation *, TypedAttr fill,
                              Type type) {
  if (fill)
    printer << "else " << fill;
  else
    printer << ": " << type;
}

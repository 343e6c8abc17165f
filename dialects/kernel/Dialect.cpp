//===- Dialect.cpp - The kernel dialect and its attributes ----------------===//

#include "dialects/kernel/Syntax.h"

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
#include "dialects/kernel/KernelEnums.cpp.inc"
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

std::optional<Linear> kernel::toLinear(AffineExpr expr) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return Linear{constant.getValue(), {}};
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return Linear::variable(dim.getPosition());
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  std::optional<Linear> lhs = binary ? toLinear(binary.getLHS()) : std::nullopt;
  std::optional<Linear> rhs = binary ? toLinear(binary.getRHS()) : std::nullopt;
  if (lhs && rhs && expr.getKind() == AffineExprKind::Add)
    return *lhs + *rhs;
  if (lhs && rhs && expr.getKind() == AffineExprKind::Mul && rhs->isConstant())
    return *lhs * rhs->offset;
  return std::nullopt;
}

LinearAttr LinearAttr::get(MLIRContext *context, const Linear &linear) {
  ArrayRef<int64_t> strides = linear.strides;
  while (!strides.empty() && strides.back() == 0)
    strides = strides.drop_back();
  return get(context, linear.offset, strides);
}

Linear LinearAttr::getValue() const { return {getOffset(), getStrides()}; }

BoundAttr BoundAttr::get(MLIRContext *context, const Bound &bound) {
  return get(context, LinearAttr::get(context, bound.index), bound.limit);
}

Bound BoundAttr::getValue() const {
  return {getIndex().getValue(), getLimit()};
}

template <typename Attr>
static auto getValues(ArrayAttr list) {
  std::vector<decltype(Attr().getValue())> values;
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

std::vector<Linear> kernel::getLinears(ArrayAttr attr) {
  return getValues<LinearAttr>(attr);
}

std::vector<Bound> kernel::getBounds(ArrayAttr attr) {
  return getValues<BoundAttr>(attr);
}

ArrayAttr kernel::toAttr(MLIRContext *context, ArrayRef<Linear> indices) {
  return makeList<LinearAttr>(context, indices);
}

ArrayAttr kernel::toAttr(MLIRContext *context, ArrayRef<Bound> bounds) {
  return bounds.empty() ? ArrayAttr() : makeList<BoundAttr>(context, bounds);
}

//===----------------------------------------------------------------------===//
// Their assembly
//===----------------------------------------------------------------------===//

static ParseResult parseLinear(AsmParser &parser, Linear &linear) {
  // More than any tensor's axes give, even when all are blocked and windowed.
  constexpr unsigned kMaxLoops = 64;
  SmallVector<std::pair<StringRef, AffineExpr>> loops;
  Builder &builder = parser.getBuilder();
  for (unsigned loop = 0; loop < kMaxLoops; ++loop)
    loops.emplace_back(builder.getStringAttr("i" + Twine(loop)),
                       builder.getAffineDimExpr(loop));
  SMLoc loc = parser.getCurrentLocation();
  AffineExpr expr;
  if (parser.parseAffineExpr(loops, expr))
    return failure();
  std::optional<Linear> parsed = toLinear(expr);
  if (!parsed)
    return parser.emitError(loc, "an index must be linear in the loops");
  linear = *parsed;
  return success();
}

static void printLinear(AsmPrinter &printer, const Linear &linear) {
  bool isFirst = true;
  auto printSign = [&](int64_t value) {
    if (std::exchange(isFirst, false))
      printer << (value < 0 ? "-" : "");
    else
      printer << (value < 0 ? " - " : " + ");
  };
  for (auto [loop, stride] : llvm::enumerate(linear.strides)) {
    if (!stride)
      continue;
    printSign(stride);
    if (std::abs(stride) != 1)
      printer << std::abs(stride) << " * ";
    printer << 'i' << loop;
  }
  if (linear.offset || isFirst) {
    printSign(linear.offset);
    printer << std::abs(linear.offset);
  }
}

static ParseResult parseBound(AsmParser &parser, Bound &bound) {
  SMLoc loc = parser.getCurrentLocation();
  int64_t least = 0;
  if (parser.parseInteger(least))
    return failure();
  if (least != 0)
    return parser.emitError(loc, "a bound must start with '0 <='");
  return failure(parser.parseLess() || parser.parseEqual() ||
                 parseLinear(parser, bound.index) || parser.parseLess() ||
                 parser.parseInteger(bound.limit));
}

static void printBound(AsmPrinter &printer, const Bound &bound) {
  printer << "0 <= ";
  printLinear(printer, bound.index);
  printer << " < " << bound.limit;
}

Attribute LinearAttr::parse(AsmParser &parser, Type) {
  Linear linear;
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
  Bound bound{};
  if (parser.parseLess() || parseLinear(parser, bound.index) ||
      parser.parseKeyword("below") || parser.parseInteger(bound.limit) ||
      parser.parseGreater())
    return {};
  return get(parser.getContext(), bound);
}

void BoundAttr::print(AsmPrinter &printer) const {
  printer << '<';
  printLinear(printer, getIndex().getValue());
  printer << " below " << getLimit() << '>';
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

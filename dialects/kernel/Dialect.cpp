//===- Dialect.cpp - The kernel dialect, its attributes and its assembly --===//

#include "dialects/kernel/Kernel.h"
#include "dialects/nn/AffineSizes.h"
#include "dialects/nn/SizeSyntax.h"
#include "lib/machine/DotInstructions.h"

#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/FoldInterfaces.h"
#include "mlir/Interfaces/FunctionImplementation.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/InterleavedRange.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

//===----------------------------------------------------------------------===//
// Linear indices and bounds
//===----------------------------------------------------------------------===//

/// More than any tensor's axes give, even when all are blocked and windowed.
static constexpr unsigned kMaxLoops = 64;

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
// The assembly of attributes
//===----------------------------------------------------------------------===//

static ParseResult parseLinear(AsmParser &parser, OpenLinear &linear) {
  SMLoc loc = parser.getCurrentLocation();
  Size whole;
  if (parseSizeExpression(parser, whole, kMaxLoops))
    return failure();
  linear = {whole.getConstantPart(), {}};
  for (Size::Term term : whole.getTerms()) {
    auto isLoop = [](const Size::Factor &factor) {
      return !factor.call && factor.symbol >= kMaxSymbols;
    };
    std::optional<unsigned> loop;
    if (auto own = llvm::find_if(term.factors, isLoop);
        own != term.factors.end()) {
      loop = own->symbol - kMaxSymbols;
      term.factors.erase(own);
    }
    Size rest = Size::collect({std::move(term)});
    if (rest.countSymbols() > kMaxSymbols)
      return parser.emitError(loc, "an index must be linear in the loops");
    if (loop)
      linear.set(*loop, linear[*loop] + rest);
    else
      linear.offset += rest;
  }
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

/// `[a, b]`, with the functions for one entry.
template <typename List, typename Parse>
static ParseResult parseEach(AsmParser &parser, List &list, Parse parseOne) {
  return parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
    return parseOne(parser, list.emplace_back());
  });
}

template <typename List, typename Print>
static void printEach(AsmPrinter &printer, const List &list, Print printOne) {
  printer << '[';
  llvm::interleaveComma(list, printer,
                        std::bind_front(printOne, std::ref(printer)));
  printer << ']';
}

static ParseResult parseList(AsmParser &parser, SmallVector<int64_t> &list) {
  return parseEach(parser, list,
                   std::mem_fn(&AsmParser::parseInteger<int64_t>));
}

static void printList(AsmPrinter &printer, ArrayRef<int64_t> list) {
  printer << llvm::interleaved_array(list);
}

static ParseResult parseGpuKind(AsmParser &parser, GpuChoice::Kind &kind) {
  StringRef name;
  std::ignore = parser.parseOptionalKeyword(&name);
  std::optional<GpuChoice::Kind> known = GpuChoice::findKind(name);
  if (!known)
    return parser.emitError(parser.getNameLoc(),
                            "expected product, window or team");
  kind = *known;
  return success();
}

static void printGpuKind(AsmPrinter &printer, GpuChoice::Kind kind) {
  printer << GpuChoice::getName(kind);
}

/// `[4, s0 * s1]`.
static ParseResult parseSizes(AsmParser &parser, Sizes &sizes) {
  return parseEach(parser, sizes, parseSize);
}

static void printSizes(AsmPrinter &printer, const Sizes &sizes) {
  printer << toString(sizes);
}

// MLIR matches the angle brackets within a dialect's attribute, so a bound that
// stands alone cannot be written as an op writes it.
static ParseResult parseBelow(AsmParser &parser, OpenBound &bound) {
  return failure(parseLinear(parser, bound.index) ||
                 parser.parseKeyword("below") ||
                 parseSize(parser, bound.limit));
}

static void printBelow(AsmPrinter &printer, const OpenBound &bound) {
  printLinear(printer, bound.index);
  printer << " below " << bound.limit.str();
}

//===----------------------------------------------------------------------===//
// The assembly of ops
//===----------------------------------------------------------------------===//

static ParseResult parseExtents(AsmParser &parser, ExtentsAttr &extents) {
  Sizes sizes;
  if (parseSizes(parser, sizes))
    return failure();
  extents = ExtentsAttr::get(parser.getContext(), sizes);
  return success();
}

static void printExtents(AsmPrinter &printer, Operation *,
                         ExtentsAttr extents) {
  printSizes(printer, extents.getValue());
}

template <typename T>
static ParseResult parseArray(AsmParser &parser, ArrayAttr &array,
                              ParseResult (*parseOne)(AsmParser &, T &)) {
  std::vector<T> values;
  if (parseEach(parser, values, parseOne))
    return failure();
  array = toAttr(parser.getContext(), values);
  return success();
}

/// `[i0, 2 * i1 + i2]`.
static ParseResult parseIndices(AsmParser &parser, ArrayAttr &indices) {
  return parseArray(parser, indices, parseLinear);
}

static void printIndices(AsmPrinter &printer, Operation *, ArrayAttr indices) {
  printEach(printer, getLinears(indices), printLinear);
}

/// `[0 <= i0 - 1 < 56, 0 <= i1 < 3]`.
static ParseResult parseBounds(AsmParser &parser, ArrayAttr &bounds) {
  return parseArray(parser, bounds, parseBound);
}

static void printBounds(AsmPrinter &printer, Operation *, ArrayAttr bounds) {
  printEach(printer, getBounds(bounds), printBound);
}

/// `else 0.0 : f32`, or `: f32` alone.
static ParseResult parseFillAndType(AsmParser &parser, TypedAttr &fill,
                                    Type &type) {
  if (parser.parseOptionalKeyword("else"))
    return parser.parseColonType(type);
  if (parser.parseAttribute(fill))
    return failure();
  type = fill.getType();
  return success();
}

static void printFillAndType(AsmPrinter &printer, Operation *, TypedAttr fill,
                             Type type) {
  if (fill)
    printer << "else " << fill;
  else
    printer << ": " << type;
}

/// `vpdpbusd`, for its place in the table of dot instructions.
static ParseResult parseInstruction(AsmParser &parser, IntegerAttr &number) {
  SMLoc loc = parser.getCurrentLocation();
  StringRef name;
  if (parser.parseKeyword(&name))
    return failure();
  const DotInstruction *dot = DotInstruction::find(name);
  if (!dot)
    return parser.emitError(loc, "no dot instruction is called ") << name;
  number = parser.getBuilder().getI32IntegerAttr(dot->getNumber());
  return success();
}

static void printInstruction(AsmPrinter &printer, DotOp op, IntegerAttr) {
  printer << op.getInstruction().name;
}

ParseResult ReduceOp::parse(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::Argument> accumulators;
  SmallVector<OpAsmParser::UnresolvedOperand> inits;
  if (parseExtents(parser, state.getOrAddProperties<Properties>().extents) ||
      parser.parseKeyword("with") ||
      parser.parseAssignmentList(accumulators, inits) || parser.parseArrow() ||
      parser.parseTypeList(state.types) ||
      parser.resolveOperands(inits, state.types, parser.getNameLoc(),
                             state.operands))
    return failure();
  for (auto [accumulator, type] : llvm::zip(accumulators, state.types))
    accumulator.type = type;
  return failure(parser.parseRegion(*state.addRegion(), accumulators) ||
                 parser.parseOptionalAttrDict(state.attributes));
}

void ReduceOp::print(OpAsmPrinter &printer) {
  printer << ' ';
  printExtents(printer, *this, getExtentsAttr());
  printer << " with (";
  llvm::interleaveComma(llvm::zip(getBody()->getArguments(), getInits()),
                        printer, [&](auto pair) {
                          printer << std::get<0>(pair) << " = "
                                  << std::get<1>(pair);
                        });
  printer << ") -> " << getResultTypes() << ' ';
  printer.printRegion(getRegion(), /*printEntryBlockArgs=*/false);
  printer.printOptionalAttrDict((*this)->getAttrs(), {getExtentsAttrName()});
}

ParseResult TilesOp::parse(OpAsmParser &parser, OperationState &state) {
  auto &properties = state.getOrAddProperties<Properties>();
  SmallVector<OpAsmParser::Argument> arguments;
  SmallVector<OpAsmParser::UnresolvedOperand> sizes;
  Type index = parser.getBuilder().getIndexType();
  if (parser.parseArgumentList(arguments, OpAsmParser::Delimiter::Paren) ||
      parser.parseKeyword("below") || parseExtents(parser, properties.counts) ||
      (succeeded(parser.parseOptionalKeyword("sizes")) &&
       (parser.parseOperandList(sizes, OpAsmParser::Delimiter::Paren) ||
        parser.resolveOperands(sizes, index, state.operands) ||
        parser.parseKeyword("typical") ||
        parser.parseCustomAttributeWithFallback(properties.typical))) ||
      parser.parseKeyword("slot") ||
      parser.parseArgument(arguments.emplace_back()))
    return failure();
  for (OpAsmParser::Argument &argument : arguments)
    argument.type = index;
  return failure(parser.parseRegion(*state.addRegion(), arguments) ||
                 parser.parseOptionalAttrDict(state.attributes));
}

void TilesOp::print(OpAsmPrinter &printer) {
  printer << " (" << ValueRange(getIndices()) << ") below ";
  printExtents(printer, *this, getCountsAttr());
  if (!getSizes().empty()) {
    printer << " sizes(" << getSizes() << ") typical ";
    printer.printStrippedAttrOrType(getTypicalAttr());
  }
  printer << " slot " << getSlot() << ' ';
  printer.printRegion(getRegion(), /*printEntryBlockArgs=*/false);
  printer.printOptionalAttrDict((*this)->getAttrs(), getAttributeNames());
}

ParseResult KernelOp::parse(OpAsmParser &parser, OperationState &state) {
  return function_interface_impl::parseFunctionOp(
      parser, state, /*allowVariadic=*/false,
      getFunctionTypeAttrName(state.name),
      [](Builder &builder, ArrayRef<Type> arguments, ArrayRef<Type> results,
         auto &&...) { return builder.getFunctionType(arguments, results); },
      getArgAttrsAttrName(state.name), getResAttrsAttrName(state.name));
}

void KernelOp::print(OpAsmPrinter &printer) {
  function_interface_impl::printFunctionOp(
      printer, *this, /*isVariadic=*/false, getFunctionTypeAttrName(),
      getArgAttrsAttrName(), getResAttrsAttrName());
}

//===----------------------------------------------------------------------===//
// The dialect
//===----------------------------------------------------------------------===//

#include "dialects/kernel/KernelDialect.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/kernel/KernelAttrs.cpp.inc"
#define GET_OP_CLASSES
#include "dialects/kernel/KernelOps.cpp.inc"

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

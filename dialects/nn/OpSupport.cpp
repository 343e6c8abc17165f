//===- OpSupport.cpp - What all nn ops share ------------------------------===//

#include "dialects/nn/OpSupport.h"

#include "dialects/nn/Constants.h"
#include "dialects/nn/TypicalShapes.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

Value nn::getValueAt(Operation *op, unsigned position) {
  unsigned operands = op->getNumOperands();
  return position < operands ? op->getOperand(position)
                             : op->getResult(position - operands);
}

/// An op of another dialect may take a number or a buffer beside its tensors.
static bool hasAxes(Value value) {
  return isa<RankedTensorType>(value.getType());
}

static Shape getShapeOrNone(Value value) {
  return hasAxes(value) ? getShape(value) : Shape();
}

bool nn::describesTypes(Operation *op, const Layouts &layouts) {
  if (layouts.size() != op->getNumOperands() + op->getNumResults())
    return false;
  return llvm::all_of(llvm::enumerate(layouts), [&](auto entry) {
    return entry.value()
        .logicalShape(getShapeOrNone(getValueAt(op, entry.index())))
        .ok();
  });
}

Layout nn::getOperandLayout(Operation *op, unsigned index) {
  return cast<LayoutOpInterface>(op).getLayouts()[index];
}

Shape nn::getOperandShape(Operation *op, unsigned index) {
  return *getOperandLayout(op, index).logicalShape(
      getShape(op->getOperand(index)));
}

Layout nn::getResultLayout(Operation *op) {
  return cast<LayoutOpInterface>(op).getLayouts().back();
}

Shape nn::getResultShape(Operation *op) {
  return *getResultLayout(op).logicalShape(getShape(op->getResults().back()));
}

std::vector<Shape> nn::getLogicalShapes(Operation *op) {
  std::vector<Shape> shapes;
  for (const Layout &layout : cast<LayoutOpInterface>(op).getLayouts())
    shapes.push_back(
        *layout.logicalShape(getShapeOrNone(getValueAt(op, shapes.size()))));
  return shapes;
}

std::optional<Layout> nn::getProducedLayout(Value value) {
  auto producer = value.getDefiningOp<LayoutOpInterface>();
  if (!producer)
    return std::nullopt;
  // The producer may not have been verified yet.
  Layouts layouts = producer.getLayouts();
  size_t position =
      producer->getNumOperands() + cast<OpResult>(value).getResultNumber();
  if (position >= layouts.size() || !hasAxes(value) ||
      (!isNNOp(producer) && !describesTypes(producer, layouts)))
    return std::nullopt;
  return layouts[position];
}

static bool isImplied(const Layout &layout) {
  return layout.isPlain() && !hasGroupAxis(layout);
}

bool nn::hasPlainLayouts(Operation *op) {
  return llvm::all_of(cast<LayoutOpInterface>(op).getLayouts(), isImplied);
}

bool nn::holdsBytes(Value value) {
  return getElementTypeOrSelf(value).isInteger(8);
}

bool nn::holdsShortFloats(Value value) {
  return isa<Float16Type, BFloat16Type>(getElementTypeOrSelf(value));
}

bool nn::holdsNarrowIntegers(Value value) {
  return holdsBytes(value) || getElementTypeOrSelf(value).isInteger(16);
}

Type nn::getProductType(ValueRange operands) {
  return holdsNarrowIntegers(operands[0])
             ? IntegerType::get(operands[0].getContext(), 32)
             : getElementTypeOrSelf(operands[0]);
}

bool nn::onlyMovesElements(Operation *op) {
  if (auto scatter = dyn_cast<ScatterOp>(op))
    return scatter.getKind() == ScatterKind::Replace;
  return (op->hasTrait<Sized>() && !isa<ArgTopKOp>(op)) ||
         isa<BroadcastOp, CastOp, ConcatOp, GatherOp, LayoutTransformOp, PadOp,
             ReshapeOp, SelectOp, ShuffleOp, SliceOp, TakeAlongOp, TransposeOp>(
             op);
}

double nn::getIdentity(ReduceKind kind, Type type) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (kind != ReduceKind::Min && kind != ReduceKind::Max)
    return 0;
  bool isMin = kind == ReduceKind::Min;
  if (type.isInteger(1))
    return isMin;
  if (type.isInteger(8))
    return static_cast<double>(isMin ? getByteRange(type).second
                                     : getByteRange(type).first);
  return isMin ? kInfinity : -kInfinity;
}

bool nn::allowsDoubleBlocks(Operation *op, const Layouts &layouts) {
  for (auto [position, layout] : llvm::enumerate(layouts))
    if (layout.hasDoubleBlocks() && !isa<LayoutTransformOp>(op) &&
        !(isa<ConvOp, MatMulOp>(op) && position == 1))
      return false;
  return true;
}

OperandRange nn::getDataOperands(Operation *op) {
  return op->hasTrait<Sized>() ? op->getOperands().take_front(!isa<IotaOp>(op))
                               : op->getOperands();
}

Workload nn::makeWorkload(Operation *op, Workload::Kind kind) {
  Workload workload;
  workload.kind = kind;
  workload.name = op->getName().getStringRef();
  workload.op = op;
  for (const Layout &layout : cast<LayoutOpInterface>(op).getLayouts()) {
    Value value = getValueAt(op, workload.shapes.size());
    workload.shapes.push_back(hasAxes(value)
                                  ? *layout.logicalShape(getTypicalShape(value))
                                  : Shape());
    workload.types.push_back(
        getElementType(value.getType()).value_or(ElementType::F32));
  }
  // What only gives sizes costs nothing.
  if (op->hasTrait<Sized>())
    for (Shape &shape : MutableArrayRef(workload.shapes)
                            .drop_front(getDataOperands(op).size())
                            .drop_back())
      llvm::fill(shape, 1);
  return workload;
}

ArrayAttr nn::makeLayoutsAttr(MLIRContext *context, const Layouts &layouts) {
  if (llvm::all_of(layouts, isImplied))
    return {};
  return ArrayAttr::get(context,
                        llvm::map_to_vector(layouts, [&](const Layout &layout) {
                          return Attribute(LayoutAttr::get(context, layout));
                        }));
}

Layouts nn::readLayouts(Operation *op, ArrayAttr attr) {
  Layouts layouts;
  layouts.reserve(op->getNumOperands() + 1);
  if (attr) {
    for (auto layout : attr.getAsRange<LayoutAttr>())
      layouts.push_back(layout.getValue());
    return layouts;
  }
  for (unsigned i = 0; i <= op->getNumOperands(); ++i)
    layouts.push_back(Layout::plain(static_cast<int>(
        cast<ShapedType>(getValueAt(op, i).getType()).getRank())));
  return layouts;
}

void nn::retypeResult(Operation *op, const Layout &layout) {
  Value result = op->getResult(0);
  result.setType(RankedTensorType::get(layout.physicalShape(getResultShape(op)),
                                       getElementTypeOrSelf(result)));
}

static absl::Status checkLimits(const Shape &shape) {
  if (shape.size() > Layout::kMaxRank)
    return invalid("shape ", toString(shape), " has more than ",
                   Layout::kMaxRank, " axes");
  if (llvm::any_of(shape, [](int64_t n) { return n < 0 && n != kDynamic; }))
    return invalid("shape ", toString(shape), " has a negative size");
  if (!isWithinLimit(shape))
    return invalid("shape ", toString(shape), " has more than ", kMaxElements,
                   " elements");
  return absl::OkStatus();
}

static absl::StatusOr<Shape>
inferPhysicalShape(ValueRange operands, ArrayAttr layouts, SizeRule rule) {
  if (operands.empty())
    return invalid("needs an operand");
  if (layouts && layouts.size() != operands.size() + 1)
    return invalid("needs ", operands.size() + 1, " layouts, but has ",
                   layouts.size());
  SmallVector<Shape> shapes;
  for (auto [index, operand] : llvm::enumerate(operands)) {
    if (!isa<RankedTensorType>(operand.getType()))
      return invalid("operand #", index, " must be a ranked tensor");
    absl::StatusOr<Shape> shape = getShape(operand);
    if (layouts)
      shape = cast<LayoutAttr>(layouts[index]).getValue().logicalShape(*shape);
    absl::Status status = shape.ok() ? checkLimits(*shape) : shape.status();
    if (!status.ok())
      return invalid("operand #", index, ": ", status.message());
    shapes.push_back(*std::move(shape));
  }

  absl::StatusOr<Shape> result = inferShape(shapes, rule);
  if (!result.ok())
    return result;
  if (absl::Status status = checkLimits(*result); !status.ok())
    return invalid("result ", status.message());
  if (!layouts)
    return result;
  const Layout &layout = cast<LayoutAttr>(layouts.getValue().back()).getValue();
  std::optional<Layout> fitted = layout.fitTo(*result);
  if (fitted != layout)
    return invalid("result layout <", layout.str(),
                   "> does not fit logical shape ", toString(*result),
                   fitted ? "; expected <" + fitted->str() + ">" : "");
  return layout.physicalShape(*result);
}

LogicalResult nn::inferResultType(std::optional<Location> loc, StringRef opName,
                                  ValueRange operands, ArrayAttr layouts,
                                  SizeRule rule,
                                  function_ref<Type()> inferElementType,
                                  SmallVectorImpl<Type> &types) {
  absl::StatusOr<Shape> shape = inferPhysicalShape(operands, layouts, rule);
  if (!shape.ok())
    return emitOptionalError(loc, "'", opName, "' op ",
                             messageOf(shape.status()));
  Type elementType = inferElementType();
  if (!elementType.isIntOrFloat())
    return emitOptionalError(loc, "'", opName, "' op cannot give elements of ",
                             elementType);
  types.push_back(RankedTensorType::get(*shape, elementType));
  return success();
}

Type nn::inferType(Operation *op, ValueRange operands,
                   std::optional<Location> loc) {
  SmallVector<Type, 1> types;
  if (failed(cast<InferTypeOpInterface>(op).inferReturnTypes(
          op->getContext(), loc, operands, op->getRawDictionaryAttrs(),
          op->getPropertiesStorage(), op->getRegions(), types)))
    return nullptr;
  return types[0];
}

static LogicalResult verifyElementTypes(Operation *op) {
  // A condition and a list of indices have types of their own.
  SmallVector<Value> data = getDataOperands(op);
  if (isa<SelectOp>(op))
    data.erase(data.begin());
  if (isa<GatherOp, QuantizeOp, TakeAlongOp>(op))
    data.pop_back();
  if (isa<DequantizeOp, ScatterOp>(op))
    data.erase(data.begin() + 1);
  if (isa<PackedMatMulOp>(op))
    return success();
  if (isProductOp(op) &&
      (llvm::all_of(data, holdsBytes) ||
       (getElementTypeOrSelf(data[0]).isF32() && holdsShortFloats(data[1]))))
    return success();
  for (Value operand : data)
    if (getElementTypeOrSelf(operand) != getElementTypeOrSelf(data.front()))
      return op->emitOpError("mixes element types ")
             << getElementTypeOrSelf(data.front()) << " and "
             << getElementTypeOrSelf(operand);
  return success();
}

/// See `removeEmptyOps`.
static LogicalResult verifyNotEmpty(Operation *op) {
  if (isa<DynamicReshapeOp>(op))
    return success();
  for (auto [index, operand] : llvm::enumerate(getDataOperands(op)))
    if (isEmpty(operand))
      return op->emitOpError("operand #")
             << index << ": shape " << toString(getShape(operand))
             << " has no elements";
  if (Value result = op->getResult(0); isEmpty(result))
    return op->emitOpError("result shape ")
           << toString(getShape(result)) << " has no elements";
  return success();
}

LogicalResult nn::verifyOp(Operation *op) {
  if (failed(verifyNotEmpty(op)) || failed(verifyElementTypes(op)))
    return failure();
  Type inferred = inferType(op, op->getOperands(), op->getLoc());
  if (!inferred)
    return failure();
  if (inferred != op->getResult(0).getType())
    return op->emitOpError("result type ")
           << op->getResult(0).getType() << " should be " << inferred;

  auto layoutOp = cast<LayoutOpInterface>(op);
  Layouts layouts = layoutOp.getLayouts();
  for (auto [index, operand] : llvm::enumerate(op->getOperands())) {
    std::optional<Layout> produced = getProducedLayout(operand);
    if (produced && produced != layouts[index])
      return op->emitOpError("reads operand #")
             << index << " as <" << layouts[index].str()
             << ">, but it is produced as <" << produced->str() << ">";
  }
  if (llvm::all_of(layouts, isImplied) ||
      (allowsDoubleBlocks(op, layouts) && layoutOp.supportsLayouts(layouts)))
    return success();
  InFlightDiagnostic error = op->emitOpError("cannot work in layouts");
  for (const Layout &layout : layouts)
    error << " <" << layout.str() << ">";
  return error;
}

std::optional<StringRef> nn::findSimilar(StringRef word,
                                         ArrayRef<StringLiteral> words) {
  constexpr unsigned kMaxEdits = 2;
  auto distance = [&](StringRef other) { return word.edit_distance(other); };
  StringRef nearest = std::ranges::min(words, {}, distance);
  if (nearest == word || distance(nearest) > kMaxEdits)
    return std::nullopt;
  return nearest;
}

absl::Status nn::checkAxis(int64_t axis, const Shape &shape) {
  if (axis < 0 || axis >= std::ssize(shape))
    return invalid("axis (", axis, ") is not one of shape ", toString(shape));
  return absl::OkStatus();
}

absl::Status nn::checkChannels(const Shape &input, int64_t groups) {
  if (input.size() < 2 || input[kChannelAxis] == kDynamic)
    return invalid("input ", toString(input), " must have static channels");
  if (groups < 1 || input[kChannelAxis] % groups != 0)
    return invalid("groups (", groups, ") must divide input channels (",
                   input[kChannelAxis], ")");
  return absl::OkStatus();
}

std::optional<Layouts> nn::inferUniformLayouts(Operation *op,
                                               const Layout &layout) {
  Layouts layouts;
  for (const Shape &shape : getLogicalShapes(op)) {
    std::optional<Layout> fitted =
        shape.empty() ? Layout() : layout.fitTo(shape);
    if (!fitted)
      return std::nullopt;
    layouts.push_back(*fitted);
  }
  return layouts;
}

std::optional<Layouts>
nn::inferLayoutsKeeping(Operation *op, const Layout &layout, int64_t axis) {
  if (layout.isBlocked(axis))
    return std::nullopt;
  return inferUniformLayouts(op, layout);
}

std::optional<Layouts> nn::inferPlainLayouts(Operation *op,
                                             const Layout &layout) {
  if (!layout.isPlain())
    return std::nullopt;
  Layouts layouts;
  for (const Shape &shape : getLogicalShapes(op))
    layouts.push_back(Layout::plain(std::ssize(shape)));
  return layouts;
}

bool nn::blocksOnlyChannels(const Layout &layout) {
  return llvm::all_of(layout.dims(), [](Layout::Dim dim) {
    return !dim.block || dim.axis == kChannelAxis;
  });
}

std::optional<Layouts> nn::inferChannelLayouts(Operation *op,
                                               const Layout &layout) {
  return blocksOnlyChannels(layout) ? inferUniformLayouts(op, layout)
                                    : std::nullopt;
}

std::optional<Layouts> nn::inferUnpaddedLayouts(Operation *op,
                                                const Layout &layout) {
  std::optional<Layouts> layouts = inferChannelLayouts(op, layout);
  if (layouts && llvm::any_of(*layouts, std::mem_fn(&Layout::hasPadding)))
    return std::nullopt;
  return layouts;
}

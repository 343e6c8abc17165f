//===- LoopSpace.cpp - Tensors whose axes are loops -----------------------===//

#include "passes/raise/LoopSpace.h"

#include "dialects/nn/Attributes.h"
#include "passes/raise/ScalarOps.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using linalg::LinalgOp;

static constexpr int64_t kNoLoop = LoopTensor::kNoLoop;

std::vector<Shape> relayout::separate(const Shape &loops) {
  std::vector<Shape> groups;
  for (int64_t loop : loops)
    groups.push_back(loop == kNoLoop ? Shape{} : Shape{loop});
  return groups;
}

static int64_t getLoop(AffineExpr expr) {
  auto dim = dyn_cast<AffineDimExpr>(expr);
  return dim ? dim.getPosition() : kNoLoop;
}

LoopSpace::LoopSpace(LinalgOp op, Draft &draft)
    : op(op), draft(draft), extents(op.getNumLoops(), kDynamic),
      reduced(op.getNumLoops()) {
  for (auto [loop, kind] : llvm::enumerate(op.getIteratorTypesArray()))
    reduced[loop] = kind == utils::IteratorType::reduction;
  for (OpOperand &operand : op->getOpOperands())
    for (auto [expr, extent] :
         llvm::zip(op.getMatchingIndexingMap(&operand).getResults(),
                   op.getShape(&operand)))
      if (int64_t loop = getLoop(expr); loop != kNoLoop && extent != kDynamic)
        extents[loop] = extent;
}

int64_t LoopSpace::count(const Shape &loops) const {
  int64_t total = 1;
  for (int64_t loop : loops) {
    if (extents[loop] == kDynamic)
      return kDynamic;
    // Past the limit, nn refuses the shape whatever the exact count is.
    total = std::min(total * extents[loop], kMaxElements + 1);
  }
  return total;
}

//===----------------------------------------------------------------------===//
// Reading operands
//===----------------------------------------------------------------------===//

/// If `value` only repeats or reorders another, returns that one and the map
/// from the indices of `value` to its own.
static std::optional<std::pair<Value, AffineMap>> getRepeated(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type)
    return std::nullopt;
  MLIRContext *context = value.getContext();
  auto identity = AffineMap::getMultiDimIdentityMap(type.getRank(), context);
  if (auto cast = value.getDefiningOp<tensor::CastOp>();
      cast && tensor::canFoldIntoConsumerOp(cast))
    return {{cast.getSource(), identity}};
  if (auto broadcast = value.getDefiningOp<BroadcastOp>();
      broadcast && hasPlainLayouts(broadcast)) {
    Shape shape = getShape(broadcast.getInput());
    auto indices =
        llvm::to_vector(identity.getResults().take_back(shape.size()));
    for (auto [index, extent] : llvm::zip(indices, shape))
      index = extent == 1 ? getAffineConstantExpr(0, context) : index;
    return {{broadcast.getInput(),
             AffineMap::get(type.getRank(), 0, indices, context)}};
  }
  auto copy = value.getDefiningOp<LinalgOp>();
  if (!copy || copy.getNumDpsInputs() != 1 || copy.getNumDpsInits() != 1 ||
      copy.getBlock()->getTerminator()->getOperand(0) !=
          copy.getBlock()->getArgument(0) ||
      !copy.getIndexingMapsArray()[1].isIdentity())
    return std::nullopt;
  return {{copy.getDpsInputs()[0], copy.getIndexingMapsArray()[0]}};
}

Value LoopSpace::readScalar(Value scalar) {
  Type type = getElementTypeOrSelf(scalar);
  if (TypedAttr attr = getSplat(scalar)) {
    if (type.isIndex())
      attr = draft.builder.getI64IntegerAttr(cast<IntegerAttr>(attr).getInt());
    return arith::ConstantOp::create(
        draft.builder, op.getLoc(),
        DenseElementsAttr::get(RankedTensorType::get({}, attr.getType()),
                               Attribute(attr)));
  }
  if (type.isIndex())
    draft.decline("it computes with a size that is not known yet");
  return tensor::FromElementsOp::create(
      draft.builder, op.getLoc(), RankedTensorType::get({}, type), scalar);
}

LoopTensor LoopSpace::read(OpOperand &operand, Keep keep) {
  Value value = operand.get();
  AffineMap map = op.getMatchingIndexingMap(&operand);
  auto mayBecome = [&](AffineMap other) {
    return keep == Keep::Nothing ||
           llvm::all_of(llvm::seq(size()), [&](int64_t loop) {
             return map.isFunctionOfDim(loop) == other.isFunctionOfDim(loop) ||
                    (keep == Keep::ReducedLoops && !isReduced(loop));
           });
  };
  while (auto repeated = getRepeated(value)) {
    AffineMap composed = repeated->second.compose(map);
    if (!mayBecome(composed))
      break;
    value = repeated->first;
    map = composed;
  }
  if (!isa<TensorType>(value.getType()) ||
      (getSplat(value) && mayBecome(AffineMap::get(op.getContext()))))
    return {readScalar(value), {}};

  // An operand has the extents of its loops, even where its type does not say.
  Shape shape = getShape(value);
  SmallVector<LoopTensor> indices;
  for (auto [expr, extent] : llvm::zip(map.getResults(), shape)) {
    if (int64_t loop = getLoop(expr); loop != kNoLoop) {
      extent = extent == kDynamic ? extents[loop] : extent;
      indices.push_back({nullptr, {loop}});
      continue;
    }
    indices.push_back(
        unalign(evaluate(expr, [&](unsigned loop) { return getIndex(loop); })));
  }
  Value refined = draft.builder.createOrFold<tensor::CastOp>(
      op.getLoc(), cast<ShapedType>(value.getType()).clone(shape), value);
  return lookUp(refined, indices, /*isOperand=*/true);
}

Value LoopSpace::getIndex(int64_t loop) {
  if (extents[loop] == kDynamic)
    draft.decline("it computes with the index of a loop whose size is not "
                  "known yet");
  Shape indices(std::max<int64_t>(extents[loop], 1));
  std::iota(indices.begin(), indices.end(), 0);
  return draft.foldTable(align({draft.graph.indices(indices), {loop}}));
}

Value LoopSpace::evaluate(AffineExpr expr,
                          function_ref<Value(unsigned)> inputs) {
  GraphBuilder &graph = draft.graph;
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return inputs(dim.getPosition());
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (!binary) {
    auto constant = dyn_cast<AffineConstantExpr>(expr);
    if (!constant)
      draft.decline("an indexing map has symbols");
    Tensor scalar(ElementType::I64, {});
    scalar.setInteger(0, constant ? constant.getValue() : 0);
    return graph.constant(std::move(scalar));
  }
  Value a = evaluate(binary.getLHS(), inputs);
  Value b = evaluate(binary.getRHS(), inputs);
  switch (expr.getKind()) {
  case AffineExprKind::Add:
    return draft.foldTable(graph.add(a, b));
  case AffineExprKind::Mul:
    return draft.foldTable(graph.mul(a, b));
  case AffineExprKind::FloorDiv:
    return draft.foldTable(divideRounding(graph, a, b, Predicate::Less));
  case AffineExprKind::CeilDiv:
    return draft.foldTable(divideRounding(graph, a, b, Predicate::Greater));
  default:
    return draft.foldTable(graph.sub(
        a, graph.mul(divideRounding(graph, a, b, Predicate::Less), b)));
  }
}

bool LoopSpace::spans(Value tensor, int64_t dim, int64_t loop) const {
  if (extents[loop] != kDynamic)
    return getShape(tensor)[dim] == extents[loop];
  SmallVector<std::pair<Value, unsigned>> places;
  LinalgOp(op).mapIterationSpaceDimToAllOperandDims(loop, places);
  return llvm::any_of(places, [&](std::pair<Value, unsigned> place) {
    return draft.getSize(place.first, place.second) ==
           draft.getSize(tensor, dim);
  });
}

namespace {
/// Dimensions of a source whose indices share loops, and those loops.
struct Tangle {
  Shape dims, loops;
};
} // namespace

static std::vector<Tangle> findTangles(ArrayRef<LoopTensor> indices) {
  std::vector<Tangle> tangles;
  for (auto [dim, index] : llvm::enumerate(indices)) {
    Tangle joined{{static_cast<int64_t>(dim)}, {}};
    llvm::copy_if(index.loops, std::back_inserter(joined.loops),
                  [](int64_t loop) { return loop != kNoLoop; });
    std::erase_if(tangles, [&](const Tangle &other) {
      if (llvm::none_of(other.loops,
                        [&](int64_t loop) { return index.uses(loop); }))
        return false;
      llvm::append_range(joined.dims, other.dims);
      llvm::append_range(joined.loops, other.loops);
      return true;
    });
    llvm::sort(joined.dims);
    llvm::sort(joined.loops);
    joined.loops.erase(llvm::unique(joined.loops), joined.loops.end());
    tangles.push_back(std::move(joined));
  }
  return tangles;
}

// Each tangle is merged into one axis, and read by one list of offsets. Mostly
// a tangle is a single dimension, so `x[n, c, h / 2, 9 - w]` takes one op along
// each of its last two axes.
LoopTensor LoopSpace::lookUp(Value source, ArrayRef<LoopTensor> indices,
                             bool isOperand) {
  GraphBuilder &graph = draft.graph;
  std::vector<Tangle> tangles = findTangles(indices);
  Shape shape = getShape(source), order, merged;
  for (const Tangle &tangle : tangles) {
    Shape parts;
    for (int64_t dim : tangle.dims)
      parts.push_back(shape[dim]);
    if (parts.size() > 1 && !isStatic(parts))
      draft.decline("it indexes axes together whose sizes are not known yet");
    llvm::append_range(order, tangle.dims);
    merged.push_back(isStatic(parts) ? product(parts) : kDynamic);
  }
  Value result =
      draft.reshape(graph.transpose(source, order), merged, [&](size_t axis) {
        return order[axis] == tangles[axis].dims[0];
      });

  std::vector<Shape> groups;
  for (auto [axis, tangle] : llvm::enumerate(tangles)) {
    groups.push_back(tangle.loops);
    int64_t first = tangle.dims[0];
    if (draft.isDeclined() ||
        (tangle.dims.size() == 1 && !indices[first].value &&
         (isOperand || spans(source, first, tangle.loops[0]))))
      continue;
    Value offsets;
    for (int64_t dim : tangle.dims) {
      Value index = indices[dim].value ? align(indices[dim])
                                       : getIndex(indices[dim].loops[0]);
      offsets =
          !offsets
              ? index
              : graph.add(graph.mul(offsets, graph.splat(offsets, shape[dim])),
                          index);
    }
    offsets = draft.foldTable(arrange(unalign(offsets), {tangle.loops}));
    ElementsAttr table = getConstantAttr(offsets);
    absl::StatusOr<Tensor> list = table ? toTensor(table) : invalid("unknown");
    if (!list.ok()) {
      result = graph.create<GatherOp>(result, offsets, axis);
      if (auto gather = result.getDefiningOp<GatherOp>())
        gather->setDiscardableAttr(kCheckedAttr,
                                   UnitAttr::get(gather.getContext()));
      continue;
    }
    Shape taken(list->size());
    for (auto [i, index] : llvm::enumerate(taken))
      index = list->getInteger(static_cast<int64_t>(i));
    result = draft.take(result, static_cast<int64_t>(axis), taken);
  }
  return split(result, groups);
}

//===----------------------------------------------------------------------===//
// Rearranging
//===----------------------------------------------------------------------===//

Value LoopSpace::arrange(const LoopTensor &tensor, ArrayRef<Shape> groups) {
  if (draft.isDeclined())
    return tensor.value;
  // The axes of the groups trade places, and the others stay where they are.
  Shape moved, shape;
  for (const Shape &group : groups) {
    Shape used;
    for (int64_t loop : group) {
      auto found = llvm::find(tensor.loops, loop);
      if (found == tensor.loops.end())
        continue;
      moved.push_back(found - tensor.loops.begin());
      used.push_back(loop);
    }
    shape.push_back(count(used));
  }
  Shape order(tensor.loops.size()), places = moved;
  std::iota(order.begin(), order.end(), 0);
  llvm::sort(places);
  for (auto [place, axis] : llvm::zip(places, moved))
    order[place] = axis;
  return draft.reshape(
      draft.graph.transpose(tensor.value, order), shape, [&](size_t axis) {
        return axis < order.size() &&
               groups[axis] == Shape{tensor.loops[order[axis]]};
      });
}

LoopTensor LoopSpace::split(Value value, ArrayRef<Shape> groups) {
  Shape loops, shape;
  for (const Shape &group : groups)
    llvm::append_range(loops, group.empty() ? Shape{kNoLoop} : group);
  for (int64_t loop : loops)
    shape.push_back(loop == kNoLoop ? 1 : extents[loop]);
  // An op on a dynamic operand may not know what its loops do.
  Shape own;
  for (const Shape &group : groups)
    own.push_back(count(group));
  if (!draft.isDeclined())
    value = draft.builder.createOrFold<tensor::CastOp>(
        op.getLoc(), cast<ShapedType>(value.getType()).clone(own), value);
  return {draft.reshape(value, shape,
                        [&](size_t axis) {
                          return axis < groups.size() &&
                                 groups[axis] == Shape{loops[axis]};
                        }),
          loops};
}

Value LoopSpace::align(const LoopTensor &tensor) {
  // Leading axes of extent 1 stay, which spares a reshape.
  Shape loops;
  for (int64_t loop : llvm::seq(size()))
    if (!loops.empty() || tensor.uses(loop) ||
        size() - loop <= std::ssize(tensor.loops))
      loops.push_back(loop);
  return arrange(tensor, separate(loops));
}

LoopTensor LoopSpace::unalign(Value value) const {
  Shape shape = getShape(value), loops;
  for (auto [axis, extent] : llvm::enumerate(shape)) {
    int64_t loop = size() - std::ssize(shape) + static_cast<int64_t>(axis);
    loops.push_back(extent == 1 ? kNoLoop : loop);
  }
  return {value, loops};
}

Value LoopSpace::broadcast(Value value, const Shape &loops) {
  if (draft.isDeclined())
    return value;
  Shape own = getShape(value), shape;
  bool grows = own.size() < loops.size();
  own.insert(own.begin(), loops.size() - own.size(), 1);
  for (auto [loop, extent] : llvm::zip(loops, own)) {
    int64_t wanted = loop == kNoLoop ? 1 : extents[loop];
    if (extent == 1 && wanted == kDynamic)
      draft.decline("it broadcasts to a size that is not known yet");
    grows |= extent == 1 && wanted != 1;
    shape.push_back(wanted == kDynamic ? 1 : wanted);
  }
  if (!grows || draft.isDeclined())
    return value;
  Value splat = draft.resizeSplat(value, shape);
  return splat ? splat : draft.graph.create<BroadcastOp>(value, shape);
}

Shape LoopSpace::getResultLoops(unsigned result) const {
  LinalgOp structured = op;
  return ArrayRef(llvm::map_to_vector(
      structured.getIndexingMapMatchingResult(op->getResult(result))
          .getResults(),
      getLoop));
}

Value LoopSpace::toResult(const LoopTensor &tensor, unsigned result) {
  Shape loops = getResultLoops(result);
  return broadcast(arrange(tensor, separate(loops)), loops);
}

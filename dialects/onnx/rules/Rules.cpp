//===- Rules.cpp - The table of rules, and what they share ----------------===//

#include "dialects/onnx/rules/Rules.h"

#include "dialects/onnx/Subgraph.h"
#include "dialects/onnx/TensorProto.h"

#include "mlir/IR/TypeUtilities.h"
#include "onnx/onnx_pb.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

const Rule *importer::findRule(const onnx::NodeProto &node, int64_t opset) {
  if (!isStandardDomain(node.domain()))
    return nullptr;
  const Rule *latest = nullptr;
  for (ArrayRef<Rule> family :
       {getActivationRules(), getArithmeticRules(), getConstantRules(),
        getControlFlowRules(), getIndexingRules(), getMovementRules(),
        getNormalizationRules(), getReductionRules(), getReshapeRules(),
        getResizeRules(), getWindowRules()})
    for (const Rule &rule : family)
      if (rule.op == node.op_type() && rule.sinceOpset <= opset &&
          (!latest || latest->sinceOpset < rule.sinceOpset))
        latest = &rule;
  return latest;
}

Value importer::makeEmpty(GraphBuilder &graph, Value like, Shape shape) {
  // A constant has no dynamic axis, and without elements it needs none.
  llvm::replace(shape, kDynamic, int64_t{0});
  return graph.constant(Tensor(*getElementType(like.getType()), shape));
}

Value importer::reshapeOrEmpty(GraphBuilder &graph, Value input,
                               const Shape &shape) {
  return isEmpty(input) && checkShape(shape).ok()
             ? makeEmpty(graph, input, shape)
             : graph.reshape(input, shape);
}

Value importer::makeScalar(GraphBuilder &graph, ElementType type,
                           int64_t value) {
  Tensor scalar(type, {});
  scalar.setInteger(0, value);
  return graph.constant(std::move(scalar));
}

Shape importer::getAxesFrom(int64_t first, int64_t rank) {
  Shape axes(std::max<int64_t>(rank - first, 0));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

int64_t importer::mergeExtents(ArrayRef<int64_t> extents) {
  return llvm::is_contained(extents, kDynamic) ? kDynamic : product(extents);
}

Shape importer::mergeAxes(Shape shape, int64_t first, int64_t last) {
  int64_t merged = mergeExtents(ArrayRef(shape).slice(first, last - first));
  shape.insert(shape.erase(shape.begin() + first, shape.begin() + last),
               merged);
  return shape;
}

Value importer::isNegative(GraphBuilder &graph, Value x) {
  return graph.create<CompareOp>(Predicate::Less, x, graph.splat(x, 0));
}

Value importer::castTo(GraphBuilder &graph, Value input, Type type) {
  type = getElementTypeOrSelf(type);
  if (getElementTypeOrSelf(input) == type)
    return input;
  return graph.create<CastOp>(input, type);
}

Value importer::scaleBy(GraphBuilder &graph, Value input, double factor) {
  return factor == 1 ? input : graph.mul(input, graph.splat(input, factor));
}

LogicalResult importer::checkBroadcastsTo(Node &node, StringRef role,
                                          Value operand, Value target) {
  absl::StatusOr<Shape> shape =
      broadcastShapes({getShape(operand), getShape(target)});
  if (shape.ok() && *shape == getShape(target))
    return success();
  return node.emitError() << role << " " << toString(getShape(operand))
                          << " does not broadcast to "
                          << toString(getShape(target));
}

LogicalResult importer::checkLength(Node &node, StringRef role, Value list,
                                    int64_t count) {
  if (count != kDynamic && getShape(list) == Shape{count})
    return success();
  return node.emitError() << role << " " << toString(getShape(list))
                          << " must have shape " << toString(Shape{count});
}

/// `nn.broadcast` takes a static shape. To repeat `input` for each sample,
/// along `axis`, this selects it over a column of an input of the model.
static Value repeatForBatch(Node &node, GraphBuilder &graph, Value input,
                            int64_t axis) {
  Value column = node.getBatch().getBatchedInput();
  for (int64_t other : getAxesFrom(1, getRank(column)))
    column = graph.slice(column, other, 0, 1);
  Shape shape(getRank(input), 1);
  shape[axis] = kDynamic;
  column = castTo(graph, graph.reshape(column, shape), input.getType());
  return graph.create<SelectOp>(makeScalar(graph, ElementType::Bool, 1), input,
                                column);
}

FailureOr<Value> importer::expand(Node &node, GraphBuilder &graph, Value input,
                                  ArrayRef<Extent> extents) {
  Extents from = node.getBatch().getExtents(input), to(extents);
  size_t rank = std::max(from.size(), to.size());
  from.insert(from.begin(), rank - from.size(), Extent{1});
  to.insert(to.begin(), rank - to.size(), Extent{1});

  Shape fixed;
  SmallVector<int64_t> newBatchAxes;
  for (auto [axis, own, wanted] : llvm::enumerate(from, to)) {
    if (wanted.count < 0 ||
        (own != wanted && own != Extent{1} && wanted != Extent{1}))
      return node.emitError()
             << "cannot expand " << describe(from) << " to " << describe(to);
    if (wanted.isBatched && own != wanted) {
      if (wanted.count != 1)
        return refuseSymbolicBatch(node.getLoc());
      newBatchAxes.push_back(static_cast<int64_t>(axis));
    }
    fixed.push_back(own.isBatched || wanted.isBatched
                        ? 1
                        : (own.count == 1 ? wanted.count : own.count));
  }
  if (absl::Status status = checkShape(fixed); !status.ok())
    return node.emitError() << messageOf(status);
  if (llvm::is_contained(fixed, 0))
    return makeEmpty(graph, input, fixed);

  if (*broadcastShapes({getShape(input), fixed}) != getShape(input))
    input = graph.create<BroadcastOp>(input, fixed);
  if (graph.failed())
    return failure();
  for (int64_t axis : newBatchAxes)
    input = repeatForBatch(node, graph, input, axis);
  return input;
}

FailureOr<Value> importer::take(Node &node, GraphBuilder &graph, Value input,
                                int64_t axis, int64_t count,
                                function_ref<int64_t(int64_t)> source) {
  if (graph.failed())
    return failure();
  if (count > kMaxEvaluatedElements)
    return node.emitError()
           << "a list of " << count << " indices is past the limit of "
           << kMaxEvaluatedElements;
  if (count == 0) {
    Shape shape = getShape(input);
    shape[axis] = 0;
    return makeEmpty(graph, input, shape);
  }
  SmallVector<int64_t> indices = llvm::map_to_vector(llvm::seq(count), source);
  int64_t step = count > 1 ? indices[1] - indices[0] : 1;
  if (step > 0 && llvm::all_of(llvm::seq(count), [&](int64_t i) {
        return indices[i] == indices[0] + i * step;
      }))
    return graph.slice(input, axis, indices[0], count, step);
  return graph.create<GatherOp>(input, graph.indices(indices), axis);
}

//===- Rules.cpp - The table of rules, and what they share ----------------===//

#include "dialects/onnx/rules/Rules.h"

#include "dialects/nn/Attributes.h"

#include "dialects/onnx/Subgraph.h"
#include "dialects/onnx/TensorProto.h"
#include "dialects/onnx/rules/Microsoft.h"

#include "mlir/IR/TypeUtilities.h"
#include "onnx/onnx_pb.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

const Rule *importer::findRule(const onnx::NodeProto &node, int64_t opset) {
  if (node.domain() == "com.microsoft")
    for (ArrayRef<Rule> family :
         {getMicrosoftRules(), getMicrosoftAttentionRules(),
          getMicrosoftQuantizedRules()})
      for (const Rule &rule : family)
        if (rule.op == node.op_type())
          return &rule;
  if (!isStandardDomain(node.domain()))
    return nullptr;
  const Rule *latest = nullptr;
  for (ArrayRef<Rule> family :
       {getActivationRules(),    getArithmeticRules(),  getAttentionRules(),
        getConstantRules(),      getControlFlowRules(), getEinsumRules(),
        getElementsRules(),      getIndexingRules(),    getMovementRules(),
        getNormalizationRules(), getPadRules(),         getQuantizationRules(),
        getRecurrenceRules(),    getReductionRules(),   getReshapeRules(),
        getResizeRules(),        getSamplingRules(),    getScatterRules(),
        getSelectionRules(),     getWindowRules()})
    for (const Rule &rule : family)
      if (rule.op == node.op_type() && rule.sinceOpset <= opset &&
          (!latest || latest->sinceOpset < rule.sinceOpset))
        latest = &rule;
  return latest;
}

Value importer::materialize(SizedBuilder &graph, ArrayRef<Size> sizes) {
  if (Shape shape = toShape(sizes); isStatic(shape))
    return graph.indices(shape);
  return graph.concat(
      llvm::map_to_vector(
          sizes, [&](const Size &size) { return graph.iota(size, 1); }),
      0);
}

Value importer::makeScalar(SizedBuilder &graph, ElementType type,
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

Sizes importer::mergeAxes(Sizes sizes, int64_t first, int64_t last) {
  Size merged = product(ArrayRef(sizes).slice(first, last - first));
  sizes.insert(sizes.erase(sizes.begin() + first, sizes.begin() + last),
               merged);
  return sizes;
}

Value importer::reverse(SizedBuilder &graph, Value input, int64_t axis) {
  Size extent = graph.getSizes(input)[axis];
  return graph.create<GatherOp>(
      input, graph.create<NegOp>(graph.iota(1 - extent, extent)), axis);
}

Value importer::isNegative(SizedBuilder &graph, Value x) {
  return graph.compare(Predicate::Less, x, 0);
}

Value importer::selectOr(SizedBuilder &graph, Value condition, Value x,
                         double number) {
  return graph.create<SelectOp>(condition, x, graph.splat(x, number));
}

Value importer::roundToEven(SizedBuilder &graph, Value x) {
  Value below = graph.create<FloorOp>(x), rest = graph.sub(x, below);
  Value half = scaleBy(graph, below, 0.5);
  Value isOdd = graph.create<CompareOp>(Predicate::Greater, half,
                                        graph.create<FloorOp>(half));
  Value isHalf = graph.compare(Predicate::GreaterOrEqual, rest, 0.5);
  Value isMore = graph.compare(Predicate::Greater, rest, 0.5);
  Value goesUp = graph.create<SelectOp>(isOdd, isHalf, isMore);
  // Unlike `below + 1`, this keeps the sign of what rounds up to zero.
  return graph.create<SelectOp>(goesUp, graph.create<CeilOp>(x), below);
}

Value importer::flipOrder(SizedBuilder &graph, Value x) {
  Value negative = graph.create<NegOp>(x);
  // This is the complement of each bit, which cannot overflow.
  return holdsIntegers(x) ? graph.sub(negative, graph.splat(x, 1)) : negative;
}

Value importer::countAlong(SizedBuilder &graph, const Size &extent,
                           int64_t axis, int64_t rank) {
  return graph.along(graph.iota(0, extent), axis, rank);
}

Value importer::checked(Value result) {
  if (Operation *op = result.getDefiningOp();
      isa_and_present<GatherOp, ScatterOp, TakeAlongOp>(op))
    op->setDiscardableAttr(kCheckedAttr, UnitAttr::get(op->getContext()));
  return result;
}

Value importer::resolveIndices(SizedBuilder &graph, Value indices,
                               const Size &extent) {
  Sizes sizes = graph.getSizes(indices);
  return graph.reshape(
      checked(graph.create<GatherOp>(
          graph.iota(0, extent), graph.reshape(indices, {product(sizes)}), 0)),
      sizes);
}

Value importer::moveAxis(SizedBuilder &graph, Value x, int64_t from,
                         int64_t to) {
  if (graph.failed())
    return x;
  Shape order = getAxesFrom(0, getRank(x));
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return graph.transpose(x, order);
}

LogicalResult importer::checkRank(Node &node, StringRef role, Value value,
                                  int64_t rank) {
  if (getRank(value) == rank)
    return success();
  return node.emitError() << role << " " << toString(getShape(value))
                          << " must have " << rank << " axes";
}

Value importer::scaleBy(SizedBuilder &graph, Value input, double factor) {
  return factor == 1 ? input : graph.mul(input, graph.splat(input, factor));
}

LogicalResult importer::checkBroadcastsTo(Node &node, StringRef role,
                                          Value operand, Value target) {
  absl::StatusOr<Shape> shape =
      broadcastShapes({getShape(operand), getShape(target)});
  if (shape.ok() && shape->size() == getShape(target).size() &&
      llvm::all_of_zip(*shape, getShape(target),
                       [](int64_t whole, int64_t own) {
                         return whole == own || own == kDynamic;
                       }))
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

Value importer::expand(SizedBuilder &graph, Value input, const Sizes &extents) {
  absl::StatusOr<Shape> shape =
      broadcastShapes({getShape(input), toShape(extents)});
  if (!shape.ok() ||
      llvm::any_of(extents, [](const Size &n) { return isAtMost(n, -1); }))
    return graph.fail("cannot expand " + graph.describe(graph.getSizes(input)) +
                          " to " + graph.describe(extents),
                      input);
  if (absl::Status status = checkShape(*shape); !status.ok())
    return graph.fail(messageOf(status), input);
  Sizes common = graph.getSizes(input);
  for (auto [size, extent] :
       llvm::zip(llvm::reverse(common), llvm::reverse(extents)))
    size = graph.meet(size, extent);
  return graph.broadcast(graph.alignTo(input, common), extents);
}

Value importer::take(SizedBuilder &graph, Value input, int64_t axis,
                     int64_t count, function_ref<int64_t(int64_t)> source) {
  if (graph.failed())
    return input;
  if (count > kMaxEvaluatedElements)
    return graph.fail("a list of " + Twine(count) +
                          " indices is past the limit of " +
                          Twine(kMaxEvaluatedElements),
                      input);
  if (count == 0)
    return graph.slice(input, axis, 0, 0);
  SmallVector<int64_t> indices = llvm::map_to_vector(llvm::seq(count), source);
  int64_t step = count > 1 ? indices[1] - indices[0] : 1;
  if (step > 0 && llvm::all_of(llvm::seq(count), [&](int64_t i) {
        return indices[i] == indices[0] + i * step;
      }))
    return graph.slice(input, axis, indices[0], count, step);
  return graph.create<GatherOp>(input, graph.indices(indices), axis);
}

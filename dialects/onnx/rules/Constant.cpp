//===- Constant.cpp - Rules for ops whose results are known ---------------===//

#include "dialects/onnx/rules/Rules.h"

#include <cmath>

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

template <typename T>
static absl::StatusOr<Tensor> makeTensor(ElementType type, const Shape &shape,
                                         ArrayRef<T> values) {
  return Tensor::fromBytes(type, shape,
                           reinterpret_cast<const char *>(values.data()),
                           values.size() * sizeof(T));
}

static absl::StatusOr<Tensor> readConstant(Node &node) {
  if (auto tensor = node.getTensor("value"))
    return *std::move(tensor);
  if (auto real = node.getFloat("value_float"))
    return makeTensor<float>(ElementType::F32, {}, static_cast<float>(*real));
  if (auto reals = node.getFloats("value_floats"))
    return makeTensor<float>(ElementType::F32, {std::ssize(*reals)}, *reals);
  if (auto integer = node.getInt("value_int"))
    return makeTensor<int64_t>(ElementType::I64, {}, *integer);
  if (auto list = node.getInts("value_ints"))
    return makeTensor<int64_t>(ElementType::I64, {std::ssize(*list)}, *list);
  return invalid("a constant must be a dense tensor of numbers");
}

static LogicalResult importConstant(Node &node, SizedBuilder &graph) {
  absl::StatusOr<Tensor> tensor = readConstant(node);
  if (!tensor.ok())
    return node.emitError() << messageOf(tensor.status());
  return node.yield(graph.constant(*std::move(tensor)));
}

static LogicalResult importConstantOfShape(Node &node, SizedBuilder &graph) {
  absl::StatusOr<Tensor> value =
      node.getTensor("value").value_or(Tensor(ElementType::F32, {}));
  if (!value.ok())
    return node.emitError() << messageOf(value.status());
  if (value->size() != 1)
    return node.emitError()
           << "the value must be one number, not " << toString(value->shape());
  FailureOr<Sizes> extents = node.getSizes(0, "shape");
  if (failed(extents))
    return failure();
  value->reshape({});
  return node.yield(expand(graph, graph.constant(*std::move(value)), *extents));
}

static LogicalResult importShape(Node &node, SizedBuilder &graph) {
  Sizes extents = graph.getSizes(node.getInput(0));
  int64_t rank = std::ssize(extents);
  auto getBound = [&](StringRef name, int64_t byDefault) {
    int64_t bound = node.getInt(name).value_or(byDefault);
    return std::clamp<int64_t>(bound < 0 ? bound + rank : bound, 0, rank);
  };
  int64_t start = getBound("start", 0), end = getBound("end", rank);
  return node.yield(materialize(
      graph, ArrayRef(extents).slice(start, std::max(start, end) - start)));
}

static LogicalResult importSize(Node &node, SizedBuilder &graph) {
  return node.yield(graph.scalar(product(graph.getSizes(node.getInput(0)))));
}

/// A range of whole numbers with an end that follows from open sizes.
static LogicalResult importOpenRange(Node &node, SizedBuilder &graph) {
  Sizes numbers;
  for (unsigned input = 0; input < 3; ++input) {
    Value value = node.getInput(input);
    std::optional<Sizes> own;
    if (node.getEvaluator().comesFromSizes(value)) {
      own = node.getEvaluator().findSizes(value);
    } else {
      FailureOr<double> number = node.getScalar(input, "range");
      if (failed(number))
        return failure();
      if (std::abs(*number) <= kMaxElements && *number == std::floor(*number))
        own = Sizes{static_cast<int64_t>(*number)};
    }
    if (!own || own->size() != 1)
      return refuseOpenSize(node.getLoc());
    numbers.push_back(own->front());
  }
  int64_t step = numbers[2].getConstantPart();
  if (!numbers[2].isConstant() || step == 0)
    return refuseOpenSize(node.getLoc());
  node.skip("stash_type");
  Size count =
      divCeil(graph.max((numbers[1] - numbers[0]) * (step < 0 ? -1 : 1), 0),
              std::abs(step));
  Value list = graph.iota(step == 1 ? numbers[0] : 0, count);
  if (step != 1) {
    list = scaleBy(graph, list, static_cast<double>(step));
    list = graph.add(list, graph.scalar(numbers[0]));
  }
  return node.yield(graph.castTo(list, node.getInput(0).getType()));
}

static LogicalResult importRange(Node &node, SizedBuilder &graph) {
  const Evaluator &evaluator = node.getEvaluator();
  if (llvm::any_of(node.getInputs(), [&](Value input) {
        return evaluator.comesFromSizes(input);
      }))
    return importOpenRange(node, graph);
  FailureOr<double> start = node.getScalar(0, "start");
  FailureOr<double> limit = node.getScalar(1, "limit");
  FailureOr<double> delta = node.getScalar(2, "delta");
  if (failed(start) || failed(limit) || failed(delta))
    return failure();
  // Doubles are at least as precise as any type that this could name.
  node.skip("stash_type");
  double count = std::ceil((*limit - *start) / *delta);

  // Integers may be too large for doubles, and their distance for int64.
  bool isExact = holdsIntegers(node.getInput(0));
  auto getExact = [&](unsigned input) {
    return APInt(128, (*node.getConstant(input, ""))->getInteger(0),
                 /*isSigned=*/true);
  };
  APInt next = getExact(0), step = getExact(2);
  if (isExact && !step.isZero())
    count = llvm::APIntOps::RoundingSDiv(getExact(1) - next, step,
                                         APInt::Rounding::UP)
                .signedRoundToDouble();
  if (!std::isfinite(count) || count > kMaxEvaluatedElements)
    return node.emitError()
           << absl::StrCat("a range from ", *start, " to ", *limit,
                           " in steps of ", *delta)
           << " is past the limit of " << kMaxEvaluatedElements << " elements";

  Tensor range(*getElementType(node.getInput(0).getType()),
               {static_cast<int64_t>(std::max(count, 0.0))});
  for (int64_t i = 0; i < range.size(); ++i, next += step) {
    if (isExact)
      range.setInteger(i, next.getSExtValue());
    else
      range.set(i, *start + static_cast<double>(i) * *delta);
  }
  return node.yield(graph.constant(std::move(range)));
}

ArrayRef<Rule> importer::getConstantRules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"Constant", 1, 0, importConstant},
      {"ConstantOfShape", 9, 1, importConstantOfShape},
      {"Range", 11, 3, importRange},
      {"Shape", 1, 1, importShape},
      {"Size", 1, 1, importSize},
  });
  return kRules;
}

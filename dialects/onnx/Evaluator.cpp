//===- Evaluator.cpp - Values that are known at import --------------------===//

#include "dialects/onnx/Evaluator.h"

#include "dialects/interpreter/Interpreter.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

static constexpr std::array<double, 3> kProbedBatches{1, 2, 1 << 20};

/// Whether the probes decide the result of `op` for every batch size.
static bool canBeProbed(Operation *op, function_ref<bool(Value)> varies) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<ReshapeOp, TransposeOp, SliceOp, ConcatOp, PadOp, BroadcastOp,
            SelectOp, NegOp, AbsOp, FloorOp, CeilOp, AddOp, SubOp, MulOp, DivOp,
            MinOp, MaxOp>([](auto) { return true; })
      .Case([&](GatherOp gather) { return !varies(gather.getIndices()); })
      .Case(
          [](CastOp cast) { return cast.getTo().getIntOrFloatBitWidth() > 8; })
      .Case([](CompareOp compare) {
        return compare.getPredicate() != Predicate::Equal;
      })
      .Default([](auto) { return false; });
}

static bool isAffineInBatch(ArrayRef<Tensor> samples) {
  return llvm::all_of(llvm::seq(samples[0].size()), [&](int64_t i) {
    double first = samples[0].get(i), slope = samples[1].get(i) - first;
    return samples[2].get(i) == first + slope * (kProbedBatches[2] - 1);
  });
}

/// Keeps one of the samples of an affine function if it is constant.
static void dropRepeats(std::vector<Tensor> &samples) {
  auto getBytes = [](const Tensor &tensor) {
    return StringRef(tensor.data(), tensor.byteSize());
  };
  if (getBytes(samples.front()) == getBytes(samples.back()))
    samples.erase(samples.begin() + 1, samples.end());
}

LogicalResult Evaluator::record(Operation *op) {
  Value result = op->getResult(0);
  bool usesBatch = llvm::any_of(
      op->getOperands(), [&](Value value) { return dependsOnBatch(value); });
  if (!llvm::all_of(op->getOperands(),
                    [&](Value value) { return isKnown(value); }) ||
      product(getShape(result)) > kMaxEvaluatedElements)
    return usesBatch ? refuseSymbolicBatch(op->getLoc()) : success();
  known.insert(result);
  if (usesBatch)
    batched.insert(result);
  return success();
}

FailureOr<Evaluator::Samples> Evaluator::run(Operation *op) const {
  if (ElementsAttr attr = getConstantAttr(op->getResult(0))) {
    absl::StatusOr<Tensor> tensor = toTensor(attr);
    if (!tensor.ok())
      return emitError(op->getLoc(), messageOf(tensor.status()));
    return Samples{*std::move(tensor)};
  }

  auto varies = [&](Value value) { return cache.at(value).size() > 1; };
  bool isProbed = llvm::any_of(op->getOperands(), varies);
  if (isProbed && !canBeProbed(op, varies))
    return refuseSymbolicBatch(op->getLoc());
  Samples samples;
  for (size_t probe : llvm::seq(isProbed ? kProbedBatches.size() : 1)) {
    FailureOr<Tensor> result = interpret(
        op, llvm::map_to_vector(op->getOperands(), [&](Value operand) {
          return &cache.at(operand)[varies(operand) ? probe : 0];
        }));
    if (failed(result))
      return failure();
    samples.push_back(*std::move(result));
  }
  if (isProbed && !isAffineInBatch(samples))
    return refuseSymbolicBatch(op->getLoc());
  dropRepeats(samples);
  return samples;
}

FailureOr<ArrayRef<Tensor>> Evaluator::getSamples(Value value) {
  assert(isKnown(value) && "only known values can be evaluated");
  SmallVector<Value> pending{value};
  while (!pending.empty()) {
    Value next = pending.back();
    if (cache.contains(next)) {
      pending.pop_back();
      continue;
    }
    Operation *op = next.getDefiningOp();
    llvm::copy_if(op->getOperands(), std::back_inserter(pending),
                  [&](Value operand) { return !cache.contains(operand); });
    if (pending.back() != next)
      continue;
    FailureOr<Samples> samples = run(op);
    if (failed(samples))
      return failure();
    cache.try_emplace(next, *std::move(samples));
  }
  return ArrayRef(cache.at(value));
}

FailureOr<const Tensor *> Evaluator::evaluate(Value value) {
  assert(!dependsOnBatch(value) && "the value has no single tensor");
  FailureOr<ArrayRef<Tensor>> samples = getSamples(value);
  if (failed(samples))
    return failure();
  return &samples->front();
}

FailureOr<Extents> Evaluator::evaluateExtents(Value value, Location loc) {
  FailureOr<ArrayRef<Tensor>> samples = getSamples(value);
  if (failed(samples))
    return failure();
  Extents extents;
  for (int64_t i : llvm::seq(samples->front().size())) {
    int64_t first = samples->front().getInteger(i);
    bool isBatched = first != samples->back().getInteger(i);
    if (isBatched &&
        (first < 1 || (*samples)[1].get(i) != 2 * samples->front().get(i)))
      return refuseSymbolicBatch(loc);
    extents.push_back({first, isBatched});
  }
  return extents;
}

Value Evaluator::define(GraphBuilder &graph, Samples samples) {
  Value constant = graph.constant(samples.front());
  if (samples.size() > 1)
    batched.insert(constant);
  known.insert(constant);
  cache.try_emplace(constant, std::move(samples));
  return constant;
}

FailureOr<Value> Evaluator::fold(GraphBuilder &graph, Value value) {
  if (getConstantAttr(value))
    return value;
  FailureOr<ArrayRef<Tensor>> samples = getSamples(value);
  if (failed(samples))
    return failure();
  return define(graph, samples->vec());
}

Value Evaluator::materialize(GraphBuilder &graph, ArrayRef<Extent> extents) {
  Samples samples;
  for (double batch : kProbedBatches) {
    Tensor &list =
        samples.emplace_back(ElementType::I64, Shape{std::ssize(extents)});
    for (auto [index, extent] : llvm::enumerate(extents))
      list.set(static_cast<int64_t>(index), static_cast<double>(extent.count) *
                                                (extent.isBatched ? batch : 1));
  }
  dropRepeats(samples);
  return define(graph, std::move(samples));
}

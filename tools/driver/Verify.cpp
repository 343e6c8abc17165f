//===- Verify.cpp - Finding the pass that changes a result ----------------===//

#include "tools/driver/Verify.h"

#include "dialects/interpreter/Interpreter.h"
#include "dialects/nn/Attributes.h"
#include "dialects/nn/GraphBuilder.h"
#include "passes/emit/LoadedModel.h"
#include "passes/support/Decisions.h"
#include "passes/support/Evaluator.h"
#include "passes/support/PlainBuilder.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

namespace {
using Tensors = std::vector<Tensor>;

/// A pass, or else the compiler.
struct Step {
  /// Says whether it changes `model`.
  FailureOr<bool> apply(Model &model) const;
  /// The results of a model that it was applied to.
  FailureOr<Tensors> evaluate(const Model &model,
                              ArrayRef<Tensor> inputs) const;

  std::string name;
  /// A pass runs many times while a fault is located, so it is kept as text.
  std::string pipeline;
  const CompileOptions *compile = nullptr;
};

/// A model with inputs for it.
struct Sample {
  Model model;
  Tensors inputs;
};

/// The interpreter's results for a model, to judge others by.
struct Reference {
  static FailureOr<Reference> of(const Model &model, ArrayRef<Tensor> inputs,
                                 const VerifyOptions &options);
  absl::Status compare(ArrayRef<Tensor> results,
                       ArrayRef<TensorInfo> outputs) const;
  /// Judges output `index` by some other reference.
  absl::Status compare(size_t index, const Tensor &result,
                       const Tensor &reference) const;

  Tensors expected;
  /// If the model quantizes, its results where that is off by up to one step. A
  /// change in the last bit of a float can do as much. Likewise where a GPU
  /// rounds what layers read.
  Tensors shaken;
};
} // namespace

FailureOr<bool> Step::apply(Model &model) const {
  if (compile)
    return true;
  OperationFingerPrint before(*model.module);
  PassManager pm(model.module->getContext());
  model.instrument(pm);
  if (failed(parsePassPipeline(pipeline, pm)) || failed(pm.run(*model.module)))
    return failure();
  return before != OperationFingerPrint(*model.module);
}

FailureOr<Tensors> Step::evaluate(const Model &model,
                                  ArrayRef<Tensor> inputs) const {
  if (!compile)
    return interpret(model.entry, inputs);
  auto code = LoadedModel::compile(cloneModel(model), *compile);
  if (failed(code))
    return failure();
  auto outputs = (*code)->run(inputs);
  if (failed(outputs))
    return failure();
  return outputs->vec();
}

/// The bits of precision to which CUDA may round what `op` reads, or 0.
static unsigned countKeptBits(Operation *op, const CompileOptions &options) {
  constexpr unsigned kTf32Bits = 11;
  if (options.target != "cuda" || !(isProductOp(op) || isa<PoolOp>(op)) ||
      !getElementTypeOrSelf(op->getOperand(0)).isF32())
    return 0;
  Operation *source = op->getOperand(0).getDefiningOp();
  auto narrow = source ? source->getAttrOfType<TypeAttr>(kNarrowAttr) : nullptr;
  if (auto type = narrow ? dyn_cast<FloatType>(narrow.getValue()) : nullptr)
    return type.getFPMantissaWidth();
  return options.tf32 && isProductOp(op) ? kTf32Bits : 0;
}

/// Has each such op read 2 bits fewer still, and says whether there was one.
static bool roundCoarsely(func::FuncOp entry, const CompileOptions &options) {
  bool isChanged = false;
  entry.walk([&](LayoutOpInterface op) {
    int bits = static_cast<int>(countKeptBits(op, options));
    if (bits == 0)
      return;
    IRRewriter rewriter(op);
    PlainBuilder graph(rewriter, op);
    // Veltkamp's splitting keeps the upper bits of a float.
    Value x = graph.read(op, 0);
    double factor =
        std::ldexp(1, std::numeric_limits<float>::digits - bits + 2) + 1;
    Value large = graph.mul(x, graph.splat(x, factor));
    graph.write(0, graph.create<SubOp>(large, graph.create<SubOp>(large, x)));
    isChanged = true;
  });
  return isChanged;
}

FailureOr<Reference> Reference::of(const Model &model, ArrayRef<Tensor> inputs,
                                   const VerifyOptions &options) {
  constexpr double kOneStepInAll = 1 + 1.0 / 255;
  FailureOr<Tensors> expected = interpret(model.entry, inputs);
  if (failed(expected))
    return failure();
  Model copy = cloneModel(model);
  SmallVector<QuantizeOp> roundings;
  copy.entry.walk([&](QuantizeOp op) {
    if (!options.quantizesExactly && !isConstant(op))
      roundings.push_back(op);
  });
  for (QuantizeOp op : roundings) {
    IRRewriter rewriter(op);
    PlainBuilder graph(rewriter, op);
    graph.write(1, graph.mul(graph.read(op, 1),
                             graph.splat(op.getScale(), kOneStepInAll)));
  }
  bool isRounded = roundCoarsely(copy.entry, options.compile);
  return Reference{*std::move(expected),
                   roundings.empty() && !isRounded
                       ? Tensors()
                       : interpret(copy.entry, inputs).value_or(Tensors())};
}

Deviation Deviation::of(const Tensor &result, const Tensor &reference) {
  if (result.shape() != reference.shape())
    return {INFINITY, INFINITY};
  double errors = 0, norm = 0, largest = 0;
  for (int64_t i : llvm::seq(result.size())) {
    double a = result.get(i), b = reference.get(i);
    double error = a == b || (std::isnan(a) && std::isnan(b)) ? 0
                   : std::isnan(a - b)                        ? INFINITY
                                                              : std::abs(a - b);
    errors += error * error;
    norm += std::isfinite(b) ? b * b : 0;
    largest = std::max(largest, error);
  }
  return {errors > 0 ? std::sqrt(errors / norm) : 0, largest};
}

absl::Status Reference::compare(size_t index, const Tensor &result,
                                const Tensor &reference) const {
  bool isNoise = !shaken.empty() &&
                 Deviation::of(result, reference).relative <=
                     Deviation::of(shaken[index], expected[index]).relative &&
                 std::isfinite(Deviation::of(result, reference).largest);
  return isNoise ? absl::OkStatus() : checkClose(result, reference);
}

absl::Status Reference::compare(ArrayRef<Tensor> results,
                                ArrayRef<TensorInfo> outputs) const {
  for (auto [index, result, info] : llvm::enumerate(results, outputs))
    if (absl::Status status = compare(index, result, expected[index]);
        !status.ok())
      return invalid("output '", info.name, "': ", status.message());
  return absl::OkStatus();
}

/// Whether `step` runs on `sample`, and changes its results.
static bool showsFault(const Sample &sample, const Step &step,
                       const VerifyOptions &options) {
  ScopedDiagnosticHandler silence(sample.model.module.get().getContext(),
                                  [](Diagnostic &) {});
  FailureOr<Reference> expected =
      Reference::of(sample.model, sample.inputs, options);
  Model copy = cloneModel(sample.model);
  if (failed(step.apply(copy)))
    return false;
  FailureOr<Tensors> results = step.evaluate(copy, sample.inputs);
  return succeeded(expected) && succeeded(results) &&
         !expected->compare(*results, sample.model.outputs).ok();
}

/// A model of the ops that are at most `depth` before `last`, with their
/// constants. Its inputs are the `values` that the others computed.
static Sample extract(Operation *last, unsigned depth,
                      const DenseMap<Value, Tensor> &values) {
  SetVector<Operation *> ops;
  ops.insert(last);
  for (size_t begin = 0; depth-- > 0 && begin < ops.size();)
    for (size_t end = ops.size(); begin < end; ++begin)
      for (Value operand : ops[begin]->getOperands())
        if (operand.getDefiningOp())
          ops.insert(operand.getDefiningOp());
  for (size_t i = 0, end = ops.size(); i < end; ++i)
    for (Value operand : ops[i]->getOperands())
      if (isConstant(operand))
        ops.insert_range(getChain(operand));
  SmallVector<Operation *> sorted = ops.takeVector();
  llvm::sort(sorted, std::mem_fn(&Operation::isBeforeInBlock));

  Sample sample;
  Model &model = sample.model;
  Location loc = UnknownLoc::get(last->getContext());
  model.module = ModuleOp::create(loc);
  auto builder = OpBuilder::atBlockEnd(model.module->getBody());
  model.entry = func::FuncOp::create(builder, loc, "main",
                                     builder.getFunctionType({}, {}));
  Block *block = model.entry.addEntryBlock();
  builder.setInsertionPointToEnd(block);
  auto describe = [](const std::string &name, Value value) {
    return TensorInfo{name, *getElementType(value.getType()), getShape(value)};
  };
  IRMapping mapping;
  for (Operation *op : sorted) {
    for (Value operand : op->getOperands()) {
      if (mapping.contains(operand))
        continue;
      mapping.map(operand, block->addArgument(operand.getType(), loc));
      model.inputs.push_back(
          describe("input" + std::to_string(sample.inputs.size()), operand));
      sample.inputs.push_back(values.at(operand));
    }
    builder.clone(*op, mapping);
  }
  Value result = mapping.lookup(last->getResult(0));
  func::ReturnOp::create(builder, loc, result);
  model.entry.setFunctionType(
      builder.getFunctionType(block->getArgumentTypes(), result.getType()));
  model.outputs.push_back(describe("output0", result));
  return sample;
}

/// Replaces the weights by seeded ones of the same signs and zeros, which keep
/// padding valid and a variance positive.
static void seedWeights(Model &model) {
  uint64_t seed = 0;
  model.entry.walk([&](arith::ConstantOp constant) {
    auto attr = dyn_cast<ElementsAttr>(constant.getValue());
    if (!attr || attr.isSplat() || !isa<FloatType>(attr.getElementType()))
      return;
    Tensor weights = *toTensor(attr);
    Tensor random = Tensor::random(weights.type(), weights.shape(), ++seed);
    for (int64_t i = 0; i < weights.size(); ++i)
      if (weights.get(i) != 0)
        weights.set(i, std::copysign(random.get(i), weights.get(i)));
    constant.setValueAttr(toAttr(constant.getContext(), std::move(weights)));
  });
}

/// Finds the first op of `model` whose value `step` changes, and the fewest ops
/// before it that show that.
static void locate(const Model &model, ArrayRef<Tensor> inputs,
                   const Step &step, const VerifyOptions &options,
                   Mismatch &mismatch) {
  func::FuncOp entry = model.entry;
  DenseMap<Value, Tensor> values;
  for (auto [argument, input] : llvm::zip(entry.getArguments(), inputs))
    values.try_emplace(argument, input);
  SmallVector<Operation *> ops;
  std::ignore =
      interpret(entry, inputs, [&](Operation *op, const Tensor &value) {
        values.try_emplace(op->getResult(0), value);
        ops.push_back(op);
      });

  Sample smallest{cloneModel(model), inputs.vec()};
  mismatch.node = "none alone";
  auto findOp = [&](unsigned depth) {
    return llvm::find_if(ops, [&](Operation *op) {
      Sample sample = extract(op, depth, values);
      if (!showsFault(sample, step, options))
        return false;
      smallest = std::move(sample);
      mismatch.node = getNodeName(op->getLoc());
      return true;
    });
  };
  for (unsigned depth = 0; findOp(depth) == ops.end() && depth < ops.size();)
    depth = 2 * depth + 1;

  Sample seeded{cloneModel(smallest.model), smallest.inputs};
  seedWeights(seeded.model);
  mismatch.reproducer = std::move(
      (showsFault(seeded, step, options) ? seeded : smallest).model.module);
}

static FailureOr<std::vector<Step>> listSteps(MLIRContext *context,
                                              const VerifyOptions &options) {
  PassManager all(context);
  if (!options.addPasses)
    addOptimizePasses(all, options.compile);
  else if (failed(options.addPasses(all)))
    return failure();

  std::vector<Step> steps;
  for (Pass &pass : all.getPasses()) {
    std::string text;
    llvm::raw_string_ostream os(text);
    pass.printAsTextualPipeline(os);
    steps.push_back(
        {pass.getArgument().empty() ? text : pass.getArgument().str(), text});
  }
  if (options.checksCode)
    steps.push_back({"compiled code", "", &options.compile});
  return steps;
}

namespace {
struct Verifier {
  FailureOr<std::optional<Mismatch>> run();
  LogicalResult refuse(const Step &step) const {
    return emitError(UnknownLoc::get(model.entry->getContext()), "'")
           << step.name << "' could not be checked";
  }
  LogicalResult evaluate(const Step &step, const Model &changed);
  LogicalResult runAtOnce();
  FailureOr<std::optional<Mismatch>> runInSteps();
  double getError() const;

  const Model &model;
  ArrayRef<Tensor> inputs;
  const VerifyOptions &options;
  std::vector<Step> steps;
  Reference reference;
  /// Of the last step so far.
  Tensors results = reference.expected;
};
} // namespace

LogicalResult Verifier::evaluate(const Step &step, const Model &changed) {
  FailureOr<Tensors> computed = step.evaluate(changed, inputs);
  if (failed(computed))
    return refuse(step);
  results = *std::move(computed);
  return success();
}

double Verifier::getError() const {
  double most = 0;
  for (auto [result, expected] : llvm::zip(results, reference.expected))
    most = std::max(most, Deviation::of(result, expected).relative);
  return most;
}

LogicalResult Verifier::runAtOnce() {
  Model current = cloneModel(model);
  for (const Step &step : steps)
    if (failed(step.apply(current)))
      return refuse(step);
  return steps.empty() ? success() : evaluate(steps.back(), current);
}

FailureOr<std::optional<Mismatch>> Verifier::runInSteps() {
  Model current = cloneModel(model);
  for (auto [number, step] : llvm::enumerate(steps)) {
    if (options.onStart)
      options.onStart(step.name, number + 1, steps.size());
    Model next = cloneModel(current);
    FailureOr<bool> isChanged = step.apply(next);
    if (failed(isChanged))
      return refuse(step);
    if (*isChanged && failed(evaluate(step, next)))
      return failure();
    if (absl::Status status = *isChanged
                                  ? reference.compare(results, model.outputs)
                                  : absl::OkStatus();
        !status.ok()) {
      Mismatch mismatch{step.name, {}, messageOf(status), {}};
      locate(current, inputs, step, options, mismatch);
      return std::optional(std::move(mismatch));
    }
    if (options.onRight)
      options.onRight(step.name,
                      *isChanged ? std::optional(getError()) : std::nullopt);
    current = std::move(next);
  }
  return std::optional<Mismatch>();
}

FailureOr<std::optional<Mismatch>> Verifier::run() {
  if (options.checksEachPass && options.expected.empty())
    return runInSteps();
  // The answer comes first, and the slow search for a cause after.
  if (failed(runAtOnce()))
    return failure();
  for (auto [index, expected] : llvm::enumerate(options.expected))
    options.onOutput(model.outputs[index],
                     Deviation::of(results[index], expected),
                     reference.compare(index, results[index], expected));
  if (!options.checksEachPass && reference.compare(results, model.outputs).ok())
    return std::optional<Mismatch>();
  return runInSteps();
}

FailureOr<std::optional<Mismatch>>
relayout::verifyModel(const Model &model, ArrayRef<Tensor> inputs,
                      const VerifyOptions &options) {
  auto steps = listSteps(model.module.get().getContext(), options);
  if (failed(steps))
    return failure();
  if (options.onStart)
    options.onStart("the interpreter's reference", 0, steps->size());
  FailureOr<Reference> reference = Reference::of(model, inputs, options);
  if (failed(reference))
    return failure();
  return Verifier{model, inputs, options, *steps, *reference}.run();
}

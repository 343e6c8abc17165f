//===- Signature.cpp - How the sizes of a model are related ---------------===//

#include "passes/emit/Signature.h"

#include "dialects/nn/AffineSizes.h"
#include "dialects/nn/Attributes.h"
#include "dialects/nn/Constants.h"
#include "dialects/nn/OpSupport.h"
#include "dialects/nn/TypicalShapes.h"
#include "passes/emit/Batch.h"
#include "passes/emit/SizeChecks.h"
#include "passes/kernel/FunctionSizes.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

namespace {
class SignatureFinder {
public:
  explicit SignatureFinder(const Model &model)
      : model(model), entry(model.entry), axes(findOpenAxes(entry)),
        analysis(entry) {}

  /// Returns the first op whose sizes it cannot follow, or else null.
  Operation *follow();
  /// Requires that it followed them all. With `sliceBytes` of 0, the function
  /// is to take a single sample if it can.
  Signature finish(int64_t sliceBytes);
  /// Tells the kernel passes which axes may be empty when the function runs,
  /// and gives `signature` the symbols that they then take.
  void markEmptyAxes(Signature &signature);
  /// Fails if some op's sizes can never be right.
  LogicalResult checkPossible() const;

private:
  const Model &model;
  func::FuncOp entry;
  SmallVector<OpenAxis> axes;
  SizeAnalysis analysis;
  Signature signature;
  /// What each symbol counts as, once the samples are known to be as many.
  Sizes symbols;
};
} // namespace

Operation *SignatureFinder::follow() {
  for (Operation &op : entry.getOps()) {
    auto isKnown = [&](Value value) {
      return !isa<TensorType>(value.getType()) || analysis.find(value);
    };
    if ((isNNOp(&op) || isa<func::ReturnOp>(op)) &&
        !llvm::all_of(op.getOperands(), isKnown))
      return (*llvm::find_if_not(op.getOperands(), isKnown)).getDefiningOp();
    if (isNNOp(&op) && !isKnown(op.getResult(0)))
      return &op;
  }
  return nullptr;
}

static bool isSingle(const Signature &signature) {
  return signature.runsSamples && signature.sliceBytes == 0;
}

LogicalResult SignatureFinder::checkPossible() const {
  for (const SizeAnalysis::Condition &condition : analysis.getConditions())
    if (isImpossible(condition))
      return emitError(condition.loc, "this ")
             << condition.cause << ", so " << analysis.describe(condition)
             << ", which it never is";
  return success();
}

void SignatureFinder::markEmptyAxes(Signature &signature) {
  for (auto [symbol, axis] : llvm::zip(symbols, axes)) {
    if (isSingle(signature) && axis.axis == 0)
      continue;
    // Axes of one name have one symbol here.
    unsigned shared =
        *signature.inputs[axis.argument.getArgNumber()][axis.axis].getSymbol();
    Sizes emptied = getSymbols(axes.size());
    emptied[shared] = 0;
    bool hasElements = analysis.isAtMost(1, Size::symbol(shared)) ||
                       signature.results.substitute(emptied) == 0;
    setLeastExtent(axis, hasElements ? 1 : 0);
    signature.entrySizes.push_back(symbol + kernel::getSymbolShift(axis));
  }
}

Signature SignatureFinder::finish(int64_t sliceBytes) {
  symbols = getSymbols(axes.size());
  if (llvm::any_of(model.inputs, std::mem_fn(&TensorInfo::isBatched))) {
    signature.mixing = findMixing(entry, analysis);
    signature.runsSamples = !signature.mixing;
    signature.sliceBytes = sliceBytes;
    if (isSingle(signature))
      symbols = joinBatches(axes);
    // Without a sample, such a function would leave that output unwritten.
    for (const OpenAxis &axis : axes)
      if (isSingle(signature) && axis.axis == 0 &&
          !llvm::all_of(model.outputs, std::mem_fn(&TensorInfo::isBatched)))
        setLeastExtent(axis, 1);
  }
  auto getSizes = [&](Value value) {
    Sizes sizes = *analysis.find(value);
    for (Size &size : sizes)
      size = size.substitute(symbols);
    return sizes;
  };
  for (Value input : entry.getArguments())
    signature.inputs.push_back(getSizes(input));
  for (Value output : entry.front().getTerminator()->getOperands())
    signature.outputs.push_back(getSizes(output));

  signature.symbolNames = analysis.getNames();
  signature.results = 0;
  for (auto [info, sizes] : llvm::zip(model.outputs, signature.outputs))
    signature.results += product(
        llvm::drop_begin(sizes, isSingle(signature) && info.isBatched()));
  signature.checks = listChecks(model, signature, analysis, symbols);
  return std::move(signature);
}

static bool isOpen(const TensorInfo &info) { return !isStatic(info.shape); }

/// Whether only the first extent is dynamic, if any.
static bool hasOnlyBatch(const TensorInfo &info) {
  return llvm::count(info.shape, kDynamic) == info.isBatched();
}

static Signature getStaticSignature(const Model &model) {
  Signature signature;
  for (const TensorInfo &input : model.inputs)
    signature.inputs.push_back(toSizes(input.shape));
  for (const TensorInfo &output : model.outputs)
    signature.outputs.push_back(toSizes(output.shape));
  return signature;
}

/// The first op outside the dialect that stands in the way of open sizes. What
/// is left of a front end's checks of a batch goes once that is fixed.
static Operation *findObstacle(func::FuncOp entry, bool hasOnlyBatch) {
  for (Operation &op : entry.getOps())
    if (!isNNOp(&op) && !isa<arith::ConstantOp, func::ReturnOp>(op) &&
        op.getName().getStringRef() != "tensor.empty" &&
        (!hasOnlyBatch ||
         llvm::any_of(op.getResultTypes(), llvm::IsaPred<TensorType>)))
      return &op;
  return nullptr;
}

static FailureOr<Signature> findSignature(const Model &model,
                                          int64_t sliceBytes) {
  func::FuncOp entry = model.entry;
  if (llvm::none_of(model.inputs, isOpen)) {
    if (auto open = llvm::find_if(model.outputs, isOpen);
        open != model.outputs.end())
      return emitError(entry.getLoc(), "output '")
             << open->name << "' has shape " << toString(open->shape)
             << ", whose sizes do not follow from those of the inputs";
    return getStaticSignature(model);
  }
  bool isOnlyBatch = llvm::all_of(model.inputs, hasOnlyBatch);
  SignatureFinder finder(model);
  Operation *obstacle = findObstacle(entry, isOnlyBatch);
  if (!obstacle)
    obstacle = finder.follow();
  if (!obstacle) {
    if (failed(finder.checkPossible()))
      return failure();
    // What is left of a front end's checks needs the batch to be fixed.
    Signature signature = finder.finish(
        findObstacle(entry, /*hasOnlyBatch=*/false) ? 0 : sliceBytes);
    finder.markEmptyAxes(signature);
    return signature;
  }
  if (isNNOp(obstacle))
    return obstacle->emitOpError("has sizes that grow too large to follow; "
                                 "give them with --input-shape");
  if (isOnlyBatch)
    return obstacle->emitOpError(
        "is not raised to nn, and may mix the samples of the batch; give the "
        "batch size with --input-shape");
  const TensorInfo &input = *llvm::find_if_not(model.inputs, hasOnlyBatch);
  return emitError(obstacle->getLoc(), "input '")
         << input.name << "' has shape " << toString(input.shape) << ", and '"
         << obstacle->getName()
         << "' is not raised to nn; give its sizes with --input-shape";
}

/// Samples gain from sharing the weights until their own tensors, which then
/// leave the caches, are about as large.
static int64_t chooseSliceBytes(const Model &model,
                                const CompileOptions &options,
                                const Backend &backend) {
  constexpr int64_t kLeast = 1 << 20, kMost = 32 << 20, kOnDevice = 1 << 30;
  func::FuncOp entry = model.entry;
  // Records name the kernels of one sample, unless a batch was tuned.
  auto isPlainSample = [&](const TensorInfo &info, Value argument) {
    return hasOnlyBatch(info) &&
           (!info.isBatched() || getTypicalShape(argument)[0] == 1);
  };
  if (!backend.takesOpenSizes() ||
      (!options.records.empty() &&
       llvm::all_of_zip(model.inputs, entry.getArguments(), isPlainSample)))
    return 0;
  int64_t weights = 0;
  for (auto constant : entry.getOps<arith::ConstantOp>())
    if (nn::getElementType(constant.getType()) &&
        isa<TensorType>(constant.getType()))
      weights += getByteSize(constant);
  return backend.usesDevice() ? kOnDevice
                              : std::clamp(weights / 4, kLeast, kMost);
}

LogicalResult relayout::settleSizes(Model &model, const CompileOptions &options,
                                    const Backend &backend) {
  if (model.signature)
    return success();
  FailureOr<Signature> signature =
      findSignature(model, chooseSliceBytes(model, options, backend));
  if (failed(signature))
    return failure();
  model.signature = std::make_shared<Signature>(*std::move(signature));

  std::map<std::string, Shape> samples;
  for (auto [info, argument] :
       llvm::zip(model.inputs, model.entry.getArguments())) {
    if (!info.isBatched())
      continue;
    if (isSingle(*model.signature)) {
      (samples[info.name] = info.shape)[0] = 1;
    } else if (model.signature->mixing &&
               !model.entry.getArgAttr(argument.getArgNumber(), kTypicalAttr)) {
      // Rows that depend on one another are seldom few.
      constexpr int64_t kTypicalRows = 16;
      Shape typical = getTypicalShape(argument);
      typical[0] = kTypicalRows;
      model.entry.setArgAttr(
          argument.getArgNumber(), kTypicalAttr,
          DenseI64ArrayAttr::get(argument.getContext(), typical));
    }
  }
  if (samples.empty())
    return success();
  std::vector<TensorInfo> inputs = model.inputs, outputs = model.outputs;
  if (failed(setInputShapes(model, samples)))
    return failure();
  model.inputs = std::move(inputs);
  model.outputs = std::move(outputs);
  return success();
}

LogicalResult relayout::checkInputShapes(const Model &model,
                                         ArrayRef<Shape> shapes) {
  func::FuncOp entry = model.entry;
  SignatureFinder finder(model);
  if (llvm::none_of(model.inputs, isOpen) ||
      findObstacle(entry, /*hasOnlyBatch=*/false) || finder.follow())
    return success();
  Shape symbols;
  for (auto [argument, axis] : findOpenAxes(entry))
    symbols.push_back(shapes[argument.getArgNumber()][axis]);
  for (const auto &[lhs, rhs, isEquality, message] :
       finder.finish(/*sliceBytes=*/1).checks)
    if (int64_t a = lhs.evaluate(symbols), b = rhs.evaluate(symbols);
        isEquality ? a != b : a < b)
      return emitError(entry.getLoc(), message.str([&](const Size &size) {
        return std::to_string(size.evaluate(symbols));
      }));
  return success();
}

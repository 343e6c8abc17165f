//===- Compiler.cpp - Running the pipelines on a model --------------------===//

#include "tools/driver/Compiler.h"

#include "dialects/nn/OpSupport.h"
#include "passes/kernel/Attributes.h"
#include "relayout/passes/Gpu.h"
#include "relayout/passes/X86.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// Whether `op` may make one sample of a dynamic batch depend on another.
static bool mixesSamples(Operation *op) {
  std::vector<Shape> shapes = getLogicalShapes(op);
  if (llvm::all_of(shapes, isStatic))
    return false;
  if (llvm::count(shapes.back(), kDynamic) != 1)
    return true;
  auto isBatch = [&](int64_t axis) { return shapes[0][axis] == kDynamic; };
  return TypeSwitch<Operation *, bool>(op)
      .Case<SoftmaxOp, GatherOp>(
          [&](auto along) { return isBatch(along.getAxis()); })
      .Case([&](ConcatOp concat) {
        return shapes.back()[concat.getAxis()] == kDynamic;
      })
      .Case([&](PadOp pad) {
        return llvm::any_of(llvm::seq(pad.getPads().size()), [&](size_t i) {
          return pad.getPads()[i] && isBatch(i % shapes[0].size());
        });
      })
      .Case([&](MatMulOp) {
        return shapes[0].back() == kDynamic || shapes[1].end()[-2] == kDynamic;
      })
      .Case<ReshapeOp, ConvOp, ConvTransposeOp, PoolOp, OverlapAddOp,
            GroupNormOp>(
          [&](auto) { return !isBatch(0) || shapes.back()[0] != kDynamic; })
      .Default(false);
}

/// Specializes a model with a dynamic batch to one sample.
static LogicalResult fixBatch(Model &model) {
  std::map<std::string, Shape> shapes;
  for (const TensorInfo &input : model.inputs) {
    Shape shape = input.shape;
    if (input.isBatched())
      shape[0] = 1;
    if (!isStatic(shape))
      return emitError(model.entry.getLoc(), "input '")
             << input.name << "' has shape " << toString(input.shape)
             << "; give its sizes with --input-shape";
    if (input.isBatched())
      shapes[input.name] = shape;
  }
  if (shapes.empty())
    return success();

  constexpr StringLiteral kAdvice = "; give the batch size with --input-shape";
  for (Operation &op : model.entry.getOps()) {
    if (isNNOp(&op) && mixesSamples(&op))
      return op.emitOpError("mixes the samples of the batch") << kAdvice;
    // What is left of a front end's checks of sizes computes no tensor.
    if (!isNNOp(&op) && !isa<arith::ConstantOp, tensor::EmptyOp>(op) &&
        llvm::any_of(op.getResultTypes(), llvm::IsaPred<TensorType>))
      return op.emitOpError("is not raised to nn, and may mix the samples of "
                            "the batch")
             << kAdvice;
  }
  for (const TensorInfo &output : model.outputs)
    if (!output.isBatched() && !isStatic(output.shape))
      return emitError(model.entry.getLoc(), "output '")
             << output.name << "' does not start with the batch" << kAdvice;

  std::vector<TensorInfo> inputs = model.inputs, outputs = model.outputs;
  if (failed(setInputShapes(model, shapes)))
    return failure();
  for (auto [batched, single] : llvm::zip(outputs, model.outputs))
    if (batched.isBatched() && single.shape[0] != 1)
      return emitError(model.entry.getLoc(), "output '")
             << batched.name << "' has several rows for each sample" << kAdvice;
  model.inputs = std::move(inputs);
  model.outputs = std::move(outputs);
  return success();
}

void relayout::addOptimizePasses(OpPassManager &pm,
                                 const CompileOptions &options) {
  OptimizeOptions optimize = options.optimize;
  optimize.layout.target = options.target;
  buildOptimizePipeline(pm, optimize);
}

LogicalResult relayout::optimize(Model &model, const CompileOptions &options) {
  if (failed(fixBatch(model)))
    return failure();
  PassManager pm(model.module->getContext());
  addOptimizePasses(pm, options);
  return pm.run(*model.module);
}

Model relayout::cloneModel(const Model &model) {
  OwningOpRef<ModuleOp> module = model.module.get().clone();
  auto entry = module->lookupSymbol<func::FuncOp>(
      SymbolTable::getSymbolName(model.entry));
  return {std::move(module), entry, model.inputs, model.outputs};
}

absl::StatusOr<Backend> relayout::getBackend(const CompileOptions &options) {
  auto target = getTarget(options.target);
  if (!target.ok())
    return target.status();
  std::string name = (*target)->name();
  if (name == "cuda" || name == "opencl")
    return name == "cuda" ? Backend::Cuda : Backend::OpenCl;
  return X86Machine::get(name)->hasAvx512() && !options.limitToAvx2
             ? Backend::Avx512
             : Backend::Avx2;
}

/// Fills `pm` with the passes of the target's back end, and runs it.
static LogicalResult runLowering(PassManager &pm, Model &model,
                                 const CompileOptions &options) {
  absl::StatusOr<Backend> backend = getBackend(options);
  if (!backend.ok())
    return emitError(model.module->getLoc(), messageOf(backend.status()));
  if (model.outputs.empty())
    return model.entry.emitOpError("has no outputs to compute");
  for (auto function :
       llvm::make_early_inc_range(model.module->getOps<func::FuncOp>()))
    if (function != model.entry)
      function.setPrivate();
  GenerateX86KernelsPassOptions generating;
  generating.target = options.target;
  generating.records = options.records;
  generating.threads = options.threads;
  pm.addPass(createSymbolDCEPass());
  if (isGpu(*backend))
    buildLowerToGpuPipeline(pm);
  else
    buildLowerToX86Pipeline(pm, generating);
  // Models that are linked together must not share the names of their parts.
  model.entry.setName(options.name + "_graph");
  model.entry.setPublic();
  return pm.run(*model.module);
}

namespace {
/// Describes a function just as the generator is about to, whichever passes
/// come before that.
struct ProgramObserver : PassInstrumentation {
  ProgramObserver(func::FuncOp function, FailureOr<Program> &program)
      : function(function), program(program) {}

  void runBeforePass(Pass *pass, Operation *) override {
    if (pass->getTypeID() != generator)
      return;
    // The generator itself reports whatever is wrong.
    ScopedDiagnosticHandler silence(function.getContext(),
                                    [](Diagnostic &) { return success(); });
    OwningOpRef<func::FuncOp> copy = function.clone();
    program = describeProgram(*copy);
  }

  TypeID generator = createGenerateX86KernelsPass()->getTypeID();
  func::FuncOp function;
  FailureOr<Program> &program;
};
} // namespace

FailureOr<std::vector<Stage>>
relayout::describeStages(const Model &model, const CompileOptions &options) {
  Model copy = cloneModel(model);
  FailureOr<Program> program;
  PassManager pm(copy.module->getContext());
  pm.addInstrumentation(std::make_unique<ProgramObserver>(copy.entry, program));
  if (failed(runLowering(pm, copy, options)) || failed(program))
    return failure();
  return std::move(program->stages);
}

static std::optional<int64_t> getInteger(Operation *op, StringRef name) {
  auto attr = op->getAttrOfType<IntegerAttr>(name);
  return attr ? std::optional(attr.getInt()) : std::nullopt;
}

static std::vector<StageInfo> listStages(const Model &model) {
  SymbolTableCollection symbols;
  std::vector<StageInfo> stages;
  for (Operation &op : func::FuncOp(model.entry).getOps()) {
    SymbolRefAttr callee;
    if (auto call = dyn_cast<func::CallOp>(op))
      callee = call.getCalleeAttr();
    else if (auto launch = dyn_cast<gpu::LaunchFuncOp>(op))
      callee = launch.getKernel();
    Operation *kernel =
        callee ? symbols.lookupNearestSymbolFrom(&op, callee) : nullptr;
    if (!kernel || !kernel->hasAttr(kScheduleAttr))
      continue;
    auto workload = kernel->getAttrOfType<StringAttr>(kWorkloadAttr);
    stages.push_back(
        {op.getLoc(), kernel->getAttrOfType<StringAttr>(kScheduleAttr).str(),
         getInteger(kernel, kFlopsAttr).value_or(0),
         *getInteger(kernel, kCyclesAttr), getInteger(kernel, kCopiesAttr),
         workload ? workload.str() : "", kernel->hasAttr(kTunedAttr)});
  }
  return stages;
}

FailureOr<LoweredModel> relayout::lower(Model model,
                                        const CompileOptions &options) {
  PassManager pm(model.module->getContext());
  if (failed(runLowering(pm, model, options)))
    return failure();
  std::vector<StageInfo> stages = listStages(model);
  int64_t workspaceBytes = *getInteger(model.entry, kWorkspaceAttr);
  return LoweredModel{std::move(model),     options.name,
                      *getBackend(options), options.gpuArchitecture,
                      workspaceBytes,       std::move(stages)};
}

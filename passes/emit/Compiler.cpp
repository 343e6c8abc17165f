//===- Compiler.cpp - The steps from a model to machine code --------------===//

#include "passes/emit/Compiler.h"

#include "lib/Support.h"
#include "passes/emit/BuiltInBackends.h"
#include "passes/emit/Header.h"
#include "passes/emit/IndexChecks.h"
#include "passes/emit/Linker.h"
#include "passes/emit/LoadedModel.h"
#include "passes/emit/OutputFile.h"
#include "passes/emit/Signature.h"
#include "passes/kernel/Functions.h"
#include "relayout/dialects/nn/NN.h"
#include "relayout/passes/Gpu.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace relayout;

absl::StatusOr<std::shared_ptr<const Backend>>
Backend::getBuiltIn(StringRef target) {
  if (target == "cuda")
    return createCudaBackend();
  if (target == "opencl")
    return createOpenClBackend();
  absl::StatusOr<CpuMachine> machine = CpuMachine::get(target);
  if (!machine.ok())
    return invalid("target '", target.str(), "' has no back end");
  return createCpuBackend(target.str(), *machine);
}

/// Emits an error if the target is unknown, or has no back end.
static FailureOr<std::shared_ptr<const Backend>>
findBackend(MLIRContext *context, StringRef name) {
  auto target = context->getOrLoadDialect<nn::NNDialect>()->findTarget(name);
  if (std::shared_ptr<const Backend> own =
          target.ok() ? (*target)->backend() : nullptr)
    return own;
  auto builtIn = target.ok() ? Backend::getBuiltIn(name) : target.status();
  if (!builtIn.ok())
    return emitError(UnknownLoc::get(context), messageOf(builtIn.status()));
  return *builtIn;
}

void relayout::addOptimizePasses(OpPassManager &pm,
                                 const CompileOptions &options) {
  OptimizeOptions optimize = options.optimize;
  optimize.layout.target = options.target;
  if (options.target == "cuda")
    pm.addPass(createRoundActivationsPass());
  buildOptimizePipeline(pm, optimize);
}

static void announce(const CompileOptions &options, StringRef step) {
  if (options.onStep)
    options.onStep(step);
}

LogicalResult relayout::optimize(Model &model, const CompileOptions &options) {
  announce(options, "choosing layouts");
  auto backend =
      findBackend(model.module->getContext(), getLocalHalf(options).target);
  if (failed(backend) ||
      failed(setTypicalShapes(model, options.typicalShapes)) ||
      failed(settleSizes(model, options, **backend)))
    return failure();
  PassManager pm(model.module->getContext());
  model.instrument(pm);
  addOptimizePasses(pm, options);
  return pm.run(*model.module);
}

static LogicalResult refuseOpenSizes(const Model &model, StringRef target) {
  for (const TensorInfo &input : model.inputs)
    if (llvm::count(input.shape, kDynamic) > input.isBatched())
      return emitError(model.module.get().getLoc(), "input '")
             << input.name << "' has shape " << toString(input.shape)
             << ", and target '" << target
             << "' takes no open sizes; give them with --input-shape";
  const auto &[loc, why] = *model.signature->mixing;
  return emitError(loc, why) << ", which target '" << target
                             << "' cannot leave open; give the batch size "
                                "with --input-shape";
}

/// The machine of a target whose libraries hold two programs. Both use its
/// layouts, and so the same weights.
static std::optional<CpuMachine> findFleet(const CompileOptions &options) {
  absl::StatusOr<CpuMachine> machine = CpuMachine::get(options.target);
  return machine.ok() && !machine->fallback.empty() ? std::optional(*machine)
                                                    : std::nullopt;
}

CompileOptions relayout::getLocalHalf(const CompileOptions &options) {
  CompileOptions local = options;
  if (std::optional<CpuMachine> fleet = findFleet(options))
    local.target = fleet->runsHere() ? fleet->family : fleet->fallback;
  return local;
}

static FailureOr<PlannedModel> planWith(std::shared_ptr<const Backend> backend,
                                        Model model,
                                        const CompileOptions &options) {
  announce(options, "planning kernels");
  if (model.outputs.empty())
    return model.entry.emitOpError("has no outputs to compute");
  if (failed(settleSizes(model, options, *backend)))
    return failure();
  if (!model.signature->entrySizes.empty() && !backend->takesOpenSizes())
    return refuseOpenSizes(model, options.target);
  if (backend->checksIndices())
    addIndexChecks(model);
  for (auto function : model.module->getOps<func::FuncOp>())
    function.setPrivate();
  // Models that are linked together must not share the names of their parts.
  model.entry.setName(getGraphName(options));
  model.entry.setPublic();
  PassManager pm(model.module->getContext());
  model.instrument(pm);
  pm.addPass(createSymbolDCEPass());
  backend->addPlanningPasses(pm, options);
  if (failed(pm.run(*model.module)))
    return failure();
  auto workspace =
      model.entry->getAttrOfType<IntegerAttr>(kernel::kWorkspaceAttr);
  std::vector<KernelCall> calls = listCalls(model.entry, backend->usesDevice());
  return PlannedModel{std::move(model), options, std::move(backend),
                      workspace ? workspace.getInt() : 0, std::move(calls)};
}

FailureOr<PlannedModel> relayout::plan(Model model,
                                       const CompileOptions &options) {
  CompileOptions local = getLocalHalf(options);
  auto backend = findBackend(model.module->getContext(), local.target);
  if (failed(backend))
    return failure();
  return planWith(*backend, std::move(model), local);
}

FailureOr<Code> relayout::generate(PlannedModel &planned, EmitKind kind) {
  announce(planned.options, "generating code");
  ModuleOp module = *planned.model.module;
  if (kind == EmitKind::Shared)
    kind = EmitKind::Object;
  if (!planned.backend->canEmit(kind))
    return emitError(module.getLoc(), "target '")
           << planned.options.target << "' cannot emit this kind of file";
  PassManager pm(module.getContext());
  planned.model.instrument(pm);
  planned.backend->addLoweringPasses(pm, planned.options);
  if (failed(pm.run(module)))
    return failure();
  FailureOr<Weights> weights = Weights::take(module, planned.options);
  if (failed(weights))
    return failure();
  auto parts = planned.backend->emit(planned.model, planned.options, kind);
  if (failed(parts))
    return failure();
  return Code{std::move(*parts), std::move(*weights)};
}

static FailureOr<PlannedModel> planHalf(Model model, CompileOptions options,
                                        ProgramRole role) {
  CpuMachine machine = *findFleet(options);
  if (role == ProgramRole::Fallback) {
    machine = *CpuMachine::get(machine.fallback);
    options.name = getFallbackName(options.name);
  }
  options.target = machine.family;
  return planWith(createCpuBackend(options.target, machine, role),
                  std::move(model), options);
}

static LogicalResult addFallback(Code &code, Model model,
                                 const CompileOptions &options) {
  FailureOr<PlannedModel> planned =
      planHalf(std::move(model), options, ProgramRole::Fallback);
  if (failed(planned))
    return failure();
  FailureOr<Code> own = generate(*planned, EmitKind::Object);
  if (failed(own))
    return failure();
  llvm::append_range(code.parts, own->parts);
  code.weights.merge(own->weights);
  return success();
}

LogicalResult relayout::writeCode(Model model, const CompileOptions &options,
                                  EmitKind kind, StringRef path,
                                  StringRef headerPath) {
  Location loc = model.module->getLoc();
  if (!isValidName(options.name))
    return emitError(loc, "the name must be a C identifier, not '")
           << options.name << "'";
  bool isLinked = kind == EmitKind::Shared || kind == EmitKind::Object;
  bool isFleet = findFleet(options).has_value();
  if (isFleet && !isLinked)
    return emitError(loc, "target '")
           << options.target << "' gives only a library or an object";
  if (failed(optimize(model, options)))
    return failure();
  Model fallback = isFleet ? cloneModel(model) : Model();
  FailureOr<PlannedModel> planned =
      isFleet ? planHalf(std::move(model), options, ProgramRole::Preferred)
              : plan(std::move(model), options);
  if (failed(planned))
    return failure();
  FailureOr<Code> code = generate(*planned, kind);
  if (failed(code) ||
      (isFleet && failed(addFallback(*code, std::move(fallback), options))))
    return failure();

  announce(options, "linking");
  code->weights.freesBlobs = options.optimize.freeBlobs;
  auto linkTo = [&](StringRef output) {
    return link(code->parts, code->weights, kind == EmitKind::Shared, output);
  };
  SmallVector<OutputFile> files{
      isLinked ? OutputFile::madeBy(path.str(), linkTo)
               : OutputFile(path.str(), code->parts.front())};
  files[0].isExecutable = kind == EmitKind::Shared;
  if (!headerPath.empty())
    files.emplace_back(headerPath.str(),
                       makeHeader(planned->model, options, *planned->backend));
  absl::Status status = writeFiles(files);
  return status.ok()
             ? success()
             : emitError(UnknownLoc::get(loc.getContext()), messageOf(status));
}

//===----------------------------------------------------------------------===//
// The public functions
//===----------------------------------------------------------------------===//

void relayout::registerCompilerDialects(DialectRegistry &registry) {
  registerFrontEndDialects(registry);
  registry.insert<nn::NNDialect, func::FuncDialect>();
}

static FailureOr<Model> copyModel(ModuleOp module,
                                  const CompileOptions &options) {
  DialectRegistry registry;
  registerCompilerDialects(registry);
  module.getContext()->appendDialectRegistry(registry);
  FailureOr<Model> model = makeModel(module.clone());
  if (failed(model) || failed(setInputShapes(*model, options.inputShapes)))
    return failure();
  return model;
}

FailureOr<std::unique_ptr<Executable>>
relayout::compileInMemory(ModuleOp module, const CompileOptions &options) {
  FailureOr<Model> model = copyModel(module, options);
  if (failed(model) || failed(optimize(*model, options)))
    return failure();
  auto loaded = LoadedModel::compile(std::move(*model), options);
  if (failed(loaded))
    return failure();
  return std::unique_ptr<Executable>(std::move(*loaded));
}

LogicalResult relayout::compileToFile(ModuleOp module,
                                      const CompileOptions &options,
                                      EmitKind kind, StringRef path,
                                      StringRef headerPath) {
  FailureOr<Model> model = copyModel(module, options);
  return failed(model)
             ? failure()
             : writeCode(std::move(*model), options, kind, path, headerPath);
}

//===- LoadedModel.cpp - Running a compiled model in this process ---------===//

#include "passes/emit/LoadedModel.h"

#include "lib/Support.h"
#include "lib/runtime/CpuModel.h"
#include "lib/runtime/DeviceModel.h"
#include "passes/emit/HostCode.h"
#include "passes/emit/OpenClDrivers.h"
#include "passes/emit/Signature.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Support/Alignment.h"

using namespace mlir;
using namespace relayout;
namespace orc = llvm::orc;

/// A result that depends on memory which nothing wrote then shows as NaN.
static constexpr char kNanByte = -1;

LoadedModel::LoadedModel(PlannedModel model)
    : planned(std::move(model)),
      loc(UnknownLoc::get(planned.model.module->getContext())) {}

template <typename Function>
Function *LoadedModel::find(StringRef suffix) const {
  return reinterpret_cast<Function *>(entryPoints.lookup(suffix));
}

LoadedModel::~LoadedModel() {
  if (handle)
    find<void(void *)>("_destroy")(handle);
}

static void defineRuntime(orc::LLJIT &jit, orc::SymbolMap &symbols) {
#define RELAYOUT_DEFINE(name)                                                  \
  symbols[jit.mangleAndIntern(#name)] = {                                      \
    orc::ExecutorAddr::fromPtr(&runtime::name),                                \
    {}                                                                         \
  }
  RELAYOUT_DEFINE(relayoutCpuBind);
  RELAYOUT_DEFINE(relayoutCpuBorrow);
  RELAYOUT_DEFINE(relayoutCpuCreate);
  RELAYOUT_DEFINE(relayoutCpuDestroy);
  RELAYOUT_DEFINE(relayoutCpuDismiss);
  RELAYOUT_DEFINE(relayoutCpuError);
  RELAYOUT_DEFINE(relayoutCpuOutputShape);
  RELAYOUT_DEFINE(relayoutCpuProfile);
  RELAYOUT_DEFINE(relayoutCpuRun);
  RELAYOUT_DEFINE(relayoutCpuRunBatch);
  RELAYOUT_DEFINE(relayoutCpuServe);
  RELAYOUT_DEFINE(relayoutCpuWorkspaceSize);
  RELAYOUT_DEFINE(relayoutGpuAddArgument);
  RELAYOUT_DEFINE(relayoutGpuAddLaunch);
  RELAYOUT_DEFINE(relayoutGpuBind);
  RELAYOUT_DEFINE(relayoutGpuCreate);
  RELAYOUT_DEFINE(relayoutGpuCreateOnStream);
  RELAYOUT_DEFINE(relayoutGpuDestroy);
  RELAYOUT_DEFINE(relayoutGpuEnqueue);
  RELAYOUT_DEFINE(relayoutGpuError);
  RELAYOUT_DEFINE(relayoutGpuMakeCuda);
  RELAYOUT_DEFINE(relayoutGpuMakeOpenCl);
  RELAYOUT_DEFINE(relayoutGpuOutputShape);
  RELAYOUT_DEFINE(relayoutGpuProfile);
  RELAYOUT_DEFINE(relayoutGpuRun);
  RELAYOUT_DEFINE(relayoutGpuRunBatch);
  RELAYOUT_DEFINE(relayoutGpuWorkspaceSize);
  RELAYOUT_DEFINE(relayoutRunKernel);
  RELAYOUT_DEFINE(relayoutRunTiles);
#undef RELAYOUT_DEFINE
}

llvm::Error LoadedModel::load(const Code &code) {
  using llvm::sys::Memory;
  if (&findArchitecture(code.parts) != &Architecture::getHost())
    return llvm::createStringError(
        "this processor cannot run code for target '" + planned.options.target +
        "'");
  std::error_code failure;
  weights = llvm::sys::OwningMemoryBlock(Memory::allocateMappedMemory(
      code.weights.bytes + runtime::kSlackBytes, nullptr,
      Memory::MF_READ | Memory::MF_WRITE, failure));
  if (failure)
    return llvm::errorCodeToError(failure);
  char *first = static_cast<char *>(weights.base()), *next = first;
  code.weights.write([&](StringRef bytes) { next = llvm::copy(bytes, next); });

  initializeTargets();
  if (llvm::Error error = orc::LLJITBuilder()
                              .setPlatformSetUp(orc::setUpInactivePlatform)
                              .create()
                              .moveInto(jit))
    return error;
  orc::SymbolMap symbols;
  defineRuntime(*jit, symbols);
  for (auto [name, offset] : code.weights.offsets)
    symbols[jit->mangleAndIntern(name)] = {
        orc::ExecutorAddr::fromPtr(first + offset), {}};
  if (llvm::Error error = jit->getMainJITDylib().define(
          orc::absoluteSymbols(std::move(symbols))))
    return error;
  for (const std::string &object : code.parts)
    if (llvm::Error error =
            jit->addObjectFile(llvm::MemoryBuffer::getMemBufferCopy(object)))
      return error;

  SmallVector<StringRef> suffixes{"_create", "_destroy", "_run",
                                  "_workspace_size"};
  if (runsSamples(planned.model))
    suffixes.push_back("_run_batch");
  if (planned.backend->bindsSizes())
    suffixes.push_back("_bind");
  if (planned.backend->usesDevice() || planned.backend->bindsSizes())
    suffixes.push_back("_error");
  if (!planned.calls.empty())
    suffixes.push_back("_internal_profile");
  for (StringRef suffix : suffixes) {
    auto address = jit->lookup(planned.options.name + suffix.str());
    if (!address)
      return address.takeError();
    entryPoints[suffix] = address->toPtr<void *>();
  }
  return llvm::Error::success();
}

LogicalResult LoadedModel::check(int status) const {
  if (status == runtime::kSuccess)
    return success();
  if (status == runtime::kUnsupportedCpu)
    return emitError(loc, "this processor cannot run code for target '")
           << planned.options.target << "'";
  if (auto *explain = find<const char *()>("_error");
      explain && (handle || planned.backend->usesDevice()))
    return emitError(loc, explain());
  if (status == runtime::kInvalidArgument && handle)
    return emitError(loc, "a tensor is null, or the batch is too large");
  return emitError(loc, "cannot start the model on ")
         << planned.options.threads << " threads";
}

LogicalResult LoadedModel::start() {
  if (failed(check(find<int(int, void **)>("_create")(
          static_cast<int>(planned.options.threads), &handle))))
    return failure();
  fitWorkspace();
  return success();
}

void LoadedModel::fitWorkspace() {
  size_t bytes = find<size_t(void *)>("_workspace_size")(handle) +
                 runtime::kWorkspaceAlignment;
  if (bytes != workspace.size())
    workspace.assign(bytes, kNanByte);
}

FailureOr<std::vector<Shape>> LoadedModel::bind(ArrayRef<Shape> inputShapes) {
  if (inputShapes.size() != getInputs().size())
    return emitError(loc, "the model takes ")
           << getInputs().size() << " input(s), not " << inputShapes.size();
  SmallVector<const int64_t *> pointers;
  Shape symbols;
  for (auto [info, shape] : llvm::zip(getInputs(), inputShapes)) {
    if (!isStatic(shape) || failed(verifyCompatibleShape(shape, info.shape)))
      return emitError(loc, "input '")
             << info.name << "' must have shape " << toString(info.shape)
             << ", not " << toString(shape);
    pointers.push_back(shape.data());
    for (auto [extent, declared] : llvm::zip(shape, info.shape))
      if (declared == kDynamic)
        symbols.push_back(extent);
  }
  // Without the function, only a batch can be open.
  auto *setShapes = find<int(void *, const int64_t *const *)>("_bind");
  if (setShapes && failed(check(setShapes(handle, pointers.data()))))
    return failure();
  if (!setShapes && !llvm::all_equal(symbols))
    return emitError(loc, "the inputs must have one batch");
  fitWorkspace();
  std::vector<Shape> shapes;
  for (const Sizes &output : planned.model.signature->outputs)
    shapes.push_back(evaluate(output, symbols));
  return shapes;
}

CompileOptions relayout::fitToDevice(CompileOptions options) {
  if (options.target != "opencl")
    return options;
  isolateOpenClDrivers();
  if (!options.gpuThreads)
    options.gpuThreads = runtime::relayoutGpuFindOpenClLimit();
  return options;
}

FailureOr<std::unique_ptr<LoadedModel>>
LoadedModel::compile(Model model, const CompileOptions &options) {
  FailureOr<PlannedModel> planned =
      plan(std::move(model), fitToDevice(options));
  if (failed(planned))
    return failure();
  std::unique_ptr<LoadedModel> self(new LoadedModel(std::move(*planned)));
  FailureOr<Code> code = generate(self->planned, EmitKind::Object);
  if (failed(code))
    return failure();
  if (llvm::Error error = self->load(*code))
    return emitError(self->loc, "cannot load the compiled model: ")
           << llvm::toString(std::move(error));
  if (failed(self->start()))
    return failure();
  return self;
}

char *LoadedModel::getWorkspace() {
  return workspace.data() +
         llvm::offsetToAlignedAddr(workspace.data(),
                                   llvm::Align(runtime::kWorkspaceAlignment));
}

LogicalResult LoadedModel::runAsBound(const void *const *inputs,
                                      void *const *outputs) {
  return check(find<int(void *, const void *const *, void *const *, void *)>(
      "_run")(handle, inputs, outputs, getWorkspace()));
}

LogicalResult LoadedModel::run(const void *const *inputs, void *const *outputs,
                               size_t batch) {
  if (auto *runBatch =
          find<int(void *, size_t, const void *const *, void *const *, void *)>(
              "_run_batch"))
    return check(runBatch(handle, batch, inputs, outputs, getWorkspace()));
  if (batch != 1)
    return emitError(loc, "the model has no open batch, so takes 1 and not ")
           << batch;
  return runAsBound(inputs, outputs);
}

FailureOr<ArrayRef<Tensor>> LoadedModel::run(ArrayRef<Tensor> inputs) {
  if (inputs.size() != getInputs().size())
    return emitError(loc, "the model takes ")
           << getInputs().size() << " input(s), not " << inputs.size();
  int64_t batch = 1;
  SmallVector<const void *> from;
  std::vector<Shape> given;
  for (auto [info, input] : llvm::zip(getInputs(), inputs)) {
    if (input.type() != info.type ||
        failed(verifyCompatibleShape(input.shape(), info.shape)))
      return emitError(loc, "input '")
             << info.name << "' must be " << toString(info.type) << " "
             << toString(info.shape) << ", not " << toString(input.type())
             << " " << toString(input.shape());
    if (info.isBatched() && runsSamples(planned.model))
      batch = input.shape()[0];
    from.push_back(input.data());
    given.push_back(input.shape());
  }
  FailureOr<std::vector<Shape>> shapes = bind(given);
  if (failed(shapes))
    return failure();

  SmallVector<void *> to;
  for (auto [i, info, shape] : llvm::enumerate(getOutputs(), *shapes)) {
    if (absl::Status status = checkShape(shape); !status.ok())
      return emitError(loc, "output '")
             << info.name << "': " << messageOf(status);
    if (i == results.size() || results[i].shape() != shape) {
      results.erase(results.begin() + i, results.end());
      Tensor &result = results.emplace_back(info.type, shape);
      std::fill_n(result.data(), result.byteSize(), kNanByte);
    }
    to.push_back(results[i].data());
  }
  if (failed(planned.backend->bindsSizes()
                 ? runAsBound(from.data(), to.data())
                 : run(from.data(), to.data(), batch)))
    return failure();
  return ArrayRef(results);
}

FailureOr<std::vector<double>> LoadedModel::profile(ArrayRef<Tensor> inputs) {
  auto *record = find<void(void *, double *)>("_internal_profile");
  std::vector<double> seconds(planned.calls.size());
  record(handle, seconds.data());
  LogicalResult result = run(inputs);
  record(handle, nullptr);
  if (failed(result))
    return failure();
  return seconds;
}

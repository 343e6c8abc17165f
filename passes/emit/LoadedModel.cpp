//===- LoadedModel.cpp - Running a compiled model in this process ---------===//

#include "passes/emit/LoadedModel.h"

#include "lib/Support.h"
#include "lib/runtime/Gpu.h"
#include "passes/emit/HostCode.h"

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
  RELAYOUT_DEFINE(relayoutBarrier);
  RELAYOUT_DEFINE(relayoutCreateWithScratch);
  RELAYOUT_DEFINE(relayoutCudaLauncher);
  RELAYOUT_DEFINE(relayoutDestroy);
  RELAYOUT_DEFINE(relayoutFinishStage);
  RELAYOUT_DEFINE(relayoutGpuCreate);
  RELAYOUT_DEFINE(relayoutGpuDestroy);
  RELAYOUT_DEFINE(relayoutGpuError);
  RELAYOUT_DEFINE(relayoutGpuProfile);
  RELAYOUT_DEFINE(relayoutGpuRun);
  RELAYOUT_DEFINE(relayoutGpuWorkspaceSize);
  RELAYOUT_DEFINE(relayoutOpenClLauncher);
  RELAYOUT_DEFINE(relayoutProfile);
  RELAYOUT_DEFINE(relayoutRun);
  RELAYOUT_DEFINE(relayoutWorkspaceSize);
#undef RELAYOUT_DEFINE
}

llvm::Error LoadedModel::load(const Code &code) {
  using llvm::sys::Memory;
  std::error_code failure;
  weights = llvm::sys::OwningMemoryBlock(Memory::allocateMappedMemory(
      code.weights.bytes + runtime::kSlackBytes, nullptr,
      Memory::MF_READ | Memory::MF_WRITE, failure));
  if (failure)
    return llvm::errorCodeToError(failure);
  char *first = static_cast<char *>(weights.base()), *next = first;
  code.weights.write([&](StringRef bytes) { next = llvm::copy(bytes, next); });

  initializeHostTarget();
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
  if (isBatched(planned.model))
    suffixes.push_back("_run_batch");
  if (planned.backend->usesDevice())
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
  if (auto *explain = find<const char *()>("_error"))
    return emitError(loc, explain());
  if (status == runtime::kUnsupportedCpu)
    return emitError(loc, "this processor cannot run code for target '")
           << planned.options.target << "'";
  if (status == runtime::kInvalidArgument && handle)
    return emitError(loc, "a tensor is null, or the batch is too large");
  return emitError(loc, "cannot start the model on ")
         << planned.options.threads << " threads";
}

LogicalResult LoadedModel::start() {
  if (failed(check(find<int(int, void **)>("_create")(
          static_cast<int>(planned.options.threads), &handle))))
    return failure();
  workspace.assign(find<size_t(void *)>("_workspace_size")(handle) +
                       runtime::kWorkspaceAlignment,
                   kNanByte);
  return success();
}

FailureOr<std::unique_ptr<LoadedModel>>
LoadedModel::compile(Model model, const CompileOptions &options) {
  FailureOr<PlannedModel> planned = plan(std::move(model), options);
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

LogicalResult LoadedModel::run(const void *const *inputs, void *const *outputs,
                               size_t batch) {
  char *aligned =
      workspace.data() +
      llvm::offsetToAlignedAddr(workspace.data(),
                                llvm::Align(runtime::kWorkspaceAlignment));
  if (auto *runBatch =
          find<int(void *, size_t, const void *const *, void *const *, void *)>(
              "_run_batch"))
    return check(runBatch(handle, batch, inputs, outputs, aligned));
  if (batch != 1)
    return emitError(loc, "the model has no open batch, so takes 1 and not ")
           << batch;
  return check(find<int(void *, const void *const *, void *const *, void *)>(
      "_run")(handle, inputs, outputs, aligned));
}

static Shape withBatch(const TensorInfo &info, int64_t batch) {
  Shape shape = info.shape;
  if (info.isBatched())
    shape[0] = batch;
  return shape;
}

FailureOr<ArrayRef<Tensor>> LoadedModel::run(ArrayRef<Tensor> inputs) {
  if (inputs.size() != getInputs().size())
    return emitError(loc, "the model takes ")
           << getInputs().size() << " input(s), not " << inputs.size();
  int64_t batch = 1;
  for (auto [info, input] : llvm::zip(getInputs(), inputs))
    if (info.isBatched() && !input.shape().empty())
      batch = input.shape()[0];
  SmallVector<const void *> from;
  for (auto [info, input] : llvm::zip(getInputs(), inputs)) {
    if (input.type() != info.type || input.shape() != withBatch(info, batch))
      return emitError(loc, "input '")
             << info.name << "' must be " << toString(info.type) << " "
             << toString(withBatch(info, batch)) << ", not "
             << toString(input.type()) << " " << toString(input.shape());
    from.push_back(input.data());
  }

  SmallVector<void *> to;
  for (auto [i, info] : llvm::enumerate(getOutputs())) {
    Shape shape = withBatch(info, batch);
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
  if (failed(run(from.data(), to.data(), batch)))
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

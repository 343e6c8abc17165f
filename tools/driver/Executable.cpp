//===- Executable.cpp - Running a compiled model in this process ----------===//

#include "tools/driver/Executable.h"

#include "lib/Support.h"
#include "lib/runtime/Runtime.h"
#include "tools/driver/ScratchFiles.h"

#include "llvm/Support/Alignment.h"

#include <dlfcn.h>

using namespace mlir;
using namespace relayout;

/// A result that depends on memory which nothing wrote then shows as NaN.
static constexpr char kNanByte = -1;

template <typename Function>
Function *Executable::find(StringRef suffix) const {
  return reinterpret_cast<Function *>(
      dlsym(library, (name + suffix).str().c_str()));
}

LogicalResult Executable::reportDeviceError() const {
  return emitError(UnknownLoc::get(context), find<const char *()>("_error")());
}

FailureOr<std::unique_ptr<Executable>>
Executable::compile(Model model, const CompileOptions &options, int threads) {
  if (failed(optimize(model, options)))
    return failure();
  return compileAsIs(std::move(model), options, threads);
}

FailureOr<std::unique_ptr<Executable>>
Executable::compileAsIs(Model model, const CompileOptions &options,
                        int threads) {
  Location loc = UnknownLoc::get(model.module->getContext());
  ScratchFiles scratch;
  absl::StatusOr<std::string> path = scratch.create(".so");
  if (!path.ok())
    return emitError(loc, messageOf(path.status()));
  FailureOr<LoweredModel> lowered = lower(std::move(model), options);
  if (failed(lowered) || failed(emit(*lowered, EmitKind::Shared, *path)))
    return failure();

  std::unique_ptr<Executable> self(new Executable());
  self->name = options.name;
  self->backend = lowered->backend;
  self->context = loc.getContext();
  self->stages = std::move(lowered->stages);
  self->library = dlopen(path->c_str(), RTLD_NOW);
  if (!self->library)
    return emitError(loc, "cannot load the compiled model: ") << dlerror();
  int status = self->find<int(int, void **)>("_create")(threads, &self->handle);
  if (status != runtime::kSuccess && isGpu(self->backend))
    return self->reportDeviceError();
  if (status == runtime::kUnsupportedCpu)
    return emitError(loc, "this processor cannot run code for target '")
           << options.target << "'";
  if (status != runtime::kSuccess)
    return emitError(loc, "cannot start the model on ")
           << threads << " threads";

  self->workspace.assign(
      self->find<size_t(void *)>("_workspace_size")(self->handle) +
          runtime::kWorkspaceAlignment,
      kNanByte);
  for (const TensorInfo &info : lowered->model.outputs) {
    Tensor &output = self->outputs.emplace_back(info.type, info.shape);
    std::fill_n(output.data(), output.byteSize(), kNanByte);
  }
  return self;
}

Executable::~Executable() {
  if (handle)
    find<void(void *)>("_destroy")(handle);
  if (library)
    dlclose(library);
}

FailureOr<ArrayRef<Tensor>> Executable::run(ArrayRef<Tensor> inputs) {
  auto from =
      llvm::map_to_vector(inputs, [](const Tensor &t) { return t.data(); });
  auto to = llvm::map_to_vector(outputs, [](Tensor &t) { return t.data(); });
  char *aligned =
      workspace.data() +
      llvm::offsetToAlignedAddr(workspace.data(),
                                llvm::Align(runtime::kWorkspaceAlignment));
  int status = find<int(void *, const char *const *, char *const *, void *)>(
      "_run")(handle, from.data(), to.data(), aligned);
  if (status != runtime::kSuccess)
    return reportDeviceError();
  return ArrayRef(outputs);
}

FailureOr<std::vector<double>> Executable::profile(ArrayRef<Tensor> inputs) {
  auto *record = find<void(void *, double *)>("_internal_profile");
  std::vector<double> seconds(stages.size());
  record(handle, seconds.data());
  LogicalResult result = run(inputs);
  record(handle, nullptr);
  if (failed(result))
    return failure();
  return seconds;
}

//===- Gpu.cpp - Running a model through a launcher -----------------------===//

#include "lib/runtime/Gpu.h"

#include "lib/runtime/Common.h"

#include <cstdarg>
#include <cstdio>
#include <cstdlib>

namespace relayout::runtime {

struct GpuModel {
  const GpuProgram *program;
  void *device;
  double *profile;
  Binding binding;
};

static thread_local Message lastError;

RELAYOUT_SUPPORT const char *relayoutGpuError() { return lastError.data(); }

// NOLINTNEXTLINE(modernize-avoid-variadic-functions)
RELAYOUT_SUPPORT Status relayoutGpuFail(Status status, const char *format,
                                        ...) {
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(lastError.data(), lastError.size(), format, arguments);
  va_end(arguments);
  return status;
}

RELAYOUT_SUPPORT int relayoutGpuCreate(const GpuProgram *program, int threads,
                                       GpuModel **handle) {
  return relayoutGpuSizedCreate(program, nullptr, threads, handle);
}

RELAYOUT_SUPPORT int relayoutGpuSizedCreate(const GpuProgram *program,
                                            const SizeTable *sizes, int,
                                            GpuModel **handle) {
  if (!handle)
    return relayoutGpuFail(kInvalidArgument, "the handle is null");
  *handle = nullptr;
  auto *model = static_cast<GpuModel *>(std::malloc(
      sizeof(GpuModel) + (sizes ? Binding::countBytes(*sizes) : 0)));
  if (!model)
    return relayoutGpuFail(kOutOfMemory, "out of memory");
  *model = {program, nullptr, nullptr, {}};
  if (sizes)
    model->binding.start(sizes, model + 1);
  const Launcher &launcher = *program->launcher;
  Status status = launcher.open(*program, &model->device);
  if (status == kSuccess && program->weightBytes)
    status = launcher.upload(model->device, 0, program->weights,
                             program->weightBytes);
  if (status == kSuccess)
    status = launcher.wait(model->device);
  if (status == kSuccess)
    *handle = model;
  else
    relayoutGpuDestroy(model);
  return status;
}

RELAYOUT_SUPPORT size_t relayoutGpuWorkspaceSize(const GpuModel *) { return 0; }

static Status launchAll(const GpuModel &model) {
  const GpuProgram &program = *model.program;
  const Launcher &launcher = *program.launcher;
  Status status = model.profile ? launcher.wait(model.device) : kSuccess;
  for (int64_t i = 0; status == kSuccess && i < program.launchCount; ++i) {
    const GpuLaunch &launch = program.launches[i];
    double start = model.profile ? now() : 0;
    status = launcher.launch(model.device, launch,
                             program.offsets + launch.firstOffset);
    if (status == kSuccess && model.profile) {
      status = launcher.wait(model.device);
      model.profile[i] += now() - start;
    }
  }
  return status;
}

static Status enqueueSample(const GpuModel &model, int64_t sample,
                            const void *const *inputs, void *const *outputs) {
  const GpuProgram &program = *model.program;
  const GpuTensor *tensor = program.tensors;
  Status status = kSuccess;
  for (int64_t i = 0; status == kSuccess && i < program.inputs; ++i, ++tensor)
    if (tensor->bytes)
      status = program.launcher->upload(model.device, tensor->offset,
                                        static_cast<const char *>(inputs[i]) +
                                            sample * tensor->sampleStride,
                                        tensor->bytes);
  if (status == kSuccess)
    status = launchAll(model);
  for (int64_t i = 0; status == kSuccess && i < program.outputs; ++i, ++tensor)
    if (tensor->bytes)
      status = program.launcher->download(model.device, tensor->offset,
                                          static_cast<char *>(outputs[i]) +
                                              sample * tensor->sampleStride,
                                          tensor->bytes);
  return status;
}

RELAYOUT_SUPPORT int relayoutGpuRun(GpuModel *handle, size_t batch,
                                    const void *const *inputs,
                                    void *const *outputs, void *) {
  if (!handle || batch > INT32_MAX ||
      hasNull(inputs, handle->program->inputs) ||
      hasNull(outputs, handle->program->outputs))
    return relayoutGpuFail(kInvalidArgument,
                           "a pointer is null, or the batch is too large");
  Status status = kSuccess;
  for (size_t sample = 0; status == kSuccess && sample < batch; ++sample)
    status =
        enqueueSample(*handle, static_cast<int64_t>(sample), inputs, outputs);
  if (status == kSuccess)
    return handle->program->launcher->wait(handle->device);
  // No copy may touch the caller's memory after the call, even one that fails.
  auto firstError = lastError;
  handle->program->launcher->wait(handle->device);
  lastError = firstError;
  return status;
}

/// Passes on the outcome of what `act` does with the handle's binding.
template <typename Handle, typename Action>
static int withBinding(Handle *handle, const Action &act) {
  Message error{"the handle is null"};
  int status = handle ? act(handle->binding, error) : kInvalidArgument;
  return status == kSuccess
             ? kSuccess
             : relayoutGpuFail(kInvalidArgument, "%s", error.data());
}

RELAYOUT_SUPPORT int relayoutGpuSizedBind(GpuModel *handle,
                                          const int64_t *const *shapes) {
  return withBinding(handle, [&](Binding &binding, Message &error) {
    return binding.bind(shapes, error);
  });
}

RELAYOUT_SUPPORT int relayoutGpuSizedOutputShape(const GpuModel *handle,
                                                 size_t output,
                                                 int64_t *shape) {
  return withBinding(handle, [&](const Binding &binding, Message &error) {
    return binding.getOutputShape(output, shape, error);
  });
}

RELAYOUT_SUPPORT int relayoutGpuSizedRun(GpuModel *handle,
                                         const void *const *inputs,
                                         void *const *outputs,
                                         void *workspace) {
  int64_t samples =
      handle ? handle->binding.values[handle->binding.table->samples] : 0;
  return relayoutGpuRun(handle, samples, inputs, outputs, workspace);
}

RELAYOUT_SUPPORT void relayoutGpuDestroy(GpuModel *handle) {
  if (handle && handle->device)
    handle->program->launcher->close(handle->device);
  std::free(handle);
}

RELAYOUT_SUPPORT void relayoutGpuProfile(GpuModel *handle, double *seconds) {
  handle->profile = seconds;
}

} // namespace relayout::runtime

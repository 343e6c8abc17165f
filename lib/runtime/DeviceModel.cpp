//===- DeviceModel.cpp - Running a model on a device ----------------------===//

#include "lib/runtime/DeviceModel.h"

#include "lib/runtime/Common.h"
#include "lib/runtime/Driver.h"

#include <algorithm>
#include <cinttypes>
#include <cstdarg>
#include <new>
#include <utility>

namespace relayout::runtime {

namespace {
struct Allocation {
  Memory memory;
  /// Its first byte among the weights, if it holds some.
  int64_t start;
  int64_t bytes;
};
} // namespace

struct DeviceModel {
  const DeviceProgram &program;
  Binding binding{};
  double *profile = nullptr;
  Device *device = nullptr;
  List<Allocation> weights{};
  /// For each region from 0. Those of tensors serve runs on the host's memory.
  List<Allocation> regions{};
  /// The reports of bad indices, the host's copy of them, and the failures that
  /// callers have been told of.
  Allocation reports{};
  void *mirror = nullptr;
  List<int64_t> seenFailures{};
  Launches all{};
  /// Workspaces that were outgrown. A caller's captured graph may still use
  /// one.
  List<Allocation> retired{};
  bool isShared = false;
  /// The most samples in a slice at the bound sizes, or 0 until that is known.
  int64_t mostSamples = 0;
  /// The slice that `regions` and `all` suit, and its sizes.
  std::optional<int64_t> prepared = std::nullopt;
  const int64_t *sizes = nullptr;
};

static thread_local Message deviceError;

RELAYOUT_SUPPORT const char *relayoutGpuError() { return deviceError.data(); }

// NOLINTNEXTLINE(modernize-avoid-variadic-functions)
RELAYOUT_SUPPORT Status relayoutGpuFail(Status status, const char *format,
                                        ...) {
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(deviceError.data(), deviceError.size(), format, arguments);
  va_end(arguments);
  return status;
}

static Status refuse(const char *cause) {
  return relayoutGpuFail(kInvalidArgument, "%s", cause);
}

static int64_t countTensors(const DeviceModel &model) {
  return model.program.sizes.inputs + model.program.sizes.outputs;
}

static int64_t getTensorBytes(const DeviceModel &model, int64_t tensor) {
  return model.sizes[model.program.tensors[tensor].bytes];
}

static int64_t getSampleOffset(const DeviceModel &model, int64_t tensor,
                               int64_t sample) {
  return sample * model.sizes[model.program.tensors[tensor].sampleBytes];
}

/// No copy may touch the caller's memory after a call, even one that fails.
static Status waitAfter(Status status, Device &device) {
  if (status == kSuccess)
    return device.wait();
  Message firstError = deviceError;
  device.wait();
  deviceError = firstError;
  return status;
}

//===----------------------------------------------------------------------===//
// The device's memory
//===----------------------------------------------------------------------===//

/// Gives `allocation` at least `bytes`, with any contents.
static Status reserve(Device &device, Allocation &allocation, int64_t bytes,
                      const char *what) {
  // A kernel may load a buffer's first elements in place of its padding.
  bytes = bytes > 0 ? bytes : kSlackBytes;
  if (bytes <= allocation.bytes)
    return kSuccess;
  if (bytes > device.getLargestAllocation())
    return relayoutGpuFail(kOutOfMemory,
                           "%s takes %" PRId64 " bytes, but the device's "
                           "largest allocation is %" PRId64,
                           what, bytes, device.getLargestAllocation());
  if (allocation.memory)
    device.release(std::exchange(allocation.memory, nullptr));
  Status status = device.allocate(bytes, allocation.memory);
  allocation.bytes = status == kSuccess ? bytes : 0;
  return status;
}

/// They take as few allocations as the device allows.
static Status uploadWeights(DeviceModel &model) {
  const DeviceProgram &program = model.program;
  const int64_t *edges = program.weightEdges;
  Device &device = *model.device;
  Status status = kSuccess;
  for (int64_t first = 0, end = 0; !status && first < program.weightCount;
       first = end) {
    for (end = first + 1;
         end < program.weightCount &&
         edges[end + 1] - edges[first] <= device.getLargestAllocation();)
      ++end;
    model.weights.add({nullptr, edges[first], 0});
    if (!model.weights.isWhole())
      return failForMemory();
    Allocation &part = model.weights.end()[-1];
    status = reserve(device, part, edges[end] - edges[first], "a weight");
    if (!status)
      status =
          device.upload(part.memory, program.weights + part.start, part.bytes);
  }
  return status;
}

static int64_t getReportBytes(const DeviceModel &model) {
  return model.program.checks.count * int64_t{sizeof(IndexReport)};
}

static Status startReports(DeviceModel &model) {
  int64_t bytes = getReportBytes(model);
  if (bytes == 0)
    return kSuccess;
  Device &device = *model.device;
  model.seenFailures.fill(model.program.checks.count, 0);
  Status status = model.seenFailures.isWhole()
                      ? device.makeMirror(bytes, model.mirror)
                      : failForMemory();
  status = status ? status : reserve(device, model.reports, bytes, "a report");
  return status ? status
                : device.upload(model.reports.memory, model.mirror, bytes);
}

/// Has the host's copy follow the work that is now on `stream`.
static Status fetchReports(DeviceModel &model, Stream stream) {
  return model.mirror ? model.device->updateMirror(
                            model.reports.memory, getReportBytes(model), stream)
                      : kSuccess;
}

/// Fails once for what has come to the host's copy since the last look.
static Status checkReports(DeviceModel &model) {
  return model.mirror && model.program.checks.findFailure(
                             static_cast<IndexReport *>(model.mirror),
                             model.seenFailures.begin(), deviceError)
             ? kInvalidArgument
             : kSuccess;
}

static void closeDevice(DeviceModel &model) {
  if (Memory reports = std::exchange(model.reports, {}).memory)
    model.device->release(reports);
  model.mirror = nullptr;
  for (List<Allocation> *list :
       {&model.weights, &model.regions, &model.retired}) {
    for (const Allocation &allocation : *list)
      if (allocation.memory)
        model.device->release(allocation.memory);
    list->clear();
  }
  if (model.device)
    std::exchange(model.device, nullptr)->destroy();
  model.prepared.reset();
  model.mostSamples = 0;
}

/// On failure the model has no device.
static Status openDevice(DeviceModel &model, Stream stream) {
  closeDevice(model);
  model.regions.fill(countTensors(model) + 1, {});
  model.device = model.program.makeDevice();
  Status status = model.device && model.regions.isWhole()
                      ? model.device->open(model.program, stream)
                      : failForMemory();
  if (!status) {
    status = uploadWeights(model);
    status = waitAfter(status ? status : startReports(model), *model.device);
  }
  if (status)
    closeDevice(model);
  return status;
}

RELAYOUT_SUPPORT void relayoutGpuAddArgument(DeviceModel *model, int64_t region,
                                             int64_t value) {
  model->all.arguments.add({region, value, nullptr, value});
}

RELAYOUT_SUPPORT void relayoutGpuAddLaunch(DeviceModel *model, int64_t kernel,
                                           int64_t blocks, int64_t call) {
  auto &[launches, arguments] = model->all;
  int64_t first = launches.size() ? launches.end()[-1].firstArgument +
                                        launches.end()[-1].argumentCount
                                  : 0;
  launches.add({kernel, blocks, call, first, arguments.size() - first});
}

static Status reserveWorkspace(DeviceModel &model) {
  Allocation &workspace = model.regions[countTensors(model)];
  int64_t bytes = model.program.countWorkspaceBytes(model.sizes);
  if (model.isShared && bytes > workspace.bytes) {
    model.retired.add(workspace);
    if (!model.retired.isWhole())
      return failForMemory();
    // Doubling keeps all that is retired smaller than what is in use.
    bytes = std::max(bytes, std::min(2 * std::exchange(workspace, {}).bytes,
                                     model.device->getLargestAllocation()));
  }
  return reserve(*model.device, workspace, bytes, "the workspace");
}

/// Does all that depends on the sizes of a slice.
static Status prepareSlice(DeviceModel &model, int64_t samples) {
  model.sizes = model.binding.select(samples);
  if (model.prepared == samples)
    return kSuccess;
  model.prepared.reset();
  StandardFloatMode rounding;
  Status status = kSuccess;
  int64_t tensors = countTensors(model);
  for (int64_t i = 0; !status && i < tensors; ++i)
    status = reserve(*model.device, model.regions[i], getTensorBytes(model, i),
                     "an input or output");
  status = status ? status : reserveWorkspace(model);
  if (status)
    return status;

  auto &[launches, arguments] = model.all;
  launches.clear();
  arguments.clear();
  model.program.listLaunches(model.sizes, &model);
  if (!launches.isWhole() || !arguments.isWhole())
    return failForMemory();
  for (Launches::Argument &argument : arguments) {
    if (argument.region == tensors)
      argument.memory = model.regions[tensors].memory;
    if (argument.region == kReportRegion)
      argument.memory = model.reports.memory;
    for (const Allocation &part : model.weights)
      if (argument.region == kWeightRegion && argument.value >= part.start)
        argument = {kWeightRegion, argument.value, part.memory,
                    argument.value - part.start};
  }
  model.prepared = samples;
  return kSuccess;
}

/// Prepares the first slice of `batch`. No other is larger, so a run then
/// allocates nothing.
static Status prepare(DeviceModel &model, int64_t batch) {
  if (model.binding.checkBound(deviceError))
    return kInvalidArgument;
  if (Status status = model.device ? kSuccess : openDevice(model, std::nullopt))
    return status;
  StandardFloatMode rounding;
  if (model.mostSamples == 0)
    model.mostSamples =
        model.binding.fitSlice(model.device->getLargestAllocation() / 2,
                               model.program.countWorkspaceBytes);
  return prepareSlice(model, divideEvenly(batch, model.mostSamples));
}

//===----------------------------------------------------------------------===//
// Entry points
//===----------------------------------------------------------------------===//

static int create(const DeviceProgram &program, Stream stream,
                  DeviceModel **handle) {
  if (!handle)
    return refuse("the handle is null");
  *handle = nullptr;
  void *memory =
      std::calloc(1, sizeof(DeviceModel) + Binding::countBytes(program.sizes));
  if (!memory)
    return failForMemory();
  auto *model = new (memory) DeviceModel{program};
  model->binding.start(&program.sizes, model + 1);
  Status status = openDevice(*model, stream);
  if (!status && model->binding.isBound)
    status = prepare(*model, model->binding.findBatch());
  if (status)
    relayoutGpuDestroy(model);
  else
    *handle = model;
  return status;
}

RELAYOUT_SUPPORT int relayoutGpuCreate(const DeviceProgram *program, int,
                                       DeviceModel **handle) {
  return create(*program, std::nullopt, handle);
}

RELAYOUT_SUPPORT int relayoutGpuCreateOnStream(const DeviceProgram *program,
                                               void *stream,
                                               DeviceModel **handle) {
  return create(*program, stream, handle);
}

RELAYOUT_SUPPORT int relayoutGpuBind(DeviceModel *handle,
                                     const int64_t *const *shapes) {
  if (!handle)
    return refuse("the handle is null");
  Binding before = handle->binding, &binding = handle->binding;
  if (int status = binding.bind(shapes, deviceError))
    return status;
  auto forget = [&] {
    handle->prepared.reset();
    handle->mostSamples = 0;
  };
  if (!std::equal(binding.values, binding.values + binding.table->stepCount,
                  before.values))
    forget();
  Status status = prepare(*handle, binding.findBatch());
  if (status) {
    binding = before;
    binding.sliceSamples = kWhole;
    forget();
  }
  return status;
}

RELAYOUT_SUPPORT int relayoutGpuOutputShape(const DeviceModel *handle,
                                            size_t output, int64_t *shape) {
  return handle ? handle->binding.getOutputShape(output, shape, deviceError)
                : refuse("the handle is null");
}

RELAYOUT_SUPPORT size_t relayoutGpuWorkspaceSize(const DeviceModel *) {
  return 0;
}

static Status checkCall(DeviceModel *handle, int64_t batch,
                        const void *const *inputs, void *const *outputs) {
  if (handle && handle->binding.checkBound(deviceError))
    return kInvalidArgument;
  return !handle || handle->binding.lacksTensor(batch, inputs, outputs)
             ? refuse("the handle or a tensor is null")
             : kSuccess;
}

static int64_t findBatch(const DeviceModel *handle) {
  return handle ? handle->binding.findBatch() : kWhole;
}

/// `locate(tensor)` gives its memory, and its offset there.
template <typename Locate>
static void placeTensors(DeviceModel &model, const Locate &locate) {
  for (Launches::Argument &argument : model.all.arguments) {
    if (argument.region < 0 || argument.region == countTensors(model))
      continue;
    auto [memory, offset] = locate(argument.region);
    argument.memory = memory;
    argument.offset = offset + argument.value;
  }
}

static Status launchOrTime(DeviceModel &model) {
  if (!model.profile)
    return model.device->enqueue(model.all, std::nullopt);
  for (const Launches::Launch &launch : model.all.launches) {
    double seconds = 0;
    if (Status status = model.device->time(model.all, launch, seconds))
      return status;
    model.profile[launch.call] += seconds;
  }
  return kSuccess;
}

static Status runSlice(DeviceModel &model, int64_t sample,
                       const void *const *inputs, void *const *outputs) {
  int64_t firstOutput = model.program.sizes.inputs;
  Status status = kSuccess;
  for (int64_t i = 0; !status && i < firstOutput; ++i)
    if (int64_t bytes = getTensorBytes(model, i))
      status = model.device->upload(model.regions[i].memory,
                                    static_cast<const char *>(inputs[i]) +
                                        getSampleOffset(model, i, sample),
                                    bytes);
  status = status ? status : launchOrTime(model);
  for (int64_t i = firstOutput; !status && i < countTensors(model); ++i)
    if (int64_t bytes = getTensorBytes(model, i))
      status =
          model.device->download(static_cast<char *>(outputs[i - firstOutput]) +
                                     getSampleOffset(model, i, sample),
                                 model.regions[i].memory, bytes);
  return status;
}

static int run(DeviceModel *handle, int64_t batch, const void *const *inputs,
               void *const *outputs) {
  Status status = checkCall(handle, batch, inputs, outputs);
  status = status ? status : prepare(*handle, batch);
  if (status)
    return status;
  status = forEachSlice(batch, handle->mostSamples,
                        [&](int64_t first, int64_t samples) {
                          if (Status own = prepareSlice(*handle, samples))
                            return own;
                          placeTensors(*handle, [&](int64_t tensor) {
                            return std::pair(handle->regions[tensor].memory, 0);
                          });
                          return runSlice(*handle, first, inputs, outputs);
                        });
  status = waitAfter(status ? status : fetchReports(*handle, std::nullopt),
                     *handle->device);
  return status ? status : checkReports(*handle);
}

RELAYOUT_SUPPORT int relayoutGpuRunBatch(DeviceModel *handle, size_t batch,
                                         const void *const *inputs,
                                         void *const *outputs, void *) {
  return batch > INT32_MAX
             ? refuse("the batch is too large")
             : run(handle, static_cast<int64_t>(batch), inputs, outputs);
}

RELAYOUT_SUPPORT int relayoutGpuRun(DeviceModel *handle,
                                    const void *const *inputs,
                                    void *const *outputs, void *) {
  return run(handle, findBatch(handle), inputs, outputs);
}

RELAYOUT_SUPPORT int relayoutGpuEnqueue(DeviceModel *handle,
                                        const void *const *inputs,
                                        void *const *outputs, void *stream) {
  bool isInContext = false;
  int64_t batch = findBatch(handle);
  Status status = checkCall(handle, batch, inputs, outputs);
  // This call has no way to wait for its own bad index, so a later one fails.
  if (!status && checkReports(*handle)) {
    Message cause = deviceError;
    return relayoutGpuFail(kInvalidArgument, "in an earlier run, %s",
                           cause.data());
  }
  if (!status && handle->device)
    status = handle->device->checkStream(stream, isInContext);
  if (!status && !isInContext)
    status = openDevice(*handle, stream);
  status = status ? status : prepare(*handle, batch);
  if (status)
    return status;

  DeviceModel &model = *handle;
  model.isShared = true;
  auto getMemory = [&](int64_t tensor) {
    int64_t firstOutput = model.program.sizes.inputs;
    if (getTensorBytes(model, tensor) == 0)
      return model.regions[tensor].memory;
    return tensor < firstOutput ? const_cast<Memory>(inputs[tensor])
                                : outputs[tensor - firstOutput];
  };
  model.sizes = model.binding.values;
  for (int64_t i = 0; !status && batch != 0 && i < countTensors(model); ++i)
    status = model.device->checkTensor(getMemory(i), getTensorBytes(model, i));
  if (status)
    return status;
  status = forEachSlice(
      batch, model.mostSamples, [&](int64_t first, int64_t samples) {
        if (Status own = prepareSlice(model, samples))
          return own;
        placeTensors(model, [&](int64_t tensor) {
          return std::pair(getMemory(tensor),
                           getSampleOffset(model, tensor, first));
        });
        return model.device->enqueue(model.all, stream);
      });
  return status ? status : fetchReports(model, stream);
}

RELAYOUT_SUPPORT void relayoutGpuDestroy(DeviceModel *handle) {
  if (handle) {
    closeDevice(*handle);
    handle->~DeviceModel();
  }
  std::free(handle);
}

RELAYOUT_SUPPORT void relayoutGpuProfile(DeviceModel *handle, double *seconds) {
  handle->profile = seconds;
}

} // namespace relayout::runtime

//===- CudaDevice.cpp - Running PTX through CUDA's driver API -------------===//
//
// The declarations follow the driver API's documentation, so that building
// needs no toolkit. Every call leaves the calling thread's context as it was.
//
//===----------------------------------------------------------------------===//

#include "lib/runtime/Common.h"
#include "lib/runtime/Driver.h"

#include <algorithm>
#include <new>

using namespace relayout::runtime;

namespace {
using Handle = void *;
using Address = unsigned long long;
using Launch = Launches::Launch;

constexpr int kErrorOutOfMemory = 2, kErrorStubLibrary = 34,
              kErrorNoDevice = 100, kErrorInvalidContext = 201;
constexpr int kJitErrorLog = 5, kJitErrorLogSize = 6;
constexpr unsigned kNonBlockingStream = 1;
constexpr const char *kFindsNoDevice = "CUDA finds no device";

/// The first version of `CUDA_KERNEL_NODE_PARAMS`.
struct NodeParameters {
  Handle function;
  std::array<unsigned, 3> grid, block;
  unsigned sharedBytes;
  void **arguments, **extra;
};

class Cuda final : public Device {
public:
  Status open(const DeviceProgram &model, Stream given) override;
  void destroy() override;
  int64_t getLargestAllocation() const override { return INT64_MAX; }
  Status allocate(int64_t bytes, Memory &memory) override {
    return callInContext(allocateMemory, &memory, bytes);
  }
  void release(Memory memory) override;
  Status upload(Memory to, const void *from, int64_t bytes) override {
    return callInContext(toDevice, to, from, bytes, stream);
  }
  Status download(void *to, Memory from, int64_t bytes) override {
    return callInContext(toHost, to, from, bytes, stream);
  }
  Status wait() override { return callInContext(waitForStream, stream); }
  Status checkStream(void *given, bool &isInContext) override;
  Status checkTensor(Memory memory, int64_t) override;
  Status enqueue(const Launches &all, Stream given) override;
  Status makeMirror(int64_t bytes, void *&made) override;
  Status updateMirror(Memory from, int64_t bytes, Stream given) override {
    return callInContext(toHost, mirror, from, bytes, given.value_or(stream));
  }
  Status time(const Launches &all, const Launch &launch,
              double &seconds) override;

private:
  template <typename... Parameters>
  using Function = DriverFunction<int(Parameters...)>;
  struct Node {
    Launch launch;
    /// Null for a launch of no blocks.
    Handle handle;
  };

  Status check(const char *name, int result, const char *log = "") const;
  template <typename Function, typename... Arguments>
  Status call(const Function &function, Arguments... arguments) const {
    return check(function.name, function.address(arguments...));
  }
  template <typename Body>
  Status inContext(const Body &body) const {
    if (Status status = call(push, context))
      return status;
    Status status = body();
    Handle popped = nullptr;
    int result = pop.address(&popped);
    return status ? status : check(pop.name, result);
  }
  template <typename... Arguments>
  Status callInContext(const Arguments &...arguments) const {
    return inContext([&] { return call(arguments...); });
  }

  Status findContext(void *given, Handle &found) const;
  Status retainPrimaryContext();
  Status load();
  Status listValues(const Launches &all);
  NodeParameters describe(const Launch &launch) const;
  Status launchAlone(const Launch &launch, Handle on) const;
  void dropGraph();
  Status buildGraph(const Launches &all);
  Status updateGraph(const Launches &all);

  Function<int, const char **> getErrorName{"cuGetErrorName"};
  Function<unsigned> init{"cuInit"};
  Function<int *> countDevices{"cuDeviceGetCount"};
  Function<int *, int> getDevice{"cuDeviceGet"};
  Function<char *, int, int> getName{"cuDeviceGetName"};
  Function<Handle *, int> retainContext{"cuDevicePrimaryCtxRetain"};
  Function<int> releaseContext{"cuDevicePrimaryCtxRelease_v2"};
  Function<Handle> push{"cuCtxPushCurrent_v2"};
  Function<Handle *> pop{"cuCtxPopCurrent_v2"};
  Function<> waitForContext{"cuCtxSynchronize"};
  Function<Handle *, const void *, unsigned, int *, void **> loadModule{
      "cuModuleLoadDataEx"};
  Function<Handle> unloadModule{"cuModuleUnload"};
  Function<Handle *, Handle, const char *> getFunction{"cuModuleGetFunction"};
  Function<Memory *, size_t> allocateMemory{"cuMemAlloc_v2"},
      allocatePinned{"cuMemAllocHost_v2"};
  Function<Memory> freeMemory{"cuMemFree_v2"}, freePinned{"cuMemFreeHost"};
  Function<Memory, const void *, size_t, Handle> toDevice{
      "cuMemcpyHtoDAsync_v2"};
  Function<void *, Memory, size_t, Handle> toHost{"cuMemcpyDtoHAsync_v2"};
  Function<Handle *, unsigned> createStream{"cuStreamCreate"},
      createEvent{"cuEventCreate"}, createGraph{"cuGraphCreate"};
  Function<Handle> destroyStream{"cuStreamDestroy_v2"},
      destroyEvent{"cuEventDestroy_v2"}, destroyGraph{"cuGraphDestroy"},
      destroyReplay{"cuGraphExecDestroy"};
  Function<Handle> waitForStream{"cuStreamSynchronize"},
      waitForEvent{"cuEventSynchronize"};
  Function<Handle, Handle *> getStreamContext{"cuStreamGetCtx"};
  Function<Handle, int *> isCapturing{"cuStreamIsCapturing"};
  Function<Handle, Handle> recordEvent{"cuEventRecord"};
  Function<float *, Handle, Handle> getElapsed{"cuEventElapsedTime"};
  Function<Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
           unsigned, Handle, void **, void **>
      launchKernel{"cuLaunchKernel"};
  Function<Handle *, Handle, const Handle *, size_t, const NodeParameters *>
      addNode{"cuGraphAddKernelNode"};
  Function<Handle *, Handle, unsigned long long> instantiate{
      "cuGraphInstantiateWithFlags"};
  Function<Handle, Handle, const NodeParameters *> updateNode{
      "cuGraphExecKernelNodeSetParams"};
  Function<Handle, Handle> launchGraph{"cuGraphLaunch"};

  const DeviceProgram *program = nullptr;
  /// The device whose primary context this holds, if it does.
  std::optional<int> retained;
  Handle context = nullptr, module = nullptr, stream = nullptr;
  std::array<Handle, 2> events{};
  void *mirror = nullptr;
  List<Handle> kernels;
  /// The arguments of the next launches, and a pointer to each.
  List<Address> values;
  List<void *> pointers;
  /// The graph, and what its executable form now holds.
  Handle graph = nullptr, replay = nullptr;
  List<Node> nodes;
  List<Address> replayedValues;
};
} // namespace

Status Cuda::check(const char *name, int result, const char *log) const {
  if (result == 0)
    return kSuccess;
  const char *text = nullptr;
  if (getErrorName.address(result, &text) != 0)
    text = "an unknown error";
  if (result == kErrorNoDevice)
    return relayoutGpuFail(kNoDevice, "%s", kFindsNoDevice);
  Status status = result == kErrorOutOfMemory   ? kOutOfMemory
                  : result == kErrorStubLibrary ? kNoDriver
                                                : kDeviceFailure;
  return relayoutGpuFail(status, "%s failed with %s (%d)%s%s", name, text,
                         result, *log ? ": " : "", log);
}

/// A default stream has the calling thread's context, and so may have none.
Status Cuda::findContext(void *given, Handle &found) const {
  constexpr uintptr_t kLastDefaultStream = 2;
  int result = getStreamContext.address(given, &found);
  if (result != kErrorInvalidContext ||
      reinterpret_cast<uintptr_t>(given) > kLastDefaultStream)
    return check(getStreamContext.name, result);
  found = nullptr;
  return kSuccess;
}

Status Cuda::retainPrimaryContext() {
  DeviceChoice choice;
  int count = 0;
  Status status = call(countDevices, &count);
  for (int number = 0; !status && number < count; ++number) {
    int device = 0;
    std::array<char, 256> name{};
    status = call(getDevice, &device, number);
    status = status ? status : call(getName, name.data(), name.size(), device);
    if (status || !choice.accepts(name.data()))
      continue;
    status = call(retainContext, &context, device);
    if (!status)
      retained = device;
    return status;
  }
  return status ? status : choice.fail(kFindsNoDevice);
}

Status Cuda::load() {
  std::array<char, 1024> log{};
  std::array<int, 2> options{kJitErrorLog, kJitErrorLogSize};
  // An option that is a number is passed in place of a pointer.
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  void *logSize = reinterpret_cast<void *>(log.size() - 1);
  std::array<void *, 2> settings{log.data(), logSize};
  int result = loadModule.address(&module, program->code, options.size(),
                                  options.data(), settings.data());
  Status status = check(loadModule.name, result, log.data());
  for (int64_t i = 0; !status && i < kernels.size(); ++i)
    status = call(getFunction, &kernels[i], module, KernelName(i).text.data());
  for (Handle &event : events)
    status = status ? status : call(createEvent, &event, 0);
  return status ? status : call(createStream, &stream, kNonBlockingStream);
}

Status Cuda::open(const DeviceProgram &model, Stream given) {
  program = &model;
  kernels.fill(model.kernelCount, nullptr);
  if (!kernels.isWhole())
    return failForMemory();
  Status status = loadDriver(
      "the CUDA driver", "libcuda.so.1", getErrorName, init, countDevices,
      getDevice, getName, retainContext, releaseContext, push, pop,
      waitForContext, loadModule, unloadModule, getFunction, allocateMemory,
      freeMemory, allocatePinned, freePinned, toDevice, toHost, createStream,
      createEvent, createGraph, destroyStream, destroyEvent, destroyGraph,
      destroyReplay, waitForStream, waitForEvent, getStreamContext, isCapturing,
      recordEvent, getElapsed, launchKernel, addNode, instantiate, updateNode,
      launchGraph);
  status = status ? status : call(init, 0);
  if (!status && given)
    status = findContext(*given, context);
  if (!status && !context)
    status = retainPrimaryContext();
  return status ? status : inContext([&] { return load(); });
}

void Cuda::release(Memory memory) {
  if (push.address(context) != 0)
    return;
  waitForContext.address();
  freeMemory.address(memory);
  Handle popped = nullptr;
  pop.address(&popped);
}

Status Cuda::makeMirror(int64_t bytes, void *&made) {
  Status status = callInContext(allocatePinned, &mirror, bytes);
  if (!status)
    made = std::memset(mirror, 0, bytes);
  return status;
}

void Cuda::destroy() {
  if (context && push.address(context) == 0) {
    dropGraph();
    if (mirror) {
      waitForContext.address();
      freePinned.address(mirror);
    }
    for (Handle event : events)
      if (event)
        destroyEvent.address(event);
    if (stream)
      destroyStream.address(stream);
    if (module)
      unloadModule.address(module);
    Handle popped = nullptr;
    pop.address(&popped);
  }
  if (retained)
    releaseContext.address(*retained);
  this->~Cuda();
  std::free(this);
}

Status Cuda::checkStream(void *given, bool &isInContext) {
  Handle found = nullptr;
  Status status = findContext(given, found);
  isInContext = !found || found == context;
  return status;
}

Status Cuda::checkTensor(Memory memory, int64_t) {
  return reinterpret_cast<uintptr_t>(memory) % kTensorAlignment
             ? relayoutGpuFail(kInvalidArgument,
                               "a tensor is not aligned to 16 bytes")
             : kSuccess;
}

Status Cuda::listValues(const Launches &all) {
  values.clear();
  pointers.clear();
  for (const Launches::Argument &argument : all.arguments)
    values.add(reinterpret_cast<Address>(argument.memory) + argument.offset);
  for (Address &value : values)
    pointers.add(&value);
  return values.isWhole() && pointers.isWhole() ? kSuccess : failForMemory();
}

NodeParameters Cuda::describe(const Launch &launch) const {
  return {kernels[launch.kernel],
          {static_cast<unsigned>(launch.blocks), 1, 1},
          {static_cast<unsigned>(program->threads[launch.kernel]), 1, 1},
          0,
          pointers.begin() + launch.firstArgument,
          nullptr};
}

Status Cuda::launchAlone(const Launch &launch, Handle on) const {
  NodeParameters node = describe(launch);
  return launch.blocks
             ? call(launchKernel, node.function, node.grid[0], 1, 1,
                    node.block[0], 1, 1, 0, on, node.arguments, nullptr)
             : kSuccess;
}

void Cuda::dropGraph() {
  if (replay)
    destroyReplay.address(replay);
  if (graph)
    destroyGraph.address(graph);
  replay = graph = nullptr;
}

Status Cuda::buildGraph(const Launches &all) {
  dropGraph();
  nodes.clear();
  replayedValues.clear();
  for (const Launch &launch : all.launches)
    nodes.add({launch, nullptr});
  for (Address value : values)
    replayedValues.add(value);
  if (!nodes.isWhole() || !replayedValues.isWhole())
    return failForMemory();
  Status status = call(createGraph, &graph, 0);
  const Handle *previous = nullptr;
  for (Node &node : nodes) {
    if (status || !node.launch.blocks)
      continue;
    NodeParameters parameters = describe(node.launch);
    status = call(addNode, &node.handle, graph, previous, previous ? 1 : 0,
                  &parameters);
    previous = &node.handle;
  }
  return status ? status : call(instantiate, &replay, graph, 0);
}

/// New tensors or sizes change some nodes, which is far cheaper than a new
/// graph. Replays that are queued already keep what they had.
Status Cuda::updateGraph(const Launches &all) {
  auto isAlike = [](const Node &node, const Launch &launch) {
    return node.launch.kernel == launch.kernel &&
           !node.launch.blocks == !launch.blocks;
  };
  if (!replay || !std::ranges::equal(nodes, all.launches, isAlike))
    return buildGraph(all);
  for (int64_t i = 0; i < nodes.size(); ++i) {
    const Launch &launch = all.launches[i];
    Address *wanted = values.begin() + launch.firstArgument,
            *held = replayedValues.begin() + launch.firstArgument;
    if (!launch.blocks ||
        (launch.blocks == nodes[i].launch.blocks &&
         std::equal(wanted, wanted + launch.argumentCount, held)))
      continue;
    NodeParameters parameters = describe(launch);
    if (Status status = call(updateNode, replay, nodes[i].handle, &parameters))
      return status;
    nodes[i].launch = launch;
    std::copy_n(wanted, launch.argumentCount, held);
  }
  return kSuccess;
}

Status Cuda::enqueue(const Launches &all, Stream given) {
  return inContext([&] {
    int capture = 0;
    Status status = listValues(all);
    if (!status && given)
      status = call(isCapturing, *given, &capture);
    if (capture) {
      // The caller is making a graph, which cannot record the replay of ours.
      for (const Launch &launch : all.launches)
        status = status ? status : launchAlone(launch, *given);
      return status;
    }
    status = status ? status : updateGraph(all);
    return status ? status : call(launchGraph, replay, given.value_or(stream));
  });
}

Status Cuda::time(const Launches &all, const Launch &launch, double &seconds) {
  return inContext([&] {
    float milliseconds = 0;
    Status status =
        &launch == all.launches.begin() ? listValues(all) : kSuccess;
    status = status ? status : call(recordEvent, events[0], stream);
    status = status ? status : launchAlone(launch, stream);
    status = status ? status : call(recordEvent, events[1], stream);
    status = status ? status : call(waitForEvent, events[1]);
    status =
        status ? status : call(getElapsed, &milliseconds, events[0], events[1]);
    seconds = 1e-3 * milliseconds;
    return status;
  });
}

RELAYOUT_SUPPORT Device *relayout::runtime::relayoutGpuMakeCuda() {
  void *memory = std::malloc(sizeof(Cuda));
  return memory ? new (memory) Cuda : nullptr;
}

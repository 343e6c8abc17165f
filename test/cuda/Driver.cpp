//===- Driver.cpp - CUDA's driver API, on the simulator -------------------===//
//
// Each call is checked against what the API's documentation requires, and all
// must have been released at the end. Work runs as soon as it is queued. It
// obeys these variables:
//
//   SIMULATOR_TRACE       print the name of each call
//   SIMULATOR_REPORT      append a line of JSON for each launch to this file
//   FAIL_CALL, FAIL_WITH  have the call with this number return that error
//
//===----------------------------------------------------------------------===//

#include "test/cuda/Launch.h"
#include "test/cuda/Lending.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <deque>
#include <fstream>
#include <set>

using namespace simulator;

// These names are the API's.
// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage)
// NOLINTBEGIN(performance-no-int-to-ptr,performance-enum-size)

// Where the toolkit is, the compiler checks the definitions against it.
#if __has_include(<cuda.h>)
#include <cuda.h>
#undef cuEventElapsedTime
#undef cuGraphAddKernelNode
#undef cuGraphExecKernelNodeSetParams
#undef cuStreamGetCtx
#else
using CUresult = int;
using CUdevice = int;
using CUjit_option = int;
using CUstreamCaptureStatus = int;
using CUdeviceptr = unsigned long long;
using CUcontext = struct CUctx_st *;
using CUstream = struct CUstream_st *;
using CUevent = struct CUevent_st *;
using CUgraph = struct CUgraph_st *;
using CUgraphNode = struct CUgraphNode_st *;
using CUgraphExec = struct CUgraphExec_st *;
using CUmodule = struct CUmod_st *;
using CUfunction = struct CUfunc_st *;
struct CUDA_KERNEL_NODE_PARAMS_v1 {
  CUfunction func;
  unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ;
  unsigned sharedMemBytes;
  void **kernelParams, **extra;
};
enum { CUDA_SUCCESS, CUDA_ERROR_INVALID_CONTEXT = 201 };
enum { CU_JIT_ERROR_LOG_BUFFER = 5, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES };
#endif

struct CUctx_st {
  int holders;
};
struct CUstream_st {
  CUcontext context;
  bool isLent, isCapturing, isBusy;
};
struct CUevent_st {
  bool isRecorded, isComplete;
};
struct CUfunc_st {
  CUmodule module;
  Kernel kernel;
};
struct CUmod_st {
  CUcontext context;
  std::vector<CUfunc_st> functions;
};
/// The driver copies a launch's arguments.
struct CUgraphNode_st {
  CUmodule module;
  Launch launch;
};
struct CUgraph_st {
  std::deque<CUgraphNode_st> nodes;
};
struct CUgraphExec_st {
  CUgraph source;
  CUgraph_st copy;
};

#define CHECK(condition)                                                       \
  ((condition) ? void() : fail(std::string(__func__) + " requires " #condition))

#define ENTER(precondition)                                                    \
  CHECK(precondition);                                                         \
  if (CUresult result = enter(__func__))                                       \
  return result

/// Nothing can be done about a failure to release, so none is injected.
#define RELEASE(precondition)                                                  \
  CHECK(precondition);                                                         \
  trace(std::string("(") + __func__ + ")")

namespace {
constexpr int kFirstDevice = 7;

struct Driver {
  ~Driver() { CHECK(!primary.holders && objects.empty() && owners.empty()); }

  bool isInitialized = false;
  CUctx_st primary{0}, callers{1};
  std::array<CUstream_st, 3> lent{
      {{&primary, true}, {&callers, true}, {&primary, true, true}}};
  std::vector<CUgraphNode_st> captured;
  /// All that has been created and not destroyed, but the device's memory.
  std::set<const void *> objects;
  GlobalMemory memory;
  /// The context of each allocation that is not a caller's, by its number.
  std::map<uint64_t, CUcontext> owners;
};
} // namespace

static Driver driver;
static thread_local CUcontext current;

static void trace(const std::string &text) {
  if (std::getenv("SIMULATOR_TRACE"))
    std::fprintf(stderr, "%s\n", text.c_str());
}

static CUresult enter(const char *name) {
  static int calls = 0;
  trace(name);
  const char *failing = std::getenv("FAIL_CALL");
  return failing && std::stoi(failing) == calls++
             ? static_cast<CUresult>(std::stoi(std::getenv("FAIL_WITH")))
             : CUDA_SUCCESS;
}

template <typename T>
static CUresult create(T **handle, T value = {}) {
  driver.objects.insert(*handle = new T(std::move(value)));
  return CUDA_SUCCESS;
}

template <typename T>
static CUresult destroy(T *object) {
  CHECK(driver.objects.erase(object));
  delete object;
  return CUDA_SUCCESS;
}

static bool isLive(const void *object) {
  return driver.objects.contains(object);
}

static bool isDevice(CUdevice device) {
  return device == kFirstDevice || device == kFirstDevice + 1;
}

/// The null stream is that of the current context.
static bool isCurrent(CUstream stream) {
  return current && (!stream || stream->context == current);
}

static bool isLent(CUstream stream) { return !stream || stream->isLent; }

/// Fails unless the current context can use these bytes.
static Region &findMemory(CUdeviceptr address, size_t bytes) {
  auto owner = driver.owners.find(GlobalMemory::getNumber(address));
  CHECK(owner == driver.owners.end() || owner->second == current);
  return driver.memory.find(address, bytes);
}

static CUgraphNode_st copyLaunch(const CUDA_KERNEL_NODE_PARAMS_v1 &given) {
  CUmodule module = given.func->module;
  const Kernel &kernel = given.func->kernel;
  CHECK(isLive(module) && current == module->context);
  CHECK(given.gridDimX && given.gridDimY * given.gridDimZ == 1 &&
        given.blockDimX == kernel.threads &&
        given.blockDimY * given.blockDimZ == 1 && !given.sharedMemBytes &&
        !given.extra);
  Launch launch{&kernel, given.gridDimX, given.blockDimX};
  for (size_t i = 0; i < kernel.parameters.size(); ++i)
    launch.arguments.push_back(*static_cast<uint64_t *>(given.kernelParams[i]));
  return {module, launch};
}

static void execute(const CUgraphNode_st &node, CUstream stream) {
  CUmodule module = node.module;
  const Launch &launch = node.launch;
  CHECK(isCurrent(stream) && isLive(module) && current == module->context);
  for (size_t i = 0; i < launch.arguments.size(); ++i)
    if (launch.kernel->parameters[i].isPointer)
      findMemory(launch.arguments[i], 0);
  Statistics counted = launch.run(driver.memory);
  if (stream)
    stream->isBusy = true;
  if (const char *path = std::getenv("SIMULATOR_REPORT"))
    std::ofstream(path, std::ios::app)
        << R"({"kernel": ")" << launch.kernel->name
        << R"(", "tensor_multiplications": )" << counted.tensorMultiplications
        << R"(, "other_multiplications": )" << counted.otherMultiplications
        << R"(, "conflicts": )" << counted.conflicts
        << R"(, "main_loop_conflicts": )" << counted.mainLoopConflicts << "}\n";
}

#pragma GCC visibility push(default)
extern "C" {

void *lendStream(LentStream kind) { return &driver.lent[kind]; }

void *lendTensor(size_t bytes) {
  return reinterpret_cast<void *>(driver.memory.allocate(bytes));
}

void *peekAtTensor(const void *tensor) {
  return driver.memory.find(reinterpret_cast<uint64_t>(tensor), 1).bytes.data();
}

void replayCaptured() {
  current = &driver.primary;
  for (const CUgraphNode_st &node : driver.captured)
    execute(node, nullptr);
  current = nullptr;
}

//===----------------------------------------------------------------------===//
// Devices and contexts
//===----------------------------------------------------------------------===//

CUresult cuGetErrorName(CUresult error, const char **name) {
  *name = error == 2 ? "CUDA_ERROR_OUT_OF_MEMORY" : "CUDA_ERROR_UNKNOWN";
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags) {
  ENTER(flags == 0);
  driver.isInitialized = true;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
  ENTER(driver.isInitialized);
  *count = 2;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  ENTER(driver.isInitialized && isDevice(kFirstDevice + ordinal));
  *device = kFirstDevice + ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  ENTER(isDevice(device));
  std::snprintf(name, size, device == kFirstDevice ? "Small" : "Large");
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  ENTER(isDevice(device));
  trace("(device" + std::to_string(device - kFirstDevice) + ")");
  *context = &driver.primary;
  ++driver.primary.holders;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) {
  RELEASE(isDevice(device) && driver.primary.holders > 0);
  --driver.primary.holders;
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent_v2(CUcontext context) {
  ENTER(!current && context->holders > 0);
  current = context;
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent_v2(CUcontext *context) {
  CHECK(current);
  *context = current;
  current = nullptr;
  return enter(__func__);
}

CUresult cuCtxSynchronize() {
  RELEASE(current);
  return CUDA_SUCCESS;
}

//===----------------------------------------------------------------------===//
// Code and memory
//===----------------------------------------------------------------------===//

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count,
                            CUjit_option *options, void **values) {
  ENTER(current && count == 2 && options[0] == CU_JIT_ERROR_LOG_BUFFER &&
        options[1] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
  std::memset(values[0], 0, reinterpret_cast<size_t>(values[1]));
  create(module, {current});
  for (Kernel &kernel : parsePtx(static_cast<const char *>(image)))
    (*module)->functions.push_back({*module, std::move(kernel)});
  return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
  RELEASE(isLive(module) && current == module->context);
  return destroy(module);
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module,
                             const char *name) {
  ENTER(isLive(module) && current == module->context);
  auto found = std::ranges::find_if(module->functions, [&](const auto &own) {
    return own.kernel.name == name;
  });
  CHECK(found != module->functions.end());
  *function = &*found;
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes) {
  ENTER(current && bytes);
  *address = driver.memory.allocate(bytes);
  driver.owners[GlobalMemory::getNumber(*address)] = current;
  return CUDA_SUCCESS;
}

CUresult cuMemFree_v2(CUdeviceptr address) {
  RELEASE(current &&
          driver.owners[GlobalMemory::getNumber(address)] == current);
  driver.owners.erase(GlobalMemory::getNumber(address));
  driver.memory.release(address);
  return CUDA_SUCCESS;
}

CUresult cuMemAllocHost_v2(void **address, size_t bytes) {
  ENTER(current && bytes);
  driver.objects.insert(*address = std::malloc(bytes));
  return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *address) {
  RELEASE(current && isLive(address));
  driver.objects.erase(address);
  std::free(address);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t bytes,
                              CUstream stream) {
  ENTER(from && isCurrent(stream) && !isLent(stream));
  Region &region = findMemory(to, bytes);
  std::memcpy(&region.bytes[GlobalMemory::getOffset(to)], from, bytes);
  region.isConstant = stream->isBusy = true;
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t bytes,
                              CUstream stream) {
  // Only a copy to pinned memory returns at once.
  ENTER(isCurrent(stream) && (!isLent(stream) || isLive(to)));
  std::memcpy(to, &findMemory(from, bytes).bytes[GlobalMemory::getOffset(from)],
              bytes);
  if (stream)
    stream->isBusy = true;
  return CUDA_SUCCESS;
}

//===----------------------------------------------------------------------===//
// Streams and events
//===----------------------------------------------------------------------===//

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  ENTER(current && flags <= 1);
  return create(stream, {current});
}

CUresult cuStreamDestroy_v2(CUstream stream) {
  RELEASE(isCurrent(stream) && !isLent(stream) &&
          (!stream->isBusy || std::getenv("FAIL_CALL")));
  return destroy(stream);
}

CUresult cuStreamSynchronize(CUstream stream) {
  ENTER(isCurrent(stream) && !isLent(stream));
  stream->isBusy = false;
  return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context) {
  ENTER(driver.isInitialized);
  *context = stream ? stream->context : current;
  return *context ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
  ENTER(isCurrent(stream));
  *status = static_cast<CUstreamCaptureStatus>(stream && stream->isCapturing);
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  // Some flags would turn the timing off.
  ENTER(current && flags == 0);
  return create(event);
}

CUresult cuEventDestroy_v2(CUevent event) {
  RELEASE(current);
  return destroy(event);
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  ENTER(isCurrent(stream));
  *event = {true, false};
  return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event) {
  ENTER(event->isRecorded);
  event->isComplete = true;
  return CUDA_SUCCESS;
}

/// Nothing here knows how long a device would take.
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
  ENTER(start != end && start->isRecorded && end->isComplete);
  *milliseconds = 0.25F;
  return CUDA_SUCCESS;
}

//===----------------------------------------------------------------------===//
// Launches and graphs
//===----------------------------------------------------------------------===//

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY,
                        unsigned gridZ, unsigned blockX, unsigned blockY,
                        unsigned blockZ, unsigned sharedBytes, CUstream stream,
                        void **parameters, void **extra) {
  ENTER(isCurrent(stream));
  CUgraphNode_st node =
      copyLaunch({function, gridX, gridY, gridZ, blockX, blockY, blockZ,
                  sharedBytes, parameters, extra});
  if (stream && stream->isCapturing)
    driver.captured.push_back(node);
  else
    execute(node, stream);
  return CUDA_SUCCESS;
}

CUresult cuGraphCreate(CUgraph *graph, unsigned flags) {
  ENTER(flags == 0);
  return create(graph);
}

CUresult cuGraphDestroy(CUgraph graph) {
  RELEASE(graph);
  return destroy(graph);
}

/// Kernels that did not each wait for the one before would race.
CUresult cuGraphAddKernelNode(CUgraphNode *node, CUgraph graph,
                              const CUgraphNode *waitsFor, size_t count,
                              const CUDA_KERNEL_NODE_PARAMS_v1 *launch) {
  ENTER(isLive(graph) && count == !graph->nodes.empty() &&
        (!count || *waitsFor == &graph->nodes.back()));
  *node = &graph->nodes.emplace_back(copyLaunch(*launch));
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph,
                                     unsigned long long flags) {
  ENTER(current && isLive(graph) && flags == 0);
  return create(executable, {graph, *graph});
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  RELEASE(executable);
  return destroy(executable);
}

/// The node must still be in the graph that the executable one was made from.
CUresult
cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                               const CUDA_KERNEL_NODE_PARAMS_v1 *launch) {
  ENTER(isLive(executable) && isLive(executable->source));
  const auto &nodes = executable->source->nodes;
  size_t number = std::ranges::find(nodes, node, [](auto &n) { return &n; }) -
                  nodes.begin();
  CHECK(number < executable->copy.nodes.size());
  executable->copy.nodes[number] = copyLaunch(*launch);
  return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  ENTER(isLive(executable) && !(stream && stream->isCapturing));
  for (const CUgraphNode_st &node : executable->copy.nodes)
    execute(node, stream);
  return CUDA_SUCCESS;
}

} // extern "C"
#pragma GCC visibility pop

// NOLINTEND(performance-no-int-to-ptr,performance-enum-size)
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)

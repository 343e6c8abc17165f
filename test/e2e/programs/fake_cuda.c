// A stand-in for the CUDA driver. It checks each call against what the driver
// API's documentation requires, prints its name, and runs no kernel. Call
// number FAIL_CALL returns FAIL_WITH.

#include "fake_cuda.h"
#include "check.h"

#include <stdint.h>
#include <string.h>

// Where the toolkit is, the compiler checks the definitions against it.
#if __has_include(<cuda.h>)
#include <cuda.h>
#undef cuEventElapsedTime
#undef cuGraphAddKernelNode
#undef cuGraphExecKernelNodeSetParams
#undef cuStreamGetCtx
#else
typedef int CUresult, CUdevice, CUjit_option, CUstreamCaptureStatus;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;
typedef struct CUgraph_st *CUgraph;
typedef struct CUgraphNode_st *CUgraphNode;
typedef void *CUmodule, *CUfunction, *CUgraphExec;
typedef struct {
  CUfunction func;
  unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ;
  unsigned sharedMemBytes;
  void **kernelParams, **extra;
} CUDA_KERNEL_NODE_PARAMS_v1;
enum { CU_JIT_ERROR_LOG_BUFFER = 5, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES };
#endif

enum { kMost = 64, kInvalidContext = 201, kFirstDevice = 7 };

struct CUctx_st {
  int holders;
};
struct CUstream_st {
  CUcontext context;
  int isCapturing, isBusy;
};
struct CUevent_st {
  int isRecorded, isComplete;
};
/// The driver copies a launch's arguments. These are its pointers.
struct CUgraphNode_st {
  CUfunction function;
  CUdeviceptr pointers[kMost];
};
struct CUgraph_st {
  struct CUgraphNode_st nodes[kMost];
  int count;
};
struct Replay {
  CUgraph source;
  struct CUgraph_st copy;
};

static struct CUctx_st primary, callers = {1};
static struct CUstream_st lent[] = {
    {&primary, 0, 0}, {&callers, 0, 0}, {&primary, 1, 0}};
static CUcontext current, moduleContext;
static CUgraph liveGraph;
static int calls, initialized, objects;
static const char *ptx;
/// Allocation `i` starts at `(i + 1) << 32`. A caller's has no context.
static struct {
  size_t bytes;
  CUcontext context;
  int wasUsed;
} allocations[kMost];
static int allocationCount;

static CUresult enter(const char *name) {
  fprintf(stderr, "%s\n", name);
  const char *failing = getenv("FAIL_CALL");
  return failing && atoi(failing) == calls++ ? atoi(getenv("FAIL_WITH")) : 0;
}

#define ENTER(precondition)                                                    \
  CHECK(precondition);                                                         \
  CUresult result = enter(__func__);                                           \
  if (result)                                                                  \
  return result

/// Nothing can be done about a failure to release, so none is injected.
#define RELEASE(precondition)                                                  \
  CHECK(precondition);                                                         \
  fprintf(stderr, "(%s)\n", __func__)

static void *create(size_t bytes) {
  ++objects;
  return calloc(1, bytes);
}

static CUresult destroy(void *object) {
  --objects;
  free(object);
  return 0;
}

static int isAllocated(CUdeviceptr address, size_t bytes) {
  size_t number = (address >> 32) - 1;
  return number < kMost &&
         (uint32_t)address + bytes <= allocations[number].bytes &&
         (!allocations[number].context ||
          allocations[number].context == current);
}

static CUdeviceptr allocate(size_t bytes, CUcontext context) {
  CHECK(allocationCount < kMost);
  allocations[allocationCount].bytes = bytes;
  allocations[allocationCount].context = context;
  return (CUdeviceptr)++allocationCount << 32;
}

static int isLent(CUstream stream) {
  return !stream || (stream >= lent && stream <= lent + kCapturing);
}

/// The null stream is that of the current context.
static int isCurrent(CUstream stream) {
  return current && (!stream || stream->context == current);
}

void *fakeStream(enum FakeStream kind) { return &lent[kind]; }
void *fakeTensor(size_t bytes) { return (void *)allocate(bytes, NULL); }
int fakeWasUsed(const void *tensor) {
  int *mark = &allocations[((uintptr_t)tensor >> 32) - 1].wasUsed, was = *mark;
  *mark = 0;
  return was;
}

__attribute__((destructor)) static void checkLeaks(void) {
  CHECK(!primary.holders && !current && !objects && !ptx);
}

//===----------------------------------------------------------------------===//
// Devices and contexts
//===----------------------------------------------------------------------===//

CUresult cuGetErrorName(CUresult error, const char **name) {
  *name = error == 2 ? "CUDA_ERROR_OUT_OF_MEMORY" : "CUDA_ERROR_UNKNOWN";
  return 0;
}

CUresult cuInit(unsigned flags) {
  ENTER(flags == 0);
  initialized = 1;
  return 0;
}

CUresult cuDeviceGetCount(int *count) {
  ENTER(initialized);
  *count = 2;
  return 0;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  ENTER(initialized && ordinal >= 0 && ordinal < 2);
  *device = kFirstDevice + ordinal;
  return 0;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  ENTER(device == kFirstDevice || device == kFirstDevice + 1);
  snprintf(name, (size_t)size, device == kFirstDevice ? "Small" : "Large");
  return 0;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  ENTER(device == kFirstDevice || device == kFirstDevice + 1);
  fprintf(stderr, "(device%d)\n", device - kFirstDevice);
  *context = &primary;
  ++primary.holders;
  return 0;
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) {
  RELEASE(device >= kFirstDevice && primary.holders-- > 0);
  return 0;
}

CUresult cuCtxPushCurrent_v2(CUcontext context) {
  ENTER(!current && (context == &primary || context == &callers));
  current = context;
  return 0;
}

CUresult cuCtxPopCurrent_v2(CUcontext *context) {
  CHECK(current);
  *context = current;
  current = NULL;
  return enter(__func__);
}

CUresult cuCtxSynchronize(void) {
  RELEASE(current);
  return 0;
}

//===----------------------------------------------------------------------===//
// Code and memory
//===----------------------------------------------------------------------===//

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count,
                            CUjit_option *options, void **values) {
  ENTER(current && strstr(image, ".target sm_") && count == 2 &&
        options[0] == CU_JIT_ERROR_LOG_BUFFER &&
        options[1] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
  memset(values[0], 0, (size_t)values[1]);
  ptx = image;
  moduleContext = current;
  *module = (CUmodule)&ptx;
  return 0;
}

CUresult cuModuleUnload(CUmodule module) {
  RELEASE(current == moduleContext && module == (CUmodule)&ptx);
  ptx = NULL;
  return 0;
}

/// A function is the place of its text.
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module,
                             const char *name) {
  ENTER(current == moduleContext && module == (CUmodule)&ptx);
  char entry[64];
  snprintf(entry, sizeof(entry), ".entry %s(", name);
  *function = (CUfunction)strstr(ptx, entry);
  CHECK(*function);
  return 0;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes) {
  ENTER(current && bytes);
  *address = allocate(bytes, current);
  ++objects;
  return 0;
}

CUresult cuMemFree_v2(CUdeviceptr address) {
  RELEASE(current && isAllocated(address, 1) && !(uint32_t)address);
  allocations[(address >> 32) - 1].bytes = 0;
  return destroy(NULL);
}

static void *pinned;

CUresult cuMemAllocHost_v2(void **address, size_t bytes) {
  ENTER(current && bytes && !pinned);
  *address = pinned = create(bytes);
  return 0;
}

CUresult cuMemFreeHost(void *address) {
  RELEASE(current && address == pinned);
  pinned = NULL;
  return destroy(address);
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t bytes,
                              CUstream stream) {
  ENTER(from && isAllocated(to, bytes) && isCurrent(stream) && !isLent(stream));
  stream->isBusy = 1;
  return 0;
}

CUresult cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t bytes,
                              CUstream stream) {
  // Only a copy to pinned memory returns at once.
  ENTER(isAllocated(from, bytes) && isCurrent(stream) &&
        (!isLent(stream) || to == pinned));
  memset(to, 0, bytes);
  if (!isLent(stream))
    stream->isBusy = 1;
  return 0;
}

//===----------------------------------------------------------------------===//
// Streams and events
//===----------------------------------------------------------------------===//

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  ENTER(current && flags <= 1);
  *stream = create(sizeof(**stream));
  (*stream)->context = current;
  return 0;
}

CUresult cuStreamDestroy_v2(CUstream stream) {
  RELEASE(isCurrent(stream) && !isLent(stream) &&
          (!stream->isBusy || getenv("FAIL_CALL")));
  return destroy(stream);
}

CUresult cuStreamSynchronize(CUstream stream) {
  ENTER(isCurrent(stream) && !isLent(stream));
  stream->isBusy = 0;
  return 0;
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context) {
  ENTER(initialized);
  *context = stream ? stream->context : current;
  return *context ? 0 : kInvalidContext;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
  ENTER(isCurrent(stream));
  *status = stream && stream->isCapturing;
  return 0;
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  // Some flags would turn the timing off.
  ENTER(current && flags == 0);
  *event = create(sizeof(**event));
  return 0;
}

CUresult cuEventDestroy_v2(CUevent event) {
  RELEASE(current && event);
  return destroy(event);
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  ENTER(isCurrent(stream));
  *event = (struct CUevent_st){1, 0};
  return 0;
}

CUresult cuEventSynchronize(CUevent event) {
  ENTER(event->isRecorded);
  event->isComplete = 1;
  return 0;
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
  ENTER(start != end && start->isRecorded && end->isComplete);
  *milliseconds = 0.25F;
  return 0;
}

//===----------------------------------------------------------------------===//
// Launches and graphs
//===----------------------------------------------------------------------===//

static struct CUgraphNode_st
copyLaunch(const CUDA_KERNEL_NODE_PARAMS_v1 *launch) {
  CHECK(current == moduleContext && launch->gridDimX &&
        launch->gridDimY * launch->gridDimZ == 1 &&
        launch->blockDimY * launch->blockDimZ == 1 && !launch->sharedMemBytes &&
        !launch->extra);
  struct CUgraphNode_st node = {launch->func, {0}};
  const char *text = (const char *)launch->func, *end = strchr(text, ')');
  CHECK(launch->blockDimX == strtoul(strstr(end, "ntid") + 4, NULL, 10));
  for (int i = 0; (text = strstr(text + 1, ".param ")) && text < end; ++i) {
    CUdeviceptr value = *(CUdeviceptr *)launch->kernelParams[i];
    int isPointer = strncmp(text + strlen(".param .u64 "), ".ptr", 4) == 0;
    CHECK(i < kMost && isPointer == (value > UINT32_MAX));
    node.pointers[i] = isPointer ? value : 0;
  }
  return node;
}

static void execute(const struct CUgraphNode_st *node, CUstream stream) {
  CHECK(isCurrent(stream) && current == moduleContext);
  for (int i = 0; i < kMost && node->pointers[i]; ++i) {
    CHECK(isAllocated(node->pointers[i], 1));
    allocations[(node->pointers[i] >> 32) - 1].wasUsed = 1;
  }
  if (stream)
    stream->isBusy = 1;
}

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY,
                        unsigned gridZ, unsigned blockX, unsigned blockY,
                        unsigned blockZ, unsigned sharedBytes, CUstream stream,
                        void **parameters, void **extra) {
  ENTER(current);
  struct CUgraphNode_st node = copyLaunch(&(CUDA_KERNEL_NODE_PARAMS_v1){
      function, gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes,
      parameters, extra});
  execute(&node, stream);
  return 0;
}

CUresult cuGraphCreate(CUgraph *graph, unsigned flags) {
  ENTER(flags == 0 && !liveGraph);
  *graph = liveGraph = create(sizeof(**graph));
  return 0;
}

CUresult cuGraphDestroy(CUgraph graph) {
  RELEASE(graph && graph == liveGraph);
  liveGraph = NULL;
  return destroy(graph);
}

/// Kernels that did not each wait for the one before would race.
CUresult cuGraphAddKernelNode(CUgraphNode *node, CUgraph graph,
                              const CUgraphNode *waitsFor, size_t count,
                              const CUDA_KERNEL_NODE_PARAMS_v1 *launch) {
  ENTER(graph == liveGraph && graph->count < kMost &&
        count == (graph->count > 0) &&
        (!count || *waitsFor == &graph->nodes[graph->count - 1]));
  *node = &graph->nodes[graph->count++];
  **node = copyLaunch(launch);
  return 0;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph,
                                     unsigned long long flags) {
  ENTER(current && graph == liveGraph && flags == 0);
  struct Replay *replay = create(sizeof(*replay));
  *replay = (struct Replay){graph, *graph};
  *executable = (CUgraphExec)replay;
  return 0;
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  RELEASE(executable);
  return destroy(executable);
}

/// The node must still be in the graph that the executable one was made from.
CUresult
cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                               const CUDA_KERNEL_NODE_PARAMS_v1 *launch) {
  struct Replay *replay = (struct Replay *)executable;
  ENTER(replay->source == liveGraph && node >= liveGraph->nodes &&
        node < liveGraph->nodes + replay->copy.count);
  replay->copy.nodes[node - liveGraph->nodes] = copyLaunch(launch);
  return 0;
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  ENTER(executable && !(stream && stream->isCapturing));
  const struct CUgraph_st *graph = &((struct Replay *)executable)->copy;
  for (int i = 0; i < graph->count; ++i)
    execute(&graph->nodes[i], stream);
  return 0;
}

// A stand-in for the CUDA driver. It checks how it is called, prints the name
// of each call, and runs no kernel. Call number FAIL_CALL returns FAIL_WITH.

#include "check.h"

#include <string.h>

// Where the toolkit is, the compiler checks the definitions against it.
#if __has_include(<cuda.h>)
#include <cuda.h>
#else
typedef int CUresult, CUdevice, CUjit_option;
typedef unsigned long long CUdeviceptr;
typedef void *CUcontext, *CUmodule, *CUfunction, *CUstream;
enum { CU_JIT_ERROR_LOG_BUFFER = 5, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES };
#endif

static const CUdeviceptr kBase = 1ULL << 40;
static int calls, initialized, contexts, pushes, streams, pending;
static const char *ptx;
static size_t allocated;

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

static int isAllocated(CUdeviceptr address, size_t bytes) {
  return address >= kBase && address + bytes <= kBase + allocated;
}

__attribute__((destructor)) static void checkLeaks(void) {
  CHECK(!contexts && !pushes && !streams && !ptx && !allocated);
}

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
  *count = 1;
  return 0;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  ENTER(initialized && ordinal == 0);
  *device = 7;
  return 0;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  ENTER(device == 7);
  *context = (CUcontext)&contexts;
  ++contexts;
  return 0;
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) {
  ENTER(device == 7 && contexts);
  --contexts;
  return 0;
}

CUresult cuCtxPushCurrent_v2(CUcontext context) {
  ENTER(contexts && context == (CUcontext)&contexts);
  ++pushes;
  return 0;
}

CUresult cuCtxPopCurrent_v2(CUcontext *context) {
  ENTER(pushes-- == 1);
  *context = (CUcontext)&contexts;
  return 0;
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count,
                            CUjit_option *options, void **values) {
  ENTER(pushes && strstr(image, ".target sm_") && count == 2 &&
        options[0] == CU_JIT_ERROR_LOG_BUFFER &&
        options[1] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
  memset(values[0], 0, (size_t)values[1]);
  ptx = image;
  *module = (CUmodule)&ptx;
  return 0;
}

CUresult cuModuleUnload(CUmodule module) {
  ENTER(pushes && module == (CUmodule)&ptx);
  ptx = NULL;
  return 0;
}

/// A function is the place of its text.
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module,
                             const char *name) {
  ENTER(pushes && module == (CUmodule)&ptx);
  char entry[64];
  snprintf(entry, sizeof(entry), ".entry %s(", name);
  *function = (CUfunction)strstr(ptx, entry);
  CHECK(*function);
  return 0;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes) {
  ENTER(pushes && bytes && !allocated);
  allocated = bytes;
  *address = kBase;
  return 0;
}

CUresult cuMemFree_v2(CUdeviceptr address) {
  ENTER(pushes && allocated && address == kBase);
  allocated = 0;
  return 0;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  ENTER(pushes && flags <= 1);
  *stream = (CUstream)&streams;
  ++streams;
  return 0;
}

CUresult cuStreamDestroy_v2(CUstream stream) {
  ENTER(pushes && stream == (CUstream)&streams &&
        (!pending || getenv("FAIL_CALL")));
  --streams;
  return 0;
}

CUresult cuStreamSynchronize(CUstream stream) {
  ENTER(pushes && stream == (CUstream)&streams);
  pending = 0;
  return 0;
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t bytes,
                              CUstream stream) {
  ENTER(pushes && from && isAllocated(to, bytes) &&
        stream == (CUstream)&streams);
  pending = 1;
  return 0;
}

CUresult cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t bytes,
                              CUstream stream) {
  ENTER(pushes && isAllocated(from, bytes) && stream == (CUstream)&streams);
  memset(to, 0, bytes);
  pending = 1;
  return 0;
}

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY,
                        unsigned gridZ, unsigned blockX, unsigned blockY,
                        unsigned blockZ, unsigned sharedBytes, CUstream stream,
                        void **parameters, void **extra) {
  ENTER(pushes && gridX && gridY * gridZ * blockY * blockZ == 1 &&
        !sharedBytes && stream == (CUstream)&streams && !extra);
  const char *text = (const char *)function, *end = strchr(text, ')');
  CHECK(blockX == strtoul(strstr(end, "ntid") + 4, NULL, 10));
  for (int i = 0; (text = strstr(text + 1, ".param ")) && text < end; ++i)
    CHECK(isAllocated(*(CUdeviceptr *)parameters[i], 1));
  pending = 1;
  return 0;
}

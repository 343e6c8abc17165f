//===- CudaLauncher.cpp - Running PTX through CUDA's driver API -----------===//
//
// The declarations follow the driver API's documentation, so that building
// needs no toolkit. It uses the primary context of device 0, which CUDA's
// runtime and frameworks share, and leaves the calling thread's context as it
// was.
//
//===----------------------------------------------------------------------===//

#include "lib/runtime/Common.h"
#include "lib/runtime/Driver.h"

#include <cstdlib>
#include <new>

using namespace relayout::runtime;

namespace {
using Handle = void *;
using Address = unsigned long long;

constexpr int kErrorOutOfMemory = 2, kErrorStubLibrary = 34,
              kErrorNoDevice = 100;
constexpr int kJitErrorLog = 5, kJitErrorLogSize = 6;
constexpr unsigned kNonBlockingStream = 1;

struct Cuda {
  template <typename... Parameters>
  using Function = DriverFunction<int(Parameters...)>;

  Status open(const GpuProgram &program);
  Status load(const GpuProgram &program);
  Status check(const char *name, int result, const char *log = "") const;

  template <typename Function, typename... Arguments>
  Status call(const Function &function, Arguments... arguments) const {
    return check(function.name, function.address(arguments...));
  }
  /// Runs `body` with the context current.
  template <typename Body>
  Status inContext(const Body &body) const {
    if (Status status = call(push, context))
      return status;
    Status status = body();
    Handle popped = nullptr;
    int result = pop.address(&popped);
    return status ? status : check(pop.name, result);
  }

  Function<int, const char **> getErrorName{"cuGetErrorName"};
  Function<unsigned> init{"cuInit"};
  Function<int *> countDevices{"cuDeviceGetCount"};
  Function<int *, int> getDevice{"cuDeviceGet"};
  Function<Handle *, int> retain{"cuDevicePrimaryCtxRetain"};
  Function<int> release{"cuDevicePrimaryCtxRelease_v2"};
  Function<Handle> push{"cuCtxPushCurrent_v2"};
  Function<Handle *> pop{"cuCtxPopCurrent_v2"};
  Function<Handle *, const void *, unsigned, int *, void **> loadModule{
      "cuModuleLoadDataEx"};
  Function<Handle> unloadModule{"cuModuleUnload"};
  Function<Handle *, Handle, const char *> getFunction{"cuModuleGetFunction"};
  Function<Address *, size_t> allocate{"cuMemAlloc_v2"};
  Function<Address> free{"cuMemFree_v2"};
  Function<Handle *, unsigned> createStream{"cuStreamCreate"};
  Function<Handle> destroyStream{"cuStreamDestroy_v2"};
  Function<Handle> synchronize{"cuStreamSynchronize"};
  Function<Address, const void *, size_t, Handle> toDevice{
      "cuMemcpyHtoDAsync_v2"};
  Function<void *, Address, size_t, Handle> toHost{"cuMemcpyDtoHAsync_v2"};
  Function<Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
           unsigned, Handle, void **, void **>
      launchKernel{"cuLaunchKernel"};

  int device = 0;
  Handle context = nullptr, module = nullptr, stream = nullptr;
  Address memory = 0;
  Handle *kernels = nullptr;
  /// A launch takes a pointer to each of its arguments.
  Address *arguments = nullptr;
  void **pointers = nullptr;
};
} // namespace

Status Cuda::check(const char *name, int result, const char *log) const {
  if (result == 0)
    return kSuccess;
  const char *text = nullptr;
  if (getErrorName.address(result, &text) != 0)
    text = "an unknown error";
  if (result == kErrorNoDevice)
    return relayoutGpuFail(kNoDevice, "CUDA finds no device");
  Status status = result == kErrorOutOfMemory   ? kOutOfMemory
                  : result == kErrorStubLibrary ? kNoDriver
                                                : kDeviceFailure;
  return relayoutGpuFail(status, "%s failed with %s (%d)%s%s", name, text,
                         result, *log ? ": " : "", log);
}

Status Cuda::load(const GpuProgram &program) {
  std::array<char, 1024> log{};
  std::array<int, 2> options{kJitErrorLog, kJitErrorLogSize};
  // An option that is a number is passed in place of a pointer.
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  void *logSize = reinterpret_cast<void *>(log.size() - 1);
  std::array<void *, 2> values{log.data(), logSize};
  int result = loadModule.address(&module, program.code, options.size(),
                                  options.data(), values.data());
  Status status = check(loadModule.name, result, log.data());
  for (int64_t i = 0; !status && i < program.kernelCount; ++i)
    status = call(getFunction, &kernels[i], module, KernelName(i).text.data());
  status = status ? status : call(createStream, &stream, kNonBlockingStream);
  return status ? status : call(allocate, &memory, program.memoryBytes);
}

Status Cuda::open(const GpuProgram &program) {
  kernels = allocateArray<Handle>(program.kernelCount);
  arguments = allocateArray<Address>(program.maxOffsetCount);
  pointers = allocateArray<void *>(program.maxOffsetCount);
  if (!kernels || !arguments || !pointers)
    return relayoutGpuFail(kOutOfMemory, "out of memory");
  Status status = loadDriver("the CUDA driver", "libcuda.so.1", getErrorName,
                             init, countDevices, getDevice, retain, release,
                             push, pop, loadModule, unloadModule, getFunction,
                             allocate, free, createStream, destroyStream,
                             synchronize, toDevice, toHost, launchKernel);
  int count = 0;
  status = status ? status : call(init, 0);
  status = status ? status : call(countDevices, &count);
  if (!status && count == 0)
    return check(countDevices.name, kErrorNoDevice);
  status = status ? status : call(getDevice, &device, 0);
  status = status ? status : call(retain, &context, device);
  return status ? status : inContext([&] { return load(program); });
}

static Status openDevice(const GpuProgram &program, void **device) {
  *device = allocateArray<Cuda>(1);
  if (!*device)
    return relayoutGpuFail(kOutOfMemory, "out of memory");
  return (new (*device) Cuda)->open(program);
}

static Status upload(void *device, int64_t offset, const void *from,
                     int64_t bytes) {
  const Cuda &cuda = *static_cast<Cuda *>(device);
  return cuda.inContext([&] {
    return cuda.call(cuda.toDevice, cuda.memory + offset, from, bytes,
                     cuda.stream);
  });
}

static Status launch(void *device, const GpuLaunch &launch,
                     const int64_t *offsets) {
  const Cuda &cuda = *static_cast<Cuda *>(device);
  for (int64_t i = 0; i < launch.offsetCount; ++i) {
    cuda.arguments[i] = cuda.memory + offsets[i];
    cuda.pointers[i] = &cuda.arguments[i];
  }
  return cuda.inContext([&] {
    return cuda.call(cuda.launchKernel, cuda.kernels[launch.kernel],
                     launch.blocks, 1, 1, launch.threads, 1, 1, 0, cuda.stream,
                     cuda.pointers, nullptr);
  });
}

static Status download(void *device, int64_t offset, void *to, int64_t bytes) {
  const Cuda &cuda = *static_cast<Cuda *>(device);
  return cuda.inContext([&] {
    return cuda.call(cuda.toHost, to, cuda.memory + offset, bytes, cuda.stream);
  });
}

static Status waitFor(void *device) {
  const Cuda &cuda = *static_cast<Cuda *>(device);
  return cuda.inContext(
      [&] { return cuda.call(cuda.synchronize, cuda.stream); });
}

/// Nothing more could be done about a failure here, and it must not hide the
/// cause of an earlier one.
static void closeDevice(void *device) {
  Cuda &cuda = *static_cast<Cuda *>(device);
  if (cuda.context && cuda.push.address(cuda.context) == 0) {
    if (cuda.memory)
      cuda.free.address(cuda.memory);
    if (cuda.stream)
      cuda.destroyStream.address(cuda.stream);
    if (cuda.module)
      cuda.unloadModule.address(cuda.module);
    Handle popped = nullptr;
    cuda.pop.address(&popped);
  }
  if (cuda.context)
    cuda.release.address(cuda.device);
  std::free(static_cast<void *>(cuda.kernels));
  std::free(cuda.arguments);
  std::free(static_cast<void *>(cuda.pointers));
  std::free(device);
}

extern RELAYOUT_SUPPORT const Launcher relayout::runtime::relayoutCudaLauncher{
    openDevice, upload, launch, download, waitFor, closeDevice};

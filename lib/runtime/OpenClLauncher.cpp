//===- OpenClLauncher.cpp - Running OpenCL C through the loader -----------===//
//
// The declarations follow the OpenCL 1.2 specification, so that building needs
// no headers. It uses the first GPU of any platform, or else the first device.
//
//===----------------------------------------------------------------------===//

#include "lib/runtime/Common.h"
#include "lib/runtime/Driver.h"

#include <algorithm>
#include <cstdlib>
#include <new>

using namespace relayout::runtime;

namespace {
using Handle = void *;
using Flags = uint64_t;

constexpr int kDeviceNotFound = -1, kAllocationFailure = -4,
              kOutOfHostMemory = -6, kBuildFailure = -11,
              kInvalidBufferSize = -61, kPlatformNotFound = -1001;
constexpr Flags kGpuDevices = 1 << 2, kAllDevices = 0xffffffff, kReadWrite = 1;
constexpr unsigned kBuildLog = 0x1183, kNonBlocking = 0;

struct OpenCl {
  template <typename... Parameters>
  using Function = DriverFunction<int(Parameters...)>;
  template <typename... Parameters>
  using Creator = DriverFunction<Handle(Parameters..., int *)>;

  Status open(const GpuProgram &model);
  Status findDevice();
  Status build();

  static Status check(const char *name, int result) {
    bool isMemory = result == kAllocationFailure ||
                    result == kOutOfHostMemory || result == kInvalidBufferSize;
    return result == 0
               ? kSuccess
               : relayoutGpuFail(isMemory ? kOutOfMemory : kDeviceFailure,
                                 "%s failed with OpenCL error %d", name,
                                 result);
  }
  template <typename Function, typename... Arguments>
  static Status call(const Function &function, Arguments... arguments) {
    return check(function.name, function.address(arguments...));
  }
  template <typename Creator, typename... Arguments>
  static Status create(Handle &object, const Creator &creator,
                       Arguments... arguments) {
    int result = 0;
    object = creator.address(arguments..., &result);
    return check(creator.name, result);
  }

  Function<unsigned, Handle *, unsigned *> getPlatforms{"clGetPlatformIDs"};
  Function<Handle, Flags, unsigned, Handle *, unsigned *> getDevices{
      "clGetDeviceIDs"};
  Creator<const intptr_t *, unsigned, const Handle *, void *, void *>
      createContext{"clCreateContext"};
  Creator<Handle, Handle, Flags> createQueue{"clCreateCommandQueue"};
  Creator<Handle, unsigned, const char *const *, const size_t *> createProgram{
      "clCreateProgramWithSource"};
  Function<Handle, unsigned, const Handle *, const char *, void *, void *>
      buildProgram{"clBuildProgram"};
  Function<Handle, Handle, unsigned, size_t, void *, size_t *> getBuildInfo{
      "clGetProgramBuildInfo"};
  Creator<Handle, const char *> createKernel{"clCreateKernel"};
  Creator<Handle, Flags, size_t, void *> createBuffer{"clCreateBuffer"};
  Function<Handle, unsigned, size_t, const void *> setArgument{
      "clSetKernelArg"};
  Function<Handle, Handle, unsigned, const size_t *, const size_t *,
           const size_t *, unsigned, const Handle *, Handle *>
      enqueueKernel{"clEnqueueNDRangeKernel"};
  Function<Handle, Handle, unsigned, size_t, size_t, const void *, unsigned,
           const Handle *, Handle *>
      write{"clEnqueueWriteBuffer"};
  Function<Handle, Handle, unsigned, size_t, size_t, void *, unsigned,
           const Handle *, Handle *>
      read{"clEnqueueReadBuffer"};
  Function<Handle> finish{"clFinish"}, releaseKernel{"clReleaseKernel"},
      releaseBuffer{"clReleaseMemObject"}, releaseProgram{"clReleaseProgram"},
      releaseQueue{"clReleaseCommandQueue"}, releaseContext{"clReleaseContext"};

  Handle device = nullptr, context = nullptr, queue = nullptr,
         program = nullptr, memory = nullptr;
  Handle *kernels = nullptr;
  int64_t kernelCount = 0;
};
} // namespace

Status OpenCl::findDevice() {
  std::array<Handle, 16> platforms{};
  unsigned count = 0;
  int result = getPlatforms.address(platforms.size(), platforms.data(), &count);
  if (result != 0 && result != kPlatformNotFound)
    return check(getPlatforms.name, result);
  for (Flags kinds : {kGpuDevices, kAllDevices}) {
    for (size_t i = 0; i < std::min<size_t>(count, platforms.size()); ++i) {
      result = getDevices.address(platforms[i], kinds, 1, &device, nullptr);
      if (result != kDeviceNotFound)
        return check(getDevices.name, result);
    }
  }
  return relayoutGpuFail(
      kNoDevice, "OpenCL finds no device; install a driver for yours, or PoCL");
}

Status OpenCl::build() {
  int result = buildProgram.address(program, 1, &device, "-cl-std=CL1.2 -w",
                                    nullptr, nullptr);
  size_t size = 0;
  if (result != kBuildFailure ||
      getBuildInfo.address(program, device, kBuildLog, 0, nullptr, &size) != 0)
    return check(buildProgram.name, result);
  char *log = allocateArray<char>(static_cast<int64_t>(size));
  bool hasLog = log && getBuildInfo.address(program, device, kBuildLog, size,
                                            log, nullptr) == 0;
  relayoutGpuFail(kDeviceFailure, "the device cannot build the kernels: %s",
                  hasLog ? log : "");
  std::free(log);
  return kDeviceFailure;
}

Status OpenCl::open(const GpuProgram &model) {
  kernels = allocateArray<Handle>(model.kernelCount);
  if (!kernels)
    return relayoutGpuFail(kOutOfMemory, "out of memory");
  kernelCount = model.kernelCount;
  Status status =
      loadDriver("the OpenCL loader", "libOpenCL.so.1", getPlatforms,
                 getDevices, createContext, createQueue, createProgram,
                 buildProgram, getBuildInfo, createKernel, createBuffer,
                 setArgument, enqueueKernel, write, read, finish, releaseKernel,
                 releaseBuffer, releaseProgram, releaseQueue, releaseContext);
  status = status ? status : findDevice();
  status = status ? status
                  : create(context, createContext, nullptr, 1, &device, nullptr,
                           nullptr);
  status = status ? status : create(queue, createQueue, context, device, 0);
  status =
      status ? status
             : create(program, createProgram, context, 1, &model.code, nullptr);
  status = status ? status : build();
  status = status ? status
                  : create(memory, createBuffer, context, kReadWrite,
                           model.memoryBytes, nullptr);
  for (int64_t i = 0; !status && i < kernelCount; ++i) {
    status =
        create(kernels[i], createKernel, program, KernelName(i).text.data());
    status = status ? status
                    : call(setArgument, kernels[i], 0, sizeof(Handle),
                           static_cast<const void *>(&memory));
  }
  return status;
}

static Status openDevice(const GpuProgram &program, void **device) {
  *device = allocateArray<OpenCl>(1);
  if (!*device)
    return relayoutGpuFail(kOutOfMemory, "out of memory");
  return (new (*device) OpenCl)->open(program);
}

static Status upload(void *device, int64_t offset, const void *from,
                     int64_t bytes) {
  const OpenCl &cl = *static_cast<OpenCl *>(device);
  return OpenCl::call(cl.write, cl.queue, cl.memory, kNonBlocking, offset,
                      bytes, from, 0, nullptr, nullptr);
}

static Status launch(void *device, const GpuLaunch &launch,
                     const int64_t *offsets) {
  const OpenCl &cl = *static_cast<OpenCl *>(device);
  Handle kernel = cl.kernels[launch.kernel];
  for (int64_t i = 0; i < launch.offsetCount; ++i)
    if (Status status = OpenCl::call(cl.setArgument, kernel, i + 1,
                                     sizeof(int64_t), &offsets[i]))
      return status;
  size_t local = launch.threads, global = launch.blocks * launch.threads;
  return OpenCl::call(cl.enqueueKernel, cl.queue, kernel, 1, nullptr, &global,
                      &local, 0, nullptr, nullptr);
}

static Status download(void *device, int64_t offset, void *to, int64_t bytes) {
  const OpenCl &cl = *static_cast<OpenCl *>(device);
  return OpenCl::call(cl.read, cl.queue, cl.memory, kNonBlocking, offset, bytes,
                      to, 0, nullptr, nullptr);
}

static Status waitFor(void *device) {
  const OpenCl &cl = *static_cast<OpenCl *>(device);
  return OpenCl::call(cl.finish, cl.queue);
}

/// Nothing more could be done about a failure here, and it must not hide the
/// cause of an earlier one.
static void closeDevice(void *device) {
  OpenCl &cl = *static_cast<OpenCl *>(device);
  auto release = [](const auto &function, Handle object) {
    if (object)
      function.address(object);
  };
  for (int64_t i = 0; i < cl.kernelCount; ++i)
    release(cl.releaseKernel, cl.kernels[i]);
  release(cl.releaseBuffer, cl.memory);
  release(cl.releaseProgram, cl.program);
  release(cl.releaseQueue, cl.queue);
  release(cl.releaseContext, cl.context);
  std::free(static_cast<void *>(cl.kernels));
  std::free(device);
}

extern RELAYOUT_SUPPORT const Launcher
    relayout::runtime::relayoutOpenClLauncher{openDevice, upload,  launch,
                                              download,   waitFor, closeDevice};

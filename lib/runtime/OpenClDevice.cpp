//===- OpenClDevice.cpp - Running OpenCL C through the loader -------------===//
//
// The declarations follow the OpenCL 1.2 specification, so that building needs
// no headers.
//
//===----------------------------------------------------------------------===//

#include "lib/runtime/Common.h"
#include "lib/runtime/Driver.h"

#include <algorithm>
#include <bit>
#include <cinttypes>
#include <new>

using namespace relayout::runtime;

namespace {
using Handle = void *;
using Flags = uint64_t;
using Launch = Launches::Launch;

constexpr int kAllocationFailure = -4, kOutOfHostMemory = -6,
              kBuildFailure = -11, kInvalidBufferSize = -61,
              kPlatformNotFound = -1001;
constexpr Flags kGpuDevice = 1 << 2, kAllDevices = 0xffffffff, kReadWrite = 1,
                kOutOfOrder = 1, kProfiling = 2, kRoundsDivision = 1 << 7;
constexpr unsigned kNonBlocking = 0;

/// What can be asked of an object.
enum Property : uint16_t {
  kDeviceType = 0x1000,
  kDeviceGroupSize = 0x1004,
  kDeviceItemSizes = 0x1005,
  kDeviceLargestAllocation = 0x1010,
  kDeviceFloatSupport = 0x101b,
  kDeviceIsAvailable = 0x1027,
  kDeviceName = 0x102b,
  kContextPlatform = 0x1084,
  kQueueContext = 0x1090,
  kQueueDevice = 0x1091,
  kQueueFlags = 0x1093,
  kMemorySize = 0x1102,
  kMemoryHostPointer = 0x1103,
  kMemoryContext = 0x1106,
  kBuildLog = 0x1183,
  kKernelGroupSize = 0x11b0,
  kEventStart = 0x1282,
  kEventEnd = 0x1283,
};

class OpenCl final : public Device {
public:
  /// Chooses the device, and holds a context for it.
  Status connect(Stream given);
  Status findBlockLimit(int64_t &limit) const;

  Status open(const DeviceProgram &model, Stream given) override;
  void destroy() override;
  int64_t getLargestAllocation() const override { return largestAllocation; }
  Status allocate(int64_t bytes, Memory &memory) override {
    return create(memory, createBuffer, context, kReadWrite, bytes, nullptr);
  }
  void release(Memory memory) override { releaseBuffer.address(memory); }
  Status upload(Memory to, const void *from, int64_t bytes) override {
    return call(write, queue, to, kNonBlocking, 0, bytes, from, 0, nullptr,
                nullptr);
  }
  Status download(void *to, Memory from, int64_t bytes) override {
    return call(read, queue, from, kNonBlocking, 0, bytes, to, 0, nullptr,
                nullptr);
  }
  Status wait() override { return call(finish, queue); }
  Status checkStream(void *given, bool &isInContext) override;
  Status checkTensor(Memory memory, int64_t bytes) override;
  Status enqueue(const Launches &all, Stream given) override;
  Status makeMirror(int64_t bytes, void *&made) override {
    made = mirror = std::calloc(1, bytes);
    return made ? kSuccess : failForMemory();
  }
  Status updateMirror(Memory from, int64_t bytes, Stream given) override;
  Status time(const Launches &all, const Launch &launch,
              double &seconds) override;

private:
  template <typename... Parameters>
  using Function = DriverFunction<int(Parameters...)>;
  template <typename... Parameters>
  using Creator = DriverFunction<Handle(Parameters..., int *)>;
  template <typename... Objects>
  using Query = Function<Objects..., unsigned, size_t, void *, size_t *>;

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
  template <typename Answer, typename Query, typename... Arguments>
  static Status ask(Answer &answer, const Query &query,
                    Arguments... arguments) {
    return call(query, arguments..., sizeof(Answer),
                static_cast<void *>(&answer), nullptr);
  }

  Status chooseDevice();
  Status examineQueue(void *given, Handle &itsContext, Handle &itsDevice) const;
  Status build();
  Status loadKernel(int64_t number);
  Status launchOn(Handle on, const Launches &all, const Launch &launch,
                  Handle *event) const;

  Function<unsigned, Handle *, unsigned *> getPlatforms{"clGetPlatformIDs"};
  Function<Handle, Flags, unsigned, Handle *, unsigned *> getDevices{
      "clGetDeviceIDs"};
  Query<Handle> ofDevice{"clGetDeviceInfo"}, ofQueue{"clGetCommandQueueInfo"},
      ofMemory{"clGetMemObjectInfo"}, ofEvent{"clGetEventProfilingInfo"};
  Query<Handle, Handle> ofBuild{"clGetProgramBuildInfo"},
      ofKernel{"clGetKernelWorkGroupInfo"};
  Creator<const intptr_t *, unsigned, const Handle *, void *, void *>
      createContext{"clCreateContext"};
  Creator<Handle, Handle, Flags> createQueue{"clCreateCommandQueue"};
  Creator<Handle, unsigned, const char *const *, const size_t *> createProgram{
      "clCreateProgramWithSource"};
  Function<Handle, unsigned, const Handle *, const char *, void *, void *>
      buildProgram{"clBuildProgram"};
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
  Function<unsigned, const Handle *> waitForEvents{"clWaitForEvents"};
  Function<Handle> finish{"clFinish"}, retainContext{"clRetainContext"},
      releaseKernel{"clReleaseKernel"}, releaseBuffer{"clReleaseMemObject"},
      releaseEvent{"clReleaseEvent"}, releaseProgram{"clReleaseProgram"},
      releaseQueue{"clReleaseCommandQueue"}, releaseContext{"clReleaseContext"};

  const DeviceProgram *program = nullptr;
  Handle device = nullptr, context = nullptr, queue = nullptr, code = nullptr;
  int64_t largestAllocation = 0;
  void *mirror = nullptr;
  /// The event of its latest update.
  Handle mirrored = nullptr;
  List<Handle> kernels;
};
} // namespace

/// The first GPU that works, or else the first device that does. A platform
/// whose driver is broken often stays installed beside a good one.
Status OpenCl::chooseDevice() {
  struct Candidate {
    Handle platform, device;
    bool isGpu;
  };
  constexpr unsigned kMost = 32;
  std::array<Handle, kMost> platforms{}, devices{};
  unsigned platformCount = 0;
  int result = getPlatforms.address(kMost, platforms.data(), &platformCount);
  if (result != 0 && result != kPlatformNotFound)
    return check(getPlatforms.name, result);
  DeviceChoice choice;
  List<Candidate> candidates;
  for (unsigned i = 0; i < std::min(platformCount, kMost); ++i) {
    unsigned count = 0;
    if (call(getDevices, platforms[i], kAllDevices, kMost, devices.data(),
             &count))
      continue;
    for (unsigned j = 0; j < std::min(count, kMost); ++j) {
      std::array<char, 512> name{};
      Flags type = 0;
      unsigned isAvailable = 0;
      if (!ask(name, ofDevice, devices[j], kDeviceName) &&
          !ask(type, ofDevice, devices[j], kDeviceType) &&
          !ask(isAvailable, ofDevice, devices[j], kDeviceIsAvailable) &&
          isAvailable && choice.accepts(name.data()))
        candidates.add({platforms[i], devices[j], (type & kGpuDevice) != 0});
    }
  }
  Status status = choice.fail(
      "OpenCL finds no device; install a driver for yours, or PoCL");
  for (bool isGpu : {true, false}) {
    for (const Candidate &candidate : candidates) {
      if (!status || candidate.isGpu != isGpu)
        continue;
      std::array<intptr_t, 3> properties{
          kContextPlatform, reinterpret_cast<intptr_t>(candidate.platform)};
      device = candidate.device;
      status = create(context, createContext, properties.data(), 1, &device,
                      nullptr, nullptr);
    }
  }
  return status;
}

Status OpenCl::examineQueue(void *given, Handle &itsContext,
                            Handle &itsDevice) const {
  Flags flags = 0;
  if (!given || ask(flags, ofQueue, given, kQueueFlags))
    return relayoutGpuFail(kInvalidArgument,
                           "the stream must be a cl_command_queue");
  if (flags & kOutOfOrder)
    return relayoutGpuFail(kInvalidArgument,
                           "the queue must run its commands in order");
  Status status = ask(itsContext, ofQueue, given, kQueueContext);
  return status ? status : ask(itsDevice, ofQueue, given, kQueueDevice);
}

Status OpenCl::connect(Stream given) {
  Status status = loadDriver(
      "the OpenCL loader", "libOpenCL.so.1", getPlatforms, getDevices, ofDevice,
      ofQueue, ofMemory, ofEvent, ofBuild, ofKernel, createContext, createQueue,
      createProgram, buildProgram, createKernel, createBuffer, setArgument,
      enqueueKernel, write, read, waitForEvents, finish, retainContext,
      releaseKernel, releaseBuffer, releaseEvent, releaseProgram, releaseQueue,
      releaseContext);
  if (status || !given)
    return status ? status : chooseDevice();
  Handle shared = nullptr;
  status = examineQueue(*given, shared, device);
  status = status ? status : call(retainContext, shared);
  context = status ? nullptr : shared;
  return status;
}

Status OpenCl::findBlockLimit(int64_t &limit) const {
  std::array<int64_t, 16> sizes{};
  Status status = ask(limit, ofDevice, device, kDeviceGroupSize);
  status = status ? status : ask(sizes, ofDevice, device, kDeviceItemSizes);
  limit = std::min(limit, sizes[0]);
  return status;
}

Status OpenCl::build() {
  Flags support = 0;
  if (Status status = ask(support, ofDevice, device, kDeviceFloatSupport))
    return status;
  int result = buildProgram.address(
      code, 1, &device,
      support & kRoundsDivision
          ? "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt"
          : "-cl-std=CL1.2 -w",
      nullptr, nullptr);
  size_t size = 0;
  if (result != kBuildFailure ||
      ofBuild.address(code, device, kBuildLog, 0, nullptr, &size) != 0)
    return check(buildProgram.name, result);
  List<char> log;
  log.fill(static_cast<int64_t>(size) + 1, 0);
  bool hasLog = log.isWhole() && ofBuild.address(code, device, kBuildLog, size,
                                                 log.begin(), nullptr) == 0;
  return relayoutGpuFail(kDeviceFailure,
                         "the device cannot build the kernels: %s",
                         hasLog ? log.begin() : "");
}

static Status checkThreads(int64_t threads, int64_t limit) {
  if (threads <= limit)
    return kSuccess;
  return relayoutGpuFail(kDeviceFailure,
                         "a kernel has work-groups of %" PRId64
                         ", but the device's limit is "
                         "%" PRId64 "; compile with --gpu-threads=%" PRIu64,
                         threads, limit, std::bit_floor<uint64_t>(limit));
}

/// A kernel that needs many registers may have a lower limit than its device.
Status OpenCl::loadKernel(int64_t number) {
  int64_t limit = 0;
  Status status = create(kernels[number], createKernel, code,
                         KernelName(number).text.data());
  status =
      status ? status
             : ask(limit, ofKernel, kernels[number], device, kKernelGroupSize);
  return status ? status : checkThreads(program->threads[number], limit);
}

Status OpenCl::open(const DeviceProgram &model, Stream given) {
  program = &model;
  kernels.fill(model.kernelCount, nullptr);
  int64_t limit = 0;
  Status status = kernels.isWhole() ? connect(given) : failForMemory();
  status = status ? status : findBlockLimit(limit);
  for (int64_t i = 0; !status && i < model.kernelCount; ++i)
    status = checkThreads(model.threads[i], limit);
  status = status ? status
                  : ask(largestAllocation, ofDevice, device,
                        kDeviceLargestAllocation);
  status =
      status ? status : create(queue, createQueue, context, device, kProfiling);
  status = status
               ? status
               : create(code, createProgram, context, 1, &model.code, nullptr);
  status = status ? status : build();
  for (int64_t i = 0; !status && i < model.kernelCount; ++i)
    status = loadKernel(i);
  return status;
}

void OpenCl::destroy() {
  auto drop = [](const auto &function, Handle object) {
    if (object)
      function.address(object);
  };
  if (mirrored)
    waitForEvents.address(1, &mirrored);
  drop(releaseEvent, mirrored);
  std::free(mirror);
  for (Handle kernel : kernels)
    drop(releaseKernel, kernel);
  drop(releaseProgram, code);
  drop(releaseQueue, queue);
  drop(releaseContext, context);
  this->~OpenCl();
  std::free(this);
}

Status OpenCl::checkStream(void *given, bool &isInContext) {
  Handle itsContext = nullptr, itsDevice = nullptr;
  Status status = examineQueue(given, itsContext, itsDevice);
  isInContext = itsContext == context && itsDevice == device;
  return status;
}

Status OpenCl::checkTensor(Memory memory, int64_t bytes) {
  Handle itsContext = nullptr;
  int64_t size = 0;
  uintptr_t onHost = 0;
  if (ask(itsContext, ofMemory, memory, kMemoryContext) ||
      ask(size, ofMemory, memory, kMemorySize) ||
      ask(onHost, ofMemory, memory, kMemoryHostPointer) ||
      itsContext != context)
    return relayoutGpuFail(kInvalidArgument,
                           "a tensor must be a cl_mem of the queue's context");
  if (onHost % kTensorAlignment)
    return relayoutGpuFail(kInvalidArgument,
                           "a tensor is not aligned to 16 bytes");
  return size >= bytes ? kSuccess
                       : relayoutGpuFail(kInvalidArgument,
                                         "a tensor needs %" PRId64
                                         " bytes, but its buffer has %" PRId64,
                                         bytes, size);
}

Status OpenCl::launchOn(Handle on, const Launches &all, const Launch &launch,
                        Handle *event) const {
  Handle kernel = kernels[launch.kernel];
  Status status = kSuccess;
  unsigned place = 0;
  for (int64_t i = 0; !status && i < launch.argumentCount; ++i) {
    const Launches::Argument &argument =
        all.arguments[launch.firstArgument + i];
    if (argument.region != kSizeArgument)
      status = call(setArgument, kernel, place++, sizeof(Memory),
                    static_cast<const void *>(&argument.memory));
    status = status ? status
                    : call(setArgument, kernel, place++, sizeof(int64_t),
                           &argument.offset);
  }
  size_t local = program->threads[launch.kernel],
         global = launch.blocks * local;
  return status ? status
                : call(enqueueKernel, on, kernel, 1, nullptr, &global, &local,
                       0, nullptr, event);
}

Status OpenCl::enqueue(const Launches &all, Stream given) {
  Status status = kSuccess;
  for (const Launch &launch : all.launches)
    if (!status && launch.blocks)
      status = launchOn(given.value_or(queue), all, launch, nullptr);
  return status;
}

Status OpenCl::updateMirror(Memory from, int64_t bytes, Stream given) {
  Handle event = nullptr;
  Status status = call(read, given.value_or(queue), from, kNonBlocking, 0,
                       bytes, mirror, 0, nullptr, &event);
  if (!status && mirrored)
    releaseEvent.address(mirrored);
  mirrored = status ? mirrored : event;
  return status;
}

Status OpenCl::time(const Launches &all, const Launch &launch,
                    double &seconds) {
  if (!launch.blocks)
    return kSuccess;
  Handle event = nullptr;
  uint64_t start = 0, end = 0;
  Status status = launchOn(queue, all, launch, &event);
  status = status ? status : wait();
  status = status ? status : ask(start, ofEvent, event, kEventStart);
  status = status ? status : ask(end, ofEvent, event, kEventEnd);
  if (event)
    releaseEvent.address(event);
  seconds = 1e-9 * static_cast<double>(end - start);
  return status;
}

static OpenCl *makeDevice() {
  void *memory = std::malloc(sizeof(OpenCl));
  return memory ? new (memory) OpenCl : nullptr;
}

RELAYOUT_SUPPORT Device *relayout::runtime::relayoutGpuMakeOpenCl() {
  return makeDevice();
}

RELAYOUT_SUPPORT int64_t relayout::runtime::relayoutGpuFindOpenClLimit() {
  OpenCl *device = makeDevice();
  int64_t limit = 0;
  if (!device)
    return 0;
  if (device->connect(std::nullopt) || device->findBlockLimit(limit))
    limit = 0;
  device->destroy();
  return limit;
}

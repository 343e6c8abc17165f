//===- Device.h - What a model needs of a driver ----------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_RUNTIME_DEVICE_H
#define RELAYOUT_LIB_RUNTIME_DEVICE_H

#include "lib/runtime/DeviceModel.h"
#include "lib/runtime/List.h"

#include <optional>

namespace relayout::runtime {

/// A `CUdeviceptr` or a `cl_mem`.
using Memory = void *;
/// A `CUstream` or a `cl_command_queue`. Nothing stands for the device's own.
using Stream = std::optional<void *>;

/// The kernels of one run, in their order.
struct Launches {
  struct Argument {
    int64_t region, value;
    /// Where that lies in this run. A size has no memory.
    Memory memory;
    int64_t offset;
  };
  struct Launch {
    int64_t kernel, blocks, call;
    int64_t firstArgument, argumentCount;
  };

  List<Launch> launches;
  List<Argument> arguments;
};

/// Work on one stream runs in order. Failures have their cause recorded.
class Device {
public:
  /// Loads the driver and the code, in the context of `stream`. Whatever it
  /// returns, the device must be destroyed.
  virtual Status open(const DeviceProgram &program, Stream stream) = 0;
  /// Also frees this object. Nothing could be done about a failure here or in
  /// `release`, and it must not hide the cause of an earlier one.
  virtual void destroy() = 0;

  virtual int64_t getLargestAllocation() const = 0;
  virtual Status allocate(int64_t bytes, Memory &memory) = 0;
  /// Queued work may still use it.
  virtual void release(Memory memory) = 0;

  /// These use its own stream.
  virtual Status upload(Memory to, const void *from, int64_t bytes) = 0;
  virtual Status download(void *to, Memory from, int64_t bytes) = 0;
  virtual Status wait() = 0;

  /// Whether a caller's stream can be used at all, and without a new device.
  virtual Status checkStream(void *stream, bool &isInContext) = 0;
  virtual Status checkTensor(Memory memory, int64_t bytes) = 0;
  virtual Status enqueue(const Launches &all, Stream stream) = 0;
  /// Makes the one *mirror*: zeroed memory of the host, which lasts as long as
  /// the device and can be copied to with no waiting.
  virtual Status makeMirror(int64_t bytes, void *&mirror) = 0;
  virtual Status updateMirror(Memory from, int64_t bytes, Stream stream) = 0;
  /// Runs a launch on its own stream, and waits. It is given each in turn.
  virtual Status time(const Launches &all, const Launches::Launch &launch,
                      double &seconds) = 0;

protected:
  ~Device() = default;
};

/// What the caller's tensors are aligned to, so that kernels can load vectors.
inline constexpr int64_t kTensorAlignment = 16;

} // namespace relayout::runtime

#endif // RELAYOUT_LIB_RUNTIME_DEVICE_H

//===- Gpu.h - Run-time support of models for GPUs --------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_RUNTIME_GPU_H
#define RELAYOUT_LIB_RUNTIME_GPU_H

#include "lib/runtime/Runtime.h"

namespace relayout::runtime {

/// A run of bytes in the one allocation that a model has on the device.
struct GpuTensor {
  int64_t offset;
  int64_t bytes;
  /// The bytes between the samples of a batch in the caller's memory.
  int64_t sampleStride;
};

struct GpuLaunch {
  int64_t kernel;
  int64_t blocks;
  int64_t threads;
  /// Its part of `GpuProgram::offsets`, which has the place of each buffer.
  int64_t firstOffset;
  int64_t offsetCount;
};

struct Launcher;

/// What the compiler records about a model. Every field takes 8 bytes.
struct GpuProgram {
  const Launcher *launcher;
  /// PTX or OpenCL C, whose kernels are `kernel0`, `kernel1` and so on.
  const char *code;
  int64_t kernelCount;
  /// They go at the start of the allocation.
  const void *weights;
  int64_t weightBytes;
  int64_t memoryBytes;
  /// The inputs, then the outputs.
  const GpuTensor *tensors;
  int64_t inputs;
  int64_t outputs;
  const GpuLaunch *launches;
  int64_t launchCount;
  const int64_t *offsets;
  int64_t maxOffsetCount;
};

/// One way to drive a device. It is a table, as virtual functions would need
/// the C++ library. Copies and launches run in order, and are over after
/// `wait`.
struct Launcher {
  /// Loads the driver and the code, and allocates. Whatever it returns, a
  /// `device` that it sets must be closed.
  Status (*open)(const GpuProgram &program, void **device);
  Status (*upload)(void *device, int64_t offset, const void *from,
                   int64_t bytes);
  Status (*launch)(void *device, const GpuLaunch &launch,
                   const int64_t *offsets);
  Status (*download)(void *device, int64_t offset, void *to, int64_t bytes);
  Status (*wait)(void *device);
  void (*close)(void *device);
};

struct GpuModel;

extern "C" {
extern const Launcher relayoutCudaLauncher, relayoutOpenClLauncher;

int relayoutGpuCreate(const GpuProgram *program, int threads,
                      GpuModel **handle);
size_t relayoutGpuWorkspaceSize(const GpuModel *handle);
int relayoutGpuRun(GpuModel *handle, size_t batch, const void *const *inputs,
                   void *const *outputs, void *workspace);
void relayoutGpuDestroy(GpuModel *handle);
/// As `relayoutProfile`. The times include waiting for each launch.
void relayoutGpuProfile(GpuModel *handle, double *seconds);
// As the functions of a `SizedProgram`.
int relayoutGpuSizedCreate(const GpuProgram *program, const SizeTable *sizes,
                           int threads, GpuModel **handle);
int relayoutGpuSizedBind(GpuModel *handle, const int64_t *const *shapes);
int relayoutGpuSizedOutputShape(const GpuModel *handle, size_t output,
                                int64_t *shape);
int relayoutGpuSizedRun(GpuModel *handle, const void *const *inputs,
                        void *const *outputs, void *workspace);
/// The cause of this thread's last failure.
const char *relayoutGpuError();
/// Records such a cause, and returns `status`.
__attribute__((format(printf, 2, 3))) Status relayoutGpuFail(Status status,
                                                             const char *format,
                                                             ...);
}

} // namespace relayout::runtime

#endif // RELAYOUT_LIB_RUNTIME_GPU_H

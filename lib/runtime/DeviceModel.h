//===- DeviceModel.h - Run-time support of models for GPUs ------*- C++ -*-===//

#ifndef RELAYOUT_LIB_RUNTIME_DEVICEMODEL_H
#define RELAYOUT_LIB_RUNTIME_DEVICEMODEL_H

#include "lib/runtime/IndexChecks.h"
#include "lib/runtime/Runtime.h"

namespace relayout::runtime {

class Device;
struct RELAYOUT_SUPPORT_CLASS DeviceModel;

/// What an argument of a kernel is. From 0, it is the number of one of the
/// inputs and outputs, or after those the workspace.
enum Region : int8_t {
  kReportRegion = -3,
  kSizeArgument = -2,
  kWeightRegion = -1
};

/// What the compiler records about a model. Every field takes 8 bytes.
struct DeviceProgram {
  struct Tensor {
    /// The steps of `sizes` that give its bytes in one run of the kernels, and
    /// those from one sample to the next.
    int64_t bytes, sampleBytes;
  };

  Device *(*makeDevice)();
  /// PTX or OpenCL C, whose kernels are `kernel0`, `kernel1` and so on.
  const char *code;
  int64_t kernelCount;
  /// For each kernel, those of a block.
  const int64_t *threads;
  const char *weights;
  /// Where each weight starts within those, and then where the last ends.
  const int64_t *weightEdges;
  int64_t weightCount;
  /// The inputs, then the outputs.
  const Tensor *tensors;
  /// These take the values of the steps. The first describes each launch in
  /// turn, by `relayoutGpuAddArgument` and then `relayoutGpuAddLaunch`.
  void (*listLaunches)(const int64_t *values, DeviceModel *model);
  int64_t (*countWorkspaceBytes)(const int64_t *values);
  SizeTable sizes;
  IndexChecks checks;
};

extern "C" {
/// Null if there is no memory.
Device *relayoutGpuMakeCuda();
Device *relayoutGpuMakeOpenCl();
/// The largest block of the device that a model would use. 0 if there is none.
int64_t relayoutGpuFindOpenClLimit();

// The entry points of a model.
int relayoutGpuCreate(const DeviceProgram *program, int threads,
                      DeviceModel **handle);
int relayoutGpuCreateOnStream(const DeviceProgram *program, void *stream,
                              DeviceModel **handle);
int relayoutGpuBind(DeviceModel *handle, const int64_t *const *shapes);
int relayoutGpuOutputShape(const DeviceModel *handle, size_t output,
                           int64_t *shape);
size_t relayoutGpuWorkspaceSize(const DeviceModel *handle);
int relayoutGpuRun(DeviceModel *handle, const void *const *inputs,
                   void *const *outputs, void *workspace);
int relayoutGpuRunBatch(DeviceModel *handle, size_t batch,
                        const void *const *inputs, void *const *outputs,
                        void *workspace);
int relayoutGpuEnqueue(DeviceModel *handle, const void *const *inputs,
                       void *const *outputs, void *stream);
void relayoutGpuDestroy(DeviceModel *handle);
/// As `relayoutCpuProfile`, by the device's own clock.
void relayoutGpuProfile(DeviceModel *handle, double *seconds);
const char *relayoutGpuError();

/// `value` is a size, or else an offset in bytes.
void relayoutGpuAddArgument(DeviceModel *model, int64_t region, int64_t value);
/// `call` is its entry in a profile.
void relayoutGpuAddLaunch(DeviceModel *model, int64_t kernel, int64_t blocks,
                          int64_t call);

/// Records the cause of this thread's failure, and returns `status`.
__attribute__((format(printf, 2, 3))) Status relayoutGpuFail(Status status,
                                                             const char *format,
                                                             ...);
}

} // namespace relayout::runtime

#endif // RELAYOUT_LIB_RUNTIME_DEVICEMODEL_H

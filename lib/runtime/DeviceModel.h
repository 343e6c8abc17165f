//===- DeviceModel.h - Run-time support of models for GPUs ------*- C++ -*-===//

#ifndef RELAYOUT_LIB_RUNTIME_DEVICEMODEL_H
#define RELAYOUT_LIB_RUNTIME_DEVICEMODEL_H

#include "lib/runtime/Runtime.h"

namespace relayout::runtime {

class Device;
struct DeviceModel;

/// What an argument of a kernel is. From 0, it is the number of one of the
/// inputs and outputs, or after those the workspace.
enum Region : int8_t { kSizeArgument = -2, kWeightRegion = -1 };

/// What the compiler records about a model. Every field takes 8 bytes.
struct DeviceProgram {
  struct Tensor {
    /// The step of `sizes` that gives its bytes in one run of the kernels.
    int64_t bytes;
    /// Whether each sample of a batch has its own.
    int64_t isBatched;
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
  /// turn, by `relayoutDeviceAddArgument` and then `relayoutDeviceAddLaunch`.
  void (*listLaunches)(const int64_t *values, DeviceModel *model);
  int64_t (*countWorkspaceBytes)(const int64_t *values);
  SizeTable sizes;
};

extern "C" {
/// Null if there is no memory.
Device *relayoutMakeCudaDevice();
Device *relayoutMakeOpenClDevice();
/// The largest block of the device that a model would use. 0 if there is none.
int64_t relayoutFindOpenClBlockLimit();

// The entry points of a model.
int relayoutDeviceCreate(const DeviceProgram *program, int threads,
                         DeviceModel **handle);
int relayoutDeviceCreateOnStream(const DeviceProgram *program, void *stream,
                                 DeviceModel **handle);
int relayoutDeviceBind(DeviceModel *handle, const int64_t *const *shapes);
int relayoutDeviceOutputShape(const DeviceModel *handle, size_t output,
                              int64_t *shape);
size_t relayoutDeviceWorkspaceSize(const DeviceModel *handle);
int relayoutDeviceRun(DeviceModel *handle, const void *const *inputs,
                      void *const *outputs, void *workspace);
int relayoutDeviceRunBatch(DeviceModel *handle, size_t batch,
                           const void *const *inputs, void *const *outputs,
                           void *workspace);
int relayoutDeviceEnqueue(DeviceModel *handle, const void *const *inputs,
                          void *const *outputs, void *stream);
void relayoutDeviceDestroy(DeviceModel *handle);
/// As `relayoutProfile`, by the device's own clock.
void relayoutDeviceProfile(DeviceModel *handle, double *seconds);
const char *relayoutDeviceError();

/// `value` is a size, or else an offset in bytes.
void relayoutDeviceAddArgument(DeviceModel *model, int64_t region,
                               int64_t value);
/// `call` is its entry in a profile.
void relayoutDeviceAddLaunch(DeviceModel *model, int64_t kernel, int64_t blocks,
                             int64_t call);

/// Records the cause of this thread's failure, and returns `status`.
__attribute__((format(printf, 2, 3))) Status
relayoutDeviceFail(Status status, const char *format, ...);
}

} // namespace relayout::runtime

#endif // RELAYOUT_LIB_RUNTIME_DEVICEMODEL_H

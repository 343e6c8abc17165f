// Queues runs of a model that gathers one of 3 floats, the first of them with a
// bad index, and prints the error that a later call gives.

#define CL_TARGET_OPENCL_VERSION 120

#include "check.h"
#include "model.h"

#include <CL/cl.h>

int main(void) {
  cl_platform_id platform;
  cl_device_id device;
  CHECK(!clGetPlatformIDs(1, &platform, NULL));
  CHECK(!clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  const void *bad[] = {clCreateBuffer(context, CL_MEM_COPY_HOST_PTR,
                                      sizeof(int64_t), &(int64_t){7}, NULL)};
  const void *good[] = {clCreateBuffer(context, CL_MEM_COPY_HOST_PTR,
                                       sizeof(int64_t), &(int64_t){2}, NULL)};
  void *outputs[] = {clCreateBuffer(context, 0, sizeof(float), NULL, NULL)};
  model *handle;
  CHECK(model_create_on_stream(queue, &handle) == MODEL_OK);

  // A call that waited would never return, as the queue is held up until after.
  cl_event gate = clCreateUserEvent(context, NULL);
  CHECK(!clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL));
  CHECK(model_run_device(handle, bad, outputs, queue) == MODEL_OK);
  CHECK(model_run_device(handle, good, outputs, queue) == MODEL_OK);
  CHECK(!clSetUserEventStatus(gate, CL_COMPLETE) && !clFinish(queue));

  CHECK(model_run_device(handle, good, outputs, queue) ==
        MODEL_ERROR_INVALID_ARGUMENT);
  puts(model_error());
  CHECK(model_run_device(handle, good, outputs, queue) == MODEL_OK);
  model_destroy(handle);
}

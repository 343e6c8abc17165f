// Usage: opencl_caller BATCH OUTPUT INPUT
//
// Runs a model of one input and one output on this program's own OpenCL
// context, queue and buffers. The files are raw.

#define CL_TARGET_OPENCL_VERSION 120

#include "guarded.h"
#include "model.h"

#include <CL/cl.h>

static cl_context context;
static cl_device_id device;

static cl_mem makeBuffer(size_t bytes) {
  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
  CHECK(buffer);
  return buffer;
}

static int run(model *handle, cl_mem from, cl_mem to, cl_command_queue queue) {
  const void *inputs[] = {from};
  void *outputs[] = {to};
  return model_run_device(handle, inputs, outputs, queue);
}

static void checkRefusal(int status, const char *cause) {
  CHECK(status == MODEL_ERROR_INVALID_ARGUMENT && strstr(model_error(), cause));
}

int main(int argc, char **argv) {
  CHECK(argc == 4);
  int64_t shape[] = MODEL_INPUT_0_SHAPE;
  const int64_t *shapes[] = {shape};
  shape[0] = atoi(argv[1]);
  size_t inputBytes = (size_t)shape[0] * MODEL_INPUT_0_BYTES,
         outputBytes = (size_t)shape[0] * MODEL_OUTPUT_0_BYTES;
  cl_platform_id platform;
  CHECK(!clGetPlatformIDs(1, &platform, NULL));
  CHECK(!clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_mem from = makeBuffer(inputBytes), to = makeBuffer(outputBytes);

  // The second starts in a context of its own, and moves to this one.
  model *handles[2];
  CHECK(model_create_on_stream(queue, &handles[0]) == MODEL_OK);
  CHECK(model_create(1, &handles[1]) == MODEL_OK);
  unsigned char *results[2];
  for (int i = 0; i < 2; ++i) {
    CHECK(model_bind(handles[i], shapes) == MODEL_OK);
    // A run that waited would never return, as the queue is held up until
    // after.
    cl_event gate = clCreateUserEvent(context, NULL);
    results[i] = allocate(outputBytes, 0);
    CHECK(!clEnqueueWriteBuffer(queue, to, CL_TRUE, 0, outputBytes, results[i],
                                0, NULL, NULL));
    CHECK(!clEnqueueWriteBuffer(queue, from, CL_FALSE, 0, inputBytes,
                                load(argv[3], 0), 1, &gate, NULL));
    CHECK(run(handles[i], from, to, queue) == MODEL_OK);
    CHECK(!clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(!clEnqueueReadBuffer(queue, to, CL_TRUE, 0, outputBytes, results[i],
                               0, NULL, NULL));
  }
  CHECK(memcmp(results[0], results[1], outputBytes) == 0);
  store(argv[2], results[0], outputBytes);

  checkRefusal(run(handles[0], from, to, NULL), "must be a cl_command_queue");
  checkRefusal(run(handles[0], makeBuffer(inputBytes - 4), to, queue),
               "but its buffer has");
  checkRefusal(
      run(handles[0], from, to,
          clCreateCommandQueue(context, device,
                               CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL)),
      "in order");
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  checkRefusal(run(handles[0], makeBuffer(inputBytes), to, queue),
               "the queue's context");
  model_destroy(handles[0]);
  model_destroy(handles[1]);
}

// Runs a GPU model of one input and one output twice, and prints how it ended.

#include "model.h"

#include <stdio.h>

static char input[MODEL_INPUT_0_BYTES], output[MODEL_OUTPUT_0_BYTES];

static const char *describe(int status) {
  switch (status) {
  case MODEL_ERROR_OUT_OF_MEMORY:
    return "OUT_OF_MEMORY";
  case MODEL_ERROR_NO_DEVICE:
    return "NO_DEVICE";
  case MODEL_ERROR_DEVICE_FAILURE:
    return "DEVICE_FAILURE";
  default:
    return "another error";
  }
}

int main(void) {
  const void *inputs[] = {input};
  void *outputs[] = {output};
  model *handle;
  int status = model_create(1, &handle);
  for (int run = 0; run < 2 && status == MODEL_OK; ++run)
    status = model_run(handle, inputs, outputs, NULL);
  model_destroy(handle);
  if (status == MODEL_OK)
    puts("OK");
  else
    printf("%s: %s\n", describe(status), model_error());
}

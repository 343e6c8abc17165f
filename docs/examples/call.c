#include "model.h"

#include <stdio.h>
#include <stdlib.h>

int main(void) {
  static float x[MODEL_INPUT_0_BYTES / sizeof(float)];
  static float y[MODEL_OUTPUT_0_BYTES / sizeof(float)];
  const void *inputs[] = {x};
  void *outputs[] = {y};

  model *handle;
  if (model_create(/*threads=*/1, &handle) != MODEL_OK)
    return 1;
  void *workspace = aligned_alloc(64, model_workspace_size(handle));
  int status = model_run(handle, inputs, outputs, workspace);
  printf("status %d, first output %g\n", status, y[0]);
  free(workspace);
  model_destroy(handle);
  return status;
}

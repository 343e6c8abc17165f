/* Runs a model on ones within ONNX Runtime, and prints the result. No node may
   be left to the host. Its arguments are the provider and the model. */

#include "check.h"

#include <onnxruntime_c_api.h>
#include <string.h>

static const OrtApi *ort;

static void must(OrtStatus *status) {
  if (status)
    fprintf(stderr, "%s\n", ort->GetErrorMessage(status));
  CHECK(!status);
}

static void addProvider(OrtEnv *env, OrtSessionOptions *options,
                        const char *library) {
  const char *name = "RelayoutExecutionProvider";
  const OrtEpDevice *const *devices;
  size_t count;
  must(ort->RegisterExecutionProviderLibrary(env, name, library));
  must(ort->GetEpDevices(env, &devices, &count));
  for (size_t i = 0; i < count; ++i)
    if (strcmp(ort->EpDevice_EpName(devices[i]), name) == 0)
      must(ort->SessionOptionsAppendExecutionProvider_V2(
          options, env, &devices[i], 1, NULL, NULL, 0));
}

int main(int argc, char **argv) {
  CHECK(argc == 3);
  ort = OrtGetApiBase()->GetApi(ORT_API_VERSION);
  OrtEnv *env;
  OrtSessionOptions *options;
  OrtSession *session;
  must(ort->CreateEnv(ORT_LOGGING_LEVEL_WARNING, "hosted", &env));
  must(ort->CreateSessionOptions(&options));
  must(ort->AddSessionConfigEntry(options, "session.disable_cpu_ep_fallback",
                                  "1"));
  addProvider(env, options, argv[1]);
  must(ort->CreateSession(env, argv[2], options, &session));

  int64_t shape[] = {1, 8, 30, 30};
  const char *inputName = "x", *outputName = "y";
  OrtAllocator *allocator;
  OrtValue *input, *output = NULL;
  float *data;
  size_t bytes;
  must(ort->GetAllocatorWithDefaultOptions(&allocator));
  must(ort->CreateTensorAsOrtValue(
      allocator, shape, 4, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, &input));
  must(ort->GetTensorMutableData(input, (void **)&data));
  for (int i = 0; i < 8 * 30 * 30; ++i)
    data[i] = 1;
  must(ort->Run(session, NULL, &inputName, (const OrtValue *const *)&input, 1,
                &outputName, 1, &output));
  must(ort->GetTensorMutableData(output, (void **)&data));
  must(ort->GetTensorSizeInBytes(output, &bytes));
  for (size_t i = 0; i < bytes / sizeof(float); ++i)
    printf("%.9g\n", data[i]);

  ort->ReleaseValue(output);
  ort->ReleaseValue(input);
  ort->ReleaseSession(session);
  ort->ReleaseSessionOptions(options);
  must(ort->UnregisterExecutionProviderLibrary(env,
                                               "RelayoutExecutionProvider"));
  ort->ReleaseEnv(env);
  return 0;
}

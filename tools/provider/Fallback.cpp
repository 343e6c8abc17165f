//===- Fallback.cpp - A part on the host's own kernels --------------------===//

#include "tools/provider/Fallback.h"

#include "tools/provider/ModelWriter.h"

using namespace relayout::provider;

static Ort::Session startSession(const Ort::Env &environment, const Code &code,
                                 const std::vector<Ort::ConstValue> &inputs) {
  std::string model = code.nodes;
  for (size_t i = 0; const auto &[name, isWeight] : code.inputs)
    model += (isWeight ? describeWeight : describeInput)(name, inputs[i++]);
  // Threads of its own would compete with those of the outer session.
  Ort::SessionOptions options;
  options.SetIntraOpNumThreads(1).SetLogSeverityLevel(ORT_LOGGING_LEVEL_FATAL);
  return {environment, model.data(), model.size(), options};
}

std::vector<Ort::Value>
Fallback::run(const Code &code, const std::vector<Ort::ConstValue> &inputs) {
  if (std::scoped_lock lock(starting); !session) {
    // A process has one environment, so this is the host's.
    environment = Ort::Env();
    session = startSession(environment, code, inputs);
  }
  Ort::IoBinding tensors(session);
  for (size_t i = 0; i < inputs.size(); ++i)
    if (!code.inputs[i].isWeight)
      Ort::ThrowOnError(Ort::GetApi().BindInput(
          tensors, code.inputs[i].name.c_str(), inputs[i]));
  auto memory =
      Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
  for (const std::string &name : code.outputs)
    tensors.BindOutput(name.c_str(), memory);
  session.Run(Ort::RunOptions(), tensors);
  return tensors.GetOutputValues();
}

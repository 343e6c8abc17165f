//===- Command.cpp - What the commands of relayout share ------------------===//

#include "tools/relayout/Command.h"

#include "tools/driver/Diagnostics.h"

using namespace mlir;
using namespace relayout;
namespace cl = llvm::cl;

cl::OptionCategory &relayout::getOptionCategory() {
  static cl::OptionCategory category("Relayout options");
  return category;
}

Command::Command(StringRef name, StringRef description)
    : SubCommand(name, description),
      modelPath(this, cl::Positional, cl::Required, cl::desc("MODEL")),
      inputShapes(this, "input-shape", cl::value_desc("NAME=1x3x224x224"),
                  cl::desc("Fix the sizes that an input leaves open")),
      cutInputs(this, "cut-input", cl::value_desc("NAME"),
                cl::desc("Start an ONNX graph at this value")),
      cutOutputs(this, "cut-output", cl::value_desc("NAME"),
                 cl::desc("End an ONNX graph at this value")) {}

LogicalResult Command::execute() {
  nn::ImportOptions options{.cutInputs = cutInputs, .cutOutputs = cutOutputs};
  for (const std::string &text : inputShapes) {
    auto entry = parseInputShape(text);
    if (!entry.ok())
      return report(entry.status());
    if (!options.inputShapes.insert(*entry).second)
      return reportError("--input-shape names '" + entry->first + "' twice");
  }

  MLIRContext context;
  DiagnosticPrinter printer(&context, modelPath);
  FailureOr<Model> model = loadModel(modelPath, &context, options);
  return failed(model) ? failure() : run(*model);
}

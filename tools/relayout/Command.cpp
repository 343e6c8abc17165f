//===- Command.cpp - What the commands of relayout share ------------------===//

#include "tools/relayout/Command.h"

#include "lib/Support.h"
#include "passes/emit/OutputFile.h"
#include "tools/driver/Diagnostics.h"
#include "tools/driver/TensorFile.h"
#include "tools/relayout/PassFlags.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace relayout;

cl::OptionCategory &relayout::getOptionCategory() {
  static cl::OptionCategory category("Relayout options");
  return category;
}

bool Command::hasImportFlags() const {
  return !inputShapes.empty() || !inputValues.empty() || !cutInputs.empty() ||
         !cutOutputs.empty();
}

bool Command::isDeferred(const Model &model) const {
  return readsShapes() && model.outputs.empty();
}

FailureOr<Model>
Command::reload(const Model &model,
                const std::map<std::string, Shape> &shapes) const {
  nn::ImportOptions options = importOptions;
  for (const auto &[name, shape] : shapes)
    options.inputShapes[name] = shape;
  return loadModel(llvm::MemoryBuffer::getMemBuffer(*keptFile, false),
                   model.entry->getContext(), options, model.instrument);
}

LogicalResult Command::execute() {
  if (llvm::sys::fs::is_directory(modelPath)) {
    absl::StatusOr<TestFolder> folder = TestFolder::open(modelPath);
    if (!folder.ok())
      return report(folder.status());
    modelPath.setValue(folder->model);
    dataSets = folder->dataSets;
  }
  MLIRContext context;
  DiagnosticPrinter printer(&context, modelPath);
  auto file = readFile(modelPath,
                       readsOnce() && StringRef(modelPath).ends_with(".onnx"));
  if (!file.ok())
    return emitError(UnknownLoc::get(&context), messageOf(file.status()));
  return runOnFile(std::move(*file), context);
}

LogicalResult Command::runOnFile(std::unique_ptr<llvm::MemoryBuffer> file,
                                 MLIRContext &context) {
  auto shapes = parseShapes("--input-shape", inputShapes);
  if (!shapes.ok())
    return report(shapes.status());
  nn::ImportOptions options{*shapes, cutInputs, cutOutputs};
  for (const std::string &text : inputValues) {
    auto entry = parseInputValue(text);
    if (!entry.ok())
      return report(entry.status());
    if (!options.inputValues.insert(*entry).second)
      return reportError("--input-value names '" + entry->first + "' twice");
  }

  importOptions = options;
  // A pipe could not be read again.
  if (readsShapes()) {
    keptFile = std::move(file);
    file = llvm::MemoryBuffer::getMemBuffer(*keptFile, false);
  }

  sources = {modelPath};
  options.onExternalData = [&](StringRef location) {
    SmallString<128> path(llvm::sys::path::parent_path(modelPath));
    llvm::sys::path::append(path, location);
    sources.emplace_back(path);
  };

  PassFlags passFlags;
  if (failed(passFlags.check(&context)))
    return failure();
  FailureOr<Model> model = loadModel(
      std::move(file), &context, options,
      [&](PassManager &pm) { passFlags.apply(pm); }, readsShapes());
  if (failed(model) ||
      failed(report(checkNotOverwritten(sources, getWrittenPaths()))))
    return failure();
  return run(*model);
}

//===- Command.cpp - What the commands of relayout share ------------------===//

#include "tools/relayout/Command.h"

#include "dialects/onnx/ExternalData.h"
#include "passes/emit/OutputFile.h"
#include "tools/driver/Diagnostics.h"
#include "tools/driver/TensorFile.h"
#include "tools/relayout/PassFlags.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace relayout;

cl::OptionCategory &relayout::getOptionCategory() {
  static cl::OptionCategory category("Relayout options");
  return category;
}

static LogicalResult printExternalData(const std::string &path) {
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false);
  if (!file)
    return reportError(path + ": " + file.getError().message());
  for (StringRef name : nn::importer::listExternalData((*file)->getBuffer()))
    llvm::outs() << llvm::toHex(name) << '\n';
  return success();
}

LogicalResult Command::execute() {
  if (llvm::sys::fs::is_directory(modelPath)) {
    absl::StatusOr<TestFolder> folder = TestFolder::open(modelPath);
    if (!folder.ok())
      return report(folder.status());
    modelPath.setValue(folder->model);
    dataSets = folder->dataSets;
  }
  if (listsExternal)
    return printExternalData(modelPath);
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

  std::vector<std::string> sources{modelPath};
  options.onExternalData = [&](StringRef location) {
    SmallString<128> path(llvm::sys::path::parent_path(modelPath));
    llvm::sys::path::append(path, location);
    sources.emplace_back(path);
  };

  MLIRContext context;
  DiagnosticPrinter printer(&context, modelPath);
  PassFlags passFlags;
  if (failed(passFlags.check(&context)))
    return failure();
  FailureOr<Model> model =
      loadModel(modelPath, &context, options,
                [&](PassManager &pm) { passFlags.apply(pm); });
  if (failed(model) ||
      failed(report(checkNotOverwritten(sources, getWrittenPaths()))))
    return failure();
  return run(*model);
}

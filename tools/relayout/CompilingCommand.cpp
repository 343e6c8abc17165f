//===- CompilingCommand.cpp - The flags that steer the compiler -----------===//

#include "tools/relayout/CompilingCommand.h"

#include "dialects/nn/TypicalShapes.h"
#include "lib/runtime/CpuCount.h"
#include "lib/runtime/Threads.h"
#include "passes/emit/Signature.h"
#include "relayout/lib/Target.h"
#include "tools/driver/Diagnostics.h"
#include "tools/driver/TensorFile.h"

#include "mlir/Pass/PassManager.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/Threading.h"

using namespace mlir;
using namespace relayout;

unsigned CompilingCommand::countCores() {
  return std::min<unsigned>(
      llvm::heavyweight_hardware_concurrency().compute_thread_count(),
      runtime::countUsableCpus());
}

FailureOr<CompileOptions>
CompilingCommand::getOptions(bool mayInterpret) const {
  if (isInterpreted() && !mayInterpret)
    return reportError(
        "target 'interpreter' has no code; it is for run and verify");
  if (threads == 0 || threads > runtime::kMaxThreads)
    return reportError("--threads must be from 1 to " +
                       Twine(runtime::kMaxThreads));
  CompileOptions options = given;
  options.target = isInterpreted() ? "x86-avx2" : target.getValue();
  if (failed(report(getTarget(options.target).status())))
    return failure();
  options.optimize.freeBlobs = true;
  if (progress)
    options.onStep = [](StringRef step) {
      llvm::errs() << "progress: " << step << '\n';
    };
  options.threads = threads;
  auto shapes = parseShapes("--typical-shape", typicalShapes);
  if (!shapes.ok())
    return report(shapes.status());
  options.typicalShapes = *shapes;
  return options;
}

std::string CompilingCommand::describeFlags() const {
  std::string text;
  llvm::raw_string_ostream stream(text);
  auto write = [&](const auto &...flags) {
    ((stream << flags.getValue() << '\0'), ...);
  };
  write(target, gpuArchitecture, tf32, layout, gpuThreads, winograd,
        groupStages, weightType, groupTiles, limitToAvx2);
  stream << static_cast<int>(combine.getValue()) << '\0'
         << llvm::format("%a", weightGrowth.getValue());
  for (const std::string &shape : typicalShapes)
    stream << '\0' << shape;
  return text;
}

/// Replaces a model that has only its inputs by all of it, as `--input-shape`
/// would give it.
LogicalResult CompilingCommand::importFor(Model &model,
                                          ArrayRef<Shape> shapes) const {
  auto loadSilently = [&](const std::map<std::string, Shape> &fixed) {
    ScopedDiagnosticHandler silence(
        model.entry.getContext(), [](Diagnostic &d) {
          return success(d.getSeverity() == DiagnosticSeverity::Error);
        });
    return reload(model, fixed);
  };
  std::map<std::string, Shape> named;
  for (auto [info, shape] : llvm::zip(model.inputs, shapes))
    named[info.name] = shape;
  FailureOr<Model> whole = loadSilently(named);
  if (succeeded(whole)) {
    model = *std::move(whole);
    return success();
  }
  // The open model can say which size is wrong, and what it must be.
  whole = loadSilently({});
  if (failed(whole) || succeeded(checkInputShapes(*whole, shapes)))
    std::ignore = reload(model, named);
  return failure();
}

FailureOr<std::vector<Tensor>>
CompilingCommand::bindInputs(Model &model, ArrayRef<std::string> paths,
                             CompileOptions &options) const {
  if (failed(setTypicalShapes(model, std::exchange(options.typicalShapes, {}))))
    return failure();
  if (paths.empty()) {
    PassManager pm(model.module->getContext());
    pm.addPass(createChooseTypicalShapesPass());
    if (failed(pm.run(*model.module)))
      return failure();
  }
  std::vector<TensorInfo> wanted = model.inputs;
  for (auto [info, argument] : llvm::zip(wanted, model.entry.getArguments()))
    if (paths.empty())
      info.shape = nn::getTypicalShape(argument);
  absl::StatusOr<std::vector<Tensor>> inputs = readInputs(wanted, paths);
  if (failed(report(inputs.status())))
    return failure();
  auto given = llvm::map_to_vector(
      *inputs, [](const Tensor &tensor) { return tensor.shape(); });
  if (failed(isDeferred(model) ? importFor(model, given)
                               : checkInputShapes(model, given)))
    return failure();
  std::map<std::string, Shape> shapes;
  for (auto [info, tensor] : llvm::zip_equal(model.inputs, *inputs))
    if (info.shape != tensor.shape() && !keepOpen)
      shapes[info.name] = tensor.shape();
  if (!shapes.empty() && failed(setInputShapes(model, shapes)))
    return failure();
  return *std::move(inputs);
}

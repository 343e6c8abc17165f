//===- RunCommand.cpp - relayout run --------------------------------------===//

#include "dialects/interpreter/Interpreter.h"
#include "lib/Support.h"
#include "lib/runtime/Common.h"
#include "passes/emit/OutputFile.h"
#include "tools/driver/Diagnostics.h"
#include "tools/driver/Profile.h"
#include "tools/driver/TensorFile.h"
#include "tools/relayout/CompilingCommand.h"

#include "llvm/Support/Format.h"

#include <cmath>

using namespace mlir;
using namespace relayout;

namespace {
class RunCommand : public CompilingCommand {
public:
  RunCommand() : CompilingCommand("run", "Run a model on tensors from files") {}

private:
  LogicalResult run(Model &model) override;
  bool readsShapes() const override {
    return !keepsOpen() && !inputPaths.empty();
  }
  std::vector<std::string> getWrittenPaths() const override {
    std::vector<std::string> paths{profileJson, profileTrace};
    llvm::append_range(paths, outputPaths);
    return paths;
  }
  LogicalResult reportProfile(const Profile &measured) const;

  Option<bool> profile{this, "profile", cl::desc("Print where the time goes")};
  Option<bool> details{this, "details",
                       cl::desc("With --profile, also list every kernel")};
  Option<std::string> profileJson{this, "profile-json", cl::value_desc("FILE"),
                                  cl::desc("Write the profile as JSON")};
  Option<std::string> profileTrace{
      this, "profile-trace", cl::value_desc("FILE"),
      cl::desc("Write the profile as a trace that Perfetto opens")};
  ListOption inputPaths{
      this, "input", cl::value_desc("FILE"),
      cl::desc("A .npy or .pb file for the next input, or a .npz file or a "
               "test's data folder for all; by default, seeded random data")};
  ListOption outputPaths{
      this, "output", cl::value_desc("FILE"),
      cl::desc(
          "A .npy or .pb file for the next output, or a .npz file for all")};
  Option<unsigned> repeat{this, "repeat", cl::value_desc("N"), cl::init(1),
                          cl::desc("Run N times, and print the median time")};
};
} // namespace

static void printSummary(const TensorInfo &info, const Tensor &tensor) {
  double least = INFINITY, most = -INFINITY, sum = 0;
  int64_t nans = 0;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    double value = tensor.get(i);
    if (std::isnan(value)) {
      ++nans;
      continue;
    }
    least = std::min(least, value);
    most = std::max(most, value);
    sum += value;
  }
  llvm::outs() << escapeControls(info.name) << ": " << toString(tensor.type())
               << ' ' << toString(tensor.shape());
  if (nans < tensor.size())
    llvm::outs() << llvm::format(
        ", min %g, mean %g, max %g", least,
        sum / static_cast<double>(tensor.size() - nans), most);
  if (nans > 0)
    llvm::outs() << ", " << nans << " NaN";
  llvm::outs() << '\n';
}

LogicalResult RunCommand::reportProfile(const Profile &measured) const {
  if (profile)
    measured.print(llvm::outs(), details);
  std::vector<OutputFile> files;
  if (!profileJson.empty())
    files.emplace_back(profileJson,
                       [&](raw_ostream &os) { measured.printJson(os); });
  if (!profileTrace.empty())
    files.emplace_back(profileTrace,
                       [&](raw_ostream &os) { measured.printTrace(os); });
  llvm::outs().flush();
  return report(writeFiles(files));
}

LogicalResult RunCommand::run(Model &model) {
  FailureOr<CompileOptions> options = getOptions(/*mayInterpret=*/true);
  if (failed(options))
    return failure();
  if (repeat == 0)
    return reportError("--repeat must be at least 1");
  bool isProfiled = profile || !profileJson.empty() || !profileTrace.empty();
  if (isProfiled && isInterpreted())
    return reportError("--profile needs a compiled target");
  FailureOr<std::vector<Tensor>> inputs =
      bindInputs(model, inputPaths, *options);
  if (failed(inputs) ||
      failed(report(checkOutputPaths(model.outputs, outputPaths))))
    return failure();

  std::vector<TensorInfo> infos = model.outputs;
  func::FuncOp entry = model.entry;
  OpKinds kinds;
  FailureOr<std::unique_ptr<LoadedModel>> code;
  if (!isInterpreted()) {
    kinds.record(entry);
    if (failed(optimize(model, *options)))
      return failure();
    kinds.record(entry);
    code = LoadedModel::compile(std::move(model), *options);
    if (failed(code))
      return failure();
  }

  FailureOr<std::vector<Tensor>> interpreted;
  ArrayRef<Tensor> outputs;
  std::vector<double> milliseconds;
  while (milliseconds.size() < repeat) {
    double start = runtime::now();
    if (isInterpreted()) {
      interpreted = nn::interpret(entry, *inputs);
      if (failed(interpreted))
        return failure();
      outputs = *interpreted;
    } else {
      FailureOr<ArrayRef<Tensor>> computed = (*code)->run(*inputs);
      if (failed(computed))
        return failure();
      outputs = *computed;
    }
    milliseconds.push_back((runtime::now() - start) * 1e3);
  }

  if (failed(report(writeOutputs(infos, outputs, outputPaths))))
    return failure();
  for (auto [info, tensor] : llvm::zip_equal(infos, outputs))
    printSummary(info, tensor);
  if (repeat.getNumOccurrences() > 0)
    llvm::outs() << llvm::format("%zu runs: median %.3f ms, best %.3f ms\n",
                                 milliseconds.size(), median(milliseconds),
                                 *llvm::min_element(milliseconds));
  if (!isProfiled)
    return success();
  // Unless it is given, as many as fit in a second.
  auto runs =
      static_cast<unsigned>(std::clamp(1e3 / milliseconds[0], 1.0, 21.0));
  FailureOr<Profile> measured = Profile::measure(
      **code, *inputs, repeat.getNumOccurrences() ? repeat : runs, kinds,
      *options);
  return failed(measured) ? failure() : reportProfile(*measured);
}

static RunCommand runCommand;

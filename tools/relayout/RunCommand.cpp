//===- RunCommand.cpp - relayout run --------------------------------------===//

#include "dialects/interpreter/Interpreter.h"
#include "lib/Support.h"
#include "passes/emit/LoadedModel.h"
#include "passes/support/Decisions.h"
#include "tools/driver/Diagnostics.h"
#include "tools/driver/Explain.h"
#include "tools/driver/TensorFile.h"
#include "tools/relayout/CompilingCommand.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

#include <chrono>
#include <cmath>

using namespace mlir;
using namespace relayout;
namespace cl = llvm::cl;

namespace {
class RunCommand : public CompilingCommand {
public:
  RunCommand() : CompilingCommand("run", "Run a model on tensors from files") {}

private:
  LogicalResult run(Model &model) override;
  std::vector<std::string> getWrittenPaths() const override {
    return {outputPaths.begin(), outputPaths.end()};
  }

  Option<bool> profile{this, "profile",
                       cl::desc("Print the time of each kernel")};
  ListOption inputPaths{
      this, "input", cl::value_desc("FILE"),
      cl::desc("A .npy or .pb file for the next input; by default, seeded "
               "random data")};
  ListOption outputPaths{this, "output", cl::value_desc("FILE"),
                         cl::desc("A .npy or .pb file for the next output")};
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

static void printTimes(MutableArrayRef<double> milliseconds) {
  llvm::sort(milliseconds);
  llvm::outs() << llvm::format(
      "%zu runs: median %.3f ms, best %.3f ms\n", milliseconds.size(),
      milliseconds[milliseconds.size() / 2], milliseconds.front());
}

/// Prints each kernel's median time over `runs`.
/// Open kernels get no rate, as their work is counted at the typical shape.
static LogicalResult printProfile(LoadedModel &code, ArrayRef<Tensor> inputs,
                                  unsigned runs, bool isOpen,
                                  const CompileOptions &options) {
  const std::vector<KernelCall> &calls = code.getCalls();
  std::vector<std::vector<double>> samples(calls.size());
  for (unsigned run = 0; run < runs; ++run) {
    FailureOr<std::vector<double>> profile = code.profile(inputs);
    if (failed(profile))
      return failure();
    for (auto [times, seconds] : llvm::zip(samples, *profile))
      times.push_back(seconds);
  }

  double peak = code.getBackend().measurePeakFlops(options) * options.threads;
  bool hasPeak = peak > 0;
  if (hasPeak)
    llvm::outs() << llvm::format(
        "Measured FMA peak: %.1f GFLOP/s on %d thread(s)\n", peak * 1e-9,
        options.threads);
  std::vector<std::vector<std::string>> rows{
      {"ms", "GFLOP/s", "of peak", "cycles", "node", "schedule"}};
  for (auto [call, times] : llvm::zip(calls, samples)) {
    int64_t flops = isOpen ? 0 : call.flops;
    llvm::sort(times);
    double seconds = times[times.size() / 2];
    double rate = static_cast<double>(flops) / seconds;
    rows.push_back(
        {llvm::formatv("{0,8:f3}", seconds * 1e3),
         flops ? llvm::formatv("{0,7:f1}", rate * 1e-9).str() : "",
         flops && hasPeak ? llvm::formatv("{0,7:p0}", rate / peak).str() : "",
         std::to_string(call.cycles), getNodeName(call.loc), call.schedule});
  }
  printColumns(llvm::outs(), rows);
  return success();
}

LogicalResult RunCommand::run(Model &model) {
  FailureOr<CompileOptions> options = getOptions(/*mayInterpret=*/true);
  if (failed(options))
    return failure();
  if (repeat == 0)
    return reportError("--repeat must be at least 1");
  if (profile && isInterpreted())
    return reportError("--profile needs a compiled target");
  FailureOr<std::vector<Tensor>> inputs =
      bindInputs(model, inputPaths, *options);
  if (failed(inputs) ||
      failed(report(checkOutputPaths(model.outputs, outputPaths))))
    return failure();

  std::vector<TensorInfo> infos = model.outputs;
  func::FuncOp entry = model.entry;
  bool isOpen = llvm::any_of(model.inputs, [](const TensorInfo &input) {
    return !isStatic(input.shape);
  });
  FailureOr<std::unique_ptr<LoadedModel>> code;
  if (!isInterpreted()) {
    if (failed(optimize(model, *options)))
      return failure();
    code = LoadedModel::compile(std::move(model), *options);
    if (failed(code))
      return failure();
  }

  using Clock = std::chrono::steady_clock;
  FailureOr<std::vector<Tensor>> interpreted;
  ArrayRef<Tensor> outputs;
  SmallVector<double> milliseconds;
  while (milliseconds.size() < repeat) {
    Clock::time_point start = Clock::now();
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
    milliseconds.push_back(
        std::chrono::duration<double, std::milli>(Clock::now() - start)
            .count());
  }

  if (failed(report(writeOutputs(infos, outputs, outputPaths))))
    return failure();
  for (auto [info, tensor] : llvm::zip_equal(infos, outputs))
    printSummary(info, tensor);
  if (repeat.getNumOccurrences() > 0)
    printTimes(milliseconds);
  return profile ? printProfile(**code, *inputs, repeat, isOpen, *options)
                 : success();
}

std::unique_ptr<Command> relayout::createRunCommand() {
  return std::make_unique<RunCommand>();
}

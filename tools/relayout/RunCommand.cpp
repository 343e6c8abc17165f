//===- RunCommand.cpp - relayout run --------------------------------------===//

#include "dialects/interpreter/Interpreter.h"
#include "lib/Support.h"
#include "tools/driver/Diagnostics.h"
#include "tools/driver/TensorFile.h"
#include "tools/relayout/Command.h"

#include "llvm/Support/Format.h"

#include <chrono>
#include <cmath>

using namespace mlir;
using namespace relayout;
namespace cl = llvm::cl;

namespace {
class RunCommand : public Command {
public:
  RunCommand() : Command("run", "Run a model on tensors from files") {}

private:
  LogicalResult run(Model &model) override;

  Option<std::string> target{this, "target", cl::value_desc("NAME"),
                             cl::init("host"), cl::desc("What to run on")};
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

LogicalResult RunCommand::run(Model &model) {
  if (target != "interpreter")
    return reportError("unknown target '" + target + "'");
  if (repeat == 0)
    return reportError("--repeat must be at least 1");
  absl::StatusOr<std::vector<Tensor>> inputs =
      readInputs(model.inputs, inputPaths);
  if (failed(report(inputs.status())) ||
      failed(report(checkOutputPaths(model.outputs, outputPaths))))
    return failure();

  using Clock = std::chrono::steady_clock;
  FailureOr<std::vector<Tensor>> outputs;
  SmallVector<double> milliseconds;
  while (milliseconds.size() < repeat) {
    Clock::time_point start = Clock::now();
    outputs = nn::interpret(model.entry, *inputs);
    if (failed(outputs))
      return failure();
    milliseconds.push_back(
        std::chrono::duration<double, std::milli>(Clock::now() - start)
            .count());
  }

  if (failed(report(writeOutputs(model.outputs, *outputs, outputPaths))))
    return failure();
  for (auto [info, tensor] : llvm::zip_equal(model.outputs, *outputs))
    printSummary(info, tensor);
  if (repeat.getNumOccurrences() > 0)
    printTimes(milliseconds);
  return success();
}

std::unique_ptr<Command> relayout::createRunCommand() {
  return std::make_unique<RunCommand>();
}

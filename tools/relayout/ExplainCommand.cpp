//===- ExplainCommand.cpp - relayout explain ------------------------------===//

#include "tools/driver/Diagnostics.h"
#include "tools/driver/Explain.h"
#include "tools/relayout/CompilingCommand.h"

using namespace mlir;
using namespace relayout;

namespace {
class ExplainCommand : public CompilingCommand {
public:
  ExplainCommand()
      : CompilingCommand("explain", "Show what the compiler decides, and why") {
  }

private:
  LogicalResult run(Model &model) override;

  Option<bool> json{this, "json", cl::desc("Write JSON instead of tables")};
  Option<bool> details{
      this, "details",
      cl::desc("Also list every convolution, copy, decision and kernel")};
  Option<bool> dot{this, "dot",
                   cl::desc("Write a Graphviz graph, coloured by layout")};
};
} // namespace

LogicalResult ExplainCommand::run(Model &model) {
  FailureOr<CompileOptions> options = getOptions();
  if (failed(options))
    return failure();
  if (json && dot)
    return reportError("give --json or --dot, not both");
  if (dot) {
    if (failed(optimize(model, *options)))
      return failure();
    printLayoutGraph(model, llvm::outs());
    return success();
  }
  FailureOr<Explanation> explanation =
      Explanation::of(std::move(model), *options);
  if (failed(explanation))
    return failure();
  if (json) {
    explanation->printJson(llvm::outs());
    return success();
  }
  explanation->printSummary(llvm::outs());
  if (details)
    explanation->printDetails(llvm::outs());
  else
    llvm::outs() << "\n--details lists every layout, schedule and decision, "
                    "with its reason.\n";
  return success();
}

static ExplainCommand explainCommand;

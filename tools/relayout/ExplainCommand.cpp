//===- ExplainCommand.cpp - relayout explain ------------------------------===//

#include "tools/driver/Explain.h"
#include "tools/relayout/CompilingCommand.h"

using namespace mlir;
using namespace relayout;
namespace cl = llvm::cl;

namespace {
class ExplainCommand : public CompilingCommand {
public:
  ExplainCommand()
      : CompilingCommand("explain", "Show what the compiler decides, and why") {
  }

private:
  LogicalResult run(Model &model) override;

  Option<bool> json{this, "json", cl::desc("Write JSON instead of tables")};
};
} // namespace

LogicalResult ExplainCommand::run(Model &model) {
  FailureOr<CompileOptions> options = getOptions();
  if (failed(options))
    return failure();
  FailureOr<Explanation> explanation =
      Explanation::of(std::move(model), *options);
  if (failed(explanation))
    return failure();
  if (json)
    explanation->printJson(llvm::outs());
  else
    explanation->printTable(llvm::outs());
  return success();
}

std::unique_ptr<Command> relayout::createExplainCommand() {
  return std::make_unique<ExplainCommand>();
}

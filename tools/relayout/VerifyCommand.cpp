//===- VerifyCommand.cpp - relayout verify --------------------------------===//

#include "passes/emit/OutputFile.h"
#include "tools/driver/Diagnostics.h"
#include "tools/driver/Verify.h"
#include "tools/relayout/CompilingCommand.h"

#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace relayout;
namespace cl = llvm::cl;

namespace {
class VerifyCommand : public CompilingCommand {
public:
  VerifyCommand()
      : CompilingCommand(
            "verify",
            "Check each pass and the compiled code against the interpreter") {}

private:
  LogicalResult run(Model &model) override;
  std::vector<std::string> getWrittenPaths() const override {
    return {reproducerPath};
  }

  ListOption inputPaths{this, "input", cl::value_desc("FILE"),
                        cl::desc("A .npy or .pb file for the next input; by "
                                 "default, seeded random data")};
  Option<std::string> passes{
      this, "passes", cl::value_desc("PIPELINE"),
      cl::desc("Check these passes instead of those of nn-optimize")};
  Option<std::string> reproducerPath{
      this, "reproducer", cl::value_desc("FILE"),
      cl::desc("Where to write a small model that shows a fault")};
};
} // namespace

LogicalResult VerifyCommand::run(Model &model) {
  FailureOr<CompileOptions> compile = getOptions(/*mayInterpret=*/true);
  if (failed(compile))
    return failure();
  FailureOr<std::vector<Tensor>> inputs =
      bindInputs(model, inputPaths, *compile);
  if (failed(inputs))
    return failure();

  registerPasses();
  registerTransformsPasses();
  VerifyOptions options{*compile};
  // Each step is compared with a copy of the model, which shares its blobs.
  options.compile.optimize.freeBlobs = false;
  options.checksCode = !isInterpreted();
  options.onRight = [](StringRef step) {
    llvm::outs() << "right: " << step << '\n';
  };
  if (passes.getNumOccurrences())
    options.addPasses = [&](OpPassManager &pm) {
      std::string error;
      llvm::raw_string_ostream os(error);
      return failed(parsePassPipeline(passes, pm, os))
                 ? reportError("--passes: " + StringRef(error).trim())
                 : success();
    };
  FailureOr<std::optional<Mismatch>> outcome =
      verifyModel(model, *inputs, options);
  if (failed(outcome) || !*outcome)
    return outcome;

  const Mismatch &mismatch = **outcome;
  llvm::outs().flush();
  if (!reproducerPath.empty())
    std::ignore =
        report(writeFiles(OutputFile(reproducerPath, [&](raw_ostream &os) {
          os << "// Its result is changed by: " << mismatch.step << '\n';
          mismatch.reproducer.get().print(os);
        })));
  return reportError(modelPath + ": node '" + mismatch.node + "': " +
                     mismatch.step + " changes the result: " + mismatch.detail);
}

std::unique_ptr<Command> relayout::createVerifyCommand() {
  return std::make_unique<VerifyCommand>();
}

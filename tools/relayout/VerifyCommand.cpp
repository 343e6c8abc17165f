//===- VerifyCommand.cpp - relayout verify --------------------------------===//

#include "lib/Support.h"
#include "passes/emit/OutputFile.h"
#include "tools/driver/Diagnostics.h"
#include "tools/driver/TensorFile.h"
#include "tools/driver/Verify.h"
#include "tools/relayout/CompilingCommand.h"
#include "tools/relayout/ProgressBar.h"

#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace relayout;

namespace {
class VerifyCommand : public CompilingCommand {
public:
  VerifyCommand()
      : CompilingCommand("verify", "Check the outputs against expected ones, "
                                   "and each pass against the interpreter") {}

private:
  LogicalResult run(Model &model) override;
  bool readsShapes() const override {
    return !keepsOpen() &&
           (dataSets || !inputPaths.empty() || !expectedPaths.empty());
  }
  std::vector<std::string> getWrittenPaths() const override {
    return {reproducerPath};
  }
  VerifyOptions getVerifyOptions(const CompileOptions &compile);
  LogicalResult reportMismatch(const Mismatch &mismatch) const;
  LogicalResult check(Model model, ArrayRef<std::string> inputFiles,
                      ArrayRef<std::string> expectedFiles, bool isFirst);

  ProgressBar bar;
  size_t wrongOutputs = 0;
  ListOption inputPaths{
      this, "input", cl::value_desc("FILE"),
      cl::desc("A .npy or .pb file for the next input, or a .npz file or a "
               "test's data folder for all; by default, seeded random data")};
  ListOption expectedPaths{this, "expected", cl::value_desc("FILE"),
                           cl::desc("The same for what the outputs should be")};
  Option<std::string> passes{
      this, "passes", cl::value_desc("PIPELINE"),
      cl::desc("Check these passes instead of those of nn-optimize")};
  Option<std::string> reproducerPath{
      this, "reproducer", cl::value_desc("FILE"),
      cl::desc("Where to write a small model that shows a fault")};
};
} // namespace

VerifyOptions VerifyCommand::getVerifyOptions(const CompileOptions &compile) {
  VerifyOptions options{compile};
  // Each step is compared with a copy of the model, which shares its blobs.
  options.compile.optimize.freeBlobs = false;
  options.checksCode = !isInterpreted();
  auto print = [this](const Twine &line) {
    bar.clear();
    llvm::outs() << line << '\n';
    llvm::outs().flush();
  };
  options.onStart = [this](StringRef step, size_t number, size_t count) {
    bar.show(static_cast<double>(number) / static_cast<double>(count + 1),
             step.take_front(40));
  };
  options.onRight = [=](StringRef step, std::optional<double> error) {
    print(llvm::formatv("right: {0,-28} {1}", step,
                        error ? llvm::formatv("error {0:e1}", *error).str()
                              : "changes nothing"));
  };
  options.onOutput = [=, this](const TensorInfo &output, Deviation deviation,
                               const absl::Status &status) {
    wrongOutputs += !status.ok();
    print(llvm::formatv(
        "{0}: output '{1}', error {2:e1} of its norm and at most "
        "{3:e1}",
        status.ok() ? "right" : "WRONG", escapeControls(output.name),
        deviation.relative, deviation.largest));
    if (!status.ok())
      print("  " + messageOf(status));
  };
  if (passes.getNumOccurrences())
    options.addPasses = [&](OpPassManager &pm) {
      std::string error;
      llvm::raw_string_ostream os(error);
      return failed(parsePassPipeline(passes, pm, os))
                 ? reportError("--passes: " + StringRef(error).trim())
                 : success();
    };
  return options;
}

LogicalResult VerifyCommand::reportMismatch(const Mismatch &mismatch) const {
  bar.clear();
  if (!reproducerPath.empty())
    std::ignore =
        report(writeFiles(OutputFile(reproducerPath, [&](raw_ostream &os) {
          os << "// Its result is changed by: " << mismatch.step << '\n';
          mismatch.reproducer.get().print(os);
        })));
  return reportError(modelPath + ": node '" + mismatch.node + "': " +
                     mismatch.step + " changes the result: " + mismatch.detail);
}

LogicalResult VerifyCommand::check(Model model,
                                   ArrayRef<std::string> inputFiles,
                                   ArrayRef<std::string> expectedFiles,
                                   bool isFirst) {
  FailureOr<CompileOptions> compile = getOptions(/*mayInterpret=*/true);
  if (failed(compile))
    return failure();
  FailureOr<std::vector<Tensor>> inputs =
      bindInputs(model, inputFiles, *compile);
  if (failed(inputs))
    return failure();
  absl::StatusOr<std::vector<Tensor>> expected =
      expectedFiles.empty() ? std::vector<Tensor>()
                            : readExpected(model.outputs, expectedFiles);
  if (!expected.ok())
    return report(expected.status());

  VerifyOptions options = getVerifyOptions(*compile);
  options.expected = *expected;
  options.checksEachPass = isFirst;
  FailureOr<std::optional<Mismatch>> outcome =
      verifyModel(model, *inputs, options);
  if (failed(outcome) || !*outcome)
    return outcome;
  return reportMismatch(**outcome);
}

LogicalResult VerifyCommand::run(Model &model) {
  std::vector<std::string> inputs = inputPaths, expected = expectedPaths;
  if (inputs.empty() && expected.size() == 1 &&
      llvm::sys::fs::is_directory(expected[0]))
    inputs = expected;
  if (inputs.empty() && !expected.empty() && !model.inputs.empty())
    return reportError("--expected needs the --input that gave those outputs");

  if (!dataSets || !inputs.empty()) {
    if (failed(check(std::move(model), inputs, expected, /*isFirst=*/true)))
      return failure();
  } else if (dataSets->empty()) {
    return reportError(modelPath +
                       ": no folder test_data_set_0 lies beside it");
  } else {
    for (const std::string &data : *dataSets) {
      llvm::outs() << escapeControls(data) << ":\n";
      if (failed(
              check(cloneModel(model), data, data, data == dataSets->front())))
        return failure();
    }
  }
  bar.clear();
  if (wrongOutputs == 0)
    return success();
  return reportError(
      modelPath + ": " + Twine(wrongOutputs) +
      " output(s) differ from what is expected. No pass changes them, so check "
      "the data, and else how the model was imported");
}

static VerifyCommand verifyCommand;

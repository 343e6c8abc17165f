//===- PartitionCommand.cpp - relayout partition --------------------------===//

#include "passes/emit/OutputFile.h"
#include "relayout/dialects/onnx/Partition.h"
#include "tools/driver/Diagnostics.h"
#include "tools/provider/Plan.h"
#include "tools/relayout/Command.h"

#include "llvm/Support/FormatVariadic.h"

#include <sstream>

using namespace mlir;
using namespace relayout;

namespace {
class PartitionCommand : public Command {
public:
  PartitionCommand()
      : Command("partition", "Show which parts of an ONNX model the provider "
                             "takes, and why it leaves the rest") {}

protected:
  LogicalResult runOnFile(std::unique_ptr<llvm::MemoryBuffer> file,
                          MLIRContext &context) override;

private:
  LogicalResult run(Model &) override {
    llvm_unreachable("the model is never imported whole");
  }

  Option<double> minProducts{
      this, "min-products", cl::value_desc("N"), cl::init(1e5),
      cl::desc("Leave a part whose convolutions and matrix products have fewer "
               "multiplications (default 100000)")};
  Option<bool> writesParts{
      this, "write-parts", cl::Hidden,
      cl::desc("Write each part and its plan beside the model")};
};
} // namespace

static std::string writePlan(const nn::OnnxPart &part, std::string label) {
  provider::Plan plan{std::move(label), part.nodes, {},
                      part.outputs,     {},         part.isStatic};
  for (const auto &[value, rank, element] : part.inputs)
    plan.inputs.push_back({value, rank, element.value_or(-1)});
  for (const auto &[value, size, offset, bytes] : part.assumptions)
    plan.assumptions.push_back({value, size, offset, bytes});
  std::ostringstream stream;
  provider::write(stream, plan);
  return stream.str();
}

LogicalResult
PartitionCommand::runOnFile(std::unique_ptr<llvm::MemoryBuffer> file,
                            MLIRContext &context) {
  if (hasImportFlags())
    return reportError("partition takes the model whole, with its own sizes");
  FailureOr<nn::OnnxPartition> partition = nn::partitionOnnx(*file, &context);
  if (failed(partition))
    return failure();

  for (const auto &[node, reason] : partition->refusals)
    llvm::outs() << "leaves "
                 << escapeControls(partition->labels[node] + ": " + reason)
                 << '\n';
  std::vector<OutputFile> files;
  for (nn::OnnxPart &part : partition->parts) {
    std::string label =
        escapeControls(llvm::formatv("{0} node{1} from {2}", part.nodes.size(),
                                     part.nodes.size() == 1 ? "" : "s",
                                     partition->labels[part.nodes.front()])
                           .str());
    bool gains = part.products >= minProducts;
    llvm::outs() << llvm::formatv(
        "{0} {1}: {2:F0} products{3}\n", gains ? "takes" : "leaves", label,
        part.products, gains ? "" : " are too few to gain");
    if (!gains || !writesParts)
      continue;
    std::string stem = provider::getPartStem(modelPath, files.size() / 2);
    files.emplace_back(stem + ".plan", writePlan(part, label));
    files.emplace_back(stem + ".onnx", std::move(part.model));
  }
  return report(writeFiles(files));
}

static PartitionCommand partitionCommand;

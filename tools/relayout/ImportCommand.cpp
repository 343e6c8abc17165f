//===- ImportCommand.cpp - relayout import --------------------------------===//

#include "passes/emit/OutputFile.h"
#include "tools/driver/Diagnostics.h"
#include "tools/relayout/Command.h"

#include "mlir/Bytecode/BytecodeWriter.h"

using namespace mlir;
using namespace relayout;

namespace {
class ImportCommand : public Command {
public:
  ImportCommand() : Command("import", "Write a model in the nn dialect") {}

private:
  LogicalResult run(Model &model) override;
  std::vector<std::string> getWrittenPaths() const override {
    return {outputPath};
  }

  Option<std::string> outputPath{
      this, "o", cl::value_desc("FILE"), cl::init("-"),
      cl::desc("Where to write; a name that ends in .mlirbc gives bytecode")};
};
} // namespace

LogicalResult ImportCommand::run(Model &model) {
  if (StringRef(outputPath).ends_with(".mlirbc")) {
    std::string bytes;
    llvm::raw_string_ostream stream(bytes);
    if (failed(writeBytecodeToFile(*model.module, stream)))
      return failure();
    return report(writeFiles(OutputFile(outputPath, std::move(bytes))));
  }
  // Locations hold the names of the nodes.
  return report(writeFiles(OutputFile(outputPath, [&](raw_ostream &stream) {
    model.module->print(stream, OpPrintingFlags().enableDebugInfo());
  })));
}

static ImportCommand importCommand;

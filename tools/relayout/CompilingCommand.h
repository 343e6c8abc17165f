//===- CompilingCommand.h - The flags that steer the compiler ---*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_RELAYOUT_COMPILINGCOMMAND_H
#define RELAYOUT_TOOLS_RELAYOUT_COMPILINGCOMMAND_H

#include "passes/emit/Compiler.h"
#include "tools/relayout/Command.h"

namespace relayout {

/// A command that optimizes its model for a target.
class CompilingCommand : public Command {
public:
  CompilingCommand(llvm::StringRef name, llvm::StringRef description);

protected:
  bool isInterpreted() const { return target == "interpreter"; }
  const std::string &getRecordsPath() const { return records; }
  /// Reports a target that is unknown, or is the interpreter if that is no use.
  mlir::FailureOr<CompileOptions> getOptions(bool mayInterpret = false) const;

  /// That of options that `getOptions` gave.
  static std::shared_ptr<const Backend>
  getBackend(const CompileOptions &options) {
    return *Backend::getBuiltIn(options.target);
  }

  /// Reads a file for each input, and fixes the model's shapes to theirs unless
  /// they are to stay open.
  mlir::FailureOr<std::vector<Tensor>>
  bindInputs(Model &model, llvm::ArrayRef<std::string> paths,
             CompileOptions &options) const;

private:
  Option<std::string> target, gpuArchitecture, layout, records;
  Option<unsigned> threads, gpuThreads;
  Option<CombinePolicy> combine;
  Option<bool> winograd, groupStages;
  Option<double> weightGrowth;
  Option<std::string> weightType;
  Option<unsigned> groupTiles;
  Option<bool> limitToAvx2;
  ListOption typicalShapes;
  Option<bool> keepOpen, progress;
};

} // namespace relayout

#endif // RELAYOUT_TOOLS_RELAYOUT_COMPILINGCOMMAND_H

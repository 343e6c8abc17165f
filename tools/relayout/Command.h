//===- Command.h - What the commands of relayout share ----------*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_RELAYOUT_COMMAND_H
#define RELAYOUT_TOOLS_RELAYOUT_COMMAND_H

#include "tools/driver/ModelFile.h"

#include "llvm/Support/CommandLine.h"

namespace relayout {

/// The category of our options, which sets them apart from LLVM's own.
llvm::cl::OptionCategory &getOptionCategory();

/// A command that works on a model. Its options are its members.
class Command : public llvm::cl::SubCommand {
public:
  Command(llvm::StringRef name, llvm::StringRef description);
  virtual ~Command() = default;

  /// Loads the model and runs the command. Errors have been printed.
  mlir::LogicalResult execute();

protected:
  /// An option of this command.
  template <typename Base>
  struct Flag : Base {
    template <typename... Modifiers>
    Flag(Command *command, const Modifiers &...modifiers)
        : Base(llvm::cl::sub(*command), llvm::cl::cat(getOptionCategory()),
               modifiers...) {}
  };
  template <typename T>
  using Option = Flag<llvm::cl::opt<T>>;
  using ListOption = Flag<llvm::cl::list<std::string>>;

  Option<std::string> modelPath;
  /// If the model was given as a test's folder, the data that it has.
  std::optional<std::vector<std::string>> dataSets;

private:
  virtual mlir::LogicalResult run(Model &model) = 0;
  /// The files that `run` writes, none of which may be a file of the model.
  virtual std::vector<std::string> getWrittenPaths() const { return {}; }

  ListOption inputShapes, inputValues, cutInputs, cutOutputs;
  Option<bool> listsExternal;
};

std::unique_ptr<Command> createImportCommand();
std::unique_ptr<Command> createCompileCommand();
std::unique_ptr<Command> createRunCommand();
std::unique_ptr<Command> createExplainCommand();
std::unique_ptr<Command> createVerifyCommand();
std::unique_ptr<Command> createTuneCommand();

} // namespace relayout

#endif // RELAYOUT_TOOLS_RELAYOUT_COMMAND_H

//===- Command.h - What the commands of relayout share ----------*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_RELAYOUT_COMMAND_H
#define RELAYOUT_TOOLS_RELAYOUT_COMMAND_H

#include "tools/driver/ModelFile.h"

#include "llvm/Support/CommandLine.h"

namespace relayout {

namespace cl = llvm::cl;

/// The category of our options, which sets them apart from LLVM's own.
cl::OptionCategory &getOptionCategory();

/// A command that works on a model. Its options are its members. Each has one
/// static object, which registers itself as any subcommand does.
class Command : public cl::SubCommand {
public:
  using SubCommand::SubCommand;
  virtual ~Command() = default;

  /// Loads the model and runs the command. Errors have been printed.
  mlir::LogicalResult execute();

protected:
  /// An option of this command.
  template <typename Base>
  struct Flag : Base {
    template <typename... Modifiers>
    Flag(Command *command, const Modifiers &...modifiers)
        : Base(cl::sub(*command), cl::cat(getOptionCategory()), modifiers...) {}
  };
  template <typename T>
  using Option = Flag<cl::opt<T>>;
  using ListOption = Flag<cl::list<std::string>>;

  /// Imports the model in `file`, and calls `run`.
  virtual mlir::LogicalResult
  runOnFile(std::unique_ptr<llvm::MemoryBuffer> file,
            mlir::MLIRContext &context);
  /// Whether a flag makes the model another than its file holds.
  bool hasImportFlags() const;

  Option<std::string> modelPath{this, cl::Positional, cl::Required,
                                cl::desc("MODEL")};
  /// The model's file, and once it is imported those of its external data.
  std::vector<std::string> sources;
  /// If the model was given as a test's folder, the data that it has.
  std::optional<std::vector<std::string>> dataSets;

  /// Whether `model` has only the inputs of its file, as `readsShapes` allows.
  bool isDeferred(const Model &model) const;
  /// Loads the file again, with these shapes over those of the flags.
  mlir::FailureOr<Model>
  reload(const Model &model, const std::map<std::string, Shape> &shapes) const;

private:
  virtual mlir::LogicalResult run(Model &model) = 0;
  /// Whether `run` fixes all open sizes to those of files that it reads.
  virtual bool readsShapes() const { return false; }
  /// Whether nothing but the importer reads the model, which needs no copy.
  virtual bool readsOnce() const { return false; }
  /// The files that `run` writes, none of which may be a file of the model.
  virtual std::vector<std::string> getWrittenPaths() const { return {}; }

  ListOption inputShapes{
      this, "input-shape", cl::value_desc("NAME=1x3x224x224"),
      cl::desc("Fix sizes that an input leaves open; a word or ? "
               "keeps one open")};
  ListOption inputValues{this, "input-value", cl::value_desc("NAME=1,2|FILE"),
                         cl::desc("Make an ONNX input a constant")};
  ListOption cutInputs{this, "cut-input", cl::value_desc("NAME"),
                       cl::desc("Start an ONNX graph at this value")};
  ListOption cutOutputs{this, "cut-output", cl::value_desc("NAME"),
                        cl::desc("End an ONNX graph at this value")};
  /// What `reload` starts from.
  nn::ImportOptions importOptions;
  std::unique_ptr<llvm::MemoryBuffer> keptFile;
};

} // namespace relayout

#endif // RELAYOUT_TOOLS_RELAYOUT_COMMAND_H

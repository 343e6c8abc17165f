//===- Main.cpp - The relayout program ------------------------------------===//

#include "tools/driver/Diagnostics.h"
#include "tools/relayout/Command.h"
#include "tools/relayout/PassFlags.h"

#include "llvm/Support/InitLLVM.h"

using namespace relayout;
namespace cl = llvm::cl;

int main(int argc, char **argv) {
  llvm::InitLLVM initLLVM(argc, argv);
  std::array commands{createImportCommand(), createCompileCommand(),
                      createRunCommand(),    createExplainCommand(),
                      createVerifyCommand(), createTuneCommand()};

  registerPassFlags();
  cl::HideUnrelatedOptions(getOptionCategory());
  cl::SetVersionPrinter([](llvm::raw_ostream &stream) {
    stream << "relayout " RELAYOUT_VERSION "\n";
  });
  cl::ParseCommandLineOptions(argc, argv,
                              "Compiles and runs convolutional networks\n");

  for (const std::unique_ptr<Command> &command : commands)
    if (*command)
      return failed(command->execute()) ? EXIT_FAILURE : EXIT_SUCCESS;
  std::ignore = reportError("no command given; see 'relayout --help'");
  return EXIT_FAILURE;
}

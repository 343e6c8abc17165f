//===- Main.cpp - The relayout program ------------------------------------===//

#include "tools/driver/Diagnostics.h"
#include "tools/relayout/Command.h"
#include "tools/relayout/PassFlags.h"

#include "llvm/Support/InitLLVM.h"

using namespace relayout;

int main(int argc, char **argv) {
  llvm::InitLLVM initLLVM(argc, argv);
  registerPassFlags();
  cl::HideUnrelatedOptions(getOptionCategory());
  cl::SetVersionPrinter([](llvm::raw_ostream &stream) {
    stream << "relayout " RELAYOUT_VERSION "\n";
  });
  cl::ParseCommandLineOptions(argc, argv,
                              "Compiles and runs convolutional networks\n");

  for (cl::SubCommand *command : cl::getRegisteredSubcommands())
    if (*command && command != &cl::SubCommand::getTopLevel())
      return failed(static_cast<Command *>(command)->execute()) ? EXIT_FAILURE
                                                                : EXIT_SUCCESS;
  std::ignore = reportError("no command given; see 'relayout --help'");
  return EXIT_FAILURE;
}

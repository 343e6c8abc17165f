//===- Main.cpp - The relayout program ------------------------------------===//

#include "tools/driver/Diagnostics.h"
#include "tools/relayout/Command.h"
#include "tools/relayout/PassFlags.h"

#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Signals.h"

using namespace relayout;

/// It allocates nothing, and removes the files that are half written.
[[noreturn]] static void exitWith(llvm::StringRef message) {
  llvm::errs() << message;
  llvm::sys::RunInterruptHandlers();
  std::_Exit(EXIT_FAILURE);
}

/// LLVM would abort, and ask for a bug report.
static void reportExhaustionAsError() {
  llvm::install_bad_alloc_error_handler([](void *, const char *, bool) {
    exitWith("relayout: error: out of memory; compiling takes about twice the "
             "size of the weights\n");
  });
  llvm::install_fatal_error_handler([](void *, const char *reason, bool) {
    if (llvm::StringRef(reason).starts_with("pthread_create"))
      exitWith("relayout: error: out of memory or threads; "
               "--mlir-disable-threading compiles with one\n");
    llvm::errs() << "LLVM ERROR: " << reason << '\n';
  });
}

int main(int argc, char **argv) {
  llvm::InitLLVM initLLVM(argc, argv);
  reportExhaustionAsError();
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

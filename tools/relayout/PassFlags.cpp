//===- PassFlags.cpp - MLIR's flags for printing and timing ---------------===//

#include "tools/relayout/PassFlags.h"

#include "relayout/passes/Gpu.h"
#include "relayout/passes/Passes.h"
#include "relayout/passes/X86.h"
#include "tools/relayout/Command.h"

#include "mlir/IR/AsmState.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace relayout;
namespace cl = llvm::cl;

void relayout::registerPassFlags() {
  registerPasses();
  registerX86Passes();
  registerGpuPasses();
  registerTransformsPasses();
  registerAsmPrinterCLOptions();
  registerMLIRContextCLOptions();
  registerPassManagerCLOptions();
  registerDefaultTimingManagerCLOptions();
  // A command takes the program's own flags too, and `--help` lists them once.
  for (const auto &[name, option] : cl::getRegisteredOptions())
    if (name.starts_with("mlir-"))
      option->addCategory(getOptionCategory());
}

PassFlags::PassFlags() {
  applyDefaultTimingManagerCLOptions(timer);
  total = timer.getRootScope();
}

LogicalResult PassFlags::check(MLIRContext *context) const {
  PassManager pm(context);
  return applyPassManagerCLOptions(pm);
}

void PassFlags::apply(PassManager &pm) {
  std::ignore = applyPassManagerCLOptions(pm);
  pm.enableTiming(total);
}

//===- PassFlags.cpp - MLIR's flags for printing and timing ---------------===//

#include "tools/relayout/PassFlags.h"

#include "relayout/passes/Gpu.h"
#include "relayout/passes/Passes.h"
#include "relayout/passes/X86.h"
#include "tools/relayout/Command.h"

#include "mlir/IR/AsmState.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace relayout;

namespace {
/// Runs for as long as its pass manager lives.
struct PipelineTimer : PassInstrumentation {
  TimingScope scope;
};
} // namespace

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
  // Timers are told apart by the addresses of their passes, which a later
  // pipeline may use again. So each pipeline has a timer above its own.
  auto own = std::make_unique<PipelineTimer>();
  own->scope = total.nest("Pipeline " + std::to_string(++pipelines));
  pm.enableTiming(own->scope);
  pm.addInstrumentation(std::move(own));
}

//===- ModulePipeline.cpp - Pipelines that need a module ------------------===//

#include "passes/support/ModulePipeline.h"

#include "mlir/IR/BuiltinOps.h"

using namespace mlir;

namespace {
struct MisplacedPipeline : PassWrapper<MisplacedPipeline, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(MisplacedPipeline)

  explicit MisplacedPipeline(std::string message)
      : message(std::move(message)) {}

protected:
  LogicalResult initialize(MLIRContext *context) override {
    return emitError(UnknownLoc::get(context), message);
  }
  void runOnOperation() override { llvm_unreachable("it fails to initialize"); }

private:
  std::string message;
};
} // namespace

bool relayout::checkRunsOnModule(OpPassManager &pm, StringRef pipeline) {
  std::optional<StringRef> anchor = pm.getOpName();
  if (!anchor || *anchor == ModuleOp::getOperationName())
    return true;
  pm.addPass(std::make_unique<MisplacedPipeline>(
      (pipeline + " runs on 'builtin.module', but is nested under '" + *anchor +
       "'")
          .str()));
  return false;
}

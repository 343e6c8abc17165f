//===- Pipeline.cpp - From what a front end writes to nn ------------------===//

#include "passes/support/Decisions.h"
#include "passes/support/ModulePipeline.h"
#include "relayout/dialects/nn/NN.h"
#include "relayout/passes/Passes.h"

#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToSCF/TosaToSCF.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/Extensions/InlinerExtension.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/IR/TensorInferTypeOpInterfaceImpl.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;
using namespace relayout;

void relayout::registerFrontEndDialects(DialectRegistry &registry) {
  registry.insert<affine::AffineDialect, arith::ArithDialect,
                  bufferization::BufferizationDialect, cf::ControlFlowDialect,
                  func::FuncDialect, index::IndexDialect, linalg::LinalgDialect,
                  math::MathDialect, memref::MemRefDialect,
                  ml_program::MLProgramDialect, nn::NNDialect, scf::SCFDialect,
                  tensor::TensorDialect, tosa::TosaDialect>();
  func::registerInlinerExtension(registry);
  tensor::registerInferTypeOpInterfaceExternalModels(registry);
}

/// Whether a slice reads `value`, or will once calls are inlined.
static bool mayBeSliced(Value value, SymbolTableCollection &symbols) {
  SetVector<Value> reached;
  reached.insert(value);
  for (size_t i = 0; i < reached.size(); ++i) {
    for (OpOperand &use : reached[i].getUses()) {
      Operation *user = use.getOwner();
      if (isa<tensor::ExtractSliceOp>(user) ||
          (isa<func::ReturnOp>(user) &&
           cast<func::FuncOp>(user->getParentOp()).isPrivate()))
        return true;
      auto call = dyn_cast<func::CallOp>(user);
      if (auto callee = call ? symbols.lookupNearestSymbolFrom<func::FuncOp>(
                                   call, call.getCalleeAttr())
                             : nullptr;
          callee && !callee.isExternal())
        reached.insert(callee.getArgument(use.getOperandNumber()));
    }
  }
  return false;
}

namespace {
/// Runs a pass that must know every use of each symbol. An unregistered op with
/// a region might be a symbol table, and upstream's passes crash or fail on it.
struct IfSymbolsAreKnown
    : PipelinePass<PassWrapper<IfSymbolsAreKnown, OperationPass<ModuleOp>>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(IfSymbolsAreKnown)

  explicit IfSymbolsAreKnown(std::unique_ptr<Pass> pass) {
    pipeline.addPass(std::move(pass));
  }

protected:
  StringRef getName() const override { return "IfSymbolsAreKnown"; }
  OpPassManager getSteps() const override { return pipeline; }
  void runOnOperation() override {
    WalkResult walk = getOperation().walk([](Operation *op) {
      if (op->getDialect() || op->getNumRegions() != 1)
        return WalkResult::advance();
      Decisions("nn-raise")
          .declined(op->getLoc(), "no call is inlined and no symbol removed, "
                                  "as this op may hide uses of symbols");
      return WalkResult::interrupt();
    });
    if (!walk.wasInterrupted())
      PipelinePass::runOnOperation();
  }

private:
  OpPassManager pipeline{ModuleOp::getOperationName()};
};

/// MLIR 22's canonicalizer folds a slice into the unpack before it even along
/// an axis without tiles, which does not verify. So such unpacks go first,
/// with those that inlining may bring to a slice.
struct LowerSlicedUnpacks : PassWrapper<LowerSlicedUnpacks, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LowerSlicedUnpacks)

protected:
  StringRef getName() const override { return "LowerSlicedUnpacks"; }
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    SymbolTableCollection symbols;
    getOperation()->walk([&](linalg::UnPackOp op) {
      if (op.getSourceType().hasStaticShape() &&
          op.getDestType().hasStaticShape() &&
          mayBeSliced(op.getResult(), symbols))
        std::ignore = linalg::lowerUnPack(rewriter, op);
    });
  }
};
} // namespace

void relayout::buildRaisePipeline(OpPassManager &pm) {
  if (!checkRunsOnModule(pm, "nn-raise"))
    return;
  pm.addPass(createExposeLayoutsPass());
  pm.addPass(std::make_unique<LowerSlicedUnpacks>());
  pm.addPass(std::make_unique<IfSymbolsAreKnown>(createInlinerPass()));
  OpPassManager &functions = pm.nest<func::FuncOp>();
  functions.addPass(tosa::createTosaOptionalDecompositionsPass());
  functions.addPass(createTosaToSCFPass());
  functions.addPass(tosa::createTosaToLinalgNamed());
  functions.addPass(tosa::createTosaToLinalg());
  functions.addPass(createTosaToArithPass({/*includeApplyRescale=*/true}));
  functions.addPass(createTosaToTensorPass());

  // Each step may settle a size, a trip count or an offset that another needs.
  pm.addPass(createCompositeFixedPointPass("raise", [](OpPassManager &round) {
    round.addPass(memref::createResolveRankedShapeTypeResultDimsPass());
    round.addPass(createCanonicalizerPass());
    round.addPass(createConvertElementwiseToLinalgPass());
    round.addPass(createUnrollLoopsPass());
    round.addPass(createCanonicalizerPass());
    round.addPass(createConvertLinalgToNNPass({/*everything=*/true}));
    round.addPass(createCSEPass());
  }));
  pm.addPass(std::make_unique<IfSymbolsAreKnown>(createSymbolDCEPass()));
}

//===- ConvertKernelsToLLVM.cpp - From kernels to the LLVM dialect --------===//

#include "passes/cpu/LowerCalls.h"
#include "passes/kernel/ApproximateMath.h"
#include "relayout/passes/X86.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace relayout {
#define GEN_PASS_DEF_APPROXIMATEMATHPASS
#define GEN_PASS_DEF_CONVERTKERNELSTOLLVMPASS
#include "relayout/passes/X86.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;

/// A bare pointer has no size, so upstream takes only static ones. No code
/// reads the size of an open buffer, which may therefore cross a call as an
/// empty one.
static Type forgetSize(Type type) {
  auto buffer = dyn_cast<MemRefType>(type);
  return buffer && !buffer.hasStaticShape()
             ? Type(buffer.clone(SmallVector<int64_t>(buffer.getRank())))
             : type;
}

static void forgetSizes(func::FuncOp function) {
  ImplicitLocOpBuilder b(function.getLoc(), function.getContext());
  function.walk([&](func::CallOp call) {
    b.setInsertionPoint(call);
    for (OpOperand &use : call->getOpOperands())
      if (Type bare = forgetSize(use.get().getType());
          bare != use.get().getType())
        use.set(memref::CastOp::create(b, bare, use.get()));
  });
  function.setType(b.getFunctionType(
      llvm::map_to_vector(function.getArgumentTypes(), forgetSize),
      function.getResultTypes()));
  for (auto [argument, bare] :
       llvm::zip(function.getArguments(), function.getArgumentTypes())) {
    Type open = argument.getType();
    if (open == bare)
      continue;
    argument.setType(bare);
    b.setInsertionPointToStart(&function.front());
    auto cast = memref::CastOp::create(b, open, argument);
    argument.replaceAllUsesExcept(cast, cast);
  }
}

/// The integers with the bits of a bf16, or of a vector of them.
static std::optional<Type> toBits(Type type) {
  Type bits = IntegerType::get(type.getContext(), 16);
  if (auto vector = dyn_cast<VectorType>(type);
      vector && vector.getElementType().isBF16())
    return vector.clone(bits);
  return type.isBF16() ? std::optional(bits) : std::nullopt;
}

namespace {
struct ApproximateMathPass
    : relayout::impl::ApproximateMathPassBase<ApproximateMathPass> {
protected:
  void runOnOperation() override {
    if (failed(approximateMath(getOperation(), /*hasCLibrary=*/true)))
      return signalPassFailure();
    // LLVM would call its run-time library for each bf16.
    RewritePatternSet patterns(&getContext());
    arith::populateExpandBFloat16Patterns(patterns);
    walkAndApplyPatterns(getOperation(), std::move(patterns));
  }
};

struct ConvertKernelsToLLVMPass
    : relayout::impl::ConvertKernelsToLLVMPassBase<ConvertKernelsToLLVMPass> {
protected:
  void runOnOperation() override {
    getOperation().walk(forgetSizes);
    LowerToLLVMOptions options(&getContext());
    options.useBarePtrCallConv = true;
    LLVMTypeConverter converter(&getContext(), options);
    // LLVM moves a bf16 through f32, and back with a call to its library.
    converter.addConversion(toBits);
    SymbolTableCollection symbols;
    RewritePatternSet patterns(&getContext());
    arith::populateArithToLLVMConversionPatterns(converter, patterns);
    cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
    ub::populateUBToLLVMConversionPatterns(converter, patterns);
    populateFuncToLLVMConversionPatterns(converter, patterns, &symbols);
    populateMathToLLVMConversionPatterns(converter, patterns);
    populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns,
                                                   &symbols);
    populateVectorToLLVMConversionPatterns(converter, patterns);
    LLVMConversionTarget target(getContext());
    target.addLegalOp<ModuleOp>();
    ConversionConfig config;
    config.allowPatternRollback = false;
    if (failed(applyFullConversion(getOperation(), target, std::move(patterns),
                                   config)))
      return signalPassFailure();

    SmallVector<UnrealizedConversionCastOp> casts;
    getOperation().walk(
        [&](UnrealizedConversionCastOp cast) { casts.push_back(cast); });
    reconcileUnrealizedCasts(casts);
    shareCalls(getOperation());
  }
};
} // namespace

//===- TranslateToPtx.cpp - From GPU kernels to PTX, through NVVM ---------===//

#include "relayout/passes/Gpu.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/NVGPUToNVVM/NVGPUToNVVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/ExecutionEngine/OptUtils.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;

/// Null if LLVM does not know the architecture.
static std::unique_ptr<llvm::TargetMachine>
createMachine(StringRef architecture) {
  static const bool isInitialized = [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    return true;
  }();
  (void)isInitialized;
  llvm::Triple triple("nvptx64-nvidia-cuda");
  std::string error;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(triple, error);
  std::unique_ptr<llvm::MCSubtargetInfo> known(
      target->createMCSubtargetInfo(triple, "", ""));
  if (!known->isCPUStringValid(architecture))
    return nullptr;
  return std::unique_ptr<llvm::TargetMachine>(
      target->createTargetMachine(triple, architecture, "", {}, std::nullopt));
}

/// Upstream makes bare pointers only of static buffers. No code reads a size.
static void forgetSizes(gpu::GPUFuncOp function) {
  auto arguments =
      function.getArguments().take_front(function.getNumArguments());
  for (Value argument : arguments)
    if (auto buffer = dyn_cast<MemRefType>(argument.getType());
        buffer && !buffer.hasStaticShape())
      argument.setType(buffer.clone(SmallVector<int64_t>(buffer.getRank())));
  function.setType(FunctionType::get(function.getContext(),
                                     ValueRange(arguments).getTypes(), {}));
}

/// Upstream's pass would call libdevice even for an FMA, and so need a toolkit.
static LogicalResult convertToNvvm(gpu::GPUModuleOp module) {
  MLIRContext *context = module.getContext();
  WalkResult unsupported = module.walk([](Operation *op) {
    if (!isa<math::MathDialect>(op->getDialect()) ||
        isa<math::AbsFOp, math::CeilOp, math::CopySignOp, math::FloorOp,
            math::FmaOp, math::RoundEvenOp, math::RsqrtOp, math::SqrtOp>(op))
      return WalkResult::advance();
    return WalkResult(op->emitOpError("has no form in PTX"));
  });
  if (unsupported.wasInterrupted())
    return failure();

  module.walk(forgetSizes);
  LowerToLLVMOptions options(context);
  options.useBarePtrCallConv = true;
  LLVMTypeConverter converter(context, options);
  configureGpuToNVVMTypeConverter(converter);
  converter.addConversion([](nvgpu::DeviceAsyncTokenType token) -> Type {
    return IntegerType::get(token.getContext(), 32);
  });
  RewritePatternSet patterns(context);
  populateGpuWMMAToNVVMConversionPatterns(converter, patterns);
  populateNVGPUToNVVMConversionPatterns(converter, patterns);
  populateGpuToNVVMConversionPatterns(converter, patterns, /*benefit=*/0);
  populateSCFToControlFlowConversionPatterns(patterns);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  populateMathToLLVMConversionPatterns(converter, patterns);
  populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns);
  populateVectorToLLVMConversionPatterns(converter, patterns);
  LLVMConversionTarget target(*context);
  target.addLegalDialect<NVVM::NVVMDialect>();
  target.addLegalOp<gpu::GPUModuleOp>();
  if (failed(applyFullConversion(module, target, std::move(patterns))))
    return failure();
  SmallVector<UnrealizedConversionCastOp> casts;
  module.walk([&](UnrealizedConversionCastOp cast) { casts.push_back(cast); });
  reconcileUnrealizedCasts(casts);
  return success();
}

FailureOr<std::string> relayout::translateToPtx(gpu::GPUModuleOp kernels,
                                                StringRef architecture) {
  std::unique_ptr<llvm::TargetMachine> machine = createMachine(architecture);
  if (!machine)
    return emitError(kernels.getLoc(), "unknown GPU architecture '")
           << architecture << "'; expected one such as sm_75";
  MLIRContext *context = kernels.getContext();
  context->loadDialect<cf::ControlFlowDialect>();
  registerGPUDialectTranslation(*context);
  registerLLVMDialectTranslation(*context);
  registerNVVMDialectTranslation(*context);
  context->loadDialect<NVVM::NVVMDialect>();
  OwningOpRef<gpu::GPUModuleOp> copy = kernels.clone();
  if (failed(convertToNvvm(*copy)))
    return failure();

  // The translation takes each access's alignment from the layout.
  (*copy)->setAttr(
      LLVM::LLVMDialect::getDataLayoutAttrName(),
      StringAttr::get(context,
                      machine->createDataLayout().getStringRepresentation()));
  llvm::LLVMContext llvmContext;
  llvmContext.setDiscardValueNames(true);
  std::unique_ptr<llvm::Module> module =
      translateModuleToLLVMIR(*copy, llvmContext);
  if (!module)
    return failure();
  module->setTargetTriple(machine->getTargetTriple());
  for (llvm::Function &function : *module) {
    if (function.isDeclaration())
      continue;
    // Left to itself, ptxas spills registers to fit more blocks on a processor.
    function.addFnAttr("nvvm.minctasm", "1");
    // Guarded stores are better predicated than reached through a table.
    function.addFnAttr("no-jump-tables", "true");
  }
  llvm::cantFail(makeOptimizingTransformer(2, 0, machine.get())(module.get()));

  SmallString<0> ptx;
  llvm::raw_svector_ostream stream(ptx);
  llvm::legacy::PassManager passes;
  machine->addPassesToEmitFile(passes, stream, nullptr,
                               llvm::CodeGenFileType::AssemblyFile);
  passes.run(*module);
  return std::string(ptx);
}

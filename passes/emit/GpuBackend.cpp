//===- GpuBackend.cpp - From GPU kernels to a library ---------------------===//
//
// The library holds the kernels as text. The host's function does not launch
// them, but lists its launches for the run-time support, once for each binding.
//
//===----------------------------------------------------------------------===//

#include "lib/Support.h"
#include "lib/runtime/DeviceModel.h"
#include "passes/emit/BuiltInBackends.h"
#include "passes/emit/EntryPoints.h"
#include "passes/emit/HostCode.h"
#include "passes/emit/IndexChecks.h"
#include "passes/emit/SizeTable.h"
#include "passes/emit/Weights.h"
#include "passes/kernel/Functions.h"
#include "relayout/passes/Gpu.h"
#include "relayout/passes/X86.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"

using namespace mlir;
using namespace relayout;

/// The region of each buffer that the entry function takes.
static Shape listRegions(const Model &model) {
  Shape regions;
  int64_t next = 0;
  for (size_t count : {model.inputs.size(), model.outputs.size()}) {
    while (count-- > 0)
      regions.push_back(next++);
    if (hasIndexChecks(model))
      regions.push_back(runtime::kReportRegion);
  }
  regions.push_back(next);
  return regions;
}

/// The region of a kernel's argument, and its value or offset.
static std::pair<int64_t, Value> locate(ImplicitLocOpBuilder &b, Value operand,
                                        ArrayRef<int64_t> regions,
                                        const Weights &weights) {
  if (operand.getType().isIndex())
    return {runtime::kSizeArgument, operand};
  if (auto view = operand.getDefiningOp<memref::ViewOp>())
    return {regions[cast<BlockArgument>(view.getSource()).getArgNumber()],
            view.getByteShift()};
  auto global = operand.getDefiningOp<memref::ReinterpretCastOp>()
                    .getSource()
                    .getDefiningOp<memref::GetGlobalOp>();
  return {runtime::kWeightRegion,
          arith::ConstantIndexOp::create(
              b, weights.offsets.lookup(global.getNameAttr().getAttr()))};
}

/// Makes `entry` take the sizes and a `runtime::DeviceModel`, and list for that
/// what it would have launched.
static void listLaunches(func::FuncOp entry, gpu::GPUModuleOp kernels,
                         ArrayRef<int64_t> regions, const Weights &weights) {
  ImplicitLocOpBuilder b(entry.getLoc(), entry);
  Type pointer = b.getType<LLVM::LLVMPointerType>();
  auto declare = [&](StringRef name, size_t numbers) {
    SmallVector<Type> types{pointer};
    types.append(numbers, b.getIndexType());
    auto function = func::FuncOp::create(b, name, b.getFunctionType(types, {}));
    function.setPrivate();
    return function;
  };
  func::FuncOp addArgument = declare("relayoutGpuAddArgument", 2),
               addLaunch = declare("relayoutGpuAddLaunch", 3);
  auto constant = [&](int64_t value) {
    return arith::ConstantIndexOp::create(b, value);
  };
  DenseMap<StringAttr, int64_t> numbers;
  for (auto kernel : kernels.getOps<gpu::GPUFuncOp>())
    numbers.try_emplace(kernel.getNameAttr(), numbers.size());

  Block &body = entry.front();
  Value model = body.addArgument(pointer, b.getLoc());
  int64_t call = 0;
  entry.walk([&](gpu::LaunchFuncOp launch) {
    b.setInsertionPoint(launch);
    for (Value operand : launch.getKernelOperands()) {
      auto [region, value] = locate(b, operand, regions, weights);
      func::CallOp::create(b, addArgument, {model, constant(region), value});
    }
    func::CallOp::create(b, addLaunch,
                         {model, constant(numbers.at(launch.getKernelName())),
                          launch.getGridSizeX(), constant(call)});
    auto stages = launch->getAttrOfType<IntegerAttr>(kernel::kStagesAttr);
    call += stages ? stages.getInt() : 1;
    launch.erase();
  });
  entry.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isOpTriviallyDead(op))
      op->erase();
  });
  body.eraseArguments([](BlockArgument argument) {
    return isa<MemRefType>(argument.getType());
  });
  entry.setType(b.getFunctionType(body.getArgumentTypes(), {}));
}

/// Gives a model of fixed sizes the function that one with open sizes has.
static void addWorkspaceFunction(func::FuncOp entry) {
  ImplicitLocOpBuilder b(entry.getLoc(), entry);
  auto function =
      func::FuncOp::create(b, kernel::getWorkspaceFunctionName(entry.getName()),
                           b.getFunctionType({}, b.getIndexType()));
  b.setInsertionPointToStart(function.addEntryBlock());
  Value bytes = arith::ConstantIndexOp::create(
      b, entry->getAttrOfType<IntegerAttr>(kernel::kWorkspaceAttr).getInt());
  func::ReturnOp::create(b, bytes);
}

/// The fields of each `runtime::DeviceProgram::Tensor` in turn.
static Shape describeTensors(const Model &model, SizeTableBuilder &table) {
  const Signature &signature = *model.signature;
  Shape words;
  for (auto [info, shape] : llvm::zip(
           llvm::concat<const TensorInfo>(model.inputs, model.outputs),
           llvm::concat<const Sizes>(signature.inputs, signature.outputs))) {
    bool isBatched = signature.runsSamples && info.isBatched();
    int64_t width = byteWidth(info.type);
    words.insert(
        words.end(),
        {table.add(product(shape) * width),
         table.add(isBatched ? product(llvm::drop_begin(shape)) * width : 0)});
  }
  return words;
}

/// An object with the entry points. `makeDevice` names a function of the
/// run-time support.
static FailureOr<std::string> emitHost(Model &model, gpu::GPUModuleOp kernels,
                                       const CompileOptions &options,
                                       StringRef code, StringRef makeDevice) {
  ModuleOp host = *model.module;
  Weights weights(host, options);
  Shape threads, edges;
  for (auto kernel : kernels.getOps<gpu::GPUFuncOp>())
    threads.push_back(kernel.getKnownBlockSize()->front());
  llvm::append_range(
      edges, llvm::drop_begin(llvm::make_second_range(weights.offsets)));
  edges.push_back(weights.bytes);
  listLaunches(model.entry, kernels, listRegions(model), weights);
  if (model.signature->entrySizes.empty())
    addWorkspaceFunction(model.entry);
  for (Operation &op : llvm::make_early_inc_range(host.getOps()))
    if (!isa<func::FuncOp>(op))
      op.erase();
  host->removeAttr(gpu::GPUDialect::getContainerModuleAttrName());

  registerBuiltinDialectTranslation(*host.getContext());
  registerLLVMDialectTranslation(*host.getContext());
  PassManager pm(host.getContext());
  model.instrument(pm);
  buildLowerX86ToLLVMPipeline(pm);
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module =
      failed(pm.run(host))
          ? nullptr
          : translateModuleToLLVMIR(host, context, options.name);
  if (!module)
    return failure();

  llvm::IRBuilder<> b(context);
  SizeTableBuilder table(model);
  auto takeValues = [&](StringRef name) {
    llvm::Function *function = module->getFunction(name);
    function->setLinkage(llvm::GlobalValue::InternalLinkage);
    return table.takeValues(function);
  };
  std::string graph = getGraphName(options);
  // The value of `runtime::DeviceProgram`.
  llvm::Constant *program = llvm::ConstantStruct::getAnon(
      {declareHidden(*module, makeDevice),
       b.CreateGlobalString(code, "", 0, module.get()),
       b.getInt64(threads.size()), storeWords(*module, threads),
       declareHidden(*module, weights.start), storeWords(*module, edges),
       b.getInt64(edges.size() - 1),
       storeWords(*module, describeTensors(model, table)), takeValues(graph),
       takeValues(kernel::getWorkspaceFunctionName(graph)),
       table.finish(*module), describeIndexChecks(model, *module)});
  addEntryPoints(*module, program, model, options.name, /*usesDevice=*/true);
  return makeHostCode(*module, EmitKind::Object, Architecture::getHost());
}

namespace {
class GpuBackend : public Backend {
public:
  GpuBackend(StringLiteral target, EmitKind textKind, StringLiteral makeDevice)
      : target(target), textKind(textKind), makeDevice(makeDevice) {}

  void addPlanningPasses(OpPassManager &pm,
                         const CompileOptions &options) const final {
    GenerateGpuKernelsPassOptions own{.records = options.records,
                                      .target = target.str(),
                                      .groupStages = options.groupStages,
                                      .groupTiles = options.groupTiles};
    if (options.gpuThreads)
      own.maxThreads = options.gpuThreads;
    if (textKind == EmitKind::Ptx)
      pm.addPass(createUseCudaPass({options.gpuArchitecture, options.tf32}));
    pm.addPass(createConvertNNToLinalgPass());
    buildScheduleGpuPipeline(pm, own);
  }
  void addLoweringPasses(OpPassManager &pm,
                         const CompileOptions &) const final {
    buildLowerGpuKernelsPipeline(pm);
  }
  FailureOr<std::vector<std::string>>
  emit(Model &model, const CompileOptions &options, EmitKind kind) const final {
    auto kernels = *model.module->getOps<gpu::GPUModuleOp>().begin();
    FailureOr<std::string> code = translate(kernels, options);
    if (succeeded(code) && kind != textKind)
      code = emitHost(model, kernels, options, *code, makeDevice);
    if (failed(code))
      return failure();
    return std::vector{*code};
  }
  bool canEmit(EmitKind kind) const final {
    return kind == EmitKind::Object || kind == textKind;
  }
  bool usesDevice() const final { return true; }
  bool bindsSizes() const final { return true; }
  bool takesOpenSizes() const final { return true; }
  bool checksIndices() const final { return true; }

protected:
  virtual FailureOr<std::string>
  translate(gpu::GPUModuleOp kernels, const CompileOptions &options) const = 0;

private:
  StringLiteral target;
  EmitKind textKind;
  StringLiteral makeDevice;
};

struct CudaBackend final : GpuBackend {
  CudaBackend() : GpuBackend("cuda", EmitKind::Ptx, "relayoutGpuMakeCuda") {}

  std::string getInstructionSet(const CompileOptions &options) const override {
    return "PTX for " + options.gpuArchitecture;
  }

protected:
  FailureOr<std::string>
  translate(gpu::GPUModuleOp kernels,
            const CompileOptions &options) const override {
    return translateToPtx(kernels, options.gpuArchitecture);
  }
};

struct OpenClBackend final : GpuBackend {
  OpenClBackend()
      : GpuBackend("opencl", EmitKind::OpenCl, "relayoutGpuMakeOpenCl") {}

  std::string getInstructionSet(const CompileOptions &) const override {
    return "OpenCL C 1.2";
  }

protected:
  FailureOr<std::string> translate(gpu::GPUModuleOp kernels,
                                   const CompileOptions &) const override {
    return translateToOpenClWithBuffers(kernels);
  }
};
} // namespace

std::shared_ptr<const Backend> relayout::createCudaBackend() {
  return std::make_shared<CudaBackend>();
}

std::shared_ptr<const Backend> relayout::createOpenClBackend() {
  return std::make_shared<OpenClBackend>();
}

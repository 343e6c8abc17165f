//===- GpuBackend.cpp - From GPU kernels to a library ---------------------===//
//
// The host has no generated code. It has the kernels as text, and a table of
// launches that the run-time support walks.
//
//===----------------------------------------------------------------------===//

#include "lib/Support.h"
#include "lib/runtime/Gpu.h"
#include "passes/emit/BuiltInBackends.h"
#include "passes/emit/EntryPoints.h"
#include "passes/emit/HostCode.h"
#include "passes/emit/SizeTable.h"
#include "passes/emit/Weights.h"
#include "relayout/passes/Gpu.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/IR/IRBuilder.h"

using namespace mlir;
using namespace relayout;

namespace {
/// The tables of `runtime::GpuProgram`. The device's memory holds the weights,
/// then the entry function's arguments.
struct Tables {
  Tables(const Model &model, const Weights &weights);

  std::vector<runtime::GpuTensor> tensors;
  std::vector<runtime::GpuLaunch> launches;
  std::vector<int64_t> offsets;
  int64_t memoryBytes, kernelCount = 0, maxOffsetCount = 0;
};
} // namespace

Tables::Tables(const Model &model, const Weights &weights)
    : memoryBytes(weights.bytes) {
  // What a warp reads at once.
  constexpr int64_t kAlignment = 128;
  func::FuncOp entry = model.entry;
  for (Type type : entry.getArgumentTypes()) {
    int64_t bytes = cast<MemRefType>(type).getNumElements();
    tensors.push_back({roundUp(memoryBytes, kAlignment), bytes, 0});
    memoryBytes = tensors.back().offset + std::max<int64_t>(bytes, 1);
  }
  for (auto [tensor, info] :
       llvm::zip(tensors,
                 llvm::concat<const TensorInfo>(model.inputs, model.outputs)))
    tensor.sampleStride = info.isBatched() ? tensor.bytes : 0;

  auto locate = [&](Value buffer) {
    if (auto view = buffer.getDefiningOp<memref::ViewOp>())
      return tensors[cast<BlockArgument>(view.getSource()).getArgNumber()]
                 .offset +
             *getConstantIntValue(view.getByteShift());
    Value whole = buffer.getDefiningOp<memref::ReinterpretCastOp>().getSource();
    return weights.offsets.lookup(
        whole.getDefiningOp<memref::GetGlobalOp>().getNameAttr().getAttr());
  };
  DenseMap<StringAttr, int64_t> numbers;
  for (auto module : model.module.get().getOps<gpu::GPUModuleOp>())
    for (auto kernel : module.getOps<gpu::GPUFuncOp>())
      numbers[kernel.getNameAttr()] = kernelCount++;
  for (auto launch : entry.getOps<gpu::LaunchFuncOp>()) {
    launches.push_back({numbers.at(launch.getKernelName()),
                        *getConstantIntValue(launch.getGridSizeX()),
                        *getConstantIntValue(launch.getBlockSizeX()),
                        std::ssize(offsets), launch.getNumKernelOperands()});
    maxOffsetCount = std::max(maxOffsetCount, launches.back().offsetCount);
    llvm::append_range(offsets,
                       llvm::map_range(launch.getKernelOperands(), locate));
  }
}

/// The value of `runtime::GpuProgram`.
static llvm::Constant *buildProgram(llvm::Module &module, const Model &model,
                                    const Weights &weights, StringRef launcher,
                                    StringRef code) {
  llvm::IRBuilder<> b(module.getContext());
  auto declare = [&](StringRef name) {
    llvm::GlobalVariable *global =
        module.getOrInsertGlobal(name, b.getInt8Ty());
    global->setVisibility(llvm::GlobalValue::HiddenVisibility);
    return global;
  };
  auto store = [&]<typename T>(const std::vector<T> &table) {
    llvm::Constant *words = llvm::ConstantDataArray::getRaw(
        {reinterpret_cast<const char *>(table.data()),
         table.size() * sizeof(T)},
        table.size() * sizeof(T) / sizeof(int64_t), b.getInt64Ty());
    return new llvm::GlobalVariable(module, words->getType(),
                                    /*isConstant=*/true,
                                    llvm::GlobalValue::PrivateLinkage, words);
  };
  Tables tables(model, weights);
  return llvm::ConstantStruct::getAnon(
      {declare(launcher), b.CreateGlobalString(code, "", 0, &module),
       b.getInt64(tables.kernelCount), declare(weights.start),
       b.getInt64(weights.bytes), b.getInt64(tables.memoryBytes),
       store(tables.tensors), b.getInt64(model.inputs.size()),
       b.getInt64(model.outputs.size()), store(tables.launches),
       b.getInt64(tables.launches.size()), store(tables.offsets),
       b.getInt64(tables.maxOffsetCount)});
}

namespace {
class GpuBackend : public Backend {
public:
  /// `launcher` names its `runtime::Launcher`.
  GpuBackend(EmitKind textKind, StringLiteral launcher)
      : textKind(textKind), launcher(launcher) {}

  void addPlanningPasses(OpPassManager &pm,
                         const CompileOptions &) const final {
    pm.addPass(createConvertNNToLinalgPass());
    buildScheduleGpuPipeline(pm);
  }
  void addLoweringPasses(OpPassManager &pm,
                         const CompileOptions &) const final {
    buildLowerGpuKernelsPipeline(pm);
  }
  FailureOr<std::vector<std::string>>
  emit(Model &model, const CompileOptions &options, EmitKind kind) const final {
    FailureOr<std::string> code =
        translate(*model.module->getOps<gpu::GPUModuleOp>().begin(), options);
    if (failed(code))
      return failure();
    if (kind == textKind)
      return std::vector{*code};
    llvm::LLVMContext context;
    llvm::Module module(options.name, context);
    addGpuEntryPoints(
        module,
        buildProgram(module, model, Weights(*model.module, options), launcher,
                     *code),
        SizeTableBuilder(model).finish(module), model, options.name);
    return std::vector{makeHostCode(module, kind)};
  }
  bool canEmit(EmitKind kind) const final {
    return kind == EmitKind::Object || kind == textKind;
  }
  bool usesDevice() const final { return true; }
  bool bindsSizes() const final { return true; }

protected:
  virtual FailureOr<std::string>
  translate(gpu::GPUModuleOp kernels, const CompileOptions &options) const = 0;

private:
  EmitKind textKind;
  StringLiteral launcher;
};

struct CudaBackend final : GpuBackend {
  CudaBackend() : GpuBackend(EmitKind::Ptx, "relayoutCudaLauncher") {}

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
  OpenClBackend() : GpuBackend(EmitKind::OpenCl, "relayoutOpenClLauncher") {}

  std::string getInstructionSet(const CompileOptions &) const override {
    return "OpenCL C 1.2";
  }

protected:
  FailureOr<std::string> translate(gpu::GPUModuleOp kernels,
                                   const CompileOptions &) const override {
    return translateToOpenCl(kernels);
  }
};
} // namespace

std::shared_ptr<const Backend> relayout::createCudaBackend() {
  return std::make_shared<CudaBackend>();
}

std::shared_ptr<const Backend> relayout::createOpenClBackend() {
  return std::make_shared<OpenClBackend>();
}

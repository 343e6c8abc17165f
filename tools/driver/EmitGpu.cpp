//===- EmitGpu.cpp - From GPU kernels to a library ------------------------===//
//
// The host has no generated code. It has the kernels as text, and a table of
// launches that the run-time support walks.
//
//===----------------------------------------------------------------------===//

#include "lib/Support.h"
#include "lib/runtime/Gpu.h"
#include "relayout/passes/Gpu.h"
#include "tools/driver/Emit.h"
#include "tools/driver/EntryPoints.h"
#include "tools/driver/OutputFile.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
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
static llvm::Constant *buildProgram(llvm::Module &module,
                                    const LoweredModel &lowered,
                                    const Weights &weights, StringRef code) {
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
  std::string start = lowered.name + "_graph_weights";
  module.setModuleInlineAsm(weights.getAssembly(start));
  Tables tables(lowered.model, weights);
  return llvm::ConstantStruct::getAnon(
      {declare(lowered.backend == Backend::Cuda ? "relayoutCudaLauncher"
                                                : "relayoutOpenClLauncher"),
       b.CreateGlobalString(code, "", 0, &module),
       b.getInt64(tables.kernelCount), declare(start),
       b.getInt64(weights.bytes), b.getInt64(tables.memoryBytes),
       store(tables.tensors), b.getInt64(lowered.model.inputs.size()),
       b.getInt64(lowered.model.outputs.size()), store(tables.launches),
       b.getInt64(tables.launches.size()), store(tables.offsets),
       b.getInt64(tables.maxOffsetCount)});
}

LogicalResult relayout::emitGpu(LoweredModel &lowered, EmitKind kind,
                                const std::string &path) {
  ModuleOp model = *lowered.model.module;
  auto report = [&](const absl::Status &status) -> LogicalResult {
    return status.ok() ? success()
                       : emitError(model.getLoc(), messageOf(status));
  };
  gpu::GPUModuleOp kernels = *model.getOps<gpu::GPUModuleOp>().begin();
  FailureOr<std::string> code =
      lowered.backend == Backend::Cuda
          ? translateToPtx(kernels, lowered.gpuArchitecture)
          : translateToOpenCl(kernels);
  if (failed(code))
    return failure();
  if (kind == EmitKind::Ptx || kind == EmitKind::OpenCl)
    return report(writeFiles(OutputFile(path, *code)));

  ScratchFiles scratch;
  FailureOr<Weights> weights = Weights::extract(model, scratch);
  if (failed(weights))
    return failure();
  llvm::LLVMContext context;
  llvm::Module module(lowered.name, context);
  addEntryPoints(module, buildProgram(module, lowered, *weights, *code),
                 lowered);
  absl::StatusOr<std::string> object = scratch.create(".o");
  if (failed(report(object.status())) ||
      failed(report(writeHostCode(module, EmitKind::Object, *object))))
    return failure();
  return report(link(*object, lowered.backend, kind == EmitKind::Shared, path));
}

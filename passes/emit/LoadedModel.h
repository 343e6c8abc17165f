//===- LoadedModel.h - Running a compiled model in this process -*- C++ -*-===//

#ifndef RELAYOUT_PASSES_EMIT_LOADEDMODEL_H
#define RELAYOUT_PASSES_EMIT_LOADEDMODEL_H

#include "passes/emit/Compiler.h"

#include "llvm/Support/Memory.h"

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace relayout {

/// Gives `gpuThreads` the limit of this machine's device, unless it is set.
CompileOptions fitToDevice(CompileOptions options);

/// The objects that a library would be linked from, loaded by LLVM's ORC. They
/// use this process's copy of the run-time support.
class LoadedModel final : public Executable {
public:
  /// Compiles a model whose layouts are to stay as they are.
  static mlir::FailureOr<std::unique_ptr<LoadedModel>>
  compile(Model model, const CompileOptions &options);

  ~LoadedModel() override;
  LoadedModel(const LoadedModel &) = delete;
  LoadedModel &operator=(const LoadedModel &) = delete;

  llvm::ArrayRef<TensorInfo> getInputs() const override {
    return planned.model.inputs;
  }
  llvm::ArrayRef<TensorInfo> getOutputs() const override {
    return planned.model.outputs;
  }
  mlir::FailureOr<llvm::ArrayRef<Tensor>>
  run(llvm::ArrayRef<Tensor> inputs) override;
  mlir::LogicalResult run(const void *const *inputs, void *const *outputs,
                          size_t batch) override;
  mlir::FailureOr<std::vector<Shape>>
  bind(llvm::ArrayRef<Shape> inputShapes) override;

  /// Runs one sample, and returns the seconds that each call took.
  mlir::FailureOr<std::vector<double>> profile(llvm::ArrayRef<Tensor> inputs);
  const std::vector<KernelCall> &getCalls() const { return planned.calls; }
  const Backend &getBackend() const { return *planned.backend; }

private:
  explicit LoadedModel(PlannedModel planned);
  llvm::Error load(const Code &code);
  mlir::LogicalResult start();
  void fitWorkspace();
  char *getWorkspace();
  mlir::LogicalResult runAsBound(const void *const *inputs,
                                 void *const *outputs);
  /// The entry point that ends in `suffix`, or null.
  template <typename Function>
  Function *find(llvm::StringRef suffix) const;
  mlir::LogicalResult check(int status) const;

  PlannedModel planned;
  mlir::Location loc;
  llvm::sys::OwningMemoryBlock weights;
  std::unique_ptr<llvm::orc::LLJIT> jit;
  llvm::StringMap<void *> entryPoints;
  void *handle = nullptr;
  std::vector<Tensor> results;
  std::vector<char> workspace;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_EMIT_LOADEDMODEL_H

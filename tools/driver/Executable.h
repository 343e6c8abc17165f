//===- Executable.h - Running a compiled model in this process --*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_DRIVER_EXECUTABLE_H
#define RELAYOUT_TOOLS_DRIVER_EXECUTABLE_H

#include "tools/driver/Compiler.h"

namespace relayout {

/// A model that was compiled to a shared library, as users get it, and loaded.
class Executable {
public:
  /// Optimizes and compiles a model with static shapes. Errors are diagnostics.
  static mlir::FailureOr<std::unique_ptr<Executable>>
  compile(Model model, const CompileOptions &options, int threads);
  /// The same for a model whose layouts are to stay as they are.
  static mlir::FailureOr<std::unique_ptr<Executable>>
  compileAsIs(Model model, const CompileOptions &options, int threads);

  ~Executable();
  Executable(const Executable &) = delete;
  Executable &operator=(const Executable &) = delete;

  /// `inputs` have the model's types and shapes. The results stay valid until
  /// the next run. Only a GPU can fail.
  mlir::FailureOr<llvm::ArrayRef<Tensor>> run(llvm::ArrayRef<Tensor> inputs);
  /// Runs once, and returns the seconds that each stage took.
  mlir::FailureOr<std::vector<double>> profile(llvm::ArrayRef<Tensor> inputs);

  const std::vector<StageInfo> &getStages() const { return stages; }
  Backend getBackend() const { return backend; }

private:
  Executable() = default;
  template <typename Function>
  Function *find(llvm::StringRef suffix) const;
  mlir::LogicalResult reportDeviceError() const;

  std::string name;
  std::vector<StageInfo> stages;
  Backend backend = Backend::Avx2;
  mlir::MLIRContext *context = nullptr;
  void *library = nullptr;
  void *handle = nullptr;
  std::vector<Tensor> outputs;
  std::vector<char> workspace;
};

} // namespace relayout

#endif // RELAYOUT_TOOLS_DRIVER_EXECUTABLE_H

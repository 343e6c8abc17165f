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
  /// the next run.
  const std::vector<Tensor> &run(llvm::ArrayRef<Tensor> inputs);
  /// Runs once, and returns the seconds that each stage took.
  std::vector<double> profile(llvm::ArrayRef<Tensor> inputs);

  const std::vector<StageInfo> &getStages() const { return stages; }
  bool usesAvx512() const { return needsAvx512; }

private:
  Executable() = default;
  template <typename Function>
  Function *find(llvm::StringRef suffix) const;

  std::string name;
  std::vector<StageInfo> stages;
  bool needsAvx512 = false;
  void *library = nullptr;
  void *handle = nullptr;
  std::vector<Tensor> outputs;
  std::vector<char> workspace;
};

} // namespace relayout

#endif // RELAYOUT_TOOLS_DRIVER_EXECUTABLE_H

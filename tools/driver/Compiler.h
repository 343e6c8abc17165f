//===- Compiler.h - From a model to machine code ----------------*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_DRIVER_COMPILER_H
#define RELAYOUT_TOOLS_DRIVER_COMPILER_H

#include "lib/target/X86Machine.h"
#include "passes/kernel/Program.h"
#include "relayout/passes/Passes.h"
#include "tools/driver/Backend.h"
#include "tools/driver/ModelFile.h"

namespace relayout {

struct CompileOptions {
  std::string target = "host";
  /// Its targets are taken from `target`.
  OptimizeOptions optimize;
  /// The prefix of the entry points.
  std::string name = "model";
  /// Keeps the schedules of `target`, but uses only AVX2 instructions. That
  /// lets any machine test them.
  bool limitToAvx2 = false;
  /// What PTX is generated for.
  std::string gpuArchitecture = "sm_80";
  /// A file of tuning records, if any, and the thread count to look up in it.
  std::string records;
  unsigned threads = 1;
};

/// One call of a kernel in a compiled model.
struct StageInfo {
  mlir::Location loc;
  std::string schedule;
  int64_t flops;
  int64_t cycles;
  /// The bytes that it writes, if it only moves data.
  std::optional<int64_t> copies;
  /// The key of its tuning records, and whether its schedule comes from one.
  std::string workload;
  bool isTuned;
};

/// A model whose entry function calls kernels.
struct LoweredModel {
  Model model;
  std::string name;
  Backend backend;
  std::string gpuArchitecture;
  int64_t workspaceBytes;
  std::vector<StageInfo> stages;

  bool isBatched() const {
    return llvm::any_of(model.inputs, std::mem_fn(&TensorInfo::isBatched));
  }
};

enum class EmitKind : uint8_t { Shared, Object, Assembly, Llvm, Ptx, OpenCl };

/// Fails if the target is unknown.
absl::StatusOr<Backend> getBackend(const CompileOptions &options);

/// Adds the passes of `--nn-optimize`.
void addOptimizePasses(mlir::OpPassManager &pm, const CompileOptions &options);

/// Runs `--nn-optimize`. A dynamic batch becomes 1, as compiled code takes one
/// sample at a time; `model.inputs` and `model.outputs` still show it.
mlir::LogicalResult optimize(Model &model, const CompileOptions &options);

/// Runs `--nn-lower-to-x86` or `--nn-lower-to-gpu` on an optimized model.
mlir::FailureOr<LoweredModel> lower(Model model, const CompileOptions &options);

/// The kernels that `lower` schedules for an optimized model, one for each
/// call.
mlir::FailureOr<std::vector<Stage>>
describeStages(const Model &model, const CompileOptions &options);

/// A copy that shares the blobs of `model`.
Model cloneModel(const Model &model);

/// Writes the model's code to a new file at `path`.
mlir::LogicalResult emit(LoweredModel &lowered, EmitKind kind,
                         const std::string &path);

/// The C header that goes with the code.
std::string makeHeader(const LoweredModel &lowered);

} // namespace relayout

#endif // RELAYOUT_TOOLS_DRIVER_COMPILER_H

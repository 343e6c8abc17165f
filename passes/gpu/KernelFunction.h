//===- KernelFunction.h - A GPU kernel that is being built ------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_GPU_KERNELFUNCTION_H
#define RELAYOUT_PASSES_GPU_KERNELFUNCTION_H

#include "lib/size/Size.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

#include <variant>

namespace relayout {

/// What the stages of one kernel share: its arguments, and its shared memory.
class KernelFunction {
public:
  /// Starts a kernel at the end of `module`.
  KernelFunction(mlir::gpu::GPUModuleOp module, mlir::Location loc,
                 llvm::StringRef name, int64_t threads);

  /// The argument for a buffer of the host's function, whose start is a
  /// multiple of `alignment` bytes.
  mlir::Value importBuffer(mlir::Value buffer, int64_t alignment);
  /// Whether vectors of `bytes` can be read from the start of a buffer.
  bool isAligned(mlir::Value buffer, int64_t bytes) const {
    return alignments.lookup(buffer) >= bytes;
  }
  /// The argument for an index of the host's function.
  mlir::Value importIndex(mlir::Value index);
  /// An `i32` that the host computes from the stage's symbols.
  mlir::Value importSize(const Size &size);

  /// An array in shared memory that lasts for the whole kernel.
  mlir::Value addArray(int64_t size, mlir::Type type);
  /// One that other stages use too, but only before or after this one.
  mlir::Value borrowArray(int64_t size, mlir::Type type);
  void returnArrays() { borrowed.clear(); }

  mlir::gpu::GPUFuncOp op;
  /// The number of this thread in its block, and that of the block, as `i32`.
  mlir::Value thread, block;
  /// What a launch passes for each argument.
  std::vector<std::variant<mlir::Value, Size>> sources;

private:
  mlir::BlockArgument getArgument(const std::variant<mlir::Value, Size> &source,
                                  mlir::Type type);

  llvm::DenseMap<mlir::Value, int64_t> alignments;
  llvm::DenseSet<mlir::Value> borrowed;
  llvm::SmallVector<mlir::Value> pool;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_GPU_KERNELFUNCTION_H

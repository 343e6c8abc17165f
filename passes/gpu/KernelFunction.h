//===- KernelFunction.h - A GPU kernel that is being built ------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_GPU_KERNELFUNCTION_H
#define RELAYOUT_PASSES_GPU_KERNELFUNCTION_H

#include "lib/size/Size.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace relayout {

/// What the stages of one kernel share: its arguments, and its shared memory.
class KernelFunction {
public:
  /// Starts a kernel at the end of `module`.
  KernelFunction(mlir::gpu::GPUModuleOp module, mlir::Location loc,
                 llvm::StringRef name, int64_t threads);

  /// The argument for a buffer of the host's function. These precede the sizes.
  mlir::Value importBuffer(mlir::Value buffer, bool isAligned);
  /// Whether vectors can be read from the start of a buffer of the kernel.
  bool isAligned(mlir::Value buffer) const { return aligned.contains(buffer); }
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
  /// What a launch passes, with the value that each has in the kernel.
  llvm::MapVector<mlir::Value, mlir::Value> buffers;
  std::vector<std::pair<Size, mlir::Value>> sizes;

private:
  mlir::Value addArgument(mlir::Type type);

  llvm::DenseSet<mlir::Value> aligned, borrowed;
  llvm::SmallVector<mlir::Value> pool;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_GPU_KERNELFUNCTION_H

//===- Program.h - A function as kernels over planned buffers ---*- C++ -*-===//

#ifndef RELAYOUT_PASSES_KERNEL_PROGRAM_H
#define RELAYOUT_PASSES_KERNEL_PROGRAM_H

#include "passes/kernel/Kernel.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace relayout {

struct Buffer {
  enum class Kind : uint8_t { Input, Output, Constant, Workspace };

  Kind kind;
  /// As stored, so `i8` for truth values.
  mlir::Type elementType;
  int64_t size;
  /// Which input or output it is, or lies in.
  unsigned number = 0;
  /// Where it starts in that, or in the workspace.
  int64_t byteOffset = 0;
  mlir::ElementsAttr data;

  int64_t getElementBytes() const {
    return elementType.getIntOrFloatBitWidth() / 8;
  }
  int64_t getByteSize() const { return size * getElementBytes(); }
};

/// One call of a kernel.
struct Stage {
  Kernel kernel;
  /// The buffer for each of its parameters.
  std::vector<int> buffers;
  mlir::Location loc;
};

struct Program {
  std::vector<Buffer> buffers;
  /// Each stage may read what earlier ones wrote.
  std::vector<Stage> stages;
  int64_t workspaceBytes = 0;
};

/// Reads a function of linalg and tensor ops with static shapes. Elementwise
/// ops join their producers; pads, slices and reshapes become views; and
/// transposes and concats become the places where producers store.
mlir::FailureOr<Program> describeProgram(mlir::func::FuncOp function);

} // namespace relayout

#endif // RELAYOUT_PASSES_KERNEL_PROGRAM_H

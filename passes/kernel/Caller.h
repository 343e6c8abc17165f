//===- Caller.h - The function that calls the kernels -----------*- C++ -*-===//

#ifndef RELAYOUT_PASSES_KERNEL_CALLER_H
#define RELAYOUT_PASSES_KERNEL_CALLER_H

#include "passes/kernel/Program.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace relayout {

/// The functions of `module` that compute tensors.
llvm::SmallVector<mlir::func::FuncOp>
findTensorFunctions(mlir::ModuleOp module);

/// Stages with equal descriptions share a kernel.
struct DistinctKernels {
  explicit DistinctKernels(const Program &program);

  /// The first stage of each.
  llvm::SmallVector<const Stage *> stages;
  llvm::SmallVector<size_t> numberOfStage;
};

/// Sets the attributes of Attributes.h on the function for `kernel`.
void annotateKernel(mlir::Operation *function, const Kernel &kernel,
                    const std::string &schedule, double cycles);

/// Gives a function an empty body that takes its inputs, its outputs and the
/// workspace as bytes, and then `extra`. The builder starts in that body.
class CallerBuilder : public mlir::ImplicitLocOpBuilder {
public:
  CallerBuilder(mlir::func::FuncOp function, const Program &program,
                mlir::SymbolTable &symbols, mlir::TypeRange extra = {});

  /// The buffers of `stage`, whose location the builder takes. Weights become
  /// globals.
  llvm::SmallVector<mlir::Value> getOperands(const Stage &stage);

private:
  mlir::Value getBuffer(const Buffer &buffer);

  mlir::func::FuncOp function;
  const Program &program;
  mlir::SymbolTable &symbols;
  unsigned inputs;
  mlir::Value workspace;
  llvm::DenseMap<mlir::Attribute, mlir::memref::GlobalOp> globals;
};

} // namespace relayout

#endif // RELAYOUT_PASSES_KERNEL_CALLER_H

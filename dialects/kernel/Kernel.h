//===- Kernel.h - The kernel dialect ----------------------------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_KERNEL_KERNEL_H
#define RELAYOUT_DIALECTS_KERNEL_KERNEL_H

#include "lib/gpu/GpuChoice.h"
#include "lib/nest/LoopNest.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace relayout {
llvm::hash_code hash_value(const Size &size);
llvm::hash_code hash_value(const Sizes &sizes);
llvm::hash_code hash_value(const OpenLinear &linear);
llvm::hash_code hash_value(const OpenBound &bound);
} // namespace relayout

#include "dialects/kernel/KernelDialect.h.inc"

#define GET_ATTRDEF_CLASSES
#include "dialects/kernel/KernelAttrs.h.inc"

#define GET_OP_CLASSES
#include "dialects/kernel/KernelOps.h.inc"

namespace relayout::kernel {

/// Nothing if `expr` has a division or a product of loops.
std::optional<OpenLinear> toLinear(mlir::AffineExpr expr);

/// Between lists and the attributes that hold them. No bounds are a null one.
std::vector<OpenLinear> getLinears(mlir::ArrayAttr attr);
std::vector<OpenBound> getBounds(mlir::ArrayAttr attr);
mlir::ArrayAttr toAttr(mlir::MLIRContext *context,
                       llvm::ArrayRef<OpenLinear> indices);
mlir::ArrayAttr toAttr(mlir::MLIRContext *context,
                       llvm::ArrayRef<OpenBound> bounds);

/// The bytes of each element of a buffer.
inline int64_t getElementBytes(mlir::Value buffer) {
  return mlir::cast<mlir::ShapedType>(buffer.getType())
             .getElementTypeBitWidth() /
         8;
}

/// `kDynamic` if its size is open.
inline int64_t countElements(mlir::Value buffer) {
  auto type = mlir::cast<mlir::ShapedType>(buffer.getType());
  return type.hasStaticShape() ? type.getNumElements() : kDynamic;
}

} // namespace relayout::kernel

#endif // RELAYOUT_DIALECTS_KERNEL_KERNEL_H

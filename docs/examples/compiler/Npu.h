//===- Npu.h - An imaginary accelerator -------------------------*- C++ -*-===//

#ifndef RELAYOUT_DOCS_EXAMPLES_COMPILER_NPU_H
#define RELAYOUT_DOCS_EXAMPLES_COMPILER_NPU_H

#include "relayout/dialects/nn/NN.h"

#include "mlir/IR/BuiltinOps.h"

#include "Npu-dialect-decls.inc"
#define GET_OP_CLASSES
#include "Npu-op-decls.inc"

namespace npu {

/// Adds the dialects that the compiler reads.
void registerDialects(mlir::DialectRegistry &registry);

/// The target `npu`, whose device multiplies `speedUp` times as fast as its
/// host.
std::shared_ptr<const relayout::Target> makeTarget(double speedUp = 16);

/// Interprets `@main` of each module on the same random inputs, and fails with
/// an error if the results differ.
mlir::LogicalResult checkSameResults(mlir::ModuleOp before,
                                     mlir::ModuleOp after);

} // namespace npu

#endif // RELAYOUT_DOCS_EXAMPLES_COMPILER_NPU_H

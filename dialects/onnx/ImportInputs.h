//===- ImportInputs.h - A model's inputs, without its nodes -----*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_ONNX_IMPORTINPUTS_H
#define RELAYOUT_DIALECTS_ONNX_IMPORTINPUTS_H

#include "relayout/dialects/onnx/Import.h"

namespace relayout::nn::importer {

/// As `importOnnx`, but if some input has an open size, the function has only
/// its arguments. A caller that learns their sizes from its data can then
/// import for those, which takes models that cannot stay open.
mlir::OwningOpRef<mlir::ModuleOp>
importInputsIfOpen(llvm::MemoryBufferRef buffer, mlir::MLIRContext *context,
                   const ImportOptions &options);

} // namespace relayout::nn::importer

#endif // RELAYOUT_DIALECTS_ONNX_IMPORTINPUTS_H

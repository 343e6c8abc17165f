//===- Import.h - Reading ONNX models into nn -------------------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_ONNX_IMPORT_H
#define RELAYOUT_DIALECTS_ONNX_IMPORT_H

#include "relayout/lib/Tensor.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/MemoryBufferRef.h"

#include <functional>
#include <map>

namespace relayout::nn {

/// The string attribute that names an argument or result of a model.
inline constexpr llvm::StringLiteral kNameAttr = "nn.name";

struct ImportOptions {
  /// Shapes for inputs whose sizes the model leaves open. A size that none of
  /// them gives, or that is `kDynamic`, stays open.
  std::map<std::string, Shape> inputShapes;
  /// Values that become the first arguments, instead of being computed.
  std::vector<std::string> cutInputs;
  /// Values that replace the graph's outputs. A graph that is cut at either end
  /// keeps only those of its own inputs that it still reads.
  std::vector<std::string> cutOutputs;
  /// Told the file of each weight in external data, from the model's folder.
  std::function<void(llvm::StringRef)> onExternalData;
  /// Inputs that become constants. Each value is converted to its input's type,
  /// and a list takes its input's shape.
  std::map<std::string, Tensor> inputValues = {};
};

/// Imports a model as `func.func @main`, in which each op's location is the
/// name of its node. Returns null after emitting one error.
mlir::OwningOpRef<mlir::ModuleOp> importOnnx(llvm::StringRef path,
                                             mlir::MLIRContext *context,
                                             const ImportOptions &options = {});

/// As above. The buffer's identifier is the path that external data is beside.
mlir::OwningOpRef<mlir::ModuleOp> importOnnx(llvm::MemoryBufferRef buffer,
                                             mlir::MLIRContext *context,
                                             const ImportOptions &options = {});

} // namespace relayout::nn

#endif // RELAYOUT_DIALECTS_ONNX_IMPORT_H

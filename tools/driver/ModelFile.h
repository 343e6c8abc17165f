//===- ModelFile.h - Models in ONNX and MLIR files --------------*- C++ -*-===//

#ifndef RELAYOUT_TOOLS_DRIVER_MODELFILE_H
#define RELAYOUT_TOOLS_DRIVER_MODELFILE_H

#include "passes/emit/Model.h"
#include "relayout/dialects/onnx/Import.h"

#include "llvm/Support/MemoryBuffer.h"

namespace relayout {

/// Fails for an empty file too. The message leaves out the path. Unless the
/// file `isMapped`, writing it meanwhile does not change the buffer.
absl::StatusOr<std::unique_ptr<llvm::MemoryBuffer>>
readFile(llvm::StringRef path, bool isMapped = false);

/// Loads and verifies ONNX, MLIR text or MLIR bytecode. Text must have a name
/// that ends in `.mlir`, and only ONNX can be cut. Errors are diagnostics.
/// The model keeps `instrument`. With `defersOpen`, ONNX with open sizes gives
/// only its inputs, and no outputs.
mlir::FailureOr<Model> loadModel(
    std::unique_ptr<llvm::MemoryBuffer> buffer, mlir::MLIRContext *context,
    const nn::ImportOptions &options = {},
    const std::function<void(mlir::PassManager &)> &instrument = [](auto &) {},
    bool defersOpen = false);

/// A folder in the format of ONNX's tests and model zoo.
struct TestFolder {
  static absl::StatusOr<TestFolder> open(const std::string &path);

  std::string model;
  /// The folders `test_data_set_N`, in their order.
  std::vector<std::string> dataSets;
};

/// Reads values of `flag` such as `NAME=1x3x224x224`, in which a word or `?` is
/// an open size. The name may itself hold `=`.
absl::StatusOr<std::map<std::string, Shape>>
parseShapes(llvm::StringRef flag, llvm::ArrayRef<std::string> texts);

} // namespace relayout

#endif // RELAYOUT_TOOLS_DRIVER_MODELFILE_H

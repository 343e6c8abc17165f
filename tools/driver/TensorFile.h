//===- TensorFile.h - Tensors in .npy, .npz and .pb files -------*- C++ -*-===//
//
// An error's message starts with the path of the file that caused it.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_TOOLS_DRIVER_TENSORFILE_H
#define RELAYOUT_TOOLS_DRIVER_TENSORFILE_H

#include "tools/driver/ModelFile.h"

namespace relayout {

/// Reads `NAME=16000`, `NAME=0.5,2` or `NAME=true` as a list, or `NAME=FILE`.
absl::StatusOr<std::pair<std::string, Tensor>>
parseInputValue(llvm::StringRef text);

/// Reads a file for each of `inputs`, and checks it against that input. One
/// path serves them all if it is a `.npz` file, or a data folder of an ONNX
/// test. Floats are converted to the input's precision, and integers where that
/// keeps their values. Without any paths, makes seeded random tensors, for
/// which the shapes must be static.
absl::StatusOr<std::vector<Tensor>>
readInputs(llvm::ArrayRef<TensorInfo> inputs,
           llvm::ArrayRef<std::string> paths);

/// The same for what `outputs` should be. There must be some path.
absl::StatusOr<std::vector<Tensor>>
readExpected(llvm::ArrayRef<TensorInfo> outputs,
             llvm::ArrayRef<std::string> paths);

/// Fails unless there is no path, one for each of `outputs` or one `.npz`.
/// Warns of a name that suggests another format.
absl::Status checkOutputPaths(llvm::ArrayRef<TensorInfo> outputs,
                              llvm::ArrayRef<std::string> paths);

/// Writes all the files or none: an ONNX tensor for a path that ends in `.pb`,
/// and otherwise `.npy`. Requires paths that passed `checkOutputPaths`.
absl::Status writeOutputs(llvm::ArrayRef<TensorInfo> outputs,
                          llvm::ArrayRef<Tensor> tensors,
                          llvm::ArrayRef<std::string> paths);

} // namespace relayout

#endif // RELAYOUT_TOOLS_DRIVER_TENSORFILE_H

//===- Partition.h - The parts of a model that import -----------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_ONNX_PARTITION_H
#define RELAYOUT_DIALECTS_ONNX_PARTITION_H

#include "mlir/IR/MLIRContext.h"
#include "mlir/Support/LLVM.h"
#include "llvm/Support/MemoryBufferRef.h"

#include <optional>
#include <string>
#include <vector>

namespace relayout::nn {

/// Nodes that import together, as a model of their own. No path leaves a part
/// and enters it again.
struct OnnxPart {
  struct Input {
    /// Its name in the whole model.
    std::string value;
    int64_t rank;
    /// If this is set, `value` is a list of sizes, and the part takes a tensor
    /// of shape `[1, value[element]]`, whose elements it never reads.
    std::optional<int64_t> element;
  };

  /// What an earlier part has shown of a value, at the sizes which that part
  /// takes. A host that runs it at others too must check this.
  struct Assumption {
    std::string value;
    /// The size of the value, and what it holds from `offset` on, in bytes.
    int64_t size, offset;
    std::string bytes;
  };

  /// The nodes that it replaces.
  std::vector<int64_t> nodes;
  /// The bytes of its model, whose external data is that of the whole one.
  std::string model;
  std::vector<Input> inputs;
  std::vector<std::string> outputs;
  std::vector<Assumption> assumptions;
  /// Whether every size of its inputs is a number.
  bool isStatic;
  /// The multiplications in its convolutions and matrix products, at typical
  /// sizes.
  double products;
};

/// A node is its position in the graph, once local functions are inlined.
struct OnnxPartition {
  struct Refusal {
    int64_t node;
    std::string reason;
  };

  /// Each comes after those that it depends on.
  std::vector<OnnxPart> parts;
  std::vector<Refusal> refusals;
  /// What to call each node, as in `Conv 'stem'`.
  std::vector<std::string> labels;
};

/// Finds the largest parts of a model that import, for a host that runs the
/// other nodes. A size that such a node gives is an open size of the parts
/// after it. It fails, with one error, only if the model as a whole is
/// malformed.
mlir::FailureOr<OnnxPartition> partitionOnnx(llvm::MemoryBufferRef buffer,
                                             mlir::MLIRContext *context);

} // namespace relayout::nn

#endif // RELAYOUT_DIALECTS_ONNX_PARTITION_H

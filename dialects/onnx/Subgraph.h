//===- Subgraph.h - The nodes that a model's outputs need -------*- C++ -*-===//

#ifndef RELAYOUT_DIALECTS_ONNX_SUBGRAPH_H
#define RELAYOUT_DIALECTS_ONNX_SUBGRAPH_H

#include "relayout/dialects/onnx/Import.h"

namespace onnx {
class GraphProto;
class NodeProto;
} // namespace onnx

namespace relayout::nn::importer {

/// The part of a graph between its cuts.
struct Subgraph {
  llvm::SmallVector<llvm::StringRef> inputs, outputs;
  /// Each comes after those that it reads, and otherwise in the file's order.
  std::vector<const onnx::NodeProto *> nodes;
};

/// The values that a node reads: its inputs, and those that the graphs nested
/// in it use from outside.
llvm::SmallVector<llvm::StringRef> getReads(const onnx::NodeProto &node);

/// Fails on a value that is undefined or defined twice, and on a cycle.
mlir::FailureOr<Subgraph> selectSubgraph(const onnx::GraphProto &graph,
                                         const ImportOptions &options,
                                         mlir::MLIRContext *context);

/// Imports the graph with more cuts at its inputs, or with other outputs, and
/// keeps nothing.
using TryCut = llvm::function_ref<mlir::LogicalResult(
    llvm::ArrayRef<llvm::StringRef> inputs,
    llvm::ArrayRef<llvm::StringRef> outputs)>;

/// Emits one error for all the ops that have no rule, and suggests a cut if
/// there is a way to try one.
mlir::LogicalResult checkSupport(const Subgraph &subgraph, int64_t opset,
                                 TryCut tryCut, mlir::MLIRContext *context);

/// The node's name, or else that of its first output.
mlir::NameLoc getNodeLoc(const onnx::NodeProto &node,
                         mlir::MLIRContext *context);

/// Whether `domain` is that of ONNX's own ops.
inline bool isStandardDomain(llvm::StringRef domain) {
  return domain.empty() || domain == "ai.onnx";
}

} // namespace relayout::nn::importer

#endif // RELAYOUT_DIALECTS_ONNX_SUBGRAPH_H

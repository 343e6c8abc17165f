//===- Unsupported.cpp - Refusing ops, and suggesting a cut ---------------===//

#include "dialects/onnx/Subgraph.h"
#include "dialects/onnx/rules/Rules.h"

#include "onnx/onnx_pb.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace relayout::nn;
using namespace relayout::nn::importer;
using onnx::NodeProto;

static bool isSupported(const NodeProto &node, int64_t opset) {
  return isStandardDomain(node.domain()) && findRule(node.op_type(), opset);
}

/// Writes a flag for each name, quoted for a shell.
static std::string formatFlags(StringRef flag, ArrayRef<StringRef> names) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  for (StringRef name : names) {
    stream << ' ' << flag << "='";
    llvm::interleave(llvm::split(name, '\''), stream, "'\\''");
    stream << '\'';
  }
  return text;
}

/// Names the last activations before the unsupported nodes or, if there are
/// none, the results of those nodes.
static std::string suggestCut(const Subgraph &subgraph, int64_t opset) {
  // `data` leaves out what only constants and shapes determine.
  DenseSet<StringRef> inputs(llvm::from_range, subgraph.inputs);
  DenseSet<StringRef> data = inputs, blocked, refused;
  SetVector<StringRef> before, after;
  auto isActivation = [&](StringRef name) {
    return data.contains(name) && !inputs.contains(name);
  };
  for (const NodeProto *node : subgraph.nodes) {
    auto reads = [&](const DenseSet<StringRef> &values) {
      return llvm::any_of(node->input(), [&](StringRef name) {
        return !name.empty() && values.contains(name);
      });
    };
    bool hasRule = isSupported(*node, opset);
    if (hasRule && !reads(blocked)) {
      if (reads(data) && node->op_type() != "Shape" &&
          node->op_type() != "Size")
        data.insert_range(node->output());
      continue;
    }
    for (StringRef name : node->input()) {
      if (isActivation(name))
        before.insert(name);
      if (hasRule && !name.empty() && refused.contains(name))
        after.insert(name);
    }
    blocked.insert_range(node->output());
    if (!hasRule)
      refused.insert_range(node->output());
  }
  before.insert_range(llvm::make_filter_range(subgraph.outputs, isActivation));
  if (!before.empty())
    return "; to take the part before them, pass" +
           formatFlags("--cut-output", before.getArrayRef());
  if (!after.empty())
    return "; to take the part after them, pass" +
           formatFlags("--cut-input", after.getArrayRef());
  return "";
}

LogicalResult importer::checkSupport(const Subgraph &subgraph, int64_t opset,
                                     MLIRContext *context) {
  llvm::MapVector<std::pair<StringRef, StringRef>,
                  SmallVector<const NodeProto *>>
      unsupported;
  for (const NodeProto *node : subgraph.nodes)
    if (!isSupported(*node, opset))
      unsupported[{node->domain(), node->op_type()}].push_back(node);
  if (unsupported.empty())
    return success();

  InFlightDiagnostic error = emitError(UnknownLoc::get(context));
  error << "unsupported ops in opset " << opset << ": ";
  llvm::interleaveComma(unsupported, error, [&](const auto &entry) {
    const auto &[op, nodes] = entry;
    if (!isStandardDomain(op.first))
      error << op.first << ".";
    error << op.second << " (node '"
          << getNodeLoc(*nodes.front(), context).getName().getValue() << "'";
    if (nodes.size() > 1)
      error << " and " << nodes.size() - 1 << " more";
    error << ")";
  });
  return error << suggestCut(subgraph, opset);
}

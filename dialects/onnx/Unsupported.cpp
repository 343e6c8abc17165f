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

namespace {
struct Survey {
  /// The values that constants and shapes alone do not determine.
  DenseSet<StringRef> data;
  SetVector<const NodeProto *> unsupported;
};
} // namespace

static bool readsAny(const NodeProto &node, const DenseSet<StringRef> &values) {
  return llvm::any_of(getReads(node),
                      [&](StringRef name) { return values.contains(name); });
}

/// A branch or loop that data steers is as unsupported as an op without a rule.
static Survey survey(const Subgraph &subgraph, int64_t opset) {
  Survey result{{llvm::from_range, subgraph.inputs}, {}};
  for (const NodeProto *node : subgraph.nodes) {
    StringRef op = node->op_type();
    auto isData = [&](int input) {
      return input < node->input_size() &&
             result.data.contains(node->input(input));
    };
    if (!findRule(*node, opset) ||
        ((op == "If" || op == "Loop") && (isData(0) || isData(1))))
      result.unsupported.insert(node);
    if (op != "Shape" && op != "Size" && readsAny(*node, result.data))
      result.data.insert_range(node->output());
  }
  return result;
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
static std::string suggestCut(const Subgraph &subgraph, const Survey &found) {
  DenseSet<StringRef> inputs(llvm::from_range, subgraph.inputs);
  DenseSet<StringRef> blocked, refused;
  SetVector<StringRef> before, after;
  auto isActivation = [&](StringRef name) {
    return found.data.contains(name) && !inputs.contains(name) &&
           !blocked.contains(name);
  };
  for (const NodeProto *node : subgraph.nodes) {
    bool hasRule = !found.unsupported.contains(node);
    if (hasRule && !readsAny(*node, blocked))
      continue;
    for (StringRef name : getReads(*node)) {
      if (isActivation(name))
        before.insert(name);
      if (hasRule && refused.contains(name))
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
  Survey found = survey(subgraph, opset);
  for (const NodeProto *node : found.unsupported)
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
  return error << suggestCut(subgraph, found);
}

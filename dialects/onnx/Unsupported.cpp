//===- Unsupported.cpp - Refusing ops, and suggesting a cut ---------------===//

#include "dialects/onnx/Inputs.h"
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

namespace {
/// Finds where to end a graph so that what is left imports.
class Cutter {
public:
  Cutter(const Subgraph &subgraph, const Survey &found)
      : subgraph(subgraph), data(found.data),
        refused(llvm::from_range, found.unsupported) {}

  /// The last activations before the nodes that are refused, as few as can be
  /// had without leaving out a product.
  SmallVector<StringRef> findOutputs() const;
  /// Also refuses the node at `loc`. False if there is none that is new.
  bool refuse(Location loc);

private:
  const Subgraph &subgraph;
  const DenseSet<StringRef> &data;
  DenseSet<const NodeProto *> refused;
};
} // namespace

/// The most names that a message lists, and as many as are no trouble.
static constexpr size_t kMaxNames = 12, kFewNames = 3;

static bool hasProducts(const NodeProto &node) {
  return llvm::is_contained({"Conv", "ConvTranspose", "Gemm", "MatMul",
                             "ConvInteger", "MatMulInteger", "QLinearConv",
                             "QLinearMatMul"},
                            node.op_type());
}

SmallVector<StringRef> Cutter::findOutputs() const {
  DenseSet<StringRef> inputs(llvm::from_range, subgraph.inputs), blocked;
  SetVector<StringRef> edge;
  auto expose = [&](ArrayRef<StringRef> names) {
    for (StringRef name : names)
      if (data.contains(name) && !inputs.contains(name) &&
          !blocked.contains(name))
        edge.insert(name);
  };
  SmallVector<const NodeProto *> kept;
  for (const NodeProto *node : subgraph.nodes) {
    if (!refused.contains(node) && !readsAny(*node, blocked)) {
      kept.push_back(node);
      continue;
    }
    expose(getReads(*node));
    blocked.insert_range(node->output());
  }
  expose(subgraph.outputs);

  SmallVector<StringRef> best(edge.getArrayRef());
  for (const NodeProto *node : llvm::reverse(kept)) {
    if (best.size() <= kFewNames)
      break;
    // Products stay, unless the list is too long to print.
    if (hasProducts(*node) && best.size() <= kMaxNames)
      break;
    if (llvm::count_if(node->output(),
                       [&](StringRef name) { return edge.remove(name); }) > 0)
      expose(getReads(*node));
    if (!edge.empty() && edge.size() < best.size())
      best.assign(edge.begin(), edge.end());
  }
  return best;
}

bool Cutter::refuse(Location loc) {
  return llvm::any_of(subgraph.nodes, [&](const NodeProto *node) {
    return getNodeLoc(*node, loc.getContext()) == loc &&
           refused.insert(node).second;
  });
}

/// The results of unsupported nodes that the outputs need, once the graph is
/// cut there. There are none if that leaves nothing to compute.
static SmallVector<StringRef> findInputs(const Subgraph &subgraph,
                                         const Survey &found) {
  DenseSet<StringRef> needed(llvm::from_range, subgraph.outputs);
  SmallVector<StringRef> inputs;
  bool computes = false;
  for (const NodeProto *node : llvm::reverse(subgraph.nodes)) {
    for (StringRef name : llvm::reverse(node->output())) {
      if (!needed.contains(name))
        continue;
      if (found.unsupported.contains(node)) {
        inputs.insert(inputs.begin(), name);
      } else {
        needed.insert_range(getReads(*node));
        computes = true;
      }
    }
  }
  return computes ? inputs : SmallVector<StringRef>();
}

/// Names the last activations before the unsupported nodes or, if there are
/// none, the results of those nodes. An op that has a rule may yet be refused,
/// so each cut is tried, and moves before the node that fails.
static std::string suggestCut(const Subgraph &subgraph, const Survey &found,
                              TryCut tryCut, MLIRContext *context) {
  constexpr int kMaxTrials = 32;
  Location cause = UnknownLoc::get(context);
  bool hasCause = false, lacksShape = false;
  ScopedDiagnosticHandler listener(context, [&](Diagnostic &diagnostic) {
    if (std::exchange(hasCause, true))
      return;
    cause = diagnostic.getLocation();
    lacksShape = StringRef(diagnostic.str()).contains(kNoStoredShape);
  });
  Cutter cutter(subgraph, found);
  for (int trial = 0; trial < kMaxTrials; ++trial) {
    SmallVector<StringRef> outputs = cutter.findOutputs();
    if (outputs.empty() || outputs.size() > kMaxNames)
      break;
    hasCause = false;
    // What no node is to blame for, such as a missing shape, no cut avoids.
    if (succeeded(tryCut({}, outputs)) || !cutter.refuse(cause))
      return "; to take the part before them, pass" +
             formatFlags("--cut-output", outputs);
  }
  SmallVector<StringRef> inputs = findInputs(subgraph, found);
  if (inputs.empty() || inputs.size() > kMaxNames)
    return "";
  hasCause = false;
  if (succeeded(tryCut(inputs, {})))
    return "; to take the part after them, pass" +
           formatFlags("--cut-input", inputs);
  if (!lacksShape)
    return "";
  return "; the part after them starts at '" + llvm::join(inputs, "', '") +
         "', but cannot be tried without shapes that the model does not store";
}

LogicalResult importer::checkSupport(const Subgraph &subgraph, int64_t opset,
                                     TryCut tryCut, MLIRContext *context) {
  llvm::MapVector<std::pair<StringRef, StringRef>,
                  SmallVector<const NodeProto *>>
      unsupported;
  Survey found = survey(subgraph, opset);
  for (const NodeProto *node : found.unsupported)
    unsupported[{node->domain(), node->op_type()}].push_back(node);
  if (unsupported.empty())
    return success();

  std::string suggestion =
      tryCut ? suggestCut(subgraph, found, tryCut, context) : "";
  InFlightDiagnostic error = emitError(UnknownLoc::get(context));
  error << "unsupported ops in opset " << opset << ": ";
  auto listed = unsupported.getArrayRef().take_front(kMaxNames);
  llvm::interleaveComma(listed, error, [&](const auto &entry) {
    const auto &[op, nodes] = entry;
    if (!isStandardDomain(op.first))
      error << op.first << ".";
    error << op.second << " (node '"
          << getNodeLoc(*nodes.front(), context).getName().getValue() << "'";
    if (nodes.size() > 1)
      error << " and " << nodes.size() - 1 << " more";
    error << ")";
  });
  if (listed.size() < unsupported.size())
    error << " and " << unsupported.size() - listed.size() << " others";
  return error << suggestion;
}

//===- HostNodes.cpp - What a node that stays shows -----------------------===//

#include "dialects/onnx/partition/HostNodes.h"

#include "dialects/onnx/Subgraph.h"

#include "onnx/onnx_pb.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::importer;

static Extents makeOpenShape(size_t rank, Facts &facts) {
  Extents shape;
  std::generate_n(std::back_inserter(shape), rank,
                  [&] { return facts.makeOpen(); });
  return shape;
}

/// A shape with an axis for each element of `list`. Those that are positive
/// numbers above `unclear` are its sizes.
static std::optional<Extents> readShape(const Fact &list, int64_t unclear,
                                        Facts &facts) {
  if (!list.shape || list.shape->size() != 1 || list.shape->front().isOpen() ||
      std::cmp_greater(list.shape->front().number, Layout::kMaxRank))
    return std::nullopt;
  Extents shape = makeOpenShape(list.shape->front().number, facts);
  for (auto [extent, element] :
       llvm::zip(shape, list.elements.value_or(Extents())))
    if (element.number > unclear)
      extent = element;
  return shape;
}

static std::optional<Extents> findResultShape(const onnx::NodeProto &node,
                                              Facts &facts) {
  StringRef op = node.op_type();
  auto getInput = [&](int index) {
    return index < node.input_size() ? facts[node.input(index)] : Fact();
  };
  if (op == "ConstantOfShape" || op == "Reshape")
    return readShape(getInput(op == "Reshape"), 0, facts);
  if (op == "Range")
    return makeOpenShape(1, facts);
  if (op == "NonMaxSuppression")
    return Extents{facts.makeOpen(), {3}};
  if (op == "RoiAlign")
    return makeOpenShape(4, facts);

  std::optional<Extents> first = getInput(0).shape;
  if (!first)
    return std::nullopt;
  if (op == "NonZero")
    return Extents{{std::max<int64_t>(std::ssize(*first), 1)},
                   facts.makeOpen()};
  if (op == "STFT" && !first->empty())
    return Extents{first->front(), facts.makeOpen(), facts.makeOpen(), {2}};
  if (op == "Expand") {
    std::optional<Extents> shape = readShape(getInput(1), 1, facts);
    while (shape && shape->size() < first->size())
      shape->insert(shape->begin(), facts.makeOpen());
    return shape;
  }
  if (llvm::is_contained({"CumSum", "Identity", "RandomNormalLike",
                          "RandomUniformLike", "Scatter", "ScatterElements",
                          "ScatterND", "Trilu"},
                         op))
    return first;
  if (llvm::is_contained({"AveragePool", "Concat", "Conv", "ConvTranspose",
                          "GatherElements", "MaxPool", "Pad", "Resize", "Slice",
                          "Split", "Tile", "TopK", "Upsample"},
                         op))
    return makeOpenShape(first->size(), facts);
  return std::nullopt;
}

/// For an op that `findResultShape` knows. It is 0 if it is not known.
static int findResultType(const onnx::NodeProto &node, size_t result,
                          Facts &facts) {
  StringRef op = node.op_type();
  if (op == "NonZero" || op == "NonMaxSuppression" ||
      (result == 1 && op != "Split"))
    return onnx::TensorProto::INT64;
  for (const onnx::AttributeProto &attribute : node.attribute()) {
    if (attribute.name() == "dtype")
      return 0;
    if (attribute.has_t())
      return attribute.t().data_type();
  }
  if (op == "ConstantOfShape")
    return onnx::TensorProto::FLOAT;
  return node.input().empty() ? 0 : facts[node.input(0)].type;
}

void importer::inferHostResults(const onnx::NodeProto &node, Facts &facts) {
  if (!isStandardDomain(node.domain()))
    return;
  for (auto [result, name] : llvm::enumerate(node.output())) {
    std::optional<Extents> shape = findResultShape(node, facts);
    if (shape && !facts[name].type)
      facts[name].type = findResultType(node, result, facts);
    std::optional<Extents> &declared = facts[name].shape;
    if (!declared)
      declared = shape;
    else if (shape && shape->size() == declared->size())
      for (auto [own, inferred] : llvm::zip(*declared, *shape))
        own = own.isOpen() ? inferred : own;
  }
}

bool importer::magnifies(const onnx::NodeProto &node, bool isResultMagnified) {
  StringRef op = node.op_type();
  // The order of a sum of products is open anyway, and a size has no last bit.
  if (llvm::is_contained({"Conv", "ConvTranspose", "Gemm", "MatMul", "RoiAlign",
                          "Shape", "Size"},
                         op))
    return false;
  return isResultMagnified || llvm::is_contained({"ArgMax",
                                                  "ArgMin",
                                                  "Cast",
                                                  "CastLike",
                                                  "Ceil",
                                                  "Div",
                                                  "Equal",
                                                  "Floor",
                                                  "Greater",
                                                  "GreaterOrEqual",
                                                  "If",
                                                  "Less",
                                                  "LessOrEqual",
                                                  "Log",
                                                  "Loop",
                                                  "LpNormalization",
                                                  "Mod",
                                                  "NonZero",
                                                  "Pow",
                                                  "Reciprocal",
                                                  "Round",
                                                  "Scan",
                                                  "Sign",
                                                  "Sqrt",
                                                  "ThresholdedRelu",
                                                  "TopK"},
                                                 op);
}

std::optional<int64_t> importer::findNeededChannels(const onnx::NodeProto &node,
                                                    Facts &facts) {
  StringRef op = node.op_type();
  if (node.input_size() < 2 ||
      !llvm::is_contained({"BatchNormalization", "Conv", "ConvTranspose",
                           "InstanceNormalization"},
                          op))
    return std::nullopt;
  Extents weights = facts[node.input(1)].shape.value_or(Extents());
  size_t axis = op == "Conv";
  if (weights.size() <= axis || weights[axis].isOpen())
    return std::nullopt;
  Shape factors{weights[axis].number};
  for (const onnx::AttributeProto &attribute : node.attribute())
    if (op == "Conv" && attribute.name() == "group")
      factors.push_back(attribute.i());
  if (*llvm::min_element(factors) < 1 || !isWithinLimit(factors))
    return std::nullopt;
  return product(factors);
}

//===- Provider.cpp - The provider of one session -------------------------===//

#include "tools/provider/Provider.h"

#include "tools/provider/Claims.h"
#include "tools/provider/ContextNodes.h"
#include "tools/provider/ModelWriter.h"

#include <algorithm>
#include <span>

using namespace relayout::provider;
using Values = std::vector<Ort::ConstValueInfo>;

Provider::Provider(const OrtSessionOptions *options, const OrtLogger *logger)
    : OrtEp{}, settings(options), logger(logger) {
  ort_version_supported = ORT_API_VERSION;
  GetName = [](const OrtEp *) noexcept { return kName; };
  GetCapability = [](OrtEp *self, const OrtGraph *graph,
                     OrtEpGraphSupportInfo *claims) noexcept {
    return guard([&] {
      static_cast<Provider *>(self)->claim(Ort::ConstGraph(graph), claims);
    });
  };
  Compile = [](OrtEp *self, const OrtGraph **graphs, const OrtNode **fused,
               size_t count, OrtNodeComputeInfo **parts,
               OrtNode **contexts) noexcept {
    return guard([&] {
      for (size_t i = 0; i < count; ++i) {
        Ort::Node saved{nullptr};
        parts[i] = static_cast<Provider *>(self)
                       ->makePart(Ort::ConstGraph(graphs[i]),
                                  Ort::ConstNode(fused[i]), saved)
                       .release();
        if (saved)
          contexts[i] = saved.release();
      }
    });
  };
  ReleaseNodeComputeInfos = [](OrtEp *, OrtNodeComputeInfo **parts,
                               size_t count) noexcept {
    for (OrtNodeComputeInfo *part : std::span(parts, count))
      delete static_cast<Part *>(part);
  };
}

/// Whether the part may be given sizes that it refuses. The host checks only
/// those of the model's own inputs.
static bool needsFallback(const Plan &plan, Ort::ConstGraph graph) {
  Values checked = graph.GetParentNode() ? Values() : graph.GetInputs();
  return !plan.isStatic || !plan.assumptions.empty() ||
         std::ranges::any_of(plan.inputs, [&](const Plan::Input &input) {
           return std::ranges::none_of(checked, [&](Ort::ConstValueInfo own) {
             return own.GetName() == input.value &&
                    std::ranges::count(
                        own.TypeInfo().GetTensorTypeAndShapeInfo().GetShape(),
                        -1) == 0;
           });
         });
}

/// The host copies the body of any other op as it expands that op, and cannot
/// copy a part.
static bool staysInPlace(Ort::ConstGraph graph) {
  Ort::ConstNode parent = graph.GetParentNode();
  std::string op = parent ? parent.GetOperatorType() : "";
  return !parent || op == "If" || op == "Loop" || op == "Scan";
}

static void fuse(OrtEpGraphSupportInfo *claims,
                 const std::vector<const OrtNode *> &nodes, bool keepsWeights) {
  OrtNodeFusionOptions options{ORT_API_VERSION, !keepsWeights};
  Ort::ThrowOnError(Ort::GetEpApi().EpGraphSupportInfo_AddNodesToFuse(
      claims, nodes.data(), nodes.size(), &options));
}

void Provider::claim(Ort::ConstGraph graph, OrtEpGraphSupportInfo *claims) {
  claimed.clear();
  std::vector<Ort::ConstNode> nodes = graph.GetNodes();
  // What such a model has left to the host was left for a reason.
  if (std::ranges::any_of(nodes, isOwnContext)) {
    for (Ort::ConstNode node : nodes)
      if (isOwnContext(node))
        fuse(claims, {node}, /*keepsWeights=*/true);
    return;
  }
  // The host may ask again once it has placed all nodes. It saves contexts only
  // for the main graph.
  if (std::ranges::all_of(nodes, isTaken) || !staysInPlace(graph) ||
      (settings.writesContext && graph.GetParentNode()))
    return;
  for (Code &code : compileParts(graph, settings, logger)) {
    std::vector<const OrtNode *> own(code.plan.nodes.size());
    std::ranges::transform(
        code.plan.nodes, own.begin(),
        [&](int64_t number) -> const OrtNode * { return nodes.at(number); });
    code.plan.isStatic = !needsFallback(code.plan, graph);
    fuse(claims, own, /*keepsWeights=*/!code.plan.isStatic);
    std::string key = code.plan.outputs.at(0);
    claimed.emplace(key, std::move(code));
  }
}

Code Provider::takeClaimed(Ort::ConstGraph graph, Ort::ConstNode fused) {
  Code code{};
  for (Ort::ConstValueInfo output : fused.GetOutputs())
    if (auto entry = claimed.extract(output.GetName()))
      code = std::move(entry.mapped());
  if (!code.library)
    fail("node '" + fused.GetName() + "' is no part that was claimed");
  for (Ort::ConstValueInfo output : fused.GetOutputs())
    code.outputs.push_back(output.GetName());
  Values weights = graph.GetInitializers();
  for (Ort::ConstValueInfo input : fused.GetInputs())
    code.inputs.push_back(
        {input.GetName(), std::ranges::any_of(weights, [&](auto weight) {
           return weight.IsConstantInitializer() &&
                  weight.GetName() == input.GetName();
         })});
  if (!code.plan.isStatic)
    code.nodes = describeNodes(graph);
  return code;
}

/// Where `among` has each of `values`.
static std::vector<size_t> findPlaces(const Values &values,
                                      const Values &among) {
  std::map<std::string, size_t> positions;
  for (size_t position = 0; Ort::ConstValueInfo value : among)
    positions[value.GetName()] = position++;
  std::vector<size_t> places(values.size());
  std::ranges::transform(values, places.begin(), [&](auto value) {
    return positions.at(value.GetName());
  });
  return places;
}

std::unique_ptr<Part> Provider::makePart(Ort::ConstGraph graph,
                                         Ort::ConstNode fused,
                                         Ort::Node &saved) {
  Ort::ConstNode first = graph.GetNodes().front();
  bool isSaved = isOwnContext(first);
  Code code =
      isSaved ? readContext(first, graph, settings) : takeClaimed(graph, fused);
  if (settings.writesContext && !isSaved)
    saved = writeContext(code, fused, graph, settings);
  // The host may have renamed or merged the values of a saved node.
  Ort::ConstNode own = isSaved ? first : fused;
  return std::make_unique<Part>(
      std::move(code),
      Part::Places{findPlaces(own.GetInputs(), fused.GetInputs()),
                   findPlaces(own.GetOutputs(), fused.GetOutputs())},
      resources);
}

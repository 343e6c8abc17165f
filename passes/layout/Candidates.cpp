//===- Candidates.cpp - The legal layouts of each op ----------------------===//

#include "passes/layout/Candidates.h"

#include "dialects/nn/OpSupport.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using Node = LogicalGraph::Node;

/// Chains of transposes could otherwise offer every order of axes.
static constexpr size_t kMaxFollowedOptions = 12;

static void addOption(Node &node, const std::optional<Layouts> &layouts) {
  if (layouts && !llvm::is_contained(node.options, *layouts))
    node.options.push_back(*layouts);
}

static bool hasKernel(const Workload &workload) {
  return workload.kind == Workload::Kind::Conv ||
         workload.kind == Workload::Kind::ConvTranspose ||
         workload.kind == Workload::Kind::MatMul;
}

/// Offers every pairing of `layouts` for the data and the result.
static void addKernelOptions(Node &node, const Workload &workload,
                             ArrayRef<Layout> layouts, const Target &target,
                             const std::optional<Layout> &requestedKernel,
                             ArrayRef<Layout> onlyForData = {}) {
  std::vector<Shape> shapes = getLogicalShapes(node.op);
  Layout currentKernel = getOperandLayout(node.op, 1);
  auto add = [&](const Layout &data, const Layout &kernel,
                 const Layout &result) {
    std::optional<Layout> fitted = kernel.fitTo(shapes[1]);
    if (!fitted || !allowsDoubleBlocks(node.op, {data, *fitted, result}) ||
        !node.op.supportsLayouts({data, *fitted, result}))
      return false;
    addOption(node, Layouts{data, *fitted, result});
    return true;
  };
  std::optional<Layout> kernel;
  if (currentKernel.notation() == Layout::Notation::GroupedKernel)
    kernel = currentKernel;
  if (requestedKernel && workload.kind != Workload::Kind::MatMul &&
      kernel.has_value() ==
          (requestedKernel->notation() == Layout::Notation::GroupedKernel))
    kernel = requestedKernel->withRank(currentKernel.rank());

  for (const Layout &dataPattern :
       llvm::concat<const Layout>(layouts, onlyForData)) {
    for (const Layout &resultPattern : layouts) {
      std::optional<Layout> data = dataPattern.fitTo(shapes[0]);
      std::optional<Layout> result = resultPattern.fitTo(shapes[2]);
      if (!data || !result || (kernel && add(*data, *kernel, *result)))
        continue;
      for (const Layout &proposed :
           target.kernelLayouts(workload, *data, *result))
        add(*data, proposed, *result);
    }
  }
}

static void addOptions(Node &node, const Workload &workload,
                       ArrayRef<Layout> layouts, const Target &target,
                       const LayoutRequest &request) {
  if (hasKernel(workload))
    return addKernelOptions(node, workload, layouts, target, request.kernel);
  // The two ends differ only for an op that renames or removes axes.
  for (size_t position : {workload.shapes.size() - 1, size_t{0}})
    for (const Layout &layout : layouts)
      if (auto fitted = layout.fitTo(getLogicalShapes(node.op)[position]);
          fitted && !layout.hasDoubleBlocks())
        addOption(node, node.op.inferLayouts(position, *fitted));
}

static Layouts getPlainLayouts(const Workload &workload) {
  Layouts layouts;
  for (const Shape &shape : workload.shapes)
    layouts.push_back(Layout::plain(std::ssize(shape)));
  return layouts;
}

/// Returns whether the node may also take its neighbours' layouts.
static bool addOwnOptions(Node &node, const Target &target,
                          const LayoutRequest &request,
                          const Decisions &decisions) {
  Workload workload = node.op.getWorkload();
  int rank = getResultLayout(node.op).rank();
  std::optional<Layout> asked;
  auto pin = node.op->getAttrOfType<LayoutAttr>(kPinAttr);
  if (std::optional<Layout> pattern = pin ? pin.getValue() : request.data)
    asked = pattern->withRank(rank);
  if (asked)
    addOptions(node, workload, *asked, target, request);

  bool mustObey = pin || (request.data && !workload.window.empty());
  if (mustObey && !node.options.empty())
    return false;
  if (pin)
    emitWarning(node.op.getLoc())
        << "nn.pin is ignored, as '" << node.op->getName()
        << "' cannot work in " << pin.getValue().name();
  if (mustObey)
    decisions.declined(node.op.getLoc(),
                       "it cannot work in the layout asked for");
  if (!mustObey && request.data)
    addOptions(node, workload, Layout::plain(rank), target, request);
  else if (hasKernel(workload))
    addKernelOptions(node, workload, target.dataLayouts(rank), target,
                     request.kernel, target.inputLayouts(workload));
  else
    addOptions(node, workload, target.dataLayouts(rank), target, request);

  Layouts plain = getPlainLayouts(workload);
  if ((!hasKernel(workload) || node.options.empty()) &&
      node.op.supportsLayouts(plain))
    addOption(node, plain);
  if (node.options.empty())
    addOption(node, node.op.getLayouts());
  return !hasKernel(workload);
}

/// The layouts of `node` if the one at `position` is `layout`.
static std::optional<Layouts> follow(Node &node, unsigned position,
                                     const Layout &layout) {
  if (layout.hasDoubleBlocks())
    return std::nullopt;
  return node.op ? node.op.inferLayouts(position, layout) : Layouts{layout};
}

void relayout::findCandidates(LogicalGraph &graph, const Target &target,
                              const LayoutRequest &request,
                              const Decisions &decisions) {
  SmallVector<bool> follows;
  for (Node &node : graph.nodes) {
    follows.push_back(!node.op ||
                      addOwnOptions(node, target, request, decisions));
    if (!node.op)
      addOption(node, Layouts{Layout::plain(node.junction.layout.rank())});
  }

  // Offer each op what its neighbours have, which carries a layout through ops
  // that rename axes.
  auto spread = [&](const LogicalGraph::End &from,
                    const LogicalGraph::End &to) {
    if (!to.node || !follows[*to.node])
      return;
    Node &node = graph.nodes[*to.node];
    for (size_t option = 0; option < graph.countOptions(from) &&
                            node.options.size() < kMaxFollowedOptions;
         ++option) {
      const Layout &layout = graph.getLayout(from, option);
      if (llvm::none_of(node.options, [&](const Layouts &layouts) {
            return layouts[to.position] == layout;
          }))
        addOption(node, follow(node, to.position, layout));
    }
  };
  // Values flow against the order of the program through loops and calls.
  bool hasJunctions = !graph.nodes.empty() && !graph.nodes.front().op;
  for (int round = 0; round <= static_cast<int>(hasJunctions); ++round) {
    // A constant is stored in the layout that was chosen last time.
    for (const LogicalGraph::Edge &edge : graph.edges)
      if (!edge.isConstant)
        spread(edge.from, edge.to);
    for (const LogicalGraph::Edge &edge : llvm::reverse(graph.edges))
      spread(edge.to, edge.from);
  }
}

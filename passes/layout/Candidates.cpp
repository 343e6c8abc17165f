//===- Candidates.cpp - The layouts to consider for each op ---------------===//
//
// An op is offered, in each place where it might run:
//
// 1. The layout that a pin or the pass's options ask for. If it must obey and
//    can, that is all.
// 2. The layouts that the target requires and proposes, and the plain ones.
// 3. The layouts of its neighbours, unless it has a kernel.
//
// `Constraints` decides which of these become options.
//
//===----------------------------------------------------------------------===//

#include "passes/layout/Planning.h"

#include "dialects/nn/OpSupport.h"
#include "passes/layout/Constraints.h"
#include "passes/support/Costs.h"

#include "mlir/IR/Threading.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using Node = LogicalGraph::Node;

/// Chains of transposes could otherwise offer every order of axes.
static constexpr size_t kMaxFollowedOptions = 12;

namespace {
/// Proposes layouts for one op in one place, and notes those that are dropped.
class Proposer {
public:
  Proposer(Node &node, const Target &target, const LayoutRequest &request,
           Place place)
      : constraints(node, target, place), node(node), target(target),
        request(request) {}

  /// Offers each of `patterns` for the op's data and result.
  void propose(ArrayRef<Layout> patterns, ArrayRef<Layout> onlyForData = {});
  void proposeForTarget(bool onlyPlain);
  /// Offers `layout` at `position`, as a neighbour has it there.
  void follow(unsigned position, const Layout &layout);

  const Constraints &getConstraints() const { return constraints; }
  /// `text`, with the place before it if there is a choice of places.
  std::string inPlace(const Twine &text) const;
  void reportDropped(const Decisions &decisions) const;

private:
  void proposeKernels(const Layout &data, const Layout &result);
  bool proposeKernel(const Layout &data, const Layout &kernel,
                     const Layout &result, bool isForeign);
  /// A failure that `isTelling` replaces an earlier one as the reason.
  void note(const std::string &proposal, const absl::Status &status,
            bool isTelling = false);

  Constraints constraints;
  Node &node;
  const Target &target;
  const LayoutRequest &request;
  /// For each proposal: success if some option has it, or else why none has.
  std::vector<std::pair<std::string, absl::Status>> outcomes;
};
} // namespace

void Proposer::note(const std::string &proposal, const absl::Status &status,
                    bool isTelling) {
  auto known = llvm::find_if(
      outcomes, [&](const auto &outcome) { return outcome.first == proposal; });
  if (known == outcomes.end())
    outcomes.emplace_back(proposal, status);
  else if (status.ok() || (isTelling && !known->second.ok()))
    known->second = status;
}

std::string Proposer::inPlace(const Twine &text) const {
  if (!target.hasDevice())
    return text.str();
  return ("on the " + Twine(toString(constraints.getWorkload().place)) + ", " +
          text)
      .str();
}

void Proposer::reportDropped(const Decisions &decisions) const {
  for (const auto &[proposal, status] : outcomes)
    if (!status.ok())
      decisions.declined(node.op.getLoc(), inPlace("drops " + proposal + ": " +
                                                   messageOf(status)));
}

bool Proposer::proposeKernel(const Layout &data, const Layout &kernel,
                             const Layout &result, bool isForeign) {
  absl::Status status =
      constraints.offerPatterns({data, kernel, result}, isForeign);
  // Where the data and the result differ, either may be to blame.
  for (const std::string &proposal :
       {data.name(), result.name(), "the kernel layout " + kernel.name()})
    note(proposal, status, /*isTelling=*/data == result);
  return status.ok();
}

void Proposer::proposeKernels(const Layout &data, const Layout &result) {
  const Workload &workload = constraints.getWorkload();
  const std::optional<Layout> &required = constraints.getRequired()[1];
  if (request.kernel && workload.kind != Workload::Kind::MatMul) {
    bool isGrouped = hasGroupAxis(*request.kernel);
    Layout kernel =
        request.kernel->withRank(std::ssize(workload.shapes[1]) + isGrouped)
            .value_or(*request.kernel);
    if (isGrouped && workload.groups == 1)
      note("the kernel layout " + kernel.name(),
           invalid("the convolution has no groups"));
    else if (proposeKernel(data, kernel, result, /*isForeign=*/true))
      return;
  }

  std::vector<Shape> shapes = getLogicalShapes(node.op);
  std::optional<Layout> fittedData = data.fitTo(shapes[0]),
                        fittedResult = result.fitTo(shapes[2]);
  if (!fittedData || !fittedResult)
    return note(
        (fittedData ? result : data).name(),
        constraints.offerPatterns(
            {data, Layout::plain(std::ssize(workload.shapes[1])), result}));
  std::vector<Layout> kernels =
      target.kernelLayouts(workload, *fittedData, *fittedResult);
  if (required)
    kernels.insert(kernels.begin(), *required);
  for (const Layout &kernel : kernels)
    proposeKernel(data, kernel, result, /*isForeign=*/false);
  if (kernels.empty() && data == result)
    note(data.name(), invalid("the target proposes no kernel layout for it"));
}

void Proposer::propose(ArrayRef<Layout> patterns,
                       ArrayRef<Layout> onlyForData) {
  if (constraints.hasKernel()) {
    for (const Layout &data : llvm::concat<const Layout>(patterns, onlyForData))
      for (const Layout &result : patterns)
        proposeKernels(data, result);
    return;
  }
  // The two ends differ only for an op that renames or removes axes.
  for (size_t position : {constraints.getRequired().size() - 1, size_t{0}})
    for (const Layout &pattern : patterns)
      note(pattern.name(), constraints.offerInferred(position, pattern));
}

void Proposer::proposeForTarget(bool onlyPlain) {
  const Workload &workload = constraints.getWorkload();
  ArrayRef<std::optional<Layout>> required = constraints.getRequired();
  int rank = getResultLayout(node.op).rank();
  std::vector<Layout> patterns =
      onlyPlain ? std::vector{Layout::plain(rank)} : target.dataLayouts(rank);
  std::vector<Layout> onlyForData;
  if (constraints.hasKernel()) {
    if (!onlyPlain)
      onlyForData = target.inputLayouts(workload);
    for (const std::optional<Layout> &layout : {required[0], required[2]})
      if (layout && !llvm::is_contained(patterns, *layout))
        patterns.push_back(*layout);
  } else {
    for (auto [position, layout] : llvm::enumerate(required))
      if (layout)
        note(layout->name(), constraints.offerInferred(position, *layout));
  }
  propose(patterns, onlyForData);

  // Failing all else, an op is plain where it is free, or stays as it is.
  Layouts plain;
  for (auto [shape, layout] : llvm::zip(workload.shapes, required))
    plain.push_back(layout.value_or(Layout::plain(std::ssize(shape))));
  if (!constraints.hasKernel() || constraints.getOptions().empty())
    std::ignore = constraints.offerPatterns(plain);
  if (constraints.getOptions().empty() || node.hasRigidTensors)
    std::ignore = constraints.offer(node.op.getLayouts(), /*isForeign=*/true);
}

void Proposer::follow(unsigned position, const Layout &layout) {
  auto options = constraints.getOptions();
  if (llvm::range_size(options) < kMaxFollowedOptions &&
      llvm::none_of(options, [&](const LogicalGraph::Option &option) {
        return option.layouts[position] == layout;
      }))
    std::ignore = constraints.offerInferred(position, layout);
}

/// Why the op cannot run in the places of `proposers`.
static std::string listRefusals(ArrayRef<Proposer> proposers) {
  std::vector<std::string> reasons;
  for (const Proposer &proposer : proposers)
    for (const std::string &reason : proposer.getConstraints().getRefusals())
      reasons.push_back(proposer.inPlace(reason));
  return llvm::join(reasons, "; ");
}

/// Returns whether the node may also take its neighbours' layouts.
static bool addOwnOptions(Node &node, MutableArrayRef<Proposer> proposers,
                          const LayoutRequest &request,
                          const Decisions &decisions) {
  auto pin = node.op->getAttrOfType<LayoutAttr>(kPinAttr);
  std::optional<Layout> asked = pin ? pin.getValue() : request.data;
  if (asked)
    asked = asked->withRank(getResultLayout(node.op).rank());
  if (asked)
    for (Proposer &proposer : proposers)
      proposer.propose(*asked);

  const Constraints &constraints = proposers[0].getConstraints();
  bool mustObey = pin || (request.data && !node.hasRigidTensors &&
                          !constraints.getWorkload().window.empty());
  if (mustObey && !node.options.empty())
    return false;
  if (std::string refusals = listRefusals(proposers); pin)
    emitWarning(node.op.getLoc())
        << "nn.pin is ignored, as '" << node.op->getName()
        << "' cannot work in " << pin.getValue().name()
        << (refusals.empty() ? "" : ": " + refusals);
  if (mustObey)
    decisions.declined(node.op.getLoc(),
                       "it cannot work in the layout asked for");
  for (Proposer &proposer : proposers)
    proposer.proposeForTarget(/*onlyPlain=*/!mustObey && request.data);
  return !constraints.hasKernel();
}

static void offerToJunction(Node &node, const Layout &layout) {
  if (!node.hasRigidTensors && !layout.hasDoubleBlocks() &&
      node.options.size() < kMaxFollowedOptions &&
      llvm::none_of(node.options, [&](const LogicalGraph::Option &option) {
        return option.layouts[0] == layout;
      }))
    node.options.push_back({{layout}});
}

/// Offers each op what its neighbours have, which carries a layout through ops
/// that rename axes.
static void spreadLayouts(LogicalGraph &graph,
                          ArrayRef<MutableArrayRef<Proposer>> followers) {
  auto spread = [&](const LogicalGraph::End &from,
                    const LogicalGraph::End &to) {
    if (!to.node)
      return;
    Node &node = graph.nodes[*to.node];
    for (size_t option = 0; option < graph.countOptions(from); ++option) {
      Layout layout = graph.getForm(from, option).layout;
      for (Proposer &proposer : followers[*to.node])
        proposer.follow(to.position, layout);
      if (!node.op)
        offerToJunction(node, layout);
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

LogicalResult relayout::findCandidates(LogicalGraph &graph,
                                       const Target &target,
                                       const LayoutRequest &request,
                                       const Decisions &decisions) {
  // For each node, one for each place.
  std::vector<std::vector<Proposer>> proposers(graph.nodes.size());
  SmallVector<MutableArrayRef<Proposer>> followers(graph.nodes.size());
  for (auto [node, own] : llvm::zip_equal(graph.nodes, proposers)) {
    if (!node.op) {
      const Layout &layout = node.junction.layout;
      node.options.push_back(
          {{node.hasRigidTensors ? layout : Layout::plain(layout.rank())}});
      continue;
    }
    for (Place place : getPlaces(target))
      own.emplace_back(node, target, request, place);
  }
  auto offer = [&](size_t i) {
    if (addOwnOptions(graph.nodes[i], proposers[i], request, decisions))
      followers[i] = proposers[i];
  };
  // Pricing is slow. Only what was asked for gives remarks, which keep their
  // order.
  SmallVector<size_t> unasked;
  for (auto [i, node] : llvm::enumerate(graph.nodes)) {
    if (node.op && (request.data || node.op->hasAttr(kPinAttr)))
      offer(i);
    else if (node.op)
      unasked.push_back(i);
  }
  if (!unasked.empty())
    parallelForEach(graph.nodes[unasked[0]].op.getContext(), unasked, offer);
  spreadLayouts(graph, followers);

  LogicalResult result = success();
  for (auto [node, own] : llvm::zip_equal(graph.nodes, proposers)) {
    for (const Proposer &proposer : own)
      proposer.reportDropped(decisions);
    if (node.options.empty())
      result = emitError(node.op.getLoc())
               << "'" << node.op->getName() << "' cannot run on target '"
               << target.name() << "' in any layout: " << listRefusals(own);
  }
  return result;
}

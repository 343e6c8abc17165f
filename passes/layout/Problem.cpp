//===- Problem.cpp - The layouts of a graph as a PBQP ---------------------===//
//
// Each op is a node, with a cost for each legal set of layouts. A value with
// one user is an edge, whose cost is what it adds to the producer's store to
// write the layout that the user reads. A value with several users gets a node
// of its own, for the layout in which it is stored:
//
//   conv ---store--- value ---copy--- conv
//                          ---copy--- pool
//
// So users that agree pay for one store between them, and only one that differs
// pays for a copy.
//
//===----------------------------------------------------------------------===//

#include "passes/layout/Problem.h"

#include "dialects/nn/OpSupport.h"
#include "lib/solver/Pbqp.h"

#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// How often the ops of `region` run for each call of their function.
static double countRuns(Region *region) {
  constexpr double kTypicalTrips = 8;
  double runs = 1;
  for (Operation *op = region->getParentOp(); op; op = op->getParentOp()) {
    if (auto loop = dyn_cast<LoopLikeOpInterface>(op)) {
      std::optional<APInt> trips = loop.getStaticTripCount();
      runs *= trips ? std::max(trips->roundToDouble(/*isSigned=*/false), 1.0)
                    : kTypicalTrips;
    }
  }
  return runs;
}

static Pbqp::Costs priceOptions(LogicalGraph::Node node, const Target &target,
                                const LayoutRequest &request) {
  // This makes ops follow a requested layout, unless that adds a transform.
  constexpr double kDisfavour = 2;
  // An op in blocks has been planned before, and may have been tuned since. It
  // keeps its layouts unless others are clearly better.
  constexpr double kFavour = 0.8;
  // Equal options go to the earlier one, and not to how a sum was rounded.
  constexpr double kOrder = 1e-6;
  if (!node.op)
    return Pbqp::Costs(node.options.size());
  Workload workload = node.op.getWorkload();
  double runs = countRuns(node.op->getParentRegion());
  Pbqp::Costs costs;
  for (Layouts &layouts : node.options) {
    const Layout &result = layouts.back();
    std::optional<Layout> asked =
        request.data ? request.data->withRank(result.rank()) : std::nullopt;
    bool strays = asked && asked->dims() != result.dims();
    bool isPlanned = !asked && layouts == node.op.getLayouts() &&
                     llvm::any_of(layouts, [](const Layout &layout) {
                       return layout.physicalRank() > layout.rank();
                     });
    // A target knows no group axis, and the kernel has no choice then.
    if (layouts.size() > 1 &&
        layouts[1].rank() != std::ssize(workload.shapes[1]))
      layouts[1] = Layout::plain(std::ssize(workload.shapes[1]));
    costs.push_back(runs * target.cost(workload, layouts) *
                        (strays ? kDisfavour : 1) * (isPlanned ? kFavour : 1) +
                    kOrder * static_cast<double>(costs.size()));
  }
  return costs;
}

namespace {
/// One end of an edge of the problem: a node, or something that is fixed.
struct Side {
  std::optional<size_t> node;
  /// For each option.
  SmallVector<Layout> layouts;
};
} // namespace

static Side getSide(const LogicalGraph &graph, const LogicalGraph::End &end) {
  Side side{end.node, {}};
  for (size_t option = 0; option < graph.countOptions(end); ++option)
    side.layouts.push_back(graph.getLayout(end, option));
  return side;
}

static void
connect(Pbqp &problem, const Side &from, const Side &to,
        function_ref<double(const Layout &, const Layout &)> price) {
  // Among plans of equal cost, this picks the one with the fewest transforms.
  constexpr double kTieBreak = 1e-3;
  Pbqp::Matrix costs(from.layouts.size());
  for (auto [i, row, source] : llvm::enumerate(costs, from.layouts)) {
    for (auto [j, wanted] : llvm::enumerate(to.layouts)) {
      row.push_back(source == wanted ? 0 : kTieBreak + price(source, wanted));
      if (from.node && !to.node)
        problem.addNodeCost(*from.node, i, row.back());
      if (to.node && !from.node)
        problem.addNodeCost(*to.node, j, row.back());
    }
  }
  if (from.node && to.node)
    problem.addEdge(*from.node, *to.node, costs);
}

/// Whether `value` comes from an op that writes it, and so can write any
/// layout.
static bool isWrittenByProducer(Value value) {
  auto op = value.getDefiningOp<LayoutOpInterface>();
  return op && isNNOp(op) &&
         !isa<SliceOp, PadOp, DynamicSliceOp, DynamicPadOp>(*op) &&
         op.getWorkload().kind != Workload::Kind::View;
}

/// Adds the costs of handing one value to its `uses`.
static void addUses(Pbqp &problem, const LogicalGraph &graph,
                    ArrayRef<const LogicalGraph::Edge *> uses,
                    const Target &target) {
  Value source = uses[0]->source;
  Shape shape = uses[0]->shape;
  // A transform is made where its source is.
  double runs = countRuns(source.getParentRegion());
  bool isWritten = isWrittenByProducer(source);
  auto memoize = [&](auto price) {
    return [&, price,
            known = SmallVector<std::tuple<Layout, Layout, double>, 0>()](
               const Layout &from, const Layout &to) mutable {
      for (const auto &[a, b, cost] : known)
        if (a == from && b == to)
          return cost;
      return std::get<double>(known.emplace_back(
          from, to, runs * (target.*price)(shape, from, to)));
    };
  };
  auto copy = memoize(&Target::transformCost);
  auto store = memoize(isWritten ? &Target::storeCost : &Target::transformCost);

  Side producer = getSide(graph, uses[0]->from);
  if (uses.size() == 1)
    return connect(problem, producer, getSide(graph, uses[0]->to), store);
  Side stored;
  auto offer = [&](const Side &side) {
    for (const Layout &layout : side.layouts)
      if (!llvm::is_contained(stored.layouts, layout))
        stored.layouts.push_back(layout);
  };
  offer(producer);
  for (const LogicalGraph::Edge *use : uses)
    offer(getSide(graph, use->to));
  stored.node = problem.addNode(Pbqp::Costs(stored.layouts.size()));
  connect(problem, producer, stored, store);
  for (const LogicalGraph::Edge *use : uses)
    connect(problem, stored, getSide(graph, use->to), copy);
}

std::vector<size_t> relayout::chooseLayouts(const LogicalGraph &graph,
                                            const Target &target,
                                            const LayoutRequest &request) {
  Pbqp problem;
  for (const LogicalGraph::Node &node : graph.nodes)
    problem.addNode(priceOptions(node, target, request));
  llvm::MapVector<std::pair<Value, Attribute>,
                  SmallVector<const LogicalGraph::Edge *>>
      uses;
  for (const LogicalGraph::Edge &edge : graph.edges) {
    // A junction that hands a value to itself needs no transform.
    if (edge.isConstant || (edge.from.node && edge.from.node == edge.to.node))
      continue;
    // Users may each read a value that no op describes in a layout of their
    // own.
    uses[{edge.source, LayoutAttr::get(edge.source.getContext(),
                                       graph.getLayout(edge.from, 0))}]
        .push_back(&edge);
  }
  for (const auto &entry : uses)
    addUses(problem, graph, entry.second, target);
  Pbqp::Solution solution = problem.solve();
  solution.resize(graph.nodes.size());
  return solution;
}

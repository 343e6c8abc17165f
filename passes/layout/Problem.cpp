//===- Problem.cpp - The layouts of a graph as a PBQP ---------------------===//
//
// Each op is a node, with a cost for each legal place and set of layouts. A
// value with one user is an edge, whose cost is what it adds to the producer's
// store to write the layout that the user reads. A value with several users
// gets a node of its own, for the layout in which it is stored:
//
//   conv ---store--- value ---copy--- conv
//                          ---copy--- pool
//
// So users that agree pay for one store between them, and only one that differs
// pays for a copy. A value may also be stored in both places, for the price of
// one crossing.
//
//===----------------------------------------------------------------------===//

#include "passes/layout/Planning.h"

#include "dialects/nn/Attributes.h"
#include "dialects/nn/OpSupport.h"
#include "lib/solver/Pbqp.h"
#include "passes/layout/Route.h"

#include "mlir/Interfaces/LoopLikeInterface.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using Form = LogicalGraph::Form;

static constexpr double kInfinity = std::numeric_limits<double>::infinity();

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

static Pbqp::Costs priceOptions(LogicalGraph::Node node,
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
  // Rare work follows its neighbours, and still takes the best weights for
  // them.
  constexpr double kRareRuns = 1e-3;
  double runs = countRuns(node.op->getParentRegion()) *
                (node.op->hasAttr(kRareAttr) ? kRareRuns : 1);
  Pbqp::Costs costs;
  for (const LogicalGraph::Option &option : node.options) {
    const Layouts &layouts = option.layouts;
    const Layout &result = layouts.back();
    std::optional<Layout> asked =
        request.data ? request.data->withRank(result.rank()) : std::nullopt;
    bool strays = asked && asked->dims() != result.dims();
    bool isPlanned = !asked && layouts == node.op.getLayouts() &&
                     llvm::any_of(layouts, [](const Layout &layout) {
                       return layout.physicalRank() > layout.rank();
                     });
    costs.push_back(runs * option.cost * (strays ? kDisfavour : 1) *
                        (isPlanned ? kFavour : 1) +
                    kOrder * static_cast<double>(costs.size()));
  }
  return costs;
}

namespace {
/// One end of an edge of the problem: a node, or something that is fixed.
struct Side {
  std::optional<size_t> node;
  /// For each option.
  SmallVector<Form> forms;
};
} // namespace

static Side getSide(const LogicalGraph &graph, const LogicalGraph::End &end) {
  Side side{end.node, {}};
  for (size_t option = 0; option < graph.countOptions(end); ++option)
    side.forms.push_back(graph.getForm(end, option));
  return side;
}

/// `price` takes an option of each side.
static Pbqp::Matrix tabulate(const Side &from, const Side &to,
                             function_ref<double(size_t, size_t)> price) {
  Pbqp::Matrix costs(from.forms.size());
  for (auto [i, row] : llvm::enumerate(costs))
    for (size_t j = 0; j < to.forms.size(); ++j)
      row.push_back(price(i, j));
  return costs;
}

static void connect(Pbqp &problem, const Side &from, const Side &to,
                    const Pbqp::Matrix &costs) {
  if (from.node && to.node)
    return problem.addEdge(*from.node, *to.node, costs);
  for (auto [i, row] : llvm::enumerate(costs))
    for (auto [j, cost] : llvm::enumerate(row))
      if (from.node || to.node)
        problem.addNodeCost(from.node ? *from.node : *to.node, i + j, cost);
}

/// Adds `penalty` for each pair of options between which `use` has no route.
static void penalizeDeadEnds(Pbqp &problem, const LogicalGraph &graph,
                             const LogicalGraph::Edge &use, Router &router,
                             double penalty) {
  Side from = getSide(graph, use.from), to = getSide(graph, use.to);
  bool hasDeadEnds = false;
  Pbqp::Matrix costs = tabulate(from, to, [&](size_t i, size_t j) {
    if (std::isfinite(router.findFromProducer(from.forms[i], to.forms[j]).cost))
      return 0.0;
    hasDeadEnds = true;
    return penalty;
  });
  if (hasDeadEnds)
    connect(problem, from, to, costs);
}

/// Adds the costs of handing one value to its `uses`.
static void addUses(Pbqp &problem, const LogicalGraph &graph,
                    ArrayRef<const LogicalGraph::Edge *> uses,
                    const Target &target) {
  // Among plans of equal cost, this picks the one with the fewest transforms.
  constexpr double kTieBreak = 1e-3;
  // A transform is made where its source is.
  Value source = uses[0]->source;
  double runs = countRuns(source.getParentRegion());
  Router router(*uses[0], target);
  auto store = [&](const Form &from, const Form &to) {
    return from == to
               ? 0
               : kTieBreak + runs * router.findFromProducer(from, to).cost;
  };
  auto copy = [&](const Form &from, const Form &to) {
    return from == to ? 0
                      : kTieBreak + runs * router.findFromMemory(from, to).cost;
  };

  Side producer = getSide(graph, uses[0]->from);
  SmallVector<Side> users;
  for (const LogicalGraph::Edge *use : uses)
    users.push_back(getSide(graph, use->to));
  if (users.size() == 1)
    return connect(problem, producer, users[0],
                   tabulate(producer, users[0], [&](size_t i, size_t j) {
                     return store(producer.forms[i], users[0].forms[j]);
                   }));

  Side stored;
  for (const Side &side : llvm::concat<const Side>(ArrayRef(producer), users))
    for (const Form &form : side.forms)
      if (!llvm::is_contained(stored.forms, form))
        stored.forms.push_back(form);
  // In the options from here on, the value stays in the producer's place too.
  size_t firstInBoth = stored.forms.size();
  if (target.hasDevice())
    stored.forms.append(SmallVector<Form>(stored.forms));
  stored.node = problem.addNode(Pbqp::Costs(stored.forms.size()));
  connect(problem, producer, stored,
          tabulate(producer, stored, [&](size_t i, size_t j) {
            const Form &from = producer.forms[i], &to = stored.forms[j];
            return j >= firstInBoth && from.place == to.place ? kInfinity
                                                              : store(from, to);
          }));
  for (const Side &user : users)
    connect(problem, stored, user,
            tabulate(stored, user, [&](size_t i, size_t j) {
              Form from = stored.forms[i];
              if (i >= firstInBoth)
                from.place = user.forms[j].place;
              return copy(from, user.forms[j]);
            }));
  // The transforms that are really made all start from the producer.
  for (const LogicalGraph::Edge *use : uses)
    penalizeDeadEnds(problem, graph, *use, router, kInfinity);
}

/// Whether `edge` may need a transform or a crossing while the program runs. A
/// junction that hands a value to itself needs none.
static bool needsRoute(const LogicalGraph::Edge &edge) {
  return !edge.isConstant &&
         !(edge.from.node && edge.from.node == edge.to.node);
}

/// Reports the uses that have no route in the plan with the fewest such.
static LogicalResult reportDeadEnds(const LogicalGraph &graph,
                                    const Target &target) {
  Pbqp problem;
  for (const LogicalGraph::Node &node : graph.nodes)
    problem.addNode(Pbqp::Costs(node.options.size()));
  auto edges = llvm::make_filter_range(graph.edges, needsRoute);
  for (const LogicalGraph::Edge &edge : edges) {
    Router router(edge, target);
    penalizeDeadEnds(problem, graph, edge, router, /*penalty=*/1);
  }
  Pbqp::Solution nearest = problem.solve();

  auto describe = [&](const Form &form) {
    return form.layout.name() +
           (target.hasDevice() ? std::string(" on the ") + toString(form.place)
                               : "");
  };
  for (const LogicalGraph::Edge &edge : edges) {
    Form from = graph.getForm(edge.from, nearest),
         to = graph.getForm(edge.to, nearest);
    Router router(edge, target);
    if (std::isfinite(router.findFromProducer(from, to).cost))
      continue;
    Operation *user = edge.use->getOwner();
    return emitError(user->getLoc())
           << "there is no plan for target '" << target.name() << "': '"
           << user->getName() << "' needs operand #"
           << edge.use->getOperandNumber() << " in " << describe(to)
           << ", but it comes in " << describe(from) << ", and "
           << router.explain(from, to);
  }
  return emitError(graph.edges.front().source.getLoc())
         << "the search found no plan for target '" << target.name()
         << "' that avoids every transform and crossing of infinite cost";
}

FailureOr<std::vector<size_t>>
relayout::chooseLayouts(const LogicalGraph &graph, const Target &target,
                        const LayoutRequest &request) {
  Pbqp problem;
  for (const LogicalGraph::Node &node : graph.nodes)
    problem.addNode(priceOptions(node, request));
  llvm::MapVector<std::pair<Value, Attribute>,
                  SmallVector<const LogicalGraph::Edge *>>
      uses;
  // Users may each read a value that no op describes in a layout of their own.
  for (const LogicalGraph::Edge &edge : graph.edges)
    if (needsRoute(edge))
      uses[{edge.source, LayoutAttr::get(edge.source.getContext(),
                                         graph.getForm(edge.from, 0).layout)}]
          .push_back(&edge);
  for (const auto &entry : uses)
    addUses(problem, graph, entry.second, target);
  Pbqp::Solution solution = problem.solve();
  if (!std::isfinite(problem.costOf(solution)))
    return reportDeadEnds(graph, target);
  solution.resize(graph.nodes.size());
  return solution;
}

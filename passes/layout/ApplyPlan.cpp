//===- ApplyPlan.cpp - Rewriting a graph for its chosen layouts -----------===//

#include "passes/layout/Planning.h"

#include "dialects/nn/Attributes.h"
#include "dialects/nn/GraphBuilder.h"
#include "passes/layout/Route.h"
#include "passes/support/Evaluator.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using Node = LogicalGraph::Node;
using Option = LogicalGraph::Option;

/// Ops on constants run nowhere, as they are folded.
static void setPlace(Operation *op, Place place, const Target &target) {
  if (target.hasDevice() &&
      !(isNNOp(op) && llvm::all_of(op->getOperands(), isConstant)))
    op->setDiscardableAttr(kPlaceAttr, PlaceAttr::get(op->getContext(), place));
  else
    op->removeDiscardableAttr(kPlaceAttr);
}

static bool changesLayouts(Node &node, const Layouts &layouts) {
  return node.op ? layouts != node.op.getLayouts()
                 : layouts[0] != node.junction.layout;
}

static void explainLayouts(Node &node, const Layouts &layouts,
                           const Decisions &decisions) {
  if (!node.op) {
    Operation *owner = node.junction.operands.front()->getOwner();
    return decisions.made(owner->getLoc(), owner->getName().getStringRef() +
                                               " hands on " +
                                               layouts[0].name());
  }
  auto names = llvm::map_to_vector(layouts, [](const Layout &layout) {
    return layout.rank() ? layout.name() : "a scalar";
  });
  decisions.made(node.op.getLoc(),
                 llvm::formatv("{0} reads {1:$[, ]} and writes {2}",
                               node.op->getName().getStringRef(),
                               llvm::make_range(names.begin(), names.end() - 1),
                               names.back()));
}

static void setLayouts(LogicalGraph &graph, ArrayRef<size_t> plan,
                       const Decisions &decisions) {
  SmallVector<std::pair<Node *, const Layouts *>> changes;
  for (auto [node, chosen] : llvm::zip_equal(graph.nodes, plan)) {
    const Layouts &layouts = node.options[chosen].layouts;
    if (!changesLayouts(node, layouts))
      continue;
    explainLayouts(node, layouts, decisions);
    changes.emplace_back(&node, &layouts);
  }
  // Users go first, so that each op still has its old operands.
  for (auto [node, layouts] : llvm::reverse(changes)) {
    if (node->op)
      node->op.setLayouts(*layouts);
    else
      node->junction.setLayout(layouts->front());
  }
}

static void explainPlace(Node &node, Place place, const Decisions &decisions) {
  bool hadChoice = llvm::any_of(
      node.options, [&](const Option &other) { return other.place != place; });
  decisions.made(node.op.getLoc(),
                 llvm::formatv("{0} runs on the {1}{2}",
                               node.op->getName().getStringRef(),
                               toString(place),
                               hadChoice ? " in the cheapest plan"
                                         : ", and can run nowhere else"));
}

/// Where the transform of each edge would run.
static SmallVector<Place> placeTransforms(const LogicalGraph &graph,
                                          ArrayRef<size_t> plan,
                                          const Target &target) {
  return llvm::map_to_vector(graph.edges, [&](const LogicalGraph::Edge &edge) {
    if (!target.hasDevice() || edge.isConstant)
      return Place::Host;
    return Router(edge, target)
        .findFromProducer(graph.getForm(edge.from, plan),
                          graph.getForm(edge.to, plan))
        .place;
  });
}

/// Gives each use its value in the chosen layout. Returns the new transforms.
static SmallVector<Value> connectUses(const LogicalGraph &graph,
                                      ArrayRef<size_t> plan,
                                      ArrayRef<Place> places,
                                      const Target &target) {
  // Users that want the same layout of a value share one transform.
  DenseMap<std::tuple<Value, Attribute, Place>, Value> transformed;
  SmallVector<Value> made;
  for (auto [edge, place] : llvm::zip_equal(graph.edges, places)) {
    LogicalGraph::Form from = graph.getForm(edge.from, plan),
                       to = graph.getForm(edge.to, plan);
    if (from.layout == to.layout) {
      edge.use->set(edge.source);
      continue;
    }
    Layouts layouts{from.layout.withNotation(to.layout.notation()), to.layout};
    MLIRContext *context = edge.source.getContext();
    Value &result =
        transformed[{edge.source, makeLayoutsAttr(context, layouts), place}];
    if (!result) {
      OpBuilder builder(context);
      builder.setInsertionPointAfterValue(edge.source);
      Location loc =
          edge.to.node ? edge.use->getOwner()->getLoc() : edge.source.getLoc();
      result = made.emplace_back(
          GraphBuilder(builder, loc)
              .transform(edge.source, layouts[0], layouts[1]));
      setPlace(result.getDefiningOp(), place, target);
    }
    edge.use->set(result);
  }
  return made;
}

/// Adds or removes the group axis of a kernel, which has arrived plain.
static void regroupKernel(ConvOp op, const Option &option,
                          const Target &target) {
  const Layout &layout = option.layouts[1];
  Shape shape = getShape(op.getKernel());
  if (hasGroupAxis(layout)) {
    shape = addGroupAxis(shape, op.getGroups());
  } else {
    shape[1] *= shape[0];
    shape.erase(shape.begin());
  }
  OpBuilder builder(op.getContext());
  builder.setInsertionPointAfterValue(op.getKernel());
  // A second run would put the transforms of arguments first, so this one does.
  while (isa<LayoutTransformOp>(*builder.getInsertionPoint()))
    builder.setInsertionPointAfter(&*builder.getInsertionPoint());
  GraphBuilder graph(builder, op.getLoc());
  Value reshaped = graph.reshape(op.getKernel(), shape);
  Value kernel = graph.transform(
      reshaped, Layout::plain(layout.rank(), layout.notation()), layout);
  for (Value value : {reshaped, kernel})
    setPlace(value.getDefiningOp(), option.place, target);
  op.getKernelMutable().set(kernel);
}

void relayout::applyPlan(LogicalGraph &graph, ArrayRef<size_t> plan,
                         const Target &target, const Decisions &decisions) {
  SmallVector<Place> places = placeTransforms(graph, plan, target);
  setLayouts(graph, plan, decisions);
  SmallVector<Value> made = connectUses(graph, plan, places, target);
  for (auto [node, chosen] : llvm::zip_equal(graph.nodes, plan)) {
    if (!node.op)
      continue;
    const Option &option = node.options[chosen];
    if (option.kernelBeforeReshape)
      regroupKernel(cast<ConvOp>(*node.op), option, target);
    setPlace(node.op, option.place, target);
    if (target.hasDevice())
      explainPlace(node, option.place, decisions);
  }
  for (LayoutTransformOp stale : llvm::reverse(graph.transforms))
    if (stale->use_empty())
      stale->erase();

  for (Value result : made) {
    auto transform = result.getDefiningOp<LayoutTransformOp>();
    if (!isConstant(result))
      decisions.made(transform.getLoc(),
                     llvm::formatv("transforms {0} to {1}: {2}",
                                   getOperandLayout(transform).name(),
                                   getResultLayout(transform).name(),
                                   explainTransform(transform)));
  }
}

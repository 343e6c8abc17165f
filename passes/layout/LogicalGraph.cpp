//===- LogicalGraph.cpp - The graph without its layout transforms ---------===//

#include "passes/layout/LogicalGraph.h"

#include "dialects/nn/Constants.h"
#include "dialects/nn/OpSupport.h"
#include "passes/support/Decisions.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

LogicalGraph::LogicalGraph(Operation *root) {
  DenseMap<Operation *, size_t> nodeOf;
  DenseSet<Value> constants;
  auto isConstant = [&](Value value) {
    return constants.contains(value) || getConstantAttr(value);
  };

  auto addEdge = [&](OpOperand &use, End to, Layout layout) {
    Value source = use.get();
    while (auto transform = source.getDefiningOp<LayoutTransformOp>()) {
      source = transform.getInput();
      layout = getOperandLayout(transform);
    }
    End from{.fixed = layout};
    if (auto found = nodeOf.find(source.getDefiningOp());
        found != nodeOf.end()) {
      from.node = found->second;
      from.position = found->first->getNumOperands() +
                      cast<OpResult>(source).getResultNumber();
    }
    edges.push_back({source, &use, std::move(from), std::move(to),
                     *layout.logicalShape(getShape(source)),
                     isConstant(source)});
  };

  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    bool givesConstant =
        isNNOp(op) && llvm::all_of(op->getOperands(), isConstant);
    if (givesConstant)
      constants.insert(op->getResult(0));
    if (auto transform = dyn_cast<LayoutTransformOp>(op))
      return transforms.push_back(transform);

    auto layoutOp = dyn_cast<LayoutOpInterface>(op);
    if (!layoutOp || givesConstant) {
      for (OpOperand &use : op->getOpOperands())
        if (std::optional<Layout> layout = getProducedLayout(use.get()))
          addEdge(use, {.fixed = *layout}, *layout);
      return;
    }
    for (auto [use, layout] :
         llvm::zip(op->getOpOperands(), layoutOp.getLayouts()))
      addEdge(use, {nodes.size(), use.getOperandNumber()}, layout);
    nodeOf[op] = nodes.size();
    nodes.push_back({layoutOp, {}});
  });
}

std::string relayout::explainTransform(LayoutTransformOp op) {
  if (llvm::any_of(op->getUsers(), [](Operation *user) {
        return user->hasTrait<OpTrait::ReturnLike>();
      }))
    return "graph output";
  Operation *producer = op.getInput().getDefiningOp();
  auto describe = [](Operation *other) {
    return other->getName().getStringRef().str() + " (" +
           getNodeName(other->getLoc()) + ")";
  };
  if (op->use_empty())
    return "unused";
  Operation *user = *op->user_begin();
  for (Operation *neighbour : {producer, user})
    if (isa_and_present<TransposeOp>(neighbour))
      return describe(neighbour) + " reorders the axes";
  if (!producer)
    return "graph input";
  auto canWorkIn = [](Operation *other, unsigned position,
                      const Layout &layout) {
    auto layoutOp = dyn_cast<LayoutOpInterface>(other);
    if (!layoutOp)
      return false;
    Layouts layouts = layoutOp.getLayouts();
    layouts[position] = layout;
    return layoutOp.inferLayouts(position, layout) ||
           layoutOp.supportsLayouts(layouts);
  };
  Layout from = getOperandLayout(op), to = getResultLayout(op);
  if (!canWorkIn(user, op->use_begin()->getOperandNumber(), from))
    return describe(user) + " cannot read " + from.name();
  if (!canWorkIn(producer, producer->getNumOperands(), to))
    return describe(producer) + " cannot write " + to.name();
  return describe(user) + " works in " + to.name() + " in the cheapest plan";
}

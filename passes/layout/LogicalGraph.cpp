//===- LogicalGraph.cpp - The graph without its layout transforms ---------===//

#include "passes/layout/LogicalGraph.h"

#include "dialects/nn/Constants.h"
#include "dialects/nn/OpSupport.h"
#include "dialects/nn/TypicalShapes.h"
#include "passes/support/Decisions.h"

#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

LogicalGraph::LogicalGraph(Operation *root) {
  DenseMap<Operation *, size_t> nodeOf;
  DenseSet<Value> constants;
  auto isConstant = [&](Value value) {
    return constants.contains(value) || getConstantAttr(value);
  };

  DenseMap<Value, size_t> junctionOfValue;
  DenseMap<OpOperand *, size_t> junctionOfOperand;
  for (Junction &junction : findJunctions(root)) {
    for (Value value : junction.values)
      junctionOfValue[value] = nodes.size();
    for (OpOperand *operand : junction.operands)
      junctionOfOperand[operand] = nodes.size();
    nodes.push_back({nullptr, std::move(junction), {}});
  }
  auto getCurrentLayout = [&](Value value) {
    auto found = junctionOfValue.find(value);
    return found == junctionOfValue.end()
               ? getProducedLayout(value)
               : nodes[found->second].junction.layout;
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
    if (auto found = junctionOfValue.find(source);
        found != junctionOfValue.end())
      from.node = found->second;
    edges.push_back({source, &use, std::move(from), std::move(to),
                     *layout.logicalShape(getTypicalShape(source)),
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
      for (OpOperand &use : op->getOpOperands()) {
        if (auto found = junctionOfOperand.find(&use);
            found != junctionOfOperand.end())
          addEdge(use, {found->second}, nodes[found->second].junction.layout);
        else if (std::optional<Layout> layout = getCurrentLayout(use.get()))
          addEdge(use, {.fixed = *layout}, *layout);
      }
      return;
    }
    for (auto [use, layout] :
         llvm::zip(op->getOpOperands(), layoutOp.getLayouts()))
      addEdge(use, {nodes.size(), use.getOperandNumber()}, layout);
    nodeOf[op] = nodes.size();
    nodes.push_back({layoutOp, {}, {}});
  });
}

std::string relayout::explainTransform(LayoutTransformOp op) {
  if (llvm::any_of(op->getUsers(), [](Operation *user) {
        return user->hasTrait<OpTrait::ReturnLike>() &&
               !isa<RegionBranchOpInterface>(user->getParentOp());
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
    return isa<FunctionOpInterface>(
               op.getInput().getParentRegion()->getParentOp())
               ? "graph input"
               : "a loop carries it in " + getOperandLayout(op).name();
  for (Operation *neighbour : {producer, user})
    if (isa<RegionBranchOpInterface, RegionBranchTerminatorOpInterface,
            CallOpInterface>(neighbour))
      return "it crosses " + describe(neighbour) + " in the cheapest layout";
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

//===- LogicalGraph.cpp - The graph without its layout transforms ---------===//

#include "passes/layout/LogicalGraph.h"

#include "dialects/nn/Constants.h"
#include "dialects/nn/OpSupport.h"
#include "dialects/nn/TypicalShapes.h"
#include "passes/support/Decisions.h"

#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

static bool hasEncoding(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type && type.getEncoding();
}

/// Whether an nn op could have a tensor of this shape.
static bool isOrdinary(const Shape &shape) {
  return shape.size() <= Layout::kMaxRank && !llvm::is_contained(shape, 0) &&
         isWithinLimit(shape);
}

/// Why `nn.layout_transform` cannot take `value`, which is in `layout`.
static std::optional<std::string> findRigidity(Value value,
                                               const Layout &layout) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type)
    return std::nullopt;
  Shape shape = *layout.logicalShape(getShape(value));
  if (!getElementType(type))
    return llvm::formatv("holds {0}, which no transform takes",
                         type.getElementType());
  if (!isOrdinary(shape))
    return "has the shape " + toString(shape) + ", which no transform takes";
  return std::nullopt;
}

/// Whether a target can price `op`, and the layouts that it reports agree with
/// its types and with the producers of its operands. For nn ops, the verifier
/// has seen to that.
static bool canBePlanned(LayoutOpInterface op) {
  if (isNNOp(op))
    return true;
  Layouts layouts = op.getLayouts();
  auto agrees = [&](OpOperand &use) {
    const Layout &own = layouts[use.getOperandNumber()];
    return getProducedLayout(use.get()).value_or(own) == own;
  };
  if (describesTypes(op, layouts) && llvm::all_of(op->getOpOperands(), agrees))
    return !layouts.empty() && llvm::all_of(getLogicalShapes(op), isOrdinary);
  emitWarning(op.getLoc()) << "'" << op->getName()
                           << "' keeps its layouts, as those that it reports "
                              "are not those of its operands and results";
  return false;
}

/// Notes the tensors of `node` that cannot be transformed. An encoding may
/// describe the dimensions, so a tensor with one keeps its layout, unless an nn
/// op only reads it. One of another type may change if both its ends do.
static void noteRigidTensors(LogicalGraph::Node &node) {
  if (!node.op) {
    Value value = node.junction.values.front();
    node.hasRigidTensors =
        hasEncoding(value) || findRigidity(value, node.junction.layout);
    return;
  }
  Layouts layouts = node.op.getLayouts();
  node.kept.resize(layouts.size());
  if (isNNOp(node.op))
    return;
  for (auto [position, layout, kept] : llvm::enumerate(layouts, node.kept)) {
    Value value = getValueAt(node.op, position);
    if (hasEncoding(value))
      kept = {layout, "has an encoding, and so keeps its layout"};
    node.hasRigidTensors |= kept || findRigidity(value, layout);
  }
}

/// Such a tensor also keeps its layout if its other end is fixed.
static void keepFixedEnds(LogicalGraph &graph) {
  for (const LogicalGraph::Edge &edge : graph.edges)
    for (auto [own, other] :
         {std::tie(edge.from, edge.to), std::tie(edge.to, edge.from)})
      if (edge.rigidity && own.node && graph.nodes[*own.node].op && !other.node)
        graph.nodes[*own.node].kept[own.position] = {other.fixed,
                                                     *edge.rigidity};
}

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
    nodes.push_back({nullptr, std::move(junction)});
  }
  auto getCurrentLayout = [&](Value value) {
    auto found = junctionOfValue.find(value);
    return found == junctionOfValue.end()
               ? getProducedLayout(value)
               : nodes[found->second].junction.layout;
  };

  auto addEdge = [&](OpOperand &use, End to, Layout layout) {
    Value source = use.get();
    if (!isa<RankedTensorType>(source.getType()))
      return;
    while (auto transform = source.getDefiningOp<LayoutTransformOp>()) {
      // It drops the encoding, which another dialect's op must not get back.
      if (hasEncoding(transform.getInput()) && !isNNOp(use.getOwner()))
        break;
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
    std::optional<std::string> rigidity = findRigidity(source, layout);
    edges.push_back({source, &use, std::move(from), std::move(to),
                     *layout.logicalShape(getTypicalShape(source)),
                     isConstant(source) && !rigidity, rigidity});
  };

  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    bool givesConstant =
        isNNOp(op) && llvm::all_of(op->getOperands(), isConstant);
    if (givesConstant)
      constants.insert(op->getResult(0));
    if (auto transform = dyn_cast<LayoutTransformOp>(op))
      return transforms.push_back(transform);

    auto layoutOp = dyn_cast<LayoutOpInterface>(op);
    if (!layoutOp || givesConstant || !canBePlanned(layoutOp)) {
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
    nodes.push_back({layoutOp, {}});
  });
  llvm::for_each(nodes, noteRigidTensors);
  keepFixedEnds(*this);
}

LogicalGraph::Form LogicalGraph::getForm(const End &end, size_t option) const {
  if (!end.node)
    return {end.fixed};
  const Option &chosen = nodes[*end.node].options[option];
  if (end.position == 1 && chosen.kernelBeforeReshape)
    return {*chosen.kernelBeforeReshape, chosen.place};
  return {chosen.layouts[end.position], chosen.place};
}

std::string relayout::describePosition(Operation *op, unsigned position) {
  unsigned operands = op->getNumOperands();
  return position < operands ? "operand #" + std::to_string(position)
                             : "result #" + std::to_string(position - operands);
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
    if (!layoutOp || !describesTypes(other, layoutOp.getLayouts()))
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

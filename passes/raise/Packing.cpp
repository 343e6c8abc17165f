//===- Packing.cpp - A layout, spelled out in plain ops -------------------===//

#include "passes/raise/Packing.h"

#include "relayout/passes/Passes.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Interfaces/CallInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace relayout {
#define GEN_PASS_DEF_EXPOSELAYOUTSPASS
#include "relayout/passes/Passes.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

//===----------------------------------------------------------------------===//
// Packing and unpacking
//===----------------------------------------------------------------------===//

namespace {
/// The order in which a tensor's axes are split into blocks. Dynamic axes come
/// first, as a reshape can keep only those that stay at their places.
struct Splitting {
  Splitting(const Layout &layout, const Shape &logical);

  /// The logical axes in that order, and the physical dimensions that they
  /// give.
  Shape axes, dims;
};
} // namespace

Splitting::Splitting(const Layout &layout, const Shape &logical) {
  for (bool isDynamic : {true, false}) {
    for (int axis = 0; axis < layout.rank(); ++axis) {
      if ((logical[axis] == kDynamic) != isDynamic)
        continue;
      axes.push_back(axis);
      dims.push_back(layout.outerDim(axis));
      for (std::optional<int> inner :
           {layout.innerDim(axis), layout.secondInnerDim(axis)})
        if (inner)
          dims.push_back(*inner);
    }
  }
}

Shape relayout::invert(ArrayRef<int64_t> permutation) {
  return ArrayRef(invertPermutationVector(permutation));
}

static Shape permute(const Shape &shape, const Shape &permutation) {
  return ArrayRef(applyPermutation<int64_t>(shape, permutation));
}

Value relayout::buildPack(GraphBuilder &graph, Value logical,
                          const Layout &layout, double fill) {
  Shape shape = getShape(logical), pads(2 * shape.size());
  for (int axis = 0; axis < layout.rank(); ++axis)
    pads[shape.size() + axis] = layout.padding(axis);
  Value value =
      layout.hasPadding() ? graph.create<PadOp>(logical, pads, fill) : logical;
  Splitting order(layout, shape);
  value = graph.reshape(graph.transpose(value, order.axes),
                        permute(layout.physicalShape(shape), order.dims));
  return graph.transpose(value, invert(order.dims));
}

Value relayout::buildUnpack(GraphBuilder &graph, Value physical,
                            const Layout &layout) {
  Shape shape = *layout.logicalShape(getShape(physical)), padded = shape;
  for (int axis = 0; axis < layout.rank(); ++axis)
    padded[axis] += layout.padding(axis);
  Splitting order(layout, shape);
  Value value = graph.reshape(graph.transpose(physical, order.dims),
                              permute(padded, order.axes));
  value = graph.transpose(value, invert(order.axes));
  for (int axis = 0; axis < layout.rank(); ++axis)
    if (layout.padding(axis))
      value = graph.slice(value, axis, 0, shape[axis]);
  return value;
}

//===----------------------------------------------------------------------===//
// The edges of other dialects' ops
//===----------------------------------------------------------------------===//

static std::optional<Layout> getReadLayout(OpOperand &use) {
  auto user = dyn_cast<LayoutOpInterface>(use.getOwner());
  if (!user)
    return std::nullopt;
  return user.getLayouts()[use.getOperandNumber()];
}

static bool isHidden(const std::optional<Layout> &layout) {
  return layout && !layout->isPlain();
}

bool relayout::hidesLayout(OpOperand &use) {
  auto type = dyn_cast<RankedTensorType>(use.get().getType());
  if (!type || !isModelType(type) || type.getRank() > Layout::kMaxRank ||
      getConstantAttr(use.get()))
    return false;
  std::optional<Layout> produced = getProducedLayout(use.get()),
                        read = getReadLayout(use);
  return produced != read && (isHidden(produced) || isHidden(read));
}

void relayout::exposeLayout(RewriterBase &rewriter, OpOperand &use) {
  OpBuilder::InsertionGuard guard(rewriter);
  Value value = use.get();
  if (std::optional<Layout> from = getProducedLayout(value); isHidden(from)) {
    rewriter.setInsertionPointAfterValue(value);
    GraphBuilder graph(rewriter, value.getLoc());
    value = buildPack(
        graph, graph.transform(value, *from, Layout::plain(from->rank())),
        *from);
  }
  if (std::optional<Layout> to = getReadLayout(use); isHidden(to)) {
    rewriter.setInsertionPoint(use.getOwner());
    GraphBuilder graph(rewriter, use.getOwner()->getLoc());
    value = graph.transform(buildUnpack(graph, value, *to),
                            Layout::plain(to->rank()), *to);
  }
  rewriter.modifyOpInPlace(use.getOwner(), [&] { use.set(value); });
}

static void exposeIf(Operation *root, function_ref<bool(OpOperand &)> accepts) {
  SmallVector<OpOperand *> uses;
  root->walk([&](Operation *op) {
    for (OpOperand &use : op->getOpOperands())
      if (op != root && hidesLayout(use) && accepts(use))
        uses.push_back(&use);
  });
  IRRewriter rewriter(root->getContext());
  for (OpOperand *use : uses)
    exposeLayout(rewriter, *use);
}

/// Whether `use` reads an argument of a function, or gives it a result.
static bool isInSignature(OpOperand &use) {
  Operation *user = use.getOwner();
  if (user->hasTrait<OpTrait::ReturnLike>())
    return isa<FunctionOpInterface>(user->getParentOp());
  auto argument = dyn_cast<BlockArgument>(use.get());
  return argument && argument.getOwner()->isEntryBlock() &&
         isa<FunctionOpInterface>(argument.getOwner()->getParentOp());
}

void relayout::exposeLayouts(Operation *root) {
  // A signature meets no other op unless its function is inlined.
  bool hasCalls =
      root->walk([](CallOpInterface) { return WalkResult::interrupt(); })
          .wasInterrupted();
  exposeIf(root,
           [&](OpOperand &use) { return hasCalls || !isInSignature(use); });
}

void relayout::reconcileLayouts(Operation *root) {
  exposeIf(root, [](OpOperand &use) {
    return getProducedLayout(use.get()) && getReadLayout(use);
  });
}

namespace {
struct ExposeLayoutsPass
    : relayout::impl::ExposeLayoutsPassBase<ExposeLayoutsPass> {
protected:
  void runOnOperation() override { exposeLayouts(getOperation()); }
};
} // namespace

//===- AlterOpLayout.cpp - Choosing and applying layouts ------------------===//

#include "dialects/nn/GraphBuilder.h"
#include "dialects/nn/TypicalShapes.h"
#include "passes/layout/Planning.h"
#include "passes/support/Costs.h"
#include "passes/support/Evaluator.h"
#include "passes/support/ProgramOrder.h"

#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

namespace relayout {
#define GEN_PASS_DEF_ALTEROPLAYOUTPASS
#include "relayout/passes/Passes.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// Gives broadcast operands the result's rank, which a layout needs to apply.
static void alignRanks(Operation *root) {
  root->walk([](Operation *op) {
    if (!isNNOp(op) || !op->hasTrait<nn::Elementwise>() || !hasPlainLayouts(op))
      return;
    OpBuilder builder(op);
    size_t rank = getResultShape(op).size();
    for (OpOperand &use : op->getOpOperands()) {
      Shape shape = getShape(use.get());
      if (rank > kFirstSpatialAxis && !shape.empty() &&
          llvm::count(shape, kDynamic) <= 1)
        use.set(GraphBuilder(builder, op->getLoc()).alignRank(use.get(), rank));
    }
  });
}

/// Takes out of each loop the nn ops that do not change in it, so that their
/// transforms are made once too.
static void hoistInvariants(Operation *root) {
  root->walk([](LoopLikeOpInterface loop) {
    if (loop->hasTrait<OpTrait::IsIsolatedFromAbove>())
      return;
    moveLoopInvariantCode(
        loop.getLoopRegions(),
        [&](Value value, Region *) {
          return loop.isDefinedOutsideOfLoop(value);
        },
        [](Operation *op, Region *) {
          return isNNOp(op) || (op->hasTrait<OpTrait::ConstantLike>() &&
                                llvm::any_of(op->getUsers(), isNNOp));
        },
        [&](Operation *op, Region *) { loop.moveOutOfLoop(op); });
  });
}

static absl::Status parseRequest(const std::string &text, bool isKernel,
                                 std::optional<Layout> &request) {
  if (text.empty())
    return absl::OkStatus();
  absl::StatusOr<Layout> layout = Layout::parse(text);
  if (!layout.ok())
    return layout.status();
  if ((layout->notation() != Layout::Notation::Data) != isKernel)
    return invalid("'", text, "' is not a ", isKernel ? "kernel" : "data",
                   " layout");
  request = *layout;
  return absl::OkStatus();
}

/// Warns if there are windows, but none has `asked` at `position`.
static void warnIfUnused(Operation *root, const LogicalGraph &graph,
                         StringRef option, const std::optional<Layout> &asked,
                         unsigned position) {
  bool hasWindow = false;
  for (LogicalGraph::Node node : graph.nodes) {
    if (!asked || !node.op || node.op->hasAttr(kPinAttr) ||
        position >= node.op->getNumOperands() ||
        node.op.getWorkload().window.empty())
      continue;
    hasWindow = true;
    Layout own = getOperandLayout(node.op, position);
    if (std::optional<Layout> fitted = asked->withRank(own.rank());
        fitted && fitted->dims() == own.dims() &&
        hasGroupAxis(*fitted) == hasGroupAxis(own))
      return;
  }
  if (hasWindow)
    emitWarning(root->getLoc())
        << option << "=" << asked->name()
        << " is ignored, as no convolution here can work in that layout";
}

namespace {
struct AlterOpLayoutPass
    : relayout::impl::AlterOpLayoutPassBase<AlterOpLayoutPass> {
  using Base::Base;

protected:
  void runOnOperation() override {
    Operation *root = getOperation();
    std::shared_ptr<const Target> machine = findTarget(root, target);
    if (!machine)
      return signalPassFailure();
    LayoutRequest request;
    absl::Status status =
        parseRequest(layout, /*isKernel=*/false, request.data);
    status.Update(
        parseRequest(kernelLayout, /*isKernel=*/true, request.kernel));
    if (!status.ok()) {
      emitError(root->getLoc(), messageOf(status));
      return signalPassFailure();
    }

    ProgramOrderScope ordered(root);
    alignRanks(root);
    hoistInvariants(root);
    Decisions decisions(getArgument());
    TypicalShapesScope typical(getOperation());
    LogicalGraph graph(root);
    if (failed(findCandidates(graph, *machine, request, decisions)))
      return signalPassFailure();
    FailureOr<std::vector<size_t>> plan =
        chooseLayouts(graph, *machine, request);
    if (failed(plan))
      return signalPassFailure();
    applyPlan(graph, *plan, *machine, decisions);
    warnIfUnused(root, graph, "layout", request.data, /*position=*/0);
    warnIfUnused(root, graph, "kernel-layout", request.kernel, /*position=*/1);
    if (foldWeights && failed(foldConstants(root)))
      signalPassFailure();
  }
};
} // namespace

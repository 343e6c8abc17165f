//===- UnfoldConv.cpp - Convolutions as matrix products -------------------===//

#include "dialects/nn/Attributes.h"
#include "passes/linalg/Lowering.h"
#include "passes/support/Costs.h"
#include "passes/support/Decisions.h"
#include "relayout/passes/Passes.h"

#include "llvm/Support/FormatVariadic.h"

namespace relayout {
#define GEN_PASS_DEF_UNFOLDCONVPASS
#include "relayout/passes/Passes.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// The cost of the product, and of copying the windows unless they are the
/// data as it is.
static double estimateUnfolded(const Target &target, const Workload &conv) {
  const Shape &data = conv.shapes[0], &kernel = conv.shapes[1],
              &result = conv.shapes[2];
  int64_t rows = product(result) / result[kChannelAxis];
  int64_t depth = product(kernel) / kernel[0];
  int64_t columns = kernel[0] / conv.groups;
  Shape windows{conv.groups, rows, depth};
  double cost =
      getLeastCost(target, {.kind = Workload::Kind::MatMul,
                            .shapes = {windows,
                                       {conv.groups, depth, columns},
                                       {conv.groups, rows, columns}},
                            .types = conv.types,
                            .name = MatMulOp::getOperationName().str()});
  if (conv.groups > 1 || product(windows) != product(data))
    cost += getLeastCost(target, {.shapes = {windows, windows},
                                  .types = {conv.types[0], conv.types[0]},
                                  .name = GatherOp::getOperationName().str()});
  return cost;
}

/// Whether the elementwise ops after `conv` fork, as a swish does, and join
/// just before a reduction. IREE fuses the join with the reduction and both
/// branches with the product, and cannot compile a packed product with two
/// results.
static bool forksIntoReduction(ConvOp conv) {
  llvm::SetVector<Operation *> epilogue;
  epilogue.insert(conv);
  for (size_t next = 0; next < epilogue.size(); ++next)
    for (Operation *user : epilogue[next]->getUsers())
      if (user->hasTrait<nn::Elementwise>())
        epilogue.insert(user);
  return llvm::any_of(epilogue, [&](Operation *op) {
    llvm::SmallDenseSet<Value> branches;
    for (Value operand : op->getOperands())
      if (epilogue.contains(operand.getDefiningOp()))
        branches.insert(operand);
    return branches.size() > 1 &&
           llvm::any_of(op->getUsers(), llvm::IsaPred<ReduceOp, PoolOp>);
  });
}

namespace {
struct UnfoldConvPass : relayout::impl::UnfoldConvPassBase<UnfoldConvPass> {
  using Base::Base;

protected:
  void runOnOperation() override {
    std::shared_ptr<const Target> machine = findTarget(getOperation(), target);
    if (!machine)
      return signalPassFailure();
    bool isAllowed = always || machine->allows(Algorithm::Unfold);
    Decisions decisions(getArgument());
    // A mark that was made for another target goes.
    getOperation()->walk([&](ConvOp op) {
      if (isAllowed && gains(op, *machine, decisions))
        op->setDiscardableAttr(kUnfoldAttr, UnitAttr::get(&getContext()));
      else
        op->removeDiscardableAttr(kUnfoldAttr);
    });
  }

private:
  bool gains(ConvOp op, const Target &machine,
             const Decisions &decisions) const {
    auto decline = [&](const Twine &why) {
      decisions.declined(op.getLoc(), why);
      return false;
    };
    if (!canUnfold(op))
      return decline("its sizes are not static, or its windows too large");
    if (!always && forksIntoReduction(op))
      return decline("its activation forks and is then reduced, which IREE "
                     "cannot compile after a matrix product");
    Workload conv = op.getWorkload();
    double unfolded = estimateUnfolded(machine, conv),
           direct = getLeastCost(machine, conv);
    std::string costs =
        llvm::formatv("a matrix product costs {0:f0} against {1:f0} directly",
                      unfolded, direct);
    if (!always && unfolded >= direct)
      return decline(costs);
    decisions.made(op.getLoc(), costs);
    return true;
  }
};
} // namespace

//===- CheaperForms.cpp - Elementwise ops as kernels want them ------------===//

#include "passes/linalg/CheaperForms.h"

#include "passes/support/PlainBuilder.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

/// Mish's gate takes one exponential in place of three functions:
///
///   tanh(softplus(x))  =  n / (n + 2)      for e = exp(x) and n = e (e + 2)
static void joinGate(TanhOp op, SoftplusOp inner) {
  // From here on it rounds to 1, and `n` is still finite.
  constexpr double kEnd = 20;
  IRRewriter rewriter(op);
  PlainBuilder graph(rewriter, op);
  Value x = graph.read(inner, 0), two = graph.splat(x, 2);
  Value isLarge = graph.compare(Predicate::Greater, x, kEnd);
  Value e = graph.create<ExpOp>(
      graph.create<SelectOp>(isLarge, graph.splat(x, kEnd), x));
  Value n = graph.mul(e, graph.add(e, two));
  graph.replace(graph.div(n, graph.add(n, two)));
  inner.erase();
}

/// The square of `x - mean` that only a variance reads, if the difference has
/// other users too.
static MulOp findSquareOfVariance(SubOp op) {
  if (getShape(op.getRhs()) == getShape(op) ||
      !op.getRhs().getDefiningOp<ReduceOp>() ||
      !op->getResult(0).hasNUsesOrMore(3))
    return nullptr;
  for (Operation *user : op->getUsers())
    if (auto square = dyn_cast<MulOp>(user);
        square && square.getLhs() == square.getRhs() && square->hasOneUse() &&
        isa<ReduceOp>(*square->user_begin()))
      return square;
  return nullptr;
}

void relayout::useCheaperForms(Operation *root,
                               function_ref<bool(Operation *)> isKept,
                               const Decisions &decisions) {
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) {
    if (isa<SubOp, TanhOp>(op) && !isKept(op))
      ops.push_back(op);
  });
  for (Operation *op : ops) {
    if (auto difference = dyn_cast<SubOp>(op)) {
      // Each of the two then joins its reader, and neither is stored.
      if (MulOp square = findSquareOfVariance(difference)) {
        Value own = OpBuilder(square).clone(*op)->getResult(0);
        square->setOperands({own, own});
      }
      continue;
    }
    auto inner = op->getOperand(0).getDefiningOp<SoftplusOp>();
    if (inner && inner->hasOneUse() && !isKept(inner) &&
        inner.getType().getElementType().isF32()) {
      decisions.made(op->getLoc(), "takes tanh of softplus by one exponential");
      joinGate(cast<TanhOp>(op), inner);
    }
  }
}

//===- WidenBytes.cpp - Storing the factors of a product in 16 bits -------===//

#include "dialects/nn/Attributes.h"
#include "dialects/nn/TypicalShapes.h"
#include "passes/support/Costs.h"
#include "passes/support/Evaluator.h"
#include "passes/support/Expand.h"
#include "passes/support/ProgramOrder.h"

#include "llvm/Support/FormatVariadic.h"

namespace relayout {
#define GEN_PASS_DEF_WIDENBYTESPASS
#include "relayout/passes/Passes.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

static bool isCandidate(LayoutOpInterface op) {
  return isa<ConvOp, MatMulOp>(*op) && !op->hasAttr(kRareAttr) &&
         hasPlainLayouts(op) &&
         op.getWorkload().multiplies(ElementType::U8, ElementType::I8) &&
         !isConstant(op->getOperand(0)) && isConstant(op->getOperand(1));
}

/// `bytes` in 16 bits. A pad stays next to its reader, which then takes it as a
/// bound. All products of one value share what is made.
static Value widen(Value bytes, Location loc, DenseMap<Value, Value> &known) {
  if (Value wide = known.lookup(bytes))
    return wide;
  auto pad = bytes.getDefiningOp<PadOp>();
  Value inner = pad && hasPlainLayouts(pad) && !isConstant(bytes)
                    ? widen(pad.getInput(), loc, known)
                    : nullptr;
  OpBuilder builder(loc.getContext());
  builder.setInsertionPointAfterValue(bytes);
  GraphBuilder graph(builder, loc);
  if (inner)
    return known[bytes] = graph.create<PadOp>(
               inner, pad.getPads(), roundTo(ElementType::U8, pad.getValue()));
  return known[bytes] = graph.castTo(bytes, builder.getI16Type());
}

namespace {
struct WidenBytesPass : relayout::impl::WidenBytesPassBase<WidenBytesPass> {
  using Base::Base;

protected:
  void runOnOperation() override {
    Operation *root = getOperation();
    std::shared_ptr<const Target> machine = findTarget(root, target);
    if (!machine)
      return signalPassFailure();
    SmallVector<LayoutOpInterface> products;
    root->walk([&](LayoutOpInterface op) {
      if (isCandidate(op))
        products.push_back(op);
    });
    if (products.empty())
      return markAllAnalysesPreserved();

    ProgramOrderScope ordered(root);
    Decisions decisions(getArgument());
    {
      TypicalShapesScope typical(root);
      llvm::erase_if(products, [&](LayoutOpInterface op) {
        return !gains(op, *machine, decisions);
      });
    }
    DenseMap<Value, Value> known;
    for (LayoutOpInterface op : products) {
      for (OpOperand &factor : op->getOpOperands()) {
        Value bytes = factor.get();
        factor.set(widen(bytes, op.getLoc(), known));
      }
    }
    SmallVector<Operation *> pads;
    for (Value bytes : llvm::make_first_range(known))
      if (bytes.use_empty())
        pads.push_back(bytes.getDefiningOp());
    for (Operation *pad : pads)
      pad->erase();
  }

private:
  static bool gains(LayoutOpInterface op, const Target &machine,
                    const Decisions &decisions) {
    // This stands for storing the data at twice its size.
    constexpr double kMargin = 1.1;
    Workload product = op.getWorkload();
    double narrow = getLeastCost(machine, product);
    product.types[0] = product.types[1] = ElementType::I16;
    double wide = getLeastCost(machine, product);
    std::string costs = llvm::formatv(
        "16 bits cost {0:f0} against {1:f0} in bytes", wide, narrow);
    bool isFaster = wide * kMargin < narrow;
    if (isFaster)
      decisions.made(op.getLoc(), costs);
    else
      decisions.declined(op.getLoc(), costs);
    return isFaster;
  }
};
} // namespace

//===- PackBytes.cpp - Multiplying bytes a word at a time -----------------===//

#include "lib/cpu/Words.h"
#include "passes/cpu/ByteWeights.h"
#include "passes/cpu/CpuSchedules.h"
#include "passes/kernel/Functions.h"
#include "passes/support/Decisions.h"
#include "relayout/passes/X86.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace relayout {
#define GEN_PASS_DEF_PACKBYTESPASS
#include "relayout/passes/X86.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

/// Makes `load` read a word in place of a byte.
static void widen(LoadOp load, StageOp stage, int64_t depth) {
  ImplicitLocOpBuilder b(stage.getLoc(), stage);
  Value bytes = load.getSource();
  int64_t count = countElements(bytes);
  SmallVector<Value, 1> open;
  if (count == kDynamic)
    open.push_back(
        arith::DivUIOp::create(b, b.createOrFold<memref::DimOp>(bytes, 0),
                               arith::ConstantIndexOp::create(b, depth)));
  IntegerType word = b.getIntegerType(8 * depth);
  load.getSourceMutable().assign(memref::ViewOp::create(
      b, MemRefType::get(open.empty() ? count / depth : kDynamic, word), bytes,
      arith::ConstantIndexOp::create(b, 0), open));
  load.getResult().setType(word);
  if (auto fill = dyn_cast_if_present<IntegerAttr>(load.getFillAttr()))
    load.setFillAttr(b.getIntegerAttr(
        word, APInt::getSplat(word.getWidth(), fill.getValue())));
}

static void pack(StageAnalysis &stage, const CpuMachine &machine,
                 SymbolTable &symbols, const Decisions &decisions) {
  Location loc = stage.stage.getLoc();
  LoadOp data = findLoad(stage.factors[0]),
         weights = findLoad(stage.factors[1]);
  inspectWeights(stage, symbols);
  std::optional<OpenNest> words = inWords(stage.open, machine);
  if (!words)
    return decisions.declined(
        loc, "no four terms of a sum are neighbours in memory");
  stage.open = *words;
  stage.writeBack();

  const DotInstruction &dot = *words->contraction->instruction;
  Block *step = stage.reduction.getBody();
  auto b = ImplicitLocOpBuilder::atBlockTerminator(loc, step);
  widen(data, stage.stage, dot.depth);
  widen(weights, stage.stage, dot.depth);
  step->getTerminator()->setOperand(
      0, DotOp::create(b, b.getI32Type(), step->getArgument(0), data, weights,
                       dot.getNumber(), machine.lanes));
  eraseDeadOps(stage.stage);
  decisions.made(loc, "multiplies " + Twine(dot.depth) + " bytes at once by " +
                          dot.name + dot.reason);
}

namespace {
struct PackBytesPass : relayout::impl::PackBytesPassBase<PackBytesPass> {
  using Base::Base;

protected:
  void runOnOperation() override {
    FailureOr<CpuMachine> machine =
        findMachine(getOperation().getLoc(), target);
    if (failed(machine))
      return signalPassFailure();
    Decisions decisions(getArgument());
    SymbolTable symbols(getOperation());
    for (auto function : getOperation().getOps<func::FuncOp>())
      for (StageOp op : findBufferStages(function))
        // A schedule names the loops as they are.
        if (StageAnalysis stage(op); stage.multipliesBytes() &&
                                     !op.getSchedule() &&
                                     function->hasAttr(kWorkspaceAttr))
          pack(stage, machine->limitedToAvx2(limitToAvx2), symbols, decisions);
  }
};
} // namespace

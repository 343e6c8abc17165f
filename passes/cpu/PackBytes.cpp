//===- PackBytes.cpp - Multiplying bytes a word at a time -----------------===//

#include "dialects/nn/Constants.h"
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

/// Gives each byte of the data a sign, and makes up for that after the sum:
///
///   sum x w  =  sum (x - 128) w  +  128 sum w
static Value giveSign(ImplicitLocOpBuilder &b, StageAnalysis &stage,
                      LoadOp data, const Tensor &weights,
                      SymbolTable &symbols) {
  Linear index;
  Tensor sums = sumWeights(toPlain(stage.open, stage.stage.getTypical()),
                           weights, -INT8_MIN, index);
  auto function = stage.stage->getParentOfType<func::FuncOp>();
  auto type = MemRefType::get(sums.size(), b.getI32Type());
  ImplicitLocOpBuilder outer(b.getLoc(), b.getContext());
  auto global = memref::GlobalOp::create(
      outer, (function.getName() + "_sums").str(), b.getStringAttr("private"),
      type, nn::toAttr(b.getContext(), std::move(sums)), /*constant=*/true,
      nullptr);
  symbols.insert(global, function->getIterator());
  outer.setInsertionPoint(stage.stage);
  Value table = memref::GetGlobalOp::create(outer, type, global.getName());

  outer.setInsertionPointAfter(stage.reduction);
  Value sum = stage.reduction.getResult(0);
  auto whole = arith::AddIOp::create(
      outer, sum, LoadOp::create(outer, table, toOpen(index)));
  sum.replaceAllUsesExcept(whole, whole);
  APInt signs = APInt::getSplat(data.getType().getIntOrFloatBitWidth(),
                                APInt::getSignMask(8));
  return arith::XOrIOp::create(
      b, data,
      arith::ConstantOp::create(b, b.getIntegerAttr(data.getType(), signs)));
}

static void pack(StageAnalysis &stage, CpuMachine machine, SymbolTable &symbols,
                 const Decisions &decisions) {
  Location loc = stage.stage.getLoc();
  LoadOp data = findLoad(stage.factors[0]),
         weights = findLoad(stage.factors[1]);
  std::optional<Tensor> known = inspectWeights(stage, symbols);
  if (!readsFixedWeights(stage.open))
    llvm::erase_if(machine.dots, [](const DotInstruction *dot) {
      return dot->data == ElementType::I8;
    });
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
  Value factor = dot.data == ElementType::I8
                     ? giveSign(b, stage, data, *known, symbols)
                     : data.getResult();
  step->getTerminator()->setOperand(
      0, DotOp::create(b, b.getI32Type(), step->getArgument(0), factor, weights,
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

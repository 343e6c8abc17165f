//===- PackBytes.cpp - Multiplying bytes a word at a time -----------------===//

#include "dialects/nn/Constants.h"
#include "lib/cpu/Words.h"
#include "passes/cpu/ByteWeights.h"
#include "passes/cpu/CpuSchedules.h"
#include "passes/cpu/WordViews.h"
#include "passes/kernel/Functions.h"
#include "passes/support/Decisions.h"
#include "relayout/passes/X86.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "llvm/Support/FormatVariadic.h"

namespace relayout {
#define GEN_PASS_DEF_PACKBYTESPASS
#include "relayout/passes/X86.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

/// Makes `load` read a word of `depth` elements in place of one.
static void widen(LoadOp load, StageOp stage, int64_t depth, WordViews &views) {
  ImplicitLocOpBuilder b(stage.getLoc(), stage);
  Value words = views.get(b, load.getSource(), depth);
  load.getSourceMutable().assign(words);
  auto word = cast<IntegerType>(getElementTypeOrSelf(words));
  load.getResult().setType(word);
  if (auto fill = dyn_cast_if_present<IntegerAttr>(load.getFillAttr()))
    load.setFillAttr(b.getIntegerAttr(
        word, APInt::getSplat(word.getWidth(), fill.getValue())));
}

/// A new constant that `stage` may read.
static Value addTable(StageOp stage, Tensor values, StringRef suffix,
                      SymbolTable &symbols) {
  auto function = stage->getParentOfType<func::FuncOp>();
  ImplicitLocOpBuilder b(stage.getLoc(), stage.getContext());
  auto type = MemRefType::get(values.size(),
                              nn::toMlirType(b.getContext(), values.type()));
  auto global = memref::GlobalOp::create(
      b, (function.getName() + suffix).str(), b.getStringAttr("private"), type,
      nn::toAttr(b.getContext(), std::move(values)), /*constant=*/true,
      nullptr);
  symbols.insert(global, function->getIterator());
  b.setInsertionPoint(stage);
  return memref::GetGlobalOp::create(b, type, global.getName());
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
  Value table = addTable(stage.stage, std::move(sums), "_sums", symbols);
  ImplicitLocOpBuilder outer(b.getLoc(), b.getContext());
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
                 WordViews &views, const Decisions &decisions) {
  Location loc = stage.stage.getLoc();
  LoadOp data = findLoad(stage.factors[0]),
         weights = findLoad(stage.factors[1]);
  std::optional<Tensor> known = inspectWeights(stage, symbols);
  if (!readsFixedWeights(stage.open))
    llvm::erase_if(machine.dots, [](const DotInstruction *dot) {
      return dot->data == ElementType::I8;
    });
  std::optional<OpenNest> words = inWords(stage.open, machine);
  if (!words || !WordViews::canView(data.getSource()) ||
      !WordViews::canView(weights.getSource()))
    return decisions.declined(
        loc, Twine("no ") + (stage.multipliesBytes() ? "four" : "two") +
                 " terms of a sum are neighbours in memory");
  stage.open = *words;
  stage.writeBack();

  const DotInstruction &dot = *words->contraction->instruction;
  std::optional<Shortcut> shortcut =
      known ? findShortcut(stage, *known, machine) : std::nullopt;
  Block *step = stage.reduction.getBody();
  auto b = ImplicitLocOpBuilder::atBlockTerminator(loc, step);
  widen(data, stage.stage, dot.depth, views);
  widen(weights, stage.stage, dot.depth, views);
  Value factor = dot.data == ElementType::I8
                     ? giveSign(b, stage, data, *known, symbols)
                     : data.getResult();
  auto multiplyBy = [&](const DotInstruction &instruction) -> Value {
    return DotOp::create(b, b.getI32Type(), step->getArgument(0), factor,
                         weights, instruction.getNumber(), machine.lanes);
  };
  Value sum = multiplyBy(dot);
  std::string how = (Twine(dot.name) + dot.reason).str();
  if (shortcut) {
    Value slow = std::exchange(sum, multiplyBy(*shortcut->dot));
    how = shortcut->dot->name;
    if (shortcut->inexactShare > 0) {
      Value entry =
          LoadOp::create(b,
                         addTable(stage.stage, std::move(shortcut->exactSteps),
                                  "_exact", symbols),
                         toOpen(shortcut->index));
      sum = arith::SelectOp::create(
          b, arith::TruncIOp::create(b, b.getI1Type(), entry), sum, slow);
      how += llvm::formatv(", and by {0} in the {1:P1} of the steps that might "
                           "overflow 16 bits",
                           StringRef(dot.name), shortcut->inexactShare)
                 .str();
    }
  }
  step->getTerminator()->setOperand(0, sum);
  eraseDeadOps(stage.stage);
  decisions.made(
      loc, "multiplies " + Twine(dot.depth) +
               (dot.weights == ElementType::I16 ? " integers" : " bytes") +
               " at once by " + how);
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
    WordViews views(symbols);
    for (auto function : getOperation().getOps<func::FuncOp>())
      for (StageOp op : findBufferStages(function))
        // A schedule names the loops as they are.
        if (StageAnalysis stage(op);
            stage.nest.contraction && stage.nest.contraction->narrowWeights &&
            !op.getSchedule() && function->hasAttr(kWorkspaceAttr))
          pack(stage, machine->limitedToAvx2(limitToAvx2), symbols, views,
               decisions);
    views.eraseReplaced();
  }
};
} // namespace

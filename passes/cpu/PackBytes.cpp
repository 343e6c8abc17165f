//===- PackBytes.cpp - Multiplying bytes four at a time -------------------===//

#include "dialects/kernel/StageAnalysis.h"
#include "dialects/nn/Constants.h"
#include "lib/Support.h"
#include "lib/target/X86Machine.h"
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

/// The address of `access` in words, if `loop` runs along whole ones.
static std::optional<OpenLinear> toWords(const OpenAccess &access,
                                         size_t loop) {
  auto isCut = [&](const OpenBound &bound) { return bound.index[loop] != 0; };
  std::optional<Size> offset = divideExactly(access.address.offset, kDotBytes);
  if (!offset || access.indirect || access.address[loop] != 1 ||
      llvm::any_of(access.bounds, isCut) || llvm::any_of(access.guards, isCut))
    return std::nullopt;
  OpenLinear words{*offset, {}};
  for (auto [other, stride] : llvm::enumerate(access.address.strides)) {
    std::optional<Size> own =
        other == loop ? stride : divideExactly(stride, kDotBytes);
    if (!own)
      return std::nullopt;
    words.set(other, *own);
  }
  return words;
}

/// Whether `buffer` is a constant in which no two neighbours, times any
/// unsigned bytes, sum to more than 16 bits hold.
static bool hasSafePairs(Value buffer, SymbolTable &symbols) {
  constexpr int kLargestPair = std::numeric_limits<int16_t>::max() / 255;
  auto flat = buffer.getDefiningOp<memref::ReinterpretCastOp>();
  auto name =
      flat ? flat.getSource().getDefiningOp<memref::GetGlobalOp>() : nullptr;
  auto global =
      name ? symbols.lookup<memref::GlobalOp>(name.getName()) : nullptr;
  if (!global || !global.getConstantInitValue())
    return false;
  absl::StatusOr<Tensor> weights = nn::toTensor(global.getConstantInitValue());
  if (!weights.ok())
    return false;
  ArrayRef bytes(reinterpret_cast<const int8_t *>(weights->data()),
                 weights->size());
  // A pair of opposite signs is within the limit, as each weight alone is.
  for (size_t i = 0; i + 1 < bytes.size(); i += 2)
    if (std::abs(bytes[i] + bytes[i + 1]) > kLargestPair)
      return false;
  return true;
}

/// Makes `load` read a word in place of a byte.
static void widen(LoadOp load, StageOp stage) {
  ImplicitLocOpBuilder b(stage.getLoc(), stage);
  Value bytes = load.getSource();
  int64_t count = countElements(bytes);
  SmallVector<Value, 1> open;
  if (count == kDynamic)
    open.push_back(
        arith::DivUIOp::create(b, b.createOrFold<memref::DimOp>(bytes, 0),
                               arith::ConstantIndexOp::create(b, kDotBytes)));
  Type word = b.getI32Type();
  load.getSourceMutable().assign(memref::ViewOp::create(
      b, MemRefType::get(open.empty() ? count / kDotBytes : kDynamic, word),
      bytes, arith::ConstantIndexOp::create(b, 0), open));
  load.getResult().setType(word);
  if (auto fill = dyn_cast_if_present<IntegerAttr>(load.getFillAttr()))
    load.setFillAttr(
        b.getIntegerAttr(word, APInt::getSplat(32, fill.getValue())));
}

/// Fails, and changes nothing, unless a loop of the sum runs along whole words
/// of both.
static LogicalResult pack(StageOp op, LoadOp data, LoadOp weights,
                          X86Dot method, int64_t lanes) {
  StageAnalysis stage(op);
  OpenNest &nest = stage.open;
  OpenAccess &x = nest.accesses[stage.getNumber(data)],
             &w = nest.accesses[stage.getNumber(weights)];
  for (size_t loop : llvm::seq(nest.parallelLoops, nest.extents.size())) {
    std::optional<Size> words = divideExactly(nest.extents[loop], kDotBytes);
    std::optional<OpenLinear> ofData = toWords(x, loop),
                              ofWeights = toWords(w, loop);
    if (!words || !ofData || !ofWeights)
      continue;
    nest.extents[loop] = *words;
    x.address = *ofData;
    w.address = *ofWeights;
    nest.simplify();
    stage.writeBack();

    Block *step = stage.reduction.getBody();
    auto b = ImplicitLocOpBuilder::atBlockTerminator(op.getLoc(), step);
    widen(data, op);
    widen(weights, op);
    step->getTerminator()->setOperand(
        0, DotOp::create(b, b.getI32Type(), step->getArgument(0), data, weights,
                         method, lanes));
    eraseDeadOps(op);
    return success();
  }
  return failure();
}

namespace {
struct PackBytesPass : relayout::impl::PackBytesPassBase<PackBytesPass> {
  using Base::Base;

protected:
  void runOnOperation() override {
    static constexpr std::array kReasons{
        "by vpdpbusd", "by vpmaddubsw, which its weights cannot saturate",
        "by vpmaddwd, as its weights might saturate vpmaddubsw"};
    absl::StatusOr<X86Machine> machine =
        X86Machine::get(limitToAvx2 ? "x86-avx2" : target.getValue());
    if (!machine.ok()) {
      emitError(getOperation().getLoc(), messageOf(machine.status()));
      return signalPassFailure();
    }
    Decisions decisions(getArgument());
    SymbolTable symbols(getOperation());
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      for (StageOp stage : findBufferStages(function)) {
        std::optional<std::pair<LoadOp, LoadOp>> loads =
            matchByteProduct(stage);
        // A schedule names the loops as they are.
        if (!loads || stage.getSchedule() || !function->hasAttr(kWorkspaceAttr))
          continue;
        auto [data, weights] = *loads;
        X86Dot method = machine->hasVnni ? X86Dot::Vnni
                        : hasSafePairs(weights.getSource(), symbols)
                            ? X86Dot::Pairs
                            : X86Dot::Widened;
        if (succeeded(pack(stage, data, weights, method, machine->lanes)))
          decisions.made(stage.getLoc(),
                         Twine("multiplies four bytes at once ") +
                             kReasons[llvm::to_underlying(method)]);
        else
          decisions.declined(stage.getLoc(),
                             "no four terms of a sum are neighbours in memory");
      }
    }
  }
};
} // namespace

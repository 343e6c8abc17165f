//===- OnlineSoftmax.cpp - Attention as one kernel, at any length ---------===//
//
// A tile has some rows of one head, and takes a few keys in each step. What it
// has summed so far is relative to the largest score so far:
//
//   scores[row, key] = the first product, or -inf past the last key
//   most[row]        = max(most before, max over keys of scores)
//   decay[row]       = exp(most before - most)
//   terms[row, key]  = exp(scores - most)
//   total[row]       = total before * decay + sum over keys of terms
//   sums[row, j]     = sums before * decay + sum over keys of terms * values
//
// After the last step, `sums / total` goes through the second product's
// epilogue. Each of these lines is an ordinary stage. A stage must not read
// what it writes, so what lasts from step to step has two halves, used in turn.
//
//===----------------------------------------------------------------------===//

#include "lib/gpu/GpuSchedule.h"
#include "passes/gpu/Attention.h"
#include "passes/gpu/GpuSchedules.h"
#include "passes/kernel/Functions.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

namespace {
/// The outer loops of each stage: these, then the tile's place along each of
/// the other loops over lines.
enum Outer : uint8_t { kRowTile, kStep, kHalf, kFirstLine };

class OnlineSoftmax {
public:
  OnlineSoftmax(const Attention &attention, Attribute space);
  std::string build();

private:
  OpenLinear getOuter(size_t outer) const {
    return OpenLinear::variable(loops + outer);
  }
  /// The address of `i0, i1` in a buffer with rows of `width`.
  static OpenLinear inRows(int64_t width, size_t loop = 1) {
    return OpenLinear::variable(0) * width + OpenLinear::variable(loop);
  }
  Value addScratch(int64_t size, Type type = {});
  Value constant(const APFloat &value);
  Value isKey(const OpenLinear &number);
  Value loadBefore(Value buffer, const OpenLinear &address,
                   const APFloat &first);
  OpenLinear inHalf(Value buffer, const OpenLinear &address) const;
  void enter(StageOp stage, size_t loopCount);
  void addStage(const Sizes &extents, size_t loopCount);
  template <typename Op>
  Value reduceKeys(Value buffer, const APFloat &init);
  void narrow(StageOp stage, std::optional<size_t> keyLoop);

  void buildScores();
  void buildSoftmax();
  void buildSums();
  void buildResult();

  const Attention &attention;
  Attribute space;
  ImplicitLocOpBuilder b;
  /// The last parallel loop of the old stages.
  size_t last;
  Sizes lines;
  Size allKeys;
  /// Those of a tile, in one step.
  int64_t rows, keys, columns;
  TilesOp tiles;
  SmallVector<Value> origins;
  Sizes outerExtents;
  /// The loops of the stage that is being built.
  size_t loops = 0;
  Value scores, most, decay, terms, total, sums;
};
} // namespace

static const llvm::fltSemantics &getSingle() { return APFloat::IEEEsingle(); }

OnlineSoftmax::OnlineSoftmax(const Attention &attention, Attribute space)
    : attention(attention), space(space),
      b(attention.stages.back()->getLoc(), attention.stages.back()) {
  StageOp first = attention.stages.front(), result = attention.stages.back();
  lines = first.getExtents();
  allKeys = lines.back();
  lines.pop_back();
  last = lines.size();
  columns = result.getExtents().back().getConstantPart();
  // The scratch then takes 18 KiB at most.
  constexpr int64_t kMostSums = 1024, kMostKeys = 64, kFewestKeys = 16;
  auto fit = [](const Size &size, int64_t least, int64_t limit) {
    return size.isConstant()
               ? std::clamp<int64_t>(llvm::PowerOf2Ceil(size.getConstantPart()),
                                     least, limit)
               : limit;
  };
  rows = fit(lines.back(), 1,
             std::min(kFragmentSide,
                      1L * llvm::bit_floor<uint32_t>(kMostSums / columns)));
  keys = fit(allKeys, kFewestKeys, kMostKeys);
}

Value OnlineSoftmax::addScratch(int64_t size, Type type) {
  return memref::AllocOp::create(
      b,
      MemRefType::get(size, type ? type : b.getF32Type(), AffineMap(), space));
}

Value OnlineSoftmax::constant(const APFloat &value) {
  return arith::ConstantFloatOp::create(b, b.getF32Type(), value);
}

Value OnlineSoftmax::isKey(const OpenLinear &number) {
  Value key = IndexOp::create(b, number);
  return arith::CmpIOp::create(b, arith::CmpIPredicate::slt, key,
                               IndexOp::create(b, OpenLinear{allKeys, {}}));
}

/// The place of `address` in this step's half of `buffer`.
OpenLinear OnlineSoftmax::inHalf(Value buffer,
                                 const OpenLinear &address) const {
  return address + getOuter(kHalf) * (countElements(buffer) / 2);
}

/// What the step before stored, or in the first step `first`.
Value OnlineSoftmax::loadBefore(Value buffer, const OpenLinear &address,
                                const APFloat &first) {
  int64_t half = countElements(buffer) / 2;
  auto load =
      LoadOp::create(b, buffer, address + getOuter(kHalf) * -half + half);
  load.setBoundsAttr(toAttr(
      b.getContext(), OpenBound{getOuter(kStep) + -1, outerExtents[kStep]}));
  load.setFillAttr(b.getFloatAttr(b.getF32Type(), first));
  return load;
}

/// Makes `stage` the tile's last so far, and goes to its end.
void OnlineSoftmax::enter(StageOp stage, size_t loopCount) {
  loops = loopCount;
  stage->moveBefore(tiles.getBody(), tiles.getBody()->end());
  stage.getOriginsMutable().assign(origins);
  stage.setOuterExtents(outerExtents);
  stage.setSymbols(tiles.getSizes(), tiles.getTypical());
  b.setInsertionPoint(stage.getBody()->getTerminator());
}

void OnlineSoftmax::addStage(const Sizes &extents, size_t loopCount) {
  b.setInsertionPointToEnd(tiles.getBody());
  auto stage = StageOp::create(b, extents);
  StageOp::ensureTerminator(stage.getRegion(), b, b.getLoc());
  enter(stage, loopCount);
}

template <typename Op>
Value OnlineSoftmax::reduceKeys(Value buffer, const APFloat &init) {
  auto reduction = ReduceOp::create(b, Sizes{keys}, constant(init));
  auto step = ImplicitLocOpBuilder::atBlockEnd(b.getLoc(), reduction.getBody());
  Value term = LoadOp::create(step, buffer, inRows(keys));
  if (!term.getType().isF32())
    term = arith::ExtFOp::create(step, b.getF32Type(), term);
  YieldOp::create(step, ValueRange{Op::create(
                            step, reduction.getBody()->getArgument(0), term)});
  return reduction.getResult(0);
}

/// Moves an old stage into the tile, with its loops over lines made one over
/// the tile's rows. `keyLoop`, as it is numbered then, takes this step's keys.
void OnlineSoftmax::narrow(StageOp op, std::optional<size_t> keyLoop) {
  StageAnalysis stage(op);
  OpenNest &nest = stage.open;
  nest.extents.erase(nest.extents.begin(), nest.extents.begin() + last - 1);
  nest.extents[0] = rows;
  nest.parallelLoops = 2;
  nest.outerExtents = outerExtents;
  enter(op, nest.extents.size());
  std::vector<OpenLinear> own = OpenLinear::variables(loops), old;
  own[0] = own[0] + getOuter(kRowTile) * rows;
  if (keyLoop) {
    nest.extents[*keyLoop] = keys;
    own[*keyLoop] = own[*keyLoop] + getOuter(kStep) * keys;
  }
  for (size_t line = 0; line + 1 < last; ++line)
    old.push_back(getOuter(kFirstLine + line));
  llvm::append_range(old, own);
  nest.substituteLoops(old);
  for (OpenAccess &access : nest.accesses) {
    if (access.variesAlong(0) || access.role == Access::Role::Store)
      access.guards.push_back({own[0], lines.back()});
    if (keyLoop && access.variesAlong(*keyLoop))
      access.guards.push_back({own[*keyLoop], allKeys});
  }
  stage.writeBack();
}

void OnlineSoftmax::buildScores() {
  StageOp stage = attention.stages.front();
  narrow(stage, /*keyLoop=*/1);
  StoreOp old = *stage.getOps<StoreOp>().begin();
  Value exists = isKey(OpenLinear::variable(1) + getOuter(kStep) * keys);
  Value none = constant(APFloat::getInf(getSingle(), /*Negative=*/true));
  StoreOp::create(b, arith::SelectOp::create(b, exists, old.getValue(), none),
                  scores, inRows(keys));
  old.erase();
}

void OnlineSoftmax::buildSoftmax() {
  OpenLinear row = OpenLinear::variable(0);
  // A finite start gives no NaN for a step whose keys are all masked.
  APFloat least = APFloat::getLargest(getSingle(), /*Negative=*/true),
          zero(0.0F);
  addStage({rows}, 2);
  Value largest = reduceKeys<arith::MaximumFOp>(scores, least),
        before = loadBefore(most, row, least);
  largest = arith::MaximumFOp::create(b, largest, before);
  StoreOp::create(b, largest, most, inHalf(most, row));
  StoreOp::create(
      b, math::ExpOp::create(b, arith::SubFOp::create(b, before, largest)),
      decay, row);

  addStage({rows, keys}, 2);
  Value score = LoadOp::create(b, scores, inRows(keys));
  Value term = math::ExpOp::create(
      b, arith::SubFOp::create(b, score,
                               LoadOp::create(b, most, inHalf(most, row))));
  if (Type type = getElementTypeOrSelf(terms); !type.isF32())
    term = arith::TruncFOp::create(b, type, term);
  StoreOp::create(b, term, terms, inRows(keys));

  addStage({rows}, 2);
  Value sum = reduceKeys<arith::AddFOp>(terms, zero);
  before = loadBefore(total, row, zero);
  before = arith::MulFOp::create(b, before, LoadOp::create(b, decay, row));
  StoreOp::create(b, arith::AddFOp::create(b, before, sum), total,
                  inHalf(total, row));
}

/// A copy of the second product, without its epilogue.
void OnlineSoftmax::buildSums() {
  IRMapping copies;
  b.setInsertionPoint(tiles);
  auto stage = cast<StageOp>(b.clone(*attention.stages.back(), copies));
  narrow(stage, /*keyLoop=*/2);
  for (StoreOp store : llvm::to_vector(stage.getOps<StoreOp>()))
    store.erase();
  for (LoadOp load : stage.getReduction().getOps<LoadOp>()) {
    if (load == copies.lookup(attention.weights.operator->())) {
      load.getSourceMutable().assign(terms);
      load.setIndicesAttr(toAttr(b.getContext(), inRows(keys, 2)));
      load.removeGuardsAttr();
      continue;
    }
    // Values past the last key meet terms of 0, so must not be NaNs.
    std::vector<OpenBound> guards = getBounds(load.getGuardsAttr());
    load.setBoundsAttr(toAttr(b.getContext(), guards));
    load.setFillAttr(b.getZeroAttr(load.getType()));
    load.removeGuardsAttr();
  }
  Value before = loadBefore(sums, inRows(columns), APFloat(0.0F));
  before = arith::MulFOp::create(
      b, before, LoadOp::create(b, decay, OpenLinear::variable(0)));
  StoreOp::create(
      b, arith::AddFOp::create(b, before, stage.getReduction().getResult(0)),
      sums, inHalf(sums, inRows(columns)));
  eraseDeadOps(stage);
}

/// The second product itself, with its sum taken from the scratch.
void OnlineSoftmax::buildResult() {
  StageOp stage = attention.stages.back();
  ReduceOp reduction = stage.getReduction();
  b.setInsertionPoint(reduction);
  // This stands for the sum until the loops are the tile's.
  Value unknown = constant(APFloat(0.0F));
  reduction.getResult(0).replaceAllUsesWith(unknown);
  reduction.erase();
  narrow(stage, std::nullopt);
  b.setInsertionPointAfterValue(unknown);
  Value sum = LoadOp::create(b, sums, inHalf(sums, inRows(columns)));
  Value mean = arith::DivFOp::create(
      b, sum, LoadOp::create(b, total, inHalf(total, OpenLinear::variable(0))));
  // With no keys, no step has filled the scratch.
  if (!isAtMost(1, allKeys)) {
    Value hasKeys = isKey({});
    mean = arith::SelectOp::create(b, hasKeys, mean, constant(APFloat(0.0F)));
  }
  unknown.replaceAllUsesWith(mean);
  eraseDeadOps(stage);
}

/// Says what it has built.
std::string OnlineSoftmax::build() {
  Symbols symbols;
  for (StageOp stage : attention.stages)
    if (stage.isOpen())
      symbols = {stage.getSizes(), Shape(stage.getTypical())};
  Sizes counts = lines;
  counts.back() = divCeil(lines.back(), rows);
  counts.push_back(divCeil(allKeys, keys));
  tiles = TilesOp::create(b, counts, symbols.values, symbols.typical);
  tiles->setAttr(kInOrderAttr, b.getUnitAttr());
  b.setInsertionPointToEnd(tiles.getBody());
  ValueRange indices = tiles.getIndices();
  // The first step writes the second half, as padded loads read the start.
  Value one = arith::ConstantIndexOp::create(b, 1);
  origins = {indices[last - 1], indices[last],
             arith::AndIOp::create(
                 b, arith::AddIOp::create(b, indices[last], one), one)};
  outerExtents = {counts[last - 1], counts[last], 2};
  llvm::append_range(origins, indices.take_front(last - 1));
  llvm::append_range(outerExtents, ArrayRef(counts).take_front(last - 1));
  scores = addScratch(rows * keys);
  terms = addScratch(rows * keys, LoadOp(attention.weights).getType());
  decay = addScratch(rows);
  most = addScratch(2 * rows);
  total = addScratch(2 * rows);
  sums = addScratch(2 * rows * columns);

  SmallVector<Operation *> unused;
  for (StageOp stage : ArrayRef(attention.stages).drop_back())
    unused.push_back(
        (*stage.getOps<StoreOp>().begin()).getBuffer().getDefiningOp());
  buildScores();
  buildSoftmax();
  buildSums();
  buildResult();
  for (StageOp stage : ArrayRef(attention.stages).drop_front().drop_back())
    stage.erase();
  for (Operation *buffer : unused)
    buffer->erase();
  for (auto stage : tiles.getOps<StageOp>())
    if (isFixed(StageAnalysis(stage).open))
      stage.setSymbols({}, {});
  return absl::StrCat("attention takes ", rows, " rows through ", keys,
                      " keys at a time, by an online softmax");
}

void kernel::useOnlineSoftmax(const Attention &attention, Attribute space,
                              const Decisions &decisions) {
  Location loc = attention.stages.front()->getLoc();
  decisions.made(loc, OnlineSoftmax(attention, space).build());
}

//===- SequentialEmitter.cpp - A sequential stage on a processor ----------===//
//
// Threads take runs of the stage's points, and the code of a point is the
// stage's own body.
//
// A line along an outer axis would use one element of each cache line. So where
// neighbouring points lie side by side in memory and take the same steps, a
// *strip* of them runs at once, as the lanes of vectors. What is left at the
// end of the innermost loop runs in narrower strips, so nothing needs a mask.
//
//===----------------------------------------------------------------------===//

#include "passes/cpu/SequentialEmitter.h"

#include "passes/kernel/FunctionSizes.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

/// A strip is so many times as wide as the next narrower one.
static constexpr int64_t kNarrowing = 4;

/// Whether `scalar` may differ between neighbours along `loop`.
static bool varies(Value scalar, const StageAnalysis &stage, size_t loop) {
  Operation *op = scalar.getDefiningOp();
  if (!op)
    return !scf::getForInductionVarOwner(scalar);
  if (op->getNumRegions() > 0 ||
      (isa<LoadOp>(op) && stage.getOpenAccess(op).address[loop] != 0))
    return true;
  return llvm::any_of(op->getOperands(), [&](Value operand) {
    return !isa<MemRefType>(operand.getType()) && varies(operand, stage, loop);
  });
}

/// The points of the widest strip, which is 1 if they cannot be lanes.
static int64_t chooseWidth(const StageAnalysis &stage) {
  if (stage.open.extents.empty())
    return 1;
  size_t loop = stage.open.extents.size() - 1;
  auto isUniform = [&](Value scalar) { return !varies(scalar, stage, loop); };
  int64_t width = 64;
  auto fitsLanes = [&](Operation *op) {
    if (auto index = dyn_cast<IndexOp>(op))
      return index.getIndex().getValue()[loop] == 0;
    if (isa<scf::ForOp, scf::IfOp>(op))
      return llvm::all_of(op->getOperands().take_front(3), isUniform);
    if (!isa<LoadOp, StoreOp>(op))
      return !isa<scf::WhileOp>(op);
    auto load = dyn_cast<LoadOp>(op);
    Value offset = load ? load.getOffset() : cast<StoreOp>(op).getOffset();
    // Each lane of such an access has code of its own.
    if (offset && !isUniform(offset))
      width = 16;
    Size stride = stage.getOpenAccess(op).address[loop];
    return stride == 1 || (load && stride == 0);
  };
  WalkResult walk = StageOp(stage.stage).getBody()->walk([&](Operation *op) {
    return fitsLanes(op) ? WalkResult::advance() : WalkResult::interrupt();
  });
  const Size &extent = stage.open.extents[loop];
  while (width > 1 && (walk.wasInterrupted() || isAtMost(extent, width - 1)))
    width /= kNarrowing;
  return width;
}

namespace {
/// Copies the body of the stage, and rewrites the copy in place. A value that
/// is the same for the whole strip stays a scalar.
class StripEmitter {
public:
  StripEmitter(const ImplicitLocOpBuilder &builder, const StageAnalysis &stage,
               ValueRange buffers, const Symbols &symbols, ValueRange point,
               int64_t width)
      : b(builder), top(builder), stage(stage), buffers(buffers),
        symbols(symbols), point(point), width(width) {}

  void emit();

private:
  Value compute(const OpenLinear &linear);
  Type widen(Type type) const {
    return width == 1 ? type : VectorType::get(width, type);
  }
  Value widen(Value value);
  void widenOp(Operation *op);
  Value emitAccess(const OpenAccess &access, Value offset, Value stored);

  ImplicitLocOpBuilder b;
  /// Before the copy, for what no step changes.
  ImplicitLocOpBuilder top;
  const StageAnalysis &stage;
  ValueRange buffers;
  const Symbols &symbols;
  ValueRange point;
  int64_t width;
};
} // namespace

static bool hasLanes(Value value) { return isa<VectorType>(value.getType()); }

Value StripEmitter::compute(const OpenLinear &linear) {
  Value sum = symbols.build(top, linear.offset);
  for (auto [loop, position] : llvm::enumerate(point))
    if (linear[loop] != 0)
      sum = top.createOrFold<arith::AddIOp>(
          top.createOrFold<arith::MulIOp>(position,
                                          symbols.build(top, linear[loop])),
          sum);
  return sum;
}

Value StripEmitter::widen(Value value) {
  if (width == 1 || hasLanes(value))
    return value;
  return vector::BroadcastOp::create(b, widen(value.getType()), value);
}

/// All that loops and branches hand on is a vector.
void StripEmitter::widenOp(Operation *op) {
  MutableArrayRef<OpOperand> operands = op->getOpOperands();
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    operands = loop.getInitsMutable();
    for (Value carried : loop.getRegionIterArgs())
      carried.setType(widen(carried.getType()));
  } else if (isa<scf::IfOp>(op)) {
    operands = {};
  } else if (!isa<scf::YieldOp>(op) &&
             llvm::none_of(op->getOperands(), hasLanes)) {
    return;
  }
  for (OpOperand &operand : operands)
    operand.set(widen(operand.get()));
  for (Value result : op->getResults())
    result.setType(widen(result.getType()));
}

/// Loads, or else stores `stored` and returns null.
Value StripEmitter::emitAccess(const OpenAccess &access, Value offset,
                               Value stored) {
  Value buffer = buffers[access.buffer], address = compute(access.address);
  Type element = getElementTypeOrSelf(buffer);
  bool isRun = width > 1 && access.address[point.size() - 1] != 0;
  if (offset && hasLanes(offset)) {
    auto type = cast<VectorType>(widen(element));
    if (isRun)
      offset = arith::AddIOp::create(
          b, offset,
          arith::ConstantOp::create(
              top, top.getIndexVectorAttr(llvm::to_vector(llvm::seq(width)))));
    Value all = widen(arith::ConstantIntOp::create(b, 1, 1));
    if (!stored)
      return vector::GatherOp::create(
          b, type, buffer, address, offset, all,
          arith::ConstantOp::create(b, b.getZeroAttr(type)));
    vector::ScatterOp::create(b, Type(), buffer, address, offset, all,
                              widen(stored));
    return nullptr;
  }
  if (offset)
    address = b.createOrFold<arith::AddIOp>(offset, address);
  if (!stored && isRun)
    return vector::LoadOp::create(b, cast<VectorType>(widen(element)), buffer,
                                  address);
  if (!stored)
    return memref::LoadOp::create(b, buffer, address);
  if (isRun)
    vector::StoreOp::create(b, widen(stored), buffer, address);
  else
    memref::StoreOp::create(b, stored, buffer, address);
  return nullptr;
}

void StripEmitter::emit() {
  // This only marks the place before the copy.
  auto mark = arith::ConstantIndexOp::create(b, 0);
  top.setInsertionPoint(mark);
  IRMapping copies;
  Block *body = StageOp(stage.stage).getBody();
  for (Operation &op : body->without_terminator())
    b.clone(op, copies);
  body->walk<WalkOrder::PreOrder>([&](Operation *op) {
    Operation *copy = copies.lookupOrNull(op);
    if (!copy)
      return;
    b.setInsertionPoint(copy);
    if (!isa<IndexOp, LoadOp, StoreOp>(copy))
      return widenOp(copy);
    // The typed accessors do not expect vectors.
    if (auto index = dyn_cast<IndexOp>(op))
      copy->getResult(0).replaceAllUsesWith(
          compute(index.getIndex().getValue()));
    else if (auto load = dyn_cast<LoadOp>(op))
      copy->getResult(0).replaceAllUsesWith(emitAccess(
          stage.getOpenAccess(op),
          load.getOffset() ? copy->getOperands().back() : Value(), {}));
    else
      emitAccess(stage.getOpenAccess(op),
                 cast<StoreOp>(op).getOffset() ? copy->getOperands().back()
                                               : Value(),
                 copy->getOperand(0));
    copy->erase();
  });
  mark.erase();
}

void relayout::emitSequentialStage(ImplicitLocOpBuilder &b,
                                   const StageAnalysis &stage,
                                   ValueRange buffers, ValueRange sizes,
                                   Value part, Value parts) {
  Symbols symbols{sizes};
  auto build = [&](const Size &size) { return symbols.build(b, size); };
  auto enterLoop = [&](Value first, Value end, int64_t step) {
    auto loop = scf::ForOp::create(b, first, end, build(step));
    b.setInsertionPointToStart(loop.getBody());
    return loop.getInductionVar();
  };
  OpBuilder::InsertionGuard restore(b);

  // A task is one of the widest strips, or what is left after those.
  int64_t widest = chooseWidth(stage);
  Sizes counts = stage.open.extents;
  if (widest > 1)
    counts.back() = divCeil(counts.back(), widest);
  Value total = build(product(counts));
  Value before = arith::MulIOp::create(b, part, total);
  Value first = arith::DivUIOp::create(b, before, parts);
  Value end =
      arith::DivUIOp::create(b, arith::AddIOp::create(b, before, total), parts);
  Value task = enterLoop(first, end, 1);
  SmallVector<Value> point(counts.size());
  for (size_t loop = counts.size(); loop-- > 0;) {
    point[loop] = task;
    if (loop == 0)
      break;
    Value count = build(counts[loop]);
    point[loop] = arith::RemUIOp::create(b, task, count);
    task = arith::DivUIOp::create(b, task, count);
  }
  if (widest == 1)
    return StripEmitter(b, stage, buffers, symbols, point, 1).emit();

  const Size &extent = stage.open.extents.back();
  Value next = arith::MulIOp::create(b, point.back(), build(widest));
  Value limit = arith::AddIOp::create(b, next, build(widest));
  limit = arith::MinSIOp::create(b, limit, build(extent));
  for (int64_t width = widest;; width /= kNarrowing) {
    Value whole = arith::AndIOp::create(b, limit, build(-width));
    OpBuilder::InsertionGuard leave(b);
    point.back() = enterLoop(std::exchange(next, whole), whole, width);
    StripEmitter(b, stage, buffers, symbols, point, width).emit();
    if (extent.getKnownDivisor() % width == 0)
      return;
  }
}

int64_t relayout::estimateSequentialStage(const StageAnalysis &stage) {
  // A step waits for the one before, and a vector takes as long as a scalar.
  constexpr double kOpsPerCycle = 1.5;
  constexpr int64_t kLanes = 8;
  return std::llround(
      static_cast<double>(product(stage.nest.extents)) * stage.nest.finishWork /
      kOpsPerCycle / static_cast<double>(std::min(chooseWidth(stage), kLanes)));
}

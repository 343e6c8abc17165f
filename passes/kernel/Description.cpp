//===- Description.cpp - When two stages are the same ---------------------===//

#include "passes/kernel/Description.h"

#include "lib/Support.h"
#include "passes/kernel/Functions.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

namespace {
/// The kinds of scalar, as the format numbers them.
enum class Kind : uint8_t { Constant, Index, Load, Accumulator, Apply };
} // namespace

/// The ops that only reach memory: the sums of a gather's offset, and the casts
/// between a truth value and its byte. The format gives them no attributes.
static DenseSet<Operation *> findAccessOps(StageOp stage) {
  DenseSet<Operation *> ops;
  stage.walk([&](Operation *op) {
    if (auto load = dyn_cast<LoadOp>(op); load && load.getOffset()) {
      Value rest = load.getOffset();
      for (; auto sum = rest.getDefiningOp<arith::AddIOp>();
           rest = sum.getLhs())
        ops.insert_range(
            std::array<Operation *, 2>{sum, sum.getRhs().getDefiningOp()});
      ops.insert(rest.getDefiningOp());
    }
    if ((isa<arith::TruncIOp>(op) && op->getResult(0).getType().isInteger(1) &&
         op->getOperand(0).getDefiningOp<LoadOp>()) ||
        (isa<arith::ExtUIOp>(op) && op->getOperand(0).getType().isInteger(1) &&
         isa<StoreOp>(op->getNextNode())))
      ops.insert(op);
  });
  return ops;
}

static void describeMemory(const StageAnalysis &stage, raw_ostream &os) {
  for (Value buffer : stage.buffers)
    os << "\nbuffer " << countElements(buffer) << " x "
       << getElementTypeOrSelf(buffer)
       << (isBlockScratch(buffer) ? " of a block" : "");
  for (const OpenAccess &access : stage.open.accesses) {
    os << "\naccess " << access.buffer << "[" << access.address.str() << "] of "
       << access.readable;
    for (const OpenBound &bound : access.bounds)
      os << " where " << bound.index.str() << " < " << bound.limit.str();
    for (const OpenBound &guard : access.guards)
      os << " if " << guard.index.str() << " < " << guard.limit.str();
  }
}

/// Returns the number of each scalar.
static DenseMap<Value, unsigned> describeScalars(const StageAnalysis &stage,
                                                 raw_ostream &os) {
  DenseMap<Value, unsigned> numbers;
  unsigned count = 0;
  auto start = [&](Kind kind, Value value, unsigned access = 0,
                   const OpenLinear &index = {}) {
    numbers[value] = count++;
    os << "\nscalar " << static_cast<int>(kind) << " " << value.getType() << " "
       << access << " " << index.str();
  };
  DenseSet<Operation *> accessOps = findAccessOps(stage.stage);
  StageOp(stage.stage).getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
    Attribute constant;
    if (auto reduction = dyn_cast<ReduceOp>(op)) {
      for (auto [result, accumulator] : llvm::zip(
               reduction.getResults(), reduction.getBody()->getArguments())) {
        numbers[accumulator] = count;
        start(Kind::Accumulator, result);
      }
    } else if (auto index = dyn_cast<IndexOp>(op)) {
      start(Kind::Index, index, 0, index.getIndex().getValue());
    } else if (auto load = dyn_cast<LoadOp>(op)) {
      start(Kind::Load, load, stage.getNumber(load));
      if (load.getFill())
        os << " " << load.getFillAttr();
      if (load.getOffset())
        os << " %" << numbers.at(load.getOffset());
    } else if (matchPattern(op, m_Constant(&constant))) {
      start(Kind::Constant, op->getResult(0));
      os << " " << constant;
    } else if (op->getNumResults() == 1) {
      start(Kind::Apply, op->getResult(0));
      os << " " << op->getName();
      if (!accessOps.contains(op))
        os << " " << op->getAttrDictionary();
      for (Value operand : op->getOperands())
        os << " %" << numbers.at(operand);
    }
  });
  return numbers;
}

/// For a sequential stage, which has no tuning records.
static void describeSteps(const StageAnalysis &stage, raw_ostream &os) {
  DenseMap<Value, unsigned> numbers;
  StageOp(stage.stage).getBody()->walk<WalkOrder::PreOrder>([&](Operation *op) {
    os << "\nstep " << op->getName() << " " << op->getAttrDictionary();
    for (Value operand : op->getOperands())
      os << " %" << numbers.lookup(operand);
    SmallVector<Value> defined = op->getResults();
    for (Region &region : op->getRegions()) {
      os << " region " << region.empty();
      llvm::append_range(defined, region.getArguments());
    }
    for (Value value : defined) {
      numbers.try_emplace(value, numbers.size() + 1);
      os << " " << value.getType();
    }
  });
}

std::string kernel::describe(const StageAnalysis &stage) {
  std::string text;
  llvm::raw_string_ostream os(text);
  os << "loops " << toString(stage.open.extents) << ", parallel "
     << stage.nest.parallelLoops;
  if (!stage.nest.outerExtents.empty())
    os << ", outer " << toString(stage.open.outerExtents);
  if (StageOp op = stage.stage; op.isOpen())
    os << ", typical " << toString(op.getTypical().vec());
  describeMemory(stage, os);
  if (stage.isSequential()) {
    describeSteps(stage, os);
    return text;
  }
  DenseMap<Value, unsigned> numbers = describeScalars(stage, os);
  if (ReduceOp reduction = stage.reduction)
    for (auto [init, update] :
         llvm::zip(reduction.getInits(), reduction.getUpdates()))
      os << "\nreduce %" << numbers.at(init) << " %" << numbers.at(update);
  if (NeedOp need = stage.need)
    os << "\nunless %" << numbers.at(need.getUnless());
  for (StoreOp store : stage.stores)
    os << "\nstore " << stage.getNumber(store) << " %"
       << numbers.at(store.getValue());
  return text;
}

std::string kernel::getWorkloadKey(StringRef description) {
  return llvm::utohexstr(
      llvm::xxh3_64bits(llvm::arrayRefFromStringRef(description)),
      /*LowerCase=*/true, /*Width=*/16);
}

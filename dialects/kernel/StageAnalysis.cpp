//===- StageAnalysis.cpp - A stage as a scheduler sees it -----------------===//

#include "dialects/kernel/StageAnalysis.h"

#include "dialects/nn/Attributes.h"
#include "lib/machine/DotInstructions.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

LoadOp kernel::findRareLoad(Operation *op) {
  auto select = dyn_cast<arith::SelectOp>(op);
  auto load = select && select->hasAttr(nn::kRareAttr)
                  ? select.getFalseValue().getDefiningOp<LoadOp>()
                  : nullptr;
  return load && load->hasOneUse() && !load.getOffset() ? load : nullptr;
}

/// The elements that may be read from the start of `buffer`.
static int64_t countReadable(Value buffer) {
  if (countElements(buffer) == kDynamic)
    return 0;
  auto argument = dyn_cast<BlockArgument>(buffer);
  auto kernel =
      argument
          ? dyn_cast_if_present<KernelOp>(argument.getOwner()->getParentOp())
          : nullptr;
  bool hasSlack = kernel && kernel.getArgAttr(argument.getArgNumber(),
                                              KernelOp::kSlackAttr);
  return countElements(buffer) +
         (hasSlack ? KernelOp::kSlackBytes / getElementBytes(buffer) : 0);
}

StageAnalysis::StageAnalysis(StageOp op)
    : stage(op), reduction(op.getReduction()) {
  open.extents = stage.getAllExtents();
  open.parallelLoops = stage.getExtents().size();
  open.outerExtents = stage.getOuterExtents();
  auto addAccess = [&](auto access, Value buffer) -> OpenAccess & {
    buffers.insert(buffer);
    accessNumbers[access] = open.accesses.size();
    return open.accesses.emplace_back(OpenAccess{
        .buffer =
            static_cast<int>(llvm::find(buffers, buffer) - buffers.begin()),
        .address = getLinears(access.getIndices()).front(),
        .guards = getBounds(access.getGuardsAttr()),
        .readable = countReadable(buffer),
        .elementBytes = getElementBytes(buffer)});
  };
  stage.getBody()->walk<WalkOrder::PreOrder>([&](Operation *step) {
    ops.push_back(step);
    if (auto load = dyn_cast<LoadOp>(step)) {
      addAccess(load, load.getSource()).bounds =
          getBounds(load.getBoundsAttr());
    } else if (auto store = dyn_cast<StoreOp>(step)) {
      addAccess(store, store.getBuffer()).role = Access::Role::Store;
      stores.push_back(store);
    } else if (auto index = dyn_cast<IndexOp>(step)) {
      open.indices.push_back(index.getIndex().getValue());
    } else if (auto condition = dyn_cast<NeedOp>(step)) {
      need = condition;
    } else if (LoadOp rare = findRareLoad(step)) {
      open.accesses[getNumber(rare)].isRare = true;
    }
  });
  open.isRare = need != nullptr;
  for (OpenAccess &access : open.accesses)
    access.isRare |= open.isRare;
  if (isSequential())
    summarizeSequential();
  else
    summarize();
  findContraction();
  nest = toTypical(open, stage.getTypical());
}

void StageAnalysis::writeBack() {
  MLIRContext *context = stage.getContext();
  stage.setOuterExtents(open.outerExtents);
  ArrayRef<Size> extents = open.extents;
  stage.setExtents(extents.take_front(open.parallelLoops).vec());
  if (reduction)
    reduction.setExtents(extents.drop_front(open.parallelLoops).vec());
  auto index = open.indices.begin();
  for (Operation *op : ops) {
    auto update = [&](auto access) {
      access.setIndicesAttr(toAttr(context, getOpenAccess(op).address));
      access.setGuardsAttr(toAttr(context, getOpenAccess(op).guards));
    };
    if (auto load = dyn_cast<LoadOp>(op)) {
      update(load);
      load.setBoundsAttr(toAttr(context, getOpenAccess(op).bounds));
    } else if (auto store = dyn_cast<StoreOp>(op)) {
      update(store);
    } else if (auto position = dyn_cast<IndexOp>(op)) {
      position.setIndexAttr(LinearAttr::get(context, *index++));
    }
  }
}

void StageAnalysis::writeBackPlain() {
  assert(!stage.isOpen() && "the typical sizes are not the only ones");
  open = toOpen(nest);
  writeBack();
}

std::optional<unsigned> kernel::findAccumulator(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value))
    return argument.getArgNumber();
  if (value.getDefiningOp<ReduceOp>())
    return cast<OpResult>(value).getResultNumber();
  return std::nullopt;
}

DenseMap<Value, std::vector<bool>> StageAnalysis::getDependences() const {
  DenseMap<Value, std::vector<bool>> all;
  size_t loops = open.extents.size();
  for (Operation *op : ops) {
    std::vector<bool> varies(loops);
    if (auto reduce = dyn_cast<ReduceOp>(op)) {
      std::fill_n(varies.begin(), open.parallelLoops, true);
      for (Value accumulator : reduce.getBody()->getArguments())
        all[accumulator] = varies;
    }
    auto index = dyn_cast<IndexOp>(op);
    OpenLinear position = index ? index.getIndex().getValue() : OpenLinear();
    const OpenAccess *access = isa<LoadOp>(op) ? &getOpenAccess(op) : nullptr;
    for (size_t loop = 0; loop < loops; ++loop)
      if (position[loop] != 0 || (access && access->variesAlong(loop)))
        varies[loop] = true;
    for (Value operand : op->getOperands())
      if (auto found = all.find(operand); found != all.end())
        for (size_t loop = 0; loop < loops; ++loop)
          varies[loop] = varies[loop] || found->second[loop];
    for (Value result : op->getResults())
      all[result] = varies;
  }
  return all;
}

/// Whether the step from `accumulator` to `next` changes nothing if the integer
/// `zero` is 0.
static bool isIdentityAtZero(Value zero, Value accumulator, Value next) {
  auto isZero = [&](Value value) {
    Operation *op = value.getDefiningOp();
    return (isa_and_present<arith::ExtUIOp, arith::ExtSIOp>(op)
                ? op->getOperand(0)
                : value) == zero;
  };
  if (auto most = next.getDefiningOp<arith::MaxUIOp>())
    return most.getLhs() == accumulator && isZero(most.getRhs());
  std::optional<SmallVector<Value, 3>> operands = matchProductSum(next);
  return operands && operands->pop_back_val() == accumulator &&
         isa<IntegerType>(next.getType()) && llvm::any_of(*operands, isZero);
}

/// Whether `load` having its padding value makes the step of `accumulator`
/// change nothing.
static bool isIdentityWhenPadded(LoadOp load, Value accumulator, Value next) {
  if (auto integer = dyn_cast_if_present<IntegerAttr>(load.getFillAttr()))
    return integer.getValue().isZero() &&
           isIdentityAtZero(load, accumulator, next);
  auto fill = dyn_cast_if_present<FloatAttr>(load.getFillAttr());
  Operation *update = next.getDefiningOp();
  if (!fill || !update || update->getNumOperands() != 2 ||
      !llvm::is_contained(update->getOperands(), accumulator))
    return false;
  Value term = update->getOperand(update->getOperand(0) == accumulator);
  auto product = term.getDefiningOp<arith::MulFOp>();
  if (isa<arith::AddFOp>(update))
    return fill.getValue().isZero() &&
           (term == load ||
            (product &&
             llvm::is_contained(product->getOperands(), load.getResult())));
  return term == load && fill.getValue().isInfinity() &&
         (fill.getValue().isNegative() ? isa<arith::MaximumFOp>(update)
                                       : isa<arith::MinimumFOp>(update));
}

/// Whether the steps of `accumulator` can be taken in parts, and those joined.
static bool isReassociable(Value init, Value accumulator, Value next) {
  Operation *update = next.getDefiningOp();
  // Every part starts from the initial value, so repeating it must not matter.
  return matchPattern(init, m_Constant()) && accumulator.hasOneUse() &&
         *accumulator.user_begin() == update && next.hasOneUse() &&
         (isa<arith::MaximumFOp, arith::MinimumFOp, arith::MaxSIOp,
              arith::MinSIOp>(update) ||
          (isa<arith::AddFOp>(update) && matchPattern(init, m_AnyZeroFloat())));
}

/// A rough count of the vector instructions that `op` takes.
static double estimateWork(Operation *op) {
  if (auto dot = dyn_cast<DotOp>(op))
    return dot.getInstruction().work;
  // These are part of a load, or of a conversion to integers.
  if (isa<math::RoundEvenOp>(op) ||
      (isa<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp>(op) &&
       op->getOperand(0).getDefiningOp<LoadOp>()))
    return 0;
  if (isa<KernelDialect>(op->getDialect()) || matchPattern(op, m_Constant()))
    return 0;
  if (isa<math::MathDialect>(op->getDialect()))
    return 16;
  if (isa<arith::DivFOp>(op))
    return 6;
  if (isa<arith::MaximumFOp, arith::MinimumFOp>(op))
    return 2;
  return matchMultiplyAdd(op->getResult(0)) ? 0 : 1;
}

void StageAnalysis::summarize() {
  DenseSet<Value> inStep;
  // The initial value of each accumulator, and those before and after a step.
  SmallVector<std::tuple<Value, Value, Value>> sums;
  if (reduction) {
    inStep.insert_range(reduction.getUpdates());
    llvm::append_range(sums, llvm::zip(reduction.getInits(),
                                       reduction.getBody()->getArguments(),
                                       reduction.getUpdates()));
    open.accumulators = std::ssize(sums);
    open.isReassociable = llvm::all_of(
        sums, [](const auto &sum) { return std::apply(isReassociable, sum); });
  }
  DenseMap<Value, std::vector<bool>> dependences;
  for (Operation *op : llvm::reverse(ops)) {
    bool isInStep =
        op->getNumResults() == 1 && inStep.contains(op->getResult(0));
    (isInStep ? open.stepWork : open.finishWork) += estimateWork(op);
    if (isInStep)
      inStep.insert_range(op->getOperands());
    auto load = dyn_cast<LoadOp>(op);
    if (!load)
      continue;
    OpenAccess &access = open.accesses[getNumber(load)];
    access.role = isInStep ? Access::Role::Step : Access::Role::Finish;
    access.isSkippable =
        isInStep && llvm::all_of(sums, [&](const auto &sum) {
          return isIdentityWhenPadded(load, std::get<1>(sum), std::get<2>(sum));
        });
    if (!load.getOffset())
      continue;
    if (dependences.empty())
      dependences = getDependences();
    access.indirect = dependences.lookup(load.getOffset());
    access.indirect->resize(open.extents.size());
  }
}

/// How often a point runs `op`, taking each branch and `scf.while` once.
static double countRuns(Operation *op, StageOp stage) {
  auto getTypical = [&](Value limit) {
    auto size = limit.getDefiningOp<IndexOp>();
    return size ? size.getIndex().getValue().offset.evaluate(stage.getTypical())
                : getConstantIntValue(limit).value_or(0);
  };
  double runs = 1;
  while (auto loop = op->getParentOfType<scf::ForOp>()) {
    op = loop;
    if (!stage->isAncestor(op))
      break;
    runs *= static_cast<double>(std::max<int64_t>(
        getTypical(loop.getUpperBound()) - getTypical(loop.getLowerBound()),
        1));
  }
  return runs;
}

void StageAnalysis::summarizeSequential() {
  for (Operation *op : ops) {
    if (!matchPattern(op, m_Constant()))
      open.finishWork += countRuns(op, stage);
    auto load = dyn_cast<LoadOp>(op);
    auto store = dyn_cast<StoreOp>(op);
    if ((load && load.getOffset()) || (store && store.getOffset()))
      open.accesses[getNumber(op)].indirect.emplace(open.extents.size(), true);
  }
}

bool StageAnalysis::isCopy() const {
  return !reduction && !isSequential() &&
         llvm::all_of(stores, [](StoreOp store) {
           return store.getValue().getDefiningOp<LoadOp>();
         });
}

int64_t StageAnalysis::countFlops() const {
  if (!reduction || need)
    return 0;
  if (nest.contraction)
    return 2 * nest.contraction->instruction->depth * product(nest.extents);
  return 2 * product(nest.extents) *
         llvm::count_if(ReduceOp(reduction).getUpdates(), [](Value update) {
           return matchMultiplyAdd(update).has_value();
         });
}

void kernel::eraseDeadOps(StageOp stage) {
  stage.getBody()->walk<WalkOrder::PostOrder, ReverseIterator>(
      [](Operation *op) {
        if (isOpTriviallyDead(op))
          op->erase();
      });
}

//===- CombineParallel.cpp - Merging sibling convolutions and products ----===//

#include "dialects/nn/GraphBuilder.h"
#include "dialects/nn/TypicalShapes.h"
#include "passes/support/Costs.h"
#include "passes/support/Decisions.h"
#include "passes/support/Evaluator.h"
#include "passes/support/OpOrder.h"
#include "passes/support/PlainBuilder.h"
#include "passes/support/ProgramOrder.h"

#include "dialects/nn/Attributes.h"

#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

namespace relayout {
#define GEN_PASS_DEF_COMBINEPARALLELCONVPASS
#include "relayout/passes/Passes.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

namespace {
struct Branch {
  /// The last value of the branch that has been merged so far.
  Value end;
  int64_t channels;
  /// Unused channels after this branch, which align the next one.
  int64_t gap = 0;
};

/// Builds one op for several branches, before the first of them.
class Merger {
public:
  Merger(ArrayRef<Operation *> heads, PatternRewriter &rewriter,
         const OpOrder &order);

  /// Orders and aligns the branches. Returns their cost as they are, and that
  /// of the merged op.
  std::pair<double, double> arrange(const Target &target);
  /// Returns the number of channels of the merged op.
  int64_t merge();

private:
  OpOperand *getConcatUse(const Branch &branch) const;
  unsigned getPlace(const Branch &branch) const;
  void align(int64_t block);
  Workload getMergedWorkload() const;
  Value join(ArrayRef<Value> parts, int64_t alongAxis);
  bool hasMergeableOperands(const Branch &branch, Operation *follower) const;
  Value joinOperands(ArrayRef<Operation *> followers, unsigned index);
  Value readHoisted(Operation *op, unsigned index);
  bool mergeFollowers();

  PatternRewriter &rewriter;
  const OpOrder &order;
  Operation *first;
  PlainBuilder graph;
  int64_t rank, axis;
  SmallVector<Branch> branches;
  Value merged;
};
} // namespace

static bool areParallel(Operation *a, Operation *b) {
  if (a->getName() != b->getName() || a->getBlock() != b->getBlock() ||
      a->getOperand(0) != b->getOperand(0) ||
      getElementTypeOrSelf(a->getOperand(1)) !=
          getElementTypeOrSelf(b->getOperand(1)) ||
      a->getDiscardableAttrDictionary() != b->getDiscardableAttrDictionary())
    return false;
  if (auto conv = dyn_cast<ConvOp>(a))
    return conv.getWindow() == cast<ConvOp>(b).getWindow() &&
           conv.getGroups() == cast<ConvOp>(b).getGroups();
  Shape weights = getOperandShape(b, 1);
  return weights.size() == 2 && isStatic(weights);
}

/// The ops that would have to move above `op` for `value` to be used there.
/// Fails if it may depend on a branch.
static FailureOr<SetVector<Operation *>>
findOpsToHoist(Value value, Operation *op, const OpOrder &order) {
  // Weights are constants, or arguments that a few ops rearrange.
  constexpr size_t kMaxOps = 256;
  SetVector<Operation *> ops;
  for (SmallVector<Value> pending{value}; !pending.empty();) {
    Value next = pending.pop_back_val();
    if (order.dominates(next, op))
      continue;
    Operation *producer = next.getDefiningOp();
    bool isCheap = isNNOp(producer) && !isa<ConvOp, MatMulOp>(producer);
    if ((!isCheap && !isConstant(next)) || ops.size() == kMaxOps)
      return failure();
    if (ops.insert(producer))
      llvm::append_range(pending, producer->getOperands());
  }
  return ops;
}

static bool isAvailableAt(Value value, Operation *op, const OpOrder &order) {
  return succeeded(findOpsToHoist(value, op, order));
}

static Location fuseLocations(ArrayRef<Operation *> ops) {
  return FusedLoc::get(
      ops[0]->getContext(),
      llvm::map_to_vector(ops, [](Operation *op) { return op->getLoc(); }));
}

/// The elementwise op that alone uses `value`, and keeps its shape. Unless it
/// quantizes or dequantizes, it keeps its type too.
static Operation *getFollower(Value value) {
  if (!value.hasOneUse())
    return nullptr;
  Operation *user = *value.user_begin();
  bool follows = user->hasTrait<nn::Elementwise>() &&
                 !isa<BroadcastOp, SelectOp>(user) &&
                 user->getBlock() == value.getParentBlock() &&
                 (isa<QuantizeOp, DequantizeOp>(user)
                      ? user->getOperand(0) == value &&
                            getShape(user->getResult(0)) == getShape(value)
                      : user->getResult(0).getType() == value.getType()) &&
                 getResultLayout(user) == getProducedLayout(value);
  return follows ? user : nullptr;
}

Merger::Merger(ArrayRef<Operation *> heads, PatternRewriter &rewriter,
               const OpOrder &order)
    : rewriter(rewriter), order(order), first(heads[0]),
      graph(rewriter, first, fuseLocations(heads)),
      rank(std::ssize(getResultShape(first))),
      axis(isa<ConvOp>(first) ? kChannelAxis : rank - 1) {
  for (Operation *head : heads)
    branches.push_back({head->getResult(0), getResultShape(head)[axis]});
}

/// The operand of a concat along the merged axis that `branch` ends in, or
/// null.
OpOperand *Merger::getConcatUse(const Branch &branch) const {
  Value value = branch.end;
  while (Operation *follower = getFollower(value))
    value = follower->getResult(0);
  auto concat =
      value.hasOneUse() ? dyn_cast<ConcatOp>(*value.user_begin()) : nullptr;
  return concat && concat.getAxis() == axis ? &*value.use_begin() : nullptr;
}

/// Which operand of its concat `branch` is. Without one, it comes last.
unsigned Merger::getPlace(const Branch &branch) const {
  OpOperand *use = getConcatUse(branch);
  return use ? use->getOperandNumber() : ~0U;
}

/// Starts each branch on a whole block, unless it follows the one before it in
/// a concat too.
void Merger::align(int64_t block) {
  int64_t end = 0;
  for (auto [branch, next] : llvm::zip(branches, llvm::drop_begin(branches))) {
    OpOperand *use = getConcatUse(branch), *nextUse = getConcatUse(next);
    end += branch.channels;
    if (!use || !nextUse || use->getOwner() != nextUse->getOwner() ||
        getPlace(branch) + 1 != getPlace(next))
      branch.gap = roundUp(end, block) - end;
    end += branch.gap;
  }
}

Workload Merger::getMergedWorkload() const {
  int64_t channels = 0;
  for (const Branch &branch : branches)
    channels += branch.channels + branch.gap;
  Workload workload = cast<LayoutOpInterface>(first).getWorkload();
  workload.shapes[1][isa<ConvOp>(first) ? 0 : 1] = workload.shapes[2][axis] =
      channels;
  return workload;
}

/// The size of the channel block in the layout that `target` likes best.
static int64_t getChannelBlock(const Target &target, int rank) {
  for (const Layout &layout : target.dataLayouts(rank))
    if (layout.isBlocked(kChannelAxis))
      return layout.block(kChannelAxis);
  return 1;
}

std::pair<double, double> Merger::arrange(const Target &target) {
  llvm::sort(branches, [&](const Branch &a, const Branch &b) {
    if (getPlace(a) != getPlace(b))
      return getPlace(a) < getPlace(b);
    return order.isBefore(a.end.getDefiningOp(), b.end.getDefiningOp());
  });
  double apart = 0;
  for (const Branch &branch : branches)
    apart += getLeastCost(
        target, branch.end.getDefiningOp<LayoutOpInterface>().getWorkload());

  // The slices cost nothing, as each is stored straight to where it is wanted.
  Workload dense = getMergedWorkload();
  double together = getLeastCost(target, dense);
  if (!isa<ConvOp>(first))
    return {apart, together};

  // But one that starts inside a block has to leave the blocks first. Gaps
  // avoid that, for more arithmetic.
  Layout own = getResultLayout(first), plain = Layout::plain(own.rank());
  int64_t block =
      std::max(getChannelBlock(target, own.rank()), own.block(kChannelAxis));
  align(block);
  double aligned = getLeastCost(target, getMergedWorkload());
  const Shape &shape = dense.shapes[2];
  together += target.priceTransform(
      {shape, dense.types[2],
       *plain.withBlock(kChannelAxis, block).fitTo(shape), plain});
  if (aligned <= together || own.isBlocked(kChannelAxis))
    return {apart, aligned};
  for (Branch &branch : branches)
    branch.gap = 0;
  return {apart, together};
}

/// Concatenates one part for each branch, with zeros in the gaps.
Value Merger::join(ArrayRef<Value> parts, int64_t alongAxis) {
  SmallVector<Value> pieces;
  for (auto [branch, part] : llvm::zip(branches, parts)) {
    pieces.push_back(part);
    Shape shape = getShape(part);
    shape[alongAxis] = branch.gap;
    if (branch.gap)
      pieces.push_back(graph.splat(part, 0, shape));
  }
  return graph.concat(pieces, alongAxis);
}

/// Whether the operands of a follower that are not the branch can be used
/// before the merged op, and vary at most along channels.
bool Merger::hasMergeableOperands(const Branch &branch,
                                  Operation *follower) const {
  return llvm::all_of(follower->getOpOperands(), [&](OpOperand &use) {
    Shape shape = getOperandShape(follower, use.getOperandNumber());
    shape.insert(shape.begin(), rank - shape.size(), 1);
    return use.get() == branch.end ||
           (isStatic(shape) && product(shape) == shape[axis] &&
            isAvailableAt(use.get(), first, order));
  });
}

Value Merger::readHoisted(Operation *op, unsigned index) {
  FailureOr<SetVector<Operation *>> found =
      findOpsToHoist(op->getOperand(index), first, order);
  SmallVector<Operation *> steps = found->takeVector();
  computeTopologicalSorting(steps);
  for (Operation *step : steps)
    rewriter.moveOpBefore(step, first);
  return graph.read(op, index);
}

/// Operand `index` of the merged follower. Of two, it is the one that is not
/// the branch, and 0 where there is no follower.
Value Merger::joinOperands(ArrayRef<Operation *> followers, unsigned index) {
  auto isShared = [&](Operation *follower) {
    return follower && follower->getNumOperands() > 2 &&
           getShape(follower->getOperand(index)).empty() &&
           follower->getOperand(index) == followers[0]->getOperand(index);
  };
  if (llvm::all_of(followers, isShared))
    return readHoisted(followers[0], index);
  SmallVector<Value> parts;
  for (auto [branch, follower] : llvm::zip(branches, followers)) {
    Value own =
        !follower
            ? graph.splat(merged, 0)
            : readHoisted(follower, follower->getNumOperands() == 2
                                        ? follower->getOperand(0) == branch.end
                                        : index);
    Shape shape(rank, 1);
    shape[axis] = branch.channels;
    parts.push_back(graph.create<BroadcastOp>(own, shape));
  }
  return join(parts, axis);
}

bool Merger::mergeFollowers() {
  SmallVector<Operation *> followers;
  for (const Branch &branch : branches) {
    Operation *follower = getFollower(branch.end);
    if (follower && !hasMergeableOperands(branch, follower))
      follower = nullptr;
    followers.push_back(follower);
  }
  auto getPosition = [&](size_t i) {
    return branches[i].end.use_begin()->getOperandNumber();
  };
  // Adding zeros changes nothing, so a bias merges even if some lack one.
  bool isBias = llvm::any_of(followers, llvm::IsaAndPresentPred<AddOp>);
  for (auto [i, follower] : llvm::enumerate(followers)) {
    if (isBias && !isa_and_present<AddOp>(follower))
      follower = nullptr;
    if (!isBias &&
        (!follower || follower->getName() != followers[0]->getName() ||
         follower->getPropertiesAsAttribute() !=
             followers[0]->getPropertiesAsAttribute() ||
         getElementTypeOrSelf(follower->getResult(0)) !=
             getElementTypeOrSelf(followers[0]->getResult(0)) ||
         getPosition(i) != getPosition(0)))
      return false;
  }

  SmallVector<Value> operands;
  for (unsigned index : llvm::seq(isBias ? 2 : followers[0]->getNumOperands()))
    operands.push_back(index == (isBias ? 0 : getPosition(0))
                           ? merged
                           : joinOperands(followers, index));
  merged = isBias ? graph.add(operands[0], operands[1])
                  : graph.cloneWith(followers[0], operands);
  for (auto [branch, follower] : llvm::zip(branches, followers))
    if (follower)
      branch.end = follower->getResult(0);
  return true;
}

int64_t Merger::merge() {
  SmallVector<Value> weights;
  for (const Branch &branch : branches)
    weights.push_back(readHoisted(branch.end.getDefiningOp(), 1));
  Value joined = join(weights, isa<ConvOp>(first) ? 0 : 1);
  merged = graph.cloneWith(first, {graph.read(first, 0), joined});
  merged.getDefiningOp()->setDiscardableAttrs(
      first->getDiscardableAttrDictionary());
  while (mergeFollowers()) {
  }

  int64_t start = 0;
  SmallVector<Value> slices;
  for (const Branch &branch : branches) {
    slices.push_back(graph.slice(merged, axis, start, branch.channels));
    start += branch.channels + branch.gap;
  }
  graph.replaceUses(llvm::map_to_vector(branches, std::mem_fn(&Branch::end)),
                    slices);
  return start;
}

/// Whether the result of `op` is used by anything but dead elementwise ops, as
/// a branch's is until it has been merged.
static bool isLive(Operation *op) {
  while (Operation *follower = getFollower(op->getResult(0)))
    op = follower;
  return !op->use_empty();
}

template <typename Op>
static LogicalResult
combineParallel(Op op, PatternRewriter &rewriter, const Decisions &decisions,
                const Target &target, const OpOrder &order,
                const CombineParallelConvPassOptions &options) {
  // Uses are mostly listed from the last to the first, so this soon ends.
  for (OpOperand &use : llvm::make_range(
           Value::use_iterator(&op->getOpOperand(0)), Value::use_iterator()))
    if (Operation *user = use.getOwner();
        areParallel(op, user) && order.isBefore(user, op) && isLive(user))
      return rewriter.notifyMatchFailure(op, "is not the first branch");
  SetVector<Operation *> found;
  for (Operation *user : op->getOperand(0).getUsers())
    if (areParallel(op, user) && isLive(user))
      found.insert(user);
  if (found.size() < 2 || !found.contains(op))
    return rewriter.notifyMatchFailure(op, "has no sibling");
  SmallVector<Operation *> heads = found.takeVector();
  llvm::sort(heads,
             [&](Operation *a, Operation *b) { return order.isBefore(a, b); });
  if (heads[0] != op)
    return rewriter.notifyMatchFailure(op, "is not the first branch");

  if (options.policy == CombinePolicy::Never)
    return decisions.declined(rewriter, op, "the policy is never");
  if (llvm::any_of(heads,
                   [](Operation *head) { return head->hasAttr(kRareAttr); }))
    return decisions.declined(rewriter, op, "a branch is seldom computed");
  if (auto conv = dyn_cast<ConvOp>(*op); conv && conv.getGroups() > 1)
    return decisions.declined(rewriter, op, "grouped branches stay apart");
  llvm::erase_if(heads, [&](Operation *head) {
    if (isAvailableAt(head->getOperand(1), op, order))
      return false;
    decisions.declined(head->getLoc(),
                       "its weights may depend on another branch");
    return true;
  });
  size_t needed = options.policy == CombinePolicy::Always
                      ? 2
                      : std::max(options.minBranches, 2U);
  if (heads.size() < needed)
    return decisions.declined(
        rewriter, op,
        llvm::formatv("{0} branch(es) are fewer than the {1} needed",
                      heads.size(), needed));

  Merger merger(heads, rewriter, order);
  auto [apart, together] = merger.arrange(target);
  std::string costs =
      llvm::formatv("{0:f0} against {1:f0} apart", together, apart);
  if (options.policy == CombinePolicy::Cost && together >= apart)
    return decisions.declined(rewriter, op, "merging would cost " + costs);
  decisions.made(
      op.getLoc(),
      llvm::formatv("merged {0} branches into {1} channels, which costs {2}",
                    heads.size(), merger.merge(), costs));
  return success();
}

namespace {
struct CombineParallelConvPass
    : relayout::impl::CombineParallelConvPassBase<CombineParallelConvPass> {
  using Base::Base;

protected:
  void runOnOperation() override {
    std::shared_ptr<const Target> machine = findTarget(getOperation(), target);
    if (!machine)
      return signalPassFailure();
    MLIRContext *context = &getContext();
    Decisions decisions(getArgument());
    ProgramOrderScope ordered(getOperation());
    TypicalShapesScope typical(getOperation());
    OpOrder order(getOperation());
    RewritePatternSet patterns(context);
    CombineParallelConvPassOptions options{target, policy, minBranches};
    addPattern(patterns, combineParallel<ConvOp>, decisions,
               std::cref(*machine), std::cref(order), options);
    addPattern(patterns, combineParallel<MatMulOp>, decisions,
               std::cref(*machine), std::cref(order), options);
    // Slices that meet again in a concat need not be taken.
    ConcatOp::getCanonicalizationPatterns(patterns, context);
    if (failed(applyPatterns(getOperation(), std::move(patterns),
                             /*isCandidate=*/nullptr, &order)))
      signalPassFailure();
  }
};
} // namespace

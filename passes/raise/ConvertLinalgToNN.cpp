//===- ConvertLinalgToNN.cpp - Raising linalg on tensors to nn ------------===//
//
// Ops are raised one at a time, each in a draft that is kept only if it is
// whole. That gives a literal translation. Patterns on nn then cancel its
// transposes, and find the ops that the front end had spelled out.
//
//===----------------------------------------------------------------------===//

#include "passes/raise/Packing.h"
#include "passes/raise/Raising.h"
#include "passes/raise/ScalarOps.h"
#include "passes/support/ProgramOrder.h"
#include "passes/support/Sequential.h"
#include "relayout/passes/Passes.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace relayout {
#define GEN_PASS_DEF_CONVERTLINALGTONNPASS
#include "relayout/passes/Passes.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using linalg::LinalgOp;

static constexpr StringLiteral kPassName = "convert-linalg-to-nn";

//===----------------------------------------------------------------------===//
// One op
//===----------------------------------------------------------------------===//

/// Whether `op` computes tensors in a dialect that is raised.
static bool isCandidate(Operation *op) {
  return op->getNumResults() > 0 &&
         llvm::all_of(op->getResultTypes(), llvm::IsaPred<TensorType>) &&
         !isa<tensor::CastOp>(op) && !isInSequentialRegion(op) &&
         (isa_and_present<linalg::LinalgDialect, tensor::TensorDialect>(
              op->getDialect()) ||
          op->hasTrait<OpTrait::Tensorizable>());
}

/// Whether `op` is the kind of op that makes a graph a network.
static bool isAnchor(Operation *op) {
  auto structured = dyn_cast<LinalgOp>(op);
  return isNNOp(op) || (structured && structured.getNumReductionLoops() &&
                        structured.getNumDpsInputs() > 1);
}

static void checkTypes(Draft &draft, Operation *op) {
  for (Type type :
       llvm::concat<Type>(op->getOperandTypes(), op->getResultTypes())) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!isa<ShapedType>(type))
      continue;
    if (!tensor || tensor.getEncoding() || !isModelType(tensor) ||
        tensor.getRank() > Layout::kMaxRank ||
        !isWithinLimit(tensor.getShape()) ||
        llvm::is_contained(tensor.getShape(), 0)) {
      std::string text;
      llvm::raw_string_ostream(text) << type;
      draft.decline("nn has no tensors like " + text);
    }
  }
}

/// Whether each index of each result is a parallel loop of its own, or 0.
static bool writesEachElementOnce(const LoopSpace &space) {
  LinalgOp op = space.op;
  return llvm::all_of(op->getResults(), [&](OpResult result) {
    Shape loops = space.getResultLoops(result.getResultNumber());
    for (auto [loop, extent] : llvm::zip(loops, getShape(result)))
      if (loop == LoopTensor::kNoLoop && extent != 1)
        return false;
    return llvm::all_of(llvm::seq(space.size()), [&](int64_t loop) {
      int64_t uses = llvm::count(loops, loop);
      return uses == (space.isReduced(loop) ? 0 : 1) ||
             (uses == 0 && space.extents[loop] == 1);
    });
  });
}

static SmallVector<Value> buildReplacements(Draft &draft, Operation *op) {
  if (auto structured = dyn_cast<LinalgOp>(op)) {
    LoopSpace space(structured, draft);
    if (!writesEachElementOnce(space))
      return {
          draft.decline("it does not write each element of its results once")};
    if (hasWindow(structured))
      return {raiseWindow(space)};
    if (isProduct(structured))
      return {raiseProduct(space)};
    return raiseBody(space);
  }
  if (auto softmax = dyn_cast<linalg::SoftmaxOp>(op))
    return {draft.graph.create<SoftmaxOp>(
        softmax.getInput(), softmax.getDimension(), /*log=*/false)};
  if (op->hasTrait<OpTrait::Tensorizable>() &&
      llvm::all_of(op->getOperandTypes(), llvm::IsaPred<TensorType>))
    return {raiseScalarOp(draft, op, llvm::to_vector(op->getOperands()))};
  return {raiseMovement(draft, op)};
}

/// Replaces `op`, or else changes nothing and returns the reason.
static std::optional<std::string> raise(RewriterBase &rewriter, Operation *op,
                                        SizeAnalysis &sizes,
                                        const Decisions &decisions) {
  Location loc = op->getLoc();
  SmallVector<std::string> remarks, leftovers;
  {
    Draft draft(op, sizes);
    checkTypes(draft, op);
    SmallVector<Value> results;
    if (!draft.isDeclined())
      results = buildReplacements(draft, op);
    if (draft.isDeclined())
      return draft.getReason();
    if (isAnchor(op))
      remarks.push_back("raised " + op->getName().getStringRef().str());
    op->walk([&](cf::AssertOp check) {
      remarks.push_back("dropped the assertion on each element: " +
                        check.getMsg().str());
    });
    for (Value &result : results)
      result =
          result && !getSplat(result) && !result.getDefiningOp<BroadcastOp>()
              ? draft.foldTable(result)
              : result;
    draft.commit(rewriter, results);
    leftovers = std::move(draft.leftovers);
  }
  // A draft takes any diagnostic for the verifier's.
  for (const std::string &remark : remarks)
    decisions.made(loc, remark);
  for (const std::string &reason : leftovers)
    decisions.declined(loc, reason);
  return std::nullopt;
}

/// The value that `op` loads from a global that never changes, or null.
static TypedAttr getConstantGlobal(Operation *op,
                                   SymbolTableCollection &symbols) {
  if (isa<ml_program::GlobalLoadConstOp, ml_program::GlobalLoadOp>(op)) {
    auto global = symbols.lookupNearestSymbolFrom<ml_program::GlobalOp>(
        op, op->getAttrOfType<SymbolRefAttr>("global"));
    return global && !global.getIsMutable()
               ? dyn_cast_if_present<ElementsAttr>(global.getValueAttr())
               : nullptr;
  }
  auto load = isa<bufferization::ToTensorOp>(op)
                  ? op->getOperand(0).getDefiningOp<memref::GetGlobalOp>()
                  : nullptr;
  auto global = load ? symbols.lookupNearestSymbolFrom<memref::GlobalOp>(
                           op, load.getNameAttr())
                     : nullptr;
  return global ? global.getConstantInitValue() : nullptr;
}

static LogicalResult inlineGlobal(RewriterBase &rewriter, Operation *op,
                                  SymbolTableCollection &symbols) {
  TypedAttr value = getConstantGlobal(op, symbols);
  if (!value || value.getType() != op->getResult(0).getType())
    return failure();
  rewriter.setInsertionPoint(op);
  rewriter.replaceOpWithNewOp<arith::ConstantOp>(op, value);
  return success();
}

static void populateCleanUpPatterns(RewritePatternSet &patterns,
                                    const Decisions &decisions) {
  patterns.getContext()
      ->getLoadedDialect<NNDialect>()
      ->getCanonicalizationPatterns(patterns);
  populateSinkMovePatterns(patterns);
  populateIdiomPatterns(patterns, decisions);
  // These move pads into windows.
  ConvOp::getCanonicalizationPatterns(patterns, patterns.getContext());
  PoolOp::getCanonicalizationPatterns(patterns, patterns.getContext());
}

//===----------------------------------------------------------------------===//
// As patterns
//===----------------------------------------------------------------------===//

/// An operand of `op`, or a use of its results, that is not plain.
static OpOperand *findHiddenLayout(Operation *op) {
  for (OpOperand &use : op->getOpOperands())
    if (hidesLayout(use))
      return &use;
  for (OpOperand &use : op->getUses())
    if (hidesLayout(use))
      return &use;
  return nullptr;
}

/// Spreads from convolutions and products to their neighbours.
static LogicalResult raiseNextToNN(Operation *op, PatternRewriter &rewriter,
                                   const Decisions &decisions) {
  auto isFromNN = [](Value operand) {
    return operand.getDefiningOp() && isNNOp(operand.getDefiningOp());
  };
  if (!isCandidate(op) ||
      (!isAnchor(op) && llvm::none_of(op->getUsers(), isNNOp) &&
       llvm::none_of(op->getOperands(), isFromNN)))
    return rewriter.notifyMatchFailure(op, "is not next to nn");
  if (OpOperand *use = findHiddenLayout(op)) {
    exposeLayout(rewriter, *use);
    return success();
  }
  SizeAnalysis sizes(SizeAnalysis::Unknown::IsSymbol);
  std::optional<std::string> reason = raise(rewriter, op, sizes, decisions);
  return reason ? decisions.declined(rewriter, op, *reason) : success();
}

void relayout::populateLinalgToNNPatterns(RewritePatternSet &patterns) {
  Decisions decisions(kPassName);
  addPattern(patterns, raiseNextToNN, decisions);
  populateCleanUpPatterns(patterns, decisions);
}

//===----------------------------------------------------------------------===//
// As a pass
//===----------------------------------------------------------------------===//

/// The candidates within `root` that tensors connect to an anchor.
static DenseSet<Operation *> findNetworks(Operation *root) {
  SetVector<Operation *> reached;
  root->walk([&](Operation *op) {
    if (isAnchor(op))
      reached.insert(op);
  });
  auto reach = [&](Operation *op) {
    // A body may read a tensor that is no operand of its op.
    if (isa_and_present<tensor::ExtractOp>(op))
      op = op->getParentOfType<LinalgOp>();
    if (op && (isCandidate(op) || isa<tensor::CastOp>(op)))
      reached.insert(op);
  };
  size_t next = 0;
  while (next < reached.size()) {
    Operation *op = reached[next++];
    op->walk([&](Operation *step) {
      for (Value operand : step->getOperands())
        if (isa<TensorType>(operand.getType()))
          reach(operand.getDefiningOp());
    });
    if (!isa<tensor::EmptyOp>(op))
      llvm::for_each(op->getUsers(), reach);
  }
  return {reached.begin(), reached.end()};
}

namespace {
/// Remembers the ops that lose a user, as they may be dead now.
struct Orphans : RewriterBase::Listener {
  void notifyOperationErased(Operation *op) override {
    ops.erase(op);
    for (Value operand : op->getOperands())
      if (Operation *producer = operand.getDefiningOp())
        ops.insert(producer);
  }

  DenseSet<Operation *> ops;
};

struct ConvertLinalgToNNPass
    : relayout::impl::ConvertLinalgToNNPassBase<ConvertLinalgToNNPass> {
  using Base::Base;

protected:
  void runOnOperation() override;
};
} // namespace

void ConvertLinalgToNNPass::runOnOperation() {
  Operation *root = getOperation();
  Decisions decisions(kPassName);
  Orphans orphans;
  IRRewriter rewriter(&getContext(), &orphans);
  SizeAnalysis sizes(SizeAnalysis::Unknown::IsSymbol);
  SymbolTableCollection symbols;
  // What is raised is plain, and so must be the nn ops that it meets.
  if (root->walk([](Operation *op) {
            return isCandidate(op) ? WalkResult::interrupt()
                                   : WalkResult::advance();
          })
          .wasInterrupted())
    exposeLayouts(root);
  ProgramOrderScope ordered(root);
  DenseSet<Operation *> wanted = findNetworks(root);

  auto listOps = [&] {
    SmallVector<Operation *> ops;
    root->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (op != root && (op->getNumRegions() == 0 || isCandidate(op)))
        ops.push_back(op);
      return isCandidate(op) ? WalkResult::skip() : WalkResult::advance();
    });
    return ops;
  };

  // Producers go first, so that each op finds its tables folded.
  DenseSet<Operation *> left;
  for (Operation *op : listOps()) {
    if (succeeded(inlineGlobal(rewriter, op, symbols)) || !isCandidate(op))
      continue;
    bool isScaffold = isa<tensor::EmptyOp>(op);
    if (everything || wanted.contains(op)) {
      if (isScaffold || raise(rewriter, op, sizes, decisions))
        left.insert(op);
    } else if (!isScaffold) {
      decisions.declined(op->getLoc(),
                         "no convolution or product is connected to it");
    }
  }

  // Most of what is left has lost its users by now. The rest has a second try.
  SmallVector<Operation *> ops = listOps();
  for (Operation *op : llvm::reverse(ops)) {
    if ((left.contains(op) || orphans.ops.contains(op)) &&
        isOpTriviallyDead(op)) {
      sizes.forget(op);
      rewriter.eraseOp(op);
    } else if (left.contains(op) && (!isa<tensor::EmptyOp>(op) ||
                                     llvm::any_of(op->getUsers(), isNNOp))) {
      if (auto reason = raise(rewriter, op, sizes, decisions))
        decisions.declined(op->getLoc(), *reason);
    }
  }

  RewritePatternSet patterns(&getContext());
  populateCleanUpPatterns(patterns, decisions);
  if (failed(applyPatterns(root, std::move(patterns))))
    signalPassFailure();
}

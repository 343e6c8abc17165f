//===- FuseKernels.cpp - Following a function's ops in order --------------===//

#include "passes/kernel/Functions.h"
#include "passes/kernel/fusion/Formula.h"
#include "passes/kernel/fusion/Fuser.h"
#include "passes/support/Sequential.h"
#include "relayout/passes/Kernels.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/IR/Matchers.h"

namespace relayout {
#define GEN_PASS_DEF_FUSEKERNELSPASS
#include "relayout/passes/Kernels.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

void Fuser::define(Value value, View view) {
  define(value, {sizes.getShape(value),
                 getElementTypeOrSelf(value),
                 std::move(view),
                 {}});
}

void Fuser::define(Value value, PendingStage stage) {
  define(value, {sizes.getShape(value), getElementTypeOrSelf(value), {}, {}});
  stateOf(value).pending.push_back(std::move(stage));
}

/// Whether `user` takes a run of a tensor.
static bool isSlice(Operation *user) {
  auto slice = dyn_cast<tensor::ExtractSliceOp>(user);
  return slice && slice.hasUnitStride();
}

/// Whether `slice` would be copied, if it were a view of what is stored.
static bool isBoundElsewhere(Operation *slice) {
  Operation *op = slice;
  while (op->hasOneUse() && isa<tensor::ExtractSliceOp, tensor::ExpandShapeOp,
                                tensor::CollapseShapeOp>(op))
    op = *op->user_begin();
  return isa<tensor::ConcatOp, ReorderOp, func::ReturnOp>(op);
}

TensorState Fuser::take(Value value) {
  TensorState &state = stateOf(value);
  if (value.hasOneUse())
    return std::move(state);
  TensorState own{state.shape, state.elementType, {}, {}};
  if (std::optional<Formula> formula = Formula::of(state)) {
    own.pending.push_back(formula->copy());
    return own;
  }
  // The slices of a merged convolution each get a store of their own.
  if (state.pending.size() == 1 && state.pending[0].outputs.size() == 1 &&
      state.pending[0].getOp().getReduction() &&
      llvm::all_of(value.getUsers(), isSlice) &&
      llvm::any_of(value.getUsers(), isBoundElsewhere)) {
    builder.place(state.pending[0]);
    own.pending.push_back(state.pending[0].fork());
  } else {
    own.view = builder.getView(state);
  }
  return own;
}

LogicalResult Fuser::visit(Operation *op) {
  if (auto stage = dyn_cast<StageOp>(op); stage && stage.getNumResults() > 0) {
    Operation *last = lastOfChain.lookup(op);
    if (!last)
      visitStage(stage);
    else if (last == op)
      visitChain(chains[op]);
    return success();
  }
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return visitLoop(loop);
  if (isSequentialRegion(op))
    return visitSequential(op);
  if (auto insertion = dyn_cast<tensor::InsertSliceOp>(op))
    return visitInsertion(insertion);
  Value result = op->getNumResults() == 1 ? op->getResult(0) : Value();
  if (result && (states.contains(result.getImpl()) ||
                 (result.getType().isIndex() && sizes.find(result))))
    return success();
  // A step on the way to a size.
  if (computesScalar(op) && !result.getType().isIndex())
    return success();
  TypedAttr attr;
  if (isa<tensor::SplatOp>(op) &&
      matchPattern(op->getOperand(0), m_Constant(&attr))) {
    define(result, View{.shape = sizes.getShape(result), .fill = attr});
    return success();
  }
  if (!result || !matchPattern(result, m_Constant(&attr)))
    return visitMovement(op);
  if (auto splat = dyn_cast<SplatElementsAttr>(attr))
    define(result, View{.shape = sizes.getShape(result),
                        .fill = splat.getSplatValue<TypedAttr>()});
  else if (auto elements = dyn_cast<ElementsAttr>(attr))
    define(result, builder.addConstant(elements));
  return success();
}

LogicalResult Fuser::visit(Block &block) {
  findChains(block);
  return success(llvm::all_of(block.without_terminator(), [&](Operation &op) {
    return succeeded(visit(&op));
  }));
}

LogicalResult Fuser::run() {
  Block &block = function.front();
  auto addArgument = [&](Value like) {
    return builder.addArgument(getElementTypeOrSelf(like),
                               sizes.getShape(like));
  };
  for (BlockArgument input : block.getArguments())
    define(input, addArgument(input));
  if (failed(visit(block)))
    return failure();
  bool hasResults = false;
  for (Value output : block.getTerminator()->getOperands()) {
    if (View place = addArgument(output); product(place.shape) != 0) {
      builder.storeAt(take(output), place, output.getLoc());
      hasResults = true;
    }
  }
  // Later passes know a function of kernels by its stages, so it gets one.
  if (!hasResults) {
    FloatAttr zero = Builder(function).getF32FloatAttr(0);
    builder.storeAt({{1}, zero.getType(), View{.shape = {1}, .fill = zero}, {}},
                    builder.addTemporary(zero.getType(), {1}),
                    function.getLoc());
  }
  states.clear();
  builder.finish();
  return success();
}

namespace {
struct FuseKernelsPass : relayout::impl::FuseKernelsPassBase<FuseKernelsPass> {
protected:
  void runOnOperation() override {
    auto functions = findTensorFunctions(getOperation());
    if (failed(functions))
      return signalPassFailure();
    SymbolTable symbols(getOperation());
    for (func::FuncOp function : *functions) {
      FailureOr<FunctionSizes> sizes = FunctionSizes::of(function);
      if (failed(sizes) || failed(Fuser(function, symbols, *sizes).run()))
        return signalPassFailure();
    }
  }
};
} // namespace

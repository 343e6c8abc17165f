//===- FuseStages.cpp - Stages that join their producers ------------------===//

#include "dialects/kernel/StageAnalysis.h"
#include "lib/Support.h"
#include "passes/kernel/fusion/Formula.h"
#include "passes/kernel/fusion/Fuser.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

/// These bound the code of one stage's epilogue.
static constexpr size_t kMaxChainedStages = 32;
static constexpr size_t kMaxFusedScalars = 96;

static StageOp getStageOf(Operation *op) {
  return op->getParentOfType<StageOp>();
}

/// Whether `user` reads each element of a tensor at that element's own index.
static bool readsInPlace(Operation *user, const FunctionSizes &sizes) {
  auto load = dyn_cast<LoadOp>(user);
  if (!load)
    return false;
  const Sizes &extents = getStageOf(load).getExtents();
  return sizes.getShape(load.getSource()) == extents &&
         load.getIndices() ==
             toAttr(load.getContext(), OpenLinear::variables(extents.size()));
}

bool Fuser::isReadOnlyBy(Value tensor, Operation *last) const {
  return llvm::all_of(tensor.getUsers(), [&](Operation *user) {
    return readsInPlace(user, sizes) &&
           lastOfChain.lookup(getStageOf(user)) == last;
  });
}

void Fuser::findChains(Block &block) {
  for (Operation &op : llvm::reverse(block)) {
    auto stage = dyn_cast<StageOp>(op);
    if (!stage || stage.getNumResults() != 1 || stage.getReduction())
      continue;
    Operation *last = op.use_empty()
                          ? nullptr
                          : lastOfChain.lookup(getStageOf(*op.user_begin()));
    bool joins = last && chains[last].size() < kMaxChainedStages &&
                 isReadOnlyBy(op.getResult(0), last);
    Chain &chain = chains[lastOfChain[&op] = joins ? last : &op];
    chain.insert(chain.begin(), stage);
  }
}

Value Fuser::inlineLoad(ImplicitLocOpBuilder &b, LoadOp load,
                        PendingStage &target, const Output &point) {
  std::vector<OpenLinear> indices = getLinears(load.getIndices());
  for (OpenLinear &index : indices)
    index = index.compose(point.position);
  if (unstored.contains(load.getSource()))
    return inlineChain(b, chains.at(load.getSource().getDefiningOp()), target,
                       {{}, indices, point.crop}, {});
  TensorState &state = stateOf(load.getSource());
  if (std::optional<Formula> formula = Formula::of(state);
      formula && !isa<ReduceOp>(b.getBlock()->getParentOp()))
    return formula->evaluate(b, indices, point.crop);
  bool hasOneReader =
      llvm::all_of(load.getSource().getUsers(), [&](Operation *user) {
        return isa<LoadOp>(user) && getStageOf(user) == getStageOf(load);
      });
  const View &view =
      hasOneReader ? builder.getSpreadView(state) : builder.getView(state);
  // Winograd's stages hand their points straight to one another.
  target.isDeferred |=
      target.getOp().getReduction() && builder.isDeferred(view);
  return target.load(b, view, load.getType(), indices, point.crop);
}

Value Fuser::inlineExtract(ImplicitLocOpBuilder &b, tensor::ExtractOp op,
                           ValueRange indices, PendingStage &target,
                           const Output &point) {
  const View &view = builder.getDenseView(stateOf(op.getTensor()), op.getLoc());
  std::vector<OpenLinear> linear(indices.size());
  Value offset;
  for (auto [dim, index] : llvm::enumerate(indices)) {
    if (auto position = index.getDefiningOp<IndexOp>()) {
      linear[dim] = position.getIndex().getValue();
      continue;
    }
    Size stride = view.address[dim];
    Value term = arith::MulIOp::create(
        b, index,
        stride.isConstant()
            ? arith::ConstantIndexOp::create(b, stride.getConstantPart())
            : Value(IndexOp::create(b, OpenLinear{stride, {}})));
    offset = offset ? arith::AddIOp::create(b, offset, term) : term;
  }
  return target.load(b, view, op.getType(), linear, point.crop, offset);
}

SmallVector<Value> Fuser::inlineBlock(ImplicitLocOpBuilder b, Block &block,
                                      PendingStage &target, const Output &point,
                                      IRMapping &known) {
  // What is not known comes from outside the stage, so is a constant.
  auto lookUp = [&](ValueRange scalars) {
    return llvm::map_to_vector(scalars, [&](Value scalar) {
      Value own = known.lookupOrNull(scalar);
      return own ? own : b.clone(*scalar.getDefiningOp())->getResult(0);
    });
  };
  for (Operation &op : block.without_terminator()) {
    Value result = op.getResult(0);
    if (auto load = dyn_cast<LoadOp>(op)) {
      Value scalar = known.lookupOrNull(load.getSource());
      known.map(result, scalar ? scalar : inlineLoad(b, load, target, point));
    } else if (auto extract = dyn_cast<tensor::ExtractOp>(op)) {
      known.map(result, inlineExtract(b, extract, lookUp(extract.getIndices()),
                                      target, point));
    } else if (auto index = dyn_cast<IndexOp>(op)) {
      OpenLinear position = index.getIndex().getValue().compose(point.position);
      known.map(result, IndexOp::create(b, position));
    } else if (auto old = dyn_cast<ReduceOp>(op)) {
      auto reduction =
          ReduceOp::create(b, old.getExtents(), lookUp(old.getInits()));
      known.map(old.getBody()->getArguments(),
                reduction.getBody()->getArguments());
      known.map(old.getResults(), reduction.getResults());
      auto inner =
          ImplicitLocOpBuilder::atBlockEnd(b.getLoc(), reduction.getBody());
      YieldOp::create(inner,
                      inlineBlock(inner, *old.getBody(), target, point, known));
    } else {
      SmallVector<Value> operands = lookUp(op.getOperands());
      b.clone(op, known)->setOperands(operands);
    }
  }
  return lookUp(block.getTerminator()->getOperands());
}

/// If `select` seldom takes an operand that is still pending, has that computed
/// only where it does.
void Fuser::storeRareOperand(Operation *select) {
  LoadOp rare = findRareLoad(select);
  auto condition =
      rare ? select->getOperand(0).getDefiningOp<LoadOp>() : nullptr;
  if (!condition || !states.contains(condition.getSource().getImpl()) ||
      !states.contains(rare.getSource().getImpl()) ||
      !rare.getSource().hasOneUse() || !readsInPlace(rare, sizes))
    return;
  TensorState &state = stateOf(rare.getSource());
  for (PendingStage &stage : state.pending) {
    if (stage.isPlaced() || stage.outputs.size() != 1)
      continue;
    ImplicitLocOpBuilder b = stage.getBuilder();
    NeedOp::create(b, inlineLoad(b, condition, stage, stage.outputs[0]));
  }
  builder.getView(state);
}

/// A pending operand that nothing else uses, whose stages the chain can extend.
/// The latest is best, as the others are then stored before it runs.
Value Fuser::findHost(const Chain &chain) {
  Value host;
  for (StageOp stage : chain) {
    for (auto load : stage.getOps<LoadOp>()) {
      Value input = load.getSource();
      auto state = states.find(input.getImpl());
      if (state == states.end() || state->second.view ||
          Formula::of(state->second) ||
          (host &&
           input.getDefiningOp()->isBeforeInBlock(host.getDefiningOp())))
        continue;
      if (isReadOnlyBy(input, chain.back()) &&
          !state->second.hasPlacedStage() &&
          llvm::all_of(state->second.pending, [](const PendingStage &pending) {
            return pending.countScalars() <
                   kMaxFusedScalars * pending.outputs.size();
          }))
        host = input;
    }
  }
  return host;
}

Value Fuser::inlineChain(const ImplicitLocOpBuilder &b, const Chain &chain,
                         PendingStage &target, const Output &point,
                         IRMapping known) {
  for (StageOp stage : chain)
    known.map(stage.getResult(0),
              inlineBlock(b, *stage.getBody(), target, point, known)[0]);
  return known.lookup(chain.back()->getResult(0));
}

/// Whether only a reduction reads `tensor`, and no element of it twice.
static bool isReducedOnce(Value tensor, const FunctionSizes &sizes) {
  auto load =
      tensor.hasOneUse() ? dyn_cast<LoadOp>(*tensor.user_begin()) : nullptr;
  return load && isa<ReduceOp>(load->getParentOp()) &&
         getStageOf(load)->getBlock() == tensor.getParentBlock() &&
         isAtMost(product(getStageOf(load).getAllExtents()),
                  product(sizes.getShape(tensor)));
}

void Fuser::visitChain(const Chain &chain) {
  for (StageOp stage : chain)
    for (Operation &op : stage.getOps())
      storeRareOperand(&op);
  Value host = findHost(chain), result = chain.back()->getResult(0);
  // A volume that is broadcast only to be summed then never exists.
  if (!host && isReducedOnce(result, sizes)) {
    unstored.insert(result);
    return;
  }
  TensorState state{
      sizes.getShape(result), getElementTypeOrSelf(result), {}, {}};
  if (host)
    state.pending = std::move(stateOf(host).pending);
  else
    state.pending.emplace_back(state.shape, chain.front()->getLoc())
        .outputs.push_back({{}, OpenLinear::variables(state.shape.size()), {}});
  for (PendingStage &target : state.pending) {
    for (Output &output : target.outputs) {
      IRMapping known;
      if (host)
        known.map(host, output.value);
      output.value =
          inlineChain(target.getBuilder(), chain, target, output, known);
    }
  }
  define(result, std::move(state));
}

/// The concat that takes all results of `stage`, in order, and alone uses them.
static tensor::ConcatOp findJoiningConcat(StageOp stage) {
  auto concat = stage->use_empty()
                    ? nullptr
                    : dyn_cast<tensor::ConcatOp>(*stage->user_begin());
  bool joins = concat && llvm::equal(concat.getInputs(), stage.getResults()) &&
               llvm::all_equal(stage->getUsers());
  return joins ? concat : nullptr;
}

void Fuser::visitStage(StageOp stage) {
  Sizes shape = stage.getExtents();
  PendingStage target(shape, stage.getLoc());
  IRMapping known;
  SmallVector<Value> values = inlineBlock(
      target.getBuilder(), *stage.getBody(), target,
      {{}, OpenLinear::variables(stage.getAllExtents().size()), {}}, known);
  target.isDeferred |= stage.getDeferred();
  std::vector<OpenLinear> position = OpenLinear::variables(shape.size());
  if (values.size() == 1) {
    target.outputs.push_back({values[0], position, {}});
    return define(stage.getResult(0), std::move(target));
  }
  if (tensor::ConcatOp concat = findJoiningConcat(stage)) {
    for (Value value : values) {
      target.outputs.push_back({value, position, {}});
      position[concat.getDim()].offset += shape[concat.getDim()];
    }
    return define(concat, std::move(target));
  }
  for (auto [result, value] : llvm::zip(stage.getResults(), values)) {
    View view = builder.addTemporary(value.getType(), shape);
    target.store({value, position, {}}, view);
    define(result, std::move(view));
  }
  builder.place(target);
}

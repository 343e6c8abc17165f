//===- StageGroups.cpp - Running stages tile by tile ----------------------===//

#include "passes/kernel/StageGroups.h"

#include "lib/Support.h"
#include "passes/kernel/Functions.h"
#include "passes/support/Decisions.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/UniqueVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

namespace {
class FunctionGrouper {
public:
  FunctionGrouper(std::vector<StageAnalysis> stages, const FunctionSizes &sizes,
                  const Decisions &decisions, const GroupPolicy &policy)
      : sizes(sizes), decisions(decisions), policy(policy),
        stages(std::move(stages)) {
    Block *body = this->stages.front().stage->getBlock();
    symbols = {
        ValueRange(body->getArguments().take_back(sizes.getTypical().size())),
        sizes.getTypical()};
  }

  void run();

private:
  Dataflow findDataflow();
  std::string describe(const StageGroup &group) const;
  void setOperands(ImplicitLocOpBuilder &b, StageOp stage,
                   const TiledRun::Stage &tile, ArrayRef<Cut> cuts) const;
  void build(const StageGroup &group, const TiledRun &tiled);

  Symbols symbols;
  const FunctionSizes &sizes;
  const Decisions &decisions;
  const GroupPolicy &policy;
  std::vector<StageAnalysis> stages;
  /// The buffers that are no views, by their numbers in the dataflow.
  SmallVector<Value> wholes;
};
} // namespace

static Sizes countTiles(const StageGroup &group) {
  Sizes counts;
  for (const Cut &cut : group.cuts)
    counts.push_back(cut.count);
  return counts;
}

std::string FunctionGrouper::describe(const StageGroup &group) const {
  auto [first, last] = group.run;
  return llvm::formatv(
      "{0} stages up to {1} cost {2:f0} in {3} tiles against {4:f0} apart",
      last - first + 1, getNodeName(stages[last].stage->getLoc()), group.cycles,
      product(countTiles(group)).evaluate(sizes.getTypical()),
      group.cyclesApart);
}

template <typename Op>
static Value apply(ImplicitLocOpBuilder &b, Value value, int64_t constant) {
  return b.createOrFold<Op>(value, arith::ConstantIndexOp::create(b, constant));
}

static Value buildRamp(ImplicitLocOpBuilder &b, Value tile, int64_t tiles,
                       const Ramp &ramp) {
  Value value = apply<arith::AddIOp>(
      b, apply<arith::MulIOp>(b, tile, ramp.step), ramp.offset);
  if (ramp.offset < ramp.limits.least)
    value = apply<arith::MaxSIOp>(b, value, ramp.limits.least);
  if (ramp.step * (tiles - 1) + ramp.offset > ramp.limits.most)
    value = apply<arith::MinSIOp>(b, value, ramp.limits.most);
  return value;
}

/// Gives `stage` the values of its outer loops and its symbols for one tile.
void FunctionGrouper::setOperands(ImplicitLocOpBuilder &b, StageOp stage,
                                  const TiledRun::Stage &tile,
                                  ArrayRef<Cut> cuts) const {
  auto loop = cast<TilesOp>(b.getBlock()->getParentOp());
  auto build = [&](size_t cut, const Ramp &ramp) {
    return buildRamp(b, loop.getIndices()[cut], cuts[cut].tiles, ramp);
  };
  SmallVector<Value> origins, values = symbols.values;
  for (const auto &[cut, offset, terms] : tile.origins) {
    Value sum;
    for (const auto &[factor, ramp] : terms) {
      Value term = apply<arith::MulIOp>(b, build(cut, ramp), factor);
      sum = sum ? arith::AddIOp::create(b, sum, term) : term;
    }
    origins.push_back(apply<arith::AddIOp>(b, sum, offset));
  }
  for (const auto &[cut, span, whole] : tile.remainders) {
    Ramp end = span.start;
    end.offset += span.extent;
    Value last =
        arith::MinSIOp::create(b, build(cut, end), symbols.build(b, whole));
    values.push_back(arith::SubIOp::create(b, last, build(cut, span.start)));
  }
  stage.getOriginsMutable().assign(origins);
  if (isFixed(tile.nest))
    stage.setSymbols({}, {});
  else
    stage.setSymbols(values, tile.typical);
}

/// Erases `buffer` if nothing uses it, and then what it was a view of.
static void eraseIfUnused(Value buffer) {
  while (buffer && buffer.use_empty()) {
    Operation *op = buffer.getDefiningOp();
    buffer = isa<ViewOp>(op) ? op->getOperand(0) : nullptr;
    op->erase();
  }
}

void FunctionGrouper::build(const StageGroup &group, const TiledRun &tiled) {
  auto members =
      MutableArrayRef(stages).slice(group.run.first, tiled.stages.size());
  ImplicitLocOpBuilder b(members.front().stage.getLoc(), members.back().stage);
  auto loop =
      TilesOp::create(b, countTiles(group), symbols.values, symbols.typical);
  auto inside = ImplicitLocOpBuilder::atBlockEnd(b.getLoc(), loop.getBody());
  b.setInsertionPoint(loop);
  DenseMap<int, Value> scratch;
  for (const auto &[number, elements] : tiled.scratch)
    scratch[number] = memref::AllocOp::create(
        inside,
        MemRefType::get(elements.toExtent(),
                        getElementTypeOrSelf(wholes[number]), AffineMap(),
                        policy.scratchSpace),
        symbols.buildOpen(b, elements));

  for (auto [stage, tile] : llvm::zip_equal(members, tiled.stages)) {
    setOperands(inside, stage.stage, tile, group.cuts);
    stage.stage->moveBefore(loop.getBody(), loop.getBody()->end());

    llvm::SmallMapVector<Value, Value, 4> replacements;
    OpenNest nest = tile.nest;
    for (auto [access, old] : llvm::zip(nest.accesses, stage.nest.accesses)) {
      Value buffer = stage.buffers[old.buffer];
      if (Value own = scratch.lookup(access.buffer))
        replacements[buffer] = own;
      else
        access.address.offset -= locate(buffer, sizes).start;
    }
    stage.open = std::move(nest);
    stage.writeBack();
    for (auto [buffer, own] : replacements) {
      replaceAllUsesInRegionWith(buffer, own, stage.stage.getRegion());
      eraseIfUnused(buffer);
    }
  }
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(*loop.getBody())))
    if (isa<arith::ConstantOp>(op) && op.use_empty())
      op.erase();
}

/// Whether all uses of `buffer`, and of its views, are within `stages`.
static bool isUsedOnlyBy(Value buffer, const DenseSet<Operation *> &stages) {
  return llvm::all_of(buffer.getUsers(), [&](Operation *user) {
    auto view = dyn_cast<ViewOp>(user);
    return view ? isUsedOnlyBy(view, stages)
                : stages.contains(user->getParentOfType<StageOp>());
  });
}

/// What the stages read of one another. It numbers `wholes`.
Dataflow FunctionGrouper::findDataflow() {
  DenseSet<Operation *> members;
  for (const StageAnalysis &stage : stages)
    members.insert(stage.stage);
  DenseMap<Value, int> numbers;
  llvm::UniqueVector<const void *> types;
  std::vector<Dataflow::Buffer> buffers;
  std::vector<OpenNest> nests;
  for (const StageAnalysis &stage : stages) {
    for (OpenAccess &access : nests.emplace_back(stage.open).accesses) {
      auto [whole, start] = locate(stage.buffers[access.buffer], sizes);
      auto [entry, isNew] = numbers.try_emplace(whole, wholes.size());
      if (isNew) {
        wholes.push_back(whole);
        buffers.push_back(
            {whole.getDefiningOp<memref::AllocOp>() &&
                 isUsedOnlyBy(whole, members),
             types.insert(getElementTypeOrSelf(whole).getAsOpaquePointer())});
      }
      access.buffer = entry->second;
      access.address.offset += start;
    }
  }
  return {std::move(nests), std::move(buffers), symbols.typical};
}

void FunctionGrouper::run() {
  Dataflow flow = findDataflow();
  Grouping grouping = policy.choose(flow);
  for (const StageGroup &group : grouping.declined)
    decisions.declined(stages[group.run.first].stage.getLoc(), describe(group));
  for (const StageGroup &group : grouping.chosen) {
    decisions.made(stages[group.run.first].stage.getLoc(), describe(group));
    build(group, TiledRun(flow, group.run, group.cuts,
                          /*isBlock=*/policy.scratchSpace != nullptr));
  }
}

/// The runs of neighbouring stages that may be in groups.
static std::vector<std::vector<StageAnalysis>>
findRuns(func::FuncOp function, const FunctionSizes &sizes,
         const GroupPolicy &policy) {
  std::vector<std::vector<StageAnalysis>> runs(1);
  for (StageOp stage : findBufferStages(function)) {
    StageAnalysis analysis(stage);
    bool isOpen =
        stage.isOpen() || llvm::any_of(analysis.buffers, [&](Value buffer) {
          return !locate(buffer, sizes).start.isConstant();
        });
    if (stage->getParentOp() == function && !stage.getSequential() &&
        policy.admit(analysis, isOpen))
      runs.back().push_back(std::move(analysis));
    else
      runs.emplace_back();
  }
  llvm::erase_if(runs, [](const auto &run) { return run.empty(); });
  return runs;
}

LogicalResult kernel::groupStages(ModuleOp module, StringRef pass,
                                  const GroupPolicy &policy) {
  FailureOr<SmallVector<func::FuncOp>> functions =
      findUnplannedFunctions(module);
  if (failed(functions))
    return failure();
  Decisions decisions(pass);
  for (func::FuncOp function : *functions) {
    // A schedule names the loops as they are.
    if (llvm::any_of(findBufferStages(function), [&](StageOp stage) {
          return stage.getSchedule() || !stage.getOrigins().empty() ||
                 isa<TilesOp>(stage->getParentOp());
        })) {
      decisions.declined(function.getLoc(),
                         "it has stages that are scheduled or grouped");
      continue;
    }
    FunctionSizes sizes = *FunctionSizes::of(function);
    for (std::vector<StageAnalysis> &run : findRuns(function, sizes, policy))
      FunctionGrouper(std::move(run), sizes, decisions, policy).run();
  }
  return success();
}

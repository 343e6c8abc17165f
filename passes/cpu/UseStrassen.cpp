//===- UseStrassen.cpp - Products with an eighth fewer multiplications ----===//
//
// This works on stages, where a matrix product and a convolution in any layout
// are the same thing, and where the work after the sum is already attached.
//
//===----------------------------------------------------------------------===//

#include "dialects/nn/Attributes.h"
#include "dialects/nn/Constants.h"
#include "lib/Support.h"
#include "lib/schedule/Strassen.h"
#include "lib/schedule/X86Grouping.h"
#include "passes/kernel/Description.h"
#include "passes/kernel/Functions.h"
#include "passes/kernel/Schedules.h"
#include "passes/support/Decisions.h"
#include "relayout/passes/X86.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/FormatVariadic.h"

namespace relayout {
#define GEN_PASS_DEF_USESTRASSENPASS
#include "relayout/passes/X86.h.inc"
} // namespace relayout

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

namespace {
/// Builds the three stages that replace one, in a block of their own.
class StrassenBuilder {
public:
  StrassenBuilder(const StageAnalysis &original, const Strassen &plan,
                  LoadOp data, Value weights);

  Block block;

private:
  StageOp startStage(ArrayRef<int64_t> extents);
  Value combine(ArrayRef<Value> terms, ArrayRef<int> signs);
  void sumData(LoadOp data);
  void multiply(Value weights);
  void finishQuarter(size_t quarter, Value sum);
  void finish();

  const StageAnalysis &original;
  const Strassen &plan;
  ImplicitLocOpBuilder b;
  size_t parallelLoops;
  Value dataSums, products;
};
} // namespace

StrassenBuilder::StrassenBuilder(const StageAnalysis &original,
                                 const Strassen &plan, LoadOp data,
                                 Value weights)
    : original(original), plan(plan), b(original.stage->getLoc(), data),
      parallelLoops(original.nest.parallelLoops) {
  b.setInsertionPointToEnd(&block);
  auto allocate = [&](const Strassen::Planes &planes) {
    return memref::AllocOp::create(
        b, MemRefType::get(planes.size(), b.getF32Type()));
  };
  dataSums = allocate(plan.dataSums);
  products = allocate(plan.products);
  sumData(data);
  multiply(weights);
  finish();
}

/// Leaves the builder within the stage.
StageOp StrassenBuilder::startStage(ArrayRef<int64_t> extents) {
  b.setInsertionPointToEnd(&block);
  auto stage = StageOp::create(b, toSizes(extents));
  b.setInsertionPoint(stage.getBody()->getTerminator());
  return stage;
}

Value StrassenBuilder::combine(ArrayRef<Value> terms, ArrayRef<int> signs) {
  Value sum;
  for (auto [term, sign] : llvm::zip_equal(terms, signs))
    if (sign > 0)
      sum = sum ? arith::AddFOp::create(b, sum, term) : term;
  for (auto [term, sign] : llvm::zip_equal(terms, signs))
    if (sign < 0)
      sum = arith::SubFOp::create(b, sum, term);
  return sum;
}

void StrassenBuilder::sumData(LoadOp data) {
  Shape extents;
  std::vector<Linear> loops(plan.extents.size());
  for (size_t loop : plan.dataLoops) {
    loops[loop] = Linear::variable(extents.size());
    extents.push_back(plan.extents[loop]);
  }
  startStage(extents);
  SmallVector<Value> quarters;
  for (size_t quarter = 0; quarter < 4; ++quarter) {
    Access access = original.getAccess(data);
    access.substituteLoops(plan.inData(quarter));
    llvm::append_range(access.bounds, std::exchange(access.guards, {}));
    if (quarter / 2)
      access.bounds.push_back(plan.getRowBound());
    access.substituteLoops(loops);
    auto load = LoadOp::create(b, data.getSource(), toOpen(access.address));
    if (!access.bounds.empty()) {
      load.setBoundsAttr(toAttr(b.getContext(), toOpen(access.bounds)));
      load.setFillAttr(b.getF32FloatAttr(0));
    }
    quarters.push_back(load);
  }
  Linear address = plan.dataSums.address.compose(loops);
  for (const std::array<int, 4> &signs : Strassen::kData) {
    StoreOp::create(b, combine(quarters, signs), dataSums, toOpen(address));
    address.offset += plan.dataSums.stride;
  }
}

void StrassenBuilder::multiply(Value weights) {
  Shape extents = plan.extents;
  extents.insert(extents.begin(), Strassen::kProducts);
  auto locate = [](const Strassen::Planes &planes) {
    Linear address = planes.address;
    address.strides.insert(address.strides.begin(), planes.stride);
    return toOpen(address);
  };
  startStage(ArrayRef(extents).take_front(parallelLoops + 1));
  Value zero = arith::ConstantOp::create(b, b.getF32FloatAttr(0));
  auto sum = ReduceOp::create(
      b, toSizes(ArrayRef(extents).drop_front(parallelLoops + 1)), zero);
  StoreOp::create(b, sum.getResult(0), products, locate(plan.products));
  b.setInsertionPointToStart(sum.getBody());
  Value x = LoadOp::create(b, dataSums, locate(plan.dataSums));
  Value y = LoadOp::create(b, weights, locate(plan.weightSums));
  Value next = arith::AddFOp::create(b, sum.getBody()->getArgument(0),
                                     arith::MulFOp::create(b, x, y));
  YieldOp::create(b, next);
}

/// Adds the original's work after its reduction, which gives `sum` here.
void StrassenBuilder::finishQuarter(size_t quarter, Value sum) {
  auto clone = cast<StageOp>(b.clone(*original.stage));
  StageAnalysis copy(clone);
  copy.nest.substituteLoops(plan.inResult(quarter));
  if (quarter / 2)
    for (Access &access : copy.nest.accesses)
      access.guards.push_back(plan.getRowBound());
  copy.writeBackPlain();
  if (Value init = copy.reduction.getInits()[0];
      !matchPattern(init, m_AnyZeroFloat())) {
    OpBuilder before(copy.reduction);
    sum = arith::AddFOp::create(before, b.getLoc(), init, sum);
  }
  copy.reduction.getResult(0).replaceAllUsesWith(sum);
  copy.reduction.erase();
  clone.getBody()->getTerminator()->erase();
  b.getBlock()->getOperations().splice(b.getInsertionPoint(),
                                       clone.getBody()->getOperations());
  clone.erase();
}

void StrassenBuilder::finish() {
  StageOp stage = startStage(ArrayRef(plan.extents).take_front(parallelLoops));
  SmallVector<Value> terms;
  for (int64_t product = 0; product < Strassen::kProducts; ++product)
    terms.push_back(LoadOp::create(
        b, products,
        toOpen(plan.products.address + product * plan.products.stride)));
  for (size_t quarter = 0; quarter < 4; ++quarter)
    finishQuarter(
        quarter,
        combine(terms, llvm::map_to_vector(Strassen::kResult, [&](auto signs) {
                  return signs[quarter];
                })));
  eraseDeadOps(stage);
}

namespace {
class StrassenRewriter {
public:
  StrassenRewriter(ModuleOp module, X86Machine machine, Decisions decisions);

  /// Fails with the reason for leaving `op` as it is.
  absl::Status rewrite(StageOp op, const FunctionSizes &sizes, bool isForced);

private:
  double estimate(ArrayRef<StageOp> ops, const FunctionSizes &sizes);
  memref::GlobalOp findOwnWeights(LoadOp load) const;

  SymbolTable symbols;
  /// How often each global is taken.
  DenseMap<StringAttr, unsigned> uses;
  /// The estimates so far, by the stages' descriptions.
  llvm::StringMap<double> estimates;
  X86Machine machine;
  Decisions decisions;
};
} // namespace

StrassenRewriter::StrassenRewriter(ModuleOp module, X86Machine machine,
                                   Decisions decisions)
    : symbols(module), machine(std::move(machine)),
      decisions(std::move(decisions)) {
  module.walk(
      [&](memref::GetGlobalOp get) { ++uses[get.getNameAttr().getAttr()]; });
}

/// The cycles of some stages, once they are grouped.
double StrassenRewriter::estimate(ArrayRef<StageOp> ops,
                                  const FunctionSizes &sizes) {
  std::vector<StageAnalysis> stages;
  std::string key;
  for (StageOp op : ops)
    key += describe(stages.emplace_back(op));
  auto [entry, isNew] = estimates.try_emplace(key);
  if (SmallVector<Value> wholes; isNew)
    entry->second =
        chooseGroups(findDataflow(stages, sizes, wholes), machine).cycles;
  return entry->second;
}

/// The constant that `load` reads, unless anything else does.
memref::GlobalOp StrassenRewriter::findOwnWeights(LoadOp load) const {
  auto flat = load.getSource().getDefiningOp<memref::ReinterpretCastOp>();
  auto get =
      flat ? flat.getSource().getDefiningOp<memref::GetGlobalOp>() : nullptr;
  if (!get || !flat->hasOneUse() || !get->hasOneUse() ||
      uses.lookup(get.getNameAttr().getAttr()) > 1)
    return nullptr;
  auto global = symbols.lookup<memref::GlobalOp>(get.getName());
  return global.isPrivate() && global.getConstantInitValue() &&
                 global.getType().getNumElements() == countElements(flat)
             ? global
             : nullptr;
}

/// Whether it sums products of floats as loaded, with zeros as padding.
static bool sumsPlainProducts(const StageAnalysis &stage) {
  std::optional<std::array<Value, 2>> factors = findFactorValues(stage);
  return factors && llvm::all_of(*factors, [](Value factor) {
           auto load = factor.getDefiningOp<LoadOp>();
           return load && load.getType().isF32() && isPaddedWithZeros(load);
         });
}

absl::Status StrassenRewriter::rewrite(StageOp op, const FunctionSizes &sizes,
                                       bool isForced) {
  StageAnalysis stage(op);
  if (op.isOpen())
    return invalid("its sizes are open");
  if (!sumsPlainProducts(stage) || op.getSchedule() || !op.getOrigins().empty())
    return invalid("it is no plain sum of products");
  auto factors = *matchMultiplyAdd(stage.reduction.getUpdates()[0]);
  auto data = factors[0].getDefiningOp<LoadOp>(),
       weights = factors[1].getDefiningOp<LoadOp>();
  memref::GlobalOp global = findOwnWeights(weights);
  if (!global)
    return invalid("its weights are shared, or are no constant in memory");
  absl::StatusOr<Strassen> plan =
      Strassen::plan(stage.nest, stage.getAccess(data),
                     stage.getAccess(weights), machine.lanes);
  if (!plan.ok())
    return plan.status();

  ImplicitLocOpBuilder b(op.getLoc(), op.getContext());
  auto type = MemRefType::get(plan->weightSums.size(), b.getF32Type());
  OwningOpRef<memref::GetGlobalOp> get =
      memref::GetGlobalOp::create(b, type, global.getName());
  OwningOpRef<memref::ReinterpretCastOp> flat =
      memref::ReinterpretCastOp::create(b, type, *get, 0, type.getNumElements(),
                                        1);
  StrassenBuilder built(stage, *plan, data, *flat);
  double direct = estimate(op, sizes),
         cost = estimate(llvm::to_vector(built.block.getOps<StageOp>()), sizes);
  std::string costs = llvm::formatv(
      "seven products cost {0:f0} against {1:f0} directly", cost, direct);
  if (!isForced && cost >= direct)
    return invalid(costs);

  absl::StatusOr<Tensor> tensor = nn::toTensor(global.getConstantInitValue());
  if (!tensor.ok())
    return tensor.status();
  absl::Span values(reinterpret_cast<const float *>(tensor->data()),
                    tensor->size());
  if (absl::Status status = plan->checkWeights(values); !status.ok())
    return status;
  Tensor sums(ElementType::F32, type.getShape());
  plan->transformWeights(
      values, absl::Span(reinterpret_cast<float *>(sums.data()), sums.size()));
  global.setType(type);
  global.setInitialValueAttr(nn::toAttr(op.getContext(), std::move(sums)));

  decisions.made(op.getLoc(), costs);
  b.setInsertionPoint(op);
  b.insert(get.release());
  b.insert(flat.release());
  op->getBlock()->getOperations().splice(op->getIterator(),
                                         built.block.getOperations());
  Operation *oldFlat = weights.getSource().getDefiningOp();
  for (Operation *old : {&*op, oldFlat, oldFlat->getOperand(0).getDefiningOp()})
    old->erase();
  return absl::OkStatus();
}

namespace {
struct UseStrassenPass : relayout::impl::UseStrassenPassBase<UseStrassenPass> {
  using Base::Base;

protected:
  void runOnOperation() override {
    ModuleOp module = getOperation();
    absl::StatusOr<X86Machine> machine = X86Machine::get(target);
    if (!machine.ok()) {
      emitError(module.getLoc(), messageOf(machine.status()));
      return signalPassFailure();
    }
    // The mark goes in any case, as it would make equal kernels differ.
    DenseMap<StageOp, bool> allowed;
    module.walk([&](arith::AddFOp sum) {
      auto stage = sum->getParentOfType<StageOp>();
      auto mark = sum->getAttrOfType<BoolAttr>(nn::kStrassenAttr);
      if (!mark || !stage || stage.getNumResults() > 0)
        return;
      sum->removeDiscardableAttr(nn::kStrassenAttr);
      allowed[stage] = mark.getValue();
    });
    Decisions decisions(getArgument());
    StrassenRewriter rewriter(module, *machine, decisions);
    for (auto function : module.getOps<func::FuncOp>()) {
      FailureOr<FunctionSizes> sizes = FunctionSizes::of(function);
      if (failed(sizes))
        return signalPassFailure();
      for (StageOp stage : findBufferStages(function))
        if (auto mark = allowed.find(stage); mark != allowed.end())
          if (absl::Status status =
                  rewriter.rewrite(stage, *sizes, mark->second);
              !status.ok())
            decisions.declined(stage.getLoc(), messageOf(status));
    }
  }
};
} // namespace

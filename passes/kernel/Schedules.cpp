//===- Schedules.cpp - Between schedules and their attributes -------------===//

#include "passes/kernel/Schedules.h"

#include "lib/Support.h"
#include "lib/target/GpuMachine.h"
#include "lib/tuning/Legality.h"
#include "passes/kernel/Description.h"
#include "passes/kernel/Functions.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"

#include "llvm/ADT/UniqueVector.h"
#include <cmath>

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

void kernel::setSchedule(const StageAnalysis &analysis,
                         const Schedule &schedule, const X86Machine &machine) {
  StageOp stage = analysis.stage;
  stage.setScheduleAttr(X86ScheduleAttr::get(
      stage.getContext(), machine.hasAvx512() ? X86Isa::Avx512 : X86Isa::Avx2,
      schedule.lanes, schedule.tile, schedule.chunk,
      Shape(schedule.order.begin(), schedule.order.end())));
  stage.setCycles(
      std::llround(addMemoryCycles(analysis.nest, schedule.cycles)));
}

void kernel::setSchedule(StageOp stage, const GpuSchedule &schedule) {
  MLIRContext *context = stage.getContext();
  ArrayRef<int64_t> sizes = schedule.choice.sizes;
  switch (schedule.choice.kind) {
  case GpuChoice::Kind::Product:
    stage.setScheduleAttr(GpuProductAttr::get(context, sizes.take_front(2),
                                              sizes.slice(2, 2), sizes[4]));
    break;
  case GpuChoice::Kind::Window:
    stage.setScheduleAttr(GpuWindowAttr::get(context, sizes[0], sizes[1],
                                             sizes[2], sizes[3], sizes[4]));
    break;
  case GpuChoice::Kind::Team:
    stage.setScheduleAttr(
        GpuTeamAttr::get(context, sizes[0], sizes[1], sizes[2], sizes[3]));
  }
  stage.setCycles(std::llround(schedule.cycles));
}

static LogicalResult refuse(StageOp stage, const absl::Status &status) {
  return stage.emitOpError("cannot be scheduled so: ") << messageOf(status);
}

FailureOr<Schedule> kernel::getX86Schedule(const StageAnalysis &stage) {
  StageOp op = stage.stage;
  auto attr = dyn_cast_if_present<X86ScheduleAttr>(op.getScheduleAttr());
  if (!attr)
    return op.emitOpError("has no schedule for x86");
  Schedule schedule{attr.getLanes(),
                    attr.getTile(),
                    attr.getChunk(),
                    {attr.getOrder().begin(), attr.getOrder().end()}};
  X86Machine machine = X86Machine::withVectors(attr.getIsa() == X86Isa::Avx512);
  if (absl::Status status = checkSchedule(stage.nest, schedule, machine);
      !status.ok())
    return refuse(op, status);
  schedule.cycles = estimateCycles(stage.nest, schedule, machine);
  return schedule;
}

static std::optional<GpuChoice> toChoice(Attribute attr) {
  using enum GpuChoice::Kind;
  if (auto team = dyn_cast_if_present<GpuTeamAttr>(attr))
    return {{Team,
             {team.getThreads(), team.getLanes(), team.getMembers(),
              team.getAdjacent()}}};
  if (auto window = dyn_cast_if_present<GpuWindowAttr>(attr))
    return {{Window,
             {window.getThreads(), window.getLanes(), window.getLoop(),
              window.getTile(), window.getFirstUnrolled()}}};
  auto tiled = dyn_cast_if_present<GpuProductAttr>(attr);
  if (!tiled)
    return std::nullopt;
  GpuChoice choice{Product, {}};
  if (tiled.getThreads().size() == tiled.getTile().size())
    llvm::append_range(choice.sizes, llvm::concat<const int64_t>(
                                         tiled.getThreads(), tiled.getTile()));
  choice.sizes.push_back(tiled.getDepth());
  return choice;
}

FailureOr<GpuSchedule> kernel::getGpuSchedule(const StageAnalysis &stage) {
  StageOp op = stage.stage;
  std::optional<GpuChoice> choice = toChoice(op.getScheduleAttr());
  if (!choice)
    return op.emitOpError("has no schedule for a GPU");
  absl::StatusOr<GpuSchedule> schedule =
      makeGpuSchedule(getGpuWork(stage), *choice);
  if (!schedule.ok())
    return refuse(op, schedule.status());
  return *schedule;
}

static LoadOp findConvertedLoad(Value factor) {
  while (
      isa_and_present<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp,
                      arith::SIToFPOp, arith::UIToFPOp>(factor.getDefiningOp()))
    factor = factor.getDefiningOp()->getOperand(0);
  return factor.getDefiningOp<LoadOp>();
}

/// As `matchMultiplyAdd`, for integers too.
static std::optional<SmallVector<Value, 3>> matchProductSum(Value update) {
  if (auto sum = update.getDefiningOp<arith::AddIOp>())
    for (unsigned side : {0, 1})
      if (auto term = sum->getOperand(side).getDefiningOp<arith::MulIOp>())
        return {{term.getLhs(), term.getRhs(), sum->getOperand(1 - side)}};
  return matchMultiplyAdd(update);
}

std::optional<std::array<Value, 2>>
kernel::findFactorValues(const StageAnalysis &stage) {
  ReduceOp reduction = stage.reduction;
  if (!stage.nest.reduces() || reduction.getNumResults() != 1 ||
      !(reduction.getType(0).isF32() || reduction.getType(0).isInteger(32)))
    return std::nullopt;
  auto operands = matchProductSum(reduction.getUpdates()[0]);
  if (!operands || !findAccumulator(operands->back()))
    return std::nullopt;
  std::array<Value, 2> factors{(*operands)[0], (*operands)[1]};
  for (Value factor : factors)
    if (LoadOp load = findConvertedLoad(factor);
        !load || load->getParentOp() != reduction || load.getOffset())
      return std::nullopt;
  return factors;
}

bool kernel::isPaddedWithZeros(LoadOp load) {
  return !load.getFill() || matchPattern(load.getFillAttr(), m_Zero()) ||
         matchPattern(load.getFillAttr(), m_AnyZeroFloat());
}

GpuWork kernel::getGpuWork(const StageAnalysis &stage, int64_t maxThreads) {
  GpuWork work{stage.open, stage.nest, std::nullopt, maxThreads};
  if (auto factors = findFactorValues(stage))
    work.factors = {stage.getNumber(findConvertedLoad((*factors)[0])),
                    stage.getNumber(findConvertedLoad((*factors)[1]))};
  // Threads and blocks can share a sum of integers, though x86 lanes cannot.
  if (ReduceOp sum = stage.reduction;
      work.factors && matchPattern(sum.getInits()[0], m_Zero()))
    work.nest.isReassociable = true;
  work.noteScratch(
      [&](int buffer) { return isBlockScratch(stage.buffers[buffer]); });
  return work;
}

FailureOr<int64_t> kernel::getBlockLimit(Location loc, int64_t maxThreads) {
  if (maxThreads < gpu_machine::kWarpThreads)
    return emitError(loc, "kernels need blocks of at least ")
           << gpu_machine::kWarpThreads << " threads, not " << maxThreads;
  return std::min<int64_t>(llvm::bit_floor<uint64_t>(maxThreads),
                           kMaxGpuThreads);
}

/// Whether all uses of `buffer`, and of its views, are within `stages`.
static bool isUsedOnlyBy(Value buffer, const DenseSet<Operation *> &stages) {
  return llvm::all_of(buffer.getUsers(), [&](Operation *user) {
    auto view = dyn_cast<ViewOp>(user);
    return view ? isUsedOnlyBy(view, stages)
                : stages.contains(user->getParentOfType<StageOp>());
  });
}

Dataflow kernel::findDataflow(ArrayRef<StageAnalysis> stages,
                              const FunctionSizes &sizes,
                              SmallVectorImpl<Value> &wholes) {
  DenseSet<Operation *> members;
  for (const StageAnalysis &stage : stages)
    members.insert(stage.stage);
  DenseMap<Value, int> numbers;
  llvm::UniqueVector<const void *> types;
  std::vector<Dataflow::Buffer> buffers;
  std::vector<LoopNest> nests;
  for (const StageAnalysis &stage : stages) {
    for (Access &access : nests.emplace_back(stage.nest).accesses) {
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
      access.address.offset += start.evaluate(sizes.getTypical());
    }
  }
  return {std::move(nests), std::move(buffers)};
}

/// Accesses to one buffer mostly overlap, as the taps of a window do.
static int64_t countBytes(const StageAnalysis &stage) {
  Shape most(stage.buffers.size());
  for (const Access &access : stage.nest.accesses)
    if (!isBlockScratch(stage.buffers[access.buffer]))
      most[access.buffer] = std::max(
          most[access.buffer], estimateFootprint(access, stage.nest.extents));
  return llvm::sum_of(most);
}

KernelInfo KernelInfo::of(GroupOp group) {
  StageOp op = group.getStage();
  StageAnalysis stage(op);
  KernelInfo info{.schedule = "loops " + toString(stage.open.extents),
                  .flops = stage.countFlops(),
                  .cycles = static_cast<int64_t>(op.getCycles().value_or(0)),
                  .isTuned = op.getTuned(),
                  .bytes = countBytes(stage)};
  if (stage.isCopy())
    info.copies = product(stage.nest.extents) *
                  getElementBytes(stage.stores[0].getBuffer());
  if (!op.getSchedule())
    return info;
  info.schedule += ", " + (isa<X86ScheduleAttr>(op.getScheduleAttr())
                               ? getX86Schedule(stage)->str()
                               : getGpuSchedule(stage)->str());
  if (llvm::none_of(stage.buffers, isBlockScratch))
    info.workload = getWorkloadKey(describe(stage));
  return info;
}

void KernelInfo::repeat(int64_t count, StringRef units) {
  schedule = absl::StrCat(count, " ", units.str(), " of ", schedule);
  flops *= count;
  cycles *= count;
  bytes *= count;
  if (copies)
    *copies *= count;
}

void KernelInfo::append(const KernelInfo &next) {
  schedule += (schedule.empty() ? "" : "; then ") + next.schedule;
  flops += next.flops;
  cycles += next.cycles;
  bytes += next.bytes;
  copies.reset();
}

void KernelInfo::annotate(Operation *function) const {
  Builder b(function);
  function->setAttr("nn.schedule", b.getStringAttr(schedule));
  function->setAttr("nn.cycles", b.getI64IntegerAttr(cycles));
  if (flops)
    function->setAttr("nn.flops", b.getI64IntegerAttr(flops));
  if (copies)
    function->setAttr("nn.copies", b.getI64IntegerAttr(*copies));
  if (!workload.empty())
    function->setAttr("nn.workload", b.getStringAttr(workload));
  if (isTuned)
    function->setAttr("nn.tuned", b.getUnitAttr());
}

//===- GpuEstimator.cpp - What kernels cost on a GPU ----------------------===//

#include "lib/gpu/GpuEstimator.h"

#include "lib/Memo.h"
#include "lib/gpu/GpuSearch.h"
#include "lib/machine/GpuMachine.h"

using namespace relayout;

double relayout::estimateGpuArithmetic(LoopNest nest, int64_t maxThreads,
                                       int64_t tiles,
                                       absl::FunctionRef<bool(int)> isScratch) {
  static Memo<Shape, double> scheduled;
  nest.simplify();
  GpuWork work{toOpen(nest), nest, maxThreads, tiles};
  work.noteScratch(isScratch);
  Shape key = getScheduleKey(nest);
  key.insert(key.end(), {maxThreads, tiles, work.readsOnlyScratch});
  for (size_t access = 0; access < nest.accesses.size(); ++access)
    for (size_t loop = 0; loop < nest.extents.size(); ++loop)
      key.push_back(
          work.isWide(access, loop) +
          work.isWide(access, loop,
                      kChunkBytes / nest.accesses[access].elementBytes));
  return scheduled.get(std::move(key), [&] {
    std::optional<ReductionSplit> split =
        tiles ? std::nullopt : chooseSplit(work);
    return split ? split->cycles : chooseGpuSchedule(work).cycles;
  });
}

double relayout::estimateGpuTraffic(double bytes) {
  return bytes / sizeof(float) / kGpu.elementsPerCycle;
}

double relayout::estimateGpuKernel(const LoopNest &nest) {
  // Neighbouring threads differ along the last parallel loop, but copy a
  // product's factors in their own order.
  bool isProduct = findProduct({toOpen(nest), nest}).has_value();
  double bytes = 0;
  for (const Access &access : nest.accesses) {
    int64_t stride = isProduct || !nest.parallelLoops
                         ? 1
                         : std::abs(access.address[nest.parallelLoops - 1]);
    bytes += static_cast<double>(
        estimateFootprint(access, nest.extents) *
        std::clamp<int64_t>(stride, 1, kGpu.sectorElements));
  }
  return std::max(estimateGpuArithmetic(nest, kMaxGpuThreads),
                  kGpu.launchCycles + estimateGpuTraffic(bytes));
}

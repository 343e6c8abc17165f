//===- GpuTarget.cpp - Layout candidates and costs for GPUs ---------------===//
//
// Costs are estimated cycles of the whole device. Layouts differ in how much of
// each sector of memory a warp uses, and every kernel pays for its launch.
//
//===----------------------------------------------------------------------===//

#include "lib/gpu/GpuTarget.h"

#include "lib/machine/GpuMachine.h"
#include "lib/nest/WorkloadNest.h"

using namespace relayout;

namespace {
class GpuTarget final : public Target {
public:
  explicit GpuTarget(std::string name) : targetName(std::move(name)) {}

  std::string name() const override { return targetName; }
  std::vector<Layout> dataLayouts(int rank) const override;
  std::vector<Layout> kernelLayouts(const Workload &workload,
                                    const Layout &data,
                                    const Layout &result) const override;
  double cost(const Workload &workload, const Layouts &layouts) const override;
  double transformCost(const Shape &logical, const Layout &from,
                       const Layout &to) const override;
  /// Each would turn one launch into several.
  bool allows(Algorithm) const override { return false; }

private:
  std::string targetName;
};
} // namespace

/// The cycles to read `elements` in runs of `run` neighbours, which need not
/// start on a sector's edge.
static double readCycles(double elements, int64_t run) {
  int64_t fetched =
      run % kGpu.sectorElements ? run + kGpu.sectorElements - 1 : run;
  return elements * static_cast<double>(fetched) / static_cast<double>(run) /
         kGpu.elementsPerCycle;
}

/// The neighbours in memory that the threads of a window read together.
static int64_t countRun(const Workload &workload, const Layout &layout) {
  const Shape &data = workload.shapes[0];
  int axis = getInnermostAxis(data, layout);
  if (layout.rank() <= kChannels)
    return 1;
  if (layout.isBlocked(axis))
    return layout.block(axis);
  if (axis != kChannels)
    return workload.window.back().stride > 1 ? 2 : data[axis];
  // A block of threads stays within one group, unless groups are channels.
  int64_t members = data[kChannels] / workload.groups;
  return members > 1 ? members : data[kChannels];
}

/// The cycles of `batch` products of `rows` by `depth` by `columns`.
static double productCycles(int64_t batch, int64_t rows, double depth,
                            int64_t columns) {
  constexpr int64_t kSmallestTile = 16, kThreadTile = 4;
  constexpr double kShareOfPeak = 0.6;
  return static_cast<double>(batch * roundUp(rows, kSmallestTile) *
                             roundUp(columns, kThreadTile)) *
         depth / (kShareOfPeak * kGpu.processors * kGpu.fmasPerCycle);
}

static double convCycles(const Workload &conv, const Layouts &layouts) {
  // The output channels that share one read of the input.
  constexpr int64_t kTileColumns = 64;
  const Shape &kernel = conv.shapes[1], &result = conv.shapes[2];
  int64_t pixels = product(result) / result[kChannels];
  int64_t outputs = result[kChannels] / conv.groups;
  double depth = static_cast<double>(kernel[1]) * countTaps(conv.window);
  double reads = static_cast<double>(conv.groups * pixels *
                                     divCeil(outputs, kTileColumns)) *
                 depth;
  // Most reads repeat earlier ones, and come from a cache.
  constexpr double kCacheSpeedUp = 4;
  double cycles = readCycles(reads, countRun(conv, layouts[0])) / kCacheSpeedUp;
  if (getInnermostAxis(kernel, layouts[1]) != 0)
    cycles += readCycles(static_cast<double>(product(kernel)),
                         kGpu.sectorElements / 2);
  return cycles + (kernel[1] == 1
                       ? productCycles(1, pixels, depth, result[kChannels])
                       : productCycles(conv.groups, pixels, depth, outputs));
}

std::vector<Layout> GpuTarget::dataLayouts(int rank) const {
  if (rank < 3)
    return {Layout::plain(rank)};
  return {Layout::channelsLast(rank), Layout::plain(rank)};
}

std::vector<Layout> GpuTarget::kernelLayouts(const Workload &workload,
                                             const Layout &,
                                             const Layout &) const {
  int rank = static_cast<int>(workload.shapes[1].size());
  if (workload.kind == Workload::Kind::MatMul)
    return {Layout::plain(rank)};
  Layout oihw = Layout::plain(rank, Layout::Notation::Kernel);
  if (workload.kind != Workload::Kind::Conv)
    return {oihw};
  // Threads read neighbouring outputs, and a slab of inputs has one tap.
  std::vector<int> hwio(rank - 2);
  std::iota(hwio.begin(), hwio.end(), 2);
  hwio.insert(hwio.end(), {1, 0});
  return {Layout::ordered(hwio, Layout::Notation::Kernel), oihw};
}

double GpuTarget::cost(const Workload &workload, const Layouts &layouts) const {
  const std::vector<Shape> &shapes = workload.shapes;
  const Shape &result = shapes.back();
  double traffic = 0;
  for (size_t i = 0; i < shapes.size(); ++i)
    traffic += countElements(shapes[i], layouts[i]) / kGpu.elementsPerCycle;

  switch (workload.kind) {
  case Workload::Kind::View:
    return 0;
  case Workload::Kind::Transpose:
    return transformCost(result, layouts[0].transposed(workload.permutation),
                         layouts[1]);
  case Workload::Kind::Elementwise:
    // It usually runs in the epilogue of its producer.
    return 0.1 * traffic;
  case Workload::Kind::Conv:
    return kGpu.launchCycles + traffic + convCycles(workload, layouts);
  case Workload::Kind::MatMul:
    return kGpu.launchCycles + traffic +
           productCycles(1, product(result) / result.back(),
                         static_cast<double>(shapes[0].back()), result.back());
  case Workload::Kind::Pool:
    return kGpu.launchCycles + traffic +
           readCycles(static_cast<double>(product(shapes[0])),
                      countRun(workload, layouts[0]));
  case Workload::Kind::ConvTranspose:
  case Workload::Kind::Stream:
  case Workload::Kind::Winograd:
    break;
  }
  return kGpu.launchCycles + traffic;
}

double GpuTarget::transformCost(const Shape &logical, const Layout &from,
                                const Layout &to) const {
  if (from.sameBytesAs(to, logical))
    return 0;
  bool isCoalesced =
      getInnermostAxis(logical, from) == getInnermostAxis(logical, to);
  return kGpu.launchCycles +
         countElements(logical, to) / kGpu.elementsPerCycle +
         readCycles(countElements(logical, from),
                    isCoalesced ? kGpu.sectorElements : 1);
}

std::shared_ptr<const Target> relayout::createGpuTarget(std::string name) {
  return std::make_shared<const GpuTarget>(std::move(name));
}

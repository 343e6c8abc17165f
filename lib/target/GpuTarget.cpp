//===- GpuTarget.cpp - Layout candidates and costs for GPUs ---------------===//
//
// Costs are estimated cycles of the whole device. An op's cost is that of the
// kernel that it will become.
//
//===----------------------------------------------------------------------===//

#include "lib/gpu/GpuEstimator.h"
#include "lib/machine/GpuMachine.h"
#include "lib/nest/WorkloadNest.h"
#include "lib/target/Targets.h"

using namespace relayout;

namespace {
class GpuTarget final : public BuiltInTarget {
public:
  using BuiltInTarget::BuiltInTarget;

  std::vector<Layout> kernelLayouts(const Workload &workload,
                                    const Layout &data,
                                    const Layout &result) const override;
  double cost(const Workload &workload, const Layouts &layouts) const override;
  /// Each would turn one launch into several.
  bool allows(Algorithm algorithm) const override {
    return algorithm == Algorithm::PackedWeights;
  }

private:
  double estimateCopy(const Shape &logical, const Layout &from,
                      const Layout &to) const override {
    return estimateGpuKernel(WorkloadNest::ofCopy(logical, from, to).nest);
  }
};
} // namespace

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
  return {getOutputsLast(rank), oihw};
}

/// The estimate is of one kernel, but neighbours fuse best if all keep their
/// channels last. So a near tie goes to that, or else to one layout throughout.
static double getRisk(const Workload &workload, const Layouts &layouts) {
  constexpr double kChange = 1.25, kOtherLayout = 1.1;
  if (workload.kind == Workload::Kind::MatMul)
    return 1;
  if (layouts[0] != layouts.back())
    return kChange;
  bool hasOtherFilter = workload.kind == Workload::Kind::Conv &&
                        layouts[1] != getOutputsLast(layouts[1].rank());
  return !hasOtherFilter &&
                 getInnermostAxis(workload.shapes[0], layouts[0]) == kChannels
             ? 1
             : kOtherLayout;
}

double GpuTarget::cost(const Workload &workload, const Layouts &layouts) const {
  const std::vector<Shape> &shapes = workload.shapes;
  double bytes = 0;
  for (size_t i = 0; i < shapes.size(); ++i)
    bytes += countElements(shapes[i], layouts[i]) * sizeof(float);

  switch (workload.kind) {
  case Workload::Kind::View:
    return 0;
  case Workload::Kind::Transpose:
    return transformCost(
        shapes.back(), layouts[0].transposed(workload.permutation), layouts[1]);
  case Workload::Kind::Elementwise:
    // It usually runs in the epilogue of its producer.
    return 0.1 * estimateGpuTraffic(bytes);
  case Workload::Kind::Conv:
  case Workload::Kind::MatMul:
  case Workload::Kind::Pool:
    if (product(shapes.back()) > 0 && product(shapes[0]) > 0)
      return getRisk(workload, layouts) *
             estimateGpuKernel(WorkloadNest::of(workload, layouts).nest);
    break;
  case Workload::Kind::ConvTranspose:
  case Workload::Kind::Stream:
  case Workload::Kind::Winograd:
    break;
  }
  return kGpu.launchCycles + estimateGpuTraffic(bytes);
}

std::shared_ptr<const Target> relayout::createGpuTarget(std::string_view name) {
  return std::make_shared<const GpuTarget>(name);
}

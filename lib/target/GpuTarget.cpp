//===- GpuTarget.cpp - Layout candidates and costs for GPUs ---------------===//
//
// Costs are estimated cycles of the whole device. An op's cost is that of the
// kernel that it will become.
//
//===----------------------------------------------------------------------===//

#include "lib/gpu/GpuEstimator.h"
#include "lib/machine/GpuDevice.h"
#include "lib/machine/GpuMachine.h"
#include "lib/nest/WorkloadNest.h"
#include "lib/target/Targets.h"

using namespace relayout;

namespace {
class GpuTarget final : public BuiltInTarget {
public:
  /// Plans for CUDA count on the tensor cores of the device that is priced.
  explicit GpuTarget(std::string_view name)
      : BuiltInTarget(name), device{name == "cuda" ? 80 : 0} {}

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
  const DotInstruction *findDot(const Workload &workload) const;
  Layout getBestFilter(const Workload &workload) const;
  double getRisk(const Workload &workload, const Layouts &layouts) const;
  double estimateWindow(const Workload &workload, const Layouts &layouts) const;

  GpuDevice device;
};
} // namespace

/// Data that meets weights of 16 bits has mostly been rounded to their type.
const DotInstruction *GpuTarget::findDot(const Workload &workload) const {
  if (workload.kind == Workload::Kind::Pool || workload.types.size() < 2)
    return nullptr;
  ElementType weights = workload.types[1];
  return device.findDot(isFloat(weights) ? weights : workload.types[0],
                        weights);
}

/// Threads read neighbouring outputs, and a slab of inputs has one tap. But the
/// instructions for bytes need neighbouring inputs.
Layout GpuTarget::getBestFilter(const Workload &workload) const {
  const Shape &shape = workload.shapes[1];
  int rank = static_cast<int>(shape.size());
  const DotInstruction *dot = findDot(workload);
  bool takesWords = dot && !isFloat(dot->weights);
  std::vector<int> order(rank);
  std::iota(order.begin(), order.end(), 0);
  if (workload.kind == Workload::Kind::MatMul) {
    if (takesWords)
      std::swap(order[rank - 2], order[rank - 1]);
    return Layout::ordered(order);
  }
  if (!takesWords || shape[1] == 1)
    return getOutputsLast(rank);
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return Layout::ordered(order, Layout::Notation::Kernel);
}

std::vector<Layout> GpuTarget::kernelLayouts(const Workload &workload,
                                             const Layout &,
                                             const Layout &) const {
  bool isMatMul = workload.kind == Workload::Kind::MatMul;
  int rank = static_cast<int>(workload.shapes[1].size());
  Layout plain = isMatMul ? Layout::plain(rank)
                          : Layout::plain(rank, Layout::Notation::Kernel);
  if (!isMatMul && workload.kind != Workload::Kind::Conv)
    return {plain};
  Layout best = getBestFilter(workload);
  return best == plain ? std::vector{plain} : std::vector{best, plain};
}

/// The estimate is of one kernel, but neighbours fuse best if all keep their
/// channels last. So a near tie goes to that, or else to one layout throughout.
double GpuTarget::getRisk(const Workload &workload,
                          const Layouts &layouts) const {
  constexpr double kChange = 1.25, kOtherLayout = 1.1;
  // Attention is one kernel only if its scores lie in plain rows.
  constexpr double kUnfusedAttention = 2;
  auto isPlain = [](const Layout &own) {
    return own == Layout::plain(own.rank());
  };
  if (workload.kind == Workload::Kind::MatMul)
    return layouts[1].rank() > 2 &&
                   !(isPlain(layouts[0]) && isPlain(layouts[2]))
               ? kUnfusedAttention
               : 1;
  if (layouts[0] != layouts.back())
    return kChange;
  bool hasOtherFilter = workload.kind == Workload::Kind::Conv &&
                        layouts[1] != getBestFilter(workload);
  return !hasOtherFilter &&
                 getInnermostAxis(workload.shapes[0], layouts[0]) == kChannels
             ? 1
             : kOtherLayout;
}

double GpuTarget::estimateWindow(const Workload &workload,
                                 const Layouts &layouts) const {
  LoopNest nest = WorkloadNest::of(workload, layouts).nest;
  if (const DotInstruction *dot = findDot(workload)) {
    nest.contraction->instruction = dot;
    nest.accesses[nest.contraction->data].elementBytes = byteWidth(dot->data);
  }
  return estimateGpuKernel(nest);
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
      return getRisk(workload, layouts) * estimateWindow(workload, layouts);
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

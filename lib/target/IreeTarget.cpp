//===- IreeTarget.cpp - Layout candidates and costs for IREE --------------===//
//
// Costs are nanoseconds on one core of what IREE's CPU back end makes of our
// linalg, at O3 and with data tiling. It packs matrix products for a
// microkernel of its own, so blocked layouts only get in its way. It vectorizes
// named convolutions along channels that come last, and other ones hardly at
// all. The rates are from single layers under IREE 3.14, on Zen 5.
//
//===----------------------------------------------------------------------===//

#include "lib/nest/WorkloadNest.h"
#include "lib/target/Targets.h"

#include <span>

using namespace relayout;

// The time for each multiply-add. The first is that of full vectors of 16
// lanes.
static constexpr double kAtPeak = 0.012, kDepthwise = 0.04, kUntiled = 0.09,
                        kScalar = 0.5;

// The time for each element that is read or written in order, for each that is
// gathered, and for each that is transposed.
static constexpr double kStreamed = 0.08, kGathered = 0.5, kTransposed = 1;

namespace {
class IreeTarget final : public BuiltInTarget {
public:
  explicit IreeTarget(const CpuMachine &machine)
      : BuiltInTarget(machine.underIree), machine(machine) {}

  std::vector<Layout> kernelLayouts(const Workload &workload,
                                    const Layout &data,
                                    const Layout &result) const override;
  double cost(const Workload &workload, const Layouts &layouts) const override;
  /// Winograd's transforms become dispatches with more buffers than IREE binds.
  bool allows(Algorithm algorithm) const override {
    return algorithm == Algorithm::Unfold;
  }

private:
  double estimateCopy(const Shape &logical, const Layout &,
                      const Layout &to) const override {
    return kTransposed * countElements(logical, to);
  }
  double estimateProduct(const Workload &matmul) const;
  double estimateConv(const Workload &conv, const Layouts &layouts) const;

  const CpuMachine &machine;
};
} // namespace

std::vector<Layout> IreeTarget::kernelLayouts(const Workload &workload,
                                              const Layout &data,
                                              const Layout &result) const {
  int rank = static_cast<int>(workload.shapes[1].size());
  if (workload.kind == Workload::Kind::MatMul)
    return {Layout::plain(rank)};
  // Linalg has no named op that changes the layout.
  if (data != result)
    return {};
  if (workload.kind == Workload::Kind::Conv && !data.isPlain())
    return {getOutputsLast(rank)};
  return {Layout::plain(rank, Layout::Notation::Kernel)};
}

static double count(const Shape &shape) {
  return static_cast<double>(product(shape));
}

/// The microkernel's tile is square, and its unused rows and columns take as
/// long as the others.
double IreeTarget::estimateProduct(const Workload &matmul) const {
  Shape tiled = matmul.shapes[2];
  for (int64_t &extent : std::span(tiled).last(2))
    extent = extent > 1 ? roundUp(extent, machine.lanes) : 1;
  return kAtPeak * 16 / static_cast<double>(machine.lanes) * count(tiled) *
         static_cast<double>(matmul.shapes[0].back());
}

/// For a dense convolution with channels last, if IREE keeps a tile of its
/// results in registers. That is up to 8 pixels of a row by 32 channels, must
/// divide the result, and must leave half of the registers free.
static std::optional<double> estimateTiled(const Workload &conv,
                                           double products,
                                           const CpuMachine &machine) {
  constexpr int64_t kTilePixels = 8, kTileChannels = 32;
  // Weights that outgrow the second cache are read again for each tile.
  constexpr double kCachedWeights = 1 << 18, kRereadWeight = 0.06;
  const Shape &result = conv.shapes[2];
  if (conv.window.size() != 2 || countTaps(conv.window) == 1 ||
      result[kChannels] % kTileChannels != 0 ||
      2 * kTilePixels * kTileChannels > machine.lanes * machine.registers ||
      (!conv.types.empty() && conv.types[0] != ElementType::F32))
    return std::nullopt;
  int64_t pixels = kTilePixels;
  while (result.back() % pixels != 0)
    --pixels;
  double rate = std::max(kAtPeak, kUntiled / static_cast<double>(pixels));
  if (count(conv.shapes[1]) > kCachedWeights)
    rate += kRereadWeight / static_cast<double>(pixels);
  return rate * products;
}

double IreeTarget::estimateConv(const Workload &conv,
                                const Layouts &layouts) const {
  const Shape &kernel = conv.shapes[1], &result = conv.shapes[2];
  double products =
      count(result) * count(kernel) / static_cast<double>(kernel[0]);
  if (layouts[0] != Layout::channelsLast(layouts[0].rank()) ||
      layouts[2] != layouts[0])
    return kScalar * products;
  if (conv.groups > 1)
    return (kernel[1] == 1 ? kDepthwise : kScalar) * products;
  return estimateTiled(conv, products, machine).value_or(kUntiled * products);
}

double IreeTarget::cost(const Workload &workload,
                        const Layouts &layouts) const {
  const std::vector<Shape> &shapes = workload.shapes;
  double traffic = 0;
  for (size_t i = 0; i < shapes.size(); ++i)
    traffic += kStreamed * countElements(shapes[i], layouts[i]);

  switch (workload.kind) {
  case Workload::Kind::View:
    return 0;
  case Workload::Kind::Transpose:
    return transformCost(
        shapes.back(), layouts[0].transposed(workload.permutation), layouts[1]);
  case Workload::Kind::Elementwise:
    // It usually joins the dispatch of its producer.
    return 0.1 * traffic;
  case Workload::Kind::Conv:
    return traffic + estimateConv(workload, layouts);
  case Workload::Kind::MatMul:
    // Any other layout has to be packed across its rows.
    return (layouts[0].isPlain() ? 1 : 2) * traffic + estimateProduct(workload);
  case Workload::Kind::Pool:
    return traffic + count(shapes.back()) * countTaps(workload.window) *
                         (getInnermostAxis(shapes[0], layouts[0]) == kChannels
                              ? kDepthwise
                              : kScalar);
  case Workload::Kind::ConvTranspose:
  case Workload::Kind::Winograd:
  case Workload::Kind::Stream:
    break;
  }
  return workload.name == "nn.gather" ? kGathered * count(shapes.back())
                                      : traffic;
}

absl::StatusOr<std::shared_ptr<const Target>>
relayout::createIreeTarget(std::string_view name) {
  const CpuMachine *chosen = nullptr;
  for (const CpuMachine &row : CpuMachine::getAll())
    if (name == "iree" ? !row.underIree.empty() && (!chosen || row.runsHere())
                       : name == row.underIree)
      chosen = &row;
  if (!chosen)
    return invalid("unknown target '", std::string(name),
                   "'; expected iree, iree-avx2 or iree-avx512");
  return std::make_shared<const IreeTarget>(*chosen);
}

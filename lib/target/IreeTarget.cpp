//===- IreeTarget.cpp - Layout candidates and costs for IREE --------------===//
//
// Costs are nanoseconds on one core of what IREE's CPU back end makes of our
// linalg, at O3 and with data tiling. It packs matrix products for a
// microkernel of its own, so blocked layouts only get in its way. It vectorizes
// named convolutions along channels that come last, and other ones hardly at
// all. The rates are from single layers under IREE 3.14, on Zen 5.
//
//===----------------------------------------------------------------------===//

#include "lib/target/Targets.h"

#include <span>

using namespace relayout;

/// The rows and the columns of the microkernel's tile, and a vector's lanes.
static constexpr int64_t kTile = 16;

// The time for each multiply-add.
static constexpr double kPackedProduct = 0.012, kDenseConv = 0.012,
                        kDepthwiseConv = 0.04, kScalarProduct = 0.5;

// The time for each element that is read or written in order, for each that is
// gathered, and for each that is transposed.
static constexpr double kStreamed = 0.08, kGathered = 0.5, kTransposed = 1;

namespace {
class IreeTarget final : public Target {
public:
  std::string name() const override { return "iree"; }
  std::vector<Layout> dataLayouts(int rank) const override;
  std::vector<Layout> kernelLayouts(const Workload &workload,
                                    const Layout &data,
                                    const Layout &result) const override;
  double cost(const Workload &workload, const Layouts &layouts) const override;
  double transformCost(const Shape &logical, const Layout &from,
                       const Layout &to) const override;
  /// Winograd's transforms become dispatches with more buffers than IREE binds.
  bool allows(Algorithm algorithm) const override {
    return algorithm == Algorithm::Unfold;
  }
};
} // namespace

std::vector<Layout> IreeTarget::dataLayouts(int rank) const {
  if (rank < 3)
    return {Layout::plain(rank)};
  return {Layout::channelsLast(rank), Layout::plain(rank)};
}

/// `HWIO` at any rank, which is also the right operand of an unfolded product.
static Layout getOutputsLast(int rank) {
  std::vector<int> order(rank - 2);
  std::iota(order.begin(), order.end(), 2);
  order.insert(order.end(), {1, 0});
  return Layout::ordered(order, Layout::Notation::Kernel);
}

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

/// Unused rows and columns of a tile take as long as the others.
static double estimateProduct(const Workload &matmul) {
  Shape tiled = matmul.shapes[2];
  for (int64_t &extent : std::span(tiled).last(2))
    extent = extent > 1 ? roundUp(extent, kTile) : 1;
  return kPackedProduct * count(tiled) *
         static_cast<double>(matmul.shapes[0].back());
}

static double estimateConv(const Workload &conv, const Layouts &layouts) {
  const Shape &kernel = conv.shapes[1], &result = conv.shapes[2];
  double products =
      count(result) * count(kernel) / static_cast<double>(kernel[0]);
  bool isDepthwise = conv.groups > 1 && kernel[1] == 1;
  if (layouts[0] != Layout::channelsLast(layouts[0].rank()) ||
      layouts[2] != layouts[0] || (conv.groups > 1 && !isDepthwise))
    return kScalarProduct * products;
  if (isDepthwise)
    return kDepthwiseConv * products;
  return 3 * kDenseConv * products;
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
                              ? kDepthwiseConv
                              : kScalarProduct);
  case Workload::Kind::ConvTranspose:
  case Workload::Kind::Winograd:
  case Workload::Kind::Stream:
    break;
  }
  return workload.name == "nn.gather" ? kGathered * count(shapes.back())
                                      : traffic;
}

double IreeTarget::transformCost(const Shape &logical, const Layout &from,
                                 const Layout &to) const {
  return from.sameBytesAs(to, logical)
             ? 0
             : kTransposed * countElements(logical, to);
}

std::shared_ptr<const Target> relayout::createIreeTarget() {
  return std::make_shared<const IreeTarget>();
}

//===- NpuTarget.cpp - What an accelerator can run, and at what cost ------===//
//
// The device works on blocks of 32 channels, and knows only a few ops. Its host
// runs any op of nn, slowly. A unit of cost is the time to copy a byte.
//
//===----------------------------------------------------------------------===//

#include "Npu.h"

using namespace relayout;

static constexpr int kChannels = 1;
static constexpr int64_t kLanes = 32;
static constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// `NHWC32c`, at any rank.
static Layout getDeviceLayout(int rank) {
  return Layout::channelsLast(rank).withBlock(kChannels, kLanes);
}

static double countElements(const Shape &shape) {
  return static_cast<double>(mlir::ShapedType::getNumElements(shape));
}

static bool isConvOnDevice(const Workload &workload) {
  return workload.kind == Workload::Kind::Conv &&
         workload.place == Place::Device;
}

namespace {
class NpuTarget final : public Target {
public:
  explicit NpuTarget(double speedUp) : speedUp(speedUp) {}

  std::string name() const override { return "npu"; }

  std::vector<Layout> dataLayouts(int rank) const override {
    if (rank < 3)
      return {Layout::plain(rank)};
    return {Layout::plain(rank), getDeviceLayout(rank)};
  }

  std::vector<Layout> kernelLayouts(const Workload &workload, const Layout &,
                                    const Layout &) const override {
    int rank = static_cast<int>(workload.shapes[1].size());
    Layout oihw = Layout::plain(rank, Layout::Notation::Kernel);
    Layout goihw = Layout::plain(rank + 1, Layout::Notation::GroupedKernel);
    if (!isConvOnDevice(workload))
      return {oihw};
    if (workload.groups > 1)
      return {goihw.withBlock(0, kLanes)};
    return {oihw.withBlock(1, kLanes).withBlock(0, kLanes)};
  }

  std::optional<Layout> requiredLayout(const Workload &workload,
                                       unsigned position) const override {
    if (isConvOnDevice(workload) && position != 1)
      return getDeviceLayout(static_cast<int>(workload.shapes[0].size()));
    return std::nullopt;
  }

  absl::Status checkSupport(const Workload &workload,
                            const Layouts &layouts) const override {
    bool isOurs = workload.name.starts_with("npu.");
    if (workload.place == Place::Host)
      return isOurs ? absl::UnimplementedError("there is no code for it")
                    : absl::OkStatus();
    if (!isOurs && !llvm::is_contained(kDeviceOps, workload.name))
      return absl::UnimplementedError("no unit computes " + workload.name);
    if (auto pool = mlir::dyn_cast_if_present<nn::PoolOp>(workload.op);
        pool && pool.getKind() != nn::ReduceKind::Max)
      return absl::UnimplementedError("only max pools are built in");
    if (llvm::is_contained(workload.types, ElementType::F64))
      return absl::UnimplementedError("no unit computes in f64");
    if (layouts.back().rank() < 3 || layouts.back().block(kChannels) != kLanes)
      return absl::UnimplementedError("channels must be in blocks of 32");
    return absl::OkStatus();
  }

  double cost(const Workload &workload, const Layouts &layouts) const override {
    // Unused lanes take as long as the others.
    double steps =
        countElements(layouts.back().physicalShape(workload.shapes.back()));
    if (workload.kind == Workload::Kind::Conv)
      steps *= countElements(workload.shapes[1]) /
               static_cast<double>(workload.shapes[2][kChannels]);
    if (workload.place == Place::Host)
      return steps;
    // The line buffer holds 7 rows.
    bool fits = workload.window.empty() || workload.window[0].span() <= 7;
    return fits ? steps / speedUp : kInfinity;
  }

  double transformCost(const Shape &logical, const Layout &from,
                       const Layout &to) const override {
    return from.sameBytesAs(to, logical) ? 0 : countElements(logical);
  }

  double priceTransform(const Transform &transform) const override {
    // Only the host can reorder bytes, and nothing can reorder bits.
    int64_t width = byteWidth(transform.type);
    if (transform.type == ElementType::Bool ||
        (transform.place == Place::Device && width == 1))
      return kInfinity;
    return static_cast<double>(width) * Target::priceTransform(transform) /
           (transform.place == Place::Device ? 2 : 1);
  }

  bool hasDevice() const override { return true; }

  double crossingCost(int64_t bytes, Place) const override {
    constexpr double kLatency = 2000;
    return kLatency + static_cast<double>(bytes);
  }

  bool allows(Algorithm) const override { return false; }

private:
  static constexpr auto kDeviceOps =
      std::to_array<std::string_view>({"nn.add", "nn.conv", "nn.max", "nn.min",
                                       "nn.mul", "nn.pool", "nn.relu"});
  double speedUp;
};
} // namespace

std::shared_ptr<const Target> npu::makeTarget(double speedUp) {
  return std::make_shared<NpuTarget>(speedUp);
}

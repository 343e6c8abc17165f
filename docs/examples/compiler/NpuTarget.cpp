//===- NpuTarget.cpp - The layouts and costs of an accelerator ------------===//

#include "Npu.h"

using namespace relayout;

static double countElements(const Shape &shape) {
  return static_cast<double>(mlir::ShapedType::getNumElements(shape));
}

namespace {
class NpuTarget final : public Target {
public:
  explicit NpuTarget(double speedUp) : speedUp(speedUp) {}

  std::string name() const override { return "npu"; }

  std::vector<Layout> dataLayouts(int rank) const override {
    if (rank < 3)
      return {Layout::plain(rank)};
    return {Layout::plain(rank),
            Layout::channelsLast(rank).withBlock(1, kLanes)};
  }

  std::vector<Layout> kernelLayouts(const Workload &workload,
                                    const Layout &data,
                                    const Layout &result) const override {
    Layout plain = Layout::plain(static_cast<int>(workload.shapes[1].size()),
                                 Layout::Notation::Kernel);
    if (data.dims() != result.dims())
      return {};
    if (workload.kind == Workload::Kind::Conv && data.isBlocked(1))
      return {plain.withBlock(1, kLanes).withBlock(0, kLanes)};
    return {plain};
  }

  /// One unit is the time to move an element.
  double cost(const Workload &workload, const Layouts &layouts) const override {
    double results = countElements(workload.shapes.back());
    if (workload.kind != Workload::Kind::Conv)
      return results;
    const Shape &kernel = workload.shapes[1];
    double steps =
        results * countElements({kernel.begin() + 1, kernel.end()}) / kLanes;
    return layouts[0].isBlocked(1) ? steps / speedUp : steps;
  }

  double transformCost(const Shape &logical, const Layout &from,
                       const Layout &to) const override {
    return from.sameBytesAs(to, logical) ? 0 : 2 * countElements(logical);
  }

private:
  static constexpr int64_t kLanes = 32;
  double speedUp;
};
} // namespace

std::shared_ptr<const Target> npu::makeTarget(double speedUp) {
  return std::make_shared<NpuTarget>(speedUp);
}

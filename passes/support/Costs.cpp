//===- Costs.cpp - Pricing an op before layouts are chosen ----------------===//

#include "passes/support/Costs.h"

#include "dialects/nn/OpSupport.h"
#include "dialects/nn/TypicalShapes.h"

#include "dialects/nn/OpSupport.h"

using namespace relayout;

static constexpr double kInfinity = std::numeric_limits<double>::infinity();

llvm::ArrayRef<Place> relayout::getPlaces(const Target &target) {
  static constexpr std::array kPlaces{Place::Host, Place::Device};
  return llvm::ArrayRef(kPlaces).drop_back(!target.hasDevice());
}

std::optional<Layout> relayout::getRequiredLayout(const Target &target,
                                                  const Workload &workload,
                                                  unsigned position) {
  int rank = static_cast<int>(workload.shapes[position].size());
  std::optional<Layout> layout = target.requiredLayout(workload, position);
  if (!layout || rank == 0)
    return std::nullopt;
  return layout->withRank(rank + nn::hasGroupAxis(*layout)).value_or(*layout);
}

/// The cost in layouts that are not yet fitted to the shapes.
static double getCost(const Target &target, Workload workload,
                      Layouts layouts) {
  for (auto [position, layout, shape] :
       llvm::enumerate(layouts, workload.shapes)) {
    bool isKernel = position == 1 && layouts.size() == 3;
    bool isGrouped = isKernel && nn::hasGroupAxis(layout);
    if (isGrouped)
      shape = nn::addGroupAxis(shape, workload.groups);
    std::optional<Layout> fitted = layout.fitTo(shape);
    int axis = isKernel ? 0 : nn::kChannelAxis;
    if (!fitted || (workload.groups > 1 && !isGrouped &&
                    !fitted->splitAxis(axis, shape[axis] / workload.groups)))
      return kInfinity;
    layout = *fitted;
  }
  return target.checkSupport(workload, layouts).ok()
             ? target.cost(workload, layouts)
             : kInfinity;
}

/// The least cost in the workload's own place, with data in `pattern`.
static double getLeastCostIn(const Layout &pattern, const Target &target,
                             const Workload &workload) {
  const std::vector<Shape> &shapes = workload.shapes;
  auto getLayout = [&](size_t position) {
    return getRequiredLayout(target, workload, position)
        .value_or(pattern)
        .fitTo(shapes[position]);
  };
  std::optional<Layout> data = getLayout(0),
                        result = getLayout(shapes.size() - 1);
  if (!data || !result)
    return kInfinity;
  if (shapes.size() == 2)
    return getCost(target, workload, {*data, *result});
  std::optional<Layout> required = getRequiredLayout(target, workload, 1);
  double least = kInfinity;
  for (const Layout &kernel :
       required ? std::vector{*required}
                : target.kernelLayouts(workload, *data, *result))
    least =
        std::min(least, getCost(target, workload, {*data, kernel, *result}));
  return least;
}

double relayout::getLeastCost(const Target &target, const Workload &workload) {
  int rank = static_cast<int>(workload.shapes.back().size());
  std::vector<Layout> patterns = target.dataLayouts(rank);
  if (!llvm::is_contained(patterns, Layout::plain(rank)))
    patterns.push_back(Layout::plain(rank));

  double least = kInfinity;
  Workload placed = workload;
  for (Place place : getPlaces(target)) {
    placed.place = place;
    for (const Layout &pattern : patterns)
      least = std::min(least, getLeastCostIn(pattern, target, placed));
  }
  return least;
}

int64_t relayout::countTypicalRows(mlir::Operation *op) {
  Shape shape = nn::getTypicalShape(op->getResult(0));
  (mlir::isa<nn::MatMulOp>(op) ? shape.back() : shape[nn::kChannelAxis]) = 1;
  return product(shape);
}

std::shared_ptr<const Target> relayout::findTarget(mlir::Operation *root,
                                                   llvm::StringRef name) {
  auto target =
      root->getContext()->getLoadedDialect<nn::NNDialect>()->findTarget(name);
  if (target.ok())
    return *target;
  mlir::emitError(root->getLoc(), messageOf(target.status()));
  return nullptr;
}

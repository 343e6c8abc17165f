//===- Costs.cpp - Pricing an op before layouts are chosen ----------------===//

#include "passes/support/Costs.h"

#include "dialects/nn/OpSupport.h"

using namespace relayout;

double relayout::getLeastCost(const Target &target, const Workload &workload) {
  const std::vector<Shape> &shapes = workload.shapes;
  auto keepsGroups = [&](const Layout &layout, size_t position, int axis) {
    return workload.groups == 1 ||
           layout.splitAxis(axis, shapes[position][axis] / workload.groups);
  };
  int rank = static_cast<int>(shapes.back().size());
  std::vector<Layout> patterns = target.dataLayouts(rank);
  if (!llvm::is_contained(patterns, Layout::plain(rank)))
    patterns.push_back(Layout::plain(rank));

  double least = std::numeric_limits<double>::infinity();
  for (const Layout &pattern : patterns) {
    Layout data = *pattern.fitTo(shapes.front()),
           result = *pattern.fitTo(shapes.back());
    if (shapes.size() == 2) {
      least = std::min(least, target.cost(workload, {data, result}));
      continue;
    }
    if (!keepsGroups(data, 0, nn::kChannelAxis) ||
        !keepsGroups(result, 2, nn::kChannelAxis))
      continue;
    for (const Layout &proposed : target.kernelLayouts(workload, data, result))
      if (auto kernel = proposed.fitTo(shapes[1]);
          kernel && keepsGroups(*kernel, 1, 0))
        least = std::min(least, target.cost(workload, {data, *kernel, result}));
  }
  return least;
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

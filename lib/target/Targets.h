//===- Targets.h - The built-in targets -------------------------*- C++ -*-===//

#ifndef RELAYOUT_LIB_TARGET_TARGETS_H
#define RELAYOUT_LIB_TARGET_TARGETS_H

#include "lib/machine/CpuMachine.h"
#include "relayout/lib/Target.h"

#include <functional>

namespace relayout {

/// Gives the `Contraction::largestPair` of a product of bytes, which decides
/// its instruction and so its price.
using PairFinder = std::function<std::optional<int64_t>(const Workload &)>;

/// As the public function, for a caller that can read weights.
absl::StatusOr<std::shared_ptr<const Target>>
getTarget(std::string_view name, PairFinder findLargestPair);

std::shared_ptr<const Target> createCpuTarget(CpuMachine machine,
                                              PairFinder findLargestPair);
std::shared_ptr<const Target> createGpuTarget(std::string_view name);
/// `iree-avx2`, `iree-avx512`, or `iree` for the one that suits this processor.
absl::StatusOr<std::shared_ptr<const Target>>
createIreeTarget(std::string_view name);

/// What those have in common.
class BuiltInTarget : public Target {
public:
  explicit BuiltInTarget(std::string_view name, Shape blocks = {})
      : targetName(name), blocks(std::move(blocks)) {}

  std::string name() const final { return targetName; }
  /// Channels in each of `blocks`, then channels last, then the plain layout.
  std::vector<Layout> dataLayouts(int rank) const final;
  double transformCost(const Shape &logical, const Layout &from,
                       const Layout &to) const final {
    return from.sameBytesAs(to, logical) ? 0 : estimateCopy(logical, from, to);
  }

private:
  virtual double estimateCopy(const Shape &logical, const Layout &from,
                              const Layout &to) const = 0;

  std::string targetName;
  Shape blocks;
};

} // namespace relayout

#endif // RELAYOUT_LIB_TARGET_TARGETS_H

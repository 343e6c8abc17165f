//===- Workspace.h - Placing buffers in one block of memory -----*- C++ -*-===//

#ifndef RELAYOUT_LIB_NEST_WORKSPACE_H
#define RELAYOUT_LIB_NEST_WORKSPACE_H

#include <cstddef>
#include <cstdint>
#include <vector>

namespace relayout {

/// The f32 elements of a cache line.
inline constexpr int64_t kLineElements = 16;

/// Whether planes so many elements apart would share a few sets of the cache.
/// A line of padding after each spreads them.
inline bool doPlanesConflict(int64_t stride) { return stride % 256 == 0; }

/// A buffer that is in use from step `first` to step `last`, both included.
struct Lifetime {
  size_t first;
  size_t last;
  int64_t bytes;
};

struct WorkspacePlan {
  std::vector<int64_t> offsets;
  int64_t bytes = 0;
};

/// Gives buffers that are in use together separate, aligned places. Each takes
/// the lowest free one, which is the likeliest to be in the cache.
WorkspacePlan planWorkspace(const std::vector<Lifetime> &buffers,
                            int64_t alignment);

/// For each buffer, those that `plan` puts below it while it is in use. At
/// other sizes, it can start at the highest of their ends.
std::vector<std::vector<size_t>> findLower(const std::vector<Lifetime> &buffers,
                                           const WorkspacePlan &plan);

} // namespace relayout

#endif // RELAYOUT_LIB_NEST_WORKSPACE_H

//===- Workspace.cpp - Placing buffers in one block of memory -------------===//

#include "lib/nest/Workspace.h"

#include "lib/Support.h"

#include <map>

using namespace relayout;

WorkspacePlan relayout::planWorkspace(const std::vector<Lifetime> &buffers,
                                      int64_t alignment) {
  std::vector<size_t> order(buffers.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) {
    return std::tuple(buffers[i].first, -buffers[i].bytes, i);
  });

  WorkspacePlan plan{std::vector<int64_t>(buffers.size())};
  std::map<int64_t, const Lifetime *> placed;
  for (size_t i : order) {
    const Lifetime &buffer = buffers[i];
    std::erase_if(placed, [&](const auto &entry) {
      return entry.second->last < buffer.first;
    });
    int64_t offset = 0;
    for (auto [start, other] : placed) {
      if (offset + buffer.bytes <= start)
        break;
      offset = roundUp(start + other->bytes, alignment);
    }
    placed[offset] = &buffer;
    plan.offsets[i] = offset;
    plan.bytes = std::max(plan.bytes, offset + buffer.bytes);
  }
  return plan;
}

std::vector<std::vector<size_t>>
relayout::findLower(const std::vector<Lifetime> &buffers,
                    const WorkspacePlan &plan) {
  std::vector<std::vector<size_t>> lower(buffers.size());
  for (size_t i = 0; i < buffers.size(); ++i)
    for (size_t j = 0; j < buffers.size(); ++j)
      if (plan.offsets[j] < plan.offsets[i] &&
          buffers[j].first <= buffers[i].last &&
          buffers[i].first <= buffers[j].last)
        lower[i].push_back(j);
  return lower;
}

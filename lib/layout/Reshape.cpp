//===- Reshape.cpp - Layouts that survive a reshape -----------------------===//

#include "lib/layout/Reshape.h"

#include "lib/Support.h"

using namespace relayout;

namespace {
/// Runs of axes of the two shapes that hold the same elements. One side is
/// empty for an axis of extent 1 that is dropped or added.
struct Match {
  std::vector<int> from, to;
};
} // namespace

/// Needs as many elements in each shape.
static std::vector<Match> matchAxes(const Shape &from, const Shape &to) {
  std::vector<Match> matches;
  int i = 0, j = 0;
  auto extentAt = [](const Shape &shape, int axis) {
    return axis < std::ssize(shape) ? shape[axis] : 0;
  };
  while (i < std::ssize(from) || j < std::ssize(to)) {
    int64_t a = extentAt(from, i), b = extentAt(to, j);
    if (a != b && (a == 1 || b == 1)) {
      matches.push_back(a == 1 ? Match{{i++}, {}} : Match{{}, {j++}});
      continue;
    }
    Match &match = matches.emplace_back(Match{{i++}, {j++}});
    while (a != b) {
      bool isShort = a < b;
      (isShort ? a : b) *= isShort ? from[i] : to[j];
      (isShort ? match.from : match.to).push_back(isShort ? i++ : j++);
    }
  }
  return matches;
}

std::optional<Layout> relayout::reshapeLayout(const Layout &layout,
                                              const Shape &from,
                                              const Shape &to) {
  if (layout.isPlain())
    return Layout::plain(static_cast<int>(to.size()));
  if (!isStatic(from) || !isStatic(to) || product(from) != product(to))
    return std::nullopt;

  // The new axes that take the place of each old one.
  std::vector<std::vector<int>> heirs(from.size());
  std::vector<int> added;
  for (const Match &match : matchAxes(from, to)) {
    bool isSame = match.from.size() == 1 && match.to.size() == 1;
    for (int axis : match.from)
      if (!isSame && (layout.isBlocked(axis) ||
                      layout.outerDim(axis) - layout.outerDim(match.from[0]) !=
                          axis - match.from[0]))
        return std::nullopt;
    if (match.from.empty())
      added.push_back(match.to[0]);
    else
      heirs[match.from[0]] = match.to;
  }

  std::vector<int> order;
  for (auto [axis, block] : layout.dims()) {
    // An inner dimension can only be put last.
    if (!block && layout.outerDim(axis) >= layout.rank())
      return std::nullopt;
    if (!block)
      order.insert(order.end(), heirs[axis].begin(), heirs[axis].end());
  }
  // A new axis goes before the next one, or else after the one before it.
  for (int axis : added) {
    auto next = std::ranges::find(order, axis + 1);
    auto before = std::ranges::find(order, axis - 1);
    order.insert(
        next != order.end() || before == order.end() ? next : before + 1, axis);
  }
  Layout result = Layout::ordered(order);
  for (auto [axis, block] : layout.dims())
    if (block)
      result = result.withBlock(heirs[axis][0], block);
  return result.fitTo(to);
}

//===- Feasibility.cpp - Finding any solution of finite cost --------------===//
//
// A backtracking search. After each choice it rules out the options that have
// no partner of finite cost left in some neighbour, so most dead ends show at
// once.
//
//===----------------------------------------------------------------------===//

#include "lib/solver/Pbqp.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

using namespace relayout;

class Pbqp::FeasibilitySearch {
public:
  explicit FeasibilitySearch(const std::vector<Node> &nodes) : nodes(nodes) {
    for (const Node &node : nodes) {
      std::vector<bool> &open = isOpen.emplace_back();
      for (double cost : node.costs)
        open.push_back(std::isfinite(cost));
    }
  }

  std::optional<Solution> run();

private:
  std::vector<size_t> findLinkedNodes(size_t start,
                                      std::vector<bool> &isSeen) const;
  void close(size_t node, size_t option);
  bool propagate(std::vector<size_t> changed);
  bool choose(std::span<const size_t> undecided);

  const std::vector<Node> &nodes;
  /// By node and option: whether it has not been ruled out.
  std::vector<std::vector<bool>> isOpen;
  /// The nodes and options that were ruled out, in order.
  std::vector<std::pair<size_t, size_t>> closed;
  Solution solution = Solution(nodes.size());
  /// The search may take exponential time, so it gives up at some point.
  int deadEndsLeft = 100000;
};

/// The nodes that infinite costs link to `start`. Each such set is searched on
/// its own, so that a dead end in one never undoes choices in another.
std::vector<size_t>
Pbqp::FeasibilitySearch::findLinkedNodes(size_t start,
                                         std::vector<bool> &isSeen) const {
  auto isFinite = [](const Costs &row) {
    return std::isfinite(std::ranges::max(row));
  };
  std::vector<size_t> linked{start};
  isSeen[start] = true;
  for (size_t next = 0; next < linked.size(); ++next) {
    for (const auto &[other, costs] : nodes[linked[next]].edges) {
      if (isSeen[other] || std::ranges::all_of(costs, isFinite))
        continue;
      isSeen[other] = true;
      linked.push_back(other);
    }
  }
  return linked;
}

void Pbqp::FeasibilitySearch::close(size_t node, size_t option) {
  isOpen[node][option] = false;
  closed.emplace_back(node, option);
}

/// Fails if some node is left without an option.
bool Pbqp::FeasibilitySearch::propagate(std::vector<size_t> changed) {
  while (!changed.empty()) {
    size_t node = changed.back();
    changed.pop_back();
    if (std::ranges::none_of(isOpen[node], std::identity()))
      return false;
    for (const auto &[other, costs] : nodes[node].edges) {
      size_t before = closed.size();
      for (size_t option = 0; option < isOpen[other].size(); ++option) {
        bool hasPartner = false;
        for (size_t own = 0; own < costs.size(); ++own)
          hasPartner |= isOpen[node][own] && std::isfinite(costs[own][option]);
        if (isOpen[other][option] && !hasPartner)
          close(other, option);
      }
      if (closed.size() > before)
        changed.push_back(other);
    }
  }
  return true;
}

bool Pbqp::FeasibilitySearch::choose(std::span<const size_t> undecided) {
  if (undecided.empty())
    return true;
  size_t node = undecided.front();
  std::vector<size_t> options(isOpen[node].size());
  std::iota(options.begin(), options.end(), 0);
  std::erase_if(options, [&](size_t option) { return !isOpen[node][option]; });
  std::ranges::sort(options, {}, [&](size_t option) {
    return std::pair(nodes[node].costs[option], option);
  });

  for (size_t option : options) {
    size_t before = closed.size();
    solution[node] = option;
    for (size_t other : options)
      if (other != option)
        close(node, other);
    if (propagate({node}) && choose(undecided.subspan(1)))
      return true;
    if (--deadEndsLeft < 0)
      return false;
    for (; closed.size() > before; closed.pop_back())
      isOpen[closed.back().first][closed.back().second] = true;
  }
  return false;
}

std::optional<Pbqp::Solution> Pbqp::FeasibilitySearch::run() {
  std::vector<bool> isSeen(nodes.size());
  for (size_t node = 0; node < nodes.size(); ++node) {
    if (isSeen[node])
      continue;
    std::vector<size_t> linked = findLinkedNodes(node, isSeen);
    if (!propagate(linked) || !choose(linked))
      return std::nullopt;
  }
  return solution;
}

std::optional<Pbqp::Solution> Pbqp::findFeasible() const {
  return FeasibilitySearch(nodes).run();
}

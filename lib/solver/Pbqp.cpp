//===- Pbqp.cpp - Choosing one option for each node of a graph ------------===//

#include "lib/solver/Pbqp.h"

#include "lib/Support.h"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <limits>
#include <ranges>
#include <set>

using namespace relayout;

static constexpr double kInfinity = std::numeric_limits<double>::infinity();

static size_t findLeast(const Pbqp::Costs &costs) {
  return std::ranges::min_element(costs) - costs.begin();
}

size_t Pbqp::addNode(Costs costs) {
  assert(!costs.empty() && "a node needs an option");
  nodes.push_back({std::move(costs), {}});
  return nodes.size() - 1;
}

void Pbqp::addEdge(size_t first, size_t second, const Matrix &costs) {
  assert(first != second && "an edge joins two nodes");
  size_t rows = nodes[first].costs.size(), columns = nodes[second].costs.size();
  Matrix &forward = nodes[first].edges[second];
  Matrix &backward = nodes[second].edges[first];
  forward.resize(rows, Costs(columns));
  backward.resize(columns, Costs(rows));
  for (size_t i = 0; i < rows; ++i)
    for (size_t j = 0; j < columns; ++j)
      backward[j][i] = forward[i][j] += costs[i][j];
}

double Pbqp::costOf(const Solution &solution) const {
  double total = 0;
  for (size_t node = 0; node < nodes.size(); ++node)
    total += costOf(node, solution);
  return total;
}

/// The cost of a node and of its edges to later ones.
double Pbqp::costOf(size_t node, const Solution &solution) const {
  double total = nodes[node].costs[solution[node]];
  for (const auto &[other, costs] : nodes[node].edges)
    if (other > node)
      total += costs[solution[node]][solution[other]];
  return total;
}

size_t Pbqp::Node::bestOption(const Solution &solution) const {
  Costs totals = costs;
  for (const auto &[other, matrix] : edges)
    for (size_t option = 0; option < totals.size(); ++option)
      totals[option] += matrix[option][solution[other]];
  return findLeast(totals);
}

/// Moves the best that a node with one or two neighbours can do, for each of
/// their choices, into their own costs.
void Pbqp::eliminate(size_t node) {
  const Node &self = nodes[node];
  const auto &[first, toFirst] = *self.edges.begin();
  const auto &[second, toSecond] = *self.edges.rbegin();
  bool isPair = first != second;
  Matrix best(toFirst[0].size(),
              Costs(isPair ? toSecond[0].size() : 1, kInfinity));
  for (size_t option = 0; option < self.costs.size(); ++option)
    for (size_t i = 0; i < best.size(); ++i)
      for (size_t j = 0; j < best[i].size(); ++j)
        best[i][j] =
            std::min(best[i][j], self.costs[option] + toFirst[option][i] +
                                     (isPair ? toSecond[option][j] : 0));
  if (isPair)
    return addEdge(first, second, best);
  for (size_t i = 0; i < best.size(); ++i)
    addNodeCost(first, i, best[i][0]);
}

/// The option that is best if each neighbour then does what suits it.
size_t Pbqp::chooseLocally(size_t node) const {
  const Node &self = nodes[node];
  Costs totals = self.costs;
  for (const auto &[other, matrix] : self.edges) {
    for (size_t option = 0; option < totals.size(); ++option) {
      double least = kInfinity;
      for (size_t i = 0; i < matrix[option].size(); ++i)
        least = std::min(least, matrix[option][i] + nodes[other].costs[i]);
      totals[option] += least;
    }
  }
  return findLeast(totals);
}

void Pbqp::fix(size_t node, size_t option) {
  for (const auto &[other, matrix] : nodes[node].edges)
    for (size_t i = 0; i < matrix[option].size(); ++i)
      addNodeCost(other, i, matrix[option][i]);
}

void Pbqp::improve(Solution &solution) const {
  constexpr int kMaxSweeps = 8;
  for (int sweep = 0; sweep < kMaxSweeps; ++sweep) {
    Solution before = solution;
    for (size_t node = 0; node < nodes.size(); ++node)
      solution[node] = nodes[node].bestOption(solution);
    if (solution == before)
      return;
  }
}

/// Tries every choice for `core`, whose edges stay within it, unless there are
/// too many.
bool Pbqp::search(const std::set<std::pair<size_t, size_t>> &core,
                  Solution &solution) const {
  constexpr int64_t kMostChoices = 1 << 16;
  Shape counts;
  for (auto [degree, node] : core) {
    counts.push_back(std::ssize(nodes[node].costs));
    if (product(counts) > kMostChoices || counts.size() > 64)
      return false;
  }
  double least = kInfinity;
  Solution trial = solution;
  forEachIndex(counts, [&](const Shape &choice) {
    const int64_t *option = choice.data();
    for (auto [degree, node] : core)
      trial[node] = *option++;
    double total = 0;
    for (auto [degree, node] : core)
      total += costOf(node, trial);
    if (total < least) {
      least = total;
      solution = trial;
    }
  });
  return true;
}

/// Nodes that must be fixed take their option from `guide`, if there is one.
Pbqp::Solution Pbqp::reduce(const std::optional<Solution> &guide) const {
  Pbqp rest = *this;
  std::set<std::pair<size_t, size_t>> byDegree;
  for (size_t node = 0; node < nodes.size(); ++node)
    byDegree.emplace(nodes[node].edges.size(), node);

  // A removed node keeps its edges to the nodes that were left at the time.
  std::vector<size_t> removed;
  Solution solution(nodes.size());
  bool isExact = true;
  while (!byDegree.empty()) {
    bool canEliminate = byDegree.begin()->first <= 2;
    if (!canEliminate && rest.search(byDegree, solution))
      break;
    auto [degree, node] = canEliminate ? *byDegree.begin() : *byDegree.rbegin();
    byDegree.erase({degree, node});
    const std::map<size_t, Matrix> &edges = rest.nodes[node].edges;
    for (const auto &[other, costs] : edges)
      byDegree.erase({rest.nodes[other].edges.size(), other});
    if (!canEliminate)
      rest.fix(node, guide ? (*guide)[node] : rest.chooseLocally(node));
    else if (degree > 0)
      rest.eliminate(node);
    for (const auto &[other, costs] : edges) {
      rest.nodes[other].edges.erase(node);
      byDegree.emplace(rest.nodes[other].edges.size(), other);
    }
    isExact &= canEliminate;
    removed.push_back(node);
  }

  for (size_t node : std::views::reverse(removed))
    solution[node] = rest.nodes[node].bestOption(solution);
  if (!isExact)
    improve(solution);
  return solution;
}

Pbqp::Solution Pbqp::solve() const {
  Solution solution = reduce(std::nullopt);
  if (std::isfinite(costOf(solution)))
    return solution;
  // Fixing a node by its local cost may have ruled out every solution.
  std::optional<Solution> feasible = findFeasible();
  return feasible ? reduce(feasible) : solution;
}

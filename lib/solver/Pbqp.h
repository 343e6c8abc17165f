//===- Pbqp.h - Choosing one option for each node of a graph ----*- C++ -*-===//

#ifndef RELAYOUT_LIB_SOLVER_PBQP_H
#define RELAYOUT_LIB_SOLVER_PBQP_H

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <vector>

namespace relayout {

/// A partitioned Boolean quadratic problem: each node takes one option, and
/// the total of the nodes' costs and the edges' costs is to be least. An
/// infinite cost rules out an option, or a pair of them.
class Pbqp {
public:
  using Costs = std::vector<double>;
  /// Indexed by the option of an edge's first node, then that of its second.
  using Matrix = std::vector<Costs>;
  using Solution = std::vector<size_t>;

  /// Returns the node's number. It needs at least one option.
  size_t addNode(Costs costs);
  void addNodeCost(size_t node, size_t option, double cost) {
    nodes[node].costs[option] += cost;
  }
  /// Edges between the same two nodes add up.
  void addEdge(size_t first, size_t second, const Matrix &costs);

  double costOf(const Solution &solution) const;

  /// Deterministic. Nodes with at most two neighbours are removed exactly,
  /// which empties a series-parallel graph, and a small rest is searched. Only
  /// from a large rest are nodes fixed by their local cost, after which single
  /// choices are improved. The cost is infinite only if that of every solution
  /// is, or if a long search finds no other.
  Solution solve() const;

private:
  class FeasibilitySearch;

  struct Node {
    Costs costs;
    /// By neighbour, with this node's option as the row.
    std::map<size_t, Matrix> edges;

    size_t bestOption(const Solution &solution) const;
  };

  double costOf(size_t node, const Solution &solution) const;
  bool search(const std::set<std::pair<size_t, size_t>> &core,
              Solution &solution) const;
  void eliminate(size_t node);
  size_t chooseLocally(size_t node) const;
  void fix(size_t node, size_t option);
  std::optional<Solution> findFeasible() const;
  Solution reduce(const std::optional<Solution> &guide) const;
  void improve(Solution &solution) const;

  std::vector<Node> nodes;
};

} // namespace relayout

#endif // RELAYOUT_LIB_SOLVER_PBQP_H

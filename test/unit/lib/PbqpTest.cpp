//===- PbqpTest.cpp - The solver against exhaustive search ----------------===//

#include "lib/solver/Pbqp.h"

#include "lib/Support.h"

#include <gmock/gmock.h>

#include <random>

using namespace relayout;
using testing::ElementsAre;

static constexpr double kInfinity = std::numeric_limits<double>::infinity();
static constexpr int kSeeds = 300;

namespace {
/// A problem with random whole costs, whose sums are exact. It keeps a copy of
/// them, so that it prices a solution without the solver's help.
class RandomProblem {
public:
  explicit RandomProblem(int seed, bool forbidSomePairs = false)
      : engine(seed), forbidSomePairs(forbidSomePairs) {}

  size_t below(size_t limit) { return engine() % limit; }

  size_t addNode() {
    Pbqp::Costs &costs = nodes.emplace_back(1 + below(3));
    for (double &cost : costs)
      cost = static_cast<double>(below(20));
    return pbqp.addNode(costs);
  }

  void addEdge(size_t first, size_t second) {
    Pbqp::Matrix costs(nodes[first].size(), Pbqp::Costs(nodes[second].size()));
    for (Pbqp::Costs &row : costs)
      for (double &cost : row)
        cost = forbidSomePairs && below(8) == 0
                   ? kInfinity
                   : static_cast<double>(below(20));
    pbqp.addEdge(first, second, costs);
    edges.push_back({first, second, costs});
  }

  void addSeriesParallel(size_t source, size_t sink, size_t innerNodes) {
    if (innerNodes == 0)
      return addEdge(source, sink);
    size_t share = below(innerNodes);
    if (below(2) == 0) {
      addSeriesParallel(source, sink, share);
      addSeriesParallel(sink, source, innerNodes - share);
      return;
    }
    size_t middle = addNode();
    addSeriesParallel(source, middle, share);
    addSeriesParallel(middle, sink, innerNodes - share - 1);
  }

  /// Adds nodes, and joins about two in three of their pairs.
  void addDenseGraph(size_t count) {
    for (size_t i = 0; i < count; ++i)
      for (size_t node = addNode(), other = 0; other < node; ++other)
        if (below(3) != 0)
          addEdge(node, other);
  }

  template <typename Options>
  double price(const Options &options) const {
    double total = 0;
    for (size_t node = 0; node < nodes.size(); ++node)
      total += nodes[node].at(options[node]);
    for (const Edge &edge : edges)
      total += edge.costs[options[edge.first]][options[edge.second]];
    return total;
  }

  double searchExhaustively() const {
    Shape counts;
    for (const Pbqp::Costs &costs : nodes)
      counts.push_back(std::ssize(costs));
    double least = kInfinity;
    forEachIndex(counts, [&](const Shape &options) {
      least = std::min(least, price(options));
    });
    return least;
  }

  size_t optionCount(size_t node) const { return nodes[node].size(); }
  const Pbqp &solver() const { return pbqp; }

private:
  struct Edge {
    size_t first;
    size_t second;
    Pbqp::Matrix costs;
  };

  std::mt19937 engine;
  bool forbidSomePairs;
  Pbqp pbqp;
  std::vector<Pbqp::Costs> nodes;
  std::vector<Edge> edges;
};
} // namespace

TEST(Pbqp, SolvesAnEmptyProblem) { EXPECT_TRUE(Pbqp().solve().empty()); }

TEST(Pbqp, ALoneNodeTakesItsFirstCheapestOption) {
  Pbqp pbqp;
  size_t node = pbqp.addNode({3, 1, 1});
  EXPECT_THAT(pbqp.solve(), ElementsAre(1));
  pbqp.addNodeCost(node, 1, 5);
  EXPECT_THAT(pbqp.solve(), ElementsAre(2));
}

TEST(Pbqp, EdgesAddUpInEitherDirection) {
  Pbqp pbqp;
  size_t a = pbqp.addNode({0, 0}), b = pbqp.addNode({0, 0, 0});
  pbqp.addEdge(a, b, {{1, 2, 3}, {4, 5, 6}});
  pbqp.addEdge(b, a, {{10, 40}, {20, 0}, {30, 60}});
  EXPECT_EQ(pbqp.costOf({0, 2}), 33);
  EXPECT_THAT(pbqp.solve(), ElementsAre(1, 1));
}

TEST(Pbqp, IsExactOnSeriesParallelGraphs) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    RandomProblem problem(seed, /*forbidSomePairs=*/seed % 2 != 0);
    size_t source = problem.addNode(), sink = problem.addNode();
    problem.addSeriesParallel(source, sink, problem.below(9));
    Pbqp::Solution solution = problem.solver().solve();
    EXPECT_EQ(problem.price(solution), problem.searchExhaustively())
        << "seed " << seed;
    EXPECT_EQ(problem.solver().costOf(solution), problem.price(solution));
  }
}

TEST(Pbqp, NoSingleChangeImprovesItsSolution) {
  for (int seed = 0; seed < 10; ++seed) {
    RandomProblem problem(seed);
    problem.addDenseGraph(40);
    Pbqp::Solution solution = problem.solver().solve();
    for (size_t node = 0; node < solution.size(); ++node) {
      Pbqp::Solution changed = solution;
      for (changed[node] = 0; changed[node] < problem.optionCount(node);
           ++changed[node])
        EXPECT_LE(problem.price(solution), problem.price(changed))
            << "seed " << seed;
    }
  }
}

TEST(Pbqp, AvoidsInfiniteCostsInLargeDenseGraphs) {
  // Each is a colouring of a graph, which is built so that one exists.
  constexpr size_t kNodes = 40, kColours = 3;
  Pbqp::Matrix different(kColours, Pbqp::Costs(kColours));
  for (size_t colour = 0; colour < kColours; ++colour)
    different[colour][colour] = kInfinity;
  for (int seed = 0; seed < 50; ++seed) {
    std::mt19937 engine(seed);
    auto draw = [&] { return static_cast<double>(engine() % 20); };
    Pbqp pbqp;
    for (size_t node = 0; node < kNodes; ++node) {
      pbqp.addNode({draw(), draw(), draw()});
      for (size_t other = 0; other < node; ++other)
        if (node % kColours != other % kColours && engine() % 4 == 0)
          pbqp.addEdge(node, other, different);
    }
    EXPECT_LT(pbqp.costOf(pbqp.solve()), kInfinity) << "seed " << seed;
  }
}

TEST(Pbqp, IsExactOnSmallDenseGraphs) {
  for (int seed = 0; seed < kSeeds; ++seed) {
    RandomProblem problem(seed, /*forbidSomePairs=*/seed % 2 != 0);
    problem.addDenseGraph(8);
    EXPECT_EQ(problem.price(problem.solver().solve()),
              problem.searchExhaustively())
        << "seed " << seed;
  }
}

//===- Strassen.cpp - A sum of products as seven of half the size ---------===//
//
// Columns and sums are cut in the middle, which keeps their vectors whole. Rows
// are paired with their neighbours instead. Those are of one sample and of like
// size, and a band of rows can still be computed alone.
//
//===----------------------------------------------------------------------===//

#include "lib/schedule/Strassen.h"

#include "lib/Support.h"
#include "lib/schedule/Schedule.h"

#include <cmath>

using namespace relayout;

// clang-format off
const Strassen::Signs Strassen::kData{{
    {1, 0, 0, 1}, {0, 0, 1, 1}, {1, 0, 0, 0}, {0, 0, 0, 1},
    {1, 1, 0, 0}, {-1, 0, 1, 0}, {0, 1, 0, -1}}};
const Strassen::Signs Strassen::kWeights{{
    {1, 0, 0, 1}, {1, 0, 0, 0}, {0, 1, 0, -1}, {-1, 0, 1, 0},
    {0, 0, 0, 1}, {1, 1, 0, 0}, {0, 0, 1, 1}}};
const Strassen::Signs Strassen::kResult{{
    {1, 0, 0, 1}, {0, 0, 1, -1}, {0, 1, 0, 1}, {1, 0, 1, 0},
    {-1, 1, 0, 0}, {0, 0, 0, 1}, {1, 0, 0, 0}}};
// clang-format on

/// A line is left between planes, so that they fall in different cache sets.
static Strassen::Planes layOut(const std::vector<size_t> &order,
                               const Shape &extents, int64_t gap) {
  Strassen::Planes planes{{}, 1};
  for (size_t i = order.size(); i-- > 0;) {
    planes.address.set(order[i], planes.stride);
    planes.stride *= extents[order[i]];
  }
  planes.stride += gap;
  return planes;
}

/// The loops along which `address` moves, from the one that moves it furthest.
static std::vector<size_t> orderByStride(const Linear &address,
                                         const Shape &extents) {
  std::vector<size_t> order;
  for (size_t loop = 0; loop < extents.size(); ++loop)
    if (address[loop] && extents[loop] > 1)
      order.push_back(loop);
  std::ranges::sort(order, {}, [&](size_t loop) {
    return std::pair(-std::abs(address[loop]), loop);
  });
  return order;
}

absl::StatusOr<Strassen> Strassen::plan(const LoopNest &nest,
                                        const Access &data,
                                        const Access &weights, int64_t lanes) {
  if (!weights.bounds.empty() || !weights.guards.empty())
    return invalid("its weights are padded");
  std::optional<size_t> row, column, sum;
  for (size_t loop = 0; loop < nest.extents.size(); ++loop) {
    bool isParallel = loop < nest.parallelLoops;
    if (isParallel && nest.extents[loop] > 1 && !weights.dependsOn(loop))
      row = loop;
    if (nest.extents[loop] % 2 || !weights.dependsOn(loop))
      continue;
    if (isParallel && !data.variesAlong(loop) &&
        (!column || weights.address[loop] > weights.address[*column]))
      column = loop;
    if (!isParallel && !sum)
      sum = loop;
  }
  if (!row || !column || !sum)
    return invalid("its blocks cannot be halved");
  // A row that is cropped away may hold anything, which would reach its pair.
  for (const Access &access : nest.accesses)
    for (const Bound &guard : access.guards)
      if (guard.index[*row])
        return invalid("its rows are cropped");

  Strassen self;
  std::tie(self.rowLoop, self.columnLoop, self.sumLoop) =
      std::tie(*row, *column, *sum);
  Shape &extents = self.extents = nest.extents;
  self.rows = std::exchange(extents[*row], divCeil(extents[*row], 2));
  self.columns = extents[*column] /= 2;
  self.terms = extents[*sum] /= 2;
  self.loops = getVariables(extents.size());
  self.loops[*row] = self.loops[*row] * 2;
  // The sums of the data are stored in blocks, as a convolution reads best.
  if (extents.back() > lanes && extents.back() % lanes == 0) {
    self.loops.back() =
        self.loops.back() * lanes + Linear::variable(extents.size());
    extents.back() /= lanes;
    extents.push_back(lanes);
  }
  for (size_t loop = 0; loop < extents.size(); ++loop)
    self.reduces.push_back(loop >= nest.parallelLoops);

  self.weightAddress = weights.address;
  self.weightLoops = orderByStride(self.getWeightAddress(0), extents);
  if (self.weightLoops.empty())
    return invalid("its blocks cannot be halved");
  self.weightSums = layOut(self.weightLoops, extents, 0);

  Access moved = data;
  moved.substituteLoops(self.loops);
  for (size_t loop = 0; loop < extents.size(); ++loop)
    if (moved.variesAlong(loop))
      self.dataLoops.push_back(loop);
  std::vector<size_t> order = self.dataLoops;
  std::ranges::sort(order, {}, [&](size_t loop) {
    bool isRow = !self.reduces[loop] && !weights.dependsOn(loop);
    return std::pair(loop + 1 == extents.size() ? 2 : isRow, loop);
  });
  self.dataSums = layOut(order, extents, kLineElements);

  // The products lie as the result does, but with the weights' vectors whole.
  const Linear &result =
      std::ranges::find(nest.accesses, Access::Role::Store, &Access::role)
          ->address;
  order.resize(nest.parallelLoops);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t loop) {
    return std::tuple(loop == self.weightLoops.back(), -result[loop], loop);
  });
  self.products = layOut(order, extents, kLineElements);

  if (std::max({self.dataSums.size(), self.weightSums.size(),
                self.products.size()}) > kMaxElements)
    return invalid("its sums would exceed the size limit");
  return self;
}

std::vector<Linear> Strassen::getLoops(size_t row, size_t column,
                                       size_t term) const {
  std::vector<Linear> shifted = loops;
  shifted[rowLoop].offset = static_cast<int64_t>(row);
  shifted[columnLoop].offset = static_cast<int64_t>(column) * columns;
  shifted[sumLoop].offset = static_cast<int64_t>(term) * terms;
  return shifted;
}

std::vector<Linear> Strassen::inData(size_t quarter) const {
  return getLoops(quarter / 2, 0, quarter % 2);
}

std::vector<Linear> Strassen::inResult(size_t quarter) const {
  return getLoops(quarter / 2, quarter % 2, 0);
}

Linear Strassen::getWeightAddress(size_t quarter) const {
  return weightAddress.compose(getLoops(0, quarter % 2, quarter / 2));
}

Bound Strassen::getRowBound() const { return {loops[rowLoop] + 1, rows}; }

/// Calls `visit` with each step of all but the last of `order`.
template <typename Visitor>
static void forEachRun(const std::vector<size_t> &order, const Shape &extents,
                       const Visitor &visit) {
  Shape outer(extents.size(), 1);
  for (size_t i = 0; i + 1 < order.size(); ++i)
    outer[order[i]] = extents[order[i]];
  forEachIndex(outer, visit);
}

absl::Status Strassen::checkWeights(absl::Span<const float> values) const {
  // The squared norms of the matrix's columns and rows, in each of its halves.
  std::array<Planes, 2> lines;
  std::array<std::vector<double>, 2> norms;
  for (bool isRow : {false, true}) {
    std::vector<size_t> order = weightLoops;
    std::erase_if(order, [&](size_t loop) { return reduces[loop] != isRow; });
    lines[isRow] = layOut(order, extents, 0);
    norms[isRow].resize(2 * lines[isRow].stride);
  }
  size_t last = weightLoops.back();
  for (size_t quarter = 0; quarter < 4; ++quarter) {
    Linear from = getWeightAddress(quarter);
    forEachRun(weightLoops, extents, [&](const Shape &step) {
      const float *run = values.data() + from.offset + from.change(step);
      for (bool isRow : {false, true}) {
        const auto &[address, half] = lines[isRow];
        double *sums = norms[isRow].data() + address.change(step) +
                       ((isRow ? quarter / 2 : quarter % 2) ? half : 0);
        for (int64_t i = 0, in = from[last], out = address[last],
                     count = extents[last];
             i < count; ++i)
          sums[i * out] += double{run[i * in]} * run[i * in];
      }
    });
  }
  // Small weights may meet large data, or make results that are later scaled.
  constexpr double kMaxRatio = 64;
  for (const std::vector<double> &squares : norms) {
    for (size_t i = 0, half = squares.size() / 2; i < half; ++i) {
      auto [small, large] = std::minmax(squares[i], squares[half + i]);
      if (!std::isfinite(small + large) ||
          large > kMaxRatio * kMaxRatio * small)
        return invalid("its weights differ too much in size to be added");
    }
  }
  return absl::OkStatus();
}

void Strassen::transformWeights(absl::Span<const float> values,
                                absl::Span<float> sums) const {
  size_t last = weightLoops.back();
  for (size_t quarter = 0; quarter < 4; ++quarter) {
    Linear from = getWeightAddress(quarter);
    forEachRun(weightLoops, extents, [&](const Shape &step) {
      const float *run = values.data() + from.offset + from.change(step);
      float *to = sums.data() + weightSums.address.change(step);
      for (const std::array<int, 4> &signs : kWeights) {
        auto sign = static_cast<float>(signs[quarter]);
        for (int64_t i = 0, in = from[last], count = sign ? extents[last] : 0;
             i < count; ++i)
          to[i] += sign * run[i * in];
        to += weightSums.stride;
      }
    });
  }
}

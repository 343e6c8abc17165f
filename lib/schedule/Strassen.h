//===- Strassen.h - A sum of products as seven of half the size -*- C++ -*-===//

#ifndef RELAYOUT_LIB_SCHEDULE_STRASSEN_H
#define RELAYOUT_LIB_SCHEDULE_STRASSEN_H

#include "lib/schedule/LoopNest.h"

#include "absl/status/statusor.h"
#include "absl/types/span.h"

#include <array>

namespace relayout {

/// One level of Strassen's algorithm for a nest that sums `data * weights`.
/// Three of its loops are halved: one of rows, one of columns and one of the
/// sum. Each matrix then has four *quarters*, counted in row-major order.
struct Strassen {
  static constexpr int64_t kProducts = 7;
  using Signs = std::array<std::array<int, 4>, kProducts>;
  /// Product `p` is of the sums of quarters with the signs `kData[p]` and
  /// `kWeights[p]`. It is part of the result's quarters with `kResult[p]`.
  static const Signs kData, kWeights, kResult;

  /// A dense buffer with a plane for each product.
  struct Planes {
    int64_t size() const { return kProducts * stride; }

    /// Over the halved loops.
    Linear address;
    int64_t stride;
  };

  /// Fails, with the reason, if the nest has no loops to halve.
  static absl::StatusOr<Strassen> plan(const LoopNest &nest, const Access &data,
                                       const Access &weights, int64_t lanes);

  /// The nest's loops in terms of the halved ones, in a quarter of each matrix.
  std::vector<Linear> inData(size_t quarter) const;
  std::vector<Linear> inResult(size_t quarter) const;
  /// Holds unless the second row of the last pair is missing.
  Bound getRowBound() const;

  /// Fails, with the reason, if adding these weights to one another would lose
  /// the smaller ones.
  absl::Status checkWeights(absl::Span<const float> values) const;
  void transformWeights(absl::Span<const float> values,
                        absl::Span<float> sums) const;

  /// The halved loops, of which the same ones are parallel as in the nest.
  Shape extents;
  /// Those on which the data depends.
  std::vector<size_t> dataLoops;
  Planes dataSums, weightSums, products;

private:
  std::vector<Linear> getLoops(size_t row, size_t column, size_t term) const;
  Linear getWeightAddress(size_t quarter) const;

  size_t rowLoop, columnLoop, sumLoop;
  int64_t rows, columns, terms;
  /// The nest's loops in the first quarter.
  std::vector<Linear> loops;
  Linear weightAddress;
  /// From the outermost in memory.
  std::vector<size_t> weightLoops;
  /// For each loop, whether it is one of the sum.
  std::vector<bool> reduces;
};

} // namespace relayout

#endif // RELAYOUT_LIB_SCHEDULE_STRASSEN_H

//===- JoinedRows.h - All the rows of a product as one loop -----*- C++ -*-===//
//
// A register tile normally lies along one loop, and the results at a border get
// code of their own. That suits a wide image. But an open one may turn out to
// be 3 pixels wide, and then no tile is ever full. So the loops over samples,
// lines and pixels may be *joined* into one that counts all their points, the
// *rows*. Here two images of 2 by 5 are cut into tiles of 6, 6, 4 and 4 rows:
//
//   a a a a a     b b c c c
//   a b b b b     c d d d d
//
// Each row of a tile then has an address of its own. The last loops of the sum,
// typically the channels of one block, read a *run* of data from there. A row
// whose tap lies in the padding reads a run of the padding value instead, so
// one piece of code serves the borders too.
//
//===----------------------------------------------------------------------===//

#ifndef RELAYOUT_LIB_CPU_JOINEDROWS_H
#define RELAYOUT_LIB_CPU_JOINEDROWS_H

#include "lib/cpu/Schedule.h"

#include "absl/status/statusor.h"

namespace relayout {

/// The loops of a product along which only its data changes.
std::vector<size_t> listRowLoops(const OpenNest &nest);

struct JoinedRows {
  /// Otherwise the reason why the rows of `nest` cannot be joined.
  static absl::StatusOr<JoinedRows> find(const OpenNest &nest);

  /// The loop that counts all the rows. The others are left with one step.
  size_t getCounter() const { return loops.back(); }
  /// The nest as a scheduler should see it. Its addresses are only like the
  /// real ones, and its data has no padding.
  template <typename T>
  BasicLoopNest<T> flatten(BasicLoopNest<T> nest) const;
  /// Whether each row of a tile of `schedule` reads one value at each step.
  absl::Status check(const OpenNest &nest, const Schedule &schedule) const;

  /// From the outermost.
  std::vector<size_t> loops;
  /// The first of the loops that make up a run.
  size_t firstOfRun;
  /// The elements that a run spans, or 0 if the data has no padding.
  int64_t paddingElements;
};

} // namespace relayout

#endif // RELAYOUT_LIB_CPU_JOINEDROWS_H

//===- JoinedRows.cpp - All the rows of a product as one loop -------------===//

#include "lib/cpu/JoinedRows.h"

#include "lib/Support.h"

using namespace relayout;
using Axis = Contraction::Axis;

std::vector<size_t> relayout::listRowLoops(const OpenNest &nest) {
  std::vector<size_t> rows;
  for (size_t loop = 0; nest.contraction && loop < nest.parallelLoops; ++loop)
    if (nest.getAxis(loop) == Axis::Row)
      rows.push_back(loop);
  return rows;
}

absl::StatusOr<JoinedRows> JoinedRows::find(const OpenNest &nest) {
  // A run of the padding value lies on the stack.
  constexpr int64_t kMostPaddingElements = 4096;
  std::vector<size_t> loops = listRowLoops(nest);
  if (!nest.reduces() || std::ranges::all_of(loops, [&](size_t loop) {
        return nest.extents[loop].isConstant();
      }))
    return invalid("it is no product with an open number of rows");
  const OpenAccess &data = nest.accesses[nest.contraction->data];
  if (data.bounds.empty() && data.guards.empty())
    return JoinedRows{loops, nest.parallelLoops, 0};

  JoinedRows rows{loops, nest.extents.size(), 1};
  for (; rows.firstOfRun > nest.parallelLoops; --rows.firstOfRun) {
    size_t loop = rows.firstOfRun - 1;
    Size reach = data.address[loop] * (nest.extents[loop] - 1);
    if (!reach.isConstant() || !isAtMost(0, reach) ||
        !isAtMost(reach + rows.paddingElements, kMostPaddingElements) ||
        data.isCutAlong(loop))
      break;
    rows.paddingElements += reach.getConstantPart();
  }
  if (rows.firstOfRun == nest.extents.size())
    return invalid("its last loop reads no short run that is free of padding");
  return rows;
}

template <typename T>
BasicLoopNest<T> JoinedRows::flatten(BasicLoopNest<T> nest) const {
  T count = 1;
  for (size_t loop : loops)
    count = count * std::exchange(nest.extents[loop], 1);
  nest.extents[getCounter()] = count;
  BasicAccess<T> &data = nest.accesses[nest.contraction->data];
  data.bounds.clear();
  data.guards.clear();
  // A product that guards Winograd's algorithm does all the work of an image
  // that is too small for that.
  nest.isRare = false;
  return nest;
}

template LoopNest JoinedRows::flatten(LoopNest) const;
template OpenNest JoinedRows::flatten(OpenNest) const;

absl::Status JoinedRows::check(const OpenNest &nest,
                               const Schedule &schedule) const {
  for (size_t loop = 0; loop < nest.extents.size(); ++loop) {
    if (nest.getAxis(loop) == Axis::Column)
      continue;
    if (schedule.lanes[loop] > 1)
      return invalid("loop ", loop, " has lanes, but is not over columns");
    if (schedule.tile[loop] > 1 && loop != getCounter() && loop < firstOfRun)
      return invalid("loop ", loop, " is unrolled, but is not part of a run");
  }
  return absl::OkStatus();
}

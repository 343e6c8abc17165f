//===- Domain.cpp - Where the points of a stage lie in a tensor -----------===//

#include "passes/kernel/fusion/Domain.h"

#include "lib/Support.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

void Domain::substituteLoops(const std::vector<Linear> &oldLoops) {
  for (Linear &loop : stageLoops)
    loop = loop.compose(oldLoops);
  for (Output &output : outputs) {
    for (Linear &index : output.position)
      index = index.compose(oldLoops);
    for (Bound &bound : output.crop)
      bound.index = bound.index.compose(oldLoops);
  }
}

Linear Domain::addLoop(int64_t extent) {
  size_t loop = parallelLoops++;
  extents.insert(extents.begin() + loop, extent);
  std::vector<Linear> oldLoops = getVariables(extents.size());
  oldLoops.erase(oldLoops.begin() + loop);
  substituteLoops(oldLoops);
  return Linear::variable(loop);
}

/// Whether `index` is from 0 to `limit - 1` wherever `output` is not cropped.
static bool staysBelow(const Linear &index, int64_t limit, const Output &output,
                       const Shape &extents) {
  return Bound{index, limit}.holdsFor(index.range(extents)) == Truth::True ||
         llvm::any_of(output.crop, [&](const Bound &bound) {
           Linear difference = bound.index + index * -1;
           return bound.limit <= limit && difference.isConstant() &&
                  !difference.offset;
         });
}

/// Splits each loop that carries the index along `dim` across a multiple of
/// `divisor`.
bool Domain::splitLoopsAt(size_t dim, int64_t divisor) {
  // A reduction is vectorized along its last parallel loop, so cutting that
  // into short runs would cost more than a separate copy does.
  constexpr int64_t kShortestRun = 8;
  Linear index = outputs[0].position[dim];
  index.offset -= divFloor(index.offset, divisor) * divisor;
  if (staysBelow(index, divisor, outputs[0], extents))
    return true;
  for (size_t loop = 0, end = parallelLoops; loop < end; ++loop) {
    int64_t stride = outputs[0].position[dim][loop], extent = extents[loop];
    if (stride % divisor == 0 || stride * (extent - 1) < divisor)
      continue;
    int64_t inner = divisor / stride;
    if (divisor % stride != 0 || extent % inner != 0 ||
        (hasReduction && inner % kShortestRun != 0 &&
         dim + 1 == outputs[0].position.size() && stride == 1))
      return false;
    Linear innerLoop = addLoop(inner);
    extents[loop] = extent / inner;
    std::vector<Linear> oldLoops = getVariables(extents.size());
    oldLoops[loop] = oldLoops[loop] * inner + innerLoop;
    substituteLoops(oldLoops);
  }
  return true;
}

bool Domain::expand(Groups groups, const Shape &newShape) {
  if (groups.empty())
    for (Output &output : outputs)
      output.position.resize(newShape.size());

  // Peel each group's dimensions off its index, from the innermost.
  for (size_t dim = groups.size(); dim-- > 0;) {
    for (int64_t part : llvm::reverse(llvm::drop_begin(groups[dim]))) {
      int64_t divisor = newShape[part];
      if (!splitLoopsAt(dim, divisor))
        return false;
      for (Output &output : outputs) {
        Linear rest = output.position[dim];
        Linear whole{divFloor(rest.offset, divisor), {}};
        for (size_t loop = 0; loop < rest.strides.size(); ++loop)
          if (rest[loop] % divisor == 0)
            whole.set(loop, rest[loop] / divisor);
        rest = rest + whole * -divisor;
        if (!staysBelow(rest, divisor, output, extents))
          return false;
        output.position[dim] = whole;
        output.position.insert(output.position.begin() + dim + 1, rest);
      }
    }
  }
  return true;
}

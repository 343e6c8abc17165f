//===- Domain.cpp - Where the points of a stage lie in a tensor -----------===//

#include "passes/kernel/fusion/Domain.h"

#include "lib/Support.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

void Domain::substituteLoops(const std::vector<OpenLinear> &oldLoops) {
  for (OpenLinear &loop : stageLoops)
    loop = loop.compose(oldLoops);
  for (Output &output : outputs) {
    for (OpenLinear &index : output.position)
      index = index.compose(oldLoops);
    for (OpenBound &bound : output.crop)
      bound.index = bound.index.compose(oldLoops);
  }
}

OpenLinear Domain::addLoop(const Size &extent) {
  size_t loop = parallelLoops++;
  extents.insert(extents.begin() + loop, extent);
  std::vector<OpenLinear> oldLoops = OpenLinear::variables(extents.size());
  oldLoops.erase(oldLoops.begin() + loop);
  substituteLoops(oldLoops);
  return OpenLinear::variable(loop);
}

/// Whether `index` is from 0 to `limit - 1` wherever `output` is not cropped.
static bool staysBelow(const OpenLinear &index, const Size &limit,
                       const Output &output, const Sizes &extents) {
  return OpenBound{index, limit}.holdsFor(index.range(extents)) ==
             Truth::True ||
         llvm::any_of(output.crop, [&](const OpenBound &bound) {
           OpenLinear difference = bound.index + index * -1;
           return isAtMost(bound.limit, limit) && difference.isConstant() &&
                  difference.offset == 0;
         });
}

/// How often `divisor` goes into `offset`, as far as that is known.
static Size countWhole(const Size &offset, const Size &divisor) {
  if (divisor.isConstant())
    return divideExactly(offset.getOpenPart(), divisor).value_or(0) +
           divFloor(offset.getConstantPart(), divisor.getConstantPart());
  return divideExactly(offset, divisor).value_or(0);
}

/// Splits each loop that carries the index along `dim` across a multiple of
/// `divisor`.
bool Domain::splitLoopsAt(size_t dim, const Size &divisor) {
  // A reduction is vectorized along its last parallel loop, so cutting that
  // into short runs would cost more than a separate copy does.
  constexpr int64_t kShortestRun = 8;
  OpenLinear index = outputs[0].position[dim];
  index.offset -= countWhole(index.offset, divisor) * divisor;
  if (staysBelow(index, divisor, outputs[0], extents))
    return true;
  for (size_t loop = 0, end = parallelLoops; loop < end; ++loop) {
    Size stride = outputs[0].position[dim][loop], extent = extents[loop];
    if (divideExactly(stride, divisor) ||
        isAtMost(stride * (extent - 1) + 1, divisor))
      continue;
    std::optional<Size> inner = divideExactly(divisor, stride);
    std::optional<Size> outer = divideExactly(extent, inner.value_or(0));
    if (!outer || (hasReduction && !divideExactly(*inner, kShortestRun) &&
                   dim + 1 == outputs[0].position.size() && stride == 1))
      return false;
    OpenLinear innerLoop = addLoop(*inner);
    extents[loop] = *outer;
    std::vector<OpenLinear> oldLoops = OpenLinear::variables(extents.size());
    oldLoops[loop] = oldLoops[loop] * *inner + innerLoop;
    substituteLoops(oldLoops);
  }
  return true;
}

bool Domain::expand(Groups groups, const Sizes &newShape) {
  if (groups.empty())
    for (Output &output : outputs)
      output.position.resize(newShape.size());

  // Peel each group's dimensions off its index, from the innermost.
  for (size_t dim = groups.size(); dim-- > 0;) {
    for (int64_t part : llvm::reverse(llvm::drop_begin(groups[dim]))) {
      const Size &divisor = newShape[part];
      if (!splitLoopsAt(dim, divisor))
        return false;
      for (Output &output : outputs) {
        OpenLinear rest = output.position[dim];
        OpenLinear whole{countWhole(rest.offset, divisor), {}};
        for (size_t loop = 0; loop < rest.strides.size(); ++loop)
          whole.set(loop, divideExactly(rest[loop], divisor).value_or(0));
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

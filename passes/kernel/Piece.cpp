//===- Piece.cpp - A kernel whose results are not yet stored --------------===//

#include "passes/kernel/Piece.h"

#include "lib/Support.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace relayout;

Piece::Piece(const Shape &shape, Location loc) : loc(loc) {
  kernel.nest.extents = shape;
  kernel.nest.parallelLoops = shape.size();
}

Piece Piece::copyOf(const View &view, Type elementType, Location loc) {
  Piece piece(view.shape, loc);
  std::vector<Linear> loops = getVariables(view.shape.size());
  piece.strands.push_back(
      {piece.load(view, elementType, loops, {}), loops, {}});
  return piece;
}

unsigned Piece::load(const View &view, Type elementType,
                     const std::vector<Linear> &indices,
                     const std::vector<Bound> &guards,
                     std::optional<unsigned> computedOffset) {
  if (!view.buffer)
    return kernel.addConstant(view.fill);
  View read = view.reindexed(indices, kernel.nest.extents);
  Access access{
      .buffer = *view.buffer, .address = read.address, .bounds = read.bounds};
  // Guards only keep the address inside the buffer, so one that always is
  // needs none.
  Interval addresses = read.address.range(kernel.nest.extents);
  Interval own = view.address.range(view.shape);
  if (addresses.least < own.least || addresses.most > own.most ||
      !view.bounds.empty() || computedOffset)
    access.guards = guards;

  // A truth value takes a byte in memory.
  bool isBit = elementType.isInteger(1);
  Type stored =
      isBit ? IntegerType::get(elementType.getContext(), 8) : elementType;
  Scalar load{.kind = Scalar::Kind::Load,
              .type = stored,
              .access = static_cast<unsigned>(kernel.nest.accesses.size())};
  if (!read.bounds.empty())
    load.attr =
        isBit ? IntegerAttr::get(stored, cast<BoolAttr>(view.fill).getValue())
              : view.fill;
  if (computedOffset)
    load.operands.push_back(*computedOffset);
  kernel.nest.accesses.push_back(std::move(access));
  unsigned value = kernel.add(std::move(load));
  return isBit ? kernel.apply<arith::TruncIOp>(elementType, value) : value;
}

void Piece::store(const View &destination) {
  for (const Strand &strand : strands) {
    unsigned value = strand.value;
    if (Type type = kernel.scalars[value].type; type.isInteger(1))
      value = kernel.apply<arith::ExtUIOp>(
          IntegerType::get(type.getContext(), 8), value);
    kernel.stores.push_back(
        {static_cast<unsigned>(kernel.nest.accesses.size()), value});
    kernel.nest.accesses.push_back(
        {.role = Access::Role::Store,
         .buffer = *destination.buffer,
         .address = destination.address.compose(strand.position),
         .guards = strand.crop});
  }
}

void Piece::substituteLoops(const std::vector<Linear> &oldLoops) {
  kernel.substituteLoops(oldLoops);
  for (Strand &strand : strands) {
    for (Linear &index : strand.position)
      index = index.compose(oldLoops);
    for (Bound &bound : strand.crop)
      bound.index = bound.index.compose(oldLoops);
  }
}

Linear Piece::addLoop(int64_t extent) {
  LoopNest &nest = kernel.nest;
  size_t loop = nest.parallelLoops++;
  nest.extents.insert(nest.extents.begin() + loop, extent);
  std::vector<Linear> oldLoops = getVariables(nest.extents.size());
  oldLoops.erase(oldLoops.begin() + loop);
  substituteLoops(oldLoops);
  return Linear::variable(loop);
}

/// Whether `index` is from 0 to `limit - 1` wherever `strand` is not cropped.
static bool staysBelow(const Linear &index, int64_t limit, const Strand &strand,
                       const Shape &extents) {
  return Bound{index, limit}.holdsFor(index.range(extents)) == Truth::True ||
         llvm::any_of(strand.crop, [&](const Bound &bound) {
           Linear difference = bound.index + index * -1;
           return bound.limit <= limit && difference.isConstant() &&
                  !difference.offset;
         });
}

/// Splits each loop that carries the index along `dim` across a multiple of
/// `divisor`.
bool Piece::splitLoopsAt(size_t dim, int64_t divisor) {
  // A reduction is vectorized along its last parallel loop, so cutting that
  // into short runs would cost more than a separate copy does.
  constexpr int64_t kShortestRun = 8;
  LoopNest &nest = kernel.nest;
  Linear index = strands[0].position[dim];
  index.offset -= divFloor(index.offset, divisor) * divisor;
  if (staysBelow(index, divisor, strands[0], nest.extents))
    return true;
  for (size_t loop = 0, end = nest.parallelLoops; loop < end; ++loop) {
    int64_t stride = strands[0].position[dim][loop],
            extent = nest.extents[loop];
    if (stride % divisor == 0 || stride * (extent - 1) < divisor)
      continue;
    int64_t inner = divisor / stride;
    if (divisor % stride != 0 || extent % inner != 0 ||
        (kernel.reduction && inner % kShortestRun != 0 &&
         dim + 1 == strands[0].position.size() && stride == 1))
      return false;
    Linear innerLoop = addLoop(inner);
    nest.extents[loop] = extent / inner;
    std::vector<Linear> oldLoops = getVariables(nest.extents.size());
    oldLoops[loop] = oldLoops[loop] * inner + innerLoop;
    substituteLoops(oldLoops);
  }
  return true;
}

bool Piece::expand(Groups groups, const Shape &newShape) {
  if (groups.empty())
    for (Strand &strand : strands)
      strand.position.resize(newShape.size());

  // Peel each group's dimensions off its index, from the innermost.
  for (size_t dim = groups.size(); dim-- > 0;) {
    for (int64_t part : llvm::reverse(llvm::drop_begin(groups[dim]))) {
      int64_t divisor = newShape[part];
      if (!splitLoopsAt(dim, divisor))
        return false;
      for (Strand &strand : strands) {
        Linear rest = strand.position[dim];
        Linear whole{divFloor(rest.offset, divisor), {}};
        for (size_t loop = 0; loop < rest.strides.size(); ++loop)
          if (rest[loop] % divisor == 0)
            whole.set(loop, rest[loop] / divisor);
        rest = rest + whole * -divisor;
        if (!staysBelow(rest, divisor, strand, kernel.nest.extents))
          return false;
        strand.position[dim] = whole;
        strand.position.insert(strand.position.begin() + dim + 1, rest);
      }
    }
  }
  return true;
}

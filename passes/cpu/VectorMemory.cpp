//===- VectorMemory.cpp - Loading and storing the lanes of a tile ---------===//
//
// An access has a linear address, so the distance of each lane from the first
// is known while compiling. Those offsets choose the instructions:
//
//   0 1 2 3 ...     one vector load or store
//   0 0 0 0 ...     one scalar load, broadcast where it is used
//   0 2 4 6 ...     wider loads and a shuffle, while they span few registers
//   0 64 128 ...    a load for each lane; stores wait for their neighbours in
//                   the tile, and are transposed with them into short runs
//
// Offsets that are open count as far apart.
//
// Lanes that a bound excludes are read anyway where the memory is sure to
// exist, and then replaced. Masked loads, gathers and scatters are the last
// resort.
//
//===----------------------------------------------------------------------===//

#include "passes/cpu/VectorMemory.h"

#include "lib/cpu/Schedule.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <bit>
#include <numeric>

using namespace mlir;
using namespace relayout;

static bool isVector(Value value) { return isa<VectorType>(value.getType()); }

static bool isContiguous(const Sizes &offsets) {
  return llvm::equal(offsets, llvm::seq(std::ssize(offsets)));
}

/// The least and the largest offset, unless one is open.
static std::optional<Interval> getSpan(const Sizes &offsets) {
  Shape numbers = toShape(offsets);
  if (!isStatic(numbers))
    return std::nullopt;
  auto [least, most] = std::ranges::minmax(numbers);
  return Interval{least, most};
}

static Value getConstantMask(ImplicitLocOpBuilder &b,
                             const std::vector<bool> &bits) {
  return arith::ConstantOp::create(
      b, b.getBoolVectorAttr(SmallVector<bool>(bits.begin(), bits.end())));
}

Value VectorMemory::getVariablePart(const OpenLinear &linear) {
  Value &value = variableParts[scope.getVariablePart(linear)];
  if (!value)
    value = scope.buildVariablePart(b, linear);
  return value;
}

Sizes VectorMemory::getLaneOffsets(const OpenLinear &linear) const {
  Sizes offsets;
  for (const Shape &lane : lanes)
    offsets.push_back(linear.change(lane));
  return offsets;
}

Value VectorMemory::getOffsetVector(const Sizes &offsets, Type type) {
  if (!getSpan(offsets)) {
    ImplicitLocOpBuilder &top = scope.invariants->b;
    return vector::FromElementsOp::create(
        top, VectorType::get(std::ssize(offsets), type),
        llvm::map_to_vector(offsets, [&](const Size &offset) {
          return getValueOrCreateCastToIndexLike(
              top, top.getLoc(), type, scope.invariants->getValue(offset));
        }));
  }
  auto elements =
      llvm::map_to_vector(toShape(offsets), [&](int64_t offset) -> Attribute {
        return b.getIntegerAttr(type, offset);
      });
  return arith::ConstantOp::create(
      b, DenseElementsAttr::get(VectorType::get(std::ssize(offsets), type),
                                elements));
}

Value VectorMemory::toVector(Value value) {
  if (isVector(value) || lanes.size() == 1)
    return value;
  Value &vector = broadcasts[value];
  if (!vector)
    vector = vector::BroadcastOp::create(
        b, VectorType::get(std::ssize(lanes), value.getType()), value);
  return vector;
}

std::pair<AffineMap, SmallVector<Value, 2>>
VectorMemory::getMap(const Place &place) {
  int64_t constant = place.offset.getConstantPart();
  if (place.offset.isConstant())
    return {b.getSingleDimShiftAffineMap(constant), {place.base}};
  return {AffineMap::get(1, 1,
                         b.getAffineDimExpr(0) + b.getAffineSymbolExpr(0) +
                             constant),
          {place.base, scope.invariants->getValue(place.offset.getOpenPart())}};
}

Value VectorMemory::getAddress(const Place &place) {
  Value address = place.base;
  if (!place.offset.isConstant())
    address = arith::AddIOp::create(
        b, address, scope.invariants->getValue(place.offset.getOpenPart()));
  if (int64_t constant = place.offset.getConstantPart())
    address = arith::AddIOp::create(
        b, address, arith::ConstantIndexOp::create(b, constant));
  return address;
}

Value VectorMemory::getIndex(const OpenLinear &index, const Shape &point) {
  Value first = getAddress(locate({}, index, point));
  Sizes offsets = getLaneOffsets(index);
  if (llvm::all_equal(offsets))
    return first;
  return arith::AddIOp::create(b, toVector(first),
                               getOffsetVector(offsets, b.getIndexType()));
}

/// Whether `bound` has one answer for all lanes, because both its ends fall
/// between vectors. That is so for a slice of whole blocks.
bool VectorMemory::isUniform(const OpenBound &bound, const Shape &point) const {
  std::optional<Interval> span = getSpan(getLaneOffsets(bound.index));
  if (!span || scope.rows.moves(bound.index))
    return span && span->size() == 1;
  AffineExpr first = scope.getVariablePart(bound.index) +
                     scope.getExpr(bound.index.offset +
                                   getShift(bound.index, point) + span->least);
  return std::gcd(first.getLargestKnownDivisor(),
                  bound.limit.getKnownDivisor()) >= span->size();
}

VectorMemory::Mask VectorMemory::getMask(ArrayRef<const OpenBound *> bounds,
                                         const Shape &point) {
  Mask mask{std::vector<bool>(lanes.size(), true), {}};
  SmallVector<const OpenBound *> open;
  for (const OpenBound *bound : bounds) {
    Truth truth = Truth::Unknown;
    Sizes offsets = getLaneOffsets(bound->index);
    for (auto [lane, offset] : llvm::enumerate(offsets)) {
      if (lane == 0 || offset != offsets[lane - 1]) {
        Size shift = getShift(bound->index, point) + offset;
        truth = scope.decide(*bound, {shift, shift});
      }
      mask.possible[lane] = mask.possible[lane] && truth != Truth::False;
      if (truth == Truth::Unknown && !llvm::is_contained(open, bound))
        open.push_back(bound);
    }
  }
  if (mask.isEmpty())
    return mask;

  // As unsigned numbers, negative indices are past the limit too.
  for (const OpenBound *bound : open) {
    const OpenLinear &index = bound->index;
    Value value = arith::IndexCastOp::create(
        b, b.getI32Type(), getAddress(locate({}, index, point)));
    Value limit =
        bound->limit.isConstant()
            ? arith::ConstantIntOp::create(b, bound->limit.getConstantPart(),
                                           32)
            : Value(arith::IndexCastOp::create(
                  b, b.getI32Type(), scope.invariants->getValue(bound->limit)));
    if (!isUniform(*bound, point)) {
      value = arith::AddIOp::create(
          b, toVector(value),
          getOffsetVector(getLaneOffsets(index), b.getI32Type()));
      limit = toVector(limit);
    }
    Value holds =
        arith::CmpIOp::create(b, arith::CmpIPredicate::ult, value, limit);
    if (mask.test && isVector(mask.test) != isVector(holds))
      std::tie(mask.test, holds) =
          std::pair(toVector(mask.test), toVector(holds));
    mask.test = mask.test ? arith::AndIOp::create(b, mask.test, holds) : holds;
  }
  return mask;
}

Value VectorMemory::materialize(const Mask &mask) {
  Value possible = getConstantMask(b, mask.possible);
  if (!mask.test)
    return possible;
  Value test =
      b.createOrFold<vector::BroadcastOp>(possible.getType(), mask.test);
  return b.createOrFold<arith::AndIOp>(test, possible);
}

Size VectorMemory::getShift(const OpenLinear &linear, Shape point) const {
  for (size_t loop : scope.rows.loops)
    point[loop] = 0;
  return linear.change(point);
}

VectorMemory::Place VectorMemory::locate(Value buffer, const OpenLinear &linear,
                                         const Shape &point) {
  Place place{buffer, getVariablePart(linear),
              linear.offset + getShift(linear, point)};
  if (!scope.rows.moves(linear))
    return place;
  int64_t row = point[scope.rows.loops.back()];
  Value &base = rowBases[{&linear, row}];
  if (!base)
    base = arith::AddIOp::create(b, place.base,
                                 scope.buildRowPart(b, linear, row));
  place.base = base;
  return place;
}

Value VectorMemory::read(const Place &place, int64_t count) {
  Type type = getElementTypeOrSelf(place.buffer);
  if (!place.base.getDefiningOp<affine::AffineApplyOp>()) {
    if (count == 1)
      return memref::LoadOp::create(b, place.buffer, getAddress(place));
    return vector::LoadOp::create(b, VectorType::get(count, type), place.buffer,
                                  getAddress(place));
  }
  auto [map, operands] = getMap(place);
  if (count == 1)
    return affine::AffineLoadOp::create(b, place.buffer, map, operands);
  return affine::AffineVectorLoadOp::create(b, VectorType::get(count, type),
                                            place.buffer, map, operands);
}

/// Writes `count` lanes of `value`, from lane `first`.
void VectorMemory::write(const Place &place, Value value, int64_t first,
                         int64_t count) {
  if (count > 1)
    value = b.createOrFold<vector::ShuffleOp>(
        value, value, llvm::to_vector(llvm::seq(first, first + count)));
  else if (isVector(value))
    value = vector::ExtractOp::create(b, value, first);
  if (!place.base.getDefiningOp<affine::AffineApplyOp>()) {
    if (count == 1)
      memref::StoreOp::create(b, value, place.buffer, getAddress(place));
    else
      vector::StoreOp::create(b, value, place.buffer, getAddress(place));
    return;
  }
  auto [map, operands] = getMap(place);
  if (count == 1)
    affine::AffineStoreOp::create(b, value, place.buffer, map, operands);
  else
    affine::AffineVectorStoreOp::create(b, value, place.buffer, map, operands);
}

/// Loads the lanes that are `possible`, and anything into the others. Offsets
/// in `readable` are sure to exist.
Value VectorMemory::loadPossible(const Place &place, const Sizes &offsets,
                                 const std::vector<bool> &possible,
                                 Interval readable) {
  int64_t count = std::ssize(offsets);
  Sizes needed;
  for (int64_t lane = 0; lane < count; ++lane)
    if (possible[lane])
      needed.push_back(offsets[lane]);
  auto at = [&](const Size &offset) {
    return Place{place.buffer, place.base, place.offset + offset};
  };
  if (llvm::all_equal(needed))
    return read(at(needed.front()), 1);

  std::optional<Interval> span = getSpan(needed);
  if (!span || !isWorthShuffling(span->size(), count)) {
    SmallVector<Value> elements;
    for (int64_t lane = 0; lane < count; ++lane)
      elements.push_back(
          read(at(possible[lane] ? offsets[lane] : needed.front()), 1));
    return vector::FromElementsOp::create(
        b, VectorType::get(count, elements[0].getType()), elements);
  }

  auto [least, most] = *span;
  int64_t first = isContiguous(offsets) ? 0 : least;
  auto width = static_cast<int64_t>(
      std::bit_ceil<uint64_t>(std::max(most - first + 1, count)));
  Value wide;
  if (first >= readable.least && first + width - 1 <= readable.most) {
    wide = read(at(first), width);
  } else {
    std::vector<bool> exists(width);
    for (int64_t offset : toShape(needed))
      exists[offset - first] = true;
    auto type = VectorType::get(width, getElementTypeOrSelf(place.buffer));
    wide = vector::MaskedLoadOp::create(
        b, type, place.buffer, getAddress(at(first)),
        getConstantMask(b, exists),
        arith::ConstantOp::create(b, b.getZeroAttr(type)));
  }
  Shape order;
  for (const Size &offset : offsets)
    order.push_back(
        std::clamp<int64_t>(offset.getConstantPart() - first, 0, width - 1));
  return b.createOrFold<vector::ShuffleOp>(wide, wide, order);
}

/// LLVM 22 splits a masked load that is wider than a register. If it then finds
/// a part's mask to be all false, it loads that part whole. So no part of 256
/// bits without a `possible` lane is left to it.
Value VectorMemory::loadMasked(const Place &place,
                               const std::vector<bool> &possible, Value mask,
                               Value passThrough) {
  constexpr int64_t kPartBits = 256;
  if (!llvm::is_contained(possible, true))
    return passThrough;
  auto type = cast<VectorType>(passThrough.getType());
  int64_t count = type.getNumElements(), half = count / 2;
  int64_t part = kPartBits / type.getElementTypeBitWidth();
  bool hasEmptyPart = false;
  for (int64_t first = 0; first + part <= count; first += part)
    hasEmptyPart |= std::count(possible.begin() + first,
                               possible.begin() + first + part, true) == 0;
  if (!hasEmptyPart)
    return vector::MaskedLoadOp::create(b, type, place.buffer,
                                        getAddress(place), mask, passThrough);

  auto loadHalf = [&](int64_t first) {
    auto take = [&](Value whole) {
      return b.createOrFold<vector::ShuffleOp>(
          whole, whole, llvm::to_vector(llvm::seq(first, first + half)));
    };
    Value ownMask = take(mask);
    return loadMasked(
        {place.buffer, place.base, place.offset + first},
        {possible.begin() + first, possible.begin() + first + half}, ownMask,
        take(passThrough));
  };
  Value low = loadHalf(0);
  return vector::ShuffleOp::create(b, low, loadHalf(half),
                                   llvm::to_vector(llvm::seq(count)));
}

Value VectorMemory::load(const OpenAccess &access, const Shape &point,
                         Attribute fill, Value computed) {
  Place place = locate(buffers[access.buffer], access.address, point);
  Sizes offsets = getLaneOffsets(access.address);
  Type type = getElementTypeOrSelf(place.buffer);
  auto getFill = [&]() -> Value {
    return arith::ConstantOp::create(b, fill ? cast<TypedAttr>(fill)
                                             : b.getZeroAttr(type));
  };

  // Guards may be ignored where the memory exists anyway, unless what is read
  // could become an address.
  Interval readable{0, -1};
  if (access.readable && !computed) {
    auto [least, most] =
        scope.getRange(access.address) + getShift(access.address, point);
    if (std::optional<Interval> start = getSpan({least, most}))
      readable = {-start->least, access.readable - 1 - start->most};
  }
  std::optional<Interval> span = getSpan(offsets);
  bool exists =
      span && span->least >= readable.least && span->most <= readable.most;
  Mask mask = exists && isa<FloatType>(type)
                  ? getMask(listBounds(access.bounds), point)
                  : getMask(listBounds(access.bounds, access.guards), point);
  if (mask.isEmpty())
    return getFill();
  if (computed && !isVector(computed))
    place.base = arith::AddIOp::create(b, place.base, computed);
  if (mask.isFull() && !(computed && isVector(computed)) &&
      isContiguous(offsets))
    return read(place, std::ssize(offsets));

  bool isGather = computed && isVector(computed);
  if (!isGather && (!mask.test || exists)) {
    Value value = loadPossible(place, offsets, mask.possible, readable);
    if (mask.isFull())
      return value;
    if (mask.test && !isVector(mask.test) &&
        !llvm::is_contained(mask.possible, false))
      return arith::SelectOp::create(b, mask.test, value,
                                     isVector(value) ? toVector(getFill())
                                                     : getFill());
    return arith::SelectOp::create(b, materialize(mask), toVector(value),
                                   toVector(getFill()));
  }

  // One answer for all lanes: the start of the buffer stands in for the
  // padding.
  if (!isGather && (llvm::all_equal(offsets) || isContiguous(offsets)) &&
      !isVector(mask.test) && !llvm::is_contained(mask.possible, false)) {
    Value address = arith::SelectOp::create(
        b, mask.test, getAddress(place), arith::ConstantIndexOp::create(b, 0));
    Value value = read({place.buffer, address, 0},
                       llvm::all_equal(offsets) ? 1 : std::ssize(offsets));
    return arith::SelectOp::create(
        b, mask.test, value, isVector(value) ? toVector(getFill()) : getFill());
  }
  Value passThrough = toVector(getFill());
  if (!isGather && isContiguous(offsets))
    return loadMasked(place, mask.possible, materialize(mask), passThrough);
  Value distances = getOffsetVector(offsets, b.getI32Type());
  if (isGather)
    distances = arith::AddIOp::create(
        b, distances,
        arith::IndexCastOp::create(b, distances.getType(), computed));
  // On many processors, a gather takes several times as long as its loads.
  if (mask.isFull()) {
    Value start = getAddress(place);
    auto elements = llvm::map_to_vector(
        llvm::seq(std::ssize(offsets)), [&](int64_t lane) -> Value {
          Value distance = arith::IndexCastOp::create(
              b, b.getIndexType(),
              vector::ExtractOp::create(b, distances, lane));
          return memref::LoadOp::create(
              b, place.buffer,
              Value(arith::AddIOp::create(b, start, distance)));
        });
    return vector::FromElementsOp::create(b, passThrough.getType(), elements);
  }
  return vector::GatherOp::create(b, cast<VectorType>(passThrough.getType()),
                                  place.buffer, getAddress(place), distances,
                                  materialize(mask), passThrough);
}

Value VectorMemory::loadFromRun(const OpenLinear &address, const Shape &point) {
  Sizes offsets = getLaneOffsets(address);
  assert((llvm::all_equal(offsets) || isContiguous(offsets)) &&
         "lanes lie along columns, or along the run");
  Value run = scope.rows.runs[point[scope.rows.loops.back()]];
  return read(locate(run, address, point),
              llvm::all_equal(offsets) ? 1 : std::ssize(offsets));
}

/// Stores runs of neighbouring lanes. Masked stores are slow on some
/// processors.
void VectorMemory::storePossible(const Place &place, const Sizes &offsets,
                                 const std::vector<bool> &possible,
                                 Value value) {
  for (int64_t lane = 0, count = 1; lane < std::ssize(offsets); lane += count) {
    count = 1;
    if (!possible[lane])
      continue;
    while (lane + count < std::ssize(offsets) && possible[lane + count] &&
           offsets[lane + count] == offsets[lane] + count)
      ++count;
    count = static_cast<int64_t>(std::bit_floor<uint64_t>(count));
    write({place.buffer, place.base, place.offset + offsets[lane]}, value, lane,
          count);
  }
}

/// Interleaves runs of `width` lanes from the low or high half of each group of
/// four, which is one instruction.
static Value zip(ImplicitLocOpBuilder &b, Value x, Value y, int64_t width,
                 int64_t half) {
  int64_t count = cast<VectorType>(x.getType()).getNumElements();
  Shape order;
  for (int64_t lane = 0; lane < count; ++lane) {
    int64_t slot = lane % 4;
    int64_t source =
        lane - slot + 2 * half + (width == 1 ? slot / 2 : slot % 2);
    order.push_back(source + slot / width % 2 * count);
  }
  return vector::ShuffleOp::create(b, x, y, order);
}

/// Adds the runs of 2 or 4 vectors whose matching lanes are neighbours in
/// memory.
void VectorMemory::transpose(const WaitingStore &store, ArrayRef<Value> values,
                             std::vector<LaneRange> &runs) {
  const auto &[place, offsets, possible, unused] = store;
  int64_t count = std::ssize(values);
  SmallVector<Value> zipped;
  for (int64_t half : {0, 1}) {
    Value first = zip(b, values[0], values[1], 1, half);
    if (count == 2) {
      zipped.push_back(first);
      continue;
    }
    Value second = zip(b, values[2], values[3], 1, half);
    zipped.append({zip(b, first, second, 2, 0), zip(b, first, second, 2, 1)});
  }
  for (int64_t lane = 0; lane < std::ssize(offsets); ++lane) {
    int64_t slot = lane % 4, start = slot * count;
    if (possible[lane])
      runs.push_back({{place.buffer, place.base, place.offset + offsets[lane]},
                      zipped[start / 4],
                      lane - slot + start % 4,
                      count});
  }
}

void VectorMemory::store(const OpenAccess &access, const Shape &point,
                         Value value) {
  Mask mask = getMask(listBounds(access.guards), point);
  if (mask.isEmpty())
    return;
  Sizes offsets = getLaneOffsets(access.address);
  Place place = locate(buffers[access.buffer], access.address, point);
  value = toVector(value);
  if (mask.test && isVector(mask.test) && isContiguous(offsets)) {
    vector::MaskedStoreOp::create(b, place.buffer, getAddress(place),
                                  materialize(mask), value);
  } else if (mask.test && isVector(mask.test)) {
    vector::ScatterOp::create(b, Type(), place.buffer, getAddress(place),
                              getOffsetVector(offsets, b.getI32Type()),
                              materialize(mask), value);
  } else if (!mask.test && offsets.size() >= 4 && offsets[1] != 1) {
    waiting[{place.buffer, place.base}].push_back(
        {place, offsets, mask.possible, value});
  } else {
    OpBuilder::InsertionGuard guard(b);
    if (mask.test)
      b.setInsertionPointToStart(scf::IfOp::create(b, mask.test).thenBlock());
    storePossible(place, offsets, mask.possible, value);
  }
}

void VectorMemory::flush() {
  for (auto &[start, stores] : std::exchange(waiting, {}))
    storeTogether(stores);
}

/// Takes stores whose places differ only in their offsets.
void VectorMemory::storeTogether(MutableArrayRef<WaitingStore> all) {
  llvm::sort(all, [](const WaitingStore &x, const WaitingStore &y) {
    return Size::Order()(x.place.offset, y.place.offset);
  });
  std::vector<LaneRange> runs;
  for (ArrayRef<WaitingStore> rest = all; !rest.empty();) {
    const WaitingStore &first = rest.front();
    SmallVector<Value> run;
    for (const WaitingStore &next : rest.take_front(4)) {
      if (next.place.offset != first.place.offset + std::ssize(run) ||
          next.offsets != first.offsets || next.possible != first.possible)
        break;
      run.push_back(next.value);
    }
    run.resize(std::bit_floor(run.size()));
    if (run.size() == 1) {
      storePossible(first.place, first.offsets, first.possible, first.value);
    } else if (run.size() == 2 && first.offsets[1] == 2) {
      // The two vectors fill each other's gaps.
      Sizes offsets;
      std::vector<bool> possible;
      for (auto [lane, offset] : llvm::enumerate(first.offsets)) {
        offsets.insert(offsets.end(), {offset, offset + 1});
        possible.insert(possible.end(), 2, first.possible[lane]);
      }
      storePossible(first.place, offsets, possible,
                    vector::InterleaveOp::create(b, run[0], run[1]));
    } else {
      transpose(first, run, runs);
    }
    rest = rest.drop_front(run.size());
  }
  // Planes often share a set of the cache, so each line is filled in one go.
  llvm::sort(runs, [](const LaneRange &x, const LaneRange &y) {
    return Size::Order()(x.place.offset, y.place.offset);
  });
  for (const LaneRange &run : runs)
    write(run.place, run.value, run.first, run.count);
}

void VectorMemory::prefetch(int buffer, const OpenLinear &address) {
  constexpr unsigned kSecondLevel = 2;
  affine::AffinePrefetchOp::create(
      b, buffers[buffer],
      b.getSingleDimShiftAffineMap(address.offset.getConstantPart()),
      ArrayRef<Value>(getVariablePart(address)), /*isWrite=*/false,
      kSecondLevel, /*isDataCache=*/true);
}

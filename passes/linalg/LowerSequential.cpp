//===- LowerSequential.cpp - Ops that walk along an axis, as loops --------===//
//
// Each becomes a sequential region, in which the lines along the axis run in
// parallel. See passes/support/Sequential.h.
//
//===----------------------------------------------------------------------===//

#include "passes/linalg/Lowering.h"

#include "dialects/nn/Attributes.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

using Values = SmallVector<Value>;

namespace {
/// Builds the code of one line. The result's line is a value, of which each
/// write makes a new version.
struct Line {
  /// An element of an operand. That repeats its dimensions of extent 1.
  Value read(Value operand, Value position) const {
    Values indices = place;
    for (auto [index, extent] : llvm::zip(indices, getShape(operand)))
      index = extent == 1 ? zero : index;
    indices[dim] = position;
    return tensor::ExtractOp::create(b, operand, indices);
  }
  Value get(Value own, Value position) const {
    return tensor::ExtractOp::create(b, own, within(position));
  }
  Value put(Value own, Value position, Value element) const {
    return tensor::InsertOp::create(b, element, own, within(position));
  }
  Values within(Value position) const {
    Values indices(place.size(), zero);
    indices[dim] = position;
    return indices;
  }

  /// Takes `carried` through the steps from `first` to before `end`.
  Values repeat(Value first, Value end, ValueRange carried,
                function_ref<Values(Value, ValueRange)> step) const {
    return scf::ForOp::create(
               b, first, end, b.index(1), carried,
               [&](OpBuilder &, Location, Value position, ValueRange values) {
                 scf::YieldOp::create(b, step(position, values));
               })
        .getResults();
  }
  /// The result of `change` if `condition` holds, and otherwise `kept`.
  Values when(Value condition, ValueRange kept,
              function_ref<Values()> change) const {
    return scf::IfOp::create(
               b, condition,
               [&](OpBuilder &, Location) {
                 scf::YieldOp::create(b, change());
               },
               [&](OpBuilder &, Location) { scf::YieldOp::create(b, kept); })
        .getResults();
  }
  /// The position `step` places before the last of `length`.
  Value countBack(Value length, Value step) const {
    return arith::SubIOp::create(
        b, b.createOrFold<arith::SubIOp>(length, b.index(1)), step);
  }

  TensorBuilder &b;
  int64_t dim;
  /// The indices of its first element.
  Values place;
  Value zero;
};

/// What a sequential region writes.
struct Destination {
  TensorBuilder::Sizes sizes;
  Type elementType;
  /// Null if the region writes every element before it reads that.
  Value init = {};
};
} // namespace

/// Has `body` rewrite each line of the result along `dim` that is within
/// `extents`, unless that line is empty.
static Value buildLines(TensorBuilder &b, const Destination &result,
                        int64_t dim, TensorBuilder::Sizes extents,
                        function_ref<Value(const Line &, Value)> body) {
  TensorBuilder::Sizes ones(extents.size(), b.getIndexAttr(1)), sizes = ones;
  extents[dim] = ones[dim];
  sizes[dim] = result.sizes[dim];
  auto type = RankedTensorType::get(decomposeMixedValues(result.sizes).first,
                                    result.elementType);
  auto region = scf::ExecuteRegionOp::create(b, type, /*no_inline=*/true);
  region->setDiscardableAttr(kSequentialAttr, b.getUnitAttr());
  OpBuilder::InsertionGuard restore(b);
  b.createBlock(&region.getRegion());
  Value init =
      result.init ? result.init : b.empty(result.sizes, result.elementType);
  auto lines = scf::ForallOp::create(b, extents, init, std::nullopt);
  scf::YieldOp::create(b, lines.getResults());

  b.setInsertionPoint(lines.getTerminator());
  Line line{b, dim, lines.getInductionVars(), b.index(0)};
  TensorBuilder::Sizes starts = getAsOpFoldResult(line.place);
  Value whole = lines.getRegionIterArgs()[0];
  Value own = tensor::ExtractSliceOp::create(b, whole, starts, sizes, ones);
  if (auto length = dyn_cast<Value>(sizes[dim]))
    own = line.when(buildCompare(b, Predicate::Greater, length, line.zero), own,
                    [&] { return Values{body(line, own)}; })[0];
  else
    own = body(line, own);
  b.setInsertionPointToStart(lines.getTerminator().getBody());
  tensor::ParallelInsertSliceOp::create(b, own, whole, starts, sizes, ones);
  return region.getResult(0);
}

Value relayout::lower(TensorBuilder &b, CumSumOp op) {
  int dim = getResultLayout(op).outerDim(op.getAxis());
  TensorBuilder::Sizes sizes = b.getSizes(op.getInput());
  Type type = op.getType().getElementType();
  Value length = b.materialize(sizes[dim]);
  auto accumulate = [&](const Line &line, Value own) {
    return line.repeat(
        line.zero, length, {own, b.scalar(type, 0)},
        [&](Value step, ValueRange carried) -> Values {
          Value at = op.getReverse() ? line.countBack(length, step) : step;
          Value sum = buildCombine(b, ReduceKind::Sum, carried[1],
                                   line.read(op.getInput(), at));
          return {
              line.put(carried[0], at, op.getExclusive() ? carried[1] : sum),
              sum};
        })[0];
  };
  return buildLines(b, {sizes, type}, dim, sizes, accumulate);
}

static Value applyUpdate(TensorBuilder &b, ScatterKind kind, Value element,
                         Value update) {
  if (kind == ScatterKind::Mul)
    return buildMultiply(b, element, update);
  return buildCombine(b,
                      kind == ScatterKind::Add   ? ReduceKind::Sum
                      : kind == ScatterKind::Max ? ReduceKind::Max
                                                 : ReduceKind::Min,
                      element, update);
}

Value relayout::lower(TensorBuilder &b, ScatterOp op) {
  int64_t dim = op.getAxis();
  TensorBuilder::Sizes sizes = b.getSizes(op.getInput()),
                       given = b.getSizes(op.getUpdates());
  Value extent = b.materialize(sizes[dim]), count = b.materialize(given[dim]);
  auto scatter = [&](const Line &line, Value own) {
    Value last = b.createOrFold<arith::SubIOp>(extent, b.index(1));
    return line.repeat(
        line.zero, count, own, [&](Value step, ValueRange carried) -> Values {
          Value at =
              resolveIndex(b, line.read(op.getIndices(), step), extent, last);
          Value update = line.read(op.getUpdates(), step);
          if (op.getKind() != ScatterKind::Replace)
            update =
                applyUpdate(b, op.getKind(), line.get(carried[0], at), update);
          return {line.put(carried[0], at, update)};
        })[0];
  };
  return buildLines(b, {sizes, op.getType().getElementType(), op.getInput()},
                    dim, given, scatter);
}

namespace {
/// Finds the best `k` of `n` elements in at most `n log k` steps.
///
/// The best so far are a heap, with the worst of them at its root, so most
/// elements take one comparison. The heap lies in the result's own line, where
/// it is sorted at the end.
///
/// An *entry* of the heap is an `i64` with the element's index in its low half.
/// The high half has its *key* if that fits, and a better entry is then simply
/// a smaller number. The key of a wider element is computed again when needed.
class TopSearch {
public:
  TopSearch(const Line &line, ArgTopKOp op)
      : b(line.b), line(line), input(op.getInputs().front()),
        isSmallest(op.getSmallest()),
        holdsKeys(getElementTypeOrSelf(input).getIntOrFloatBitWidth() <= 32) {}

  Value build(Value heap, Value length, Value count);

private:
  /// Comparing the children of a node takes no branch. So more of them cost
  /// little, and make the heap shallow.
  static constexpr int64_t kChildren = 4;

  struct Entry {
    Value bits;
    /// Null if the bits hold it.
    Value key;
  };

  Value select(Value condition, Value yes, Value no) {
    return yes ? arith::SelectOp::create(b, condition, yes, no) : Value();
  }
  Value constant(int64_t number) {
    return arith::ConstantIntOp::create(b, number, 64);
  }
  Value getKey(Value element);
  Value makeEntry(Value position);
  Value getIndex(Value entry) {
    return arith::AndIOp::create(b, entry, constant(UINT32_MAX));
  }
  Value getElement(Value entry) {
    return line.read(input, arith::IndexCastOp::create(b, b.getIndexType(),
                                                       getIndex(entry)));
  }
  Entry withKey(Value bits);
  Value isBetter(Entry entry, Entry other);
  Value mayBeat(Value element, Value worst);
  Value siftDown(Value heap, Value size, Value node, Value entry);

  TensorBuilder &b;
  const Line &line;
  Value input;
  bool isSmallest, holdsKeys;
};
} // namespace

/// An `i64` that is smaller for a better element.
Value TopSearch::getKey(Value element) {
  Value key = element;
  if (auto real = dyn_cast<FloatType>(element.getType())) {
    // The bits of a float's magnitude are in the order of its values.
    Type type = b.getIntegerType(real.getWidth());
    Value zero = b.scalar(type, 0), most = b.scalar(type, INFINITY);
    Value bits = arith::BitcastOp::create(b, type, element);
    Value size = arith::AndIOp::create(b, bits, most);
    Value isNegative = buildCompare(b, Predicate::Less, bits, zero);
    key = select(isNegative, arith::SubIOp::create(b, zero, size), size);
    key =
        select(buildCompare(b, Predicate::Equal, element, element), key, most);
  }
  key = buildCast(b, key, b.getI64Type());
  return isSmallest ? key : arith::XOrIOp::create(b, key, constant(-1));
}

Value TopSearch::makeEntry(Value position) {
  Value index = buildCast(b, position, b.getI64Type());
  if (!holdsKeys)
    return index;
  Value key = getKey(line.read(input, position));
  return arith::OrIOp::create(b, arith::ShLIOp::create(b, key, constant(32)),
                              index);
}

TopSearch::Entry TopSearch::withKey(Value bits) {
  return {bits, holdsKeys ? Value() : getKey(getElement(bits))};
}

Value TopSearch::isBetter(Entry entry, Entry other) {
  Value isLess = buildCompare(b, Predicate::Less, entry.bits, other.bits);
  if (holdsKeys)
    return isLess;
  Value isTie = buildCompare(b, Predicate::Equal, entry.key, other.key);
  return select(isTie, isLess,
                buildCompare(b, Predicate::Less, entry.key, other.key));
}

/// A quick test for a later element, which also passes if either is a NaN.
Value TopSearch::mayBeat(Value element, Value worst) {
  if (isSmallest)
    std::swap(element, worst);
  if (isa<FloatType>(element.getType()))
    return arith::CmpFOp::create(b, arith::CmpFPredicate::UGT, element, worst);
  return buildCompare(b, Predicate::Greater, element, worst);
}

/// Puts `entry` in the place of `node`, or below it if a child is worse.
Value TopSearch::siftDown(Value heap, Value size, Value node, Value entry) {
  Value last = b.createOrFold<arith::SubIOp>(size, b.index(1));
  Entry sifted = withKey(entry);
  auto findWorstChild = [&](OpBuilder &, Location, ValueRange state) {
    Value before = arith::MulIOp::create(b, state[1], b.index(kChildren));
    // A place and its entry. The last of the heap stands for missing children.
    SmallVector<std::pair<Value, Entry>> rivals;
    for (int64_t child = 1; child <= kChildren; ++child) {
      Value at = arith::MinSIOp::create(
          b, arith::AddIOp::create(b, before, b.index(child)), last);
      rivals.emplace_back(at, withKey(line.get(state[0], at)));
    }
    for (size_t next = 0; next + 1 < rivals.size(); next += 2) {
      auto [at, own] = rivals[next];
      auto [otherAt, other] = rivals[next + 1];
      Value isOther = isBetter(own, other);
      rivals.push_back({select(isOther, otherAt, at),
                        {select(isOther, other.bits, own.bits),
                         select(isOther, other.key, own.key)}});
    }
    auto [at, worst] = rivals.back();
    Value hasChild = buildCompare(b, Predicate::Less, before, last);
    scf::ConditionOp::create(
        b, arith::AndIOp::create(b, hasChild, isBetter(sifted, worst)),
        ValueRange{state[0], state[1], at, worst.bits});
  };
  auto moveUp = [&](OpBuilder &, Location, ValueRange state) {
    scf::YieldOp::create(
        b, ValueRange{line.put(state[0], state[1], state[3]), state[2]});
  };
  auto descent =
      scf::WhileOp::create(b,
                           TypeRange{heap.getType(), node.getType(),
                                     node.getType(), entry.getType()},
                           ValueRange{heap, node}, findWorstChild, moveUp);
  return line.put(descent.getResult(0), descent.getResult(1), entry);
}

Value TopSearch::build(Value heap, Value length, Value count) {
  Value root = line.zero;
  // The first elements become a heap, from its leaves up.
  heap = line.repeat(
      root, count, heap, [&](Value step, ValueRange carried) -> Values {
        Value node = line.countBack(count, step), entry = makeEntry(node);
        return {
            siftDown(line.put(carried[0], node, entry), count, node, entry)};
      })[0];

  // Each of the others replaces the root if it is better.
  heap = line.repeat(
      count, length, {heap, getElement(line.get(heap, root))},
      [&](Value position, ValueRange carried) {
        Value passes = mayBeat(line.read(input, position), carried[1]);
        return line.when(passes, carried, [&]() -> Values {
          Value entry = makeEntry(position), worst = line.get(carried[0], root);
          Entry fresh = withKey(entry);
          entry = select(isBetter(fresh, withKey(worst)), entry, worst);
          Value next = siftDown(carried[0], count, root, entry);
          return {next, getElement(line.get(next, root))};
        });
      })[0];

  // The root goes to the end, and the heap shrinks. While it is sifted, the
  // entry from there is still a leaf too, but is never worse than itself.
  return line.repeat(
      root, count, heap, [&](Value step, ValueRange carried) -> Values {
        Value end = line.countBack(count, step);
        Value worst = line.get(carried[0], root);
        Value size = arith::SubIOp::create(b, count, step);
        Value next =
            siftDown(carried[0], size, root, line.get(carried[0], end));
        return {line.put(next, end, getIndex(worst))};
      })[0];
}

Value relayout::lower(TensorBuilder &b, ArgTopKOp op) {
  int64_t dim = op.getAxis();
  TensorBuilder::Sizes sizes = buildResultSizes(b, op);
  Value length = b.materialize(b.getSize(op.getInputs().front(), dim)),
        count = b.materialize(sizes[dim]);
  return buildLines(b, {sizes, b.getI64Type()}, dim, sizes,
                    [&](const Line &line, Value own) {
                      return TopSearch(line, op).build(own, length, count);
                    });
}

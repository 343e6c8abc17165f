//===- FormMovement.cpp - Ops that move elements, made few ----------------===//

#include "passes/kernel/FormMovement.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::kernel;

namespace {
using Groups = SmallVector<ReassociationIndices>;

/// A pack as a pad, a split of each tiled dimension in two, and a transpose.
struct PackSteps {
  template <typename Op>
  PackSteps(Op op, Sizes unpacked) : padded(std::move(unpacked)) {
    SmallVector<int64_t> inner(op.getInnerDimsPos().size());
    for (auto [dim, extent] : llvm::enumerate(padded)) {
      order.push_back(std::ssize(split));
      groups.push_back({order.back()});
      const auto *tiled = llvm::find(op.getInnerDimsPos(), dim);
      if (tiled == op.getInnerDimsPos().end()) {
        split.push_back(extent);
        continue;
      }
      size_t index = tiled - op.getInnerDimsPos().begin();
      Size tile = op.getStaticInnerTiles()[index],
           tiles = divCeil(extent, tile);
      extent = tiles * tile;
      split.insert(split.end(), {tiles, tile});
      groups.back().push_back(inner[index] = order.back() + 1);
    }
    if (!op.getOuterDimsPerm().empty())
      applyPermutationToVector(order, op.getOuterDimsPerm());
    order.append(inner);
  }

  Sizes padded, split;
  Groups groups;
  SmallVector<int64_t> order;
};

struct MovementFormer {
  Value transpose(Value source, ArrayRef<int64_t> order);
  Value broadcast(linalg::BroadcastOp op);
  Value pack(linalg::PackOp op);
  Value unpack(linalg::UnPackOp op);
  Value splat(Value like, TypedAttr value);
  Value reshape(Value source, Value result);

  Value expand(Value source, const Groups &groups, const Sizes &shape);
  SmallVector<OpFoldResult> fold(ArrayRef<Size> list) {
    return llvm::map_to_vector(
        list, [&](const Size &size) { return symbols.fold(b, size); });
  }

  ImplicitLocOpBuilder &b;
  const FunctionSizes &sizes;
  const Symbols &symbols;
};
} // namespace

static RankedTensorType getType(Value tensor) {
  return cast<RankedTensorType>(tensor.getType());
}

Value MovementFormer::transpose(Value source, ArrayRef<int64_t> order) {
  RankedTensorType type = getType(source);
  return ReorderOp::create(b,
                           type.clone(applyPermutation(type.getShape(), order)),
                           source, order, ValueRange());
}

Value MovementFormer::broadcast(linalg::BroadcastOp op) {
  Shape axes;
  int64_t next = 0;
  SmallVector<Value> repeats;
  for (auto [axis, size] : llvm::enumerate(sizes.getShape(op.getInit()))) {
    axes.push_back(llvm::is_contained(op.getDimensions(), axis) ? -1 : next++);
    if (axes.back() == -1 && op.getInit().getType().isDynamicDim(axis))
      repeats.push_back(symbols.build(b, size));
  }
  return ReorderOp::create(b, op.getInit().getType(), op.getInput(), axes,
                           repeats);
}

Value MovementFormer::expand(Value source, const Groups &groups,
                             const Sizes &shape) {
  // A dimension must be dynamic just if one of its parts is.
  Shape joined;
  for (const ReassociationIndices &group : groups)
    joined.push_back(
        product(ArrayRef(shape).slice(group.front(), group.size())).toExtent());
  RankedTensorType type = getType(source);
  source = b.createOrFold<tensor::CastOp>(type.clone(joined), source);
  if (groups.size() == shape.size())
    return source;
  return tensor::ExpandShapeOp::create(b, type.clone(toShape(shape)), source,
                                       groups, fold(shape));
}

Value MovementFormer::pack(linalg::PackOp op) {
  Value value = op.getSource();
  Sizes shape = sizes.getShape(value), high;
  PackSteps steps(op, shape);
  if (op.getPaddingValue() && steps.padded != shape) {
    for (auto [padded, extent] : llvm::zip(steps.padded, shape))
      high.push_back(padded - extent);
    value = tensor::PadOp::create(b, Type(), value, fold(Sizes(shape.size())),
                                  fold(high), op.getPaddingValue());
  }
  return transpose(expand(value, steps.groups, steps.split), steps.order);
}

Value MovementFormer::unpack(linalg::UnPackOp op) {
  Sizes shape = sizes.getShape(op.getDest());
  PackSteps steps(op, shape);
  Value value = tensor::CollapseShapeOp::create(
      b, transpose(op.getSource(), invertPermutationVector(steps.order)),
      steps.groups);
  if (steps.padded == shape)
    return value;
  return tensor::ExtractSliceOp::create(b, value, fold(Sizes(shape.size())),
                                        fold(shape),
                                        fold(Sizes(shape.size(), 1)));
}

Value MovementFormer::splat(Value like, TypedAttr value) {
  Sizes shape = sizes.getShape(like);
  if (isStatic(toShape(shape)))
    return arith::ConstantOp::create(
        b, DenseElementsAttr::get(getType(like).clone(toShape(shape)), value));
  return tensor::SplatOp::create(b, arith::ConstantOp::create(b, value),
                                 fold(shape));
}

/// Joins and splits only the dimensions that it must, which types alone do not
/// show once extents are dynamic.
Value MovementFormer::reshape(Value source, Value result) {
  Sizes from = sizes.getShape(source), to = sizes.getShape(result);
  if (from.empty() || to.empty())
    return nullptr;
  Groups joined(1), split(1);
  Size left = 1, right = 1;
  for (int64_t i = 0, j = 0; i < std::ssize(from) || j < std::ssize(to);) {
    bool hasFrom = i < std::ssize(from), hasTo = j < std::ssize(to);
    if (hasFrom && hasTo && left == right && !joined.back().empty() &&
        !split.back().empty()) {
      joined.emplace_back();
      split.emplace_back();
      left = right = 1;
    }
    if (hasFrom &&
        (!hasTo || joined.back().empty() ||
         (!split.back().empty() && getMagnitude(left) < getMagnitude(right)))) {
      left *= from[i];
      joined.back().push_back(i++);
    } else {
      right *= to[j];
      split.back().push_back(j++);
    }
  }
  if (joined.size() < from.size())
    source = tensor::CollapseShapeOp::create(b, source, joined);
  return expand(source, split, to);
}

Value kernel::formMovement(ImplicitLocOpBuilder &b, Operation *op,
                           const FunctionSizes &sizes, const Symbols &symbols) {
  MovementFormer former{b, sizes, symbols};
  Value result = op->getResult(0);
  Type element = getElementTypeOrSelf(result);
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](tensor::EmptyOp) {
        return former.splat(result, b.getZeroAttr(element));
      })
      .Case([&](linalg::FillOp fill) {
        TypedAttr value;
        bool isSplat = matchPattern(fill.value(), m_Constant(&value)) &&
                       value.getType() == element;
        return isSplat ? former.splat(result, value) : Value();
      })
      .Case([&](linalg::TransposeOp move) {
        return former.transpose(move.getInput(), move.getPermutation());
      })
      .Case(
          [&](linalg::BroadcastOp repeat) { return former.broadcast(repeat); })
      .Case([&](linalg::PackOp pack) {
        return pack.getInnerTiles().empty() ? former.pack(pack) : Value();
      })
      .Case([&](linalg::UnPackOp unpack) {
        return unpack.getInnerTiles().empty() ? former.unpack(unpack) : Value();
      })
      .Case([&](tensor::ReshapeOp reshape) {
        return former.reshape(reshape.getSource(), result);
      })
      .Case([&](tensor::ExpandShapeOp split) {
        auto join = split.getSrc().getDefiningOp<tensor::CollapseShapeOp>();
        return join && sizes.knows(join.getSrc()) &&
                       !split.getType().hasStaticShape()
                   ? former.reshape(join.getSrc(), result)
                   : Value();
      })
      .Default(Value());
}

//===- SizeRules.cpp - The open sizes that each op gives ------------------===//
//
// Each op's `inferShape` decides the static extents, and checks them. These
// rules say what the dynamic ones are.
//
//===----------------------------------------------------------------------===//

#include "dialects/nn/SizeRules.h"

#include "dialects/nn/Attributes.h"
#include "dialects/nn/Constants.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;

Sizes nn::toLogical(const Sizes &physical, const Layout &layout,
                    const Shape &logical) {
  Sizes sizes = toSizes(logical);
  for (auto [axis, size] : llvm::enumerate(sizes))
    if (size == kDynamic)
      size = physical[layout.outerDim(static_cast<int>(axis))];
  return sizes;
}

Size nn::countPositions(const WindowAxis &axis, const Size &extent,
                        bool ceilMode) {
  int64_t overhang = axis.padAfter - axis.span() + axis.stride;
  if (!ceilMode)
    return divFloor(extent + axis.padBefore + overhang, axis.stride);
  return divCeil(extent + axis.padBefore + std::min<int64_t>(overhang, 0),
                 axis.stride);
}

namespace {
class SizeRules {
public:
  SizeRules(Operation *op, ArrayRef<Sizes> physical,
            SmallVectorImpl<Requirement> &requirements);

  Sizes infer();

private:
  void requireAtLeast(const Size &size, const Size &least, StringRef cause) {
    requirements.push_back({size, least, /*isEquality=*/false, cause});
  }
  Size unify(const Size &a, const Size &b, StringRef cause) {
    requirements.push_back({a, b, /*isEquality=*/true, cause});
    return getSimpler(a, b);
  }
  /// Lets operand `number` meet `result`, without its last `skipped` axes.
  void meet(Sizes &result, size_t number, size_t skipped = 0);
  Sizes slide(const Window &window,
              function_ref<Size(WindowAxis, size_t, Size)> getExtent);
  Sizes reshape(ArrayRef<int64_t> spec);
  Sizes slice(int64_t axis, const Size &start, const Size &extent,
              int64_t step);
  Sizes inferLogical();

  Operation *op;
  /// Logical, with the result's last in `shapes`.
  std::vector<Shape> shapes;
  std::vector<Sizes> operands;
  SmallVectorImpl<Requirement> &requirements;
};
} // namespace

/// The least extent that has all of `indices`.
static int64_t findReach(const Tensor &indices) {
  int64_t reach = 0;
  for (int64_t i : llvm::seq(indices.size())) {
    int64_t index =
        std::clamp(indices.getInteger(i), -kMaxElements, kMaxElements);
    reach = std::max(reach, index < 0 ? -index : index + 1);
  }
  return reach;
}

SizeRules::SizeRules(Operation *op, ArrayRef<Sizes> physical,
                     SmallVectorImpl<Requirement> &requirements)
    : op(op), shapes(getLogicalShapes(op)), requirements(requirements) {
  for (auto [sizes, layout, shape] :
       llvm::zip(physical, cast<LayoutOpInterface>(op).getLayouts(), shapes))
    operands.push_back(toLogical(sizes, layout, shape));
}

/// An entry of `result` is 0 until some operand has a say in it.
void SizeRules::meet(Sizes &result, size_t number, size_t skipped) {
  for (auto [merged, size, extent] : llvm::drop_begin(
           llvm::zip(llvm::reverse(result), llvm::reverse(operands[number]),
                     llvm::reverse(shapes[number])),
           skipped))
    if (extent != 1)
      merged = merged == 0
                   ? size
                   : unify(merged, size, "combines tensors element by element");
}

Sizes SizeRules::slide(const Window &window,
                       function_ref<Size(WindowAxis, size_t, Size)> getExtent) {
  Sizes result = operands[0];
  for (auto [slot, axis] : llvm::enumerate(window)) {
    Size &size = result[kFirstSpatialAxis + slot];
    size = getExtent(axis, slot, size);
    requireAtLeast(size, 1, "needs room for its window");
  }
  return result;
}

Sizes SizeRules::reshape(ArrayRef<int64_t> spec) {
  Sizes result = toSizes(spec), rest = operands[0];
  Size given = 1;
  for (auto [axis, size] : llvm::enumerate(result)) {
    if (size == 0)
      size = std::exchange(rest[axis], 1);
    else if (size != -1)
      given *= size;
  }
  if (auto unknown = llvm::find(result, -1); unknown != result.end()) {
    *unknown = divFloor(product(rest), given);
    unify(product(rest), *unknown * given, "reshapes a tensor");
  }
  return result;
}

Sizes SizeRules::slice(int64_t axis, const Size &start, const Size &extent,
                       int64_t step) {
  Sizes result = operands[0];
  requireAtLeast(start, 0, "takes a slice");
  requireAtLeast(std::exchange(result[axis], extent),
                 start + (extent - 1) * step + 1, "takes a slice");
  return result;
}

/// It may be wrong along the axes that are static in the result.
Sizes SizeRules::inferLogical() {
  Sizes result(shapes.back().size());
  if (op->hasTrait<Sized>() || isa<BroadcastOp>(op)) {
    Sizes sizes = isa<BroadcastOp>(op)
                      ? toSizes(cast<BroadcastOp>(op).getShape())
                      : computeSizes(op, operands);
    // They take the place of the operands that they came from.
    operands = {operands.front(), sizes};
    shapes.insert(shapes.erase(shapes.begin() + 1, shapes.end() - 1),
                  toShape(sizes));
  }
  if (op->hasTrait<nn::Elementwise>() || isa<DynamicBroadcastOp>(op)) {
    for (size_t number = 0; number < operands.size(); ++number)
      meet(result, number);
    return result;
  }

  const Sizes &input = operands.front(), &other = operands.back();
  return TypeSwitch<Operation *, Sizes>(op)
      .Case<ConvOp, PoolOp>([&](auto windowed) {
        auto pool = dyn_cast<PoolOp>(op);
        return slide(
            windowed.getWindow(), [&](auto axis, size_t, const Size &n) {
              return countPositions(axis, n, pool && pool.getCeilMode());
            });
      })
      .Case<ConvTransposeOp, OverlapAddOp>([&](auto windowed) {
        return slide(windowed.getWindow(),
                     [](auto axis, size_t, const Size &n) {
                       return (n - 1) * axis.stride + axis.coveredExtent(1);
                     });
      })
      .Case([&](WinogradInputOp tiles) {
        return slide(tiles.getWindow(),
                     [&](auto axis, size_t slot, const Size &n) {
                       return divCeil(countPositions(axis, n),
                                      tiles.getTile()[slot] * axis.dilation) *
                              axis.dilation;
                     });
      })
      .Case([&](WinogradOutputOp tiles) {
        return slide(tiles.getWindow(),
                     [&](auto axis, size_t slot, const Size &n) {
                       return n * tiles.getTile()[slot] - axis.padAfter;
                     });
      })
      .Case([&](MatMulOp) {
        meet(result, 0, /*skipped=*/2);
        meet(result, 1, /*skipped=*/2);
        unify(input.back(), other.end()[-2], "multiplies matrices");
        result.end()[-2] = input.end()[-2];
        result.back() = other.back();
        return result;
      })
      .Case([&](RecurrenceOp) {
        return Sizes{input[0], unify(input[1], other[0], "has one batch"), 0};
      })
      .Case([&](TransposeOp move) {
        for (auto [size, axis] : llvm::zip(result, move.getPermutation()))
          size = input[axis];
        return result;
      })
      .Case([&](ConcatOp concat) {
        result = input;
        for (const Sizes &part : llvm::drop_begin(operands))
          for (auto [axis, size, own] : llvm::enumerate(result, part))
            size = std::cmp_equal(axis, concat.getAxis())
                       ? size + own
                       : unify(size, own, "joins tensors");
        return result;
      })
      .Case([&](PadOp pad) {
        for (auto [axis, size, own] : llvm::enumerate(result, input))
          size = own + pad.getPads()[axis] + pad.getPads()[input.size() + axis];
        return result;
      })
      .Case([&](DynamicPadOp pad) {
        result = input;
        Size extent = std::exchange(result[pad.getAxis()], other[1]);
        requireAtLeast(other[0], 0, "pads a tensor");
        requireAtLeast(other[1], other[0] + extent, "pads a tensor");
        return result;
      })
      .Case([&](GatherOp gather) {
        result = input;
        if (ElementsAttr list = getConstantAttr(gather.getIndices());
            list && gather->hasAttr(kCheckedAttr))
          if (absl::StatusOr<Tensor> indices = toTensor(list); indices.ok())
            requireAtLeast(input[gather.getAxis()], findReach(*indices),
                           "takes elements by their indices");
        result[gather.getAxis()] = other[0];
        return result;
      })
      .Case([&](TakeAlongOp take) {
        shapes[0][take.getAxis()] = 1;
        meet(result, 0);
        meet(result, 1);
        return result;
      })
      .Case([&](SliceOp part) {
        return slice(part.getAxis(), part.getStart(), part.getExtent(),
                     part.getStep());
      })
      .Case([&](DynamicSliceOp part) {
        return slice(part.getAxis(), other[0], other[1], part.getStep());
      })
      .Case([&](ReshapeOp move) { return reshape(move.getShape()); })
      .Case([&](DynamicReshapeOp) {
        unify(product(input), product(other), "reshapes a tensor");
        return other;
      })
      .Case([&](IotaOp) { return Sizes{other[1]}; })
      .Default(input);
}

Sizes SizeRules::infer() {
  Sizes logical = inferLogical(),
        physical = toSizes(getShape(op->getResult(0)));
  Layout layout = getResultLayout(op);
  for (auto [axis, size, extent] : llvm::enumerate(logical, shapes.back())) {
    if (extent != kDynamic)
      continue;
    requireAtLeast(size, 1, "must give some elements");
    physical[layout.outerDim(static_cast<int>(axis))] = size;
  }
  return physical;
}

Sizes nn::inferSizes(Operation *op, ArrayRef<Sizes> operands,
                     SmallVectorImpl<Requirement> &requirements) {
  return SizeRules(op, operands, requirements).infer();
}

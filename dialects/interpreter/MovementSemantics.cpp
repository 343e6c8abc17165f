//===- MovementSemantics.cpp - Where each op moves elements ---------------===//

#include "dialects/interpreter/Semantics.h"
#include "dialects/nn/Constants.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using namespace relayout::nn::reference;

/// Fills `result` from `input`, at the index along `axis` that `source` gives.
template <typename T>
static void pick(const BasicArray<T> &input, size_t axis, BasicArray<T> &result,
                 function_ref<int64_t(int64_t)> source) {
  Shape from;
  result.generate([&](const Shape &index) {
    from = index;
    from[axis] = source(index[axis]);
    return input[from];
  });
}

/// Copies `part` into `whole`, with its first element at `corner`.
template <typename T>
static void place(const BasicArray<T> &part, ArrayRef<int64_t> corner,
                  BasicArray<T> &whole) {
  int64_t base = whole.offsetOf(corner.vec());
  forEachIndex(part.shape, [&](const Shape &index) {
    whole.data[base + whole.offsetOf(index)] = part[index];
  });
}

template <typename T>
static void transpose(TransposeOp op, const BasicArray<T> &input,
                      BasicArray<T> &result) {
  ArrayRef<int64_t> permutation = op.getPermutation();
  Shape from(permutation.size());
  result.generate([&](const Shape &index) {
    for (auto [axis, position] : llvm::zip(permutation, index))
      from[axis] = position;
    return input[from];
  });
}

template <typename T>
static void pad(const BasicArray<T> &input, ArrayRef<int64_t> corner, Type type,
                double value, BasicArray<T> &result) {
  Tensor element(*getElementType(type), {});
  element.set(0, value);
  llvm::fill(result.data, reference::read<T>(element, 0));
  place(input, corner, result);
}

template <typename T>
static int64_t getFirstSize(Operation *op, ArrayRef<BasicArray<T>> operands) {
  auto sizes = llvm::map_to_vector(
      operands, [](const BasicArray<T> &x) { return toSizes(x.shape); });
  return computeSizes(op, sizes).front().getConstantPart();
}

template <typename T>
bool reference::runMovement(Operation *op, ArrayRef<BasicArray<T>> operands,
                            BasicArray<T> &result) {
  const BasicArray<T> &input = operands[0];
  bool isHandled = true;
  TypeSwitch<Operation *>(op)
      .template Case<LayoutTransformOp, ReshapeOp, DynamicReshapeOp>(
          [&](auto) { result.data = input.data; })
      .Case([&](TransposeOp move) { transpose(move, input, result); })
      .Case([&](ShuffleOp shuffle) {
        int64_t groups = shuffle.getGroups();
        int64_t members = input.shape[shuffle.getAxis()] / groups;
        pick(input, shuffle.getAxis(), result,
             [&](int64_t i) { return i % groups * members + i / groups; });
      })
      .Case([&](SliceOp slice) {
        int64_t start = slice.getStart(), step = slice.getStep();
        pick(input, slice.getAxis(), result,
             [&](int64_t i) { return start + i * step; });
      })
      .Case([&](DynamicSliceOp slice) {
        int64_t start = getFirstSize(op, operands), step = slice.getStep();
        pick(input, slice.getAxis(), result,
             [&](int64_t i) { return start + i * step; });
      })
      .Case([&](GatherOp gather) {
        pick(input, gather.getAxis(), result, [&](int64_t i) {
          return resolveIndex(operands[1].data[i],
                              input.shape[gather.getAxis()]);
        });
      })
      .Case([&](TakeAlongOp take) {
        result.generate([&](Shape index) {
          index[take.getAxis()] = resolveIndex(operands[1].broadcastAt(index),
                                               input.shape[take.getAxis()]);
          return input.broadcastAt(index);
        });
      })
      .template Case<DynamicBroadcastOp, StretchOp>([&](auto) {
        result.generate(
            [&](const Shape &index) { return input.broadcastAt(index); });
      })
      .Case([&](IotaOp) {
        std::iota(result.data.begin(), result.data.end(),
                  static_cast<T>(getFirstSize(op, operands)));
      })
      .Case([&](ConcatOp concat) {
        Shape corner(result.shape.size());
        for (const BasicArray<T> &part : operands) {
          place(part, corner, result);
          corner[concat.getAxis()] += part.shape[concat.getAxis()];
        }
      })
      .Case([&](PadOp border) {
        pad(input, border.getPads().take_front(input.shape.size()),
            border.getType(), border.getValue(), result);
      })
      .Case([&](DynamicPadOp border) {
        Shape corner(input.shape.size());
        corner[border.getAxis()] = getFirstSize(op, operands);
        pad(input, corner, border.getType(), border.getValue(), result);
      })
      .Default([&](auto) { isHandled = false; });
  return isHandled;
}

template bool reference::runMovement(Operation *, ArrayRef<Array>, Array &);
template bool reference::runMovement(Operation *, ArrayRef<IntegerArray>,
                                     IntegerArray &);

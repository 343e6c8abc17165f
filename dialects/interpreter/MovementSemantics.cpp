//===- MovementSemantics.cpp - Where each op moves elements ---------------===//

#include "dialects/interpreter/Semantics.h"
#include "dialects/nn/Constants.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using reference::Array;
using reference::BasicArray;
using reference::IntegerArray;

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
bool reference::runMovement(Operation *op, ArrayRef<BasicArray<T>> operands,
                            BasicArray<T> &result) {
  const BasicArray<T> &input = operands[0];
  bool isHandled = true;
  TypeSwitch<Operation *>(op)
      .template Case<LayoutTransformOp, ReshapeOp>(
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
      .Case([&](GatherOp gather) {
        auto extent = static_cast<double>(input.shape[gather.getAxis()]);
        pick(input, gather.getAxis(), result, [&](int64_t i) {
          auto index = static_cast<double>(operands[1].data[i]);
          return static_cast<int64_t>(
              std::clamp(index < 0 ? index + extent : index, 0.0, extent - 1));
        });
      })
      .Case([&](ConcatOp concat) {
        Shape corner(result.shape.size());
        for (const BasicArray<T> &part : operands) {
          place(part, corner, result);
          corner[concat.getAxis()] += part.shape[concat.getAxis()];
        }
      })
      .Case([&](PadOp pad) {
        Tensor value(*getElementType(pad.getType()), {});
        value.set(0, pad.getValue());
        llvm::fill(result.data, reference::read<T>(value, 0));
        place(input, pad.getPads().take_front(input.shape.size()), result);
      })
      .Default([&](auto) { isHandled = false; });
  return isHandled;
}

template bool reference::runMovement(Operation *, ArrayRef<Array>, Array &);
template bool reference::runMovement(Operation *, ArrayRef<IntegerArray>,
                                     IntegerArray &);

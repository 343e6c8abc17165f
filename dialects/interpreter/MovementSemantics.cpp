//===- MovementSemantics.cpp - Where each op moves elements ---------------===//

#include "dialects/interpreter/Semantics.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace relayout;
using namespace relayout::nn;
using reference::Array;

/// Fills `result` from `input`, at the index along `axis` that `source` gives.
static void pick(const Array &input, size_t axis, Array &result,
                 function_ref<int64_t(int64_t)> source) {
  Shape from;
  result.generate([&](const Shape &index) {
    from = index;
    from[axis] = source(index[axis]);
    return input[from];
  });
}

/// Copies `part` into `whole`, with its first element at `corner`.
static void place(const Array &part, ArrayRef<int64_t> corner, Array &whole) {
  int64_t base = whole.offsetOf(corner.vec());
  forEachIndex(part.shape, [&](const Shape &index) {
    whole.data[base + whole.offsetOf(index)] = part[index];
  });
}

static void transpose(TransposeOp op, const Array &input, Array &result) {
  ArrayRef<int64_t> permutation = op.getPermutation();
  Shape from(permutation.size());
  result.generate([&](const Shape &index) {
    for (auto [axis, position] : llvm::zip(permutation, index))
      from[axis] = position;
    return input[from];
  });
}

bool reference::runMovement(Operation *op, ArrayRef<Array> operands,
                            Array &result) {
  const Array &input = operands[0];
  bool isHandled = true;
  TypeSwitch<Operation *>(op)
      .Case<LayoutTransformOp, ReshapeOp>(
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
          double index = operands[1].data[i];
          return static_cast<int64_t>(
              std::clamp(index < 0 ? index + extent : index, 0.0, extent - 1));
        });
      })
      .Case([&](ConcatOp concat) {
        Shape corner(result.shape.size());
        for (const Array &part : operands) {
          place(part, corner, result);
          corner[concat.getAxis()] += part.shape[concat.getAxis()];
        }
      })
      .Case([&](PadOp pad) {
        llvm::fill(result.data, pad.getValue());
        place(input, pad.getPads().take_front(input.shape.size()), result);
      })
      .Default([&](auto) { isHandled = false; });
  return isHandled;
}

"""Products, reductions and norms."""

import numpy as np

from random_onnx.builder import FLOATS, NUMBERS, SIGNED, Rounding, rule
from random_onnx.movement import add_with_list


def sum_rounding(*operands):
    """Sums of small whole numbers are exact in any order."""
    if all(np.array_equal(v.strict, np.round(v.data)) for v in operands):
        largest = np.prod([np.abs(v.data).max() for v in operands], dtype=np.float64)
        if largest * min(v.data.size for v in operands) < 2**24:
            return Rounding.ONCE
    return Rounding.OPEN


@rule("MatMul", weight=3)
def matmul(g, op):
    x = g.pick(SIGNED)
    leading = [g.choose([n, 1]) for n in x.shape[g.between(0, x.rank) : -2]]
    shape = [x.shape[-1]] if g.chance(0.15) else [*leading, x.shape[-1], g.choose([1, 2, 3, 17])]
    y = g.choose([g.weight, g.weight, g.new_input])(shape, x.dtype)
    g.add(op, [x, y], Rounding.OPEN if x.dtype in FLOATS else Rounding.EXACT)


@rule("Gemm", weight=2)
def gemm(g, op):
    x = g.pick(FLOATS, [2])
    left, right, columns = g.between(0, 1), g.between(0, 1), g.between(1, 9)
    y = g.weight([x.shape[1 - left], columns][:: 1 - 2 * right])
    bias = g.weight(g.choose([[], [columns], [x.shape[left], 1]]))
    scales = {"alpha": g.choose([1.0, 0.5]), "beta": g.choose([1.0, -2.0])}
    g.add(op, [x, y, bias], Rounding.OPEN, transA=left, transB=right, **scales)


@rule(*(f"Reduce{kind}" for kind in ["L1", "L2", "Max", "Mean", "Min", "Prod", "Sum", "SumSquare"]))
def reduce(g, op):
    picks = op in ("ReduceMax", "ReduceMin")
    x = g.pick(FLOATS if op == "ReduceL2" else NUMBERS if picks else SIGNED)
    axes = g.some_axes(x.rank)
    if op == "ReduceProd" and any(x.shape[axis] > 64 for axis in axes):
        return
    # ONNX does not say what an integer sum that overflows is, and ONNX Runtime saturates some.
    sizes = np.maximum(np.abs(x.data.astype(np.float64)), 1)
    bound = sizes.prod(tuple(axes)) if op == "ReduceProd" else (sizes**2).sum(tuple(axes))
    if x.dtype not in FLOATS and not picks and np.max(bound) >= 2**31:
        return
    options = {"rounding": Rounding.EXACT if picks else Rounding.OPEN, "keepdims": g.between(0, 1)}
    add_with_list(g, op, x, "axes", axes, 13 if op == "ReduceSum" else 18, **options)


@rule("ArgMax", weight=2)
def arg_max(g, op):
    x = g.pick(NUMBERS)
    last = {"select_last_index": g.between(0, 1)} if g.opset >= 12 else {}
    g.add(op, [x], magnifies=True, axis=g.axis(x.rank), keepdims=g.between(0, 1), **last)


@rule("Softmax", "LogSoftmax")
def softmax(g, op):
    x = g.pick(FLOATS)
    g.add(op, [x], Rounding.NEAR_ONE if op == "LogSoftmax" else Rounding.OPEN, axis=g.axis(x.rank))


@rule("BatchNormalization", weight=3)
def batch_norm(g, op):
    x = g.pick(FLOATS, range(2, 6))
    scale, shift, mean = (g.weight([x.shape[1]]) for _ in range(3))
    variance = g.constant(np.abs(g.make_data([x.shape[1]], np.float32)) + np.float32(0.5))
    g.add(op, [x, scale, shift, mean, variance], Rounding.NEAR_ONE)


@rule("InstanceNormalization", "GroupNormalization", "LayerNormalization")
def norm(g, op):
    x = g.pick(FLOATS, range(3, 6))
    shape, attributes = [x.shape[1]], {}
    if op == "LayerNormalization":
        attributes["axis"] = g.axis(x.rank)
        shape = x.shape[attributes["axis"] :]
    if op == "GroupNormalization":
        attributes["num_groups"] = g.choose([n for n in range(1, 9) if x.shape[1] % n == 0])
    # ONNX Runtime takes a variance as a difference of squares, which a large mean spoils.
    if np.abs(x.data).max() < 5:
        g.add(
            op, [x, g.weight(shape), g.weight(shape)], Rounding.NEAR_ONE, epsilon=0.1, **attributes
        )


@rule("LRN")
def local_norm(g, op):
    g.add(op, [g.pick(FLOATS, [4])], Rounding.OPEN, size=g.choose([1, 3, 5]), alpha=0.1)

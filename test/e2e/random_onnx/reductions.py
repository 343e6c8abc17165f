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


@rule("ReduceLogSum", "ReduceLogSumExp", weight=0.5)
def log_sum(g, op):
    x = g.pick(FLOATS)
    options = {"rounding": Rounding.NEAR_ONE, "keepdims": g.between(0, 1)}
    add_with_list(g, op, x, "axes", g.some_axes(x.rank), 18, **options)


@rule("CumSum")
def running_sum(g, op):
    x = g.pick(SIGNED)
    rounding = Rounding.NEAR_ONE if x.dtype in FLOATS else Rounding.EXACT
    flags = {"exclusive": g.between(0, 1), "reverse": g.between(0, 1)}
    g.add(op, [x, g.constant(g.axis(x.rank))], rounding, **flags)


@rule("TopK")
def top(g, op):
    x = g.pick(SIGNED)
    axis = g.axis(x.rank)
    count = g.between(1, x.shape[axis])
    if g.opset < 11:
        return
    options = {"axis": axis, "largest": g.between(0, 1)}
    g.add(op, [x, g.constant([count])], magnifies=True, outputs=2, **options)


@rule("Einsum")
def einsum(g, op):
    x = g.pick(FLOATS, range(1, 5))
    left = "abcd"[: x.rank]
    sizes = dict(zip(left, x.shape, strict=True)) | {"y": g.between(1, 5), "z": g.between(1, 3)}
    right = "".join(g.random.permutation([letter for letter in sizes if g.chance(0.5)]))
    kept = [letter for letter in sorted({*left, *right}) if g.chance(0.7)]
    y = g.choose([g.weight, g.new_input])([sizes[letter] for letter in right], np.float32)
    equation = f"{left},{right}->{''.join(g.random.permutation(kept))}"
    g.add(op, [x, y], Rounding.OPEN, equation=equation)


@rule("Attention")
def attention(g, op):
    x = g.pick(FLOATS, [4])
    batch, heads, rows, depth = x.shape
    if np.abs(x.data).max() > 5:
        return
    keys = [batch, g.choose([n for n in (1, heads) if heads % n == 0]), g.between(1, 9)]
    operands = [x, *(g.new_input([*keys, n], np.float32) for n in (depth, g.between(1, 5)))]
    mask = g.weight([rows, keys[2]]) if g.chance(0.4) else None
    g.add(op, [*operands, mask], Rounding.NEAR_ONE, is_causal=int(g.chance(0.3)))


@rule("LSTM", "GRU", "RNN", weight=0.7)
def recurrence(g, op):
    x = g.pick(FLOATS, [3])
    direction, hidden = g.choose(["forward", "reverse", "bidirectional"]), g.choose([1, 3, 8, 17])
    count, rows = 1 + (direction == "bidirectional"), {"LSTM": 4, "GRU": 3, "RNN": 1}[op] * hidden
    # Small weights keep the gates from saturating, where engines' approximations differ.
    weights = [
        g.constant((0.3 * g.random.normal(size=[count, *shape])).astype(np.float32))
        for shape in ([rows, x.shape[2]], [rows, hidden], [2 * rows])
    ]
    state = g.new_input([count, x.shape[1], hidden], np.float32) if g.chance(0.4) else None
    options = {"direction": direction, "hidden_size": hidden, "outputs": g.between(1, 2)}
    if op == "GRU":
        options["linear_before_reset"] = g.between(0, 1)
    if np.abs(x.data).max() < 5:
        g.add(op, [x, *weights, None, state], Rounding.NEAR_ONE, **options)


@rule("ArgMax", "ArgMin")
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


@rule("LpNormalization", "RMSNormalization")
def plain_norm(g, op):
    x = g.pick(FLOATS)
    axis = g.axis(x.rank)
    if op == "LpNormalization":
        g.add(op, [x], Rounding.OPEN, axis=axis, p=g.between(1, 2))
    else:
        g.add(op, [x, g.weight(x.shape[axis:])], Rounding.OPEN, axis=axis, epsilon=0.1)


@rule("LRN")
def local_norm(g, op):
    g.add(op, [g.pick(FLOATS, [4])], Rounding.OPEN, size=g.choose([1, 3, 5]), alpha=0.1)

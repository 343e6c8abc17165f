"""Ops that move elements, make constants or steer."""

import numpy as np
from onnx import helper, numpy_helper

from random_onnx.builder import NUMBERS, SIGNED, Rounding, declare, rule


def add_with_list(g, op, x, name, values, since, **options):
    """Passes a list as an attribute, or from opset `since` on as an input."""
    if g.opset >= since:
        return g.add(op, [x, g.constant(values)], **options)
    return g.add(op, [x], **{name: values}, **options)


@rule("Transpose", weight=2)
def transpose(g, op):
    x = g.pick()
    g.add(op, [x], perm=g.random.permutation(x.rank).tolist())


@rule("Reshape", weight=2)
def reshape(g, op):
    x = g.pick()
    if g.opset >= 15 and g.chance(0.3):
        # As exporters do it, with a piece of the shape that may be empty.
        axis = g.between(0, x.rank)
        head, tail, size, whole = (g.new_name("shape") for _ in range(4))
        nodes = [
            helper.make_node("Shape", [x.name], [head], end=axis),
            helper.make_node("Shape", [x.name], [tail], start=axis),
            helper.make_node("ReduceProd", [tail], [size]),
            helper.make_node("Concat", [head, size], [whole], axis=0),
            helper.make_node(op, [x.name, whole], [g.new_name(op)]),
        ]
        g.add_nodes(nodes, [x])
        return
    shape = [int(n) for n in g.random.permutation(x.shape)[: g.between(0, x.rank)]]
    shape.insert(g.between(0, len(shape)), -1)
    g.add(op, [x, g.constant(shape)])


@rule("Flatten")
def flatten(g, op):
    x = g.pick()
    g.add(op, [x], axis=g.axis(x.rank))


@rule("Squeeze", "Unsqueeze")
def squeeze(g, op):
    x = g.pick()
    add_with_list(g, op, x, "axes", [g.axis(x.rank)], since=13)


@rule("Concat", weight=2)
def concat(g, op):
    x = g.pick()
    axis = g.axis(x.rank)
    parts = [x]
    for _ in range(g.between(1, 2)):
        shape = list(x.shape)
        shape[axis] = g.between(1, 3)
        other = g.choose([g.weight, g.new_input])(shape, x.dtype) if g.chance(0.7) else x
        parts.insert(g.between(0, len(parts)), other)
    g.add(op, parts, axis=axis)


@rule("Split")
def split(g, op):
    x = g.pick()
    axis = g.axis(x.rank)
    first = g.between(1, x.shape[axis])
    add_with_list(g, op, x, "split", [first, x.shape[axis] - first], 13, axis=axis, outputs=2)


@rule("Slice", weight=2)
def slice_axes(g, op):
    x = g.pick()
    axes = g.some_axes(x.rank)[:2]
    steps = [g.choose([1, 1, 2, -1, -2]) if g.opset >= 10 else 1 for _ in axes]
    starts = [g.between(-4, 3) for _ in axes]
    ends = [g.choose([-1, 2, 2**62 * step // 2]) for step in steps]
    if g.opset >= 10:
        g.add(op, [x, *map(g.constant, (starts, ends, axes, steps))])
    else:
        g.add(op, [x], starts=starts, ends=ends, axes=axes)


@rule("Pad", weight=2)
def pad(g, op):
    x = g.pick()
    mode = g.choose(["constant", "constant", "reflect", "edge", "wrap"][: 4 + (g.opset >= 19)])
    least = -1 if mode == "constant" else 0
    pads = [g.between(least, min(n - 1, 2) if mode == "reflect" else 2) for n in x.shape * 2]
    pads = [amount * g.chance(0.5) for amount in pads]
    if any(n + min(pads[i], 0) + min(pads[i + x.rank], 0) < 1 for i, n in enumerate(x.shape)):
        return
    if g.opset < 11:
        g.add(op, [x], mode=mode, pads=pads, value=g.choose([0.0, 1.5]))
    else:
        value = g.choose([g.weight, g.weight, g.new_input])([], x.dtype)
        g.add(op, [x, g.constant(pads), value if g.chance(0.7) else None], mode=mode)


@rule("Expand", "Tile")
def repeat(g, op):
    x = g.pick()
    counts = [g.between(1, 2) if op == "Tile" or n == 1 else 1 for n in x.shape]
    g.add(op, [x, g.constant(counts if op == "Tile" else [2, *counts][g.between(0, 1) :])])


@rule("DepthToSpace", "SpaceToDepth")
def blocks(g, op):
    n, c, h, w = (g.between(1, 3) for _ in range(4))
    shape = [n, 4 * c, h, w] if op == "DepthToSpace" else [n, c, 2 * h, 2 * w]
    mode = {"mode": g.choose(["DCR", "CRD"])} if op == "DepthToSpace" and g.opset >= 11 else {}
    g.add(op, [g.new_input(shape, g.choose(NUMBERS))], blocksize=2, **mode)


@rule("Gather", weight=2)
def gather(g, op):
    x = g.pick()
    axis = g.axis(x.rank)
    least = -x.shape[axis] if g.opset >= 11 else 0
    shape = [g.between(1, 3) for _ in range(g.between(0, 2))]
    dtype = g.choose([np.int32, np.int64])
    indices = g.constant(np.asarray(g.random.integers(least, x.shape[axis], shape, dtype)))
    if g.chance(0.4):
        indices.is_constant = False
        g.inputs.append(g.weights.pop())
    g.add(op, [x, indices], axis=axis)


REDUCTIONS = ["none", "add", "mul", "max", "min"]


@rule("GatherElements", "Scatter", "ScatterElements")
def index_elements(g, op):
    x = g.pick(SIGNED)
    axis = g.axis(x.rank)
    # Each line has different indices, as ONNX does not order the updates of one element.
    order = np.argsort(g.random.random(x.shape), axis)
    chosen = order[tuple(slice(g.between(1, n)) for n in x.shape)]
    indices = g.constant(chosen - x.shape[axis] * (g.random.random(chosen.shape) < 0.3))
    if g.chance(0.5):
        indices.is_constant = False
        g.inputs.append(g.weights.pop())
    if op == "GatherElements":
        g.add(op, [x, indices], axis=axis)
        return
    kinds = {"reduction": g.choose(REDUCTIONS)} if g.opset >= 18 else {}
    g.add(op, [x, indices, g.new_input(chosen.shape, x.dtype)], Rounding.ONCE, axis=axis, **kinds)


@rule("Trilu")
def triangle(g, op):
    x = g.pick(SIGNED, range(2, 7))
    g.add(op, [x, g.constant(g.between(-2, 2)) if g.chance(0.7) else None], upper=g.between(0, 1))


@rule("GatherND", "ScatterND")
def index_tuples(g, op):
    x = g.pick(SIGNED)
    indexed = x.shape[: g.between(1, x.rank)]
    rows = g.random.permutation(int(np.prod(indexed)))[:3]
    indices = g.constant(np.stack(np.unravel_index(rows, indexed), -1))
    if g.chance(0.4):
        indices.is_constant = False
        g.inputs.append(g.weights.pop())
    if op == "GatherND":
        g.add(op, [x, indices])
        return
    updates = g.new_input([len(rows), *x.shape[len(indexed) :]], x.dtype)
    kinds = {"reduction": g.choose(REDUCTIONS)} if g.opset >= 18 else {}
    g.add(op, [x, indices, updates], Rounding.ONCE, **kinds)


@rule("Shape", "Size", weight=0.3)
def measure(g, op):
    g.add(op, [g.pick()])


@rule("Constant", "ConstantOfShape", weight=0.3)
def constant(g, op):
    value = numpy_helper.from_array(g.make_data([1], g.choose(SIGNED)))
    g.add(op, [g.constant([2, 3])] if op == "ConstantOfShape" else [], value=value)


@rule("Range", weight=0.3)
def count(g, op):
    dtype = g.choose(SIGNED)
    start, step = g.between(-5, 5), g.choose([1, 3, -2])
    g.add(op, [g.constant(n, dtype) for n in (start, start + 7 * np.sign(step).item(), step)])


@rule("If", "Loop", weight=0.5)
def steer(g, op):
    x = g.pick(SIGNED)
    x = x if not x.is_constant else g.add("Identity", [x])
    index, going, carried, inner, other, result = (g.new_name("inner") for _ in range(6))

    def body(step, operands, output, inputs=(), outputs=()):
        node = helper.make_node(step, operands, [output])
        return helper.make_graph([node], output, inputs, [*outputs, declare(output, x.data)])

    # The graph's outputs are what no node reads, and an If reads only through its bodies.
    copy = helper.make_node("Identity", [x.name], [carried])
    if op == "If":
        steering = [g.constant(np.bool_(g.chance(0.5)))]
        branches = {"then_branch": body("Neg", [carried], inner)}
        branches["else_branch"] = body("Abs", [carried], other)
        node = helper.make_node(op, [steering[0].name], [result], **branches)
    else:
        steering = [g.constant(g.between(1, 3)), g.constant(np.True_)]
        scalars = [declare(index, steering[0].data), declare(going, steering[1].data)]
        step = body("Add", [other] * 2, inner, [*scalars, declare(other, x.data)], scalars[1:])
        node = helper.make_node(op, [*(v.name for v in steering), carried], [result], body=step)
    g.add_nodes([copy, node], [x, *steering])


@rule("SequenceAt", "ConcatFromSequence", weight=0.5)
def sequence(g, op):
    x, position = g.pick(SIGNED), g.constant(g.between(-2, 1))
    y = g.new_input(x.shape, x.dtype)
    first, both, result = (g.new_name("sequence") for _ in range(3))
    nodes = [helper.make_node("SequenceConstruct", [x.name], [first])]
    if g.chance(0.5):
        empty, element = g.new_name("sequence"), helper.np_dtype_to_tensor_dtype(x.data.dtype)
        nodes = [
            helper.make_node("SequenceEmpty", [], [empty], dtype=element),
            helper.make_node("SequenceInsert", [empty, x.name], [first]),
        ]
    nodes.append(helper.make_node("SequenceInsert", [first, y.name], [both]))
    if op == "SequenceAt":
        nodes.append(helper.make_node(op, [both, position.name], [result]))
    else:
        attributes = {"axis": g.axis(x.rank), "new_axis": g.between(0, 1)}
        nodes.append(helper.make_node(op, [both], [result], **attributes))
    g.add_nodes(nodes, [x, y, position])

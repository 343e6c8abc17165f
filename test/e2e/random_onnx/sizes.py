"""Sizes that are computed from those of a tensor, as exporters write them."""

import numpy as np
from onnx import TensorProto, helper

from random_onnx.builder import FLOATS, SIGNED, Rounding, rule


class Formula:
    """Nodes that compute on lists of one element, and that the graph takes all at once."""

    def __init__(self, g, x):
        self.g, self.x, self.nodes, self.operands = g, x, [], [x]
        self.shape = self.add("Shape", x.name)

    def add(self, op, *inputs, **attributes):
        name = self.g.new_name("size")
        self.nodes.append(helper.make_node(op, inputs, [name], **attributes))
        return name

    def constant(self, values, dtype=np.int64):
        self.operands.append(self.g.constant(np.asarray(values, dtype)))
        return self.operands[-1].name

    def number(self, least, most):
        return self.constant([self.g.between(least, most)])

    def extent(self):
        return self.add("Gather", self.shape, self.number(0, self.x.rank - 1))

    def real(self):
        g, real = self.g, self.add("Cast", self.extent(), to=TensorProto.FLOAT)
        if g.chance(0.3):
            side = self.add(
                g.choose(["ReduceMin", "ReduceMax"]),
                self.add("Cast", self.shape, to=TensorProto.FLOAT),
            )
            return self.add("Mul", real, self.add("Div", self.constant([3], np.float32), side))
        factor = self.constant([g.choose([0.7, 1.3, 0.5, -0.3, 1 / 3])], np.float32)
        return self.add(g.choose(["Mul", "Mul", "Div", "Sub"]), real, factor)

    def size(self, depth=2):
        """An integer of either sign."""
        g = self.g
        op = g.choose(["Min", "Max", "Sub", "Add", "Neg", "Abs", "Div", "Mod", "Where", "Cast"])
        if depth == 0 or g.chance(0.15):
            return self.extent() if g.chance(0.7) else self.number(-3, 5)
        if op == "Cast":
            real = self.add(g.choose(["Floor", "Ceil", "Identity"]), self.real())
            return self.add(op, real, to=TensorProto.INT64)
        a = self.size(depth - 1)
        if op in ("Neg", "Abs"):
            return self.add(op, a)
        if op in ("Div", "Mod"):
            return self.add(op, a, self.constant([g.choose([2, 3, 4, -2])]))
        b = self.size(depth - 1)
        if op == "Where":
            return self.add(op, self.add(g.choose(["Less", "Equal"]), a, b), a, self.extent())
        return self.add(op, a, b)

    def count(self, least=0):
        return self.add("Max", self.size(), self.constant([least]))

    def place(self, element, index, others):
        """The list `others`, with `element` at `index`."""
        parts = self.constant(others[:index]), element, self.constant(others[index + 1 :])
        return self.add("Concat", *parts, axis=0)

    def finish(self, op, *inputs, rounding=Rounding.EXACT, **attributes):
        self.add(op, *inputs, **attributes)
        self.g.add_nodes(self.nodes, self.operands, rounding)


@rule("SliceBySizes", weight=2)
def slice_by_sizes(g, _):
    f = Formula(g, g.pick())
    axis, step = f.number(0, f.x.rank - 1), f.constant([g.choose([1, 1, 1, 2, -1])])
    f.finish("Slice", f.x.name, f.size(1), f.size(), axis, step)


@rule("PadBySizes")
def pad_by_sizes(g, _):
    f = Formula(g, g.pick(SIGNED))
    place = g.between(0, 2 * f.x.rank - 1)
    f.finish("Pad", f.x.name, f.place(f.size(), place, [0] * 2 * f.x.rank))


@rule("RangeBySizes")
def range_by_sizes(g, _):
    f = Formula(g, g.pick())
    bounds = [f.add("Reshape", f.size(depth), f.constant([])) for depth in (1, 2)]
    f.finish("Range", *bounds, f.constant(g.choose([1, 2, -1])))


@rule("RepeatBySizes")
def repeat_by_sizes(g, _):
    f = Formula(g, g.pick())
    counts = f.place(f.count(), g.between(0, f.x.rank - 1), [1] * f.x.rank)
    f.finish(g.choose(["Tile", "Expand"]), f.x.name, counts)


@rule("ResizeBySizes")
def resize_by_sizes(g, _):
    f = Formula(g, g.pick(FLOATS, range(4, 5)))
    sizes = f.add("Slice", f.shape, f.constant([0]), f.constant([3]))
    sizes = f.add("Concat", sizes, f.count(least=1), axis=0)
    f.finish("Resize", f.x.name, "", "", sizes, mode="linear", rounding=Rounding.OPEN)

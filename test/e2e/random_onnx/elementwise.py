"""Arithmetic, activations, logic and casts."""

import numpy as np
from onnx import helper

from random_onnx.builder import (
    ANY,
    BOOLS,
    FLOATS,
    INTEGERS,
    NUMBERS,
    SIGNED,
    Rounding,
    UnfitError,
    rule,
)


def require(condition):
    if not condition:
        raise UnfitError("ONNX leaves the result undefined")


@rule("Abs", "Neg", "Relu", weight=2)
def exact_unary(g, op):
    g.add(op, [g.pick(SIGNED)])


@rule("Floor", "Ceil", "Round", "Sign", weight=1.5)
def rounding(g, op):
    g.add(op, [g.pick(SIGNED if op == "Sign" else FLOATS)], magnifies=True)


@rule("IsNaN", "IsInf", weight=0.5)
def special(g, op):
    """Of a quotient that may be 0 / 0 or 1 / 0, as no value of a graph is either."""
    x = g.pick(FLOATS)
    y, quotient = g.partner(x), g.new_name("quotient")
    sides = {"detect_negative": g.between(0, 1), "detect_positive": g.between(0, 1)}
    nodes = [
        helper.make_node("Div", [x.name, y.name], [quotient]),
        helper.make_node(op, [quotient], [g.new_name(op)], **(sides if op == "IsInf" else {})),
    ]
    g.add_nodes(nodes, [x, y], magnifies=True)


@rule("ThresholdedRelu")
def threshold(g, op):
    g.add(op, [g.pick(FLOATS)], magnifies=True, alpha=g.choose([0.0, 0.5, 1.0]))


@rule("Sqrt", "Reciprocal", "Log", weight=2)
def steep(g, op):
    g.add(op, [g.pick(FLOATS)], Rounding.OPEN if op == "Log" else Rounding.ONCE, magnifies=True)


@rule("Atan", "Softsign")
@rule("Cos", "Erf", "Exp", "Gelu", "HardSwish", "Mish", "Sigmoid", "Sin", "Softplus", "Tanh")
def curve(g, op):
    attributes = {"approximate": g.choose(["none", "tanh"])} if op == "Gelu" else {}
    g.add(op, [g.pick(FLOATS)], Rounding.NEAR_ONE, **attributes)


@rule("Celu", "Elu", "HardSigmoid", "LeakyRelu", "Selu", "Swish")
def curve_with_slope(g, op):
    g.add(op, [g.pick(FLOATS)], Rounding.NEAR_ONE, alpha=g.choose([0.1, 0.5, 1.5]))


@rule("Add", "Sub", "Mul", weight=6)
def arithmetic(g, op):
    x = g.pick(NUMBERS)
    g.add(op, [x, g.partner(x)][:: g.choose([1, 1, -1])], Rounding.ONCE)


@rule("Div", "Mod", weight=4)
def quotient(g, op):
    x = g.pick(NUMBERS if op == "Div" else INTEGERS)
    y = g.partner(x)
    if x.dtype in FLOATS and g.chance(0.5):
        y = g.constant(np.float32(g.choose([7, 41, 49, 255])))
    if x.dtype in INTEGERS:
        require(np.all(y.data != 0) and not np.any(np.isin(y.data, -1) & (x.data < -100)))
    # ONNX Runtime takes C's remainder of int64 through doubles.
    attributes = {"fmod": int(x.dtype != np.int64 and g.chance(0.5))} if op == "Mod" else {}
    result = g.add(op, [x, y], Rounding.ONCE, **attributes)
    if x.dtype in FLOATS and g.chance(0.5):
        g.add(g.choose(["Floor", "Ceil"]), [result], magnifies=True)


@rule("Mul and Add", weight=3)
def scale_and_shift(g, _):
    x = g.pick(FLOATS)
    x = g.add("Mul", [x, g.constant(np.float32(g.choose([0.1, 1 / 7, 1 / 41])))], Rounding.ONCE)
    x = g.add("Add", [x, g.constant(np.float32(g.choose([-1, -3, 0.5])))], Rounding.ONCE)
    g.add(g.choose(["Floor", "Ceil"]), [x], magnifies=True)


@rule("Pow", weight=2)
def power(g, op):
    x = g.pick(SIGNED)
    if x.dtype in FLOATS:
        y = g.constant(np.float32(g.choose([2, 3, 0.5, -1, -2, 1.5, 0, 1])))
    else:
        y = g.constant(g.choose([2, 3, 5, 0, 1, 9]), g.choose([np.int32, np.int64]))
    y = g.partner(x) if g.chance(0.4) else y
    if x.dtype in INTEGERS:
        # ONNX Runtime takes these through doubles.
        require(np.all(np.abs(x.data.astype(np.float64) ** y.data) < 2**31))
    g.add(op, [x, y], Rounding.OPEN)


@rule("Max", "Min", "Sum", "Mean")
def variadic(g, op):
    is_exact = op in ("Max", "Min")
    x = g.pick(NUMBERS if is_exact else FLOATS)
    others = [g.partner(x) for _ in range(g.between(0, 2))]
    g.add(op, [x, *others], Rounding.EXACT if is_exact else Rounding.OPEN)


@rule("PRelu")
def prelu(g, op):
    x = g.pick(SIGNED)
    g.add(op, [x, g.partner(x)], Rounding.ONCE)


@rule("Clip")
def clip(g, op):
    x = g.pick(NUMBERS)
    bounds = np.sort(g.make_data([2], x.dtype))
    if g.opset < 11:
        g.add(op, [x], min=float(bounds[0]), max=float(bounds[1]))
    else:
        g.add(op, [x, *(g.constant(bound) if g.chance(0.8) else None for bound in bounds)])


@rule("Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual")
def comparison(g, op):
    x = g.pick(NUMBERS)
    y = g.constant(x.dtype(g.choose([0, 1]))) if g.chance(0.5) else g.partner(x)
    g.add(op, [x, y], magnifies=True)


@rule("And", "Or", "Xor", "Not")
def logic(g, op):
    x = g.pick(BOOLS)
    g.add(op, [x] if op == "Not" else [x, g.partner(x)])


@rule("Where", weight=2)
def where(g, op):
    x = g.pick(NUMBERS)
    g.add(op, [g.partner(x, np.bool_), x, g.partner(x)])


@rule("Cast", "CastLike", weight=2)
def cast(g, op):
    x, to = g.pick(), g.choose(ANY)
    if x.dtype in FLOATS and to in INTEGERS:
        require(np.all((x.data > np.iinfo(to).min - 1) & (x.data < np.iinfo(to).max)))
    if op == "Cast":
        g.add(op, [x], magnifies=to not in FLOATS, to=helper.np_dtype_to_tensor_dtype(np.dtype(to)))
    else:
        g.add(op, [x, g.weight([], to)], magnifies=to not in FLOATS)


@rule("Identity", "Dropout", weight=0.5)
def identity(g, op):
    g.add(op, [g.pick()])

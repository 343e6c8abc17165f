"""Bytes with scales and zero points, and floats of 16 bits.

ONNX Runtime's integer kernels saturate on some processors. So with them, weights that have a sign
keep to 7 bits, and only the form that dequantizes has all 8.
"""

import numpy as np
from onnx import TensorProto

from random_onnx.builder import FLOATS, Rounding, rule
from random_onnx.windows import IMAGE_RANKS, fits, make_window

BYTES = (np.uint8, np.int8)


def make_bytes(g, shape, dtype, bits=8):
    least = -(2 ** (bits - 1)) if dtype == np.int8 else 0
    return g.constant(np.asarray(g.random.integers(least, least + 2**bits, shape), dtype))


def make_steps(g, dtype, size, shape=()):
    """A scale near `size`, and a zero point."""
    scale = g.constant(np.asarray(size * g.random.uniform(1, 2, shape), np.float32))
    return scale, make_bytes(g, shape, dtype, g.choose([1, 7])) if g.chance(0.6) else g.constant(
        np.zeros(shape, dtype)
    )


def quantize(g, x, dtype):
    steps = make_steps(g, dtype, max(np.abs(x.data).max(), 0.01) / 200)
    return g.add("QuantizeLinear", [x, *steps], Rounding.EXACT), *steps


def make_kernel(g, x, op):
    """The shape of a kernel for `x`, the axis of its outputs, and the op's attributes."""
    if "MatMul" in op:
        return [x.shape[-1], g.choose([1, 5, 16])], 1, {}
    channels, sizes = x.shape[1], [g.between(1, 3) for _ in x.shape[2:]]
    groups = g.choose([n for n in (1, 1, 2, 3, channels) if channels % n == 0])
    outputs, window = g.choose([1, 2, 4, 8]), make_window(g, sizes)
    if op == "ConvTranspose":
        window["strides"] = [min(pair) for pair in zip(window["strides"], sizes, strict=True)]
        return [channels, outputs, *sizes], 1, window | {"group": groups}
    if not fits(x, window):
        sizes, window = [1] * len(sizes), {}
    return [groups * outputs, channels // groups, *sizes], 0, window | {"group": groups}


def pick_image(g):
    if g.chance(0.5):
        return g.pick(FLOATS, IMAGE_RANKS)
    return g.new_input([1, g.choose([4, 8, 16, 24]), g.between(2, 7), g.between(2, 9)], np.float32)


@rule("QuantizeLinear", "DequantizeLinear", weight=2)
def dequantized_layer(g, _):
    op = g.choose(["Conv", "Conv", "ConvTranspose", "MatMul"])
    x = g.add("DequantizeLinear", quantize(g, pick_image(g), g.choose(BYTES)), Rounding.ONCE)
    shape, axis, attributes = make_kernel(g, x, op)
    dtype, each = g.choose(BYTES), {"axis": axis} if g.opset >= 13 and g.chance(0.7) else {}
    steps = make_steps(g, dtype, 0.01, [shape[axis]] if each else ())
    kernel = g.add("DequantizeLinear", [make_bytes(g, shape, dtype), *steps], Rounding.ONCE, **each)
    y = g.add(op, [x, kernel], Rounding.OPEN, **attributes)
    if g.chance(0.5):
        g.add("DequantizeLinear", quantize(g, y, g.choose(BYTES)), Rounding.ONCE)


@rule("ConvInteger", "MatMulInteger", "QLinearConv", "QLinearMatMul")
def integer_layer(g, op):
    real = pick_image(g)
    x, scale, zero = quantize(g, real, np.uint8)
    shape, _, attributes = make_kernel(g, x, op)
    dtype = g.choose(BYTES)
    kernel, (step, middle) = make_bytes(g, shape, dtype, 7), make_steps(g, dtype, 0.01)
    if op.endswith("Integer"):
        g.add(op, [x, kernel, zero, middle], **attributes)
        return
    # With powers of two, every product is exact, and so is every tie.
    scale, step, last = (g.constant(np.float32(2.0**power)) for power in (-4, -6, -1))
    result = [last, make_bytes(g, (), np.uint8)]
    g.add(op, [x, scale, zero, kernel, step, middle, *result], **attributes)


@rule("DynamicQuantizeLinear")
def dynamic_quantize(g, op):
    g.add(op, [g.pick(FLOATS)], Rounding.ONCE, outputs=3)


@rule("Conv with 16-bit weights")
def half_weights(g, _):
    x = pick_image(g)
    shape, _, attributes = make_kernel(g, x, "Conv")
    half = g.constant(g.make_data(shape, np.float32).astype(np.float16))
    g.add("Conv", [x, g.add("Cast", [half], to=TensorProto.FLOAT)], Rounding.OPEN, **attributes)

"""Blocks of real networks, at sizes for which Winograd's algorithm and tiles are chosen by cost."""

import numpy as np

from random_onnx.builder import Rounding, rule


def convolve(g, x, outputs, size, groups=1, has_bias=False):
    shape = [outputs, x.shape[1] // groups, size, size]
    kernel = g.random.normal(size=shape) / np.sqrt(np.prod(shape[1:]))
    bias = g.weight([outputs]) if has_bias else None
    operands = [x, g.constant(kernel.astype(np.float32)), bias]
    return g.add("Conv", operands, Rounding.OPEN, group=groups, pads=[size // 2] * 4)


@rule("Block of a large image", weight=1.5)
def large_block(g, _):
    channels, side = g.choose([(16, 64), (32, 48)])
    shape = [1, channels, side + g.between(0, 9), side + g.between(0, 9)]
    with g.allowing_large_values():
        x = g.given(g.random.normal(size=shape).astype(np.float32))
        if g.chance(0.6):
            y = g.add("Relu", [convolve(g, x, channels, 3, has_bias=g.chance(0.7))])
        else:
            y = g.add("Relu", [convolve(g, x, 2 * channels, 1, has_bias=True)])
            y = convolve(g, convolve(g, y, 2 * channels, 3, groups=2 * channels), channels, 1)
        if g.chance(0.5):
            y = g.add("Add", [x, y], Rounding.ONCE)
        if g.chance(0.5):
            g.add("MaxPool", [y], kernel_shape=[2, 2], strides=[2, 2])
        elif g.chance(0.5):
            g.add("Softmax", [y], Rounding.OPEN, axis=g.choose([1, 3]))


def sum_channels(g, op, x):
    if g.opset >= (13 if op == "ReduceSum" else 18):
        return g.add(op, [x, g.constant([1])], Rounding.OPEN)
    return g.add(op, [x], Rounding.OPEN, axes=[1])


@rule("Norm of a blank region", weight=4)
def blank_norm(g, _):
    """The convolutions keep the region exactly zero, so the norm has one right answer there."""
    channels = g.choose([16, 24, 32])
    data = g.random.normal(size=[1, channels, g.between(16, 28), g.between(16, 28)])
    edge = g.between(3, 9)
    data[g.choose([np.s_[..., edge:], np.s_[..., :-edge, :], np.s_[..., edge:, edge:]])] = 0
    x = convolve(g, g.given((g.choose([1, 1, 30]) * data).astype(np.float32)), channels, 3)
    if g.chance(0.3):
        x = convolve(g, g.add("Relu", [x]), channels, 1)
    epsilon = g.choose([1e-12, 1e-12, 1e-6, 1e-5])
    least = g.constant(np.float32(epsilon))
    op = g.choose(["L1", "L2", "SumSquare", "LpNormalization", "Layer", "RMS"])
    if op == "LpNormalization":
        g.add(op, [x], Rounding.OPEN, axis=1)
    elif op in ("Layer", "RMS"):
        operands = [g.add("Transpose", [x], perm=[0, 2, 3, 1]), g.weight([channels])]
        g.add(f"{op}Normalization", operands, Rounding.OPEN, epsilon=epsilon)
    elif op == "SumSquare":
        energy = g.add("Add", [sum_channels(g, "ReduceSumSquare", x), least], Rounding.ONCE)
        g.add("Log", [energy], Rounding.OPEN)
    else:
        g.add("Div", [x, g.add("Max", [sum_channels(g, f"Reduce{op}", x), least])], Rounding.ONCE)

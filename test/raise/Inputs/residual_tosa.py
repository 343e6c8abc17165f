"""Prints a residual network in TOSA, with seeded weights."""

import itertools

import numpy as np

random = np.random.default_rng(0)
numbers = itertools.count()
Value = tuple[str, tuple[int, ...]]


def tensor(shape: tuple[int, ...]) -> str:
    return f"tensor<{'x'.join(map(str, shape))}xf32>"


def op(name: str, operands: list[Value], attributes: str, shape: tuple[int, ...]) -> Value:
    result = f"%{next(numbers)}"
    names, types = ", ".join(v[0] for v in operands), ", ".join(tensor(v[1]) for v in operands)
    print(f'  {result} = "tosa.{name}"({names}) {{{attributes}}} : ({types}) -> {tensor(shape)}')
    return result, shape


def constant(*shape: int, scale: float = 0.2) -> Value:
    values = (scale * random.normal(size=shape)).astype(np.float32)
    return op("const", [], f'values = dense<"0x{values.tobytes().hex()}"> : {tensor(shape)}', shape)


def conv(x: Value, channels: int, size: int, depthwise: bool = False) -> Value:
    shape = (size, size, channels, 1) if depthwise else (channels, size, size, x[1][3])
    zero = constant(1, scale=0)
    attributes = (
        f"pad = array<i64: {', '.join([str(size // 2)] * 4)}>, stride = array<i64: 1, 1>, "
        "dilation = array<i64: 1, 1>, acc_type = f32"
    )
    operands = [x, constant(*shape), constant(channels), zero, zero]
    name = "depthwise_conv2d" if depthwise else "conv2d"
    return op(name, operands, attributes, (*x[1][:3], channels))


def relu(x: Value) -> Value:
    return op("clamp", [x], "min_val = 0.0 : f32, max_val = 3.4028234e38 : f32", x[1])


print("func.func @main(%x: tensor<1x16x16x3xf32>) -> tensor<1x8x8x32xf32> {")
x = relu(conv(("%x", (1, 16, 16, 3)), 16, 3))
window = "kernel = array<i64: 3, 3>, stride = array<i64: 2, 2>, pad = array<i64: 1, 0, 1, 0>"
x = op("max_pool2d", [x], window, (1, 8, 8, 16))
x = relu(op("add", [conv(relu(conv(x, 16, 3)), 16, 3), x], "", x[1]))
branch = conv(relu(conv(x, 16, 3, depthwise=True)), 32, 1)
x = relu(op("add", [branch, conv(x, 32, 1)], "", branch[1]))
print(f"  return {x[0]} : {tensor(x[1])}\n}}")

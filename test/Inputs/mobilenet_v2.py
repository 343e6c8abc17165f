"""Prints MobileNetV2 in the nn dialect, with seeded weights and an image of 64 by 64.

The depthwise convolution of one block is followed by a swish, in place of its relu6.
"""

from dataclasses import dataclass

import numpy as np

# Expansion, channels, repeats and first stride.
STAGES = [
    (1, 16, 1, 1),
    (6, 24, 2, 2),
    (6, 32, 3, 2),
    (6, 64, 4, 2),
    (6, 96, 3, 1),
    (6, 160, 3, 2),
    (6, 320, 1, 1),
]
random = np.random.default_rng(0)
lines: list[str] = []


@dataclass
class Value:
    name: str
    shape: tuple[int, ...]

    @property
    def type(self) -> str:
        return "tensor<" + "".join(f"{extent}x" for extent in self.shape) + "f32>"


def constant(array: np.ndarray) -> Value:
    value = Value(f"%{len(lines)}", array.shape)
    digits = array.astype("<f4").tobytes().hex()
    lines.append(f'{value.name} = arith.constant dense<"0x{digits}"> : {value.type}')
    return value


def op(name: str, *operands: Value, clauses: str = "", shape: tuple[int, ...] = ()) -> Value:
    value = Value(f"%{len(lines)}", shape or operands[0].shape)
    names = ", ".join(operand.name for operand in operands)
    types = ", ".join(operand.type for operand in operands)
    lines.append(f"{value.name} = nn.{name} {names} {clauses} : ({types}) -> {value.type}")
    return value


def conv(x: Value, channels: int, size: int = 1, stride: int = 1, groups: int = 1) -> Value:
    kernel = random.standard_normal((channels, x.shape[1] // groups, size, size))
    weights = constant(kernel * np.sqrt(1.5 / kernel[0].size))
    clauses = f"strides {[stride] * 2} pads {[size // 2] * 4} groups {groups}"
    side = x.shape[2] // stride
    y = op("conv", x, weights, clauses=clauses, shape=(1, channels, side, side))
    return op("add", y, constant(0.1 * random.standard_normal((1, channels, 1, 1))))


def relu6(x: Value) -> Value:
    return op("min", op("relu", x), constant(np.array(6)))


def main() -> None:
    image = Value("%image", (1, 3, 64, 64))
    x = relu6(conv(image, 32, 3, 2))
    for expansion, channels, repeats, stride in STAGES:
        for repeat in range(repeats):
            wide = x.shape[1] * expansion
            y = relu6(conv(x, wide)) if expansion > 1 else x
            y = conv(y, wide, 3, 1 if repeat else stride, groups=wide)
            y = op("mul", y, op("sigmoid", y)) if (channels, repeat) == (32, 1) else relu6(y)
            y = conv(y, channels)
            x = op("add", x, y) if x.shape == y.shape else y
    x = op("reduce mean", relu6(conv(x, 1280)), clauses="axes [2, 3]", shape=(1, 1280, 1, 1))
    x = op("reshape", x, clauses="to [1, 1280]", shape=(1, 1280))
    x = op("matmul", x, constant(random.standard_normal((1280, 1000))), shape=(1, 1000))
    print(f"func.func @main({image.name}: {image.type}) -> {x.type} {{")
    print(*lines, f"return {x.name} : {x.type}", "}", sep="\n")


if __name__ == "__main__":
    main()

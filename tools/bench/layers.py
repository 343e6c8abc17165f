"""Single layers over many sizes and attributes, as ONNX models."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from bench.problem import Array, Shape

FLOAT = onnx.TensorProto.FLOAT
# Each is the shape of an input, a constant, or left out.
Inputs = Sequence[Shape | Array | None]


@dataclass(frozen=True)
class Layer:
    family: str
    detail: str
    op: str
    inputs: Inputs
    attributes: dict[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        shape = next(value for value in self.inputs if isinstance(value, tuple))
        return f"{self.family}-{'x'.join(map(str, shape))}-{self.detail}"

    def to_model(self) -> onnx.ModelProto:
        names, inputs, constants = [], [], []
        for index, value in enumerate(self.inputs):
            names.append("" if value is None else f"x{index}")
            if isinstance(value, tuple):
                inputs.append(helper.make_tensor_value_info(names[-1], FLOAT, value))
            elif value is not None:
                constants.append(numpy_helper.from_array(value, names[-1]))
        node = helper.make_node(self.op, names, ["y"], **self.attributes)
        outputs = [helper.make_tensor_value_info("y", FLOAT, None)]
        graph = helper.make_graph([node], self.name, inputs, outputs, constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
        return onnx.shape_inference.infer_shapes(model)


def weights(*shape: int) -> Array:
    scale = math.prod(shape[1:]) ** -0.5
    return np.random.default_rng(0).standard_normal(shape, np.float32) * np.float32(scale)


def conv(
    family: str,
    shape: Shape,
    out: int,
    size: int,
    stride: int = 1,
    dilation: int = 1,
    groups: int = 1,
) -> Layer:
    rank = len(shape) - 2
    attributes = {
        "strides": [stride] * rank,
        "dilations": [dilation] * rank,
        "pads": [0 if size == stride else dilation * (size // 2)] * 2 * rank,
        "group": groups,
    }
    inputs: Inputs = [shape, weights(out, shape[1] // groups, *[size] * rank), weights(out)]
    return Layer(family, f"o{out}k{size}s{stride}d{dilation}g{groups}", "Conv", inputs, attributes)


def convolutions() -> Iterator[Layer]:
    images = [
        (1, 16, 256, 256),
        (1, 72, 57, 57),
        (1, 256, 14, 14),
        (1, 1024, 7, 7),
        (8, 96, 28, 28),
    ]
    for shape in images:
        channels = shape[1]
        for size, stride in [(1, 1), (1, 2), (3, 1), (3, 2), (5, 1)]:
            yield conv("dense", shape, min(2 * channels, 512), size, stride)
        for size, stride in [(3, 1), (3, 2), (7, 1), (31, 1)]:
            yield conv("depthwise", shape, channels, size, stride, groups=channels)
        yield conv("grouped", shape, channels, 3, groups=8)
    for size, stride, out in [(3, 1, 64), (3, 2, 32), (7, 2, 64), (11, 4, 96), (16, 16, 768)]:
        yield conv("dense", (1, 3, 224, 224), out, size, stride)
    for out, size in [(1, 1), (3, 3), (3, 9)]:
        yield conv("dense", (1, 64, 128, 128), out, size)
    for dilation in (2, 12, 24):
        yield conv("dilated", (1, 512, 65, 65), 128, 3, dilation=dilation)
        yield conv("dilated", (1, 256, 33, 33), 256, 3, dilation=dilation, groups=256)
    for size, stride, dilation in [(3, 1, 1), (3, 1, 81), (11, 1, 5), (41, 4, 1)]:
        yield conv("1d", (1, 128, 4000), 128, size, stride, dilation)
    yield conv("1d", (1, 1, 64000), 512, 10, 5)
    yield conv("1d", (1, 256, 1000), 256, 31, groups=256)
    for size, stride, groups in [(1, 1, 1), (3, 1, 1), (3, 2, 1), (3, 1, 32)]:
        yield conv("3d", (1, 32, 16, 40, 40), 32, size, stride, groups=groups)
    for (shape, out), (size, stride) in product(
        [((1, 256, 16, 16), 128), ((1, 32, 128, 128), 3)], [(2, 2), (3, 2), (4, 2), (8, 4)]
    ):
        inputs: Inputs = [shape, weights(shape[1], out, size, size)]
        attributes = {"strides": [stride] * 2, "pads": [(size - stride) // 2] * 4}
        yield Layer("transposed", f"o{out}k{size}s{stride}", "ConvTranspose", inputs, attributes)


def products() -> Iterator[Layer]:
    for rows, (depth, columns) in product([1, 4, 50, 1000], [(768, 3072), (4096, 1000), (100, 30)]):
        yield Layer("product", f"o{columns}", "MatMul", [(1, rows, depth), weights(depth, columns)])
    for heads, rows, depth, columns in [
        (12, 197, 64, 197),
        (12, 197, 197, 64),
        (192, 49, 32, 49),
        (1, 1024, 1024, 1024),
        (1, 64, 16384, 64),
    ]:
        shapes = [(heads, rows, depth), (heads, depth, columns)]
        yield Layer("product", f"by{columns}", "MatMul", shapes)


def pools() -> Iterator[Layer]:
    windows = [(2, 2), (3, 2), (3, 1), (13, 1), (32, 32), (128, 1), (128, 128)]
    for op, shape, (size, stride) in product(
        ["MaxPool", "AveragePool"], [(1, 32, 160, 160), (1, 3, 256, 256)], windows
    ):
        pads = [0 if size == stride or size > 32 else size // 2] * 4
        attributes = {"kernel_shape": [size] * 2, "strides": [stride] * 2, "pads": pads}
        yield Layer("pool", f"{op}{size}s{stride}", op, [shape], attributes)
    for op, size, stride in product(["MaxPool", "AveragePool"], [4, 128], [1, 4]):
        attributes = {"kernel_shape": [size], "strides": [stride]}
        yield Layer("pool", f"{op}{size}s{stride}", op, [(1, 64, 8000)], attributes)
    for op, shape in product(
        ["GlobalAveragePool", "GlobalMaxPool"], [(1, 2048, 7, 7), (1, 32, 256, 256)]
    ):
        yield Layer("pool", op, op, [shape])


def norms() -> Iterator[Layer]:
    for shape in [(1, 32, 512, 512), (1, 3, 1024, 1024), (4, 256, 32, 32)]:
        inputs: Inputs = [shape, weights(shape[1]), weights(shape[1])]
        yield Layer("norm", "instance", "InstanceNormalization", inputs)
        for axis in (1, 3):
            yield Layer("softmax", f"axis{axis}", "Softmax", [shape], {"axis": axis})
        inputs = [shape, weights(*shape[2:])]
        yield Layer("norm", "plane", "LayerNormalization", inputs, {"axis": 2})
    for rows in [(1, 197, 768), (1, 16384, 48), (1, 8, 50000)]:
        yield Layer("norm", "layer", "LayerNormalization", [rows, *[weights(rows[2])] * 2])
        yield Layer("softmax", "axis2", "Softmax", [rows])


def moves() -> Iterator[Layer]:
    for shape, mode, scale in product(
        [(1, 64, 64, 64), (1, 3, 480, 640)], ["nearest", "linear", "cubic"], [0.5, 1.97, 2.0]
    ):
        inputs = [shape, None, np.array([1, 1, scale, scale], np.float32)]
        yield Layer("resize", f"{mode}{scale}", "Resize", inputs, {"mode": mode})
    image = (1, 64, 96, 96)
    for repeats in [(1, 3, 1, 1), (1, 1, 2, 2)]:
        yield Layer("move", "Tile" + "".join(map(str, repeats)), "Tile", [image, np.array(repeats)])
    yield Layer("move", "Tile", "Tile", [(1, 5), np.array([1, 1_000_000])])
    for order in [(0, 2, 3, 1), (0, 1, 3, 2), (0, 2, 1, 3)]:
        detail = "Transpose" + "".join(map(str, order))
        yield Layer("move", detail, "Transpose", [image], {"perm": order})
    for mode in ("constant", "reflect"):
        inputs = [image, np.array([0, 0, 3, 3] * 2)]
        yield Layer("move", f"Pad-{mode}", "Pad", inputs, {"mode": mode})
    for op in ("DepthToSpace", "SpaceToDepth"):
        yield Layer("move", op, op, [image], {"blocksize": 2})
    # As exporters write an assignment to a slice, and a few scattered elements.
    box = np.moveaxis(np.mgrid[:1, 16:48, 8:88, 8:88], 0, -1)
    few = np.stack(np.unravel_index(np.arange(100) * 5801, image), -1)
    for detail, indices in [("box", box), ("few", few)]:
        yield Layer(
            "move", f"ScatterND-{detail}", "ScatterND", [image, indices, indices.shape[:-1]]
        )


def all_layers() -> Iterator[Layer]:
    for family in (convolutions, products, pools, norms, moves):
        yield from family()

"""Nodes with inputs of both 16 and 32 bits.

ONNX Runtime has no kernel for most of them. So it runs each in f32, and ONNX's own inference gives
the types of the results.
"""

import dataclasses

import numpy as np
import onnx
from onnx import TensorProto, helper

from random_onnx.builder import Rounding, UnfitError, rule


def widen(value):
    if not value or value.dtype != np.float16:
        return value
    data = value.data.astype(np.float32)
    return dataclasses.replace(value, data=data, strict=data, loose=data)


def add_mixed(g, since, op, inputs, output_dtype=None, **options):
    if g.opset < since:
        raise UnfitError("not in this opset")
    g.add(op, [widen(value) for value in inputs], Rounding.NEAR_ONE, **options)
    node = g.nodes[-1]
    if output_dtype:
        node.attribute.append(helper.make_attribute("output_dtype", output_dtype))
    model = g.make_model([node], [value for value in inputs if value], [], [])
    inferred = onnx.shape_inference.infer_shapes(model, strict_mode=True).graph.value_info
    for value, info in zip(g.values[-len(node.output) :], inferred, strict=True):
        dtype = helper.tensor_dtype_to_np_dtype(info.type.tensor_type.elem_type)
        value.data = value.data.astype(dtype)


def make_floats(g, shape, dtype, is_input=False, size=1):
    data = np.asarray(size * g.random.uniform(0.5, 2, shape), dtype)
    return g.given(data) if is_input or g.chance(0.2) else g.constant(data)


@rule("Node of mixed precision", weight=7)
def mixed(g, _):
    own, other = g.choose([(np.float32, np.float16), (np.float16, np.float32)])
    shape = [g.between(1, 2), g.between(1, 9), g.between(1, 5), g.between(3, 9)]
    # No f16 holds the larger size.
    x = make_floats(g, shape, own, True, g.choose([1, 1e5]) if own == np.float32 else 1)
    op = g.choose(["Batch", "Layer", "DequantizeLinear", "GridSample", "Pow", "Resize"])
    if op == "Batch":
        types = [other, other, *[g.choose([own, other])] * 2]
        parameters = [make_floats(g, shape[1:2], dtype) for dtype in types]
        add_mixed(g, 15, "BatchNormalization", [x, *parameters])
    elif op == "Layer" and own == np.float16:
        scale = make_floats(g, shape[-1:], own)
        add_mixed(g, 17, "LayerNormalization", [x, scale], outputs=3, epsilon=0.1)
    elif op == "DequantizeLinear":
        steps = g.given(g.random.integers(-128, 128, shape, np.int8))
        code = TensorProto.FLOAT if own == np.float32 else TensorProto.FLOAT16
        scale = make_floats(g, [], other, size=2000 if own == np.float32 else 1)
        add_mixed(g, 23, op, [steps, scale], output_dtype=code)
    elif op == "GridSample":
        grid = g.constant(g.random.uniform(-1, 1, [shape[0], 2, 3, 2]).astype(other))
        add_mixed(g, 16, op, [x, grid])
    elif op == "Pow":
        add_mixed(g, 12, op, [x, g.constant(other(g.choose([0.5, 1.5, 2])))])
    elif op == "Resize":
        region = g.constant(np.array([0] * 4 + [1] * 4, other))
        add_mixed(g, 13, op, [x, region, g.constant(np.float32([1, 1, 2, 2]))], mode="linear")
    else:
        add_mixed(g, 12, "Dropout", [x, g.constant(other(0.5))])

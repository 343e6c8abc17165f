"""Small ONNX models written as text, and ONNX Runtime's results for them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxruntime

from running import Array, check_model
from support import Program


def make_model(
    inputs: str, body: str, outputs: str = "y", opset: int = 20, **weights: object
) -> onnx.ModelProto:
    """A model in ONNX's text syntax, whose nodes are named after their first outputs.

    A weight is a tuple, the shape of seeded random floats, or else its values.
    """
    model = onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["" : {opset}]> g ({inputs}) => ({outputs}) {{ {body} }}'
    )
    random = np.random.default_rng(0)
    for name, weight in weights.items():
        array = random.normal(size=weight) if isinstance(weight, tuple) else np.asarray(weight)
        if array.dtype == np.float64:
            array = array.astype(np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    return model


def save(model: onnx.ModelProto, folder: Path, name: str = "model.onnx") -> Path:
    path = folder / name
    path.write_bytes(model.SerializeToString())
    return path


def open_reference(model: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options)


def run_reference(model: Path, batch: int = 1) -> tuple[list[Array], Sequence[Array]]:
    """Seeded random inputs, with `batch` for each symbolic size, and ONNX Runtime's outputs."""
    random, session = np.random.default_rng(1), open_reference(model)
    feeds: dict[str, Array] = {}
    for value in session.get_inputs():
        shape = [size if isinstance(size, int) else batch for size in value.shape]
        if value.type == "tensor(float)":
            feeds[value.name] = random.normal(size=shape).astype(np.float32)
        elif value.type == "tensor(uint8)":
            feeds[value.name] = random.integers(256, size=shape, dtype=np.uint8)
        else:
            feeds[value.name] = random.integers(-3, 3, size=shape, dtype=np.int64)
    return list(feeds.values()), session.run(None, feeds)


def check_against_reference(
    relayout: Program, target: str, model: Path, scratch: Path, batch: int = 1, *flags: str
) -> None:
    check_model(relayout, target, model, *run_reference(model, batch), scratch, *flags)

"""Makes inputs for an ONNX file, and takes the expected outputs from ONNX Runtime."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from bench.problem import Array, BenchError, Problem, Shape, allocate_like


def make_inputs(path: Path, shapes: Mapping[str, Shape]) -> dict[str, Array]:
    """Seeded random data for each input. `shapes` overrides those in the file."""
    graph = onnx.load(path, load_external_data=False).graph
    weights = {tensor.name for tensor in graph.initializer}
    random = np.random.default_rng(0)
    inputs = {}
    for value in graph.input:
        if value.name in weights:
            continue
        tensor = value.type.tensor_type
        shape = shapes.get(value.name, tuple(dim.dim_value for dim in tensor.shape.dim))
        if value.name not in shapes and any(extent < 1 for extent in shape):
            raise BenchError(f"input '{value.name}' is dynamic, so it needs --input-shape")
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        is_float = np.issubdtype(dtype, np.floating)
        data = random.standard_normal(shape) if is_float else random.integers(0, 2, shape)
        inputs[value.name] = allocate_like(data.astype(dtype))
        inputs[value.name][...] = data
    return inputs


def load_problem(
    path: Path, shapes: Mapping[str, Shape], inputs: dict[str, Array] | None = None
) -> Problem:
    """The reference runs with its optimizations off.

    A converted network, such as `NAME_int8.onnx`, is judged by `NAME.onnx`, if that is there.
    """
    inputs = inputs or make_inputs(path, shapes)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    try:
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        outputs = session.run(None, inputs)
    except Exception as error:
        raise BenchError(f"ONNX Runtime gives no reference to check by: {error}") from error
    names = [output.name for output in session.get_outputs()]
    stem, _, kind = path.stem.rpartition("_")
    has_source = stem and kind in ("int8", "full8", "f16") and path.with_stem(stem).exists()
    source = load_problem(path.with_stem(stem), shapes).expected if has_source else None
    return Problem(path, inputs, dict(zip(names, outputs, strict=True)), source)

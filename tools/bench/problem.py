"""A network with its inputs and expected outputs, and the interface of whatever runs it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray

from bench.accuracy import find_mismatch

Array = NDArray[np.generic]
Shape = tuple[int, ...]
ALIGNMENT = 64


class BenchError(Exception):
    """A network that an engine cannot load or run, or gets wrong."""


def allocate(size: int) -> NDArray[np.uint8]:
    """Aligned bytes that read as NaN in every float type, so that using them unwritten shows."""
    padded = np.full(size + ALIGNMENT, 0xFF, np.uint8)
    start = -padded.ctypes.data % ALIGNMENT
    return padded[start : start + size]


def allocate_like(array: Array) -> Array:
    return allocate(array.nbytes).view(array.dtype).reshape(array.shape)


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
        if any(extent < 1 for extent in shape):
            raise BenchError(f"input '{value.name}' is dynamic, so it needs --input-shape")
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        is_float = np.issubdtype(dtype, np.floating)
        data = random.standard_normal(shape) if is_float else random.integers(0, 2, shape)
        inputs[value.name] = allocate_like(data.astype(dtype))
        inputs[value.name][...] = data
    return inputs


@dataclass(frozen=True)
class Problem:
    """Tensors are listed in the graph's order."""

    path: Path
    inputs: dict[str, Array]
    expected: dict[str, Array]

    @staticmethod
    def load(path: Path, shapes: Mapping[str, Shape]) -> "Problem":
        """Takes the expected outputs from ONNX Runtime, with its optimizations off."""
        inputs = make_inputs(path, shapes)
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        try:
            session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
            outputs = session.run(None, inputs)
        except Exception as error:
            raise BenchError(f"ONNX Runtime gives no reference to check by: {error}") from error
        names = [output.name for output in session.get_outputs()]
        return Problem(path, inputs, dict(zip(names, outputs, strict=True)))


class Engine(ABC):
    """A network that is ready to run, with its inputs and outputs bound."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.outputs = {name: allocate_like(array) for name, array in problem.expected.items()}

    @abstractmethod
    def run(self) -> None:
        """Computes `outputs` from the problem's inputs. This is all that is timed."""

    def check(self) -> None:
        """Runs once, and raises BenchError unless the results are right."""
        for output in self.outputs.values():
            output[...] = allocate_like(output)
        self.run()
        for name, expected in self.problem.expected.items():
            if mismatch := find_mismatch(self.outputs[name], expected):
                raise BenchError(f"output '{name}' is wrong: {mismatch}")

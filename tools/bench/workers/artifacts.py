"""Keeps what the peers compile, as that takes far longer than timing it."""

import hashlib
import tempfile
from collections.abc import Callable
from pathlib import Path

import onnx

from bench.problem import Problem
from devtool.process import CACHE


def load_static_model(problem: Problem) -> onnx.ModelProto:
    """The problem's model, with the shapes of its inputs."""
    model = onnx.load(problem.path)
    for value in model.graph.input:
        if (array := problem.inputs.get(value.name)) is not None:
            for dim, extent in zip(value.type.tensor_type.shape.dim, array.shape, strict=True):
                dim.dim_value = extent
    return model


def compile_once(
    problem: Problem, settings: str, suffix: str, make: Callable[[Path], None]
) -> Path:
    """A file that `make` writes. It may use the folder of its argument as scratch space."""
    shapes = [array.shape for array in problem.inputs.values()]
    processor = [line for line in Path("/proc/cpuinfo").read_text().split("\n") if "flags" in line]
    key = hashlib.sha256(problem.path.read_bytes() + repr((settings, shapes, processor)).encode())
    path = CACHE / "compiled" / (key.hexdigest() + suffix)
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            make(Path(scratch, path.name))
            Path(scratch, path.name).replace(path)
    return path

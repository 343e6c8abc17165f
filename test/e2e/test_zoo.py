"""Whole networks against ONNX Runtime. RELAYOUT_ZOO names the folder that they are exported to."""

import os
from pathlib import Path

import pytest

from bench.shapes import OPEN_AXES
from bench.zoo import network_names
from calling import PROGRAMS, build_program, check_at_shapes, check_call, compile_model
from graphs import check_against_reference, run_reference
from ptx import ARCHITECTURES, assemble, emit_ptx
from running import check_model
from support import Program

ZOO = os.environ.get("RELAYOUT_ZOO")


pytestmark = pytest.mark.skipif(not ZOO, reason="RELAYOUT_ZOO is not set")
on_each_network = pytest.mark.parametrize("name", network_names("zoo", "hybrid"))


def find(name: str) -> Path:
    model = Path(ZOO, f"{name}.onnx")
    return model if model.exists() else pytest.skip(f"{name} has not been exported")


@pytest.mark.parametrize("target", ["host", "opencl"])
@pytest.mark.parametrize("name", network_names("open"))
def test_open_sizes(relayout: Program, tmp_path: Path, name: str, target: str) -> None:
    code = compile_model(relayout, find(name), tmp_path, target=target)
    # OpenCL on a CPU would take minutes for the larger ones.
    axes = OPEN_AXES[name]
    shapes = [
        axes.shapes(size)["input"] for size in axes.sizes[: 4 if target == "opencl" else None]
    ]
    check_at_shapes(build_program(PROGRAMS / "binder.c", tmp_path, *code), find(name), shapes, 2)


@on_each_network
def test_x86(relayout: Program, tmp_path: Path, name: str) -> None:
    model = find(name)
    inputs, expected = run_reference(model)
    check_model(relayout, "x86-avx2", model, inputs, expected, tmp_path)
    code = compile_model(relayout, model, tmp_path)
    check_call(build_program(PROGRAMS / "caller.c", tmp_path, *code), inputs, *expected)


@on_each_network
def test_opencl(relayout: Program, tmp_path: Path, name: str) -> None:
    check_against_reference(relayout, "opencl", find(name), tmp_path)


@pytest.mark.parametrize("name", network_names("zoo", "hybrid", "open", "quantized", "half"))
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_ptx(relayout: Program, tmp_path: Path, name: str, architecture: str) -> None:
    assemble(emit_ptx(relayout, find(name), tmp_path, architecture), architecture)

"""Whole networks against ONNX Runtime. RELAYOUT_ZOO names the folder that they are exported to."""

import os
from pathlib import Path

import pytest

from bench.shapes import OPEN_AXES
from bench.zoo import network_names
from calling import PROGRAMS, build_program, check_at_shapes, check_call, compile_model
from graphs import check_against_reference, run_reference
from ptx import assemble, emit_ptx
from running import check_model
from support import Program

ZOO = os.environ.get("RELAYOUT_ZOO")


pytestmark = pytest.mark.skipif(not ZOO, reason="RELAYOUT_ZOO is not set")
on_each_network = pytest.mark.parametrize("name", network_names())


@pytest.mark.parametrize("name", network_names("open"))
def test_open_sizes(relayout: Program, tmp_path: Path, name: str) -> None:
    model = Path(ZOO, f"{name}.onnx")
    if not model.exists():
        pytest.skip("the open set has not been exported")
    binder = build_program(
        PROGRAMS / "binder.c", tmp_path, *compile_model(relayout, model, tmp_path)
    )
    check_at_shapes(binder, model, OPEN_AXES[name].shapes, threads=2)


@on_each_network
def test_x86(relayout: Program, tmp_path: Path, name: str) -> None:
    model = Path(ZOO, f"{name}.onnx")
    inputs, expected = run_reference(model)
    check_model(relayout, "x86-avx2", model, inputs, expected, tmp_path)
    code = compile_model(relayout, model, tmp_path)
    check_call(build_program(PROGRAMS / "caller.c", tmp_path, *code), inputs, *expected)


@on_each_network
def test_opencl(relayout: Program, tmp_path: Path, name: str) -> None:
    model = Path(ZOO, f"{name}.onnx")
    check_against_reference(relayout, "opencl", model, tmp_path)


@on_each_network
@pytest.mark.parametrize("architecture", ["sm_80", "sm_90"])
def test_ptx(relayout: Program, tmp_path: Path, name: str, architecture: str) -> None:
    model = Path(ZOO, f"{name}.onnx")
    assemble(emit_ptx(relayout, model, tmp_path, architecture), architecture)

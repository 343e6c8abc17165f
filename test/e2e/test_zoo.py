"""Whole networks against ONNX Runtime. RELAYOUT_ZOO names the folder that they are exported to."""

import os
from pathlib import Path

import numpy as np
import pytest

from bench.accuracy import find_drift
from bench.reference import load_problem
from bench.shapes import OPEN_AXES
from bench.zoo import network_names
from calling import PROGRAMS, build_program, check_at_shapes, check_call, compile_model
from graphs import check_against_reference, run_reference
from ptx import ARCHITECTURES, assemble, count_work, emit_ptx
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


@pytest.mark.parametrize("name", ["resnet50", "vit_small", "open_mobilenet_v2"])
@pytest.mark.parametrize("architecture", ARCHITECTURES[:2])
def test_cuda(relayout: Program, tmp_path: Path, name: str, architecture: str) -> None:
    model, flags = find(name), [f"--gpu-arch={architecture}"]
    if name not in OPEN_AXES:
        check_against_reference(relayout, "cuda", model, tmp_path, 1, *flags)
        return
    code = compile_model(relayout, model, tmp_path, target="cuda", flags=flags)
    binder = build_program(PROGRAMS / "binder.c", tmp_path, *code)
    check_at_shapes(binder, model, [(3, 3, 224, 224)])


@pytest.mark.parametrize("name", ["resnet50_f16", "resnet50_int8"])
@pytest.mark.parametrize("device", [*ARCHITECTURES[:2], "opencl"])
def test_fewer_bits_on_gpu(relayout: Program, tmp_path: Path, name: str, device: str) -> None:
    problem = load_problem(find(name), {})
    np.save(tmp_path / "x.npy", *problem.inputs.values())
    flags = ["--target=opencl"] if device == "opencl" else ["--target=cuda", f"--gpu-arch={device}"]
    files = [f"--input={tmp_path / 'x.npy'}", f"--output={tmp_path / 'y.npy'}"]
    with count_work(tmp_path) as work:
        relayout("run", find(name), *flags, *files)
    assert work["tensor_multiplications"] >= 9 * work["other_multiplications"]
    assert work["main_loop_conflicts"] == 0
    results = np.load(tmp_path / "y.npy"), *problem.expected.values(), *problem.source.values()
    assert not find_drift(*results)

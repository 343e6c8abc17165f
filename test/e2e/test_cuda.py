"""The PTX, and the launcher against a stand-in for the driver. No kernel is executed."""

import ctypes.util
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from calling import PROGRAMS, build_program, compile_model
from gpu_graphs import KINDS, save_kind
from graphs import make_model, save
from ptx import assemble, emit_ptx
from support import Program


@pytest.mark.parametrize("architecture", ["sm_80", "sm_90"])
@pytest.mark.parametrize("name", KINDS)
def test_assembles(relayout: Program, tmp_path: Path, name: str, architecture: str) -> None:
    assemble(emit_ptx(relayout, save_kind(name, tmp_path), tmp_path, architecture), architecture)


@pytest.mark.parametrize(("channels", "size"), [(64, 56), (256, 14), (32, 112)])
def test_main_loop_reuses_its_loads(
    relayout: Program, tmp_path: Path, channels: int, size: int
) -> None:
    model = make_model(
        f"float[1,{channels},{size},{size}] x",
        "y = Conv<pads=[1,1,1,1]>(x, w)",
        w=(channels, channels, 3, 3),
    )
    text = emit_ptx(relayout, save(model, tmp_path), tmp_path).read_text()
    loop = max(re.split(r"(?m)^\$L__\w+:", text), key=lambda block: block.count("fma.rn.f32"))
    assert loop.count("fma.rn.f32") >= 4 * loop.count("ld.shared") > 0
    # One step of the largest tile has this many, so the steps of a slab are unrolled.
    assert loop.count("fma.rn.f32") > 64


def test_one_output_channel_fills_the_device(relayout: Program, tmp_path: Path) -> None:
    model = make_model(
        "float[1,514,200] x", "y = ConvTranspose<strides=[128]>(x, w)", w=(514, 1, 512)
    )
    plan = relayout("explain", save(model, tmp_path), "--target=cuda", "--json").stdout
    (conv,) = json.loads(plan)["convs"]
    assert int(re.search(r"(\d+) blocks", conv["schedule"])[1]) >= 100


def test_fractional_power_of_integers_is_refused(relayout: Program, tmp_path: Path) -> None:
    model = save(make_model("int64[3] x, float[3] p", "y = Pow(x, p)"), tmp_path)
    done = relayout("compile", model, "--target=cuda", "-o", tmp_path / "model.so", status=1)
    assert "node 'y': a GPU kernel cannot compute in f64" in done.stderr


def test_unknown_architecture(relayout: Program, tmp_path: Path) -> None:
    flags = ["--target=cuda", "--gpu-arch=sm_1", "-o", tmp_path / "model.so"]
    assert "sm_1" in relayout("compile", save_kind("pool", tmp_path), *flags, status=1).stderr


@pytest.mark.skipif(bool(ctypes.util.find_library("cuda")), reason="there is a CUDA driver")
def test_missing_driver(relayout: Program, tmp_path: Path) -> None:
    done = relayout("run", save_kind("pool", tmp_path), "--target=cuda", status=1)
    assert "cannot load the CUDA driver" in done.stderr


def test_every_driver_call_is_checked(relayout: Program, tmp_path: Path) -> None:
    """Makes each call fail in turn. The stand-in aborts on misuse and on leaks."""
    toolkit = [
        f"-isystem{Path(path).parents[1]}/include" for path in [shutil.which("ptxas")] if path
    ]
    driver = build_program(PROGRAMS / "fake_cuda.c", tmp_path, "-shared", "-fPIC", *toolkit)
    driver.path.rename(tmp_path / "libcuda.so.1")
    code = compile_model(relayout, save_kind("split_sum", tmp_path), tmp_path, target="cuda")
    program = build_program(PROGRAMS / "run_twice.c", tmp_path, *code)

    def run(**variables: str) -> tuple[str, list[str]]:
        environment = {"LD_LIBRARY_PATH": str(tmp_path), **variables}
        done = subprocess.run(program.path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip(), done.stderr.split()

    outcome, calls = run()
    assert outcome == "OK"
    # The weights once, then the input of each run. Only the output comes back.
    assert calls.count("cuMemcpyHtoDAsync_v2") == 3
    assert calls.count("cuMemcpyDtoHAsync_v2") == 2
    assert calls.count("cuMemAlloc_v2") == 1

    clean_up = calls.index("cuMemFree_v2") - 1
    for index, name in enumerate(calls[:clean_up]):
        outcome, _ = run(FAIL_CALL=str(index), FAIL_WITH="999")
        assert outcome == f"DEVICE_FAILURE: {name} failed with CUDA_ERROR_UNKNOWN (999)"
    allocation = str(calls.index("cuMemAlloc_v2"))
    assert run(FAIL_CALL=allocation, FAIL_WITH="2")[0].startswith("OUT_OF_MEMORY")
    assert run(FAIL_CALL="0", FAIL_WITH="100")[0] == "NO_DEVICE: CUDA finds no device"

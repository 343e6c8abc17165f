"""The GPU kernels and their launcher, executed through OpenCL."""

import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from calling import PROGRAMS, build_program, check_call, compile_model
from gpu_graphs import KINDS, save_kind
from graphs import check_against_reference, make_model, run_reference, save
from support import CASES, ROOT, Program


def simulate(relayout: Program, folder: Path) -> Program:
    """Runs `relayout` in Oclgrind, which writes its findings and what it executed to files."""
    script = folder / "simulate"
    script.write_text(
        f"""#!/bin/sh
        exec oclgrind --data-races --uniform-writes --check-api --inst-counts \\
            --log '{folder}/findings' '{relayout.path}' "$@" > '{folder}/executed'
        """
    )
    script.chmod(0o755)
    return Program(script)


@pytest.mark.parametrize("name", KINDS)
def test_no_races_or_stray_accesses(
    relayout: Program, relayout_opt: Program, tmp_path: Path, name: str
) -> None:
    assert shutil.which("oclgrind"), "tools/dev test installs oclgrind"
    model = save_kind(name, tmp_path)
    relayout("import", model, "-o", tmp_path / "model.mlir")
    passes = ["--nn-optimize=target=opencl", "--nn-lower-to-gpu"]
    kernels = relayout_opt(tmp_path / "model.mlir", *passes).stdout
    assert KINDS[name][-1] in kernels
    assert name != "split_sum" or kernels.count("gpu.launch_func") == 2

    check_against_reference(simulate(relayout, tmp_path), "opencl", model, tmp_path)
    assert "Instructions executed for kernel 'kernel0'" in (tmp_path / "executed").read_text()
    assert (tmp_path / "findings").read_text() == ""


@pytest.mark.parametrize("emit", ["shared", "object"])
def test_called_from_c_with_a_batch(relayout: Program, tmp_path: Path, emit: str) -> None:
    body = "c = Conv<pads=[1,1,1,1]>(x, w) r = Relu(c) y = GlobalAveragePool(r)"
    model = save(make_model("float[N,3,8,8] x", body, w=(5, 3, 3, 3)), tmp_path)
    code = compile_model(relayout, model, tmp_path, emit, target="opencl")
    caller = build_program(PROGRAMS / "caller.c", tmp_path, "-DBATCHED", *code)
    inputs, (expected,) = run_reference(model, batch=3)
    check_call(caller, inputs, expected, batch=3)


def test_integers(relayout: Program, tmp_path: Path) -> None:
    body = "f = Cast<to=1>(x) c = Conv(f, w) y = ArgMax<axis=1>(c)"
    model = save(make_model("uint8[1,3,6,6] x", body, w=(5, 3, 3, 3)), tmp_path)
    check_against_reference(relayout, "opencl", model, tmp_path)


def test_missing_device(relayout: Program, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    (tmp_path / "vendors").mkdir()
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path / "vendors"))
    done = relayout("run", save_kind("pool", tmp_path), "--target=opencl", status=1)
    assert "OpenCL finds no device" in done.stderr


def test_packed_folder_runs_by_itself(
    relayout: Program, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    python, folder = Program(Path(sys.executable)), tmp_path / "packed"
    cases = [CASES / name / "model.onnx" for name in ("broadcast_noise_plane", "dispatch_groups_2")]
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tools"))
    python(
        "-m", "bench", *cases, "--pack", folder, "--target=opencl", f"--compiler={relayout.path}"
    )
    monkeypatch.setenv("PYTHONPATH", os.devnull)
    assert "2 of 2 are right" in python(folder, "--seconds=0").stdout

    expected = folder / "networks" / "broadcast_noise_plane" / "expected.npz"
    np.savez(expected, *(2 * array for array in np.load(expected).values()))
    assert "broadcast_noise_plane: FAILED" in python(folder, "--seconds=0", status=1).stdout

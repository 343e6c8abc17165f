"""`--target=x86`: one library for processors with and without AVX-512."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from calling import PROGRAMS, build_program, check_at_shapes, check_call, compile_model
from graphs import make_model, run_reference, save
from support import Program

CONVS = "c = Conv<pads=[1,1,1,1]>(x, v) r = Relu(c) y = Conv(r, w)"
WEIGHTS = {"v": (24, 5, 3, 3), "w": (40, 24, 1, 1)}


def build_callers(name, folder, *code):
    """The program as it runs on this processor, and on one without AVX-512."""
    shutil.copy(PROGRAMS / name, folder / "emulated.c")
    flags = [f"-I{PROGRAMS}", "-DSPARE_BYTES=64"]
    emulated = build_program(folder / "emulated.c", folder, *flags, *code)
    script = folder / "emulate"
    script.write_text(f'#!/bin/sh\nexec qemu-x86_64 -cpu Haswell "{emulated.path}" "$@"\n')
    script.chmod(0o755)
    return build_program(PROGRAMS / name, folder, *code), Program(script)


@pytest.mark.parametrize("emit", ["shared", "object"])
def test_runs_here_and_without_avx512(relayout, tmp_path, emit):
    model = save(make_model("float[1,5,14,11] x", CONVS, **WEIGHTS), tmp_path)
    code = compile_model(relayout, model, tmp_path, emit, target="x86")
    listing = Program(Path(shutil.which("llvm-objdump-22")))("-d", code[0]).stdout
    assert "%zmm" in listing
    inputs, (expected,) = run_reference(model)
    for program in build_callers("caller.c", tmp_path, *code):
        check_call(program, inputs, expected, threads=2)


def test_open_sizes(relayout, tmp_path):
    model = save(make_model("float[N,5,H,W] x", CONVS, **WEIGHTS), tmp_path)
    code = compile_model(relayout, model, tmp_path, target="x86")
    for program in build_callers("binder.c", tmp_path, *code):
        check_at_shapes(program, model, [(1, 5, 1, 1), (2, 5, 19, 7)])


BYTES = np.random.default_rng(0).integers(256, size=(1024, 1024), dtype=np.uint8)


@pytest.mark.parametrize(
    ("inputs", "body", "weight"),
    [
        ("float[64,512] x", "y = MatMul(x, w)", (512, 512)),
        ("uint8[4,1024] x", "y = MatMulInteger(x, w)", BYTES),
    ],
)
def test_one_copy_of_the_weights(relayout, tmp_path, inputs, body, weight):
    model = save(make_model(inputs, body, w=weight), tmp_path)
    (library,) = compile_model(relayout, model, tmp_path, target="x86")
    assert 1 < library.stat().st_size / 2**20 < 1.5
    data, (expected,) = run_reference(model)
    for program in build_callers("caller.c", tmp_path, library):
        check_call(program, data, expected)

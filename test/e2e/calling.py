"""Builds C programs around compiled models, and runs them."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from running import Array
from support import Program, assert_right

PROGRAMS = Path(__file__).resolve().parent / "programs"


def build_program(source: Path, folder: Path, *flags: object) -> Program:
    """Compiles `source`, with the generated headers in `folder`."""
    names = [os.environ.get("CC"), "cc", "gcc", "clang", "clang-22"]
    compiler = Program(Path(next(filter(None, map(shutil.which, filter(None, names))))))
    program = folder / source.stem
    compiler(source, "-o", program, "-Wall", "-Wextra", "-Werror", f"-I{folder}", *flags)
    return Program(program)


def compile_model(
    relayout: Program,
    model: Path,
    folder: Path,
    emit: str = "shared",
    name: str = "model",
    target: str = "host",
) -> list[object]:
    """Returns what to link a program with."""
    code = folder / f"{name}.{'so' if emit == 'shared' else 'o'}"
    relayout("compile", model, "-o", code, f"--emit={emit}", f"--name={name}", f"--target={target}")
    support = ["-ldl"] if target in ("cuda", "opencl") else ["-pthread", "-lm"]
    return [code] if emit == "shared" else [code, *support]


def check_call(
    caller: Program, inputs: Sequence[Array], expected: Array, threads: int = 1, batch: int = 1
) -> None:
    """Fails unless a build of caller.c gives the right output."""
    folder = caller.path.parent
    paths = [folder / f"input{index}.raw" for index in range(len(inputs))]
    for path, tensor in zip(paths, inputs, strict=True):
        tensor.tofile(path)
    caller(threads, batch, folder / "output.raw", *paths)
    result = np.fromfile(folder / "output.raw", expected.dtype)
    assert_right(result.reshape(expected.shape), expected)

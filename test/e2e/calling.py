"""Builds C programs around compiled models, and runs them."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from graphs import open_reference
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
    flags: Sequence[str] = (),
) -> list[object]:
    """Returns what to link a program with."""
    code = folder / f"{name}.{'so' if emit == 'shared' else 'o'}"
    flags = [f"--emit={emit}", f"--name={name}", f"--target={target}", *flags]
    relayout("compile", model, "-o", code, *flags)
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


def call_at_shapes(binder: Program, inputs: Sequence[Array], threads: int = 1) -> list[Array | str]:
    """For each input in turn, the output of a build of binder.c, or its reason to refuse."""
    folder, arguments = binder.path.parent, []
    for index, tensor in enumerate(inputs):
        tensor.tofile(folder / f"input{index}.raw")
        arguments += [folder / f"output{index}.raw", folder / f"input{index}.raw", *tensor.shape]
    results = []
    for index, line in enumerate(binder(threads, *arguments).stdout.splitlines()):
        if not line[0].isdigit():
            results.append(line)
            continue
        data = np.fromfile(folder / f"output{index}.raw", np.float32)
        results.append(data.reshape([int(extent) for extent in line.split()]))
    return results


def check_at_shapes(
    binder: Program, model: Path, shapes: Sequence[Sequence[int]], threads: int = 1
) -> None:
    """Fails unless one handle agrees with ONNX Runtime at each shape."""
    random, session = np.random.default_rng(2), open_reference(model)
    inputs = [random.normal(size=shape).astype(np.float32) for shape in shapes]
    for tensor, result in zip(inputs, call_at_shapes(binder, inputs, threads), strict=True):
        assert not isinstance(result, str), result
        assert_right(result, *session.run(None, {session.get_inputs()[0].name: tensor}))

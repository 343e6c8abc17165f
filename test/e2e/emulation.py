"""Compiles models for AArch64, and runs them under QEMU."""

import functools
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from support import Program

Array = NDArray[np.generic]

PROGRAMS = Path(__file__).resolve().parent / "programs"
# For each target, a processor that has no more than it may use.
PROCESSORS = {"aarch64": "cortex-a53", "aarch64-dotprod": "neoverse-n1", "aarch64-i8mm": "max"}
ARM_TARGETS = list(PROCESSORS)


def find_program(name: str) -> Program:
    path = shutil.which(name)
    assert path, f"{name} is missing; tools/dev test installs it"
    return Program(Path(path))


def cross_compile(source: Path, program: Path, *flags: object) -> None:
    flags = ("--target=aarch64-linux-gnu", "-fuse-ld=lld", "-Wall", "-Werror", *flags)
    find_program("clang-22")(source, "-o", program, *flags)


def emulate(processor: str, *command: object, status: int = 0) -> str:
    """Returns what the program prints."""
    qemu = find_program("qemu-aarch64")
    done = qemu("-L", "/usr/aarch64-linux-gnu", "-cpu", processor, *command, status=status)
    return done.stderr if status else done.stdout


@functools.cache
def build_loader() -> tuple[Path, object]:
    """The program, and what keeps its folder until the tests end."""
    folder = tempfile.TemporaryDirectory()
    cross_compile(PROGRAMS / "loader.c", Path(folder.name, "loader"))
    return Path(folder.name, "loader"), folder


def run_library(
    library: Path, target: str, inputs: Sequence[Array], like: Sequence[Array]
) -> list[Array]:
    """Runs it on 2 threads. The outputs have the types and ranks of `like`."""
    command: list[object] = [build_loader()[0], library, 2, len(inputs)]
    for index, tensor in enumerate(inputs):
        tensor.tofile(path := library.with_name(f"input{index}.raw"))
        command += [path, tensor.ndim, *tensor.shape]
    paths = [library.with_name(f"output{index}.raw") for index in range(len(like))]
    for path, tensor in zip(paths, like, strict=True):
        command += [path, tensor.ndim, tensor.itemsize]
    shapes = emulate(PROCESSORS[target], *command).splitlines()
    return [
        np.fromfile(path, tensor.dtype).reshape([int(extent) for extent in shape.split()])
        for path, tensor, shape in zip(paths, like, shapes, strict=True)
    ]

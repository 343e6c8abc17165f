"""Runs the compiler on a model."""

import json
import os
import re
import subprocess
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Protocol, TypeAlias, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from relayout._errors import CompileError
from relayout._programs import find_program, make_environment
from relayout._progress import Progress


class ModelProto(Protocol):
    def SerializeToString(self) -> bytes: ...  # noqa: N802


Model: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | ModelProto
# A model in a file, or in memory.
Source: TypeAlias = Path | bytes


class Options(TypedDict, total=False):
    """Each is the flag of `relayout compile` that has its name, less a plural's s."""

    target: str
    # A size that is a string or None stays open.
    input_shapes: Mapping[str, Sequence[int | str | None]]
    typical_shapes: Mapping[str, Sequence[int]]
    input_values: Mapping[str, ArrayLike]
    cut_inputs: Sequence[str]
    cut_outputs: Sequence[str]
    layout: str
    combine: str
    winograd: bool
    group_stages: bool
    weight_growth: float
    weight_type: str
    records: str | os.PathLike[str]
    threads: int
    gpu_arch: str
    gpu_threads: int
    tf32: bool


def to_source(model: Model) -> Source:
    if isinstance(model, str | os.PathLike):
        return Path(model)
    if isinstance(model, bytes | bytearray | memoryview):
        return bytes(model)
    if not hasattr(model, "SerializeToString"):
        raise TypeError(f"a model is a path, bytes or a ModelProto, not {type(model).__name__}")
    return model.SerializeToString()


def _write_shape(shape: Sequence[int | str | None]) -> str:
    return "x".join("?" if size is None or isinstance(size, str) else str(size) for size in shape)


def _write_value(value: ArrayLike) -> str:
    return ",".join(map(str, np.ravel(value).tolist())).lower()


def make_flags(options: Options) -> list[str]:
    flags = []
    given: dict[str, Any] = dict(options)
    for name, value in sorted(given.items()):
        if name not in Options.__annotations__:
            raise TypeError(f"'{name}' is none of the options {', '.join(Options.__annotations__)}")
        flag = "--" + name.replace("_", "-")
        if isinstance(value, Mapping):
            write = _write_value if name == "input_values" else _write_shape
            flags += [f"{flag[:-1]}={key}={write(value[key])}" for key in sorted(value)]
        elif name.startswith("cut_"):
            flags += [
                f"{flag[:-1]}={each}" for each in ([value] if isinstance(value, str) else value)
            ]
        elif value is not None:
            flags.append(f"{flag}={os.fspath(value) if name == 'records' else value}")
    return flags


def _name_keywords(message: str) -> str:
    """Rewrites each flag in a message of the compiler as the option that gives it."""

    def rewrite(match: re.Match[str]) -> str:
        stem, value = match[1].replace("-", "_"), match[2]
        name = next((each for each in (stem, f"{stem}s") if each in Options.__annotations__), None)
        if name is None:
            return match[0]
        if value is None:
            return name
        if name.endswith("_shapes"):
            key, _, shape = value.rpartition("=")
            return f"{name}={{'{key}': [{shape.replace('x', ', ')}]}}"
        return f"{name}=[{value}]" if name.startswith("cut_") else f"{name}={value}"

    message = re.sub(r"(?<![\w'-])--([a-z][a-z-]*)(?:=('[^']*'|[^\s,;]+))?", rewrite, message)
    # A flag that repeats is one list.
    while (joined := re.sub(r"(cut_\w+=\[)([^]]*)] \1", r"\1\2, ", message)) != message:
        message = joined
    return message


@contextmanager
def _as_file(source: Source) -> Iterator[Path]:
    if isinstance(source, Path):
        yield source
        return
    with tempfile.TemporaryDirectory(prefix="relayout-") as folder:
        path = Path(folder, "model")
        path.write_bytes(source)
        yield path


def run_compiler(
    command: str, source: Source, flags: Sequence[str], progress: bool, output: IO[bytes] | None
) -> None:
    """It prints to `output`. Its warnings and errors become Python's."""
    errors, cautions = [], []
    with (
        _as_file(source) as path,
        Progress(path.name, progress) as shown,
        subprocess.Popen(
            [find_program("relayout"), command, "--progress", *flags, "--", path],
            env=make_environment(),
            stdin=subprocess.DEVNULL,
            stdout=output or subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        ) as compiler,
    ):
        try:
            for line in compiler.stderr or ():
                line = line.rstrip() if path is source else line.rstrip().replace(f"{path}: ", "")
                if line.startswith("progress: "):
                    shown.advance(line.removeprefix("progress: "))
                elif line.startswith("relayout: warning: "):
                    cautions.append(line.removeprefix("relayout: warning: "))
                else:
                    errors.append(line.removeprefix("relayout: error: "))
        except BaseException:
            compiler.terminate()
            raise
        if status := compiler.wait():
            message = _name_keywords("\n".join(errors))
            raise CompileError(message or f"the compiler ended with status {status}")
        for caution in cautions:
            warnings.warn(_name_keywords(caution), stacklevel=3)


def compile(
    model: Model,
    output: str | os.PathLike[str],
    *,
    name: str = "model",
    progress: bool = True,
    **options: Unpack[Options],
) -> Path:
    """Writes a shared library to `output`, and its C header beside it. Returns the first's path."""
    flags = [*make_flags(options), f"--name={name}", "-o", os.fspath(output)]
    run_compiler("compile", to_source(model), flags, progress, None)
    return Path(output)


def explain(model: Model, *, progress: bool = True, **options: Unpack[Options]) -> dict[str, Any]:
    """What the compiler decides and why, with the fields of `relayout explain --json`."""
    flags = [*make_flags(options), "--json"]
    with tempfile.TemporaryFile() as output:
        run_compiler("explain", to_source(model), flags, progress, output)
        output.seek(0)
        return dict(json.load(output))

"""Runs the passes on another compiler's module."""

import os
import re
import subprocess
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol, TypeAlias, TypedDict, Unpack, runtime_checkable

from relayout._errors import CompileError
from relayout._programs import find_program, make_environment


@runtime_checkable
class PrintableModule(Protocol):
    """A module or an op of MLIR's Python bindings, in whichever copy of those."""

    @property
    def operation(self) -> object: ...


Module: TypeAlias = str | bytes | bytearray | memoryview | os.PathLike[str] | PrintableModule


class PassOptions(TypedDict, total=False):
    """Each is the option of `--nn-optimize` or `--convert-nn-to-linalg` that has its name."""

    target: str
    layout: str
    kernel_layout: str
    winograd: bool
    weight_growth: float
    weight_type: str
    policy: str
    min_branches: int
    keep: Sequence[str]
    lower_packs: bool


_LOWERING_OPTIONS = ("keep", "lower_packs")
# A diagnostic is followed by the line that it is about, which may hold megabytes of weights.
_DIAGNOSTIC = re.compile(r"(?m)^(?:(\S+:\d+:\d+): |\S+: )?(error|warning): (.*)")


def _read(module: Module) -> bytes:
    if isinstance(module, bytes | bytearray | memoryview):
        return bytes(module)
    if isinstance(module, os.PathLike):
        return Path(module).read_bytes()
    if isinstance(module, str | PrintableModule):
        return str(module).encode()
    raise TypeError(
        f"a module is MLIR text, bytecode, a path or an MLIR object, not {type(module).__name__}"
    )


def _write_value(name: str, value: object) -> str:
    words = value if isinstance(value, list | tuple) else [value]
    for word in map(str, words):
        # Anything else would be read as more options.
        if not re.fullmatch(r"[\w.+-]+", word):
            raise CompileError(f"{word!r} is no value for the option '{name}'")
    return ",".join(map(str, words))


def _write_flag(name: str, options: Mapping[str, object]) -> str:
    pairs = [
        f"{key.replace('_', '-')}={_write_value(key, value)}"
        for key, value in options.items()
        if value not in (None, [], ())
    ]
    return f"--{name}={' '.join(pairs)}"


def optimize(module: Module, **options: Unpack[PassOptions]) -> str:
    """Raises linalg or TOSA to `nn`, optimizes that, and returns the text of its linalg.

    A string is MLIR text, and never the name of a file.
    """
    graph: dict[str, object] = dict(options)
    for name in graph.keys() - PassOptions.__annotations__.keys():
        raise TypeError(f"'{name}' is none of the options {', '.join(PassOptions.__annotations__)}")
    lowering = {name: graph.pop(name, None) for name in _LOWERING_OPTIONS}
    command = [
        find_program("relayout-opt"),
        "--allow-unregistered-dialect",
        "--mlir-print-op-on-diagnostic=false",
        "--nn-raise",
        _write_flag("nn-optimize", graph),
        _write_flag("convert-nn-to-linalg", lowering),
    ]
    done = subprocess.run(command, input=_read(module), env=make_environment(), capture_output=True)
    report = done.stderr.decode(errors="replace")
    said: dict[str, list[str]] = {"error": [], "warning": []}
    for place, severity, message in _DIAGNOSTIC.findall(report):
        is_known = place and not place.endswith(":0:0")
        said[severity].append(f"{place}: {message}" if is_known else message)
    if done.returncode:
        fallback = report.strip() or f"the passes ended with status {done.returncode}"
        raise CompileError("\n".join(said["error"]) or fallback)
    for caution in said["warning"]:
        warnings.warn(caution, stacklevel=2)
    return done.stdout.decode()

"""Compiles a network with `relayout`, and calls it through its C entry points."""

import ctypes
import functools
import hashlib
import json
import subprocess
import tempfile
import time
import weakref
from collections.abc import Callable, Iterable, Sequence
from ctypes import POINTER, c_char_p, c_double, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

from bench.accuracy import SOURCE_TOLERANCE
from bench.problem import Array, BenchError, Engine, Problem, allocate


def run_compiler(compiler: Path, command: str, *arguments: str | Path) -> str:
    line = [compiler, command, *arguments]
    done = subprocess.run(line, capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        raise BenchError(f"{command} exited with {done.returncode}: {done.stderr.strip()}")
    return done.stdout


def explain(compiler: Path, model: Path, flags: Sequence[str]) -> dict[str, Any]:
    return dict(json.loads(run_compiler(compiler, "explain", model, "--json", *flags)))


class Library:
    """A compiled model, loaded into this process."""

    def __init__(self, path: Path, compile_seconds: float | None = None) -> None:
        self.compile_seconds = compile_seconds
        self.digest = hashlib.sha256(path.read_bytes()).hexdigest()
        library = ctypes.CDLL(str(path))
        self.error = library.model_error
        self.error.restype = c_char_p
        self.bind = library.model_bind
        self.bind.argtypes = [c_void_p, POINTER(c_void_p)]
        self.create = library.model_create
        self.create.argtypes = [c_int, POINTER(c_void_p)]
        self.workspace_size = library.model_workspace_size
        self.workspace_size.argtypes = [c_void_p]
        self.workspace_size.restype = c_size_t
        self.run = library.model_run
        self.run.argtypes = [c_void_p, POINTER(c_void_p), POINTER(c_void_p), c_void_p]
        self.run_device = getattr(library, "model_run_device", None)
        self.destroy = library.model_destroy
        self.destroy.argtypes = [c_void_p]
        self.destroy.restype = None
        self.profile = library.model_internal_profile
        self.profile.argtypes = [c_void_p, POINTER(c_double)]
        self.profile.restype = None

    def failure(self, function: str, status: int) -> BenchError:
        return BenchError(f"{function} returned {status}: {self.error().decode(errors='replace')}")


def compile_library(compiler: Path, model: Path, flags: Sequence[str]) -> Library:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "model.so"
        start = time.perf_counter()
        run_compiler(compiler, "compile", model, "-o", path, *flags)
        return Library(path, time.perf_counter() - start)


def addresses_of(arrays: Iterable[Array]) -> ctypes.Array[c_void_p]:
    addresses = [array.ctypes.data for array in arrays]
    return (c_void_p * len(addresses))(*addresses)


class Compiled(Engine):
    source_tolerance = SOURCE_TOLERANCE

    def __init__(self, problem: Problem, threads: int, library: Library) -> None:
        super().__init__(problem)
        handle = c_void_p()
        if status := library.create(threads, ctypes.byref(handle)):
            raise library.failure("model_create", status)
        weakref.finalize(self, library.destroy, handle)
        shapes = [np.array(array.shape, np.int64) for array in problem.inputs.values()]
        if status := library.bind(handle, addresses_of(shapes)):
            raise library.failure("model_bind", status)
        self.workspace = allocate(library.workspace_size(handle))
        self._library = library
        self._profile = functools.partial(library.profile, handle)
        self._arguments = (
            handle,
            addresses_of(problem.inputs.values()),
            addresses_of(self.outputs.values()),
            # An empty array has no aligned address.
            c_void_p(self.workspace.ctypes.data if self.workspace.size else None),
        )

    def run(self) -> None:
        if status := self._library.run(*self._arguments):
            raise self._library.failure("model_run", status)

    def bind_device(self, inputs: list[int], outputs: list[int], stream: int) -> Callable[[], None]:
        """A function that queues a run on tensors at these addresses of the device."""
        run_device = self._library.run_device
        assert run_device, "the library is not for a GPU"
        tensors = [(c_void_p * len(addresses))(*addresses) for addresses in (inputs, outputs)]

        def enqueue() -> None:
            if status := run_device(self._arguments[0], *tensors, c_void_p(stream)):
                raise self._library.failure("model_run_device", status)

        return enqueue

    def profile(self, calls: int) -> list[float]:
        """Runs once, and gives the seconds of each of the model's `calls` calls of kernels."""
        seconds = (c_double * calls)()
        self._profile(seconds)
        try:
            self.run()
        finally:
            self._profile(None)
        return list(seconds)

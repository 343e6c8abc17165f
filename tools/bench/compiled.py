"""Compiles a network with `relayout`, and calls it through its C entry points."""

import ctypes
import subprocess
import tempfile
import time
import weakref
from collections.abc import Iterable, Sequence
from ctypes import POINTER, c_int, c_size_t, c_void_p
from pathlib import Path

from bench.problem import Array, BenchError, Engine, Problem, allocate


class Library:
    """A compiled model, loaded into this process."""

    def __init__(self, compiler: Path, model: Path, flags: Sequence[str]) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch) / "model.so"
            command = [str(compiler), "compile", str(model), "-o", str(path), *flags]
            start = time.perf_counter()
            done = subprocess.run(command, capture_output=True, text=True, errors="replace")
            self.compile_seconds = time.perf_counter() - start
            if done.returncode != 0:
                raise BenchError(f"compile exited with {done.returncode}: {done.stderr.strip()}")
            library = ctypes.CDLL(str(path))

        self.create = library.model_create
        self.create.argtypes = [c_int, POINTER(c_void_p)]
        self.workspace_size = library.model_workspace_size
        self.workspace_size.argtypes = [c_void_p]
        self.workspace_size.restype = c_size_t
        self.run = library.model_run
        self.run.argtypes = [c_void_p, POINTER(c_void_p), POINTER(c_void_p), c_void_p]
        self.destroy = library.model_destroy
        self.destroy.argtypes = [c_void_p]
        self.destroy.restype = None


def addresses_of(arrays: Iterable[Array]) -> ctypes.Array[c_void_p]:
    addresses = [array.ctypes.data for array in arrays]
    return (c_void_p * len(addresses))(*addresses)


class Compiled(Engine):
    def __init__(self, problem: Problem, threads: int, library: Library) -> None:
        super().__init__(problem)
        handle = c_void_p()
        if status := library.create(threads, ctypes.byref(handle)):
            raise BenchError(f"model_create returned {status}")
        weakref.finalize(self, library.destroy, handle)
        self.workspace = allocate(library.workspace_size(handle))
        self._run = library.run
        self._arguments = (
            handle,
            addresses_of(problem.inputs.values()),
            addresses_of(self.outputs.values()),
            c_void_p(self.workspace.ctypes.data),
        )

    def run(self) -> None:
        if status := self._run(*self._arguments):
            raise BenchError(f"model_run returned {status}")

"""Calls a compiled model through its C entry points. `ctypes` releases the GIL for each."""

import ctypes
import json
import mmap
import weakref
from collections.abc import Sequence
from contextlib import suppress
from ctypes import c_char_p, c_int, c_int64, c_size_t, c_void_p
from dataclasses import dataclass
from typing import Any, BinaryIO, TypeAlias

import numpy as np
from numpy.typing import NDArray

from relayout._errors import Error, InputError
from relayout._image import load, unload

Array: TypeAlias = NDArray[Any]
Shape: TypeAlias = tuple[int, ...]

_INVALID_ARGUMENT = 1
_ONNX_TYPES = {"float32": "float", "float64": "double"}


@dataclass(frozen=True)
class NodeArg:
    """An input or output. An open size is its name, or None if it has none."""

    name: str
    type: str
    shape: list[int | str | None]


def _describe(tensor: dict[str, Any]) -> NodeArg:
    shape = [axis or size for size, axis in zip(tensor["shape"], tensor["axes"], strict=True)]
    return NodeArg(
        tensor["name"], f"tensor({_ONNX_TYPES.get(tensor['type'], tensor['type'])})", shape
    )


def _find_dtype(tensor: dict[str, Any]) -> np.dtype[Any]:
    try:
        return np.dtype(str(tensor["type"]))
    except TypeError:
        cause = f"'{tensor['name']}' is {tensor['type']}, which NumPy lacks"
        raise Error(f"{cause}; import ml_dtypes first") from None


class Library:
    """It is unloaded with its last handle."""

    def __init__(self, image: BinaryIO, origin: str, name: str = "model") -> None:
        code = load(image, origin)
        weakref.finalize(self, unload, code).atexit = False

        def find(suffix: str, result: Any, *parameters: Any) -> Any:
            function = getattr(code, f"{name}_{suffix}", None)
            if function is None:
                cause = f"{origin} has no function {name}_{suffix}"
                raise Error(
                    f"{cause}; give the name that it was compiled with, or compile it again"
                )
            function.restype, function.argtypes = result, parameters
            return function

        description = json.loads(find("describe", c_char_p)())
        inputs, outputs = description["inputs"], description["outputs"]
        self.inputs, self.outputs = list(map(_describe, inputs)), list(map(_describe, outputs))
        self.input_types = list(map(_find_dtype, inputs))
        self.output_types = list(map(_find_dtype, outputs))
        self.create = find("create", c_int, c_int, c_void_p)
        self.bind = find("bind", c_int, c_void_p, c_void_p)
        self.output_shape = find("output_shape", c_int, c_void_p, c_size_t, c_void_p)
        self.workspace_size = find("workspace_size", c_size_t, c_void_p)
        self.run = find("run", c_int, c_void_p, c_void_p, c_void_p, c_void_p)
        self.destroy = find("destroy", None, c_void_p)
        self._error = find("error", c_char_p)

    def check(self, status: int) -> None:
        if status:
            kind = InputError if status == _INVALID_ARGUMENT else Error
            raise kind(self._error().decode(errors="replace"))


def _destroy(library: Library, pointer: c_void_p) -> None:
    library.destroy(pointer)


def _map_memory(size: int) -> Array:
    """Whole pages, which go back to the system when freed. `malloc` might keep them."""
    pages = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
    with suppress(OSError):
        pages.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(pages, np.uint8)


class Handle:
    """Threads and a workspace, for one run at a time."""

    def __init__(self, library: Library, threads: int) -> None:
        self._library, self._pointer = library, c_void_p()
        library.check(library.create(threads, ctypes.byref(self._pointer)))
        # Another thread may still be running it when the interpreter exits.
        weakref.finalize(self, _destroy, library, self._pointer).atexit = False
        self._inputs = (c_void_p * len(library.inputs))()
        self._outputs = (c_void_p * len(library.outputs))()
        self._shapes: list[Shape] | None = None
        self._results: list[tuple[Shape, np.dtype[Any]]] = []
        self._memory: Array = np.empty(0, np.uint8)
        self._workspace = 0

    def _bind(self, shapes: list[Shape]) -> None:
        library, self._shapes = self._library, None
        for shape, wanted in zip(shapes, library.inputs, strict=True):
            if len(shape) != len(wanted.shape):
                sizes = f"{wanted.shape}, not {list(shape)}"
                raise InputError(f"input '{wanted.name}' must have shape {sizes}")
        lists = [(c_int64 * len(shape))(*shape) for shape in shapes]
        addresses = (c_void_p * len(lists))(*map(ctypes.addressof, lists))
        library.check(library.bind(self._pointer, addresses))
        self._results = []
        for number, dtype in enumerate(library.output_types):
            extents = (c_int64 * len(library.outputs[number].shape))()
            library.check(library.output_shape(self._pointer, number, extents))
            self._results.append((tuple(extents), dtype))
        size = max(library.workspace_size(self._pointer), 1)
        if size > self._memory.size:
            self._memory = _map_memory(size)
            self._workspace = self._memory.ctypes.data
        self._shapes = shapes

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        """`inputs` must be dense, and of the right types."""
        shapes = [array.shape for array in inputs]
        if shapes != self._shapes:
            self._bind(shapes)
        outputs = [np.empty(shape, dtype) for shape, dtype in self._results]
        self._inputs[:] = [array.ctypes.data for array in inputs]
        self._outputs[:] = [array.ctypes.data for array in outputs]
        library = self._library
        library.check(library.run(self._pointer, self._inputs, self._outputs, self._workspace))
        return outputs

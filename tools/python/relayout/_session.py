"""A compiled model behind the interface of ONNX Runtime's session."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from relayout._cache import compile_once
from relayout._compiler import Model, Options, Source, as_file, make_flags, to_source
from relayout._errors import Error, InputError
from relayout._library import Array, Handle, Library, NodeArg
from relayout._onnxruntime import CPU_PROVIDER, RunOptions, SessionOptions

_ELF_MARK = b"\x7fELF"


def _is_library(source: Source) -> bool:
    if isinstance(source, bytes):
        return source.startswith(_ELF_MARK)
    if not source.is_file():
        return False
    with source.open("rb") as file:
        return file.read(len(_ELF_MARK)) == _ELF_MARK


def _copy(tensors: list[NodeArg]) -> list[NodeArg]:
    return [dataclasses.replace(tensor, shape=list(tensor.shape)) for tensor in tensors]


def _list_names(tensors: list[NodeArg]) -> str:
    return ", ".join(f"'{tensor.name}'" for tensor in tensors)


def _convert(value: Any, wanted: NodeArg, dtype: np.dtype[Any]) -> Array:
    """An array keeps its type, as converting it would hide a mistake and cost time."""
    try:
        array = np.asarray(value, None if hasattr(value, "dtype") else dtype)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"input '{wanted.name}' is no array of {dtype}: {error}") from None
    if array.dtype.newbyteorder("=") != dtype:
        raise InputError(f"input '{wanted.name}' must be {dtype}, not {array.dtype}")
    return np.require(array, dtype, ["C", "A"])


class InferenceSession:
    """Compiles a model, or finds it in the cache, or loads a library that `compile` wrote.

    Several threads may run it at once, and so may a forked child. `providers` and
    `provider_options` have no effect: `target` says where it runs. `name` is a library's.
    """

    def __init__(
        self,
        path_or_bytes: Model,
        sess_options: SessionOptions | None = None,
        providers: Sequence[object] | None = None,
        provider_options: Sequence[object] | None = None,
        *,
        name: str = "model",
        progress: bool = True,
        **options: Unpack[Options],
    ) -> None:
        source = to_source(path_or_bytes)
        self._threads = options.pop("threads", 0) or (
            sess_options.intra_op_num_threads if sess_options else 0
        )
        if _is_library(source):
            if flags := make_flags(options):
                raise Error(f"a compiled library takes no options, such as {flags[0]}")
        else:
            if self._threads:
                options["threads"] = self._threads
            source, name = compile_once(source, options, progress), "model"
        with as_file(source) as path:
            self._library = Library(path, name)
        self._feeds = list(zip(self._library.inputs, self._library.input_types, strict=True))
        self._numbers = {output.name: i for i, output in enumerate(self._library.outputs)}
        # A run takes one out, and makes a new one if all are in use. That needs no lock, which
        # a fork could leave held.
        self._idle = [Handle(self._library, self._threads)]

    def get_inputs(self) -> list[NodeArg]:
        return _copy(self._library.inputs)

    def get_outputs(self) -> list[NodeArg]:
        return _copy(self._library.outputs)

    def get_providers(self) -> list[str]:
        return [CPU_PROVIDER]

    def _gather(self, feed: Mapping[str, ArrayLike]) -> list[Array]:
        arrays = []
        for wanted, dtype in self._feeds:
            value: Any = feed.get(wanted.name)
            if value is None:
                break
            is_ready = type(value) is np.ndarray and value.dtype == dtype and value.flags.carray
            arrays.append(value if is_ready else _convert(value, wanted, dtype))
        if len(arrays) != len(self._feeds) or len(feed) > len(arrays):
            given = ", ".join(f"'{name}'" for name in feed) or "none"
            names = _list_names(self._library.inputs)
            raise InputError(f"the model's inputs are {names}, but it was given {given}")
        return arrays

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, ArrayLike],
        run_options: RunOptions | None = None,
    ) -> list[Array]:
        """Returns new arrays for the named outputs, or without any names for all."""
        for name in output_names or ():
            if name not in self._numbers:
                names = _list_names(self._library.outputs)
                raise InputError(f"the model's outputs are {names}, and not '{name}'")
        inputs = self._gather(input_feed)
        try:
            handle = self._idle.pop()
        except IndexError:
            handle = Handle(self._library, self._threads)
        try:
            outputs = handle.run(inputs)
        finally:
            self._idle.append(handle)
        return [outputs[self._numbers[name]] for name in output_names] if output_names else outputs

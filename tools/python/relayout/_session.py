"""A compiled model behind the interface of ONNX Runtime's session."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from relayout._cache import compile_once
from relayout._compiler import Model, Options, Source, make_flags, to_source
from relayout._errors import Error, InputError
from relayout._image import ELF_MARK, copy_to_memory
from relayout._library import Array, Library, NodeArg
from relayout._onnxruntime import CPU_PROVIDER, RunOptions, SessionOptions
from relayout._pool import HandlePool


def _is_library(source: Source) -> bool:
    if isinstance(source, bytes):
        return source.startswith(ELF_MARK)
    if not source.is_file():
        return False
    with source.open("rb") as file:
        return file.read(len(ELF_MARK)) == ELF_MARK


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
        threads = options.pop("threads", 0) or (
            sess_options.intra_op_num_threads if sess_options else 0
        )
        if _is_library(source):
            if flags := make_flags(options):
                raise Error(f"a compiled library takes no options, such as {flags[0]}")
            origin = "the library" if isinstance(source, bytes) else str(source)
            with copy_to_memory(source) as image:
                self._library = Library(image, origin, name)
        else:
            if threads:
                options["threads"] = threads
            self._library = compile_once(source, options, progress)
        self._feeds = list(zip(self._library.inputs, self._library.input_types, strict=True))
        self._numbers = {output.name: i for i, output in enumerate(self._library.outputs)}
        self._handles = HandlePool(self._library, threads)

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
        handle = self._handles.take()
        try:
            outputs = handle.run(inputs)
        finally:
            self._handles.give_back(handle)
        return [outputs[self._numbers[name]] for name in output_names] if output_names else outputs

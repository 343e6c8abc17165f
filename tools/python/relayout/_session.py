"""A compiled model behind the interface of ONNX Runtime's session."""

import copy
import dataclasses
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from relayout._compiler import Model, Options, Source, make_flags, run_compiler, to_source
from relayout._declarations import Declarations, ModelMetadata, read_declarations
from relayout._errors import Error, InputError
from relayout._image import ELF_MARK, copy_to_memory
from relayout._library import Array, Library, NodeArg
from relayout._onnxruntime import CPU_PROVIDER, RunOptions, SessionOptions, get_provider_name
from relayout._pool import HandlePool


def _is_library(source: Source) -> bool:
    if isinstance(source, bytes):
        return source.startswith(ELF_MARK)
    if not source.is_file():
        return False
    with source.open("rb") as file:
        return file.read(len(ELF_MARK)) == ELF_MARK


def _name_axes(library: Library, declared: Declarations) -> tuple[list[NodeArg], ...]:
    """The library also has names for unnamed axes, as `x[2]`, and for outputs has expressions."""
    known = {
        size
        for tensor in library.inputs
        for axis, size in enumerate(tensor.shape)
        if size != f"{tensor.name}[{axis}]"
    }

    def rename(tensor: NodeArg) -> NodeArg:
        names = declared.axes.get(tensor.name, [])
        shape = [
            size if isinstance(size, int) else name or (size if size in known else None)
            for size, name in zip(tensor.shape, [*names, *[None] * len(tensor.shape)], strict=False)
        ]
        return dataclasses.replace(tensor, shape=shape)

    return list(map(rename, library.inputs)), list(map(rename, library.outputs))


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

    Several threads may run it at once, and so may a forked child. `target`, and not
    `providers`, says where it runs. `name` is a library's.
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
        if others := [
            each for each in map(get_provider_name, providers or ()) if each != CPU_PROVIDER
        ]:
            warnings.warn(
                f"this session is no {others[0]}, and ignores that; target= says where it runs",
                stacklevel=2,
            )
        self._declared = Declarations()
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
            with copy_to_memory(b"") as image:
                run_compiler("cached", source, make_flags(options), progress, image)
                self._library = Library(image, "the compiled model")
            self._declared = read_declarations(source)
        self._inputs, self._outputs = _name_axes(self._library, self._declared)
        self._feeds = list(zip(self._library.inputs, self._library.input_types, strict=True))
        self._numbers = {output.name: i for i, output in enumerate(self._library.outputs)}
        self._handles = HandlePool(self._library, threads)

    def get_inputs(self) -> list[NodeArg]:
        return copy.deepcopy(self._inputs)

    def get_outputs(self) -> list[NodeArg]:
        return copy.deepcopy(self._outputs)

    def get_modelmeta(self) -> ModelMetadata:
        """Only an ONNX model has any."""
        return copy.deepcopy(self._declared.metadata)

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
            if defaults := sorted(self._declared.defaults.intersection(feed)):
                raise InputError(
                    f"input '{defaults[0]}' has a default value, which is compiled in; give "
                    f"another as input_values={{'{defaults[0]}': ...}}, or feed it to a session "
                    f"with cut_inputs=['{defaults[0]}']"
                )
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

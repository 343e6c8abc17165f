"""Reads what an ONNX model says of itself. It skips the weights, and needs no protobuf."""

import mmap
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from relayout._compiler import Source

_VARINT, _BYTES = 0, 2
# For each other type of field, its size.
_FIXED_SIZES = {1: 8, 5: 4}


@dataclass
class ModelMetadata:
    producer_name: str = ""
    graph_name: str = ""
    graph_description: str = ""
    domain: str = ""
    description: str = ""
    version: int = 2**63 - 1
    custom_metadata_map: dict[str, str] = field(default_factory=dict)


@dataclass
class Declarations:
    metadata: ModelMetadata = field(default_factory=ModelMetadata)
    # For each input and output with a shape, the name of each axis, or None.
    axes: dict[str, list[str | None]] = field(default_factory=dict)
    # The inputs that have a default value.
    defaults: set[str] = field(default_factory=set)


class _Message:
    """Fields go by their numbers in onnx.proto."""

    def __init__(self, data: bytes | mmap.mmap, start: int, end: int) -> None:
        self._data, self._start, self._end = data, start, end

    def _read_varint(self, at: int) -> tuple[int, int]:
        number = 0
        for length, byte in enumerate(self._data[at : min(at + 10, self._end)], 1):
            number |= (byte & 0x7F) << 7 * (length - 1)
            if byte < 0x80:
                return number, at + length
        raise ValueError("a number has no end")

    def find(self, wanted: int, wanted_kind: int = _BYTES) -> Iterator[Any]:
        at = self._start
        while at < self._end:
            tag, at = self._read_varint(at)
            kind, value = tag & 7, 0
            if kind in (_VARINT, _BYTES):
                value, at = self._read_varint(at)
            start = at
            at += {_VARINT: 0, _BYTES: value, **_FIXED_SIZES}[kind]
            if (tag >> 3, kind) == (wanted, wanted_kind):
                yield _Message(self._data, start, min(at, self._end)) if kind == _BYTES else value

    def get(self, *path: int) -> "_Message":
        """An absent message is empty."""
        inner = next(self.find(path[0]), _Message(b"", 0, 0))
        return inner.get(*path[1:]) if path[1:] else inner

    def text(self, number: int) -> str:
        inner = self.get(number)
        return inner._data[inner._start : inner._end].decode(errors="replace")


def _read(data: bytes | mmap.mmap) -> Declarations:
    model = _Message(data, 0, len(data))
    graph = model.get(7)
    metadata = ModelMetadata(
        producer_name=model.text(2),
        graph_name=graph.text(2),
        graph_description=graph.text(10),
        domain=model.text(4),
        description=model.text(6),
        version=next(model.find(5, _VARINT), ModelMetadata.version),
        custom_metadata_map={entry.text(1): entry.text(2) for entry in model.find(14)},
    )
    inputs = list(graph.find(11))
    axes = {
        value.text(1): [axis.text(2) or None for axis in value.get(2, 1, 2).find(1)]
        for value in (*graph.find(12), *inputs)
    }
    weights = {weight.text(8) for weight in graph.find(5)}
    return Declarations(metadata, axes, weights & {value.text(1) for value in inputs})


def read_declarations(source: Source) -> Declarations:
    """They are empty if it is no ONNX model."""
    with suppress(KeyError, OSError, ValueError):
        if isinstance(source, bytes):
            return _read(source)
        with source.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
            return _read(data)
    return Declarations()

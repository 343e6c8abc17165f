"""Converts networks of the zoo to fewer bits, with ONNX Runtime's own tools."""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization
from onnxruntime.transformers.float16 import convert_float_to_float16

from bench.problem import Array

CALIBRATION_SAMPLES = 4


class Samples:
    """Seeded random inputs, from which the quantizer takes its ranges."""

    def __init__(self, source: Path) -> None:
        data = onnx.load(source).graph.input[0]
        shape = [dim.dim_value for dim in data.type.tensor_type.shape.dim]
        random = np.random.default_rng(0)
        self.rest: Iterator[dict[str, Array]] = (
            {data.name: random.standard_normal(shape, np.float32)}
            for _ in range(CALIBRATION_SAMPLES)
        )

    def get_next(self) -> dict[str, Array] | None:
        return next(self.rest, None)


def to_int8(source: Path, path: Path) -> None:
    """Weights have 7 bits, as the peers' sums would saturate without VNNI."""
    logging.disable(logging.WARNING)
    unsigned = quantization.QuantType.QUInt8
    quantization.quantize_static(
        source, path, Samples(source), per_channel=True, reduce_range=True, activation_type=unsigned
    )


def to_f16(source: Path, path: Path) -> None:
    onnx.save(convert_float_to_float16(onnx.load(source), keep_io_types=True), path)


# By the end of a network's name. What comes before that names its source.
CONVERTERS: dict[str, Callable[[Path, Path], None]] = {"int8": to_int8, "f16": to_f16}

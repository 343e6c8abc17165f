"""Converts networks of the zoo to fewer bits, with ONNX Runtime's own tools."""

import logging
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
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


def to_int8(source: Path, path: Path, has_seven_bits: bool = True) -> None:
    """With all 8 bits in the weights, the peers' sums saturate without VNNI.

    Preparing folds batch norms. One that stayed would cost ONNX Runtime two transposes, and a
    return to floats.
    """
    logging.disable(logging.WARNING)
    quantization.quant_pre_process(source, path, skip_symbolic_shape=True)
    quantization.quantize_static(
        path,
        path,
        Samples(source),
        per_channel=True,
        reduce_range=has_seven_bits,
        activation_type=quantization.QuantType.QUInt8,
    )


def to_f16(source: Path, path: Path) -> None:
    onnx.save(convert_float_to_float16(onnx.load(source), keep_io_types=True), path)


def make_four_bit_product(rows: int, path: Path) -> None:
    """A layer of a language model. Without an `accuracy_level`, every engine sums in f32."""
    size, block = 4096, 32
    node = f"com.microsoft.MatMulNBits<K={size}, N={size}, bits=4, block_size={block}>(x, w, s)"
    model = onnx.parser.parse_model(
        '<ir_version: 10, opset_import: ["": 21, "com.microsoft": 1]>'
        f"g (float[{rows},{size}] x) => (float[{rows},{size}] y) {{ y = {node} }}"
    )
    random = np.random.default_rng(0)
    pairs = random.integers(0, 256, (size, size // block, block // 2), np.uint8)
    scales = random.uniform(0.002, 0.004, size * size // block).astype(np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(pairs, "w"))
    model.graph.initializer.append(onnx.numpy_helper.from_array(scales, "s"))
    onnx.save(model, path)


# By the end of a network's name. What comes before that names its source.
CONVERTERS: dict[str, Callable[[Path, Path], None]] = {
    "int8": to_int8,
    "full8": partial(to_int8, has_seven_bits=False),
    "f16": to_f16,
}

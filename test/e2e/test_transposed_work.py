"""A transposed convolution multiplies by no inserted zero, so a stride adds no work."""

import math
import re
from pathlib import Path

import pytest

from support import Program

INPUTS, OUTPUTS, EXTENT = 3, 8, 200
GENERIC = re.compile(
    r"linalg\.generic \{indexing_maps = \[(.*?)\], iterator_types.*? ins\((.*?)\) outs\((.*?)\)"
    r"(.*?)linalg\.yield",
    re.DOTALL,
)


def count_multiplications(linalg: str) -> int:
    """Sums, over the generic ops, the products in the body times the extents of the loops."""
    total = 0
    for maps, inputs, outputs, body in GENERIC.findall(linalg):
        if "arith.mulf" not in body:
            continue
        shapes = re.findall(r"tensor<([\dx]+)xf32>", inputs + outputs)
        signatures = re.findall(r"affine_map<\((.*?)\) -> \((.*?)\)>", maps)
        extents = {}
        for shape, (_, indices) in zip(shapes, signatures, strict=True):
            extents |= zip(indices.split(", "), map(int, shape.split("x")), strict=True)
        loops = signatures[0][0].split(", ")
        total += body.count("arith.mulf") * math.prod(extents[loop] for loop in loops)
    return total


def make_type(*shape: int) -> str:
    return f"tensor<{'x'.join(map(str, shape))}xf32>"


@pytest.mark.parametrize("algorithm", ["phases", "overlap-add"])
@pytest.mark.parametrize(
    ("rank", "size", "strides"),
    [(1, 16, [1, 2, 3, 5, 8, 16, 128]), (2, 4, [1, 2, 3, 4, 7])],
    ids=["1d", "2d"],
)
def test_multiplications(
    relayout_opt: Program, tmp_path: Path, algorithm: str, rank: int, size: int, strides: list[int]
) -> None:
    x, w = make_type(1, INPUTS, *[EXTENT] * rank), make_type(INPUTS, OUTPUTS, *[size] * rank)
    needed = INPUTS * OUTPUTS * (size * EXTENT) ** rank
    for stride in strides:
        y = make_type(1, OUTPUTS, *[(EXTENT - 1) * stride + size] * rank)
        model = tmp_path / "model.mlir"
        model.write_text(
            f"""func.func @main(%x: {x}, %w: {w}) -> {y} {{
              %y = nn.conv_transpose %x, %w strides {[stride] * rank} : ({x}, {w}) -> {y}
              return %y : {y}
            }}"""
        )
        linalg = relayout_opt(
            model,
            f"--nn-decompose-conv-transpose=algorithm={algorithm}",
            "--convert-nn-to-linalg",
            "--linalg-generalize-named-ops",
            "--mlir-print-local-scope",
        ).stdout
        # A phase also reads the padding, at one position fewer than it has taps.
        border = math.ceil(size / stride) - 1 if algorithm == "phases" else 0
        allowed = INPUTS * OUTPUTS * (size * (EXTENT + border)) ** rank
        assert needed <= count_multiplications(linalg) <= allowed, f"stride {stride}"

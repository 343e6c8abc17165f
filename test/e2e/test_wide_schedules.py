"""The cases are right with the layouts and schedules for AVX-512, on any processor with AVX2."""

from pathlib import Path

import pytest

from running import check_model, find_tensors
from support import CASES, Program, read_tensor


@pytest.mark.parametrize("name", sorted(path.parent.name for path in CASES.glob("*/model.onnx")))
def test_case(relayout: Program, tmp_path: Path, name: str) -> None:
    case = CASES / name
    expected = [read_tensor(path) for path in find_tensors(case, "output")]
    inputs = find_tensors(case, "input")
    model = case / "model.onnx"
    check_model(relayout, "x86-avx512", model, inputs, expected, tmp_path, "--limit-to-avx2")

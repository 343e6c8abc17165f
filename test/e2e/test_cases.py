"""Each graph in cases/ gives its stored outputs."""

from pathlib import Path

import pytest

from running import TARGETS, check_model, find_tensors
from support import CASES, Program, read_tensor


@pytest.mark.parametrize("target", [*TARGETS, "opencl"])
@pytest.mark.parametrize("name", sorted(path.parent.name for path in CASES.glob("*/model.onnx")))
def test_case(relayout: Program, tmp_path: Path, name: str, target: str) -> None:
    case = CASES / name
    expected = [read_tensor(path) for path in find_tensors(case, "output")]
    inputs = find_tensors(case, "input")
    check_model(relayout, target, case / "model.onnx", inputs, expected, tmp_path)
    for data in sorted(case.glob("test_data_set_*")) if name.startswith("size_") else ():
        expected = [read_tensor(path) for path in find_tensors(case, "output", data.name)]
        inputs = find_tensors(case, "input", data.name)
        check_model(
            relayout, target, case / "model.onnx", inputs, expected, tmp_path, "--keep-open"
        )

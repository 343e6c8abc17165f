"""Each graph in cases/ gives its stored outputs."""

from pathlib import Path

import pytest

from ptx import sample_architectures
from running import TARGETS, check_model, find_tensors
from support import CASES, Program, read_tensor

NAMES = sorted(path.parent.name for path in CASES.glob("*/model.onnx"))


def check_case(relayout: Program, folder: Path, name: str, target: str, *flags: str) -> None:
    def check(data: str, *more: str) -> None:
        expected = [read_tensor(path) for path in find_tensors(case, "output", data)]
        inputs = find_tensors(case, "input", data)
        check_model(relayout, target, case / "model.onnx", inputs, expected, folder, *flags, *more)

    case = CASES / name
    check("test_data_set_0")
    for data in sorted(case.glob("test_data_set_*")) if name.startswith("size_") else ():
        check(data.name, "--keep-open")


@pytest.mark.parametrize("target", [*TARGETS, "opencl"])
@pytest.mark.parametrize("name", NAMES)
def test_case(relayout: Program, tmp_path: Path, name: str, target: str) -> None:
    check_case(relayout, tmp_path, name, target)


@pytest.mark.parametrize("name", NAMES)
def test_case_on_cuda(relayout: Program, tmp_path: Path, name: str) -> None:
    for flag in sample_architectures(NAMES.index(name)):
        check_case(relayout, tmp_path, name, "cuda", flag)

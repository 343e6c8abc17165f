"""Each of ONNX's conformance tests is right, or is refused as the documentation says."""

from pathlib import Path

import pytest

from conformance import Case, documented_refusals, find_cases
from running import check_model, on_each_target
from support import Program

CASES = list(find_cases())
REFUSALS = documented_refusals()


def select(is_refused: bool) -> pytest.MarkDecorator:
    cases = [case for case in CASES if (case.name in REFUSALS) == is_refused]
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.name)


@on_each_target
@select(is_refused=False)
def test_right(relayout: Program, tmp_path: Path, case: Case, target: str) -> None:
    model = tmp_path / "model.onnx"
    inputs = case.save_with_constant_operands(model)
    check_model(relayout, target, model, inputs, case.outputs, tmp_path)


@select(is_refused=True)
def test_refused(relayout: Program, tmp_path: Path, case: Case) -> None:
    model = tmp_path / "model.onnx"
    case.save_with_constant_operands(model)
    assert REFUSALS[case.name] in relayout("import", model, status=1).stderr


def test_few_are_refused() -> None:
    assert REFUSALS.keys() <= {case.name for case in CASES}
    assert len(CASES) > 500
    assert len(REFUSALS) <= 0.05 * len(CASES)

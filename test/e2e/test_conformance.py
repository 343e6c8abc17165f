"""Each of ONNX's conformance tests is right, or is refused as the documentation says."""

from pathlib import Path

import pytest

from conformance import DISPUTED, WIDE_TYPES, Case, documented_refusals, find_cases, find_types
from graphs import open_reference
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
    expected = case.outputs
    if case.name in DISPUTED:
        expected = open_reference(model).run(None, {"x": inputs[0]})
    if find_types(case.model.graph) & WIDE_TYPES:
        target = "interpreter"
    check_model(relayout, target, model, inputs, expected, tmp_path)


@select(is_refused=True)
def test_refused(relayout: Program, tmp_path: Path, case: Case) -> None:
    model = tmp_path / "model.onnx"
    case.save_with_constant_operands(model)
    assert REFUSALS[case.name] in relayout("import", model, status=1).stderr


def test_few_are_refused() -> None:
    assert REFUSALS.keys() <= {case.name for case in CASES}
    assert len(CASES) > 900
    assert len(REFUSALS) <= 0.03 * len(CASES)

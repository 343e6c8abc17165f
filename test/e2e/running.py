"""Runs models with `relayout run`, on each target that the tests cover."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pytest
from numpy.typing import NDArray

from support import Program, assert_right, read_tensor, skip_unless_host_runs

Array = NDArray[np.generic]

TARGETS = ["interpreter", "x86-avx2", "host"]
on_each_target = pytest.mark.parametrize("target", TARGETS)


def check_model(
    relayout: Program,
    target: str,
    model: Path,
    inputs: Sequence[Path | Array],
    expected: Sequence[Array],
    scratch: Path,
    *flags: str,
    warning: str = "",
) -> None:
    """Fails unless the model's outputs are right, and each warning holds `warning`."""
    skip_unless_host_runs("x86-avx2" if "--limit-to-avx2" in flags else target)
    arguments = [f"--target={target}", *flags]
    for index, tensor in enumerate(inputs):
        path = tensor if isinstance(tensor, Path) else scratch / f"input{index}.npy"
        if path is not tensor:
            np.save(path, tensor)
        arguments.append(f"--input={path}")
    outputs = [scratch / f"output{index}.npy" for index in range(len(expected))]
    done = relayout("run", model, *arguments, *(f"--output={path}" for path in outputs))
    warnings = [line for line in done.stderr.splitlines() if "warning" in line]
    assert all(warning and warning in line for line in warnings), warnings
    for path, reference in zip(outputs, expected, strict=True):
        assert_right(read_tensor(path), reference)


def find_tensors(case: Path, role: str, data: str = "test_data_set_0") -> list[Path]:
    """The `input` or `output` files of a case in ONNX's backend-test format, in order."""
    paths = (case / data).glob(f"{role}_*.pb")
    return sorted(paths, key=lambda path: int(path.stem.rpartition("_")[2]))

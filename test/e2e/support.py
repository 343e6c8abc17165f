"""Running programs, reading tensors and judging results."""

import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import pytest
from numpy.typing import NDArray

from bench.accuracy import find_mismatch
from host import instruction_sets

ROOT = Path(__file__).resolve().parents[2]
CASES = Path(__file__).resolve().parent / "cases"


@dataclass(frozen=True)
class Program:
    path: Path

    def __call__(self, *arguments: object, status: int = 0) -> subprocess.CompletedProcess[str]:
        """Runs the program, and fails the test unless it exits with `status`."""
        command = [str(part) for part in (self.path, *arguments)]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode != status:
            pytest.fail(f"{shlex.join(command)} exited with {done.returncode}:\n{done.stderr}")
        return done


def skip_unless_host_runs(target: str) -> None:
    if target.startswith("x86-") and target.removeprefix("x86-") not in instruction_sets():
        pytest.skip(f"this processor cannot run {target}")


def read_tensor(path: Path) -> NDArray[np.generic]:
    """Reads a .npy or an ONNX .pb file."""
    if path.suffix == ".npy":
        return np.load(path)
    return onnx.numpy_helper.to_array(onnx.load_tensor(path))


def assert_right(result: NDArray[np.generic], reference: NDArray[np.generic]) -> None:
    if mismatch := find_mismatch(result, reference):
        pytest.fail(mismatch)

"""Writes PTX, and checks it with NVIDIA's assembler and the simulated driver."""

import json
import os
import re
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

from support import Program

ARCHITECTURES = ["sm_75", "sm_80", "sm_90"]
CUDA_PERIOD = int(os.environ.get("RELAYOUT_CUDA_PERIOD", "6"))


def sample_architectures(number: int) -> list[str]:
    """Flags for the simulated runs of a numbered test. Each is taken once in a period."""
    return [
        f"--gpu-arch={name}"
        for turn, name in enumerate(ARCHITECTURES[:2])
        if (number + turn) % CUDA_PERIOD == 0
    ]


@contextmanager
def count_work(folder: Path) -> Iterator[Counter[str]]:
    """Afterwards, it holds the sums of what the simulator has counted."""
    path, total = folder / "launches.jsonl", Counter[str]()
    path.write_text("")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SIMULATOR_REPORT", str(path))
        yield total
    for launch in map(json.loads, path.read_text().splitlines()):
        total.update({name: count for name, count in launch.items() if name != "kernel"})


def emit_ptx(relayout: Program, model: Path, folder: Path, architecture: str = "sm_75") -> Path:
    path = folder / "model.ptx"
    flags = ["--target=cuda", "--emit=ptx", f"--gpu-arch={architecture}"]
    relayout("compile", model, *flags, "-o", path)
    return path


def assemble(path: Path, architecture: str) -> None:
    """Fails unless every kernel assembles without spilling a register."""
    ptxas = shutil.which("ptxas") or pytest.skip("ptxas is not on the path")
    flags = [f"--gpu-name={architecture}", "--verbose", "-o", path.with_suffix(".cubin")]
    spills = re.findall(r"(\d+) bytes spill stores", Program(Path(ptxas))(path, *flags).stderr)
    assert spills == ["0"] * path.read_text().count(".entry "), spills

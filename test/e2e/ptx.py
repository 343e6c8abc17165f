"""Writes PTX, and checks it with NVIDIA's assembler."""

import re
import shutil
from pathlib import Path

import pytest

from support import Program

ARCHITECTURES = ["sm_75", "sm_80", "sm_90"]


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

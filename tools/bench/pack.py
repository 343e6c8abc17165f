"""Packs compiled networks with their data, for a machine that has a GPU but no compiler."""

import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from bench.compiled import run_compiler
from bench.measure import Settings
from bench.problem import BenchError
from bench.reference import load_problem

MAIN = "import sys\n\nfrom bench.packed import main\n\nsys.exit(main())\n"


def count_bytes(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def pack(paths: Iterable[Path], folder: Path, settings: Settings, limit: float) -> None:
    """Leaves out each network that would take the folder past `limit` bytes."""
    if folder.exists() and any(folder.iterdir()):
        raise BenchError(f"{folder} is not empty")
    ignored = shutil.ignore_patterns("__pycache__")
    for package in ("bench", "devtool"):
        shutil.copytree(Path(__file__).parents[1] / package, folder / package, ignore=ignored)
    (folder / "__main__.py").write_text(MAIN)
    for path in paths:
        name = path.parent.name if path.stem == "model" else path.stem
        own = folder / "networks" / name
        if count_bytes(folder) + path.stat().st_size <= limit:
            own.mkdir(parents=True)
            flags = settings.all_flags()
            run_compiler(settings.compiler, "compile", path, "-o", own / "model.so", *flags)
            problem = load_problem(path, settings.input_shapes)
            np.savez(own / "inputs.npz", *problem.inputs.values())
            np.savez(own / "expected.npz", *problem.expected.values())
            if count_bytes(folder) <= limit:
                continue
            shutil.rmtree(own)
        print(f"Left out {name}, which does not fit", file=sys.stderr)

"""Finds the zoo's networks in the cache, and exports those that are missing."""

import ast
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from devtool.install import create_venv, pip_install
from devtool.process import CACHE, run

FOLDER = CACHE / "zoo"
SCRIPT = Path(__file__).with_name("make_zoo.py")
TORCH_VERSION = "2.10.0"


def network_names() -> list[str]:
    """The keys of the script's table. Importing it for them would need PyTorch."""
    table = next(node for node in ast.parse(SCRIPT.read_text()).body if is_zoo_table(node))
    keys = next(node for node in ast.walk(table) if isinstance(node, ast.Dict)).keys
    return [ast.literal_eval(key) for key in keys if key]


def is_zoo_table(node: ast.stmt) -> bool:
    return isinstance(node, ast.AnnAssign) and ast.unparse(node.target) == "ZOO"


def ensure_torch() -> Path:
    """A Python with PyTorch. It has an environment of its own, as nothing else needs it."""
    folder = CACHE / "torch"
    python = folder / "bin" / "python"
    probe = [str(python), "-c", "import onnx, torch, torchvision"]
    if python.exists() and subprocess.run(probe, capture_output=True).returncode == 0:
        return python
    print(f"Installing PyTorch into {folder}")
    # The build on conda-forge comes without gigabytes of CUDA libraries.
    if shutil.which("micromamba"):
        packages = [f"pytorch-cpu={TORCH_VERSION}", "torchvision", "onnx"]
        run("micromamba", "create", "--yes", "--prefix", folder, "-c", "conda-forge", *packages)
    else:
        pip_install(create_venv(folder), f"torch=={TORCH_VERSION}", "torchvision", "onnx")
    return python


def path_of(name: str) -> Path:
    return FOLDER / f"{name}.onnx"


def export_missing(names: Sequence[str]) -> None:
    missing = [name for name in names if not path_of(name).exists()]
    if not missing:
        return
    python = ensure_torch()
    print("Exporting", *missing)
    FOLDER.mkdir(parents=True, exist_ok=True)
    # An interrupted export must not leave half a file under its final name.
    with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
        run(python, SCRIPT, scratch, *missing, capture=True)
        for file in Path(scratch).iterdir():
            file.replace(FOLDER / file.name)

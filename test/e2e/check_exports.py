"""Checks the output of both PyTorch exporters against ONNX Runtime.

The first run installs PyTorch and exports the models into the cache.
"""

import argparse
import hashlib
import os
import sys
import tempfile
from pathlib import Path

import pytest

from devtool.install import ensure_torch, pip_install
from devtool.process import BIN, CACHE, run
from graphs import check_against_reference
from support import ROOT, Program

SCRIPT = Path(__file__).with_name("export_models.py")
# The dynamo exporter's packages. onnxscript 0.5 mixes up the biases of sibling convolutions.
PACKAGES = ("onnxscript==0.7.2", "onnx-ir==1.2.0", "packaging==25.0")
SIZES = {".batch": (1, 3, 8), ".open": (12, 24)}


def export(is_zoo: bool) -> list[Path]:
    python = ensure_torch()
    version = hashlib.sha256(SCRIPT.read_bytes() + str(PACKAGES).encode()).hexdigest()[:8]
    packages = CACHE / "exports" / version / "packages"
    if not packages.exists():
        pip_install(python, "--no-deps", "--target", packages, *PACKAGES)
    folder = packages.with_name("zoo" if is_zoo else "small")
    search = f"PYTHONPATH={packages}:{ROOT / 'tools'}"
    run("env", search, python, SCRIPT, folder, *(["--zoo"] if is_zoo else []))
    return sorted(folder.glob("*.onnx"))


def check(relayout: Program, target: str, model: Path, scratch: Path) -> None:
    flags = ["--keep-open"]
    # Each is taken for all of a model's open sizes.
    for size in SIZES.get(model.suffixes[0], (1,)):
        check_against_reference(relayout, target, model, scratch, size, *flags)


def main() -> int:
    parser = argparse.ArgumentParser(prog="test/e2e/exports", description=__doc__)
    parser.add_argument("--target", default="host", help="what to run on (default: host)")
    parser.add_argument("--small", action="store_true", help="leave out the whole classifiers")
    arguments = parser.parse_args()
    relayout = Program(Path(os.environ.get("RELAYOUT_BIN_DIR", BIN)) / "relayout")

    models = export(is_zoo=False)
    # The interpreter would take hours over whole classifiers.
    if not arguments.small and arguments.target != "interpreter":
        models += export(is_zoo=True)
    wrong = 0
    for model in models:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                check(relayout, arguments.target, model, Path(scratch))
                print("right", model.stem, flush=True)
            except pytest.fail.Exception as failure:
                print("WRONG", model.stem, failure, flush=True)
                wrong += 1
    print(f"{len(models) - wrong} of {len(models)} models are right on {arguments.target}")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())

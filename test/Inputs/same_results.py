"""Usage: same_results.py RELAYOUT MODEL... Each must give the first one's first result."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

sys.path.append(str(Path(__file__).resolve().parents[2] / "tools"))

from bench.accuracy import find_mismatch


def interpret(relayout: str, model: str) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "model.mlir"), Path(folder, "result.npy")
        source.write_text(Path(model).read_text())
        command = [relayout, "run", source, "--target=interpreter", f"--output={result}"]
        subprocess.run(command, check=True)
        return np.load(result)


def main(relayout: str, first: str, *others: str) -> str | None:
    expected = interpret(relayout, first)
    for model in others:
        if mismatch := find_mismatch(interpret(relayout, model), expected):
            return f"{model}: {mismatch}"
    return None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

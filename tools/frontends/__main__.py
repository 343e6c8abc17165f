"""Exports layers and networks through torch-mlir and JAX, and checks Relayout on each.

Every case must give the framework's own result. The report also says whether it is wholly raised to
nn, and compares the time of each of the zoo's classifiers with that of its ONNX form.
"""

import argparse
import re
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path

import numpy as np

from bench import timing, zoo
from bench.accuracy import find_mismatch
from bench.compiled import Compiled, compile_library, run_compiler
from bench.problem import BenchError, Problem, allocate_like
from devtool.install import ensure_torch, pip_install
from devtool.process import BUILD, CACHE, run

FOLDER = CACHE / "frontends"
COMPILER = BUILD / "bin" / "relayout"
REQUIREMENTS = Path(__file__).with_name("requirements.txt")
OTHER_OP = re.compile(r"= ((?!nn\.|arith\.constant)[a-z_]+\.\w+)")


def export(patterns: list[str]) -> None:
    python = ensure_torch()
    # The dependencies would bring a second PyTorch.
    pip_install(python, "--no-deps", "--requirement", REQUIREMENTS)
    run(python, "-m", "frontends.export", FOLDER, *patterns)


def check(case: Path) -> set[str]:
    """Raises BenchError unless the result is right, and returns the ops that are not raised."""
    model, x = case / "model.mlir", case / "input.npy"
    with tempfile.TemporaryDirectory() as scratch:
        result, raised = Path(scratch) / "output.npy", Path(scratch) / "raised.mlir"
        run_compiler(COMPILER, "run", model, f"--input={x}", f"--output={result}")
        if mismatch := find_mismatch(np.load(result), np.load(case / "output.npy")):
            raise BenchError(mismatch)
        shape = "x".join(map(str, np.load(x).shape))
        run_compiler(COMPILER, "import", model, f"--input-shape=input0={shape}", "-o", raised)
        return set(OTHER_OP.findall(raised.read_text()))


def compare_with_onnx(case: Path, network: str, seconds: float) -> float:
    """The case's time over that of the same network in the zoo, on one thread."""
    zoo.export_missing([network])
    data = np.load(case / "input.npy")
    x = allocate_like(data)
    x[...] = data
    engines = {}
    for name, path in (("case", case / "model.mlir"), ("onnx", zoo.path_of(network))):
        problem = Problem(path, {"x": x}, {"y": np.load(case / "output.npy")})
        engines[name] = Compiled(problem, 1, compile_library(COMPILER, path, []))
        engines[name].check()
    times = timing.time_in_turns({name: e.take_turn for name, e in engines.items()}, seconds)
    return times["case"] / times["onnx"]


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/dev frontends", description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], help="as in 'jax_*'; default: all")
    parser.add_argument("--seconds", type=float, default=8, help="to time each classifier; or 0")
    options = parser.parse_args()
    export(options.patterns)
    cases = [
        case
        for case in sorted(FOLDER.iterdir())
        if any(fnmatch(case.name, pattern) for pattern in options.patterns)
    ]
    right = raised = 0
    for case in cases:
        network = case.name.partition("_")[2]
        try:
            left = check(case)
            note = f"leaves {', '.join(sorted(left))}" if left else "wholly raised"
            if options.seconds and network in zoo.network_names():
                ratio = compare_with_onnx(case, network, options.seconds)
                note += f", {ratio:.2f} of the time of its ONNX form"
        except BenchError as error:
            print(f"{case.name:28} FAILED: {error}", flush=True)
            continue
        right += 1
        raised += not left
        print(f"{case.name:28} right, {note}", flush=True)
    print(f"Of {len(cases)} cases, {right} are right and {raised} are wholly raised.")
    return int(not cases or right < len(cases))


if __name__ == "__main__":
    sys.exit(main())

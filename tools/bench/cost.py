"""Times compilers on one model, in turns, and gives their peak memory. The linker counts too."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import onnx.parser

WIDTH = 4096


def save_products(path: Path, gigabytes: float) -> None:
    """A chain of dense layers, as PyTorch exports them."""
    count = round(gigabytes * 1e9 / (4 * WIDTH**2))
    body = " ".join(f"x{i + 1} = Gemm<transB=1>(x{i}, w{i})" for i in range(count))
    model = onnx.parser.parse_model(
        '<ir_version: 10, opset_import: ["": 21]>'
        f"g (float[1,{WIDTH}] x0) => (float[1,{WIDTH}] x{count}) {{ {body} }}"
    )
    random = np.random.default_rng(0)
    for i in range(count):
        weights = random.random((WIDTH, WIDTH), np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(weights, f"w{i}"))
    onnx.save(model, path)


def measure(compiler: Path, model: Path, library: Path) -> tuple[float, float, float]:
    """The seconds on the clock and on all cores, and the MiB."""
    start = time.perf_counter()
    child = subprocess.Popen([compiler, "compile", model, "-o", library])
    _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start
    if status != 0:
        sys.exit(f"{compiler} failed")
    library.unlink()
    return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compilers", nargs="+", type=Path, metavar="RELAYOUT")
    parser.add_argument("--repeat", type=int, default=5, help="default: 5")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--model", type=Path, metavar="FILE.onnx")
    source.add_argument("--gigabytes", type=float, help="make a model with so many weights")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        model = options.model or Path(folder, "model.onnx")
        if not options.model:
            # A child's peak starts from that of its parent, which so must stay small.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(save_products, model, options.gigabytes).result()
        rounds = [
            [measure(compiler, model, Path(folder, "model.so")) for compiler in options.compilers]
            for _ in range(options.repeat)
        ]
    for compiler, runs in zip(options.compilers, zip(*rounds, strict=True), strict=True):
        wall, busy, peaks = zip(*runs, strict=True)
        times = f"{statistics.median(wall):.2f} s, {statistics.median(busy):.2f} s of all cores"
        print(f"{compiler}: {times}, at most {max(peaks):.0f} MiB")


if __name__ == "__main__":
    main()

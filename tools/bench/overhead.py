"""Times the start of a Python program and the cost of a call, beside ONNX Runtime's.

Run it with the packages relayout, onnx and onnxruntime installed, and give it a model.
"""

import importlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit

import numpy as np
import onnx.parser

PACKAGES = ["relayout", "onnxruntime"]
CALLS = 10_000
TRIALS = 7


def time_start(package: str, model: str) -> float:
    """The seconds that a new process takes to make a session and end."""
    code = f"import sys, {package}; {package}.InferenceSession(sys.argv[1])"
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", code, model], check=True)
    return time.perf_counter() - start


def time_call(package: str) -> float:
    """The seconds of one run of a model that does next to nothing."""
    model = onnx.parser.parse_model(
        '<ir_version: 10, opset_import: ["" : 20]> g (float[N,8] x) => (y) { y = Relu(x) }'
    )
    session = importlib.import_module(package).InferenceSession(model.SerializeToString())
    feed = {"x": np.ones((1, 8), np.float32)}
    totals = timeit.repeat(lambda: session.run(None, feed), number=CALLS, repeat=TRIALS)
    return statistics.median(totals) / CALLS


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as cache:
        os.environ["RELAYOUT_CACHE"] = cache
        for package in PACKAGES:
            first, *later = (time_start(package, sys.argv[1]) for _ in range(1 + TRIALS))
            starts = f"first start {first:.2f} s, later ones {statistics.median(later):.2f} s"
            print(f"{package}: {starts}, a call {time_call(package) * 1e6:.1f} µs")


if __name__ == "__main__":
    main()

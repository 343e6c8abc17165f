"""Checks the networks in this folder, and times the zoo's beside PyTorch with cuDNN.

It needs NumPy, and for the comparison PyTorch and torchvision. Both engines start and end in the
host's memory. The exit status is 1 if one of our results is wrong or missing.
"""

import argparse
from pathlib import Path

import numpy as np

from bench.compiled import Compiled, Library
from bench.problem import Array, BenchError, Engine, Problem
from bench.timing import time_in_turns

NETWORKS = Path(__file__).parents[1] / "networks"


def read_arrays(path: Path) -> dict[str, Array]:
    with np.load(path) as arrays:
        return dict(arrays)


def load_peer(problem: Problem) -> Engine | str:
    """PyTorch, or why it cannot run the network."""
    try:
        from bench.workers.pytorch import CudaWorker

        peer = CudaWorker(problem)
        peer.check()
    except Exception as error:
        return " ".join(str(error).split())
    return peer


def measure(folder: Path, seconds: float) -> str:
    inputs, expected = (read_arrays(folder / f"{name}.npz") for name in ("inputs", "expected"))
    problem = Problem(folder, inputs, expected)
    ours = Compiled(problem, 1, Library(folder / "model.so"))
    ours.check()
    if not seconds:
        return "right"
    peer = load_peer(problem)
    if isinstance(peer, str):
        own = time_in_turns({"ours": ours.take_turn}, seconds)["ours"]
        return f"right, {own * 1e3:.3f} ms; no PyTorch: {peer}"
    own, other = time_in_turns({"ours": ours.take_turn, "peer": peer.take_turn}, seconds).values()
    return f"right, {own * 1e3:.3f} ms; PyTorch {other * 1e3:.3f} ms; speed-up {other / own:.2f}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=0.5, help="for each; 0 only checks")
    seconds = parser.parse_args().seconds
    folders = sorted(NETWORKS.glob("*"))
    failures = 0
    for folder in folders:
        try:
            outcome = measure(folder, seconds)
        except (BenchError, OSError) as error:
            outcome = f"FAILED: {error}"
            failures += 1
        print(f"{folder.name}: {outcome}", flush=True)
    print(f"{len(folders) - failures} of {len(folders)} are right")
    return int(failures > 0 or not folders)

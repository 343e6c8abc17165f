"""Checks the zoo's classifiers through `torch.compile`, and times them beside Inductor.

    PYTHONPATH=tools python -m bench.under_torch [NAME ...]

It needs the packages relayout, torch, torchvision and onnxscript, and a C++ compiler for Inductor.
"""

import argparse
import functools
import statistics
import sys
import warnings

import torch

from bench import timing
from bench.accuracy import find_mismatch
from bench.make_zoo import CLASSIFIERS, ZOO, make_network


def measure(name: str, seconds: float) -> tuple[str | None, list[float]]:
    """How our result is wrong, and our time and Inductor's."""
    torch.compiler.reset()
    network, x = make_network(name), torch.randn(ZOO[name][1])
    runs = {
        backend: functools.partial(torch.compile(network, backend=backend), x)
        for backend in ("relayout", "inductor")
    }
    with torch.no_grad():
        fault = find_mismatch(runs["relayout"]().numpy(), network(x).numpy())
        runs["inductor"]()
        turns = {key: functools.partial(timing.take_turn, run) for key, run in runs.items()}
        return fault, list(timing.time_in_turns(turns, seconds).values())


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("names", nargs="*", default=CLASSIFIERS)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=2)
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    # A graph that is left to PyTorch would be timed as ours.
    warnings.filterwarnings("error", "Relayout")

    print("| Network | Relayout, ms | Inductor, ms | Speed-up | Result |")
    print("| --- | ---: | ---: | ---: | --- |")
    ratios, is_wrong = [], False
    for name in options.names:
        fault, (ours, theirs) = measure(name, options.seconds)
        is_wrong |= bool(fault)
        ratios.append(theirs / ours)
        times = f"{1e3 * ours:.1f} | {1e3 * theirs:.1f} | {ratios[-1]:.2f}"
        print(f"| {name} | {times} | {fault or 'right'} |", flush=True)
    print(f"| Geometric mean | | | {statistics.geometric_mean(ratios):.2f} | |")
    return is_wrong


if __name__ == "__main__":
    sys.exit(main())

"""Compares the cycles that the scheduler estimates for each kernel with its profiled time."""

import statistics
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench.compiled import Compiled, compile_library, explain
from bench.measure import OURS, Result, Settings, blame
from bench.reference import load_problem
from bench.report import list_failures, number, processor, table

MIN_RUNS = 9


@dataclass(frozen=True)
class Kernel:
    node: str
    cycles: int
    seconds: float
    cost_shares: dict[str, float] = field(default_factory=dict)


@dataclass
class Profile(Result):
    """The distinct kernels of a network, each with its median time."""

    kernels: list[Kernel] = field(default_factory=list)


def profile(path: Path, settings: Settings) -> Profile:
    """Uses one thread, as the estimates are for one core."""
    result = Profile(path.stem, threads=1)
    with blame(OURS, result):
        flags = [*settings.all_flags(), "--threads=1"]
        calls = explain(settings.compiler, path, flags)["calls"]
        problem = load_problem(path, settings.input_shapes)
        engine = Compiled(problem, 1, compile_library(settings.compiler, path, flags))
        engine.check()
        samples = defaultdict(list)
        deadline = time.perf_counter() + (settings.seconds or 0)
        runs = 0
        while runs < MIN_RUNS or time.perf_counter() < deadline:
            for call, seconds in zip(calls, engine.profile(len(calls)), strict=True):
                samples[call["workload"]].append(seconds)
            runs += 1
        for workload, call in {call["workload"]: call for call in calls}.items():
            seconds = statistics.median(samples[workload])
            if seconds > 0 and call["estimated_cycles"] > 0:
                cycles, shares = call["estimated_cycles"], call["cost_shares"]
                result.kernels.append(Kernel(call["node"], cycles, seconds, shares))
    return result


def rank(values: Sequence[float]) -> NDArray[np.float64]:
    """Equal values share the mean of their ranks."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray(counts.cumsum() - (counts - 1) / 2, np.float64)[inverse]


def rank_correlation(kernels: Sequence[Kernel]) -> float | None:
    """Spearman's, which is undefined where all estimates or all times are equal."""
    estimated = rank([kernel.cycles for kernel in kernels])
    measured = rank([kernel.seconds for kernel in kernels])
    if estimated.std() == 0 or measured.std() == 0:
        return None
    return float(np.corrcoef(estimated, measured)[0, 1])


def summarize(title: str, kernels: Sequence[Kernel], hertz: float) -> list[str]:
    errors = [abs(kernel.cycles / hertz / kernel.seconds - 1) for kernel in kernels]
    percentiles = [f"{error:.0%}" for error in np.percentile(errors, [50, 90])]
    return [title, str(len(kernels)), *percentiles, number(rank_correlation(kernels), digits=3)]


def to_markdown(results: Sequence[Profile], settings: Settings) -> str:
    lines = []
    if kernels := [kernel for result in results for kernel in result.kernels]:
        hertz = statistics.median(kernel.cycles / kernel.seconds for kernel in kernels)
        rows = [["Network", "Kernels", "Median error", "90th percentile", "Rank correlation"]]
        rows += [summarize(each.network, each.kernels, hertz) for each in results if each.kernels]
        rows.append(summarize("All", kernels, hertz))
        lines += [
            f"Estimated against profiled time, at a fitted {hertz / 1e9:.2f} GHz, 1 thread, "
            f"{processor()}, `{' '.join(settings.compile_flags)}`:",
            "",
            *table(rows),
            "",
        ]
    return "\n".join([*lines, *list_failures(results)])

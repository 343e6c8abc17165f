"""Runs one library at many sizes, beside the peers and, for the open set, a compile for each."""

import dataclasses
import statistics
import sys
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from bench.compiled import compile_library
from bench.measure import FASTEST, OURS, Result, Settings, blame, compare
from bench.peers import PEERS
from bench.problem import BenchError
from bench.reference import load_problem
from bench.report import count_threads, list_failures, number, outcome, processor, table
from bench.shapes import OPEN_AXES, SERVED_AXES

EXACT = "exact size"


def measure_sizes(path: Path, settings: Settings) -> list[Result]:
    axes = (OPEN_AXES | SERVED_AXES).get(path.stem)
    if not axes:
        raise BenchError(f"--sizes takes networks of the open and served sets, and not {path.stem}")
    library = compile_library(settings.compiler, path, settings.compile_flags)
    results = []
    for size in axes.sizes:
        result = Result(f"{path.stem} {'x'.join(map(str, size))}", settings.threads[0])
        with blame(OURS, result):
            libraries = {OURS: library}
            exact = dataclasses.replace(settings, input_shapes=axes.shapes(size))
            if settings.seconds is not None and path.stem in OPEN_AXES:
                libraries[EXACT] = compile_library(settings.compiler, path, exact.all_flags())
            compare(result, load_problem(path, exact.input_shapes), libraries, settings)
        ratios = [number(result.speedup(other)) for other in (EXACT, *settings.peers)]
        print(result.network, outcome(result, OURS), *ratios, file=sys.stderr)
        results.append(result)
    return results


def summarize(title: str, results: Sequence[Result], others: Sequence[str]) -> list[str]:
    row = [title, f"{sum(OURS not in each.errors for each in results)} of {len(results)}"]
    for other in others:
        ratios = list(filter(None, (each.speedup(other) for each in results)))
        row.append(number(statistics.geometric_mean(ratios) if ratios else None))
        row.append(number(min(ratios, default=None)))
    return [*row, number(max(each.compile_seconds or 0 for each in results), 1, 1)]


def to_markdown(results: Sequence[Result], settings: Settings) -> str:
    others = {peer: PEERS[peer].title for peer in settings.peers}
    if len(others) > 1:
        others[FASTEST] = "the fastest"
    if any(EXACT in each.seconds for each in results):
        others = {EXACT: "the exact size"} | others
    titles = [title for name in others.values() for title in (f"Over {name}", "Least")]
    rows = [["Network", "Right", *titles, "Compile s"]]
    for name, part in groupby(results, lambda each: each.network.partition(" ")[0]):
        rows.append(summarize(name.partition("_")[2], list(part), list(others)))
    rows.append(summarize("All", results, list(others)))
    heading = (
        f"Geometric means of our speed over the sizes, {count_threads(settings.threads[0])}, "
        f"{processor()}, `{' '.join(settings.compile_flags)}`:"
    )
    return "\n".join([heading, "", *table(rows), "", *list_failures(results)])

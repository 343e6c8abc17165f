"""Runs one library at many sizes, beside a compile for each exact size and the peers."""

import dataclasses
import statistics
import sys
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from bench.compiled import compile_library
from bench.measure import OURS, Result, Settings, blame, compare
from bench.peers import PEERS
from bench.problem import BenchError
from bench.reference import load_problem
from bench.report import count_threads, list_failures, number, outcome, processor, table
from bench.shapes import OPEN_AXES

EXACT = "exact size"


def measure_sizes(path: Path, settings: Settings) -> list[Result]:
    if path.stem not in OPEN_AXES:
        raise BenchError(f"--sizes takes networks of the open set, and not {path.stem}")
    library = compile_library(settings.compiler, path, settings.compile_flags)
    results = []
    for shape in OPEN_AXES[path.stem].shapes:
        result = Result(f"{path.stem} {'x'.join(map(str, shape))}", settings.threads[0])
        with blame(OURS, result):
            libraries = {OURS: library}
            exact = dataclasses.replace(settings, input_shapes={"input": shape})
            if settings.seconds is not None:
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
    others = [EXACT, *settings.peers]
    names = ["the exact size", *(PEERS[peer].title for peer in settings.peers)]
    titles = [title for name in names for title in (f"Over {name}", "Least")]
    rows = [["Network", "Right", *titles, "Compile s"]]
    for name, part in groupby(results, lambda each: each.network.partition(" ")[0]):
        rows.append(summarize(name.removeprefix("open_"), list(part), others))
    rows.append(summarize("All", results, others))
    heading = (
        f"Geometric means of our speed over the sizes, {count_threads(settings.threads[0])}, "
        f"{processor()}, `{' '.join(settings.compile_flags)}`:"
    )
    return "\n".join([heading, "", *table(rows), "", *list_failures(results)])

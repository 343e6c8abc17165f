"""Times single layers beside the peers, to find those that are slow to run or to compile."""

import statistics
import sys
import tempfile
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import onnx

from bench.layers import all_layers
from bench.measure import FASTEST, OURS, Result, Settings, measure
from bench.report import count_threads, list_failures, number, outcome, processor, table

# A layer below this share of the fastest peer's speed is listed by name.
SLOW = 0.85


def sweep(pattern: str, settings: Settings) -> list[Result]:
    """Measures the layers whose names hold `pattern`."""
    results = []
    for layer in all_layers():
        if pattern not in layer.name:
            continue
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch) / f"{layer.name}.onnx"
            onnx.save(layer.to_model(), path)
            own = measure(path, settings)
        figures = [f"{outcome(each, OURS)} ({number(each.speedup(FASTEST))})" for each in own]
        compiling = number(own[0].compile_seconds, 1, 1)
        print(layer.name, *figures, f"compiled in {compiling} s", file=sys.stderr)
        results += own
    return results


def family_of(result: Result) -> str:
    return result.network.partition("-")[0]


def summarize(title: str, results: Sequence[Result], threads: Sequence[int]) -> list[str]:
    row = [title, str(len(results) // len(threads))]
    for count in threads:
        own = [each.speedup(FASTEST) for each in results if each.threads == count]
        speedups = list(filter(None, own))
        row.append(number(statistics.geometric_mean(speedups) if speedups else None))
        row.append(number(min(speedups, default=None)))
    return [*row, number(max((each.compile_seconds or 0 for each in results), default=0), 1, 1)]


def to_markdown(results: Sequence[Result], settings: Settings) -> str:
    titles = [title for count in settings.threads for title in (count_threads(count), "Least")]
    rows = [["Layers", "Count", *titles, "Longest compile s"]]
    for family, part in groupby(sorted(results, key=family_of), family_of):
        rows.append(summarize(family, list(part), settings.threads))
    rows.append(summarize("All", results, settings.threads))
    lines = [
        f"Geometric means of the speed-up over the fastest peer, {processor()}, "
        f"`{' '.join(settings.compile_flags)}`:",
        "",
        *table(rows),
        "",
    ]
    for count in settings.threads:
        slow = [
            f"`{each.network}` {speedup:.2f}"
            for each in results
            if each.threads == count and (speedup := each.speedup(FASTEST)) and speedup < SLOW
        ]
        if slow:
            lines += [f"Below {SLOW} on {count_threads(count)}: {', '.join(slow)}.", ""]
    return "\n".join([*lines, *list_failures(results)])

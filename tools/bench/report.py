"""Writes results as Markdown and as JSON."""

import dataclasses
import json
import re
import statistics
from collections.abc import Sequence
from pathlib import Path

from bench import zoo
from bench.measure import DIRECT, FASTEST, OURS, Result, Settings
from bench.peers import PEERS


def processor() -> str:
    match = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return match[1] if match else "unknown processor"


def count_threads(threads: int) -> str:
    return f"{threads} thread{'' if threads == 1 else 's'}"


def number(value: float | None, scale: float = 1, digits: int = 2) -> str:
    return "" if value is None else f"{value * scale:.{digits}f}"


def outcome(result: Result, engine: str) -> str:
    if engine in result.errors:
        return "failed"
    if engine in result.seconds:
        return number(result.seconds[engine], 1e3, 3 if result.seconds[engine] < 1e-3 else 2)
    return "right" if engine == OURS else ""


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    """The first row is the heading. The first column is aligned left, and the others right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    lines = []
    for row in (rows[0], rule, *rows[1:]):
        cells = [row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]
        lines.append(f"| {' | '.join(cells)} |")
    return lines


def geometric_mean(results: Sequence[Result], peer: str, ours: str = OURS) -> str:
    speedups = [speedup for result in results if (speedup := result.speedup(peer, ours))]
    if not speedups:
        return ""
    share = "" if len(speedups) == len(results) else f" ({len(speedups)} of {len(results)})"
    return number(statistics.geometric_mean(speedups)) + share


def compare(result: Result, peer: str) -> str:
    speedup = result.speedup(peer)
    return outcome(result, peer) + (f" ({speedup:.2f})" if speedup else "")


def list_failures(results: Sequence[Result]) -> list[str]:
    """Lines to follow a table."""
    failures = [
        f"- {engine} failed on {result.network}: {error}"
        for result in results
        for engine, error in result.errors.items()
    ]
    return [*failures, ""] if failures else []


def split_sets(results: Sequence[Result]) -> list[tuple[str, list[Result]]]:
    """The results of each set of networks, and then those of files."""
    sets = {name: title for title in zoo.SETS for name in zoo.network_names(title)}
    parts = [
        (title, [each for each in results if sets.get(each.network, "files") == title])
        for title in (*zoo.SETS, "files")
    ]
    return [part for part in parts if part[1]]


def section(results: Sequence[Result], settings: Settings) -> list[str]:
    """The table for one thread count, and what failed."""
    ours = (
        {OURS: "Relayout", DIRECT: "No Winograd"} if settings.times_direct else {OURS: "Relayout"}
    )
    peers = [peer for peer in settings.peers if PEERS[peer].is_tuned]
    best = [FASTEST] if len(peers) > 1 else []
    titles = [*(PEERS[peer].title for peer in peers), *("Over the fastest" for _ in best)]
    rows = [["Network", *ours.values(), *titles, "Compile s", "Workspace MiB"]]
    parts = split_sets(results)
    for name, part in parts:
        for result in part:
            row = [result.network, *(outcome(result, engine) for engine in ours)]
            row += [compare(result, peer) for peer in peers]
            row += [number(result.speedup(peer)) for peer in best]
            row += [number(result.compile_seconds, 1, 1), number(result.workspace_bytes, 2**-20, 1)]
            rows.append(row)
        for engine in ours if peers else []:
            means = [geometric_mean(part, peer, engine) for peer in (*peers, *best)]
            title = "Geometric mean" + (f", {name}" if len(parts) > 1 else "")
            title = title if engine == OURS else "The same, no Winograd"
            rows.append([title, *[""] * len(ours), *means, "", ""])
    lines = [*table(rows), ""]
    if untuned := [peer for peer in settings.peers if peer not in peers]:
        means = [f"{PEERS[peer].title} {geometric_mean(results, peer)}" for peer in untuned]
        lines += [f"Geometric means over compilers that are not tuned: {', '.join(means)}.", ""]
    return [*lines, *list_failures(results)]


def to_markdown(results: Sequence[Result], settings: Settings) -> str:
    versions = [f"{PEERS[peer].title} {PEERS[peer].version}" for peer in settings.peers]
    setup = ", ".join([processor(), f"`{' '.join(settings.compile_flags)}`", *versions])
    if settings.neighbours:
        setup += f", beside {settings.neighbours} busy processes"
    if settings.peers:
        setup += ". Times are in ms, with our speed-up in brackets"
    lines = []
    for threads in settings.threads:
        lines += [f"{count_threads(threads)}, {setup}:", ""]
        lines += section([result for result in results if result.threads == threads], settings)
    return "\n".join(lines)


def to_json(results: Sequence[Result], settings: Settings) -> str:
    report = {
        "processor": processor(),
        "compile_flags": settings.compile_flags,
        "peers": {peer: PEERS[peer].version for peer in settings.peers},
        "results": [dataclasses.asdict(result) for result in results],
    }
    return json.dumps(report, indent=2) + "\n"

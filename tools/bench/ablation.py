"""Times the default plan of a network against plans with one decision forced."""

import statistics
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bench.compiled import Compiled, Library, compile_library, explain
from bench.measure import Result, Settings, blame
from bench.problem import Problem
from bench.reference import load_problem
from bench.report import count_threads, list_failures, number, outcome, processor, table
from bench.timing import time_in_turns

DEFAULT = "default"
BLOCKED_LAYOUTS = {"x86-avx2": "NCHW8c", "x86-avx512": "NCHW16c", "aarch64": "NCHW16c"}
PARALLEL_COMPILERS = 2


def list_variants(blocked_layout: str) -> dict[str, list[str]]:
    return {
        DEFAULT: [],
        "NCHW": ["--layout=NCHW"],
        "NHWC": ["--layout=NHWC"],
        "blocked": [f"--layout={blocked_layout}"],
        "merge never": ["--combine=never"],
        "merge always": ["--combine=always"],
    }


VARIANTS = list(list_variants(""))


@dataclass
class Ablation(Result):
    """A result whose engines are the variants."""

    # The run-time layout transforms of the default plan.
    transforms: int | None = None

    def over_best(self, variant: str) -> float | None:
        if variant not in self.seconds:
            return None
        return self.seconds[variant] / min(self.seconds.values())


def compare(
    result: Ablation, problem: Problem, libraries: dict[str, Library], seconds: float
) -> None:
    """Variants with the same bytes are timed once, so that noise cannot tell them apart."""
    engines: dict[str, Compiled] = {}
    for variant, library in libraries.items():
        with blame(variant, result):
            if library.digest not in engines:
                engine = Compiled(problem, result.threads, library)
                engine.check()
                engines[library.digest] = engine
    times = time_in_turns({digest: engine.take_turn for digest, engine in engines.items()}, seconds)
    for variant, library in libraries.items():
        if library.digest in times:
            result.seconds[variant] = times[library.digest]


def ablate(path: Path, settings: Settings) -> list[Ablation]:
    results = [Ablation(path.stem, threads) for threads in settings.threads]
    with blame(DEFAULT, *results):
        problem = load_problem(path, settings.input_shapes)
        flags = settings.all_flags()
        plan = explain(settings.compiler, path, flags)
        with ThreadPoolExecutor(PARALLEL_COMPILERS) as pool:
            pending = {
                variant: pool.submit(compile_library, settings.compiler, path, [*flags, *forced])
                for variant, forced in list_variants(BLOCKED_LAYOUTS[plan["target"]]).items()
            }
        libraries = {}
        for variant, compilation in pending.items():
            with blame(variant, *results):
                libraries[variant] = compilation.result()
        for result in results:
            result.transforms = len(plan["layout_transforms"])
            compare(result, problem, libraries, settings.seconds or 0)
    return results


def section(results: Sequence[Ablation]) -> list[str]:
    rows = [["Network", "Default ms", *VARIANTS, "Transforms"]]
    for result in results:
        cells = [
            "failed" if variant in result.errors else number(result.over_best(variant), digits=3)
            for variant in VARIANTS
        ]
        transforms = number(result.transforms, digits=0)
        rows.append([result.network, outcome(result, DEFAULT), *cells, transforms])

    columns = [
        [ratio for result in results if (ratio := result.over_best(variant))]
        for variant in VARIANTS
    ]
    means = [statistics.geometric_mean(column) if column else None for column in columns]
    worst = [max(column, default=None) for column in columns]
    for title, values in (("Geometric mean", means), ("Worst", worst)):
        rows.append([title, "", *(number(value, digits=3) for value in values), ""])
    return [*table(rows), "", *list_failures(results)]


def to_markdown(results: Sequence[Ablation], settings: Settings) -> str:
    lines = []
    for threads in settings.threads:
        lines += [
            f"Time over that of the best variant, {count_threads(threads)}, "
            f"{processor()}, `{' '.join(settings.compile_flags)}`:",
            "",
            *section([result for result in results if result.threads == threads]),
        ]
    return "\n".join(lines)

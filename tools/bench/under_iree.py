"""Times IREE on the linalg that we plan for it, against IREE on its own import of the model."""

import statistics
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import onnx

from bench.measure import OURS, Result, Settings, blame
from bench.peers import IREE, PEERS
from bench.problem import Engine, Problem
from bench.reference import load_problem
from bench.remote import Remote
from bench.report import count_threads, list_failures, number, outcome, processor, table
from bench.timing import time_in_turns
from bench.workers.artifacts import load_static_model
from bench.workers.stock_mlir import run_tool

CLASSIFIERS = [
    "resnet18",
    "resnet50",
    "resnext50",
    "inception_v3",
    "mobilenet_v2",
    "efficientnet_b0",
    "shufflenet_v2",
    "densenet121",
]
PASSES = ["--nn-optimize=target=iree", "--convert-nn-to-linalg"]
# IREE's own import is compiled with each of these sets of further flags, and the faster counts.
IMPORTS = {"Own import": [], "With im2col": ["--iree-global-opt-use-im2col-for-convs"]}


@dataclass
class Comparison(Result):
    """A result whose engines are IREE on each of the imports, and on our linalg."""

    def gain(self) -> float | None:
        return min(filter(None, map(self.speedup, IMPORTS)), default=None)


def write_linalg(problem: Problem, compiler: Path, output: Path) -> None:
    onnx.save(load_static_model(problem), source := output.with_suffix(".onnx"))
    text = run_tool(compiler, "import", source)
    output.write_bytes(run_tool(compiler.with_name("relayout-opt"), *PASSES, source=text))


def compare(result: Comparison, problem: Problem, linalg: Path, seconds: float) -> None:
    variants = [(OURS, [], linalg), *((name, flags, None) for name, flags in IMPORTS.items())]
    engines: dict[str, Engine] = {}
    for name, flags, source in variants:
        with blame(name, result):
            engine = Remote(
                problem, result.threads, PEERS["iree"].install, "iree", flags=flags, linalg=source
            )
            engine.check()
            engines[name] = engine
    result.seconds = time_in_turns(
        {name: each.take_turn for name, each in engines.items()}, seconds
    )


def measure(path: Path, settings: Settings) -> list[Comparison]:
    results = [Comparison(path.stem, threads) for threads in settings.threads]
    with blame(OURS, *results), tempfile.TemporaryDirectory() as scratch:
        problem = load_problem(path, settings.input_shapes)
        write_linalg(problem, settings.compiler, linalg := Path(scratch, "model.mlir"))
        for result in results:
            compare(result, problem, linalg, settings.seconds or 0)
    return results


def section(results: Sequence[Comparison]) -> list[str]:
    rows = [["Network", *IMPORTS, "Our linalg", "Speed-up"]]
    for result in results:
        times = [outcome(result, engine) for engine in (*IMPORTS, OURS)]
        rows.append([result.network, *times, number(result.gain())])
    gains = [gain for result in results if (gain := result.gain())]
    if len(gains) == len(results):
        rows.append(["Geometric mean", "", "", "", number(statistics.geometric_mean(gains))])
    return [*table(rows), "", *list_failures(results)]


def to_markdown(results: Sequence[Comparison], settings: Settings) -> str:
    lines = []
    for threads in settings.threads:
        lines += [
            f"{count_threads(threads)}, {processor()}, IREE {IREE}. Times are in ms, "
            "and the speed-up is over the faster import:",
            "",
            *section([result for result in results if result.threads == threads]),
        ]
    return "\n".join(lines)

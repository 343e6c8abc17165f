"""Compiles, checks and times one network."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from bench.compiled import Compiled, Library
from bench.peers import PEERS
from bench.problem import Engine, Problem, Shape
from bench.timing import time_in_turns

OURS = "relayout"


@dataclass(frozen=True)
class Settings:
    compiler: Path
    compile_flags: Sequence[str]
    input_shapes: Mapping[str, Shape]
    threads: Sequence[int]
    peers: Sequence[str]
    # How long to time for at each thread count. None only checks.
    seconds: float | None

    def all_flags(self) -> list[str]:
        """The compiler's flags, with those that give the input shapes."""
        flags = list(self.compile_flags)
        for name, shape in self.input_shapes.items():
            flags.append(f"--input-shape={name}={'x'.join(map(str, shape))}")
        return flags


@dataclass
class Result:
    """One network at one thread count. An engine that is wrong or fails has no time."""

    network: str
    threads: int
    compile_seconds: float | None = None
    workspace_bytes: int | None = None
    seconds: dict[str, float] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)

    def speedup(self, peer: str) -> float | None:
        if OURS in self.seconds and peer in self.seconds:
            return self.seconds[peer] / self.seconds[OURS]
        return None


@contextmanager
def blame(engine: str, *results: Result) -> Iterator[None]:
    """Records a failure and goes on. Engines raise exceptions of their own, with no common base."""
    try:
        yield
    except Exception as error:
        for result in results:
            result.errors[engine] = " ".join(str(error).split())
            result.seconds.pop(engine, None)


def compare(result: Result, problem: Problem, library: Library, settings: Settings) -> None:
    ours = Compiled(problem, result.threads, library)
    result.compile_seconds = library.compile_seconds
    result.workspace_bytes = ours.workspace.nbytes
    ours.check()
    if settings.seconds is None:
        return

    engines: dict[str, Engine] = {OURS: ours}
    for name in settings.peers:
        with blame(name, result):
            peer = PEERS[name].load(problem, result.threads)
            peer.check()
            engines[name] = peer
    runs = {name: engine.run for name, engine in engines.items()}
    result.seconds = time_in_turns(runs, settings.seconds)
    # The workspace now holds what earlier runs left in it.
    ours.check()


def measure(path: Path, settings: Settings) -> list[Result]:
    results = [Result(path.stem, threads) for threads in settings.threads]
    with blame(OURS, *results):
        problem = Problem.load(path, settings.input_shapes)
        library = Library(settings.compiler, path, settings.all_flags())
        for result in results:
            with blame(OURS, result):
                compare(result, problem, library, settings)
    return results

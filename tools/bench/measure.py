"""Compiles, checks and times one network."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from bench.busy import busy_neighbours
from bench.compiled import Compiled, Library, compile_library
from bench.peers import PEERS
from bench.problem import Engine, Problem, Shape
from bench.reference import load_problem
from bench.timing import TURN_SECONDS, time_in_turns

OURS = "relayout"
DIRECT = "without Winograd"
# Stands for whichever peer is fastest on a network.
FASTEST = "fastest"


@dataclass(frozen=True)
class Settings:
    compiler: Path
    compile_flags: Sequence[str]
    input_shapes: Mapping[str, Shape]
    threads: Sequence[int]
    peers: Sequence[str]
    # How long to time for at each thread count. None only checks.
    seconds: float | None
    # Whether to time our code without Winograd's algorithm as well.
    times_direct: bool = False
    # The other processes that compete for the cores while engines are timed.
    neighbours: int = 0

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

    def speedup(self, peer: str, ours: str = OURS) -> float | None:
        if peer == FASTEST:
            return min(filter(None, (self.speedup(each, ours) for each in PEERS)), default=None)
        if ours in self.seconds and peer in self.seconds:
            return self.seconds[peer] / self.seconds[ours]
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


def compare(
    result: Result, problem: Problem, libraries: Mapping[str, Library], settings: Settings
) -> None:
    ours = {name: Compiled(problem, result.threads, each) for name, each in libraries.items()}
    result.compile_seconds = libraries[OURS].compile_seconds
    result.workspace_bytes = ours[OURS].workspace.nbytes
    for engine in ours.values():
        engine.check()
    if settings.seconds is None:
        return

    engines: dict[str, Engine] = dict(ours)
    for name in settings.peers:
        with blame(name, result):
            peer = PEERS[name].load(problem, result.threads)
            peer.check()
            engines[name] = peer
    turn = min(TURN_SECONDS, settings.seconds / 10)
    turns = {name: partial(engine.take_turn, turn) for name, engine in engines.items()}
    with busy_neighbours(settings.neighbours):
        result.seconds = time_in_turns(turns, settings.seconds)
    # The workspace now holds what earlier runs left in it.
    ours[OURS].check()


def measure(path: Path, settings: Settings) -> list[Result]:
    results = [Result(path.stem, threads) for threads in settings.threads]
    with blame(OURS, *results):
        problem = load_problem(path, settings.input_shapes)
        flags = settings.all_flags()
        libraries = {OURS: compile_library(settings.compiler, path, flags)}
        if settings.times_direct:
            libraries[DIRECT] = compile_library(
                settings.compiler, path, [*flags, "--winograd=false"]
            )
        for result in results:
            with blame(OURS, result):
                compare(result, problem, libraries, settings)
    return results

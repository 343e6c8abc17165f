"""A network with its inputs and expected outputs, and the interface of whatever runs it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench import timing
from bench.accuracy import SOURCE_TOLERANCE, find_drift, find_mismatch

Array = NDArray[np.generic]
Shape = tuple[int, ...]
ALIGNMENT = 64


class BenchError(Exception):
    """A network that an engine cannot load or run, or gets wrong."""


def allocate(size: int) -> NDArray[np.uint8]:
    """Aligned bytes that read as NaN in every float type, so that using them unwritten shows."""
    padded = np.full(size + ALIGNMENT, 0xFF, np.uint8)
    start = -padded.ctypes.data % ALIGNMENT
    return padded[start : start + size]


def allocate_like(array: Array) -> Array:
    return allocate(array.nbytes).view(array.dtype).reshape(array.shape)


@dataclass(frozen=True)
class Problem:
    """Tensors are listed in the graph's order."""

    path: Path
    inputs: dict[str, Array]
    expected: dict[str, Array]
    # For a network in 8 or 16 bits, the outputs of the f32 one that it was made from.
    source: dict[str, Array] | None = None


class Engine(ABC):
    """A network that is ready to run, with its inputs and outputs bound."""

    # A peer that is somewhat less accurate than we must be is timed all the same.
    source_tolerance = 2 * SOURCE_TOLERANCE

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.outputs = {name: allocate_like(array) for name, array in problem.expected.items()}
        self.checked_seconds = 0.0

    @abstractmethod
    def run(self) -> None:
        """Computes `outputs` from the problem's inputs. This is all that is timed."""

    def take_turn(self, seconds: float = timing.TURN_SECONDS) -> list[float]:
        if self.checked_seconds > timing.VERY_SLOW_SECONDS:
            return [self.checked_seconds]
        return timing.take_turn(self.run, seconds)

    def run_to_check(self) -> None:
        (self.checked_seconds,) = timing.repeat(self.run, 0)

    def check(self) -> None:
        """Runs once, and raises BenchError unless the results are right."""
        for output in self.outputs.values():
            output[...] = allocate_like(output)
        self.run_to_check()
        self.compare()

    def compare(self) -> None:
        for name, expected in self.problem.expected.items():
            result, source = self.outputs[name], self.problem.source
            if mismatch := (
                find_drift(result, expected, source[name], self.source_tolerance)
                if source
                else find_mismatch(result, expected)
            ):
                raise BenchError(f"output '{name}' is wrong: {mismatch}")

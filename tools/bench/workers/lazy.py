"""An engine that keeps its outputs in memory of its own."""

from abc import abstractmethod
from collections.abc import Sequence

from bench.problem import Array, Engine


class LazyEngine(Engine):
    """Its outputs are fetched only to be checked, so that no copy of them is timed."""

    @abstractmethod
    def fetch(self) -> Sequence[Array]:
        """The results of the last run."""

    def check(self) -> None:
        self.run_to_check()
        self.outputs = dict(zip(self.outputs, self.fetch(), strict=True))
        self.compare()

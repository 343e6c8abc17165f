"""Runs an engine of bench.workers in a process of its own, which times its own turns.

These engines bring their own Python, LLVM or OpenMP, and a crash in one must not end the benchmark.
"""

import os
import pickle
import select
import subprocess
import tempfile
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bench.problem import BenchError, Engine, Problem
from bench.timing import TURN_SECONDS

# The longest that compiling or running may take.
PATIENCE_SECONDS = 300


def stop(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.communicate()


class Remote(Engine):
    def __init__(
        self,
        problem: Problem,
        threads: int,
        install: Callable[[], Path],
        module: str,
        **options: object,
    ) -> None:
        """`options` are for the module's Worker."""
        self.problem = problem
        self.log = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [install(), "-m", "bench.workers", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log,
            env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])},
        )
        weakref.finalize(self, stop, self.process)
        self.ask("load", str(problem.path), problem.inputs, problem.expected, threads, options)

    def ask(self, *request: object) -> Any:
        requests, answers = self.process.stdin, self.process.stdout
        assert requests and answers
        try:
            pickle.dump(request, requests)
            requests.flush()
            if not select.select([answers], [], [], PATIENCE_SECONDS)[0]:
                raise BenchError(f"it gave no answer in {PATIENCE_SECONDS} s")
            error, answer = pickle.load(answers)
        except (EOFError, BrokenPipeError):
            status = self.process.wait()
            self.log.seek(0)
            last = self.log.read().decode(errors="replace").strip().rpartition("\n")[2]
            error = f"it exited with {status}: {last}"
        if error:
            raise BenchError(error)
        return answer

    def run(self) -> None:
        self.ask("run")

    def take_turn(self, seconds: float = TURN_SECONDS) -> list[float]:
        return list(self.ask("take_turn", seconds))

    def check(self) -> None:
        self.ask("check")

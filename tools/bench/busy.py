"""Processes that compete for the cores, as those of a shared server do."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

# It ends by itself if the benchmark is killed.
_SPIN = "import os; parent = os.getppid()\nwhile os.getppid() == parent: sum(range(100000))"


@contextmanager
def busy_neighbours(count: int) -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(count):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-S", "-c", _SPIN]))
            stack.callback(process.kill)
        yield

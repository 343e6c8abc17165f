"""Times engines in turns, so that a change in the machine's speed reaches them all."""

import statistics
import time
from collections.abc import Callable, Mapping

WARM_UP_SECONDS = 0.02
TURN_SECONDS = 0.1
MIN_ROUNDS = 5


def wait_until_idle() -> None:
    """Waits for this process's worker threads to stop spinning, or for two seconds.

    Thread pools spin for up to 200 ms after a run. Forbidding that would slow their engine, and
    ignoring it would take cores from the next one.
    """
    interval = 0.02
    for _ in range(100):
        before = time.process_time()
        time.sleep(interval)
        if time.process_time() - before < interval / 10:
            return


def repeat(run: Callable[[], None], seconds: float) -> list[float]:
    """The duration of each of as many runs as fill `seconds`, and of at least one."""
    durations: list[float] = []
    deadline = time.perf_counter() + seconds
    while not durations or time.perf_counter() < deadline:
        start = time.perf_counter()
        run()
        durations.append(time.perf_counter() - start)
    return durations


def time_in_turns(runs: Mapping[str, Callable[[], None]], seconds: float) -> dict[str, float]:
    """The median duration of each run. A turn starts by waking threads and warming caches."""
    durations: dict[str, list[float]] = {name: [] for name in runs}
    deadline = time.perf_counter() + seconds
    rounds = 0
    while rounds < MIN_ROUNDS or time.perf_counter() < deadline:
        for name, run in runs.items():
            wait_until_idle()
            repeat(run, WARM_UP_SECONDS)
            durations[name] += repeat(run, TURN_SECONDS)
        rounds += 1
    return {name: statistics.median(samples) for name, samples in durations.items()}

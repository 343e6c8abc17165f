"""Times engines in turns, so that a change in the machine's speed reaches them all."""

import statistics
import time
from collections.abc import Callable, Mapping

WARM_UP_SECONDS = 0.02
TURN_SECONDS = 0.1
MIN_ROUNDS = 5
# A run that takes longer needs no warm-up, and is timed only once.
SLOW_SECONDS = 1
# The run whose result is checked also gives the time, if it takes longer than this.
VERY_SLOW_SECONDS = 5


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


def take_turn(run: Callable[[], None], seconds: float = TURN_SECONDS) -> list[float]:
    """The durations of a few runs, after others that wake threads and warm caches."""
    warm_up = repeat(run, min(WARM_UP_SECONDS, seconds / 2))
    durations = warm_up if warm_up[0] > SLOW_SECONDS else repeat(run, seconds)
    wait_until_idle()
    return durations


def time_in_turns(
    turns: Mapping[str, Callable[[], list[float]]], seconds: float
) -> dict[str, float]:
    """The median of the durations that each engine's turns give."""
    wait_until_idle()
    durations = {name: turn() for name, turn in turns.items()}
    quick = [name for name in turns if durations[name][0] <= SLOW_SECONDS]
    deadline = time.perf_counter() + seconds
    rounds = 1
    while quick and (rounds < MIN_ROUNDS or time.perf_counter() < deadline):
        for name in quick:
            durations[name] += turns[name]()
        rounds += 1
    return {name: statistics.median(samples) for name, samples in durations.items()}

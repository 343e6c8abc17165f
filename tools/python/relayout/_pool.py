"""Lends a handle to each of a session's concurrent runs."""

import os
import threading
import time
import weakref
from collections import deque
from contextlib import suppress

from relayout._library import Handle, Library

# A spare handle is kept for at least this long after its last run, and at most twice as long.
IDLE_SECONDS = 1.0


def _trim(reference: "weakref.ref[HandlePool]") -> None:
    if pool := reference():
        pool.trim()


class HandlePool:
    """It takes no lock, which a fork could leave held: each step on its containers is atomic."""

    def __init__(self, library: Library, threads: int) -> None:
        self._library, self._threads = library, threads
        # With the time of its last run, and in that order.
        self._idle = deque([(Handle(library, threads), time.monotonic())])
        # The pending call of `trim`, by process, as a forked child has no timer running.
        self._timers: dict[int, threading.Timer] = {}

    def take(self) -> Handle:
        try:
            return self._idle.pop()[0]
        except IndexError:
            return Handle(self._library, self._threads)

    def give_back(self, handle: Handle) -> None:
        self._idle.append((handle, time.monotonic()))
        self._watch_spares()

    def trim(self) -> None:
        """Frees the handles that have not run for a while, but for one."""
        del self._timers[os.getpid()]
        deadline = time.monotonic() - IDLE_SECONDS
        with suppress(IndexError):
            while len(self._idle) > 1 and self._idle[0][1] <= deadline:
                self._idle.popleft()
        self._watch_spares()

    def _watch_spares(self) -> None:
        if len(self._idle) < 2 or os.getpid() in self._timers:
            return
        timer = threading.Timer(IDLE_SECONDS, _trim, [weakref.ref(self)])
        timer.daemon = True
        if self._timers.setdefault(os.getpid(), timer) is timer:
            try:
                timer.start()
            except RuntimeError:
                # A lack of threads is no reason to fail a run. The next one tries again.
                del self._timers[os.getpid()]

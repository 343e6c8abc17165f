"""Tells on standard error what a compile is doing, once it has taken a while."""

import sys
import threading
import time
from typing import Self

PATIENCE_SECONDS = 2


class Progress:
    def __init__(self, subject: str, is_shown: bool) -> None:
        self._subject, self._is_shown = subject, is_shown
        self._step = "reading the model"
        self._start = time.monotonic()
        self._timer = threading.Timer(PATIENCE_SECONDS, self._show)

    def __enter__(self) -> Self:
        self._timer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        self._timer.join()

    def advance(self, step: str) -> None:
        self._step = step
        if not self._timer.is_alive():
            self._show()

    def _show(self) -> None:
        if self._is_shown:
            seconds = time.monotonic() - self._start
            print(f"relayout: {self._subject}: {self._step} ({seconds:.0f} s)", file=sys.stderr)

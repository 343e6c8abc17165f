"""Where things are, and how programs are run."""

import os
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
BIN = BUILD / "bin"
LLVM = Path("/usr/lib/llvm-22")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "relayout"
JOBS = len(os.sched_getaffinity(0))


class DevError(Exception):
    """A failure that the user can act on, so that needs no traceback."""


def run(*command: str | Path, capture: bool = False) -> str:
    """Runs a program that must succeed. With `capture`, its output is returned, not shown."""
    stdout = subprocess.PIPE if capture else None
    try:
        done = subprocess.run(command, cwd=ROOT, stdout=stdout, text=True)
    except OSError as error:
        raise DevError(f"cannot run {command[0]}: {error.strerror}") from error
    if done.returncode != 0:
        raise DevError(f"failed: {shlex.join(map(str, command))}")
    return done.stdout or ""

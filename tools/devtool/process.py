"""Where things are, and how programs are run."""

import os
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
BIN = BUILD / "bin"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "relayout"
JOBS = len(os.sched_getaffinity(0))


class DevError(Exception):
    """A failure that the user can act on, so that needs no traceback."""


def run(*command: str | Path, cwd: Path = ROOT, quiet: bool = False) -> None:
    """Runs a program that must succeed. If `quiet`, its output shows only when it fails."""
    try:
        done = subprocess.run(command, cwd=cwd, capture_output=quiet, text=True)
    except OSError as error:
        raise DevError(f"cannot run {command[0]}: {error.strerror}") from error
    if done.returncode != 0:
        output = done.stdout + done.stderr if quiet else ""
        raise DevError(f"failed: {shlex.join(map(str, command))}\n{output}".rstrip())


def capture(*command: str | Path) -> str:
    """The standard output of a program that must succeed."""
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True)
    if done.returncode != 0:
        raise DevError(f"failed: {shlex.join(map(str, command))}")
    return done.stdout

"""Starts the bundled programs. They run apart, so that their LLVM and protobuf meet no other."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

BUNDLE = Path(__file__).with_name("_bundle")


def find_program(name: str) -> str:
    return str(BUNDLE / "bin" / name)


def make_environment() -> dict[str, str]:
    libraries = filter(None, [str(BUNDLE / "lib"), os.environ.get("LD_LIBRARY_PATH")])
    linker = find_program("relayout-link")
    return os.environ | {"LD_LIBRARY_PATH": os.pathsep.join(libraries), "CC": linker}


def _become(name: str) -> NoReturn:
    # Python ignores this signal, and a program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execve(find_program(name), [name, *sys.argv[1:]], make_environment())


def run_relayout() -> NoReturn:
    _become("relayout")


def run_relayout_opt() -> NoReturn:
    _become("relayout-opt")

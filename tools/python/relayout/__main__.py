"""Runs a Python program, whose ONNX Runtime sessions then prefer Relayout's provider.

usage: python -m relayout SCRIPT [ARG ...]
       python -m relayout -m MODULE [ARG ...]
"""

import runpy
import sys
from pathlib import Path

from relayout import Error, provider


def main() -> None:
    words = sys.argv[1:]
    if words[:1] in (["-h"], ["--help"]):
        print(__doc__, end="")
        return
    is_module = words[:1] == ["-m"]
    sys.argv = words[is_module:]
    if not sys.argv or sys.argv[0].startswith("-"):
        sys.exit(__doc__.rstrip())
    if not is_module and not Path(sys.argv[0]).exists():
        sys.exit(f"relayout: there is no script '{sys.argv[0]}'")
    try:
        provider.enable()
    except Error as error:
        sys.exit(f"relayout: {error}")
    if is_module:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
        return
    # Python has put the current folder where the script expects its own.
    if not sys.flags.safe_path:
        sys.path[0] = str(Path(sys.argv[0]).resolve().parent)
    runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main()

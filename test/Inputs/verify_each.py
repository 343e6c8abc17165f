"""Usage: verify_each.py RELAYOUT FILE [FLAG]... Runs `relayout verify` on each function."""

import subprocess
import sys
import tempfile
from pathlib import Path

from functions import split_functions


def main(relayout: str, file: str, *flags: str) -> int:
    status = 0
    with tempfile.TemporaryDirectory() as folder:
        for name, text, own_flags in split_functions(Path(file)):
            model = Path(folder, f"{name}.mlir")
            model.write_text(text)
            command = [relayout, "verify", model, *flags, *own_flags]
            if subprocess.run(command, stdout=subprocess.DEVNULL).returncode != 0:
                print(f"@{name} failed", file=sys.stderr)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

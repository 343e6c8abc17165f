"""Cuts a lit test into models of one function each."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

ALIAS = re.compile(r"^[!#]\w+ = .*\n", re.MULTILINE)
FUNCTION = re.compile(r"^( *)func\.func @(\w+).*?^\1}\n", re.MULTILINE | re.DOTALL)
FLAGS = re.compile(r"// FLAGS: (.*)")


def split_functions(path: Path) -> Iterator[tuple[str, str, list[str]]]:
    """The name of each function, its text after the file's aliases, and its `// FLAGS:`."""
    text = path.read_text()
    aliases = "".join(ALIAS.findall(text))
    functions = list(FUNCTION.finditer(text))
    if not functions:
        raise SystemExit(f"{path} has no function")
    for function in functions:
        flags = shlex.split(" ".join(FLAGS.findall(function[0])))
        yield function[2], aliases + function[0], flags

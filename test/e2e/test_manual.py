"""The examples in the manual work."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from calling import build_program, compile_model
from support import ROOT, Program

PAGES = ["README.md", "docs/command-line.md", "docs/layouts.md", "docs/testing.md"]
AFTER = "// After: relayout-opt"


def find_blocks(page: str, language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


@pytest.mark.parametrize("page", [page for page in PAGES if find_blocks(page, "mlir")])
def test_mlir(relayout: Program, relayout_opt: Program, tmp_path: Path, page: str) -> None:
    """Each block is a model. One that starts with AFTER is what passes make of the one before."""
    for index, block in enumerate(find_blocks(page, "mlir")):
        model = tmp_path / f"{index}.mlir"
        model.write_text(block)
        relayout("verify", model)
        if block.startswith(AFTER):
            flags = shlex.split(block.splitlines()[0].removeprefix(AFTER))
            made = relayout_opt(tmp_path / f"{index - 1}.mlir", *flags).stdout
            assert made == relayout_opt(model).stdout


@pytest.mark.parametrize("page", PAGES)
def test_commands(bin_dir: Path, tmp_path: Path, page: str) -> None:
    """Leaves out those of tools/dev, which would build and start the tests again."""
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    (tmp_path / "build").mkdir()
    (tmp_path / "build" / "bin").symlink_to(bin_dir)
    environment = os.environ | {"PATH": f"{bin_dir}{os.pathsep}{os.environ['PATH']}"}
    blocks = [block for block in find_blocks(page, "sh") if "tools/dev" not in block]
    assert blocks
    for block in blocks:
        # The shell's -e would overlook a failure on the left of `&&`.
        script = block.replace(" && ", "\n")
        subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=environment, check=True)


def test_declarations_match_the_header(relayout: Program, tmp_path: Path) -> None:
    code = compile_model(relayout, ROOT / "docs" / "examples" / "edges.mlir", tmp_path)
    (declarations,) = find_blocks("docs/command-line.md", "c")
    uses = "".join(f"(void){name};" for name in re.findall(r"(\w+)\(", declarations))
    source = tmp_path / "declarations.c"
    source.write_text(f'#include "model.h"\nint main(void) {{ {uses} }}\n{declarations}')
    build_program(source, tmp_path, *code)

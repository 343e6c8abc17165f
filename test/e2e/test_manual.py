"""The examples in the manual work."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from calling import build_program, compile_model
from devtool.reference import make_references
from support import ROOT, Program

PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]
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


def test_walkthrough(relayout_opt: Program) -> None:
    """Each excerpt names further passes, and has lines that they print, in order."""
    passes = []
    for block in find_blocks("docs/architecture.md", "mlir excerpt"):
        title, *lines = block.splitlines()
        passes += title.removeprefix("// After").split()
        made = relayout_opt(ROOT / "docs" / "examples" / "row.mlir", *passes).stdout
        parts = [part for line in lines for part in line.partition("//")[0].split("...")]
        for part in map(str.strip, parts):
            assert part in made
            made = made[made.index(part) + len(part) :]
    assert passes[-1] == "--nn-lower-x86-kernels"


@pytest.mark.parametrize("page", [page for page in PAGES if find_blocks(page, "sh")])
def test_commands(bin_dir: Path, tmp_path: Path, page: str) -> None:
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    (tmp_path / "build").symlink_to(bin_dir.parent)
    environment = os.environ | {"PATH": f"{bin_dir}{os.pathsep}{os.environ['PATH']}"}
    for block in find_blocks(page, "sh"):
        # The shell's -e would overlook a failure on the left of `&&`.
        script = block.replace("\\\n", "").replace(" && ", "\n")
        # These would build and start the tests again, or take many minutes.
        script = re.sub(r"(tools/dev|test/fuzz/run|pip)( \w+)[^#\n]*", check_only, script)
        subprocess.run(
            ["bash", "-eo", "pipefail", "-c", script], cwd=tmp_path, env=environment, check=True
        )


def check_only(command: re.Match[str]) -> str:
    """A command that fails if this one's program is missing or would refuse its arguments."""
    if command[1] == "pip":
        return f"{sys.executable} -m {command[0]} --help "
    if command[1] != "tools/dev":
        return f"test -x {ROOT / command[1]} "
    if command[2] == " bench":
        parse = "from bench.__main__ import parse_arguments; parse_arguments()"
        arguments = command[0].removeprefix("tools/dev bench")
        return f'(cd {ROOT}; PYTHONPATH=tools {sys.executable} -c "{parse}" {arguments}) '
    return f"{ROOT}/tools/dev{command[2]} --help "


@pytest.mark.parametrize("page", PAGES)
def test_code_is_from_the_examples(page: str) -> None:
    sources = ["".join(path.read_text().split()) for path in ROOT.glob("docs/examples/*/*")]
    for block in find_blocks(page, "(?:cpp|cmake)"):
        assert any("".join(block.split()) in source for source in sources), block


@pytest.mark.parametrize("page", PAGES)
def test_links(page: str) -> None:
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", (ROOT / page).read_text()):
        path = (ROOT / page).parent / file if file else ROOT / page
        assert path.exists(), file
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", path.read_text())
            assert anchor in [re.sub(r"[^\w-]", "", t.replace(" ", "-")).lower() for t in titles]


def test_references_are_current() -> None:
    for path, text in make_references().items():
        assert path.read_text() == text, "run tools/dev docs"


@pytest.mark.parametrize("page", ["docs/gpu.md", "docs/command-line.md"])
def test_declarations_match_the_header(relayout: Program, tmp_path: Path, page: str) -> None:
    model, target = ROOT / "docs/examples/edges.mlir", "cuda" if "gpu" in page else "host"
    code = compile_model(relayout, model, tmp_path, target=target)
    (declarations,) = find_blocks(page, "c")
    uses = "".join(f"(void){name};" for name in re.findall(r"(\w+)\(", declarations))
    source = tmp_path / "declarations.c"
    source.write_text(f'#include "model.h"\nint main(void) {{ {uses} }}\n{declarations}')
    build_program(source, tmp_path, *code)

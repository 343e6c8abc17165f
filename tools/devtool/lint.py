"""Checks format, style and types."""

import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path

from devtool import install
from devtool.process import ROOT, DevError, run
from devtool.tidy import tidy

SOURCE_FOLDERS = ("dialects", "docs", "include", "lib", "passes", "test", "tools")


def find_files(paths: Sequence[Path], *suffixes: str) -> list[Path]:
    found = {file for path in paths for file in (path, *path.rglob("*"))}
    return sorted(file for file in found if file.suffix in suffixes)


def lint(paths: Sequence[Path], fix: bool) -> None:
    """Checks what is under `paths`, or everything. With `fix`, it formats the files first."""
    for path in paths:
        if not path.exists():
            raise DevError(f"{path} does not exist")
    roots = [path.resolve() for path in paths] or [ROOT / folder for folder in SOURCE_FOLDERS]
    checks: dict[str, Callable[[], object]] = {}

    if python := find_files(roots, ".py"):
        install.ensure_venv()
        ruff = install.VENV / "bin" / "ruff"
        checks["ruff format"] = lambda: run(ruff, "format", *([] if fix else ["--diff"]), *python)
        checks["ruff check"] = lambda: run(ruff, "check", *(["--fix"] if fix else []), *python)
        checks["mypy"] = lambda: run(install.PYTHON, "-m", "mypy")

    if cpp := find_files(roots, ".c", ".cpp", ".h"):
        install.ensure_packages(install.LINT_PACKAGES)
        mode = ["-i"] if fix else ["--dry-run", "--Werror"]
        checks["clang-format"] = lambda: run("clang-format-22", *mode, *cpp)
        checks["clang-tidy"] = lambda: tidy(find_files(roots, ".cpp"))

    failed = []
    for name, check in checks.items():
        print(f"== {name}")
        try:
            check()
        except DevError as error:
            print(textwrap.shorten(str(error), 200))
            failed.append(name)
    if failed:
        raise DevError(f"lint failed: {', '.join(failed)}")

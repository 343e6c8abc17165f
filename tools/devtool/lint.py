"""Checks format, style and types."""

import json
import re
import subprocess
import textwrap
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from devtool import install
from devtool.build import build
from devtool.process import BUILD, JOBS, ROOT, DevError, run

SOURCE_FOLDERS = ("dialects", "docs", "include", "lib", "passes", "test", "tools")


def find_files(paths: Sequence[Path], *suffixes: str) -> list[Path]:
    found = {file for path in paths for file in (path, *path.rglob("*"))}
    return sorted(file for file in found if file.suffix in suffixes)


def tidy(files: Sequence[Path]) -> None:
    """Runs clang-tidy on the sources among `files`, and so on the headers that they include."""
    build(["RelayoutGenerated"])
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    # The compile commands name the precompiled headers, so those must exist.
    precompiled = [
        entry["command"].partition(" -o ")[2].split()[0]
        for entry in entries
        if "-emit-pch" in entry["command"]
    ]
    build(precompiled)

    def check(source: Path) -> subprocess.CompletedProcess[str]:
        command = ["clang-tidy-22", "--quiet", "-p", str(BUILD), str(source)]
        return subprocess.run(command, capture_output=True, text=True)

    with ThreadPoolExecutor(JOBS) as pool:
        results = pool.map(check, (file for file in files if file.suffix == ".cpp"))
        reports = [done.stdout or done.stderr for done in results if done.returncode != 0]
    # A finding in a header is reported by every source that includes it.
    findings = {part for report in reports for part in re.split(r"(?m)^(?=\S+: error: )", report)}
    print(*sorted(findings), sep="", end="")
    if reports:
        raise DevError(f"clang-tidy has findings in {len(reports)} files")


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
        checks["clang-tidy"] = lambda: tidy(cpp)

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

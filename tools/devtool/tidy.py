"""Runs clang-tidy on batches of sources.

It takes about ten seconds to read MLIR's headers, and far less for one of our files. So the
sources of a folder are checked as one translation unit.
"""

import json
import re
import shlex
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from devtool.build import build
from devtool.process import BUILD, JOBS, ROOT, DevError

COMMAND = ["clang-tidy-22", "--quiet", f"--config-file={ROOT / '.clang-tidy'}"]


def read_flags() -> dict[Path, list[str]]:
    """The flags of each source. Builds the headers that they name."""
    build(["RelayoutGenerated"])
    flags, precompiled = {}, []
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        output = words.index("-o")
        flags[Path(entry["file"])] = words[1:output]
        if "-emit-pch" in words:
            precompiled.append(words[output + 1])
    build(precompiled)
    return flags


def make_batches(sources: Sequence[Path], flags: dict[Path, list[str]]) -> list[list[Path]]:
    """The largest come first, so that the last to finish is short."""
    batches = defaultdict(list)
    for source in sources:
        # The names of LLVM IR and of MLIR clash.
        opens_llvm = "using namespace llvm;" in source.read_text()
        own = [flag for flag in flags.get(source, [str(source)]) if not flag.startswith("-D")]
        batches[source.parent, opens_llvm, *own].append(source)
    return sorted(batches.values(), key=len, reverse=True)


def check(batch: Sequence[Path], flags: dict[Path, list[str]]) -> list[str]:
    """The findings. A batch whose private names clash is halved."""
    with tempfile.NamedTemporaryFile("w", suffix=".cpp", dir=BUILD) as unit:
        arguments = ["-p", str(BUILD), str(batch[0])]
        if len(batch) > 1:
            for source in batch:
                unit.write(f'#include "{source}" // NOLINT(bugprone-suspicious-include)\n')
            unit.flush()
            macros = {flag for source in batch for flag in flags[source] if flag.startswith("-D")}
            arguments = [unit.name, "--", *flags[batch[0]], *macros]
        done = subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, cwd=BUILD)
    if done.returncode == 0:
        return []
    if len(batch) > 1 and (clash := re.search(r".*\[clang-diagnostic-error\]", done.stdout)):
        print(f"Checking these sources in halves, which is slower: {clash[0]}")
        middle = len(batch) // 2
        return check(batch[:middle], flags) + check(batch[middle:], flags)
    return re.split(r"(?m)^(?=\S+: error: )", done.stdout or done.stderr)


def tidy(sources: Sequence[Path]) -> None:
    """Checks `sources`, and so the headers that they include."""
    flags = read_flags()
    with ThreadPoolExecutor(JOBS) as pool:
        reports = pool.map(lambda batch: check(batch, flags), make_batches(sources, flags))
        # A finding in a header is reported by every batch that includes it.
        findings = {finding for report in reports for finding in report if finding}
    print(*sorted(findings), sep="", end="")
    if findings:
        raise DevError(f"clang-tidy has {len(findings)} findings")

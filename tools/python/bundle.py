"""Puts the programs into the wheel, with all that they need to run and to link a model.

They are built first, unless RELAYOUT_BUILD_DIR names a folder in which they have been.
"""

import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

PROGRAMS = ["relayout", "relayout-link", "relayout-opt"]
CHECKSUM = "lib/libRelayoutChecksum.so"
# It is built only where the headers of ONNX Runtime are.
PROVIDER = "lib/libRelayoutProvider.so"
# Every Linux has these, and a driver that is loaded beside them must get the system's own.
SYSTEM_LIBRARY = re.compile(r"lib(c|m|dl|rt|pthread|z|gcc_s|stdc\+\+)\.so")
# What a C compiler adds to a shared library.
START_FILES = ["crtbeginS.o", "crtendS.o", "libc_nonshared.a"]
ADVICE = """\
Building Relayout needs CMake, Ninja, and Clang, LLD and MLIR 22. On Debian 12, `tools/dev build`
in a clone installs them all. A wheel that is made there needs none of them."""


def ask(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def build_programs(source: str, folder: Path) -> None:
    jobs = str(len(os.sched_getaffinity(0)))
    try:
        subprocess.run(["cmake", "--preset=release", "-S", source, "-B", folder], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise RuntimeError(ADVICE) from error
    target = "relayout-installable"
    subprocess.run(["cmake", "--build", folder, "-j", jobs, "--target", target], check=True)


def list_files(build: Path) -> dict[str, Path]:
    """Where each is, by its place in the bundle."""
    settings = (build / "CMakeCache.txt").read_text()
    (compiler,) = re.findall(r"(?m)^CMAKE_C_COMPILER:\w+=(.*)", settings)
    linker = shutil.which(ask(compiler, "-print-prog-name=ld.lld"))
    if not linker:
        raise RuntimeError(ADVICE)
    files = {f"bin/{name}": build / "bin" / name for name in PROGRAMS}
    files["bin/ld.lld"] = Path(linker)
    for name, path in re.findall(r"(\S+) => (\S+)", ask("ldd", *files.values())):
        if not SYSTEM_LIBRARY.match(name) and "/" not in name:
            files[f"lib/{name}"] = Path(path)
    files[CHECKSUM] = build / CHECKSUM
    if (build / PROVIDER).exists():
        files[PROVIDER] = build / PROVIDER
    else:
        print(f"{build} has no {PROVIDER}, so the wheel will have no provider", file=sys.stderr)
    for name in START_FILES:
        files[f"lib/{name}"] = Path(ask(compiler, f"-print-file-name={name}"))
    return files


def copy_licences(files: dict[str, Path], folder: Path) -> None:
    """Those of Debian's packages that the files come from."""
    folder.mkdir()
    for path in files.values() if shutil.which("dpkg-query") else []:
        pattern = f"*/{path.resolve().name}"
        owners = subprocess.run(["dpkg-query", "-S", pattern], capture_output=True, text=True)
        for package in re.findall(r"(?m)^([^: ]+):", owners.stdout):
            if (licence := Path("/usr/share/doc", package, "copyright")).exists():
                shutil.copy(licence, folder / package)


class Bundle(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise RuntimeError("Relayout's package holds its programs, so cannot be editable")
        self.scratch = tempfile.TemporaryDirectory()
        bundle, build = Path(self.scratch.name, "bundle"), Path(self.scratch.name, "build")
        if given := os.environ.get("RELAYOUT_BUILD_DIR"):
            build = Path(given)
        else:
            build_programs(self.root, build)
        files = list_files(build)
        for place, path in sorted(files.items()):
            (bundle / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, bundle / place)
        copy_licences(files, bundle / "licences")
        glibc = platform.libc_ver()[1].replace(".", "_")
        build_data["force_include"] = {str(bundle): "relayout/_bundle"}
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-manylinux_{glibc}_{platform.machine()}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()

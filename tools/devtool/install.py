"""Installs the system and Python packages that are missing."""

import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from devtool.process import CACHE, DevError, run

# Debian's packages. Each has a program that shows it to be present on another system, or None
# where CMake is the one to look. Compiled models are linked by clang-22 if there is no other C
# compiler.
BUILD_PACKAGES = {
    "clang-22": "clang++-22",
    "cmake": "cmake",
    "libabsl-dev": None,
    "libgmock-dev": None,
    "libgtest-dev": None,
    "libmlir-22-dev": None,
    "libonnx-dev": None,
    "libprotobuf-dev": None,
    "libstdc++-12-dev-arm64-cross": None,
    "libzip-dev": None,
    "lld-22": None,
    "llvm-22-dev": None,
    "llvm-22-tools": None,
    "mlir-22-tools": None,
    "ninja-build": "ninja",
    "protobuf-compiler": None,
    "python3-venv": None,
}
DEB_PACKAGES = {"dpkg-dev": None, "file": "file"}
TEST_PACKAGES = DEB_PACKAGES | {
    "graphviz": "dot",
    "libgomp1": None,
    "libonnx-testdata": None,
    "ocl-icd-libopencl1": None,
    "oclgrind": "oclgrind",
    "opencl-c-headers": None,
    "pocl-opencl-icd": None,
    "qemu-user": "qemu-x86_64",
}
LINT_PACKAGES = {"clang-format-22": "clang-format-22", "clang-tidy-22": "clang-tidy-22"}

VENV = CACHE / "venv"
PYTHON = VENV / "bin" / "python"
TORCH_VERSION = "2.10.0"
TORCH_PYTHON = CACHE / "torch" / "bin" / "python"
# The oldest release whose interface the provider uses.
ONNXRUNTIME_PACKAGE = "onnxruntime-cpp=1.24.*=*cpu"
ONNXRUNTIME = CACHE / "onnxruntime"
POCL_VENDORS = CACHE / "pocl" / "etc" / "OpenCL" / "vendors"


def is_debian_12() -> bool:
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        return False
    return release.get("VERSION_CODENAME") == "bookworm"


def is_installed(package: str) -> bool:
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status}\n", package]
    return "installed" in subprocess.run(query, capture_output=True, text=True).stdout.split()


def advice(packages: Sequence[str]) -> str:
    return f"install this system's equivalents of Debian's {' '.join(packages)}"


def ensure_packages(packages: Mapping[str, str | None]) -> None:
    if not is_debian_12():
        if any(program and not shutil.which(program) for program in packages.values()):
            raise DevError(advice(list(packages)))
        return
    missing = [package for package in packages if not is_installed(package)]
    if not missing:
        return
    print("Installing", *missing)
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "--quiet"]
    run(*apt, "update")
    run(*apt, "install", "--yes", "--no-install-recommends", *missing)


def create_venv(folder: Path) -> Path:
    """Returns the Python of the virtual environment in `folder`, which it makes if need be."""
    python = folder / "bin" / "python"
    if not (python.exists() and (folder / "bin" / "pip").exists()):
        ensure_packages({"python3-venv": None})
        run(sys.executable, "-m", "venv", "--clear", folder)
    return python


def pip_install(python: Path, *arguments: str | Path) -> None:
    """Needs no network if the packages are there already."""
    run(python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *arguments)


def ensure_venv() -> None:
    """Makes PYTHON a Python with what the tests, linters and benchmark import."""
    pip_install(create_venv(VENV), "--requirement", Path(__file__).with_name("requirements.txt"))


def install_from_conda(folder: Path, *packages: str) -> None:
    run("micromamba", "create", "--yes", "--quiet", "-p", folder, "-c", "conda-forge", *packages)


def ensure_onnxruntime_headers() -> bool:
    """Whether it has just installed them. Only the provider needs them, so this may fail."""
    if (ONNXRUNTIME / "include").exists():
        return False
    try:
        install_from_conda(ONNXRUNTIME, "--no-deps", ONNXRUNTIME_PACKAGE)
    except DevError as error:
        print(f"The headers of ONNX Runtime were not installed: {error}")
        return False
    return True


def ensure_torch() -> Path:
    """A Python with PyTorch. It has an environment of its own, as nothing else needs it."""
    python, folder = TORCH_PYTHON, TORCH_PYTHON.parents[1]
    probe = [str(python), "-c", "import onnx, torch, torchvision"]
    if python.exists() and subprocess.run(probe, capture_output=True).returncode == 0:
        return python
    print(f"Installing PyTorch into {folder}")
    # The build on conda-forge comes without gigabytes of CUDA libraries.
    if shutil.which("micromamba"):
        packages = [f"pytorch-cpu={TORCH_VERSION}", "torchvision", "onnx"]
        install_from_conda(folder, *packages)
    else:
        pip_install(create_venv(folder), f"torch=={TORCH_VERSION}", "torchvision", "onnx")
    return python


def ensure_extras() -> None:
    """What a few tests need: PyTorch, its exporter, and an OpenCL driver with its own LLVM."""
    pip_install(ensure_torch(), "onnxscript")
    if shutil.which("micromamba") and not POCL_VENDORS.exists():
        install_from_conda(POCL_VENDORS.parents[2], "pocl-cpu")

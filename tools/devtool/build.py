"""Configures and builds, and starts the tests or the benchmark."""

import os
from collections.abc import Sequence
from pathlib import Path

from devtool import install
from devtool.process import BUILD, JOBS, DevError, run


def configure() -> None:
    install.ensure_packages(install.BUILD_PACKAGES)
    has_new_headers = install.ensure_onnxruntime_headers()
    # From then on, Ninja runs CMake again whenever it has to.
    if (BUILD / "build.ninja").exists() and not has_new_headers:
        return
    try:
        run("cmake", "--preset=dev", f"-DRELAYOUT_TEST_PYTHON={install.PYTHON}")
    except DevError as error:
        if install.is_debian_12():
            raise
        raise DevError(f"{error}\n{install.advice(list(install.BUILD_PACKAGES))}") from error


def build(targets: Sequence[str] = ()) -> None:
    configure()
    run("ninja", "-C", BUILD, f"-j{JOBS}", *targets)


def package() -> None:
    """The programs are built apart from those that the tests run, which have assertions."""
    install.ensure_packages(install.BUILD_PACKAGES | install.DEB_PACKAGES)
    install.ensure_onnxruntime_headers()
    release, packages = BUILD / "release", BUILD / "packages"
    run("cmake", "--preset=release")
    run("ninja", "-C", release, f"-j{JOBS}", "relayout-installable")
    pip: list[str | Path] = [install.create_venv(install.VENV), "-m", "pip"]
    run("env", f"RELAYOUT_BUILD_DIR={release}", *pip, "wheel", ".", "--no-deps", "-w", packages)
    if install.is_debian_12():
        run("cpack", "--config", release / "CPackConfig.cmake", "-B", packages)


def test(ctest_arguments: Sequence[str]) -> None:
    install.ensure_packages(install.BUILD_PACKAGES | install.TEST_PACKAGES)
    install.ensure_venv()
    build()
    run("ctest", "--test-dir", BUILD, "--output-on-failure", "--no-tests=error", *ctest_arguments)


def start(package: str, arguments: Sequence[str]) -> None:
    """Hands over to a Python package that uses the programs."""
    install.ensure_venv()
    if "--help" not in arguments and "-h" not in arguments:
        build(["relayout", "relayout-opt"])
    os.execv(install.PYTHON, [str(install.PYTHON), "-m", package, *arguments])

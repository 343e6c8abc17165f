"""Fixtures that run the built programs. RELAYOUT_BIN_DIR says where those are."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

import onnxruntime
import pytest

from hosting import NAME, find_library
from support import ROOT, Program


@pytest.fixture(scope="session")
def bin_dir() -> Path:
    return Path(os.environ.get("RELAYOUT_BIN_DIR", ROOT / "build" / "bin")).resolve()


@pytest.fixture(scope="session", autouse=True)
def simulated_cuda(bin_dir: Path) -> Iterator[Path]:
    """The driver that the programs of every test find for `--target=cuda`."""
    folder = bin_dir.parent / "test" / "cuda"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LD_LIBRARY_PATH", str(folder), prepend=os.pathsep)
        yield folder / "libcuda.so.1"


@pytest.fixture(scope="session")
def relayout(bin_dir: Path) -> Program:
    return Program(bin_dir / "relayout")


@pytest.fixture(scope="session")
def relayout_opt(bin_dir: Path) -> Program:
    return Program(bin_dir / "relayout-opt")


@pytest.fixture
def cached(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Callable[[], list[Path]]:
    """Lists the libraries in a cache that only this test has."""
    monkeypatch.setenv("RELAYOUT_CACHE", str(tmp_path / "cache"))
    return lambda: list(tmp_path.glob("cache/*.so"))


@pytest.fixture
def provider(bin_dir: Path, cached: object) -> None:
    if all(device.ep_name != NAME for device in onnxruntime.get_ep_devices()):
        onnxruntime.register_execution_provider_library(NAME, str(find_library(bin_dir)))

"""Fixtures that run the built programs. RELAYOUT_BIN_DIR says where those are."""

import os
from pathlib import Path

import pytest

from support import ROOT, Program


@pytest.fixture(scope="session")
def bin_dir() -> Path:
    return Path(os.environ.get("RELAYOUT_BIN_DIR", ROOT / "build" / "bin")).resolve()


@pytest.fixture(scope="session")
def relayout(bin_dir: Path) -> Program:
    return Program(bin_dir / "relayout")


@pytest.fixture(scope="session")
def relayout_opt(bin_dir: Path) -> Program:
    return Program(bin_dir / "relayout-opt")

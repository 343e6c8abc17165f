"""The Python package, installed from its wheel into an environment outside the checkout.

One test installs it and runs those of python/installed.py there, so that it is installed only once.
"""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from devtool.install import TORCH_PYTHON
from support import ROOT, Program


def test_wheel(bin_dir: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    python, home = Program(Path(sys.executable)), tmp_path / "environment"
    monkeypatch.setenv("RELAYOUT_BUILD_DIR", str(bin_dir.parent))
    offline = ["--no-deps", "--no-index", "--quiet"]
    python("-m", "pip", "wheel", *offline, "--no-build-isolation", "-w", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("relayout-*-manylinux_*_x86_64.whl")
    python("-m", "venv", "--without-pip", home)
    python("-m", "pip", "--python", home / "bin" / "python", "install", *offline, wheel)
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "tests.pth").write_text(sysconfig.get_path("purelib"))

    # No compiler or linker is on the path.
    bare = {"PATH": str(home / "bin"), "HOME": str(tmp_path), "TORCH_PYTHON": str(TORCH_PYTHON)}
    shutil.copytree(Path(__file__).with_name("python"), tmp_path, dirs_exist_ok=True)
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    command = ["python", "-m", "pytest", "-q", f"--basetemp={tmp_path / 'runs'}", "installed.py"]
    done = subprocess.run(command, cwd=tmp_path, env=bare, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    shutil.rmtree(home)

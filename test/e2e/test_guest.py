"""A compiled model does no harm to the C program that loads it."""

import os
import shutil
from pathlib import Path

import pytest

from calling import PROGRAMS, build_program, compile_model
from graphs import make_model, save
from support import Program

UNSUPPORTED_CPU = "2"


@pytest.fixture(scope="module")
def library(relayout: Program, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("guest")
    model = save(make_model("float[64,4096] x", "y = Add(x, x)"), folder)
    compile_model(relayout, model, folder, target="x86-avx2")
    return folder / "model.so"


@pytest.fixture(scope="module")
def guest(library: Path) -> Program:
    return build_program(PROGRAMS / "guest.c", library.parent, "-rdynamic", "-pthread", "-ldl")


@pytest.fixture(autouse=True)
def no_given_count(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)


@pytest.mark.parametrize("check", ["fork", "unload", "unload-in-use", "refused", "idle"])
def test_threads(guest: Program, library: Path, check: str) -> None:
    guest(library, check)


def test_default_count_follows_affinity(guest: Program, library: Path, tmp_path: Path) -> None:
    assert int(guest(library, "count", tmp_path).stdout) == len(os.sched_getaffinity(0))
    assert guest(library, "count-pinned", tmp_path).stdout == "1"


@pytest.mark.parametrize("value", ["3", "3,2"])
def test_default_count_follows_the_variable(
    guest: Program, library: Path, monkeypatch: pytest.MonkeyPatch, value: str
) -> None:
    monkeypatch.setenv("OMP_NUM_THREADS", value)
    assert guest(library, "count-pinned").stdout == "3"


VERSION_1 = {"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}
GROUPS = {
    "container": ("0::/", {"cpu.max": "100000 100000"}, 1),
    "parent": ("0::/a/b", {"a/cpu.max": "20000 100000", "a/b/cpu.max": "max 100000"}, 1),
    "fraction": ("0::/", {"cpu.max": "150000 100000"}, 2),
    "unlimited": ("0::/", {"cpu.max": "max 100000"}, 1024),
    "version_1": ("5:memory:/a\n3:cpu,cpuacct:/a", VERSION_1, 1),
}


@pytest.mark.parametrize("name", GROUPS)
def test_default_count_follows_the_quota(
    guest: Program, library: Path, tmp_path: Path, name: str
) -> None:
    membership, limits, most = GROUPS[name]
    files = {f"sys/fs/cgroup/{path}": text for path, text in limits.items()}
    for path, text in {"proc/self/cgroup": membership, **files}.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text + "\n")
    expected = min(most, len(os.sched_getaffinity(0)))
    assert int(guest(library, "count", tmp_path).stdout) == expected


@pytest.mark.parametrize("missing", ["", "avx2", "fma", "bmi2", "f16c", "abm", "movbe"])
def test_every_processor_feature_is_checked(guest: Program, library: Path, missing: str) -> None:
    emulator = Program(Path(shutil.which("qemu-x86_64")))
    processor = f"Haswell,-{missing}" if missing else "Haswell"
    status = emulator("-cpu", processor, guest.path, library, "status").stdout
    assert status == (UNSUPPORTED_CPU if missing else "0")

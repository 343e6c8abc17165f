"""The installed package, away from the build tree."""

import re
import shutil
import subprocess
from pathlib import Path

from support import CASES, ROOT, Program

EXAMPLES = ROOT / "docs" / "examples"


def test_installed_package(bin_dir: Path, tmp_path: Path) -> None:
    cmake, prefix = Program(Path(shutil.which("cmake"))), tmp_path / "moved"
    cmake("--install", bin_dir.parent, "--prefix", tmp_path / "first")
    (tmp_path / "first").rename(prefix)
    for file in prefix.glob("lib*/**/cmake/Relayout/*"):
        assert str(ROOT) not in file.read_text(), file

    def run_alone(*command: str | Path) -> str:
        """With no program on the path, and no place for temporary files."""
        bare = {"PATH": str(tmp_path / "none"), "TMPDIR": str(tmp_path / "none")}
        return subprocess.run(command, env=bare, check=True, stdout=subprocess.PIPE).stdout.decode()

    run_alone(prefix / "bin" / "relayout", "verify", CASES / "combine_inception_block/model.onnx")

    cache = (bin_dir.parent / "CMakeCache.txt").read_text()
    compilers = [f"-D{entry}" for entry in re.findall(r"(?m)^CMAKE_C(?:XX)?_COMPILER:.*", cache)]
    for name in ("compiler", "embed"):
        folders = ["-S", EXAMPLES / name, "-B", tmp_path / name]
        cmake("-GNinja", *folders, f"-DCMAKE_PREFIX_PATH={prefix}", *compilers)
        cmake("--build", tmp_path / name)
    sums = run_alone(tmp_path / "embed" / "embed", EXAMPLES / "embed" / "model.mlir")
    assert sums.split() == ["16", "24", "24", "16"]

    # The lit tests of the example, on the programs that were built from the package alone.
    lit = Program(Path(re.search(r"(?m)^RELAYOUT_LIT:\w+=(.*)", cache)[1]))
    lit("-v", f"-Dnpu_bin_dir={tmp_path / 'compiler'}", bin_dir.parent / "test" / "embedding")

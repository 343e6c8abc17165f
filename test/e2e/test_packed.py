"""The folder that checks and times a GPU, run here on the CPU."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest

from bench.make_quantized import to_int8
from devtool.install import TORCH_PYTHON
from graphs import make_model, save
from support import CASES, ROOT, Program


def pack(
    relayout: Program, folder: Path, monkeypatch: pytest.MonkeyPatch, *networks: object
) -> None:
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tools"))
    flags = ["--pack", folder, "--target=opencl", f"--compiler={relayout.path}"]
    Program(Path(sys.executable))("-m", "bench", *flags, *networks)
    monkeypatch.setenv("PYTHONPATH", os.devnull)


def test_runs_by_itself(relayout: Program, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    python, folder = Program(Path(sys.executable)), tmp_path / "packed"
    large = make_model("float[64,1024] x", "y = MatMul(x, w)", w=(1024, 2048))
    case = CASES / "broadcast_noise_plane" / "model.onnx"
    pack(relayout, folder, monkeypatch, case, save(large, tmp_path, "large.onnx"))
    assert sum(path.stat().st_size for path in (folder / "networks").glob("large/*")) < 2**18
    assert "2 of 2 are right" in python(folder, "--seconds=0").stdout

    expected = folder / "networks" / "large" / "expected.npz"
    np.savez(expected, *(2 * array for array in np.load(expected).values()))
    assert "large: FAILED" in python(folder, "--seconds=0", status=1).stdout


def test_checks_tensor_cores_by_the_source(
    relayout: Program, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    body = "p = MatMul(x, w) r = Relu(p) y = MatMul(r, w)"
    source = save(make_model("float[32,64] x", body, "float[32,64] y", w=(64, 64)), tmp_path)
    to_int8(source, quantized := source.with_stem("layers_int8"))
    source.rename(source.with_stem("layers"))
    pack(relayout, tmp_path / "packed", monkeypatch, quantized, "--target=cuda")
    done = Program(Path(sys.executable))(tmp_path / "packed", "--seconds=0")
    assert "1 of 1 are right" in done.stdout


@pytest.mark.skipif(not TORCH_PYTHON.exists(), reason="tools/dev extras installs PyTorch")
def test_times_beside_pytorch(
    relayout: Program, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    body = "c = Conv<pads=[0,1,1,1]>(x, v) y = ConvTranspose<strides=[2,2], pads=[1,1,1,1]>(c, w)"
    layers = make_model("float[1,8,16,16] x", body, v=(16, 8, 3, 3), w=(16, 4, 4, 4))
    pack(
        relayout,
        tmp_path / "packed",
        monkeypatch,
        "istft_conv1d",
        save(layers, tmp_path, "two.onnx"),
    )
    lines = Program(TORCH_PYTHON)(tmp_path / "packed", "--seconds=0.01").stdout.splitlines()
    for name in ("istft_conv1d", "istft_conv1d@32"):
        first = next(i for i, line in enumerate(lines) if line.startswith(f"{name}: right"))
        titles = [line.split(":")[0] for line in lines[first + 1 : first + 4] if "speed-up" in line]
        assert titles == [f"  PyTorch, {title}" for title in ("strict f32", "defaults", "f16")]
    # Each of the last network's convolutions has our time, PyTorch's and their ratio.
    rows = [line.split() for line in lines[-4:-1]]
    timed = "+".join(row[3] for row in rows if row[1][0].isdigit() and float(row[2]) > 0)
    assert {"c", "y"} <= set(timed.split("+"))

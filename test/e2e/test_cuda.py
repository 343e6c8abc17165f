"""The PTX, which is assembled and read. No kernel is executed."""

import ctypes.util
import json
import re
from pathlib import Path

import pytest

from gpu_graphs import KINDS, save_kind
from graphs import make_model, save
from ptx import ARCHITECTURES, assemble, emit_ptx
from support import CASES, Program


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("name", KINDS)
def test_assembles(relayout: Program, tmp_path: Path, name: str, architecture: str) -> None:
    assemble(emit_ptx(relayout, save_kind(name, tmp_path), tmp_path, architecture), architecture)


@pytest.mark.parametrize("name", sorted(path.parent.name for path in CASES.glob("*/model.onnx")))
def test_case_assembles(relayout: Program, tmp_path: Path, name: str) -> None:
    assemble(emit_ptx(relayout, CASES / name / "model.onnx", tmp_path), "sm_75")


@pytest.mark.parametrize(("channels", "size"), [(64, 56), (256, 14), (32, 112)])
def test_main_loop_reuses_its_loads(
    relayout: Program, tmp_path: Path, channels: int, size: int
) -> None:
    model = make_model(
        f"float[1,{channels},{size},{size}] x",
        "y = Conv<pads=[1,1,1,1]>(x, w)",
        w=(channels, channels, 3, 3),
    )
    text = emit_ptx(relayout, save(model, tmp_path), tmp_path).read_text()
    loop = max(re.split(r"(?m)^\$L__\w+:", text), key=lambda block: block.count("fma.rn.f32"))
    assert loop.count("fma.rn.f32") >= 4 * loop.count("ld.shared") > 0
    # One step of the largest tile has this many, so the steps of a slab are unrolled.
    assert loop.count("fma.rn.f32") > 64


def test_loads_on_a_turing_device_by_default(relayout: Program, tmp_path: Path) -> None:
    flags = ["--target=cuda", "--emit=ptx", "-o", "-"]
    assert ".target sm_75" in relayout("compile", save_kind("pool", tmp_path), *flags).stdout


@pytest.mark.parametrize(
    ("shape", "body", "weights"),
    [
        ("1,64,32,32", "y = Relu(x)", {}),
        ("1,64,32,32", "y = Conv(x, w)", {"w": (64, 64, 1, 1)}),
        ("256,512", "y = MatMul(x, w)", {"w": (512, 256)}),
        ("256,1024", "y = Softmax<axis=1>(x)", {}),
    ],
)
def test_loads_are_16_bytes_wide(
    relayout: Program, tmp_path: Path, shape: str, body: str, weights: dict[str, tuple[int, ...]]
) -> None:
    model = save(make_model(f"float[{shape}] x", body, **weights), tmp_path)
    loads = re.findall(r"ld\.global\S*", emit_ptx(relayout, model, tmp_path).read_text())
    assert loads and all(re.search(r"v4\.[fb]32|v2\.b64", load) for load in loads), loads


def test_needs_no_f64(relayout: Program, tmp_path: Path) -> None:
    model = save(make_model("float[9] x", "s = Sin(x) c = Cos(x) y = Pow(s, c)"), tmp_path)
    assert "f64" not in emit_ptx(relayout, model, tmp_path).read_text()


def test_one_output_channel_fills_the_device(relayout: Program, tmp_path: Path) -> None:
    model = make_model(
        "float[1,514,200] x", "y = ConvTranspose<strides=[128]>(x, w)", w=(514, 1, 512)
    )
    plan = relayout("explain", save(model, tmp_path), "--target=cuda", "--json").stdout
    (conv,) = json.loads(plan)["convs"]
    assert int(re.search(r"(\d+) blocks", conv["schedule"])[1]) >= 100


def test_fractional_power_of_integers_is_refused(relayout: Program, tmp_path: Path) -> None:
    model = save(make_model("int64[3] x, float[3] p", "y = Pow(x, p)"), tmp_path)
    done = relayout("compile", model, "--target=cuda", "-o", tmp_path / "model.so", status=1)
    assert "node 'y': a GPU kernel cannot compute in f64" in done.stderr


def test_unknown_architecture(relayout: Program, tmp_path: Path) -> None:
    flags = ["--target=cuda", "--gpu-arch=sm_1", "-o", tmp_path / "model.so"]
    assert "sm_1" in relayout("compile", save_kind("pool", tmp_path), *flags, status=1).stderr


@pytest.mark.skipif(bool(ctypes.util.find_library("cuda")), reason="there is a CUDA driver")
def test_missing_driver(relayout: Program, tmp_path: Path) -> None:
    done = relayout("run", save_kind("pool", tmp_path), "--target=cuda", status=1)
    assert "cannot load the CUDA driver" in done.stderr

"""The PTX, which is assembled, read, and executed by the simulated driver."""

import ctypes.util
import json
import re
from pathlib import Path

import numpy as np
import pytest

from calling import PROGRAMS, build_program, compile_model
from gpu_graphs import KINDS, save_kind
from graphs import check_against_reference, make_model, save
from ptx import ARCHITECTURES, assemble, emit_ptx
from running import check_model
from support import CASES, Program


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("name", KINDS)
def test_assembles(relayout: Program, tmp_path: Path, name: str, architecture: str) -> None:
    assemble(emit_ptx(relayout, save_kind(name, tmp_path), tmp_path, architecture), architecture)


@pytest.mark.parametrize("architecture", ARCHITECTURES[:2])
@pytest.mark.parametrize("name", KINDS)
def test_runs(relayout: Program, tmp_path: Path, name: str, architecture: str) -> None:
    flags = ["--keep-open", f"--gpu-arch={architecture}"]
    check_against_reference(relayout, "cuda", save_kind(name, tmp_path), tmp_path, 21, *flags)


@pytest.mark.parametrize(
    ("instruction", "fault"), [(b"bar.sync", "race: a "), (b"cp.async.wait_group", "race: a read")]
)
def test_a_missing_wait_is_caught(
    relayout: Program, tmp_path: Path, instruction: bytes, fault: str
) -> None:
    model = save(make_model("float[32,256] x", "y = MatMul(x, w)", w=(256, 32)), tmp_path)
    (library,) = compile_model(relayout, model, tmp_path, target="cuda", flags=["--gpu-arch=sm_80"])
    library.write_bytes(library.read_bytes().replace(instruction, b"//" + instruction[2:]))
    (tmp_path / "input.raw").write_bytes(bytes(32 * 256 * 4))
    caller = build_program(PROGRAMS / "caller.c", tmp_path, library)
    assert fault in caller(1, 1, tmp_path / "output.raw", tmp_path / "input.raw", status=70).stderr


@pytest.mark.parametrize("target", ["cuda", "opencl"])
@pytest.mark.parametrize("form", ["sum", "choice", "slices"])
def test_parameters_fit(relayout: Program, tmp_path: Path, form: str, target: str) -> None:
    """The simulator refuses more than CUDA takes, and the compiler more than OpenCL promises."""
    names = [f"x{number}" for number in range(600 if (form, target) == ("sum", "cuda") else 90)]
    inputs = ", ".join(f"float[8] {name}" for name in names)
    if form == "sum":
        model = make_model(inputs, f"y = Sum({', '.join(names)})")
    elif form == "choice":
        steps = [f"s{i + 1} = Clip(s{i}, x{2 * i}, x{2 * i + 1})" for i in range(45)]
        body = " ".join(["s0 = Neg(x)", *steps, "y = Neg(s45)"])
        model = make_model("float[8] x, " + inputs.replace("[8]", ""), body)
    else:
        body = f"p = MatMul(x, w) {', '.join(names)} = Split<axis=1, num_outputs=90>(p)"
        model = make_model("float[3,8] x", body, ", ".join(names), w=(8, 180))
    check_against_reference(relayout, target, save(model, tmp_path), tmp_path)


def test_moves_64_bits_at_once(relayout: Program, tmp_path: Path) -> None:
    model = save(make_model("int64[99] x", "y = Mul(x, x)"), tmp_path)
    moves = re.findall(r"(?:ld|st)\.global\S*", emit_ptx(relayout, model, tmp_path).read_text())
    assert [move[-4:] for move in moves] == [".b64"] * 2


@pytest.mark.parametrize("target", ["cuda", "opencl"])
@pytest.mark.parametrize("keys", [70, 4100])
def test_attention_is_one_kernel(relayout: Program, tmp_path: Path, keys: int, target: str) -> None:
    """Whole steps of keys are masked for some rows, and all keys for one."""
    mask = np.where(np.arange(keys) < np.linspace(0, keys, 19)[:, None], -np.inf, 0)
    model = make_model(
        f"float[2,19,8] q, float[2,8,{keys}] k, float[2,{keys},12] v",
        "s = MatMul(q, k) m = Add(s, mask) p = Softmax<axis=2>(m) o = MatMul(p, v) y = Add(o, b)",
        mask=mask,
        b=(12,),
    )
    assert emit_ptx(relayout, save(model, tmp_path), tmp_path).read_text().count(".entry") == 1
    check_against_reference(relayout, target, save(model, tmp_path), tmp_path)


@pytest.mark.parametrize("target", ["cuda", "opencl"])
def test_attention_of_open_length_finds_the_largest_score(
    relayout: Program, tmp_path: Path, target: str
) -> None:
    """Any other would give the same softmax, unless the scores are so far apart."""
    model = make_model(
        "float[2,T,64] q, float[2,64,T] k, float[2,T,64] v",
        "s = MatMul(q, k) m = Mul(s, scale) p = Softmax<axis=2>(m) y = MatMul(p, v)",
        scale=np.float32(10),
    )
    check_against_reference(relayout, target, save(model, tmp_path), tmp_path, 21, "--keep-open")


# Each sums over T.
SUMS = {
    "whole_slabs": (
        "float[48,T,32] x, float[T,32,64] w",
        "a = Flatten<axis=1>(x) b = Flatten<axis=2>(w) p = MatMul(a, b)",
    ),
    "inner_loop": ("float[48,5,T] x, float[T,5,64] w", 'p = Einsum<equation="ikt,tkj->ij">(x, w)'),
    "attention": (
        "float[2,19,8] q, float[2,8,T] k, float[2,T,64] v",
        "s = MatMul(q, k) e = Softmax<axis=2>(s) p = MatMul(e, v)",
    ),
    "team": ("float[64,T] x", "p = ReduceSum<keepdims=0>(x, last)"),
}


@pytest.mark.parametrize("target", ["cuda", "opencl", "host"])
@pytest.mark.parametrize("name", SUMS)
def test_a_sum_of_nothing_is_zero(
    relayout: Program, tmp_path: Path, name: str, target: str
) -> None:
    inputs, body = SUMS[name]
    bias = np.arange(64, dtype=np.float32)
    model = make_model(inputs, f"{body} y = Add(p, bias)", bias=bias, last=np.array([1]))
    data = [
        np.ones([dim.dim_value for dim in value.type.tensor_type.shape.dim], np.float32)
        for value in model.graph.input
    ]
    shape = {"attention": (2, 19, 64), "team": (64,)}.get(name, (48, 64))
    expected = [np.broadcast_to(bias, shape)]
    flags = ["--keep-open", "--gpu-arch=sm_80"]
    check_model(relayout, target, save(model, tmp_path), data, expected, tmp_path, *flags)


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
    loop = max(re.split(r"\$L__\w+", text), key=lambda block: block.count("fma.rn.f32"))
    assert loop.count("fma.rn.f32") >= 4 * loop.count("ld.shared") > 0
    assert loop.count("bar.sync") == 1
    # One step of the largest tile has this many, so the steps of a slab are unrolled.
    assert loop.count("fma.rn.f32") > 64


def test_a_short_sum_is_not_put_off_past_its_barrier(relayout: Program, tmp_path: Path) -> None:
    """Its stores are guarded. Moved down to them, it would keep its whole slab in registers."""
    model = make_model("float[1,T,24] x", "y = MatMul(x, w)", w=(24, 72))
    ptx = emit_ptx(relayout, save(model, tmp_path), tmp_path).read_text()
    assert 0 < ptx.rindex("fma.rn") < ptx.rindex("bar.sync")


def test_the_loop_over_slabs_stays_a_loop(relayout: Program, tmp_path: Path) -> None:
    model = make_model("float[512,128] x", "y = MatMul(x, w)", w=(128, 512))
    assert '.pragma "nounroll"' in emit_ptx(relayout, save(model, tmp_path), tmp_path).read_text()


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


def test_tf32_needs_its_architecture(relayout: Program, tmp_path: Path) -> None:
    done = relayout("run", save_kind("pool", tmp_path), "--target=cuda", "--tf32", status=1)
    assert "TF32 needs --gpu-arch=sm_80 or later, not sm_75" in done.stderr


def test_unknown_architecture(relayout: Program, tmp_path: Path) -> None:
    flags = ["--target=cuda", "--gpu-arch=sm_1", "-o", tmp_path / "model.so"]
    assert "sm_1" in relayout("compile", save_kind("pool", tmp_path), *flags, status=1).stderr


@pytest.mark.skipif(bool(ctypes.util.find_library("cuda")), reason="there is a CUDA driver")
def test_missing_driver(relayout: Program, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.delenv("LD_LIBRARY_PATH")
    done = relayout("run", save_kind("pool", tmp_path), "--target=cuda", status=1)
    assert "cannot load the CUDA driver" in done.stderr

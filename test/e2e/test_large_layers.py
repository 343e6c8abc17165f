"""Layers at the sizes where they take another path, or could take much memory or code."""

import json
import math

import numpy as np
import pytest

from graphs import make_model, run_reference, save
from running import check_model

ATTENTION = make_model(
    "float[3, 601, 32] q, float[3, 32, 601] k, float[3, 601, 32] v",
    "s = MatMul(q, k) p = Softmax(s) y = MatMul(p, v)",
)
DISTANCES = make_model(
    "float[600, 1, 64] a, float[1, 700, 64] b",
    "d = Sub(a, b) e = Mul(d, d) y = ReduceSum(e, axes)",
    axes=[2],
)
BLOCK = make_model(
    "float[2, 16, 101, 99] x",
    "a = Conv(x, u) b = Conv<group = 96, pads = [2, 2, 2, 2], strides = [2, 2]>(a, v)"
    "c = Relu(b) y = Conv(c, w)",
    u=(96, 16, 1, 1),
    v=(96, 1, 5, 5),
    w=(24, 96, 1, 1),
)
BOX = np.moveaxis(np.mgrid[:1, 2:5, 8:40, :3], 0, -1)


def explain(relayout, path):
    return json.loads(relayout("explain", path, "--json", "--target=x86-avx2").stdout)


@pytest.mark.parametrize("threads", [1, 2, 7, 64])
@pytest.mark.parametrize("model", [ATTENTION, BLOCK])
def test_tiles_are_right_on_any_number_of_threads(relayout, tmp_path, model, threads):
    path = save(model, tmp_path)
    assert any(" tiles of " in call["schedule"] for call in explain(relayout, path)["calls"])
    check_model(relayout, "x86-avx2", path, *run_reference(path), tmp_path, f"--threads={threads}")


@pytest.mark.parametrize("model", [ATTENTION, DISTANCES])
def test_a_volume_that_is_only_summed_is_not_stored(relayout, tmp_path, model):
    path = save(model, tmp_path)
    assert explain(relayout, path)["workspace_bytes"] < 1_500_000
    check_model(relayout, "host", path, *run_reference(path), tmp_path)


@pytest.mark.parametrize("op", ["MaxPool", "AveragePool"])
@pytest.mark.parametrize(
    ("shape", "attributes"),
    [
        ("1, 5, 700", "kernel_shape = [128]"),
        ("1, 5, 700", "kernel_shape = [120], strides = [2], pads = [9, 50], ceil_mode = 1"),
        ("1, 5, 700", "kernel_shape = [96], strides = [4], dilations = [3]"),
        ("2, 18, 40, 41", "kernel_shape = [13, 13], pads = [6, 6, 6, 6]"),
        ("1, 3, 90, 75", "kernel_shape = [64, 9], strides = [1, 2], pads = [3, 0, 0, 4]"),
        ("1, 2, 12, 13, 14", "kernel_shape = [7, 7, 7], strides = [2, 1, 2], ceil_mode = 1"),
    ],
)
def test_a_long_window_is_pooled_in_passes(relayout, tmp_path, op, shape, attributes):
    path = save(make_model(f"float[{shape}] x", f"y = {op}<{attributes}>(x)"), tmp_path)
    assert explain(relayout, path)["kernels"] > 1
    for target in ("host", "opencl"):
        check_model(relayout, target, path, *run_reference(path), tmp_path)


@pytest.mark.parametrize(
    "model",
    [
        make_model("float[2, 5] x", "y = Tile(x, n)", n=[3, 400_000]),
        make_model("float[N, 3, 5] x", "y = Tile(x, n)", n=[1, 2, 3]),
        make_model("float[1, 6, 48, 50] x, float[1, 3, 32, 3] u", "y = ScatterND(x, i, u)", i=BOX),
        make_model(
            "float[1, 6, 48, 50] x, float[1, 3, 32, 50] u",
            "y = ScatterND(x, i, u)",
            i=BOX[..., 0, :3],
        ),
    ],
)
def test_regular_moves_need_no_list_of_indices(relayout, tmp_path, model):
    path = save(model, tmp_path)
    relayout("import", path, "-o", tmp_path / "model.mlir")
    assert "nn.gather" not in (tmp_path / "model.mlir").read_text()
    check_model(relayout, "host", path, *run_reference(path, batch=2), tmp_path)


@pytest.mark.parametrize("reduction", ["none", "add"])
@pytest.mark.parametrize(("shape", "rest"), [("4100, 4100", ()), ("30, 42, N", (2,))])
def test_a_few_scattered_updates_need_no_list_of_all_rows(
    relayout, tmp_path, reduction, shape, rest
):
    places = [[0, 0], [29, 41], [7, 3], [7, 4], [-1, -2], [12, 20]]
    inputs = f"float[{shape}] x, float[{len(places)}{', N' * len(rest)}] u"
    body = f'y = ScatterND<reduction="{reduction}">(x, i, u)'
    path = save(make_model(inputs, body, i=places), tmp_path)
    relayout("import", path, "-o", tmp_path / "model.mlirbc")
    assert (tmp_path / "model.mlirbc").stat().st_size < 200_000
    check_model(relayout, "host", path, *run_reference(path, batch=2), tmp_path, "--keep-open")


@pytest.mark.parametrize("mode", ["reflect", "edge", "wrap"])
def test_a_wide_image_is_padded(relayout, tmp_path, mode):
    body = f'y = Pad<mode = "{mode}">(x, p)'
    path = save(make_model("float[1, 3, 9, 70] x", body, p=[0, 0, 2, 3, 0, 0, 1, 0]), tmp_path)
    for target in ("host", "opencl"):
        check_model(relayout, target, path, *run_reference(path), tmp_path)


@pytest.mark.parametrize(
    ("shape", "attributes", "weights"),
    [
        ("1, 512, 65, 65", "dilations = [24, 24], pads = [24, 24, 24, 24]", (128, 512, 3, 3)),
        ("1, 72, 57, 57", "group = 72, pads = [15, 15, 15, 15]", (72, 1, 31, 31)),
    ],
)
def test_wide_borders_take_little_code(relayout, tmp_path, shape, attributes, weights):
    model = make_model(f"float[{shape}] x", f"y = Conv<{attributes}>(x, w)", w=weights)
    code = tmp_path / "model.s"
    flags = ["--target=x86-avx512", "--emit=asm", "--winograd=false"]
    relayout("compile", save(model, tmp_path), "-o", code, *flags)
    assert code.read_text().count("vfmadd") < 5000


def test_erf_is_accurate_and_saturates(relayout, tmp_path):
    x = np.concatenate(
        [np.linspace(-6, 6, 20001), [1e-20, 1e30, -np.inf, np.nan]], dtype=np.float32
    )
    path = save(make_model(f"float[{x.size}] x", "y = Erf(x)"), tmp_path)
    np.save(tmp_path / "x.npy", x)
    relayout("run", path, f"--input={tmp_path}/x.npy", f"--output={tmp_path}/y.npy")
    y = np.load(tmp_path / "y.npy")
    np.testing.assert_allclose(y, [math.erf(value) for value in x], rtol=4e-7)
    assert (np.abs(y[np.abs(x) >= 4]) == 1).all()
    assert np.nanmax(np.abs(y)) == 1

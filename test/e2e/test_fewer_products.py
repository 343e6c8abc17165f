"""Strassen's algorithm, Winograd's along some axes, folded upsampling, and the weights' growth."""

import json

import numpy as np
import pytest

from graphs import make_model, run_reference, save
from running import check_model
from support import read_tensor


def decisions(relayout, path, name, *flags):
    """Whether each decision of a pass was made, and its message."""
    explained = json.loads(relayout("explain", path, "--json", "--target=x86-avx2", *flags).stdout)
    return [
        (each["made"], each["message"]) for each in explained["decisions"] if name in each["pass"]
    ]


def check(relayout, path, scratch, *flags):
    inputs, expected = run_reference(path)
    for target in ("x86-avx2", "host"):
        check_model(relayout, target, path, inputs, expected, scratch, *flags)


def product(shape="1, 197, 512", after="Relu", weights=(512, 512)):
    body = f"p = MatMul(x, w) q = Add(p, b) y = {after}(q)"
    return make_model(f"float[{shape}] x", body, w=weights, b=(512,))


@pytest.mark.parametrize(
    "model",
    [
        product(),
        product("3, 130, 512"),
        make_model("float[1, 256, 13, 14] x", "y = Conv(x, w)", w=(512, 256, 1, 1)),
        make_model("float[2, 256, 9, 9] x", "y = Conv<group = 2>(x, w)", w=(256, 128, 1, 1)),
        make_model(
            "float[1, 64, 31, 29] x",
            "y = Conv<strides = [2, 2], pads = [1, 0, 1, 1]>(x, w)",
            w=(128, 64, 2, 2),
        ),
    ],
)
def test_strassen_is_right(relayout, tmp_path, model):
    path = save(model, tmp_path)
    [(made, _)] = decisions(relayout, path, "use-strassen", "--force-strassen")
    assert made
    check(relayout, path, tmp_path, "--force-strassen", "--threads=3")


def test_strassen_is_chosen_by_cost(relayout, tmp_path):
    wide = make_model("float[1, 1024, 14, 14] x", "y = Conv(x, w)", w=(1024, 1024, 1, 1))
    [(made, message)] = decisions(relayout, save(wide, tmp_path), "strassen")
    assert made and message.startswith("seven products cost")
    narrow = make_model("float[1, 64, 9, 9] x", "y = Conv(x, w)", w=(64, 64, 1, 1))
    [(made, message)] = decisions(relayout, save(narrow, tmp_path), "strassen")
    assert not made and message.endswith("directly")


@pytest.mark.parametrize(
    ("model", "flags", "reason"),
    [
        (product(after="Floor"), [], "floor"),
        (product(), ["--weight-growth=1.5"], "more than weight-growth"),
        (product(weights=np.ones((512, 512)) * np.logspace(0, 6, 512)), [], "differ too much"),
        (product(weights=np.where(np.eye(512), np.inf, 1)), [], "differ too much"),
    ],
)
def test_strassen_is_declined(relayout, tmp_path, model, flags, reason):
    path = save(model, tmp_path)
    [(made, message)] = decisions(relayout, path, "strassen", "--force-strassen", *flags)
    assert not made and reason in message


@pytest.mark.parametrize("shape", [(4, 65, 512), (128, 512), (64, 1, 512)])
def test_a_nan_stays_in_its_sample(relayout, tmp_path, shape):
    path = save(product(", ".join(map(str, shape))), tmp_path)
    x = np.ones(shape, np.float32)
    x[0] = np.nan
    np.save(tmp_path / "x.npy", x)
    files = [f"--input={tmp_path}/x.npy", f"--output={tmp_path}/y.npy"]
    relayout("run", path, "--force-strassen", *files)
    assert np.isfinite(read_tensor(tmp_path / "y.npy")[1:]).all()


@pytest.mark.parametrize(
    ("inputs", "attributes", "weights"),
    [
        ("1, 64, 6, 20, 20", "pads = [1, 1, 1, 1, 1, 1]", (64, 64, 3, 3, 3)),
        ("1, 64, 30, 30", "pads = [3, 3, 3, 3]", (64, 64, 7, 7)),
        ("2, 32, 31, 30", "pads = [2, 1, 0, 2]", (48, 32, 5, 5)),
        ("1, 3, 129, 160", "pads = [3, 3, 3, 3], strides = [2, 2]", (64, 3, 7, 7)),
        ("1, 64, 1001", "pads = [0, 5], strides = [3]", (128, 64, 11)),
    ],
)
def test_winograd_suits_other_windows(relayout, tmp_path, inputs, attributes, weights):
    model = make_model(f"float[{inputs}] x", f"y = Conv<{attributes}>(x, w)", w=weights)
    path = save(model, tmp_path)
    [(made, _)] = decisions(relayout, path, "winograd")
    assert made
    check(relayout, path, tmp_path)


def upsampled(scales, attributes, weights):
    body = f'u = Resize<mode = "nearest">(x, , s) y = Conv<{attributes}>(u, w)'
    return make_model("float[1, 64, 30, 33] x", body, s=[1.0, 1.0, *scales], w=weights)


@pytest.mark.parametrize(
    "model",
    [
        upsampled([2, 2], "pads = [1, 1, 1, 1]", (64, 64, 3, 3)),
        upsampled([3, 1], "pads = [0, 2, 1, 0], group = 2", (32, 32, 3, 3)),
        upsampled([4, 4], "pads = [2, 2, 2, 2]", (16, 64, 5, 5)),
    ],
)
def test_upsampling_is_folded(relayout, tmp_path, model):
    path = save(model, tmp_path)
    [(made, _)] = decisions(relayout, path, "upsampling", "--winograd=false")
    assert made
    check(relayout, path, tmp_path)
    check(relayout, path, tmp_path, "--winograd=false")


@pytest.mark.parametrize("factor", [1, 1.5, 2, 3])
def test_weights_grow_within_their_bound(relayout, tmp_path, factor):
    body = """
        a = Conv<pads = [1, 1, 1, 1]>(x, u)
        b = Conv(a, v)
        c = Resize<mode = "nearest">(b, , s)
        y = Conv<pads = [1, 1, 1, 1]>(c, w)
    """
    weights = {"u": (256, 256, 3, 3), "v": (512, 256, 1, 1), "w": (128, 512, 3, 3)}
    model = make_model("float[1, 256, 24, 24] x", body, s=[1.0, 1.0, 2.0, 2.0], **weights)
    path, library = save(model, tmp_path), tmp_path / "model.so"
    relayout("compile", path, "-o", library, f"--weight-growth={factor}")
    code = 300_000
    assert library.stat().st_size <= factor * path.stat().st_size + code
    refusals = decisions(relayout, path, "winograd", f"--weight-growth={factor}")
    assert any("more than weight-growth leaves" in message for _, message in refusals)
    check(relayout, path, tmp_path, f"--weight-growth={factor}")

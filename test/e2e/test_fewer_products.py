"""Winograd's algorithm along some axes, folded upsampling, and the weights' growth."""

import json

import numpy as np
import pytest
from onnx import numpy_helper
from onnx.reference import ReferenceEvaluator

from graphs import make_model, run_reference, save
from running import check_model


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


@pytest.mark.parametrize(
    ("shape", "attributes", "weights", "fill"),
    [
        ((1, 64, 21, 30), "pads = [1, 1, 1, 1]", (48, 64, 3, 3), None),
        ((2, 36, 21, 22), "pads = [2, 0, 2, 1], dilations = [2, 2]", (32, 36, 3, 3), None),
        ((1, 128, 500), "pads = [4, 0], group = 2", (64, 64, 3), None),
        # The sums come to 99.9% of what tiles of 4 by 4 can hold, and then exceed that.
        ((1, 114, 16, 16), "pads = [1, 1, 1, 1]", (32, 114, 3, 3), -128),
        ((1, 116, 16, 16), "pads = [1, 1, 1, 1]", (32, 116, 3, 3), 127),
    ],
)
def test_winograd_is_exact_on_bytes(relayout, tmp_path, shape, attributes, weights, fill):
    random = np.random.default_rng(0)
    w = np.full(weights, fill) if fill else random.integers(-128, 128, weights)
    x = random.integers(256, size=shape, dtype=np.uint8)
    x[..., : shape[-1] // 2] = 255
    body = f"y = ConvInteger<{attributes}>(x, w, z)"
    inputs = f"uint8[{', '.join(map(str, shape))}] x"
    model = make_model(inputs, body, w=w.astype(np.int8), z=np.uint8(77))
    path = save(model, tmp_path)
    assert any(made for made, _ in decisions(relayout, path, "winograd"))
    exact = make_model(inputs.replace("uint8", "double"), f"y = Conv<{attributes}>(x, w)")
    exact.graph.initializer.append(numpy_helper.from_array(w.astype(np.float64), "w"))
    [y] = ReferenceEvaluator(exact).run(None, {"x": x - 77.0})
    for target in ("x86-avx2", "host"):
        check_model(relayout, target, path, [x], [y.astype(np.int32)], tmp_path)

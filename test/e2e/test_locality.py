"""A NaN, an infinity or a huge value leaves right every output that does not read it."""

import json
import os

import numpy as np
import pytest
from onnxruntime.capi.onnxruntime_pybind11_state import Fail

from graphs import make_model, open_reference, save
from random_onnx import generate
from support import assert_right, read_tensor, skip_unless_host_runs

FIRST, COUNT = map(int, os.environ.get("RELAYOUT_ONNX_SEEDS", "0:150").split(":"))
BAD_VALUES = [np.nan, np.inf, -np.inf, -3.4e38, 1e20, 1e7, -9999]
# ONNX Runtime may drop a NaN in these, and we keep it.
DROP_NAN = {"GlobalMaxPool", "MaxPool", "ReduceMax", "ReduceMin", "GRU", "LSTM", "RNN"}
DROP_NAN |= {"ArgMax", "ArgMin"}


def run(relayout, path, inputs, count, *flags):
    given = [path.with_name(f"given{number}.npy") for number in range(len(inputs))]
    results = [path.with_name(f"result{number}.npy") for number in range(count)]
    for file, tensor in zip(given, inputs, strict=True):
        np.save(file, tensor)
    files = [f"--input={file}" for file in given] + [f"--output={file}" for file in results]
    relayout("run", path, *flags, *files)
    return [read_tensor(file) for file in results]


def conv(attributes, op="Conv"):
    return f"c = {op}<{attributes}>(x, w) y = LeakyRelu(c)"


# The input, the nodes and the weights' shape.
LAYERS = {
    "plain": ((2, 64, 30, 29), conv("pads = [1, 1, 1, 1]"), (64, 64, 3, 3)),
    "unpadded": ((1, 64, 31, 28), conv("pads = [0, 0, 0, 0]"), (64, 64, 3, 3)),
    "wide": ((1, 64, 30, 30), conv("pads = [2, 4, 0, 2]"), (64, 64, 5, 5)),
    "dilated": ((1, 64, 33, 35), conv("pads = [2, 3, 2, 3], dilations = [2, 3]"), (64, 64, 3, 3)),
    "grouped": ((1, 192, 28, 28), conv("pads = [1, 1, 1, 1], group = 2"), (192, 96, 3, 3)),
    "strided": ((1, 64, 1001), conv("pads = [0, 5], strides = [3]"), (128, 64, 11)),
    "strided_image": (
        (1, 32, 61, 64),
        conv("pads = [3, 3, 3, 3], strides = [2, 2]"),
        (64, 32, 7, 7),
    ),
    "video": ((1, 64, 5, 20, 20), conv("pads = [1, 1, 1, 1, 1, 1]"), (64, 64, 3, 3, 3)),
    "transposed": ((1, 128, 20, 21), conv("strides = [2, 2]", "ConvTranspose"), (128, 64, 4, 4)),
    "upsampled": (
        (1, 64, 20, 21),
        'u = Resize<mode = "nearest">(x, , s) y = Conv<pads = [1, 1, 1, 1]>(u, w)',
        (64, 64, 3, 3),
    ),
}
WAYS = {
    "host": ["--target=host", "--threads=2"],
    "tiles": ["--target=x86-avx2", "--group-tiles=3"],
    "open": ["--target=host", "--keep-open"],
    "opencl": ["--target=opencl"],
}


def scatter_bad_values(x, random):
    """Puts each at a pixel, some in all channels, and two in the corners."""
    spoiled = x.copy()
    for number, value in enumerate(BAD_VALUES):
        place = [random.integers(extent) for extent in x.shape]
        if number < 2:
            place[2:] = [-number] * (x.ndim - 2)
        if number % 3 == 2:
            place[1] = slice(None)
        spoiled[tuple(place)] = value
    return spoiled


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", LAYERS)
def test_winograd(relayout, tmp_path, name, way):
    shape, body, weights = LAYERS[name]
    sizes = [*map(str, shape)]
    if way == "open":
        sizes[2:] = "DHW"[: len(shape) - 2]
    model = make_model(f"float[{', '.join(sizes)}] x", body, w=weights, s=[1.0, 1.0, 2.0, 2.0])
    path, random = save(model, tmp_path), np.random.default_rng(0)
    skip_unless_host_runs(WAYS[way][0].removeprefix("--target="))
    if way == "host":
        convs = json.loads(relayout("explain", path, "--json", "--target=x86-avx2").stdout)["convs"]
        assert {each["algorithm"] for each in convs} == {"winograd"}

    x = random.normal(size=shape).astype(np.float32)
    x[..., -5:] = 0
    spoiled, reference = scatter_bad_values(x, random), open_reference(path)
    (clean,), (expected,) = (reference.run(None, {"x": each}) for each in (x, spoiled))
    (result,) = run(relayout, path, [spoiled], 1, *WAYS[way])
    untouched = expected == clean
    assert 0.5 < untouched.mean() < 1
    assert_right(result[untouched], clean[untouched])
    assert not result[expected == 0].any()
    # A sum that overflows on the way may or may not do so in another order.
    is_plain = ~np.isfinite(expected) & ~np.isfinite(reference.run(None, {"x": spoiled / 1e6})[0])
    assert not np.isfinite(result[is_plain]).any()
    # Folded upsampling adds weights first, so gives an infinity where two would make a NaN.
    if name != "upsampled":
        np.testing.assert_array_equal(result[is_plain], expected[is_plain])


def test_a_channel_counts_by_its_weights(relayout, tmp_path):
    """Heights in metres beside shares of 1, with no data in one of the shares."""
    random = np.random.default_rng(0)
    scales = np.where(np.arange(64) < 32, 1e4, 1).reshape(64, 1, 1)
    weights = random.normal(size=(64, 64, 3, 3)) / scales
    weights[:, 40] = 0
    path = save(make_model("float[1, 64, 28, 28] x", "y = Conv(x, w)", w=weights), tmp_path)
    x = (random.normal(size=(1, 64, 28, 28)) * scales).astype(np.float32)
    spoiled, reference = x.copy(), open_reference(path)
    spoiled[0, 50, 9, 9], spoiled[0, 40, 20, 20] = -1e6, -3.4e38
    (clean,), (expected,) = (reference.run(None, {"x": each}) for each in (x, spoiled))
    (result,) = run(relayout, path, [spoiled], 1)
    assert_right(result[expected == clean], clean[expected == clean])


def test_a_large_group_hides_no_fault_of_another(relayout, tmp_path):
    random = np.random.default_rng(0)
    shape, body, weights = LAYERS["grouped"]
    path = save(make_model(f"float{list(shape)} x", body, w=weights), tmp_path)
    x = random.normal(size=shape).astype(np.float32)
    x[:, :96] *= 1e7
    spoiled, reference = x.copy(), open_reference(path)
    spoiled[0, 100, 9, 9] = -1e7
    (clean,), (expected,) = (reference.run(None, {"x": each})[0][:, 96:] for each in (x, spoiled))
    (result,) = run(relayout, path, [spoiled], 1)[0][:, 96:]
    assert_right(result[expected == clean], clean[expected == clean])


def test_large_inputs_before_a_softmax(relayout, tmp_path):
    """A direct sum of these whole numbers is exact, and leaves many channels level."""
    random = np.random.default_rng(0)
    weights = random.integers(-1, 2, (1, 64, 3, 3)) + np.zeros((64, 1, 1, 1))
    weights[:, 0] = random.integers(-1, 2, (64, 3, 3))
    body = "c = Conv(x, w) y = Softmax<axis = 1>(c)"
    path = save(make_model("float[1, 64, 30, 30] x", body, w=weights), tmp_path)
    x = random.integers(-9999, 9999, (1, 64, 30, 30)).astype(np.float32)
    x[:, 0] = random.integers(-1, 2, (30, 30))
    (conv,) = json.loads(relayout("explain", path, "--json").stdout)["convs"]
    assert conv["algorithm"] == "winograd"
    assert_right(*run(relayout, path, [x], 1), *open_reference(path).run(None, {"x": x}))


@pytest.mark.parametrize("seed", range(FIRST, FIRST + COUNT))
def test_random_graph(relayout, tmp_path, seed):
    """An output does not read an element if no bad value there changes ONNX Runtime's result."""
    model, inputs, clean = generate(seed)
    path, random = save(model, tmp_path), np.random.default_rng(seed)
    floats = [number for number, x in enumerate(inputs) if x.dtype == np.float32 and x.size > 1]
    if not floats:
        pytest.skip("it has no tensor of floats to spoil")
    number = random.choice(floats)
    place = random.integers(inputs[number].size)
    try:
        reference = open_reference(path)
    except Fail as error:
        if "ShapeInferenceError" not in str(error):
            raise
        pytest.skip("ONNX Runtime infers another shape than its own kernel gives")

    def spoil(value):
        spoiled = [x.copy() for x in inputs]
        spoiled[number].flat[place] = value
        return spoiled

    unread = [np.ones(y.shape, bool) for y in clean]
    for value in [*BAD_VALUES, 0, 1]:
        feed = {each.name: x for each, x in zip(model.graph.input, spoil(value), strict=True)}
        try:
            others = reference.run(None, feed)
        except Fail as error:
            if "by zero" not in str(error):
                raise
            pytest.skip("the bad value becomes an integer divisor of 0")
        for mask, y, other in zip(unread, clean, others, strict=True):
            mask &= y == other
    spoiled = spoil(BAD_VALUES[seed % len(BAD_VALUES)])
    if any(node.op_type in DROP_NAN for node in model.graph.node):
        before, after = (
            run(relayout, path, each, len(clean), "--target=interpreter")
            for each in (inputs, spoiled)
        )
        # An integer shows that NaN only by changing.
        for mask, old, new in zip(unread, before, after, strict=True):
            mask &= ~np.isnan(new) if new.dtype.kind == "f" else old == new
    for result, y, mask in zip(
        run(relayout, path, spoiled, len(clean)), clean, unread, strict=True
    ):
        assert_right(np.where(mask, result, y), y)


def test_a_product_meets_its_zeros_row_by_row(relayout, tmp_path):
    """Column by column, this would overflow first, and the zeros would make a NaN."""
    path = save(make_model("float[40, 8] x", "y = ReduceProd(x)"), tmp_path)
    x = np.full((40, 8), 100, np.float32)
    x[:, -1] = 0
    assert run(relayout, path, [x], 1)[0].item() == 0


@pytest.mark.parametrize(("value", "scale"), [(np.nan, np.nan), (0, 1), (51, 0.2)])
def test_a_dynamic_scale_does_not_hide_a_nan(relayout, tmp_path, value, scale):
    path = save(make_model("float[4] x", "q, y, z = DynamicQuantizeLinear(x)"), tmp_path)
    (result,) = run(relayout, path, [np.float32([0, value, 0, 0])], 1)
    np.testing.assert_allclose(result, scale, rtol=1e-6)

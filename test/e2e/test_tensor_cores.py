"""Random products in every type under the simulated driver. RELAYOUT_PRODUCT_SEEDS chooses them.

The factors are small integers, which every type holds exactly. So all sums are exact, and ONNX
Runtime's results for the same graph in f32 must be met.
"""

import os

import numpy as np
import onnx
import pytest
from onnx import TensorProto

from bench.make_quantized import to_f16
from graphs import make_model, open_reference, save
from ptx import ARCHITECTURES, assemble, count_work, emit_ptx
from running import check_model

FIRST, COUNT = map(int, os.environ.get("RELAYOUT_PRODUCT_SEEDS", "0:20").split(":"))
TYPES = ["f16", "bf16", "bytes", "tf32", "f32"]


def choose_product(random):
    """An op with its attributes, and the shapes of its factors."""

    def size():
        return int(random.choice([3, 8, 16, 17, 24, 32, 48, 64, 70, 96, 128]))

    if random.random() < 0.4:
        batch = [[], [2], [3, 2]][random.integers(3)]
        depth = size() * int(random.choice([1, 1, 3, 20]))
        return "MatMul", "", [*batch, size(), depth], [*batch[random.integers(3) :], depth, size()]
    groups, taps, stride, dilation = (int(random.choice(c)) for c in ([1, 1, 2], *[[1, 2, 3]] * 3))
    pads = random.integers(0, taps, 4).tolist()
    attributes = f"<group={groups}, strides=[{stride},1], dilations=[1,{dilation}], pads={pads}>"
    channels, image = size(), random.integers(7, 20, 2).tolist()
    data = [int(random.integers(1, 3)), groups * channels, *image]
    return "Conv", attributes, data, [groups * size(), channels, taps, taps]


def make_product(random, kind):
    """The model in that type, its inputs, and its result."""
    op, attributes, data, weights = choose_product(random)
    low, high = (-128, 128) if kind == "bytes" else (-4, 5)
    x, w = (random.integers(low, high, shape).astype(np.float32) for shape in (data, weights))
    zero = int(random.choice([0, 128, 77]))
    given = {"x": x} | ({"w": w} if random.random() < 0.3 else {})
    inputs = ", ".join(f"float{list(value.shape)} {name}" for name, value in given.items())
    constants = {} if "w" in given else {"w": w}
    if kind == "bytes":
        given["x"] = x + 128
        exact = f"a = Cast<to=2>(x) b = Cast<to=3>(w) p = {op}Integer{attributes}(a, b, zero)"
        constants["zero"] = np.uint8(zero)
        # ONNX Runtime's own products of bytes may saturate.
        plain = f"z = Cast<to=1>(zero) a = Sub(x, z) p = {op}{attributes}(a, w)"
    else:
        plain = exact = f"p = {op}{attributes}(x, w)"
    if code := {"f16": TensorProto.FLOAT16, "bf16": TensorProto.BFLOAT16}.get(kind):
        narrow = f"a = Cast<to={code}>(x) b = Cast<to={code}>(w) f = Cast<to=1>(a)"
        exact = f"{narrow} g = Cast<to=1>(b) p = {op}{attributes}(f, g)"
        if constants:
            exact = f"{narrow} p = {op}{attributes}(a, b)"
    epilogue = " c = Cast<to=1>(p) y = Relu(c)"
    reference = make_model(inputs, plain + epilogue, **constants)
    (result,) = open_reference(reference.SerializeToString()).run(None, given)
    if code and "w" in constants:
        dtype = onnx.helper.tensor_dtype_to_np_dtype(code)
        result = result.astype(dtype).astype(np.float32)
    return make_model(inputs, exact + epilogue, opset=22, **constants), given, result


@pytest.mark.parametrize("seed", range(FIRST, FIRST + COUNT))
def test_random_product(relayout, tmp_path, seed):
    random, kind = np.random.default_rng(seed), TYPES[seed % len(TYPES)]
    model, inputs, expected = make_product(random, kind)
    flags = ["--tf32"] * (kind == "tf32")
    if layout := random.choice(["", "", "NHWC", "NCHW"]):
        flags.append(f"--layout={layout}")
    if random.random() < 0.3:
        flags.append(f"--group-tiles={random.integers(1, 9)}")
    if random.random() < 0.3:
        dims = model.graph.input[0].type.tensor_type.shape.dim
        dims[-2].dim_param = "length"
        flags.append("--keep-open")
    path = save(model, tmp_path)
    for architecture in ARCHITECTURES[kind == "tf32" : 2]:
        own = [*flags, f"--gpu-arch={architecture}"]
        check_model(relayout, "cuda", path, [*inputs.values()], [expected], tmp_path, *own)


LAYERS = "a = Conv<pads=[1,1,1,1]>(x, v) r = Relu(a) b = Conv(r, w) s = Add(b, r) y = Relu(s)"


@pytest.mark.parametrize("architecture", ARCHITECTURES[:2])
def test_half_model_stays_in_16_bits(relayout, tmp_path, architecture):
    random = np.random.default_rng(0)
    v, w = (random.normal(0, 0.05, (64, 64, taps, taps)) for taps in (3, 1))
    source = save(
        make_model("float[1,64,28,28] x", LAYERS, "float[1,64,28,28] y", v=v, w=w), tmp_path
    )
    to_f16(source, model := tmp_path / "half.onnx")
    x = random.standard_normal((1, 64, 28, 28), np.float32)
    np.save(tmp_path / "x.npy", x)
    files = [f"--input={tmp_path / 'x.npy'}", f"--output={tmp_path / 'y.npy'}"]
    flags = ["--target=cuda", f"--gpu-arch={architecture}"]
    with count_work(tmp_path) as work:
        relayout("run", model, *flags, *files)
    assert work["tensor_multiplications"] >= 9 * work["other_multiplications"] > 0
    assert work["main_loop_conflicts"] == 0
    (exact,) = open_reference(source).run(None, {"x": x})
    assert np.linalg.norm(np.load(tmp_path / "y.npy") - exact) < 2**-10 * np.linalg.norm(exact)
    ptx = emit_ptx(relayout, model, tmp_path, architecture)
    assert ("cp.async" in ptx.read_text()) == (architecture == "sm_80")
    relayout("verify", model, *flags)
    assemble(ptx, architecture)


def test_f32_stays_in_f32_unless_asked(relayout, tmp_path):
    model = save(make_model("float[64,256] x", "y = MatMul(x, w)", w=(256, 64)), tmp_path)
    for flags in ([], ["--weight-type=f16"], ["--tf32"]):
        with count_work(tmp_path) as work:
            relayout("run", model, "--target=cuda", "--gpu-arch=sm_80", *flags)
        assert bool(work["tensor_multiplications"]) == (flags == ["--tf32"])
        assert work["main_loop_conflicts"] == 0

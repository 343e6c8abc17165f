"""Models in 8 and 16 bits, as ONNX Runtime's tools write them, and the code for their products."""

import json
import re

import numpy as np
import onnx
import pytest
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType

from bench.accuracy import find_drift
from bench.make_quantized import Samples, to_f16
from graphs import make_model, open_reference, run_reference, save
from running import TARGETS, check_model
from support import skip_unless_host_runs

EVERYWHERE = [[target] for target in (*TARGETS, "opencl")] + [["x86-avx512", "--limit-to-avx2"]]
everywhere = pytest.mark.parametrize("run", EVERYWHERE, ids=lambda run: run[0])

NETWORK = """
    a = Conv<pads=[1,1,1,1]>(x, first, bias)  b = Relu(a)
    c = MaxPool<kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1]>(b)
    d = Conv<pads=[1,1,1,1], group=16>(c, depthwise)
    e = Conv<pads=[1,1,1,1], group=4>(d, grouped)  f = Add(e, c)
    g = ConvTranspose<strides=[2,2], pads=[1,1,1,1]>(f, up)
    h = Concat<axis=1>(g, b)  i = Conv<pads=[1,1,1,1]>(h, last)
    j = Flatten<axis=3>(i)  y = Gemm<transB=1>(j, dense)
"""
WEIGHTS = {
    "first": (16, 3, 3, 3), "bias": (16,), "depthwise": (16, 1, 3, 3), "grouped": (16, 4, 3, 3),
    "up": (16, 8, 4, 4), "last": (12, 24, 3, 3), "dense": (10, 20),
}  # fmt: skip


def make_network(folder, body=NETWORK):
    weights = {name: shape for name, shape in WEIGHTS.items() if name in body}
    model = make_model("float[1,3,18,20] x", body, "float[?,?] y", opset=17, **weights)
    for weight in model.graph.initializer:
        array = onnx.numpy_helper.to_array(weight)
        scaled = array / np.float32(np.sqrt(array[0].size))
        weight.CopyFrom(onnx.numpy_helper.from_array(scaled, weight.name))
    return save(model, folder, "source.onnx")


def assert_near_source(relayout, run, model, source, folder):
    (x,), (exact,) = run_reference(source)
    (reference,) = open_reference(model).run(None, {"x": x})
    np.save(folder / "x.npy", x)
    files = [f"--input={folder / 'x.npy'}", f"--output={folder / 'y.npy'}"]
    relayout("run", model, f"--target={run[0]}", *run[1:], *files)
    assert find_drift(np.load(folder / "y.npy"), reference, exact) is None


def explain(relayout, model, *flags):
    return json.loads(relayout("explain", model, "--json", *flags).stdout)


@everywhere
@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize("activations", [QuantType.QUInt8, QuantType.QInt8])
def test_static_quantization(relayout, tmp_path, run, per_channel, activations):
    source, model = make_network(tmp_path), tmp_path / "model.onnx"
    quantization.quantize_static(
        source, model, Samples(source), per_channel=per_channel, activation_type=activations
    )
    assert_near_source(relayout, run, model, source, tmp_path)
    if run == ["x86-avx2"]:
        convs = explain(relayout, model, "--target=x86-avx2")["convs"]
        types = [(conv["input_type"], conv["kernel_type"]) for conv in convs]
        assert len(types) == 5
        assert set(types) <= {("uint8", "int8"), ("int16", "int16")}
        relayout("verify", model)


@everywhere
@pytest.mark.parametrize("form", ["operators", "dynamic", "half"])
def test_other_forms(relayout, tmp_path, run, form):
    source, model = make_network(tmp_path), tmp_path / "model.onnx"
    if form == "half":
        to_f16(source, model)
    elif form == "dynamic":
        quantization.quantize_dynamic(source, model, weight_type=QuantType.QUInt8)
    else:
        options = {"activation_type": QuantType.QUInt8, "op_types_to_quantize": ["Conv", "MaxPool"]}
        quantization.quantize_static(
            source, model, Samples(source), QuantFormat.QOperator, reduce_range=True, **options
        )
    assert_near_source(relayout, run, model, source, tmp_path)


@pytest.mark.parametrize("shape", [(1, 3, 6, 20), (2, 3, 30, 20)])
def test_open_sizes(relayout, tmp_path, shape):
    source, model = (
        make_network(tmp_path, NETWORK.partition("j =")[0] + "y = Relu(i)"),
        tmp_path / "model.onnx",
    )
    graph = onnx.load(source)
    graph.graph.output[0].type.tensor_type.ClearField("shape")
    quantization.quantize_static(graph, model, Samples(source), per_channel=True)
    graph = onnx.load(model)
    graph.graph.output[0].type.tensor_type.ClearField("shape")
    del graph.graph.value_info[:]
    for axis in (0, 2, 3):
        graph.graph.input[0].type.tensor_type.shape.dim[axis].dim_param = f"size{axis}"
    np.save(tmp_path / "x.npy", np.random.default_rng(0).standard_normal(shape, np.float32))
    files = [save(graph, tmp_path), f"--input={tmp_path / 'x.npy'}"]
    relayout("run", *files, f"--output={tmp_path / 'fixed.npy'}")
    relayout("run", *files, f"--output={tmp_path / 'open.npy'}", "--keep-open")
    np.testing.assert_array_equal(np.load(tmp_path / "open.npy"), np.load(tmp_path / "fixed.npy"))
    # Each of these has other layouts, whatever this processor runs.
    for target in ("x86-avx2", "x86-avx2-vnni", "x86-avx512", "x86-avx512-vnni", "cuda"):
        relayout("explain", files[0], f"--target={target}")


def make_product(folder, weights):
    return save(make_model("uint8[1,32,12,12] x", "y = ConvInteger(x, w)", w=weights), folder)


def make_weights(least, most):
    return np.random.default_rng(0).choice([least, most], (32, 32, 1, 1)).astype(np.int8)


def test_a_plan_prices_the_instruction_that_will_run(relayout, tmp_path):
    def price(target, most):
        model = make_product(tmp_path, make_weights(0, most))
        return explain(relayout, model, f"--target={target}")["convs"][0]["estimated_cycles"]

    assert price("x86-avx2", 65) > 1.1 * price("x86-avx2", 64)
    assert price("x86-avx2-vnni", 65) == price("x86-avx2-vnni", 64)


@everywhere
@pytest.mark.parametrize("ends", [(-128, 127), (-64, 64), (-65, 64), (-128, 0), (0, 65)])
def test_largest_products_do_not_saturate(relayout, tmp_path, run, ends):
    x, weights = np.full((1, 32, 12, 12), 255, np.uint8), make_weights(*ends)
    sums = np.einsum("nihw,oi->nohw", x.astype(np.int32), weights[:, :, 0, 0].astype(np.int32))
    check_model(relayout, run[0], make_product(tmp_path, weights), [x], [sums], tmp_path, *run[1:])


@pytest.mark.parametrize(
    ("target", "most", "wanted"),
    [
        ("x86-avx2", 64, r"vpmaddubsw\t.*ymm"),
        ("x86-avx2", 127, r"vpmaddwd\t.*ymm"),
        ("x86-avx512", 64, r"vpmaddubsw\t.*zmm"),
        ("x86-avx512", 127, r"vpmaddwd\t.*zmm"),
        ("x86-avx2-vnni", 127, r"\{vex\}\s+vpdpbusd\t.*ymm"),
        ("x86-avx512-vnni", 127, r"vpdpbusd\t.*zmm"),
    ],
)
def test_instructions(relayout, tmp_path, target, most, wanted):
    model = make_product(tmp_path, make_weights(-most, most))
    code = relayout("compile", model, f"--target={target}", "--emit=asm", "-o", "-").stdout
    loops = re.findall(r"(?ms)^(\.LBB\w+):((?:(?!^\.LBB).)*?)\tj\w+\t\1$", code)
    assert max(len(re.findall(wanted, body)) for _, body in loops) >= 6
    assert ("vpmaddubsw" in code) == (most == 64)
    assert ("vpdpbusd" in code) == target.endswith("vnni")


@everywhere
@pytest.mark.parametrize(("kind", "bits"), [("f16", 11), ("bf16", 8)])
def test_weight_type(relayout, tmp_path, run, kind, bits):
    weights = np.random.default_rng(0).standard_normal((96, 40), np.float32)
    model = save(make_model("float[2,96] x", "y = MatMul(x, w)", w=weights), tmp_path)
    fraction, exponent = np.frexp(weights)
    rounded = np.ldexp(np.rint(fraction * 2**bits), exponent - bits)
    (x,), _ = run_reference(model)
    flags = [*run[1:], f"--weight-type={kind}"]
    expected = x @ (weights if run == ["interpreter"] else rounded)
    check_model(relayout, run[0], model, [x], [expected], tmp_path, *flags)


def test_weight_type_halves_the_library(relayout, tmp_path):
    skip_unless_host_runs("x86-avx2")
    model = save(make_model("float[1,1024] x", "y = MatMul(x, w)", w=(1024, 1024)), tmp_path)
    relayout("compile", model, "-o", tmp_path / "model.so", "--weight-type=f16")
    assert 2 << 20 < (tmp_path / "model.so").stat().st_size < 2.2 * (1 << 20)
    error = relayout("compile", model, "-o", tmp_path / "no.so", "--weight-type=int4", status=1)
    assert "f16 or bf16, not to 'int4'" in error.stderr


@everywhere
@pytest.mark.parametrize("kind", ["float16", "bfloat16"])
def test_short_floats_compare_and_sum(relayout, tmp_path, run, kind):
    """Their bits would order negative numbers wrongly, and their own sum stop at 2048."""
    code = getattr(onnx.TensorProto, kind.upper())
    body = f"""a = Cast<to={code}>(x)  b = Cast<to={code}>(z)  less = Less(a, b)
        c = Abs(b)  total = ReduceSum(c)  y = Cast<to=1>(total)"""
    model = save(make_model("float[4096] x, float[4096] z", body, "less, y"), tmp_path)
    x, z = np.resize(np.float32([-2, -0.5, -0.0, 3]), 4096), np.full(4096, -1, np.float32)
    check_model(relayout, run[0], model, [x, z], [x < z, np.float32([4096])], tmp_path, *run[1:])


TOSA = """
!x = tensor<1x6x7x8xi8>
!sums = tensor<1x6x7x8xi32>
func.func @main(%x: !x, %w: tensor<8x3x3x8xi8>, %d: tensor<3x3x8x1xi8>) -> (!sums, !sums, !x) {
  %bias = "tosa.const"() {values = dense<9> : tensor<8xi32>} : () -> tensor<8xi32>
  %a = "tosa.const"() {values = dense<-7> : tensor<1xi8>} : () -> tensor<1xi8>
  %b = "tosa.const"() {values = dense<3> : tensor<1xi8>} : () -> tensor<1xi8>
  %0 = tosa.conv2d %x, %w, %bias, %a, %b {WINDOW, acc_type = i32, dilation = array<i64: 1, 1>}
      : (!x, tensor<8x3x3x8xi8>, tensor<8xi32>, tensor<1xi8>, tensor<1xi8>) -> !sums
  %1 = tosa.depthwise_conv2d %x, %d, %bias, %a, %b
      {WINDOW, acc_type = i32, dilation = array<i64: 1, 1>}
      : (!x, tensor<3x3x8x1xi8>, tensor<8xi32>, tensor<1xi8>, tensor<1xi8>) -> !sums
  %2 = tosa.max_pool2d %x {WINDOW, kernel = array<i64: 3, 3>} : (!x) -> !x
  return %0, %1, %2 : !sums, !sums, !x
}
""".replace("WINDOW", "pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>")


@everywhere
def test_tosa(relayout, tmp_path, run):
    """In MLIR a byte has no sign, so the files hold the same bits as uint8."""
    random = np.random.default_rng(0)
    x, w, d = (
        random.integers(-128, 128, shape) for shape in [(1, 6, 7, 8), (8, 3, 3, 8), (3, 3, 8, 1)]
    )

    def get_windows(fill):
        padded = np.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)], constant_values=fill)
        return np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2))

    dense = np.einsum("nhwcij,oijc->nhwo", get_windows(-7) + 7, w - 3) + 9
    depthwise = np.einsum("nhwcij,ijc->nhwc", get_windows(-7) + 7, d[..., 0] - 3) + 9
    expected = [
        np.int32(dense),
        np.int32(depthwise),
        get_windows(-128).max((4, 5)).astype(np.uint8),
    ]
    (model := tmp_path / "model.mlir").write_text(TOSA)
    inputs = [each.astype(np.uint8) for each in (x, w, d)]
    check_model(relayout, run[0], model, inputs, expected, tmp_path, *run[1:])


@pytest.mark.parametrize("target", ["x86-avx2", "x86-avx512"])
@pytest.mark.parametrize("large", [64, -64, 127, -128])
@pytest.mark.parametrize("flags", [[], ["--layout=NHWC"], ["--group-tiles=3"]])
def test_a_few_large_weights_stay_exact(relayout, tmp_path, target, large, flags):
    """Runs of 8 large weights overflow 16 bits, if their steps are not split off."""
    random = np.random.default_rng(0)
    w = random.integers(-20, 20, (72, 512, 1, 1))
    for output, first in [(0, 0), (41, 203), (71, 504)]:
        w[output, first : first + 8] = large
    x = random.integers(200, 256, (1, 512, 9, 11), np.uint8)
    body = "s = ConvInteger(x, w) t = ReduceMax(s, axes) y = Sub(s, t)"
    model = make_model("uint8[1, 512, 9, 11] x", body, w=w.astype(np.int8), axes=[2, 3])
    path = save(model, tmp_path)
    explained = relayout("explain", path, "--json", f"--target={target}", *flags).stdout
    assert "of the steps that might overflow" in explained
    sums = np.einsum("oi,nihw->nohw", w[:, :, 0, 0], x).astype(np.int32)
    expected = sums - sums.max((2, 3), keepdims=True)
    check_model(relayout, target, path, [x], [expected], tmp_path, *flags)

"""Compiled code against the interpreter, on NaNs, infinities and extreme numbers."""

from pathlib import Path

import numpy as np
import pytest

from graphs import make_model, save
from running import Array, check_model
from support import Program

MAGNITUDES = [0, 1e-30, 1e-4, 0.5, 1, 2, 3, 10, 20, 87, 88.5, 100, 1e4, 1e30, np.inf]
NORMAL = np.array([np.nan, *MAGNITUDES, *(-np.array(MAGNITUDES))], np.float32)
DENORMAL = np.array([1e-40, -1e-40], np.float32)

UNARY = "neg abs floor ceil exp log sqrt erf sin cos tanh sigmoid softplus relu"
BINARY = "add sub mul div pow min max prelu"


def run(relayout: Program, model: Path, target: str, *inputs: Array) -> Array:
    paths = [model.with_name(f"given{index}.npy") for index in range(len(inputs))]
    for path, tensor in zip(paths, inputs, strict=True):
        np.save(path, tensor)
    output = model.with_name("result.npy")
    flags = [f"--input={path}" for path in paths]
    relayout("run", model, f"--target={target}", *flags, f"--output={output}")
    return np.load(output)


def check_function(relayout: Program, folder: Path, target: str, op: str, *inputs: Array) -> None:
    """Judges each element alone, as the largest would hide the errors of the others."""
    tensor = f"tensor<{inputs[0].size}xf32>"
    names = [f"%x{index}" for index in range(len(inputs))]
    model = folder / "model.mlir"
    model.write_text(
        f"""func.func @main({", ".join(f"{name}: {tensor}" for name in names)}) -> {tensor} {{
          %y = nn.{op} {", ".join(names)} : ({", ".join([tensor] * len(names))}) -> {tensor}
          return %y : {tensor}
        }}"""
    )
    expected = run(relayout, model, "interpreter", *inputs)
    result = run(relayout, model, target, *inputs)
    wrong = ~np.isclose(result, expected, rtol=1e-4, atol=1e-6, equal_nan=True)
    rows = np.stack([*inputs, result, expected], axis=1)[wrong]
    assert not wrong.any(), f"operands, result, expected:\n{rows}"


@pytest.mark.parametrize("target", ["host", "opencl"])
@pytest.mark.parametrize("op", UNARY.split())
def test_unary(relayout: Program, tmp_path: Path, op: str, target: str) -> None:
    check_function(relayout, tmp_path, target, op, np.concatenate([NORMAL, DENORMAL]))


@pytest.mark.parametrize("target", ["host", "opencl"])
@pytest.mark.parametrize("op", BINARY.split())
def test_binary(relayout: Program, tmp_path: Path, op: str, target: str) -> None:
    values = np.concatenate([NORMAL, DENORMAL])
    check_function(
        relayout, tmp_path, target, op, *(x.ravel() for x in np.meshgrid(values, values))
    )


@pytest.mark.parametrize("target", ["host", "opencl"])
@pytest.mark.parametrize(
    "body",
    [
        "e = Exp(x) s = Add(e, tiny) y = Log(s)",
        "e = Exp(x) y = Log(e)",
        "e = Exp(x) y = Div(e, tiny)",
        "e = Exp(x) y = Pow(e, power)",
    ],
)
def test_denormals_count(relayout: Program, tmp_path: Path, body: str, target: str) -> None:
    model = save(make_model("float[5] x", body, tiny=1e-38, power=0.01), tmp_path)
    x = np.float32([-np.inf, -92, -89.5, -87, -86])
    expected = run(relayout, model, "interpreter", x)
    assert np.isfinite(expected[1:]).all() and expected[1:].all()
    check_model(relayout, target, model, [x], [expected], tmp_path)


GRAPHS = {
    "dense": "c = Conv<pads=[1,1,1,1]>(x, w) r = Relu(c) y = Conv(r, v)",
    "depthwise": "c = Conv<group=12, pads=[1,1,1,1]>(x, d) y = Relu(c)",
    "grouped": "y = Conv<group=3>(x, g)",
    "transposed": "y = ConvTranspose<strides=[2,2]>(x, w)",
    "max_pool": "y = MaxPool<kernel_shape=[3,3], pads=[1,1,1,1]>(x)",
    "mean_pool": "y = AveragePool<kernel_shape=[3,3], pads=[1,1,1,1]>(x)",
    "softmax": "p = MaxPool<kernel_shape=[1,2]>(x) y = Softmax<axis=1>(p)",
    "sum_of_channels": "c = Conv(x, v) e = Exp(c) y = ReduceSum(e, channels)",
}


@pytest.mark.parametrize(("target", "layout"), [("host", ""), ("host", "NCHW8c"), ("opencl", "")])
@pytest.mark.parametrize("name", GRAPHS)
def test_stay_in_their_places(
    relayout: Program, tmp_path: Path, name: str, target: str, layout: str
) -> None:
    weights = {"w": (12, 12, 3, 3), "v": (5, 12, 1, 1), "d": (12, 1, 3, 3), "g": (12, 4, 1, 1)}
    model = save(make_model("float[1,12,9,11] x", GRAPHS[name], channels=[1], **weights), tmp_path)
    x = np.random.default_rng(0).normal(size=(1, 12, 9, 11)).astype(np.float32)
    x[0, 0, 0, 10], x[0, 11, 8, 0], x[0, 7, 4, 5] = np.nan, np.inf, -np.inf
    expected = run(relayout, model, "interpreter", x)
    assert 0 < np.isfinite(expected).mean() < 1
    check_model(relayout, target, model, [x], [expected], tmp_path, f"--layout={layout}")

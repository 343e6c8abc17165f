"""A result has the type that ONNX gives it, whatever the types of the other inputs."""

import numpy as np
import onnx
import pytest

from graphs import make_model, save
from running import TARGETS, check_model
from support import read_tensor

LARGE = np.float32([[[[1e5, -2e5], [3e5, 7e5]]]])
SMALL = np.float16([[[[1, 2], [3, 6]]]])
ONE = np.float16([1])
CORNERS = np.float16([[[[-1, -1], [1, -1]], [[-1, 1], [1, 1]]]])
STEPS = np.int8([100, -128])
DEVIATION = np.sqrt(np.float32([[[[0.25], [2.25]]]]) + np.float32(1e-5))
MEAN = np.float32([[[[1.5], [4.5]]]])

# A body, its input, its weights and its outputs.
CASES = {
    "batch_norm": ("y = BatchNormalization<epsilon=0.0>(x, a, a, a, a)", LARGE, ONE, [LARGE]),
    "grid_sample": ("y = GridSample<align_corners=1>(x, a)", LARGE, CORNERS, [LARGE]),
    "resize": (
        "s = Constant<value_floats=[1.0, 1.0, 1.0, 1.0]>() y = Resize(x, a, s)",
        LARGE,
        np.float16([0] * 4 + [1] * 4),
        [LARGE],
    ),
    "dropout": ("y = Dropout(x, a)", LARGE, np.float16(0.5), [LARGE]),
    "power": ("y = Pow(x, a)", LARGE, ONE, [LARGE]),
    "dequantize_wider": (
        "y = DequantizeLinear<output_dtype=1>(x, a)",
        STEPS,
        np.float16(1000),
        [STEPS * np.float32(1000)],
    ),
    "dequantize_as_scale": ("y = DequantizeLinear(x, a)", STEPS, np.float16(2), [STEPS * ONE * 2]),
    "layer_norm": (
        "y, m, i = LayerNormalization(x, a)",
        SMALL,
        ONE,
        [np.float16((SMALL - MEAN) / DEVIATION), MEAN, 1 / DEVIATION],
    ),
    "rms_norm_wider": (
        "y = RMSNormalization<axis=0, epsilon=3.5>(x, a)",
        SMALL,
        np.float32([4e5]),
        [SMALL * np.float32(1e5)],
    ),
    "attention": (
        "q = Mul(x, z) y, k, v = Attention(q, x, a) m = Identity(k) i = Identity(v)",
        SMALL,
        LARGE / np.float32(1e5),
        [np.float16([[[[2, 2.5], [2, 2.5]]]]), SMALL, LARGE / np.float32(1e5)],
    ),
}


@pytest.mark.parametrize("target", ["interpreter", "host"])
@pytest.mark.parametrize("name", CASES)
def test_result_type(relayout, tmp_path, name, target):
    body, x, weight, expected = CASES[name]
    model = make_model("x", body, ", ".join("ymi"[: len(expected)]), 23, a=weight, z=ONE - ONE)
    code = onnx.helper.np_dtype_to_tensor_dtype(x.dtype)
    model.graph.input[0].CopyFrom(onnx.helper.make_tensor_value_info("x", code, x.shape))
    check_model(relayout, target, save(model, tmp_path), [x], expected, tmp_path)


@pytest.mark.parametrize(
    ("body", "outputs", "name"),
    [
        ("y = Relu(x)", "float16[N] y", "y"),
        ("h = Relu(x) y = Neg(h)", "float[N] y", "h"),
        ("y = Relu(x)", "y, float16[N] x", "x"),
    ],
)
def test_a_type_that_is_not_the_declared_one_is_refused(relayout, tmp_path, body, outputs, name):
    model = make_model("float[N] x", body, outputs)
    model.graph.value_info.append(onnx.helper.make_tensor_value_info("h", 10, None))
    message = relayout("import", save(model, tmp_path), status=1).stderr
    assert message.endswith(f"the model declares '{name}' as float16, but it is float32\n")


@pytest.mark.parametrize("target", [*TARGETS, "opencl"])
def test_round_keeps_the_sign_of_zero(relayout, tmp_path, target):
    """Of an input, and of a constant that is folded."""
    x = np.float32([-0.3, -0.5, -0.0, -1e-20, 0.0, 0.3, 0.5, -0.7, -1.5, 2.5, -(2**23) - 1])
    model = make_model(f"float[{x.size}] x", "y = Round(x) z = Round(c)", "y, z", c=x)
    check_model(relayout, target, save(model, tmp_path), [x], [np.round(x)] * 2, tmp_path)
    for name in ("output0.npy", "output1.npy"):
        assert read_tensor(tmp_path / name).tobytes() == np.round(x).tobytes()

"""The ops that ONNX Runtime's tools write, and recurrences as Keras does, against ONNX Runtime."""

import numpy as np
import onnx
import pytest

from conformance import documented_ops
from graphs import make_model, open_reference, save
from running import check_model

RANDOM = np.random.default_rng(0)
X, IMAGE, BYTES = "float[2,3,8] x", "float[1,4,7,6] x", "uint8[2,4,7,6] x"
# Scales whose quotients are seldom halves.
STEPS = {"s": 0.0371, "z": np.uint8(120), "t": 0.0593, "u": np.uint8(131)}
HEADS = {"w": 0.3 * RANDOM.normal(size=(8, 24)), "b": (24,)}
FILTER = {"w": (6, 2, 3, 3), "b": (6,)}
MATRIX = {"w": RANDOM.integers(-60, 60, (5, 8), np.int8), "c": np.arange(5, dtype=np.int32) * 99}
MATRIX |= {"ws": RANDOM.uniform(0.001, 0.002, 5), "wz": np.zeros(5, np.int8)}


def fused(inputs, node, outputs="y", **weights):
    model = make_model(inputs, f"{outputs} = com.microsoft.{node}", outputs, **weights)
    model.opset_import.add(domain="com.microsoft", version=1)
    return model


def recurrent(op, gates, attributes, directions=1):
    weights = {
        name: 0.3 * RANDOM.normal(size=(directions, gates * 5, width))
        for name, width in (("w", 8), ("r", 5))
    }
    return make_model(X, f"y = {op}<hidden_size=5, {attributes}>(x, w, r)", **weights)


def attention(attributes="", operands="", outputs="y", **weights):
    node = f"Attention<num_heads=2{attributes}>(x, w, b{operands})"
    return fused(X, node, outputs, **HEADS, **weights)


def conv(activation, operands="", **weights):
    node = f"FusedConv<group=2, strides=[2,1], pads=[1,0,1,0], {activation}>(x, w, b{operands})"
    return fused(IMAGE, node, **FILTER, **weights)


MODELS = {
    "gelu": fused(X, "Gelu(x)"),
    "bias_gelu": fused(X, "BiasGelu(x, b)", b=(8,)),
    "fast_gelu": fused(X, "FastGelu(x, b)", b=(8,)),
    "quick_gelu": fused(X, "QuickGelu(x)"),
    "skip_norm": fused(
        X, "SkipLayerNormalization(x, k, g, b, c)", k=(3, 8), g=(8,), b=(8,), c=(8,)
    ),
    "attention": attention(),
    "attention_widths": attention(", qkv_hidden_sizes=[6,6,12], scale=0.7"),
    "attention_ends": attention("", ", m", m=np.int32([2, 3])),
    "attention_starts": attention("", ", m", m=np.int32([2, 3, 0, 1])),
    "attention_mask": attention(
        ", mask_filter_value=-2.0", ", m", m=np.int32([[1, 0, 1], [0, 1, 1]])
    ),
    "attention_pairs": attention("", ', m, "", a', m=np.int32([np.tri(3)] * 2), a=(2, 2, 3, 3)),
    "attention_past": attention(", unidirectional=1", ', "", p', "y, n", p=(2, 2, 2, 5, 4)),
    "conv_sum": conv('activation="Relu"', ", k", k=(1, 6, 4, 4)),
    "conv_clip": conv('activation="Clip", activation_params=[-1.0,2.0]'),
    "conv_hard_sigmoid": conv('activation="HardSigmoid", activation_params=[0.1,0.4]'),
    "gemm": fused(
        "float[3,8] x",
        'FusedGemm<alpha=0.5, transB=1, activation="LeakyRelu", activation_alpha=0.3>(x, w, b)',
        w=(5, 8),
        b=(5,),
    ),
    "matmul": fused(X, "FusedMatMul<alpha=0.5, transA=1, transB=1>(x, w)", w=(2, 5, 3)),
    "matmul_batches": fused(X, "FusedMatMul<transBatchA=1, transBatchB=1>(x, w)", w=(8, 3, 5)),
    "matmul_n_bits": fused(
        X,
        "MatMulNBits<K=8, N=3, bits=4, block_size=16>(x, w, s)",
        w=np.arange(0, 240, 10, np.uint8).reshape(3, 1, 8),
        s=np.float32([0.5, -0.25, 2]),
    ),
    "q_gemm": fused(
        "uint8[3,8] x", "QGemm<transB=1>(x, s, z, w, ws, wz, c, t, u)", **MATRIX, **STEPS
    ),
    "q_gemm_floats": fused(
        "uint8[3,8] x", "QGemm<transB=1, alpha=0.5>(x, s, z, w, ws, wz, c)", **MATRIX, **STEPS
    ),
    "q_add": fused(BYTES, "QLinearAdd(x, s, z, k, t, u, t, u)", k=np.uint8(range(6)), **STEPS),
    "q_mul": fused(BYTES, "QLinearMul(x, s, z, x, t, u, t, u)", **STEPS),
    "q_concat": fused(BYTES, "QLinearConcat<axis=1>(t, u, x, s, z, x, t, u)", **STEPS),
    "q_sigmoid": fused(BYTES, "QLinearSigmoid(x, t, z, s, u)", **STEPS),
    "q_leaky_relu": fused(BYTES, "QLinearLeakyRelu<alpha=0.2>(x, s, z, t, u)", **STEPS),
    "q_pool": fused(
        BYTES,
        "QLinearAveragePool<kernel_shape=[3,2], pads=[1,0,1,0], channels_last=1>(x, s, z, t, u)",
        **STEPS,
    ),
    "q_global_pool": fused(BYTES, "QLinearGlobalAveragePool(x, t, z, s, u)", **STEPS),
    "keras_lstm": recurrent("LSTM", 4, 'activations=["HardSigmoid","Relu","Softsign"]'),
    "keras_gru": recurrent(
        "GRU",
        3,
        'direction="bidirectional", activations=["HardSigmoid","LeakyRelu","Sigmoid","ScaledTanh"],'
        "activation_alpha=[0.3,0.1,0.8], activation_beta=[0.4,1.5], linear_before_reset=1",
        directions=2,
    ),
    "other_lstm": recurrent(
        "LSTM",
        4,
        'activations=["Softplus","Elu","Affine"],activation_alpha=[0.7,0.5], activation_beta=[0.1]',
    ),
    "other_gru": recurrent(
        "GRU", 3, 'activations=["Sigmoid","ThresholdedRelu"], activation_alpha=[0.2]'
    ),
    "sigmoid_rnn": recurrent("RNN", 1, 'activations=["Sigmoid"]'),
}


@pytest.mark.parametrize("target", ["interpreter", "host"])
@pytest.mark.parametrize("name", MODELS)
def test_op(relayout, tmp_path, name, target):
    path, random = save(MODELS[name], tmp_path), np.random.default_rng(1)
    reference = open_reference(path)
    (given,) = reference.get_inputs()
    x = random.normal(size=given.shape).astype(np.float32)
    if given.type == "tensor(uint8)":
        x = random.integers(256, size=given.shape, dtype=np.uint8)
    check_model(relayout, target, path, [x], reference.run(None, {"x": x}), tmp_path)


def test_each_op_in_the_manual_is_here():
    tested = {node.op_type for model in MODELS.values() for node in model.graph.node if node.domain}
    assert tested == documented_ops("ONNX Runtime's ops")


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (attention(", do_rotary=1"), "do_rotary"),
        (attention(", qkv_hidden_sizes=[7,7,10]"), "must have three parts"),
        (conv('activation="Mystery"'), "activation 'Mystery' is not supported"),
        (conv('activation="Relu", activation_params=[1.0]'), "attribute 'alpha'"),
        (fused(BYTES, "QLinearAdd(x, s, z)", **STEPS), "needs input #3"),
        (recurrent("RNN", 1, 'activations=["Affine"]'), "needs its activation_alpha"),
    ],
    ids=lambda value: "" if isinstance(value, onnx.ModelProto) else value,
)
def test_refused(relayout, tmp_path, model, message):
    assert message in relayout("import", save(model, tmp_path), status=1).stderr

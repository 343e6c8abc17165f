"""Weights of 4 and 8 bits beside data in floats, against ONNX Runtime."""

import numpy as np
import pytest
from onnx import TensorProto

from graphs import make_model, run_reference, save
from running import check_model
from test_aarch64 import build, check

# Neither fills its last block or panel.
DEPTH, COLUMNS, BLOCK = 300, 250, 32
BLOCKS = -(-DEPTH // BLOCK)
RANDOM = np.random.default_rng(0)


def make_bytes(*shape):
    return RANDOM.integers(0, 256, shape, np.uint8)


def make_scales(*shape):
    return RANDOM.uniform(-0.02, 0.02, shape)


def n_bits(rows, bits, operands="", depth=DEPTH, blocks=BLOCKS, columns=COLUMNS, **weights):
    attributes = f"K={depth}, N={columns}, bits={bits}, block_size={BLOCK}"
    body = f"y = com.microsoft.MatMulNBits<{attributes}>(x, w, s{operands})"
    weights["w"] = make_bytes(columns, blocks, BLOCK * bits // 8)
    model = make_model(f"float[{rows},{depth}] x", body, s=make_scales(columns * blocks), **weights)
    model.opset_import.add(domain="com.microsoft", version=1)
    return model


def add_four_bits(model, name, kind, *shape):
    pairs = make_bytes((np.prod(shape) + 1) // 2).tobytes()
    model.graph.initializer.append(
        TensorProto(name=name, data_type=kind, dims=shape, raw_data=pairs)
    )


def dequantized(kind, user="MatMul(x, d)"):
    body = f"d = DequantizeLinear<axis=0, block_size={BLOCK}>(w, s, z)  y = {user}"
    model = make_model(f"float[3,{DEPTH}] x", body, opset=21, s=make_scales(BLOCKS, COLUMNS))
    add_four_bits(model, "w", kind, DEPTH, COLUMNS)
    add_four_bits(model, "z", kind, BLOCKS, COLUMNS)
    return model


def by_channel(data, user, *shape):
    weights = {"w": make_bytes(*shape), "s": make_scales(shape[0]), "z": make_bytes(shape[0])}
    return make_model(data, f"d = DequantizeLinear<axis=0>(w, s, z)  y = {user}", **weights)


# Each with the bits that its weights keep.
MODELS = {
    "two_bits": (n_bits("1", 2), 4),
    "four_bits": (n_bits("N", 4), 4),
    "zero_points": (
        n_bits("2,N", 4, ', z, "", b', z=make_bytes(COLUMNS * BLOCKS // 2), b=(COLUMNS,)),
        4,
    ),
    "eight_bits": (n_bits("7", 8, ", z", z=make_bytes(COLUMNS * BLOCKS)), 8),
    "many_rows": (n_bits("40", 4), 32),
    "real_zero_points": (n_bits("2", 4, ", z", z=(COLUMNS * BLOCKS,)), 32),
    "int4": (dequantized(TensorProto.INT4), 4),
    "uint4": (dequantized(TensorProto.UINT4), 4),
    "gemm": (by_channel("float[5,301] x", "Gemm<transB=1>(x, d)", COLUMNS, 301), 8),
    "conv": (by_channel("float[1,50,4,5] x", "Conv<pads=[1,1,1,0]>(x, d)", 160, 50, 3, 3), 8),
}


@pytest.mark.parametrize("name", MODELS)
def test_products(relayout, relayout_opt, tmp_path, name):
    graph, bits = MODELS[name]
    model = save(graph, tmp_path)
    data = run_reference(model, 21)
    for target in ("interpreter", "x86-avx2", "host"):
        check_model(relayout, target, model, *data, tmp_path, "--keep-open")
    relayout("import", model, "-o", tmp_path / "model.mlirbc")
    text = relayout_opt("--nn-optimize", tmp_path / "model.mlirbc").stdout
    assert "nn.dequantize" not in text
    assert (f" bits {bits} " in text) == ("nn.packed_matmul" in text) == (bits < 32)


@pytest.mark.parametrize("name", ["zero_points", "eight_bits", "conv"])
def test_other_targets(relayout, tmp_path, name):
    model = save(MODELS[name][0], tmp_path)
    data = run_reference(model, 5)
    check_model(relayout, "opencl", model, *data, tmp_path, "--keep-open")
    shape = "x".join(map(str, data[0][0].shape))
    library = build(relayout, model, "aarch64", tmp_path, f"--input-shape=x={shape}")
    check(library, "aarch64", *data)


@pytest.mark.parametrize("target", ["cuda", "opencl"])
@pytest.mark.parametrize(
    ("rows", "bits", "blocks", "columns"),
    [(1, 4, 13, 250), (4, 4, 13, 1024), (8, 4, 13, 1024), (8, 4, 31, 2048), (5, 8, 47, 1024)],
)
def test_a_gpu_splits_long_sums(relayout, tmp_path, target, rows, bits, blocks, columns):
    """A prime number of blocks makes the fields of a word the loop that divides best."""
    graph = n_bits(str(rows), bits, depth=blocks * BLOCK, blocks=blocks, columns=columns)
    model = save(graph, tmp_path)
    check_model(relayout, target, model, *run_reference(model, 1), tmp_path)


def shorten(model):
    model.graph.initializer[-1].raw_data = b"\0"
    return model


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (n_bits("1", 3), "bits (3) must be 2, 4 or 8"),
        (n_bits("1", 4, depth=100), "B (uint8 [250, 10, 16]) must have 16000 elements of uint8"),
        (n_bits("1", 4, ", z", z=make_bytes(7)), "zero_points (uint8 [7]) must have 1250"),
        (n_bits("1", 4, ', "", g', g=np.zeros(DEPTH, np.int32)), "input #4 is not supported"),
        (shorten(dequantized(TensorProto.INT4)), "takes 1250 bytes, but there are 1"),
        (
            dequantized(TensorProto.INT4, "QuantizeLinear<axis=0, block_size=32>(d, s, z)"),
            "INT4 is supported only for the weights of DequantizeLinear",
        ),
    ],
    ids=["bits", "weights", "zero_points", "g_idx", "short", "quantize"],
)
def test_refusals(relayout, tmp_path, model, message):
    assert message in relayout("import", save(model, tmp_path), status=1).stderr

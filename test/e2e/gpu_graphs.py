"""Small graphs that between them have each kind of GPU kernel."""

from pathlib import Path

import numpy as np

from graphs import make_model, save

# The input's shape, the body, the weights, and words from the schedule that it must get.
KINDS = {
    "dense": (
        "1,5,9,7",
        "c = Conv<pads=[1,1,1,1]>(x, w, b) y = Relu(c)",
        {"w": (10, 5, 3, 3), "b": (10,)},
        "product",
    ),
    "grouped_dilated": (
        "2,8,7,7",
        "y = Conv<group=2, dilations=[2,2], pads=[2,2,2,2]>(x, w)",
        {"w": (12, 4, 3, 3)},
        "product",
    ),
    "transposed": (
        "1,6,5,5",
        "y = ConvTranspose<strides=[2,2]>(x, w)",
        {"w": (6, 8, 4, 4)},
        "product",
    ),
    "matrix": ("9,21", "y = MatMul(x, w)", {"w": (21, 13)}, "product"),
    "split_sum": ("4,2053", "y = MatMul(x, w)", {"w": (2053, 8)}, "product"),
    "depthwise": (
        "1,6,9,9",
        "y = Conv<group=6, pads=[1,1,1,1]>(x, w)",
        {"w": (6, 1, 3, 3)},
        "window",
    ),
    "pool": ("1,3,9,9", "y = MaxPool<kernel_shape=[3,3], strides=[2,2]>(x)", {}, "window"),
    "softmax": ("3,300", "y = Softmax<axis=1>(x)", {}, "teams"),
    "wide_matrix": ("20,24", "y = MatMul(x, w)", {"w": (24, 36)}, "product"),
    "wide_elementwise": ("3,8,20", "s = Add(x, b) y = Relu(s)", {"b": (8, 1)}, "thread 1x4"),
    "fused_softmax": ("6,64", "y = Softmax<axis=1>(x)", {}, "then"),
    "fused_norm": ("6,48", "y = LayerNormalization(x, w, b)", {"w": (48,), "b": (48,)}, "then"),
    "fused_attention": (
        "2,19,8",
        "k = Transpose<perm=[0,2,1]>(x) s = MatMul(x, k) p = Softmax<axis=2>(s) y = MatMul(p, x)",
        {},
        "then",
    ),
    "long_attention": (
        "2,150,8",
        "k = Transpose<perm=[0,2,1]>(x) s = MatMul(x, k) p = Softmax<axis=2>(s) y = MatMul(p, x)",
        {},
        "60 tiles",
    ),
    "open_attention": (
        "N,T,8",
        "k = Transpose<perm=[0,2,1]>(x) s = MatMul(x, k) p = Softmax<axis=2>(s) y = MatMul(p, x)",
        {},
        "then",
    ),
    "open_norm": ("N,T,48", "y = LayerNormalization(x, w)", {"w": (48,)}, "then"),
    "fused_separable": (
        "1,8,11,11",
        "d = Conv<group=8, pads=[1,1,1,1]>(x, v) r = Relu(d) y = Conv(r, w)",
        {"v": (8, 1, 3, 3), "w": (12, 8, 1, 1)},
        "then",
    ),
    "fused_bytes": (
        "1,8,6,6",
        "a = Abs(x) q = Cast<to=2>(a) y = ConvInteger<pads=[1,1,1,1]>(q, w)",
        {"w": np.arange(12 * 8 * 9).reshape(12, 8, 3, 3).astype(np.uint8)},
        "then",
    ),
    "bytes": (
        "1,8,6,6",
        "a = Abs(x) kept = Cast<to=2>(a) y = ConvInteger<pads=[1,1,1,1]>(kept, w)",
        {"w": np.arange(12 * 8 * 9).reshape(12, 8, 3, 3).astype(np.int8)},
        "product",
    ),
    "bytes_of_one_row": (
        "1,1031",
        "a = Abs(x) q = Cast<to=2>(a) y = MatMulInteger(q, w)",
        {"w": np.arange(1031 * 5).reshape(1031, 5).astype(np.uint8)},
        "teams",
    ),
    "open": (
        "N,4,H,W",
        "c = Conv<pads=[1,1,1,1]>(x, w) p = MaxPool<kernel_shape=[2,2]>(c) y = Softmax<axis=3>(p)",
        {"w": (8, 4, 3, 3)},
        "s0",
    ),
    "column_sums": ("300,3", "y = ReduceSum(x, axes)", {"axes": [0]}, "teams"),
}


def save_kind(name: str, folder: Path) -> Path:
    shape, body, weights, _ = KINDS[name]
    # A stage whose result is an output is fused with no later one.
    outputs = "y, kept" if "kept" in body else "y"
    return save(make_model(f"float[{shape}] x", body, outputs, **weights), folder)

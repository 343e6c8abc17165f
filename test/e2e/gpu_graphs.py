"""Small graphs that between them have each kind of GPU kernel."""

from pathlib import Path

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
    "column_sums": ("300,3", "y = ReduceSum(x, axes)", {"axes": [0]}, "teams"),
}


def save_kind(name: str, folder: Path) -> Path:
    shape, body, weights, _ = KINDS[name]
    return save(make_model(f"float[{shape}] x", body, **weights), folder)

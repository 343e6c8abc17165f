"""Convolution, pooling and resizing."""

import numpy as np

from random_onnx.builder import FLOATS, NUMBERS, Rounding, rule
from random_onnx.reductions import sum_rounding

IMAGE_RANKS = range(3, 6)


def make_window(g, sizes):
    window = {"kernel_shape": sizes, "strides": [g.choose([1, 1, 2, 3]) for _ in sizes]}
    if g.chance(0.2):
        return window | {"auto_pad": g.choose(["SAME_UPPER", "SAME_LOWER", "VALID"])}
    return window | {"pads": [g.between(0, size - 1) for size in sizes * 2]}


def fits(x, window):
    """ONNX Runtime rounds a negative count of positions up to 1."""
    spatial = x.rank - 2
    pads, dilations = window.get("pads", [0] * 2 * spatial), window.get("dilations", [1] * spatial)
    return window.get("auto_pad", "").startswith("SAME") or all(
        x.shape[2 + i] + pads[i] + pads[spatial + i] > (size - 1) * dilations[i]
        for i, size in enumerate(window["kernel_shape"])
    )


@rule("Conv", "ConvTranspose", weight=5)
def convolution(g, op):
    x = g.pick(FLOATS, IMAGE_RANKS)
    channels, sizes = x.shape[1], [g.between(1, 3) for _ in x.shape[2:]]
    groups = g.choose([n for n in (1, 1, 2, 3, channels) if channels % n == 0])
    outputs, window = g.choose([1, 2, 3, 8]), make_window(g, sizes)
    if "pads" in window and g.chance(0.3):
        window["dilations"] = [g.between(1, 2) for _ in sizes]
    if op == "Conv":
        kernel = g.weight([groups * outputs, channels // groups, *sizes])
    else:
        kernel = g.weight([channels, outputs, *sizes])
        if "pads" in window:
            window["output_padding"] = [g.between(0, stride - 1) for stride in window["strides"]]
        else:
            window["strides"] = [min(pair) for pair in zip(window["strides"], sizes, strict=True)]
    if op == "ConvTranspose" or fits(x, window):
        bias = g.weight([groups * outputs]) if g.chance(0.5) else None
        g.add(op, [x, kernel, bias], Rounding.OPEN, group=groups, **window)


@rule("Conv of an image", weight=3)
def large_convolution(g, _):
    """One that Winograd's algorithm and blocked layouts pay for, and an op that it may upset."""
    channels = g.choose([16, 24, 32])
    x = g.new_input([1, channels, g.between(8, 16), g.between(8, 16)], np.float32)
    if g.chance(0.5):
        x = g.add("Mul", [x, x], Rounding.ONCE)
    kernel = g.weight([channels, channels, 3, 3])
    x = g.add("Conv", [x, kernel], sum_rounding(x, kernel), pads=[g.between(0, 1)] * 4)
    if g.chance(0.5):
        x = g.add("Div", [x, g.constant(np.float32(7))], Rounding.ONCE)
    op = g.choose(["Sqrt", "Floor", "Greater", "Relu"])
    zero = [g.constant(np.float32(0))] if op == "Greater" else []
    g.add(op, [x, *zero], Rounding.ONCE, magnifies=op != "Relu")


@rule("MaxPool", "AveragePool", weight=3)
def pool(g, op):
    x = g.pick((np.float32, np.uint8) if op == "MaxPool" else FLOATS, IMAGE_RANKS)
    sizes = [g.between(1, 3) for _ in x.shape[2:]]
    window = make_window(g, sizes)
    if "auto_pad" in window:
        window["strides"] = [min(pair) for pair in zip(window["strides"], sizes, strict=True)]
    elif g.opset >= 19:
        window["ceil_mode"] = g.between(0, 1)
    if op == "AveragePool":
        window["count_include_pad"] = g.between(0, 1)
    if fits(x, window):
        g.add(op, [x], Rounding.EXACT if op == "MaxPool" else Rounding.OPEN, **window)


@rule("GlobalAveragePool", "GlobalMaxPool")
def global_pool(g, op):
    g.add(op, [g.pick(FLOATS, IMAGE_RANKS)], Rounding.OPEN)


@rule("GridSample")
def grid_sample(g, op):
    x = g.pick(FLOATS, [4])
    grid = g.random.uniform(-1.3, 1.3, [x.shape[0], g.between(1, 4), g.between(1, 5), 2])
    modes = ["linear", "cubic"] if g.opset >= 20 else ["bilinear", "bicubic"]
    options = {
        "mode": g.choose([*modes, "nearest"]),
        "padding_mode": g.choose(["zeros", "border", "reflection"]),
        "align_corners": g.between(0, 1),
    }
    g.add(op, [x, g.constant(grid.astype(np.float32))], Rounding.NEAR_ONE, **options)


@rule("RoiAlign")
def roi_align(g, op):
    x, count = g.pick(FLOATS, [4]), g.between(1, 3)
    corners = np.sort(g.random.uniform(0, 1, [count, 2, 2]), 1) * x.shape[:1:-1]
    boxes = g.constant(corners.reshape(count, 4).astype(np.float32))
    samples = g.constant(g.random.integers(0, x.shape[0], count))
    options = {"output_height": g.between(1, 3), "output_width": g.between(1, 3)}
    g.add(op, [x, boxes, samples], Rounding.NEAR_ONE, sampling_ratio=g.between(1, 2), **options)


@rule("Resize", "Upsample", weight=4)
def resize(g, op):
    mode = g.choose(["nearest", "linear", "cubic"][: 3 if op == "Resize" else 2])
    x = g.pick(NUMBERS if mode == "nearest" else FLOATS, [4])
    rounding = Rounding.EXACT if mode == "nearest" else Rounding.OPEN
    if op == "Upsample":
        scales = np.array([1, 1, g.choose([1, 1.5, 2]), g.choose([2, 3])], np.float32)
        g.add(op, [x, g.constant(scales)], rounding, mode=mode)
        return
    transform = g.choose(["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"])
    attributes = {"mode": mode, "coordinate_transformation_mode": transform}
    sizes = [g.between(1, 2 * n + 1) for n in x.shape[2:]]
    if mode == "nearest":
        attributes["nearest_mode"] = g.choose(
            ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]
        )
        # A position exactly between two elements is exact in floats only for such ratios.
        sizes = [g.choose([n, 2 * n, 4 * n, n // 2 if n % 2 == 0 else n]) for n in x.shape[2:]]
    elif g.opset >= 18 and g.chance(0.4):
        attributes["antialias"] = 1
    if mode == "cubic":
        attributes |= {"cubic_coeff_a": g.choose([-0.5, -0.75]), "exclude_outside": g.between(0, 1)}
    empty = g.constant(np.zeros(0, np.float32)) if g.opset < 13 else None
    g.add(op, [x, empty, empty, g.constant([*x.shape[:2], *sizes])], rounding, **attributes)

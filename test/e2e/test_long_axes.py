"""TopK, CumSum and scatters: long axes, ties, special values and every type."""

import numpy as np
import pytest
from onnx.reference import ReferenceEvaluator

from graphs import make_model, open_reference, save
from running import check_model

on_each_kind = pytest.mark.parametrize("target", ["interpreter", "host", "opencl"])
TYPES = {"float": np.float32, "float16": np.float16, "int8": np.int8, "uint8": np.uint8}
TYPES |= {"int32": np.int32, "int64": np.int64}


def make_extremes(random, dtype, shape):
    """Few different values, so that there are ties."""
    if np.issubdtype(dtype, np.floating):
        tiny = np.finfo(dtype).smallest_subnormal
        values = [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, tiny, -tiny, 1.5, -2, -3]
    else:
        limits = np.iinfo(dtype)
        values = [limits.min, limits.min + 1, 0, 1, 7, limits.max - 1, limits.max]
    return random.choice(np.array(values, dtype), shape)


@on_each_kind
def test_top_k_orders_ties_and_nans(relayout, tmp_path, target):
    random = np.random.default_rng(0)
    inputs = [make_extremes(random, dtype, (3, 45)) for dtype in TYPES.values()]
    nodes, outputs, expected = [], [], []
    for name, x in zip(TYPES, inputs, strict=True):
        # Ranks of the values, with all NaNs last, can be negated.
        ranks = np.unique(x, return_inverse=True)[1].reshape(x.shape)
        for largest, count in enumerate([45, 23]):
            nodes.append(
                f"v{name}{largest}, i{name}{largest} = TopK<largest={largest}>(x{name}, k{count})"
            )
            outputs.append(f"i{name}{largest}")
            expected.append(np.argsort(-ranks if largest else ranks, kind="stable")[:, :count])
    declared = ", ".join(f"{name}[3, 45] x{name}" for name in TYPES)
    model = make_model(declared, " ".join(nodes), ", ".join(outputs), k45=[45], k23=[23])
    check_model(relayout, target, save(model, tmp_path), inputs, expected, tmp_path)


@on_each_kind
def test_long_open_axes(relayout, tmp_path, target):
    """Quadratic work would take minutes here."""
    body = """s = CumSum(x, one)
              v, i = TopK(x, k)
              e = ScatterElements<axis=1, reduction="add">(x, at, s)
              t = Transpose(x) u = Transpose(at) n = ScatterND<reduction="min">(t, u, t)"""
    model = make_model("float[1, T] x, int64[1, T] at", body, "s, v, i, e, n", one=1, k=[5000])
    path, random, length = save(model, tmp_path), np.random.default_rng(0), 200_000
    feeds = {
        "x": random.standard_normal((1, length), np.float32),
        "at": random.integers(-length, length, (1, length)),
    }
    expected = open_reference(path).run(None, feeds)
    check_model(relayout, target, path, list(feeds.values()), expected, tmp_path, "--keep-open")


@on_each_kind
def test_updates_of_one_element_apply_in_order(relayout, tmp_path, target):
    random = np.random.default_rng(0)
    at = random.integers(-4, 4, (9, 21))
    kinds = {"bool": ["none", "add", "mul"], "int8": ["add", "mul", "max"], "uint8": ["min"]}
    kinds |= {"float16": ["none"], "int32": ["mean"], "int64": ["mean"]}
    feeds, declared, nodes, outputs = {"at": at}, ["int64[9, 21] at"], [], []
    for name, reductions in kinds.items():
        for role, rows in (("x", 4), ("u", 9)):
            declared.append(f"{name}[{rows}, 21] {role}{name}")
            feeds[role + name] = (
                random.random((rows, 21)) < 0.5
                if name == "bool"
                else make_extremes(random, TYPES[name], (rows, 21))
            )
        for kind in reductions:
            nodes.append(
                f'{kind}{name} = ScatterElements<reduction="{kind}">(x{name}, at, u{name})'
            )
            outputs.append(kind + name)
    model = make_model(", ".join(declared), " ".join(nodes), ", ".join(outputs), opset=29)
    with np.errstate(over="ignore"):
        expected = ReferenceEvaluator(model).run(None, feeds)
    check_model(relayout, target, save(model, tmp_path), list(feeds.values()), expected, tmp_path)

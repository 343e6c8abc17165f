"""ONNX's conformance tests and random graphs, with the provider taking all that it can.

One of each RELAYOUT_PROVIDER_PERIOD runs.
"""

import os
import warnings

import numpy as np
import onnx
import pytest
from onnx.backend.test.case.node import collect_testcases

from conformance import to_array
from hosting import list_parts, make_options, open_alone, open_hosted
from random_onnx import generate
from support import assert_right
from test_random_onnx import COUNT, FIRST, list_openings, open_axes

pytestmark = pytest.mark.usefixtures("provider")

PERIOD = int(os.environ.get("RELAYOUT_PROVIDER_PERIOD", "25"))
with warnings.catch_warnings(action="ignore"):
    CASES = collect_testcases()[::PERIOD]


def to_value(given):
    return given if given is None or isinstance(given, list) else to_array(given)


def check_case(session, case):
    """By the tolerances of ONNX's own runner."""

    def check(result, expected):
        if isinstance(expected, list):
            for pair in zip(result, expected, strict=True):
                check(*pair)
        elif expected is not None and expected.dtype.kind == "f":
            np.testing.assert_allclose(result, expected, case.rtol, case.atol, strict=True)
        else:
            np.testing.assert_array_equal(result, expected)

    for inputs, outputs in case.data_sets:
        names = [value.name for value in case.model.graph.input]
        results = session.run(None, dict(zip(names, map(to_value, inputs), strict=True)))
        check(results, list(map(to_value, outputs)))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_conformance(case):
    try:
        check_case(open_alone(case.model), case)
    except Exception:
        pytest.skip("ONNX Runtime fails it alone")
    check_case(open_hosted(case.model, make_options(is_optimized=True)), case)


# Each gives `y` the value of `x` through an op that does not import.
DETOURS = [
    "s = Optional(x) y = OptionalGetElement(s)",
    "s = SplitToSequence<keepdims=0>(x) y = ConcatFromSequence<axis=0, new_axis=1>(s)",
    # The data decide this size.
    "e = Equal(x, x) d = Shape(x) m = Constant<value=int64[1] {-1}>() k = Reshape(e, m) "
    "c = Compress(x, k) y = Reshape(c, d)",
]
OLD_DETOUR = "r = RandomUniformLike(x) z = Sub(r, r) y = Add(x, z)"


def add_detours(model, random):
    """After some of the nodes whose first result is a known tensor of floats."""
    values = onnx.shape_inference.infer_shapes(model).graph.value_info
    types = {value.name: value.type.tensor_type for value in values}
    opset, nodes = model.opset_import[0].version, []
    detours = DETOURS[0 if opset >= 15 else 1 :] if opset >= 11 else [OLD_DETOUR]
    for node in model.graph.node:
        nodes.append(node)
        name, known = node.output[0], types.get(node.output[0])
        if not (known and known.elem_type == 1 and known.shape.dim and random.random() < 0.4):
            continue
        text = random.choice(detours)
        node.output[0] = f"{name}.x"
        for added in onnx.parser.parse_graph(f"g (x) => (y) {{ {text} }}").node:
            for names in (added.input, added.output):
                names[:] = [name if each == "y" else f"{name}.{each}" for each in names]
            nodes.append(added)
    nodes = [onnx.NodeProto.FromString(node.SerializeToString()) for node in nodes]
    model.graph.ClearField("node")
    model.graph.node.extend(nodes)


@pytest.mark.parametrize("seed", range(FIRST, FIRST + COUNT, max(PERIOD // 2, 1)))
def test_random_graph(seed, capfd):
    random = np.random.default_rng(seed)
    model, inputs, expected = generate(seed)
    add_detours(model, random)
    if random.random() < 0.5:
        model = open_axes(model, next(iter(list_openings(model, random)), ()))
    session = open_hosted(model, make_options(threads=1 + seed % 2))
    feed = {value.name: x for value, x in zip(model.graph.input, inputs, strict=True)}
    for result, reference in zip(session.run(None, feed), expected, strict=True):
        assert_right(result, reference)
    assert list_parts(session) or not inputs
    assert "Relayout leaves" not in capfd.readouterr().err

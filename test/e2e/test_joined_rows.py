"""Random layers that are wide enough for their open rows to be joined, each at many sizes.

RELAYOUT_LAYER_SEEDS=FIRST:COUNT chooses them.
"""

import os

import numpy as np
import pytest

from calling import PROGRAMS, build_program, check_at_shapes, compile_model
from emulation import ARM_TARGETS, run_library
from graphs import make_model, open_reference, save
from support import assert_right, skip_unless_host_runs

FIRST, COUNT = map(int, os.environ.get("RELAYOUT_LAYER_SEEDS", "0:24").split(":"))
TARGETS = ["host", "x86-avx2", "host", "x86-avx2", *ARM_TARGETS]
FOLLOWERS = [
    "y = Relu(c)",
    "r = Conv(c, square) y = Add(r, c)",
    "r = Neg(c) j = Concat<axis=1>(r, c) y = Conv(j, narrowing)",
    "r = Slice(c, one, end, last) y = Conv(r, square)",
    "r = Pad(c, border, half) y = Conv(r, square)",
]


def make_layer(seed):
    """A model, and shapes for its input from the smallest up."""
    random = np.random.default_rng(seed)
    rank, groups = random.choice([1, 2, 2, 3]), random.choice([1, 1, 1, 2])
    channels, outputs = groups * random.choice([48, 64, 136]), groups * random.choice([32, 40, 80])
    taps, strides, dilations = (
        random.choice(options, rank) for options in ([1, 2, 3, 3], [1, 1, 2], [1, 1, 1, 4])
    )
    pads = random.integers(0, np.tile(taps * dilations, 2))
    window = (
        f"group={groups}, pads={pads.tolist()}, strides={strides.tolist()}, "
        f"dilations={dilations.tolist()}"
    )
    ones = (1,) * rank
    weights = {"widening": (channels, 4, *ones), "w": (outputs, channels // groups, *taps)}
    layer = f"a = Conv(x, widening) c = Conv<{window}>(a, w)"
    if seed % 3 == 2:
        # Sums of small integers are exact, so both sides quantize alike.
        weights = {
            "widening": random.integers(-3, 4, weights["widening"]).astype(np.float32),
            "w": random.integers(-64, 64, weights["w"], np.int8),
            "scale": 1.0,
            "zero": np.uint8(random.choice([0, 131])),
        }
        layer = f"""n = Round(x) a = Conv(n, widening) q = QuantizeLinear(a, scale, zero)
                    s = ConvInteger<{window}>(q, w, zero) c = Cast<to=1>(s)"""
    model = make_model(
        f"float[N,4,{','.join('DHW'[-rank:])}] x",
        f"{layer} {random.choice(FOLLOWERS)}",
        **weights,
        square=(outputs, outputs, *ones),
        narrowing=(48, 2 * outputs, *ones),
        one=[1],
        end=[2**62],
        last=[-1],
        half=0.5,
        border=[0, 0, *ones, 0, 0, *ones],
    )
    # The last axis has two results, of which a slice keeps one.
    least = np.maximum((taps - 1) * dilations + 1 - pads[:rank] - pads[rank:], 1)
    least[-1] += strides[-1]
    growths = [(1, 0), (3, 1), (1, 3), (2, 6), (1, [0, 70, 22, 9][rank])]
    return model, [(n, 4, *(least + random.integers(0, most + 1, rank))) for n, most in growths]


@pytest.mark.parametrize("seed", range(FIRST, FIRST + COUNT))
def test_every_size(relayout, tmp_path, seed):
    graph, shapes = make_layer(seed)
    model, target = save(graph, tmp_path), TARGETS[seed % len(TARGETS)]
    flags = [f"--group-tiles={seed % 5}"] * (seed % 4 == 3)
    files = compile_model(relayout, model, tmp_path, target=target, flags=flags)
    if target not in ARM_TARGETS:
        skip_unless_host_runs(target)
        binder = build_program(PROGRAMS / "binder.c", tmp_path, *files)
        check_at_shapes(binder, model, shapes, threads=1 + seed % 3)
        return
    for shape in shapes[:-1]:
        x = np.random.default_rng(0).normal(size=shape).astype(np.float32)
        expected = open_reference(model).run(None, {"x": x})
        assert_right(*run_library(files[0], target, [x], expected), *expected)


@pytest.mark.parametrize("target", ["x86-avx2", "x86-avx512-vnni", "aarch64-dotprod"])
def test_floats_and_bytes_are_joined(relayout, tmp_path, target):
    def is_joined(seed):
        model = save(make_layer(seed)[0], tmp_path)
        return "rows joined" in relayout("explain", model, "--json", f"--target={target}").stdout

    assert any(map(is_joined, range(0, 12, 3)))
    assert any(map(is_joined, range(2, 12, 3)))

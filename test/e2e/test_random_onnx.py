"""Random ONNX graphs against ONNX Runtime. RELAYOUT_ONNX_SEEDS=FIRST:COUNT chooses them."""

import copy
import json
import os
import re

import numpy as np
import pytest

from graphs import save
from ptx import assemble, emit_ptx, sample_architectures
from random_onnx import generate
from random_onnx.shrinking import shrink
from running import check_model
from support import ROOT

FIRST, COUNT = map(int, os.environ.get("RELAYOUT_ONNX_SEEDS", "0:150").split(":"))
# OpenCL compiles slowly, so takes a few graphs of this many.
GPU_PERIOD = int(os.environ.get("RELAYOUT_GPU_PERIOD", "25"))


@pytest.mark.parametrize("seed", range(FIRST, FIRST + COUNT))
def test_graph(relayout, tmp_path, seed):
    model, inputs, expected = generate(seed)
    path = save(model, tmp_path)
    runs = [["interpreter"], ["host" if seed % 2 else "x86-avx2"]]
    if seed % 5 == 0:
        runs.append(["x86-avx512", "--limit-to-avx2"])
    if seed % 3 == 0:
        # These graphs are too small for groups to pay.
        runs.append(["host", f"--group-tiles={2 + seed % 11}", f"--threads={1 + seed % 4}"])
    if seed % GPU_PERIOD == 0:
        runs.append(["opencl"])
    if seed % GPU_PERIOD == 1:
        runs.append(["opencl", f"--group-tiles={1 + seed % 7}", "--gpu-threads=64"])
    for target, *flags in runs:
        check_model(relayout, target, path, inputs, expected, tmp_path, *flags)


@pytest.mark.parametrize("seed", range(FIRST, FIRST + COUNT))
def test_graph_on_cuda(relayout, tmp_path, seed):
    model, inputs, expected = generate(seed)
    flags = [f"--group-tiles={1 + seed % 7}"] * (seed % 3 == 0)
    for flag in sample_architectures(seed):
        check_model(
            relayout, "cuda", save(model, tmp_path), inputs, expected, tmp_path, flag, *flags
        )


@pytest.mark.parametrize("seed", range(FIRST, FIRST + COUNT))
def test_graph_assembles_for_cuda(relayout, tmp_path, seed):
    assemble(emit_ptx(relayout, save(generate(seed)[0], tmp_path), tmp_path), "sm_75")


def list_openings(model, random):
    """Sets of axes to leave open, as pairs of an input and an axis: ever fewer, then each alone."""
    axes = [
        (number, axis)
        for number, value in enumerate(model.graph.input)
        for axis in range(len(value.type.tensor_type.shape.dim))
    ]
    some = [
        tuple(each for each in axes if random.random() < share / (3 if each[1] == 1 else 1))
        for share in 0.8 * 0.9 ** np.arange(16)
    ]
    return dict.fromkeys(filter(None, [*some, *((each,) for each in axes)]))


def open_axes(fixed, axes):
    """Makes sizes symbolic. Open first axes are one batch, so only equal ones are opened."""
    model, batch = copy.deepcopy(fixed), None
    for number, axis in axes:
        value = model.graph.input[number]
        dim = value.type.tensor_type.shape.dim[axis]
        if axis > 0 or (batch := batch or dim.dim_value) == dim.dim_value:
            dim.dim_param = f"{value.name}_{axis}"
    for value in model.graph.output:
        value.type.tensor_type.ClearField("shape")
    return model


def check_small(relayout, path, inputs, expected, folder, check):
    try:
        check_model(relayout, "interpreter", path, inputs, expected, folder)
    except pytest.fail.Exception as failure:
        # ONNX Runtime gives an empty result for a pool that does not fit, which we refuse.
        if re.search(r"node '\w+pool\d+' needs room for its window", str(failure)):
            return
        raise
    check(path, inputs, expected)


def check_with_open_sizes(relayout, folder, seed, check):
    """After each refusal, fewer axes are opened, but some must stay so. Some of those are then
    bound to 0 or 1, and fixed to that too.

    A graph may need all its sizes fixed, so each seed has a few more to fall back on.
    """
    refusals = []
    for own_seed in range(seed, 4 * 2**32, 2**32):
        fixed, inputs, expected = generate(own_seed)
        for axes in list_openings(fixed, np.random.default_rng(seed)):
            path = save(model := open_axes(fixed, axes), folder)
            try:
                check(path, inputs, expected)
            except pytest.fail.Exception as failure:
                if "pass --input-shape" not in str(failure):
                    raise
                refusals.append(str(failure))
                continue
            # The importer itself fixes the channels of a convolution.
            if re.search(r"func @main.*tensor<[0-9x]*\?", relayout("import", path).stdout):
                if small := shrink(model, inputs, np.random.default_rng(seed)):
                    check_small(relayout, path, *small, folder, check)
                return
    pytest.fail("no size stayed open:\n" + "\n".join(refusals))


@pytest.mark.parametrize("seed", range(FIRST, FIRST + COUNT))
def test_graph_with_open_sizes(relayout, tmp_path, seed):
    target = ["host", "x86-avx2", "x86-avx512", "interpreter"][seed % 4]
    if target == "interpreter" and seed % GPU_PERIOD < 4:
        target = "opencl"
    elif target == "interpreter" and seed % 8 == 7:
        target = "cuda"
    flags = ["--keep-open", f"--threads={1 + seed % 3}"]
    flags += ["--limit-to-avx2"] * (target == "x86-avx512")
    if target != "interpreter" and seed % 5 < 3:
        # Open sizes are typically in the hundreds, so that many tiles are small ones.
        flags.append(f"--group-tiles={[3, 64, 200][seed % 5]}")

    def check(path, inputs, expected):
        check_model(relayout, target, path, inputs, expected, tmp_path, *flags)

    check_with_open_sizes(relayout, tmp_path, seed, check)


def test_some_graphs_get_winograd_and_tiles_by_cost(relayout, tmp_path):
    missing = {"winograd", "tiles of"}
    for seed in range(150):
        path = save(generate(seed)[0], tmp_path)
        plan = json.loads(relayout("explain", path, "--json", "--target=x86-avx2").stdout)
        missing -= {conv["algorithm"] for conv in plan["convs"]}
        missing -= {word for word in missing for call in plan["calls"] if word in call["schedule"]}
        if not missing:
            break
    assert not missing


def test_every_op_in_the_manual_is_generated():
    table = (ROOT / "docs" / "onnx.md").read_text().split("## Ops")[1].split("\n\n")[1]
    supported = {
        op for row in table.splitlines()[2:] for op in re.findall(r"\w+", row.split("|")[2])
    }
    for seed in range(3000):
        supported -= {node.op_type for node in generate(seed)[0].graph.node}
        if not supported:
            break
    assert not supported

"""Random ONNX graphs against ONNX Runtime. RELAYOUT_ONNX_SEEDS=FIRST:COUNT chooses them."""

import copy
import os
import re
import subprocess

import numpy as np
import pytest

from graphs import save
from random_onnx import generate
from running import check_model
from support import ROOT

FIRST, COUNT = map(int, os.environ.get("RELAYOUT_ONNX_SEEDS", "0:150").split(":"))
# A scale that enlarges its tensor, a masked load with an empty half, and Winograd before a softmax.
RARE = {271, 2185, 4298}


@pytest.mark.parametrize("seed", sorted(RARE.union(range(FIRST, FIRST + COUNT))))
def test_graph(relayout, tmp_path, seed):
    model, inputs, expected = generate(seed)
    path = save(model, tmp_path)
    runs = [["interpreter"], ["host" if seed % 2 else "x86-avx2"]]
    if seed % 5 == 0:
        runs.append(["x86-avx512", "--limit-to-avx2"])
    if seed % 3 == 0:
        # These graphs are too small for groups or Strassen's algorithm to pay.
        forced = [f"--group-tiles={2 + seed % 11}", "--force-strassen"]
        runs.append(["host", *forced, f"--threads={1 + seed % 4}"])
    if seed % 25 == 0:
        runs.append(["opencl"])
    for target, *flags in runs:
        check_model(relayout, target, path, inputs, expected, tmp_path, *flags)


def open_some_axes(fixed, random, share):
    """Makes sizes symbolic. One of 1 stays, as it may be there to broadcast."""
    model = copy.deepcopy(fixed)
    for value in model.graph.input:
        for axis, dim in enumerate(value.type.tensor_type.shape.dim):
            if dim.dim_value > 1 and random.random() < share / (3 if axis == 1 else 1):
                dim.dim_param = f"{value.name}_{axis}"
    for value in model.graph.output:
        value.type.tensor_type.ClearField("shape")
    return model


@pytest.mark.parametrize("seed", range(FIRST, FIRST + COUNT))
def test_graph_with_open_sizes(relayout, tmp_path, seed):
    """Where an op needs a size to be fixed, it says so, and fewer axes are opened."""
    fixed, inputs, expected = generate(seed)
    random, share = np.random.default_rng(seed), 0.8
    while True:
        path = save(open_some_axes(fixed, random, share), tmp_path)
        done = subprocess.run([relayout.path, "import", path], capture_output=True, text=True)
        if done.returncode == 0:
            break
        assert done.returncode == 1 and "--input-shape" in done.stderr, done.stderr
        share *= 0.9
    target = ["host", "x86-avx2", "x86-avx512"][seed % 3]
    flags = ["--limit-to-avx2"] * (target == "x86-avx512") + [f"--threads={1 + seed % 4}"]
    check_model(relayout, target, path, inputs, expected, tmp_path, "--keep-open", *flags)
    if seed % 4 == 0:
        check_model(relayout, "interpreter", path, inputs, expected, tmp_path, "--keep-open")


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

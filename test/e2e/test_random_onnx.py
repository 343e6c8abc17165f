"""Random ONNX graphs against ONNX Runtime. RELAYOUT_ONNX_SEEDS=FIRST:COUNT chooses them."""

import os
import re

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

"""A reduction may carry several values, on every back end."""

from pathlib import Path

import numpy as np
import pytest

from running import check_model
from support import Program

# The last update reads two accumulators, so that reduction must take its steps in order.
UPDATES = {"apart": "arith.maximumf %most, %e", "coupled": "arith.maximumf %most, %nextSum"}


@pytest.mark.parametrize("target", ["x86-avx2", "opencl"])
@pytest.mark.parametrize("shape", [(3, 1001), (70, 5)])
@pytest.mark.parametrize("update", UPDATES)
def test_sum_and_maximum(
    relayout: Program, tmp_path: Path, target: str, shape: tuple[int, int], update: str
) -> None:
    model = tmp_path / "model.mlir"
    model.write_text(f"""
!x = tensor<{shape[0]}x{shape[1]}xf32>
!y = tensor<{shape[0]}xf32>
#row = affine_map<(i, j) -> (i)>
func.func @main(%x: !x) -> (!y, !y) {{
  %zeros = arith.constant dense<0.0> : !y
  %y:2 = linalg.generic {{indexing_maps = [affine_map<(i, j) -> (i, j)>, #row, #row],
      iterator_types = ["parallel", "reduction"]}} ins(%x : !x) outs(%zeros, %zeros : !y, !y) {{
  ^bb0(%e: f32, %sum: f32, %most: f32):
    %angle = math.atan %e : f32
    %nextSum = arith.addf %sum, %angle : f32
    %nextMost = {UPDATES[update]} : f32
    linalg.yield %nextSum, %nextMost : f32, f32
  }} -> (!y, !y)
  return %y#0, %y#1 : !y, !y
}}""")
    x = np.random.default_rng(0).standard_normal(shape, np.float32)
    sums = np.arctan(x).cumsum(1)
    most = (x if update == "apart" else sums).max(1, initial=0)
    check_model(relayout, target, model, [x], [sums[:, -1], most], tmp_path)

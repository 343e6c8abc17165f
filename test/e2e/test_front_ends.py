"""What torch-mlir and JAX write. `tools/dev frontends` exported the samples, and has many more."""

import math
from pathlib import Path

import numpy as np
import pytest

from bench import recipe
from running import TARGETS, check_model
from support import skip_unless_host_runs

SAMPLES = sorted((Path(__file__).parent / "front_ends").iterdir())
SAMPLE = {sample.name: sample for sample in SAMPLES}


@pytest.mark.parametrize("target", [*TARGETS, "opencl"])
@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_sample(relayout, tmp_path, sample, target):
    """The interpreter runs only what is wholly raised."""
    model, x = sample / "model.mlir", sample / "input.npy"
    if sample.name == "torch_arc_tangent" and target == "interpreter":
        message = relayout("verify", model, status=1).stderr
        assert "'linalg.map' op is not in the nn dialect" in message
    else:
        check_model(relayout, target, model, [x], [np.load(sample / "output.npy")], tmp_path)


def test_open_sizes_must_be_given_to_compile(relayout, tmp_path):
    command = ["compile", SAMPLE["torch_open_image"] / "model.mlir", "-o", tmp_path / "m.so"]
    assert "give its sizes with --input-shape" in relayout(*command, status=1).stderr
    relayout(*command, "--input-shape=input0=2x3x20x9")


@pytest.mark.parametrize(
    ("channels", "side", "stride", "block"), [(16, 12, 1, 8), (24, 7, 1, 8), (32, 9, 2, 16)]
)
def test_schedule_for_stock_mlir(tmp_path, channels, side, stride, block):
    skip_unless_host_runs("x86-avx2")
    problem = recipe.make_problem(tmp_path, channels, side, stride, block)
    engine = recipe.Stock(problem, recipe.SCHEDULE, "scheduled")
    engine.check()
    assert (b"linalg.generic" not in engine.scheduled) == (stride == 1)


UNRAISED = {
    "math.acos": lambda x, _: np.arccos(x),
    "math.asin": lambda x, _: np.arcsin(x),
    "math.asinh": lambda x, _: np.arcsinh(x),
    "math.atan": lambda x, _: np.arctan(x),
    "math.atan2": np.arctan2,
    "math.atanh": lambda x, _: np.arctanh(x),
    "math.cbrt": lambda x, _: np.cbrt(x),
    "math.copysign": np.copysign,
    "math.cosh": lambda x, _: np.cosh(x),
    "math.erfc": lambda x, _: np.vectorize(math.erfc, [np.float32])(x),
    "math.round": lambda x, _: np.round(x),
    "math.sinh": lambda x, _: np.sinh(x),
}


@pytest.mark.parametrize("target", ["x86-avx2", "opencl"])
@pytest.mark.parametrize("name", UNRAISED)
def test_op_that_nn_lacks(relayout, tmp_path, name, target):
    """It is within a reduction that keeps its axis, which only nn can compile."""
    operands = "%a, %b" if name in ("math.atan2", "math.copysign") else "%a"
    model = tmp_path / "model.mlir"
    model.write_text(f"""
        #all = affine_map<(i, j) -> (i, j)>
        func.func @main(%x: tensor<19x2xf32>, %y: tensor<19x2xf32>) -> tensor<19x1xf32> {{
          %zeros = arith.constant dense<0.0> : tensor<19x1xf32>
          %0 = linalg.generic {{indexing_maps = [#all, #all, affine_map<(i, j) -> (i, 0)>],
                                iterator_types = ["parallel", "reduction"]}}
              ins(%x, %y : tensor<19x2xf32>, tensor<19x2xf32>) outs(%zeros : tensor<19x1xf32>) {{
          ^bb0(%a: f32, %b: f32, %sum: f32):
            %term = {name} {operands} : f32
            %next = arith.addf %sum, %term : f32
            linalg.yield %next : f32
          }} -> tensor<19x1xf32>
          return %0 : tensor<19x1xf32>
        }}""")
    x, y = np.random.default_rng(0).uniform(-1, 1, (2, 19, 2)).astype(np.float32)
    expected = UNRAISED[name](x, y).sum(1, keepdims=True)
    check_model(relayout, target, model, [x, y], [expected], tmp_path)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", ["log1p", "expm1"])
@pytest.mark.parametrize("x", [[1e-12, -3e-8, 2e-7], [0, -1, -2, 0.5, np.inf, -np.inf, np.nan]])
def test_function_near_zero(relayout, tmp_path, name, x, target):
    x = np.array(x, np.float32)
    tensor, model = f"tensor<{x.size}xf32>", tmp_path / "model.mlir"
    model.write_text(f"""
        func.func @main(%x: {tensor}) -> {tensor} {{
          %y = math.{name} %x : {tensor}
          return %y : {tensor}
        }}""")
    with np.errstate(all="ignore"):
        check_model(relayout, target, model, [x], [getattr(np, name)(x)], tmp_path)

"""Times a convolution through stock MLIR with docs/examples/schedule.mlir, beside our back end."""

import ctypes
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bench import timing
from bench.compiled import Compiled, compile_library, run_compiler
from bench.problem import Engine, Problem, allocate_like
from bench.workers.stock_mlir import BUFFERIZE, build_library, run_tool
from devtool.process import BIN, LLVM, ROOT

SCHEDULE = [
    f"--transform-preload-library=transform-library-paths={ROOT}/docs/examples/schedule.mlir",
    "--transform-interpreter",
]
TO_LLVM = [
    "--convert-linalg-to-loops",
    "--convert-vector-to-scf=full-unroll",
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-vector-to-llvm",
    "--convert-scf-to-cf",
    "--convert-func-to-llvm=use-bare-ptr-memref-call-conv",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
]


def make_problem(
    folder: Path, channels: int = 64, side: int = 56, stride: int = 1, block: int = 8
) -> Problem:
    """A 3x3 convolution whose input and result are blocked, as they are within a network."""
    random = np.random.default_rng(0)
    weights = random.standard_normal((channels, channels, 3, 3), np.float32)
    shapes = [(1, channels // block, size, size, block) for size in (side, -(-side // stride))]
    x, y, w = (f"tensor<{'x'.join(map(str, shape))}xf32>" for shape in (*shapes, weights.shape))
    model = folder / "conv.mlir"
    model.write_text(f"""
func.func @main(%x: {x}) -> {y} {{
  %w = arith.constant dense<"0x{weights.tobytes().hex()}"> : {w}
  %y = nn.conv %x, %w strides [{stride}, {stride}] pads [1, 1, 1, 1]
      : ({x} as <NCHW{block}c>, {w}) -> {y} as <NCHW{block}c>
  return %y : {y}
}}""")
    data = allocate_like(np.empty(shapes[0], np.float32))
    data[...] = random.standard_normal(shapes[0])
    np.save(folder / "x.npy", data)
    files = [f"--input={folder}/x.npy", f"--output={folder}/y.npy"]
    run_compiler(BIN / "relayout", "run", model, "--target=interpreter", *files)
    return Problem(model, {"x": data}, {"y": np.load(folder / "y.npy")})


class Stock(Engine):
    def __init__(self, problem: Problem, schedule: Sequence[str], name: str) -> None:
        super().__init__(problem)
        block = problem.inputs["x"].shape[-1]
        options = f"layout=NCHW{block}c kernel-layout=OIHW{block}i{block}o winograd=false"
        passes = [f"--nn-optimize={options}", "--convert-nn-to-linalg=lower-packs"]
        self.linalg = run_tool(BIN / "relayout-opt", problem.path, *passes)
        self.scheduled = run_tool(LLVM / "bin" / "mlir-opt", *schedule, source=self.linalg)
        path = problem.path.with_name(f"{name}.so")
        build_library(self.scheduled, [*BUFFERIZE, *TO_LLVM], path)
        self.function = ctypes.CDLL(str(path)).main

    def run(self) -> None:
        arrays = [*self.problem.inputs.values(), *self.outputs.values()]
        self.function(*(ctypes.c_void_p(array.ctypes.data) for array in arrays))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        problem = make_problem(Path(scratch))
        flags = ["--target=x86-avx2", "--winograd=false"]
        engines: dict[str, Engine] = {
            "Relayout": Compiled(
                problem, 1, compile_library(BIN / "relayout", problem.path, flags)
            ),
            "stock, scheduled": Stock(problem, SCHEDULE, "scheduled"),
            "stock, plain loops": Stock(problem, [], "plain"),
        }
    for engine in engines.values():
        engine.check()
    times = timing.time_in_turns({name: each.take_turn for name, each in engines.items()}, 5)
    for name, seconds in times.items():
        print(f"{name:20} {seconds * 1e3:8.2f} ms, {times['Relayout'] / seconds:.2f} of our speed")


if __name__ == "__main__":
    main()

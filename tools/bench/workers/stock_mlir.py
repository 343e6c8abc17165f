"""The baseline: unoptimized linalg through upstream's loops and clang -O3, on one thread."""

import ctypes
import subprocess
from collections.abc import Sequence
from pathlib import Path

import onnx

from bench.problem import BenchError, Engine, Problem
from bench.workers.artifacts import compile_once, load_static_model
from devtool.process import BIN, LLVM

BUFFERIZE = [
    "--one-shot-bufferize=bufferize-function-boundaries "
    "function-boundary-type-conversion=identity-layout-map",
    "--buffer-results-to-out-params=modify-public-functions hoist-static-allocs",
    "--buffer-deallocation-pipeline",
]
PASSES = [
    "--linalg-fuse-elementwise-ops",
    *BUFFERIZE,
    "--convert-linalg-to-loops",
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-scf-to-cf",
    "--convert-math-to-libm",
    "--convert-func-to-llvm=use-bare-ptr-memref-call-conv",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
]


def run_tool(*command: str | Path, source: bytes = b"") -> bytes:
    done = subprocess.run(command, input=source, capture_output=True)
    if done.returncode != 0:
        raise BenchError(f"{Path(command[0]).name}: {done.stderr.decode(errors='replace')}")
    return done.stdout


def build_library(text: bytes, passes: Sequence[str], output: Path) -> None:
    """`passes` take the IR in `text` to the LLVM dialect."""
    text = run_tool(LLVM / "bin" / "mlir-opt", *passes, source=text)
    text = run_tool(LLVM / "bin" / "mlir-translate", "--mlir-to-llvmir", source=text)
    support = [f"-L{LLVM}/lib", f"-Wl,-rpath,{LLVM}/lib", "-lmlir_c_runner_utils", "-lm"]
    flags = ["-O3", "-march=native", "-shared", "-fPIC", "-o", str(output)]
    run_tool(LLVM / "bin" / "clang", *flags, "-xir", "-", *support, source=text)


def take_weights(model: onnx.ModelProto) -> list[onnx.TensorProto]:
    """Makes the large weights inputs. As constants they would be gigabytes of LLVM IR."""
    graph = model.graph
    weights = [each for each in graph.initializer if len(each.dims) > 1 and each.ByteSize() > 4096]
    for weight in weights:
        graph.input.append(
            onnx.helper.make_tensor_value_info(weight.name, weight.data_type, weight.dims)
        )
    taken = {weight.name for weight in weights}
    for index in reversed(range(len(graph.initializer))):
        if graph.initializer[index].name in taken:
            del graph.initializer[index]
    return weights


class Worker(Engine):
    def __init__(self, problem: Problem, threads: int) -> None:
        super().__init__(problem)
        model = load_static_model(problem)
        weights = [onnx.numpy_helper.to_array(weight) for weight in take_weights(model)]

        def make(output: Path) -> None:
            onnx.save(model, source := output.with_name("model.onnx"))
            text = run_tool(BIN / "relayout", "import", source)
            text = run_tool(BIN / "relayout-opt", "--convert-nn-to-linalg", source=text)
            build_library(text, PASSES, output)

        self.function = ctypes.CDLL(str(compile_once(problem, str(PASSES), ".so", make))).main
        self.arrays = [*problem.inputs.values(), *weights]

    def run(self) -> None:
        arrays = [*self.arrays, *self.outputs.values()]
        self.function(*(ctypes.c_void_p(array.ctypes.data) for array in arrays))

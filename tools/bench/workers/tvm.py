"""TVM's Relax, for the host, with its default pipeline and no tuning."""

import os
from pathlib import Path

import tvm
from tvm import relax
from tvm.relax.frontend.onnx import from_onnx

from bench.problem import Array, Problem
from bench.workers.artifacts import compile_once, load_static_model
from bench.workers.lazy import LazyEngine


def compile_module(problem: Problem) -> Path:
    def make(output: Path) -> None:
        target = tvm.target.Target(
            {"kind": "llvm", "mcpu": tvm.target.codegen.llvm_get_system_cpu()}
        )
        module = relax.transform.DecomposeOpsForInference()(from_onnx(load_static_model(problem)))
        pipeline = relax.get_default_pipeline(target)
        tvm.compile(module, target, relax_pipeline=pipeline).export_library(str(output))

    return compile_once(problem, f"tvm {tvm.__version__}", ".so", make)


class Worker(LazyEngine):
    def __init__(self, problem: Problem, threads: int) -> None:
        super().__init__(problem)
        os.environ["TVM_NUM_THREADS"] = str(threads)
        library = tvm.runtime.load_module(str(compile_module(problem)))
        self.function = relax.VirtualMachine(library, tvm.cpu())["main"]
        self.inputs = [tvm.runtime.tensor(array) for array in problem.inputs.values()]

    def run(self) -> None:
        self.result = self.function(*self.inputs)

    def fetch(self) -> list[Array]:
        results = [self.result] if len(self.outputs) == 1 else self.result
        return [result.numpy() for result in results]

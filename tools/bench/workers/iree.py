"""IREE's CPU back end, for the host, at -O3 and with data tiling."""

import subprocess
import sys
from importlib import metadata
from pathlib import Path

import iree.runtime as runtime
import onnx

from bench.problem import Array, BenchError, Problem
from bench.workers.artifacts import compile_once, load_static_model
from bench.workers.lazy import LazyEngine

FLAGS = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-opt-level=O3",
    "--iree-opt-data-tiling",
]


def run_tool(name: str, *arguments: str | Path) -> None:
    command = [Path(sys.executable).with_name(name), *arguments]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        cause = done.stderr.partition("error: ")[2].partition("\n")[0]
        raise BenchError(f"{name} exited with {done.returncode}: {cause}")


def compile_module(problem: Problem) -> Path:
    def make(output: Path) -> None:
        model = load_static_model(problem)
        model.graph.name = "main"
        source, imported = output.with_name("model.onnx"), output.with_name("model.mlir")
        onnx.save(model, source)
        run_tool("iree-import-onnx", source, "-o", imported)
        run_tool("iree-compile", imported, *FLAGS, "-o", output)

    return compile_once(problem, f"{metadata.version('iree-base-compiler')} {FLAGS}", ".vmfb", make)


class Worker(LazyEngine):
    def __init__(self, problem: Problem, threads: int) -> None:
        super().__init__(problem)
        runtime.flags.parse_flags(f"--task_topology_group_count={threads}")
        config = runtime.Config("local-sync" if threads == 1 else "local-task")
        module = runtime.VmModule.mmap(config.vm_instance, str(compile_module(problem)))
        self.function = runtime.load_vm_module(module, config).main
        self.inputs = [runtime.asdevicearray(config.device, x) for x in problem.inputs.values()]

    def run(self) -> None:
        self.result = self.function(*self.inputs)

    def fetch(self) -> list[Array]:
        results = self.result if isinstance(self.result, tuple | list) else [self.result]
        return [result.to_host() for result in results]

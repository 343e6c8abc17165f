"""IREE's CPU back end, for the host, at -O3 and with data tiling."""

import hashlib
import subprocess
import sys
from collections.abc import Sequence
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


def compile_module(problem: Problem, flags: Sequence[str], linalg: Path | None) -> Path:
    """Compiles `linalg`, or else IREE's own import of the problem's model."""
    flags = [*FLAGS, *flags]

    def make(output: Path) -> None:
        imported = linalg or output.with_name("model.mlir")
        if not linalg:
            model = load_static_model(problem)
            model.graph.name = "main"
            onnx.save(model, source := output.with_name("model.onnx"))
            run_tool("iree-import-onnx", source, "-o", imported)
        run_tool("iree-compile", imported, *flags, "-o", output)

    digest = hashlib.sha256(linalg.read_bytes()).hexdigest() if linalg else ""
    settings = f"{metadata.version('iree-base-compiler')} {flags}{digest}"
    return compile_once(problem, settings, ".vmfb", make)


class Worker(LazyEngine):
    def __init__(
        self, problem: Problem, threads: int, flags: Sequence[str] = (), linalg: Path | None = None
    ) -> None:
        super().__init__(problem)
        runtime.flags.parse_flags(f"--task_topology_group_count={threads}")
        config = runtime.Config("local-sync" if threads == 1 else "local-task")
        compiled = compile_module(problem, flags, linalg)
        module = runtime.VmModule.mmap(config.vm_instance, str(compiled))
        self.function = runtime.load_vm_module(module, config).main
        self.inputs = [runtime.asdevicearray(config.device, x) for x in problem.inputs.values()]

    def run(self) -> None:
        self.result = self.function(*self.inputs)

    def fetch(self) -> list[Array]:
        results = self.result if isinstance(self.result, tuple | list) else [self.result]
        return [result.to_host() for result in results]

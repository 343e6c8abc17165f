"""PyTorch, traced, frozen and optimized for inference. It runs modules, not ONNX."""

import importlib

import torch

from bench import zoo
from bench.problem import Array, BenchError, Problem
from bench.workers.lazy import LazyEngine


def make_module(problem: Problem) -> torch.nn.Module:
    name = problem.path.stem
    for title, maker in zoo.EXPORTED.items():
        if name in zoo.network_names(title):
            module: torch.nn.Module = importlib.import_module(f"bench.{maker}").make_network(name)
            return module
    raise BenchError("it has only the benchmark's own networks")


class Worker(LazyEngine):
    def __init__(self, problem: Problem, threads: int) -> None:
        super().__init__(problem)
        module = make_module(problem)
        torch.set_num_threads(threads)
        torch.set_grad_enabled(False)
        self.inputs = [torch.from_numpy(array) for array in problem.inputs.values()]
        self.module = torch.jit.optimize_for_inference(torch.jit.trace(module, self.inputs))
        # The first runs profile and specialize the graph.
        for _ in range(2):
            self.run()

    def run(self) -> None:
        self.result = self.module(*self.inputs)

    def fetch(self) -> list[Array]:
        return [self.result.numpy()]

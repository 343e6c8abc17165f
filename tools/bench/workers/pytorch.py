"""PyTorch, traced, frozen and optimized for inference. It runs the zoo's modules, not ONNX."""

import torch

from bench import make_zoo
from bench.problem import Array, BenchError, Problem
from bench.workers.lazy import LazyEngine


def make_module(problem: Problem) -> torch.nn.Module:
    if problem.path.stem not in make_zoo.ZOO:
        raise BenchError("it has only the zoo's networks")
    return make_zoo.make_network(problem.path.stem)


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


class CudaWorker(LazyEngine):
    """cuDNN's fastest algorithms in strict f32, with the copies to and from the device."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.module = make_module(problem).cuda()
        torch.set_grad_enabled(False)
        torch.backends.cudnn.benchmark = True
        torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
        self.inputs = [torch.from_numpy(array) for array in problem.inputs.values()]
        self.result = torch.from_numpy(*self.outputs.values())
        self.module = torch.jit.freeze(torch.jit.trace(self.module, self.upload()))

    def upload(self) -> list[torch.Tensor]:
        return [tensor.cuda() for tensor in self.inputs]

    def run(self) -> None:
        self.result.copy_(self.module(*self.upload()))

    def fetch(self) -> list[Array]:
        return [self.result.numpy()]

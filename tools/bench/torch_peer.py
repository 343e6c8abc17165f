"""PyTorch as the peer of a packed folder: with cuDNN on a GPU, and otherwise on the CPU.

It uses cuDNN's fastest algorithms. Tensors stay on the device, and each run replays a CUDA graph,
as ours does.
"""

import json
import statistics
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch.nn import functional

from bench import timing
from bench.compiled import Compiled
from bench.problem import BenchError, Problem
from bench.workers.pytorch import make_module

Run = Callable[[], None]


@dataclass(frozen=True)
class Precision:
    dtype: torch.dtype
    convolves_in_tf32: bool

    def apply(self) -> None:
        torch.backends.cudnn.allow_tf32 = self.convolves_in_tf32

    def convert(self, tensor: torch.Tensor) -> torch.Tensor:
        """In f16, cuDNN is fastest with the channels last."""
        if not tensor.is_floating_point() or self.dtype == torch.float32:
            return tensor
        order = torch.channels_last if tensor.dim() == 4 else torch.contiguous_format
        return tensor.to(self.dtype, memory_format=order)


# By default PyTorch takes TF32 for convolutions, but not for matrix products.
PRECISIONS = {
    "strict f32": Precision(torch.float32, False),
    "defaults": Precision(torch.float32, True),
    "f16": Precision(torch.float16, True),
}


class TorchPeer:
    def __init__(self) -> None:
        self.has_gpu: bool = torch.cuda.is_available()
        self.device = "cuda" if self.has_gpu else "cpu"
        self.layer_seconds: dict[str, float] = {}
        torch.set_grad_enabled(False)
        torch.backends.cudnn.benchmark = True

    def describe(self) -> str:
        device = torch.cuda.get_device_name() if self.has_gpu else "the CPU"
        return f"PyTorch {torch.__version__} on {device}"

    def finish(self, start: Callable[[], object]) -> Run:
        def run() -> None:
            start()
            if self.has_gpu:
                torch.cuda.synchronize()

        return run

    def record(self, work: Callable[[], object]) -> Run:
        # The first runs choose algorithms, which a graph cannot record.
        for _ in range(3):
            self.finish(work)()
        if not self.has_gpu:
            return self.finish(work)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            work()
        # A graph holds only the addresses of the tensors that `work` keeps alive.
        return self.finish(lambda: (graph.replay(), work))

    def keep_on_device(self, ours: Compiled) -> Run:
        """Runs our code on PyTorch's tensors and stream, and checks it there."""
        inputs, outputs = (
            [torch.from_numpy(array).to(self.device) for array in arrays.values()]
            for arrays in (ours.problem.inputs, ours.outputs)
        )
        for tensor in outputs:
            tensor.zero_()
        enqueue = ours.bind_device(
            [tensor.data_ptr() for tensor in inputs],
            [tensor.data_ptr() for tensor in outputs],
            torch.cuda.current_stream().cuda_stream,
        )
        # The function keeps the tensors alive.
        run = self.finish(lambda: (enqueue(), inputs, outputs))
        run()
        for array, tensor in zip(ours.outputs.values(), outputs, strict=True):
            array[...] = tensor.cpu().numpy()
        ours.compare()
        return run

    def load_networks(self, problem: Problem, name: str) -> dict[str, Run]:
        """The architecture `name` with its own weights, if it is one of the benchmark's."""
        own = replace(problem, path=problem.path.with_name(name))
        try:
            return {title: self.load_network(own, each) for title, each in PRECISIONS.items()}
        except (BenchError, ImportError):
            return {}

    def load_network(self, problem: Problem, precision: Precision) -> Run:
        precision.apply()
        module = make_module(problem).to(self.device)
        for tensor in (*module.parameters(), *module.buffers()):
            tensor.data = precision.convert(tensor.data)
        inputs = [
            precision.convert(torch.from_numpy(array).to(self.device))
            for array in problem.inputs.values()
        ]
        # Freezing folds the batch norms.
        frozen = torch.jit.freeze(torch.jit.trace(module, inputs, check_trace=False))
        return self.record(lambda: (frozen(*inputs), inputs))

    def time_convolution(self, layer: dict[str, Any], title: str) -> float:
        """Padding that differs between the two ends counts as the larger."""
        key = json.dumps([layer, title])
        if key not in self.layer_seconds:
            precision = PRECISIONS[title]
            precision.apply()
            data, weight = (
                precision.convert(torch.randn(shape, device=self.device))
                for shape in layer["shapes"]
            )
            rank = data.dim() - 2
            pads = layer.get("pads", [0] * 2 * rank)
            name = "conv_transpose" if layer["op"] == "ConvTranspose" else "conv"
            convolve = getattr(functional, f"{name}{rank}d")
            settings = {
                "stride": layer.get("strides", 1),
                "padding": list(map(max, pads[:rank], pads[rank:])),
                "dilation": layer.get("dilations", 1),
                "groups": layer.get("group", 1),
            }
            # Waiting for the device takes longer than a small layer does.
            count = 20 if self.has_gpu else 1
            run = self.record(lambda: [convolve(data, weight, **settings) for _ in range(count)])
            self.layer_seconds[key] = statistics.median(timing.repeat(run, 0.02)) / count
        return self.layer_seconds[key]

"""The engines that we compare with, each in f32 at its best settings for latency."""

from collections.abc import Callable
from dataclasses import dataclass

import onnxruntime

from bench.problem import Engine, Problem


class OnnxRuntime(Engine):
    def __init__(self, problem: Problem, threads: int) -> None:
        super().__init__(problem)
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        self.session = onnxruntime.InferenceSession(problem.path, options, ["CPUExecutionProvider"])
        self.binding = self.session.io_binding()
        for name, array in problem.inputs.items():
            self.binding.bind_input(name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)
        for name, array in self.outputs.items():
            self.binding.bind_output(name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)

    def run(self) -> None:
        self.session.run_with_iobinding(self.binding)


class OpenVino(Engine):
    def __init__(self, problem: Problem, threads: int) -> None:
        import openvino

        super().__init__(problem)
        core = openvino.Core()
        model = core.read_model(problem.path)
        model.reshape({name: list(array.shape) for name, array in problem.inputs.items()})
        settings = {
            "PERFORMANCE_HINT": "LATENCY",
            # Without this it computes in bfloat16 wherever the processor can.
            "INFERENCE_PRECISION_HINT": "f32",
            "INFERENCE_NUM_THREADS": threads,
            # For latency it would otherwise use fewer threads than we ask for.
            "ENABLE_HYPER_THREADING": True,
        }
        self.request = core.compile_model(model, "CPU", settings).create_infer_request()
        for name, array in (problem.inputs | self.outputs).items():
            self.request.set_tensor(name, openvino.Tensor(array, shared_memory=True))

    def run(self) -> None:
        self.request.infer(share_outputs=True)


@dataclass(frozen=True)
class Peer:
    title: str
    load: Callable[[Problem, int], Engine]
    # What to install when the peer is first used, without its dependencies.
    packages: tuple[str, ...] = ()


# A peer's key is the name of its package.
PEERS = {
    "onnxruntime": Peer("ONNX Runtime", OnnxRuntime),
    "openvino": Peer("OpenVINO", OpenVino, ("openvino==2026.5.1",)),
}

"""The engines that we compare with, each at its best settings for latency."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import onnx
import onnxruntime

from bench.problem import Engine, Problem
from bench.remote import Remote
from devtool.install import TORCH_VERSION, create_venv, ensure_torch, pip_install
from devtool.process import CACHE

OPENVINO, IREE, TVM = "2026.5.1", "3.14.0", "0.27.0.post1"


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


def install_openvino() -> Path:
    """Its one other dependency would send telemetry."""
    pip_install(Path(sys.executable), "--no-deps", f"openvino=={OPENVINO}")
    return Path(sys.executable)


@cache
def install_compilers() -> Path:
    python = create_venv(CACHE / "peers")
    iree = [f"iree-base-{part}=={IREE}" for part in ("compiler", "runtime")]
    pip_install(python, *iree, f"apache-tvm=={TVM}", f"onnx=={onnx.__version__}")
    return python


@dataclass(frozen=True)
class Peer:
    title: str
    version: str
    load: Callable[[Problem, int], Engine]
    # Gives the Python that has the peer.
    install: Callable[[], Path] = lambda: Path(sys.executable)
    # False for a compiler that runs here without the tuning that it is built around.
    is_tuned: bool = True


def in_worker(
    title: str, version: str, module: str, install: Callable[[], Path], is_tuned: bool = False
) -> Peer:
    return Peer(title, version, partial(Remote, install=install, module=module), install, is_tuned)


PEERS = {
    "onnxruntime": Peer("ONNX Runtime", onnxruntime.__version__, OnnxRuntime),
    "openvino": Peer("OpenVINO", OPENVINO, OpenVino, install_openvino),
    "pytorch": in_worker("PyTorch", TORCH_VERSION, "pytorch", cache(ensure_torch), True),
    "iree": in_worker("IREE", IREE, "iree", install_compilers),
    "tvm": in_worker("TVM", TVM, "tvm", install_compilers),
    "mlir": in_worker("Stock MLIR", "22", "stock_mlir", lambda: Path(sys.executable)),
}

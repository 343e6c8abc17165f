"""Compiles ONNX models to native code, and runs them as ONNX Runtime's Python API does."""

from relayout import provider
from relayout._compiler import Model, Options, compile, explain
from relayout._declarations import ModelMetadata
from relayout._errors import CompileError, Error, InputError
from relayout._library import NodeArg
from relayout._onnxruntime import (
    ExecutionMode,
    ExecutionOrder,
    GraphOptimizationLevel,
    RunOptions,
    SessionOptions,
    get_available_providers,
    get_device,
    set_default_logger_severity,
)
from relayout._passes import PassOptions, optimize
from relayout._session import InferenceSession

__all__ = [
    "CompileError",
    "Error",
    "ExecutionMode",
    "ExecutionOrder",
    "GraphOptimizationLevel",
    "InferenceSession",
    "InputError",
    "Model",
    "ModelMetadata",
    "NodeArg",
    "Options",
    "PassOptions",
    "RunOptions",
    "SessionOptions",
    "compile",
    "explain",
    "get_available_providers",
    "get_device",
    "optimize",
    "provider",
    "set_default_logger_severity",
]

__version__: str


def __getattr__(name: str) -> str:
    if name != "__version__":
        raise AttributeError(f"module 'relayout' has no attribute '{name}'")
    # Importing this takes as long as loading a small model.
    from importlib.metadata import version

    return version("relayout")

"""Sessions of ONNX Runtime that have the provider first."""

import os
from pathlib import Path

import onnx
import onnxruntime
import pytest

from support import assert_right

NAME = "RelayoutExecutionProvider"
CPU = "CPUExecutionProvider"


def find_library(bin_dir: Path) -> Path:
    library = bin_dir.parent / "lib" / "libRelayoutProvider.so"
    if not library.exists():
        pytest.skip("the provider was built without the headers of ONNX Runtime")
    return library


def make_options(threads=1, is_optimized=False, **entries):
    options = onnxruntime.SessionOptions()
    if not is_optimized:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = threads
    for key, value in {"session.record_ep_graph_assignment_info": 1, **entries}.items():
        options.add_session_config_entry(key, str(value))
    return options


def to_source(model):
    return model.SerializeToString() if isinstance(model, onnx.ModelProto) else os.fspath(model)


def open_hosted(model, options=None, **own):
    """Unless `own` says otherwise, it takes all that it can."""
    options = options or make_options()
    devices = [device for device in onnxruntime.get_ep_devices() if device.ep_name == NAME]
    settings = {key: str(value) for key, value in {"min_products": 0, **own}.items()}
    options.add_provider_for_devices(devices, settings)
    return onnxruntime.InferenceSession(to_source(model), options, enable_fallback=0)


def open_alone(model):
    options = make_options()
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(to_source(model), options, [CPU], enable_fallback=0)


def list_parts(session) -> list[list[str]]:
    """The ops of each part that was taken, in alphabetical order."""
    parts = [part for part in session.get_provider_graph_assignment_info() if part.ep_name == NAME]
    return sorted(sorted(node.op_type for node in part.get_nodes()) for part in parts)


def check_hosted(session, model, feed) -> None:
    expected = open_alone(model).run(None, feed)
    for result, reference in zip(session.run(None, feed), expected, strict=True):
        assert_right(result, reference)

"""Relayout as an execution provider of ONNX Runtime."""

import functools
import importlib.util
import warnings
from collections.abc import Sequence
from types import ModuleType
from typing import Any

from relayout._errors import Error
from relayout._importing import when_imported
from relayout._onnxruntime import CPU_PROVIDER, get_provider_name
from relayout._programs import BUNDLE

__all__ = ["enable", "get_ep_name", "get_library_path"]

# These take no node that ours would.
_HARMLESS = (CPU_PROVIDER, "AzureExecutionProvider")
_options: dict[str, str] | None = None


def get_ep_name() -> str:
    return "RelayoutExecutionProvider"


def get_library_path() -> str:
    """What to give `register_execution_provider_library`."""
    path = BUNDLE / "lib" / "libRelayoutProvider.so"
    if not path.exists():
        raise Error("this package has no provider, as it was built without ONNX Runtime's headers")
    return str(path)


def enable(**options: object) -> None:
    """Makes later sessions of ONNX Runtime prefer this provider, with `options`, to the CPU's."""
    global _options
    get_library_path()
    if not importlib.util.find_spec("onnxruntime"):
        raise Error("the provider needs the package onnxruntime")
    is_first = _options is None
    _options = {name: str(value) for name, value in options.items()}
    if is_first:
        when_imported("onnxruntime", _install)


def _add_ours(
    ort: ModuleType, providers: Sequence[Any] | None, provider_options: Sequence[Any] | None
) -> list[Any] | None:
    """The providers with ours before the CPU's, or None if the program has chosen another."""
    listed = list(providers or [CPU_PROVIDER])
    if provider_options:
        if len(provider_options) != len(listed):
            return None
        listed = list(zip(listed, provider_options, strict=True))
    names = list(map(get_provider_name, listed))
    others = set(ort.get_available_providers()) - set(_HARMLESS)
    if get_ep_name() in names or others.intersection(names):
        return None
    return [(get_ep_name(), _options), *listed]


def _install(ort: ModuleType) -> None:
    try:
        if all(device.ep_name != get_ep_name() for device in ort.get_ep_devices()):
            ort.register_execution_provider_library(get_ep_name(), get_library_path())
    except Exception as error:
        warnings.warn(f"ONNX Runtime {ort.__version__} runs alone: {error}", stacklevel=2)
        return
    start = ort.InferenceSession.__init__

    @functools.wraps(start)
    def start_with_ours(
        self: Any,
        path_or_bytes: Any,
        sess_options: Any = None,
        providers: Sequence[Any] | None = None,
        provider_options: Sequence[Any] | None = None,
        **others: Any,
    ) -> None:
        # A model with compiled nodes cannot be saved as an optimized one.
        is_bound = sess_options and (
            sess_options.has_providers() or sess_options.optimized_model_filepath
        )
        failure = None
        if not is_bound and (ours := _add_ours(ort, providers, provider_options)):
            try:
                start(self, path_or_bytes, sess_options, ours, **others)
                return
            except Exception as error:
                failure = error
        # If the model itself is at fault, this raises what the program expects.
        start(self, path_or_bytes, sess_options, providers, provider_options, **others)
        if failure:
            warnings.warn(f"ONNX Runtime runs this model alone: {failure}", stacklevel=2)

    ort.InferenceSession.__init__ = start_with_ours

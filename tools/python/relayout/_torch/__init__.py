"""The back end `relayout` of `torch.compile`, which PyTorch finds through an entry point."""

import threading
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import torch

from relayout._compiler import Options, make_flags
from relayout._errors import Error, InputError
from relayout._torch.arguments import Arguments
from relayout._torch.export import Exported

# How many sets of weights one graph is compiled for, as each takes seconds.
MAX_COMPILES = 8


class _Graph:
    """Dynamo calls one graph for all instances of a module, with their weights as arguments."""

    def __init__(self, module: torch.fx.GraphModule, options: Options) -> None:
        self._module, self._options, self._arguments = module, options, Arguments(module)
        self._compiled: dict[object, Exported] = {}
        # For the addresses of each instance's weights, the key that they last had.
        self._keys: dict[object, object] = {}
        self._compiles = 0
        self._is_refused = False
        self._warned: set[str] = set()
        self._lock = threading.Lock()

    def __call__(self, *values: Any) -> Any:
        if not self._is_refused:
            place, key = self._arguments.identify(values)
            if exported := self._compiled.get(key) or self._compile(values, place, key):
                try:
                    return exported.run(self._arguments.get_inputs(values))
                except InputError as error:
                    self._warn("this call", str(error))
        return self._module(*values)

    def _warn(self, subject: str, reason: str) -> None:
        if subject not in self._warned:
            self._warned.add(subject)
            warnings.warn(f"Relayout leaves {subject} to PyTorch: {reason}", stacklevel=3)

    def _compile(self, values: Sequence[Any], place: object, key: object) -> Exported | None:
        with self._lock:
            if key in self._compiled or self._is_refused:
                return self._compiled.get(key)
            if self._compiles == MAX_COMPILES:
                self._warn("these weights", f"it has compiled {MAX_COMPILES} sets for the graph")
                return None
            self._compiles += 1
            try:
                exported = Exported(self._module, self._arguments, values, self._options)
            except Error as error:
                self._is_refused = True
                self._warn("a graph", str(error))
                return None
            self._compiled.pop(self._keys.get(place), None)
            self._compiled[key], self._keys[place] = exported, key
            return exported


def compile_graph(
    module: torch.fx.GraphModule, _examples: Sequence[Any], options: Options | None = None
) -> Callable[..., Any]:
    """The compile waits for the first call, which brings the real weights."""
    make_flags(options or {})
    return _Graph(module, options or {})

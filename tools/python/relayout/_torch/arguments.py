"""Sorts the arguments of Dynamo's graph into inputs, their sizes, and what is compiled in."""

import ctypes
from collections.abc import Sequence
from typing import Any

import torch

from relayout._programs import BUNDLE

_checksum = ctypes.CDLL(str(BUNDLE / "lib" / "libRelayoutChecksum.so")).relayoutChecksum
_checksum.restype = ctypes.c_uint64
_checksum.argtypes = ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t


def _is_weight(node: torch.fx.Node) -> bool:
    """A parameter, a buffer, or a tensor that the program has marked as one."""
    is_marked = node.meta.get("tensor_dict", {}).get("_dynamo_static_input_type")
    return bool(is_marked) or isinstance(node.meta["example_value"], torch.nn.Parameter)


def _is_float(node: torch.fx.Node) -> bool:
    """Dynamo hands a float that may change to the graph as a tensor."""
    example = node.meta["example_value"]
    is_scalar = example.dim() == 0 and example.dtype == torch.float64
    return is_scalar and all(user.target == "item" for user in node.users)


def _measure(tensor: torch.Tensor) -> int:
    """The bytes from its first element to its last."""
    last = sum((size - 1) * step for size, step in zip(tensor.shape, tensor.stride(), strict=True))
    return int((last + 1) * tensor.element_size()) if tensor.numel() else 0


class Arguments:
    """Each list has positions among the arguments."""

    def __init__(self, module: torch.fx.GraphModule) -> None:
        nodes = module.graph.find_nodes(op="placeholder")
        examples = [node.meta["example_value"] for node in nodes]
        self.inputs: list[int] = []
        self.weights: list[int] = []
        self.floats: list[int] = []
        # For each input, its axes that may have other sizes in other calls.
        self.open_axes: list[list[int]] = []
        holders: dict[str, tuple[int, int]] = {}
        for position, (node, example) in enumerate(zip(nodes, examples, strict=True)):
            if not isinstance(example, torch.Tensor):
                continue
            axes = [axis for axis, size in enumerate(example.shape) if not str(size).isdecimal()]
            if _is_float(node):
                self.floats.append(position)
            elif _is_weight(node) and not axes:
                self.weights.append(position)
            else:
                holders |= {str(example.shape[axis]): (len(self.inputs), axis) for axis in axes}
                self.inputs.append(position)
                self.open_axes.append(axes)
        others = [i for i, each in enumerate(examples) if not isinstance(each, torch.Tensor)]
        # For each argument that is a size, an input and an axis that have it.
        self.sizes = {i: holders[str(examples[i])] for i in others if str(examples[i]) in holders}
        self.numbers = [i for i in others if i not in self.sizes and nodes[i].users]
        self._is_readable = all(
            each.device.type == "cpu" and each.layout == torch.strided
            for each in examples
            if isinstance(each, torch.Tensor)
        )
        self._spans: Any = None

    def get_inputs(self, values: Sequence[Any]) -> list[torch.Tensor]:
        return [values[position] for position in self.inputs]

    def identify(self, values: Sequence[Any]) -> tuple[object, object]:
        """Where the weights are, and what they hold. Both cover the numbers too."""
        if not self._is_readable:
            return None, None
        if self._spans is None:
            # Dynamo's guards keep the shapes and the strides as they are.
            spans = [_measure(values[position]) for position in self.weights]
            self._spans = (ctypes.c_size_t * len(spans))(*spans)
        addresses = tuple([values[position].data_ptr() for position in self.weights])
        blocks = (ctypes.c_void_p * len(addresses))(*addresses)
        numbers = [values[i] for i in self.numbers] + [values[i].item() for i in self.floats]
        digest = _checksum(blocks, self._spans, len(addresses))
        return (addresses, *numbers), (digest, *numbers)

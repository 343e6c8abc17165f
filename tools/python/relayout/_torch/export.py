"""Takes Dynamo's graph, with one set of weights, through ONNX to a session."""

import importlib.util
import logging
import textwrap
import warnings
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode

from relayout._compiler import Options
from relayout._errors import Error
from relayout._session import InferenceSession
from relayout._torch.arguments import Arguments

# Each run reads the weights once more, to see that they are the same. Past the processor's caches,
# that takes as long as a few products with each.
_CACHED_WEIGHTS = 2**18
_MIN_PRODUCTS_FOR_EACH_WEIGHT = 8


class _Closed(torch.nn.Module):
    """The graph as a function of its inputs alone."""

    def __init__(self, module: torch.nn.Module, arguments: Arguments, values: Sequence[Any]):
        super().__init__()
        self.graph, self.arguments = module, arguments
        self.numbers = [None if torch.is_tensor(value) else value for value in values]
        for position in arguments.floats:
            self.numbers[position] = SimpleNamespace(item=values[position].item().__float__)
        for position in arguments.weights:
            self.register_buffer(f"weight{position}", values[position].detach().clone())

    def forward(self, *inputs: torch.Tensor) -> Any:
        values = list(self.numbers)
        for position in self.arguments.weights:
            values[position] = getattr(self, f"weight{position}")
        for position, tensor in zip(self.arguments.inputs, inputs, strict=True):
            values[position] = tensor
        for position, (number, axis) in self.arguments.sizes.items():
            values[position] = inputs[number].shape[axis]
        return self.graph(*values)


def _check_tensors(module: torch.fx.GraphModule) -> None:
    for node in module.graph.nodes:
        example = node.meta.get("example_value")
        if not torch.is_tensor(example):
            continue
        if example.device.type != "cpu" or example.layout != torch.strided:
            raise Error("it has a tensor that is not dense, or not on the CPU")
        if example.dtype in (torch.bfloat16, torch.float64) and example.dim() > 0:
            raise Error(f"it has a tensor of {example.dtype}")
        if example.requires_grad and any(user.op == "output" for user in node.users):
            raise Error("its results need gradients; call it under torch.no_grad()")


def _rehearse(closed: _Closed, inputs: Sequence[torch.Tensor]) -> Sequence[Any]:
    """PyTorch's results, unless the graph does more than compute them, or too little."""
    weights = list(closed.buffers())
    tensors = [*inputs, *weights]
    versions = [tensor._version for tensor in tensors]
    with torch.random.fork_rng(devices=[]), FlopCounterMode(display=False) as counter:
        seed = torch.get_rng_state()
        results: Sequence[Any] = closed(*inputs)
        if not torch.equal(seed, torch.get_rng_state()):
            raise Error("it draws random numbers; call the module's eval()")
    if versions != [tensor._version for tensor in tensors]:
        raise Error("it changes an argument in place, as a module does until its eval()")
    if not all(torch.is_tensor(result) or type(result) is int for result in results):
        raise Error("it has a result that is neither a tensor nor a size")
    owners = [t.untyped_storage().data_ptr() for t in filter(torch.is_tensor, results)]
    if len(set(owners) - {t.untyped_storage().data_ptr() for t in tensors}) < len(owners):
        raise Error("one of its results is a view of another, or of an argument")
    products, count = counter.get_total_flops() // 2, sum(each.numel() for each in weights)
    if products <= _MIN_PRODUCTS_FOR_EACH_WEIGHT * max(count - _CACHED_WEIGHTS, 0):
        raise Error(f"{products} products for {count} weights are too few to gain")
    return results


def _check_modes(module: torch.fx.GraphModule) -> None:
    """After a break within `no_grad` or `autocast`, a graph leaves the mode changed."""
    calls = [(getattr(node.target, "__name__", ""), node.args) for node in module.graph.nodes]
    modes = [args[0] for name, args in calls if name == "_set_grad_enabled"]
    if modes[-1:] == [not torch.is_grad_enabled()] or any("autocast" in name for name, _ in calls):
        raise Error("it changes the mode of gradients or of autocast")


def _export(closed: _Closed, inputs: Sequence[torch.Tensor]) -> bytes:
    if not importlib.util.find_spec("onnxscript"):
        raise Error("PyTorch's exporter needs the package onnxscript")
    shapes = [dict.fromkeys(axes, torch.export.Dim.AUTO) for axes in closed.arguments.open_axes]
    # The exporter warns of much that the program has no part in.
    log = logging.getLogger("torch.onnx")
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                closed,
                tuple(inputs),
                input_names=[f"input{number}" for number in range(len(inputs))],
                dynamic_shapes=(tuple(shapes),) if any(shapes) else None,
                dynamo=True,
                verbose=False,
            )
        return bytes(program.model_proto.SerializeToString())
    except Exception as error:
        cause = textwrap.shorten(str(error.__cause__ or error), 300)
        raise Error(f"it does not export to ONNX: {cause}") from error
    finally:
        log.setLevel(level)


class Exported:
    """Raises an `Error` that says why, if PyTorch had better run the graph."""

    def __init__(
        self,
        module: torch.fx.GraphModule,
        arguments: Arguments,
        values: Sequence[Any],
        options: Options,
    ) -> None:
        _check_tensors(module)
        _check_modes(module)
        # Tensors of the inference mode do not count their changes.
        with torch.inference_mode(False), torch.no_grad():
            closed = _Closed(module, arguments, values)
            closed.training = False
            inputs = [tensor.detach().clone() for tensor in arguments.get_inputs(values)]
            expected = _rehearse(closed, inputs)
            model = _export(closed, inputs)
        self._names = [f"input{number}" for number in range(len(inputs))]
        own: Options = {
            "threads": torch.get_num_threads(),
            "typical_shapes": {
                name: tensor.shape
                for name, tensor, axes in zip(self._names, inputs, arguments.open_axes, strict=True)
                if axes
            },
        }
        self._session = InferenceSession(model, progress=False, **(own | options))
        # The program may count on the order of the axes in memory.
        self._orders = [each.dim_order() if torch.is_tensor(each) else None for each in expected]
        if len(self._session.get_outputs()) != len(expected):
            raise Error("its exported form has other results")

    def run(self, inputs: Sequence[torch.Tensor]) -> tuple[Any, ...]:
        feed = {name: x.numpy(force=True) for name, x in zip(self._names, inputs, strict=True)}
        return tuple(
            array.item() if order is None else _arrange(torch.from_numpy(array), order)
            for array, order in zip(self._session.run(None, feed), self._orders, strict=True)
        )


def _arrange(tensor: torch.Tensor, order: Sequence[int]) -> torch.Tensor:
    if list(order) == sorted(order):
        return tensor
    return torch.empty_permuted(tensor.shape, order, dtype=tensor.dtype).copy_(tensor)

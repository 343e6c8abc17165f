"""Exports what is missing from a folder: python -m frontends.export FOLDER [PATTERN ...].

Each case becomes a folder with model.mlir, input.npy and the framework's own output.npy. Its name
starts with its route: `torch` and `tosa` through torch-mlir, and `jax` through IREE's lowering of
StableHLO. The rest of a classifier's name is the one that it has in the zoo.
"""

import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

import jax
import numpy as np
import torch
from iree.compiler.tools.binaries import find_tool
from numpy.typing import ArrayLike
from torch_mlir import fx

from bench import make_zoo
from frontends import jax_layers, torch_layers

Exported = tuple[str, ArrayLike, ArrayLike]
OUTPUT_TYPES = {"torch": "linalg-on-tensors", "tosa": "tosa"}
TOSA_CLASSIFIERS = ["resnet18", "mobilenet_v2"]


def from_torch(
    route: str, net: torch.nn.Module, x: torch.Tensor, open_axes: tuple[int, ...] = ()
) -> Exported:
    sizes = dict.fromkeys(open_axes, torch.export.Dim.AUTO)
    module = fx.export_and_import(
        net,
        x,
        output_type=OUTPUT_TYPES[route],
        func_name="main",
        dynamic_shapes=(sizes,) if sizes else None,
    )
    return str(module), x.numpy(), net(x).detach().numpy()


def from_layer(route: str, name: str) -> Exported:
    layer = torch_layers.LAYERS[name]
    return from_torch(route, *layer.make(), layer.open_axes)


def from_zoo(route: str, name: str) -> Exported:
    return from_torch(route, make_zoo.make_network(name), torch.randn(make_zoo.ZOO[name][1]))


def from_jax(name: str) -> Exported:
    function = jax.jit(lambda x: jax_layers.LAYERS[name](jax_layers.conv(x, 1)))
    x = 6 * jax_layers.random(2, 12, 10, 3)
    command = [find_tool("iree-opt"), "--iree-stablehlo-input-transformation-pipeline"]
    text = subprocess.check_output(command, input=function.lower(x).as_text(), text=True)
    return text, x, function(x)


def list_cases() -> dict[str, Callable[[], Exported]]:
    cases: dict[str, Callable[[], Exported]] = {}
    for route, export, names in (
        ("torch", from_layer, list(torch_layers.LAYERS)),
        ("tosa", from_layer, torch_layers.TOSA_LAYERS),
        ("torch", from_zoo, make_zoo.CLASSIFIERS),
        ("tosa", from_zoo, TOSA_CLASSIFIERS),
    ):
        cases |= {f"{route}_{name}": partial(export, route, name) for name in names}
    return cases | {f"jax_{name}": partial(from_jax, name) for name in jax_layers.LAYERS}


def save(exported: Exported, folder: Path) -> None:
    text, x, y = exported
    # An interrupted export must not leave half a case under its final name.
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        case = Path(scratch) / "case"
        case.mkdir()
        (case / "model.mlir").write_text(text)
        np.save(case / "input.npy", x)
        np.save(case / "output.npy", y)
        case.rename(folder)


def main(root: Path, patterns: list[str]) -> None:
    warnings.simplefilter("ignore")
    # Larger weights would become arguments.
    jax.config.update("jax_embedded_constants_max_bytes", -1)
    root.mkdir(parents=True, exist_ok=True)
    for name, export in list_cases().items():
        if (root / name).exists() or not any(fnmatch(name, pattern) for pattern in patterns):
            continue
        print("Exporting", name, flush=True)
        save(export(), root / name)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["*"])

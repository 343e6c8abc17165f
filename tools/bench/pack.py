"""Packs compiled networks with their data, for a machine that has a GPU but no compiler.

All that is large is made to compress well. That changes no kernel, as the compiler does not look
for zeros.
"""

import gzip
import json
import math
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from bench.accuracy import find_mismatch
from bench.compiled import explain, run_compiler
from bench.make_quantized import CONVERTERS
from bench.measure import Settings
from bench.packed import sample
from bench.problem import Array, BenchError
from bench.reference import load_problem, make_inputs
from bench.zoo import SETS, network_names

MAIN = "import sys\n\nfrom bench.packed import main\n\nsys.exit(main())\n"
# A prime, whose floats fit the window that gzip finds repeats in.
INPUT_PERIOD = 4099
# The benchmark's own networks are also packed for this batch, as NAME@32.
LARGE_BATCH = 32


def count_bytes(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def thin_out(model: onnx.ModelProto) -> None:
    """Leaves a few elements of each large weight for each channel, with the variance of all."""
    random = np.random.default_rng(0)
    for tensor in model.graph.initializer:
        size, kept = math.prod(tensor.dims), max(2048, 4 * max(tensor.dims[:2], default=0))
        if tensor.data_type == onnx.TensorProto.FLOAT and size > kept:
            factors = np.zeros(size, np.float32)
            factors[random.choice(size, kept, replace=False)] = math.sqrt(size / kept)
            # Adding 0 takes the signs off the zeros, which would not compress.
            weight = onnx.numpy_helper.to_array(tensor) * factors.reshape(tensor.dims) + 0
            tensor.CopyFrom(onnx.numpy_helper.from_array(weight, tensor.name))


def keep_sample(array: Array) -> Array:
    kept = np.zeros(array.shape, array.dtype)
    sample(kept)[:] = sample(array)
    return kept


def list_convolutions(model: onnx.ModelProto) -> dict[str, dict[str, Any]]:
    """By their nodes' names, for PyTorch to repeat."""
    graph = onnx.shape_inference.infer_shapes(model).graph
    shapes = {tensor.name: list(tensor.dims) for tensor in graph.initializer}
    for value in (*graph.input, *graph.value_info):
        shapes[value.name] = [dim.dim_value for dim in value.type.tensor_type.shape.dim]
    layers = {}
    for node in graph.node:
        operands = [shapes.get(name) or [0] for name in node.input[:2]]
        given = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
        is_known = all(map(all, operands)) and given.pop("auto_pad", b"NOTSET") == b"NOTSET"
        if node.op_type in ("Conv", "ConvTranspose") and is_known:
            layers[node.name or node.output[0]] = {"op": node.op_type, "shapes": operands, **given}
    return layers


def set_batch(path: Path, batch: int) -> None:
    model = onnx.load(path)
    del model.graph.value_info[:]
    for value in model.graph.output:
        value.type.tensor_type.ClearField("shape")
    for value in model.graph.input:
        value.type.tensor_type.shape.dim[0].dim_value = batch
    onnx.save(model, path)


def repeat(tensors: dict[str, Array], batch: int) -> dict[str, Array]:
    return {name: np.concatenate([array] * batch) for name, array in tensors.items()}


def check_samples_are_apart(path: Path, inputs: dict[str, Array]) -> None:
    """Only then are the results for a batch of equal samples those of one, repeated."""
    wanted = repeat(load_problem(path, {}, inputs).expected, 2)
    set_batch(path, 2)
    for name, result in load_problem(path, {}, repeat(inputs, 2)).expected.items():
        if find_mismatch(result, wanted[name]):
            raise BenchError("its batch cannot be changed")


def pack_network(given: Path, folder: Path, settings: Settings, batch: int) -> None:
    """A network with fewer bits is made anew from its thinned source, and judged by that."""
    stem, _, kind = given.stem.rpartition("_")
    has_source = stem and kind in CONVERTERS and given.with_stem(stem).exists()
    source = given.with_stem(stem) if has_source else given
    model, flags, shapes = onnx.load(source), settings.all_flags(), settings.input_shapes
    thin_out(model)
    with tempfile.TemporaryDirectory() as scratch:
        thin, library = Path(scratch, "thin.onnx"), Path(scratch, "model.so")
        onnx.save(model, path := thin)
        inputs = {
            name: np.resize(array.ravel()[:INPUT_PERIOD], array.shape)
            for name, array in make_inputs(thin, shapes).items()
        }
        results = {"expected": load_problem(thin, shapes, inputs).expected}
        if has_source:
            CONVERTERS[kind](thin, path := thin.with_stem("converted"))
            converted = load_problem(path, shapes, inputs).expected
            results = {"source": results["expected"], "expected": converted}
        if batch > 1:
            check_samples_are_apart(thin, inputs)
            for each in {thin, path}:
                set_batch(each, batch)
            inputs = repeat(inputs, batch)
            results = {role: repeat(tensors, batch) for role, tensors in results.items()}
        run_compiler(settings.compiler, "compile", path, "-o", library, *flags)
        plan = explain(settings.compiler, path, flags)
        layers = list_convolutions(onnx.load(thin))
        folder.mkdir(parents=True)
        (folder / "model.so.gz").write_bytes(gzip.compress(library.read_bytes(), 6))
    np.savez_compressed(folder / "inputs.npz", *inputs.values())
    for role, tensors in results.items():
        np.savez_compressed(folder / f"{role}.npz", *map(keep_sample, tensors.values()))
    own = {"target": plan["target"], "calls": plan["calls"], "layers": layers}
    (folder / "plan.json").write_text(json.dumps(own | {"source": source.stem}))


def list_batches(paths: Iterable[Path]) -> Iterator[tuple[Path, str, int]]:
    """Each network with the name of its folder. Those at the large batch come last."""
    larger = []
    for path in paths:
        name = path.parent.name if path.stem == "model" else path.stem
        yield path, name, 1
        if name in network_names(*SETS):
            larger.append((path, f"{name}@{LARGE_BATCH}", LARGE_BATCH))
    yield from larger


def pack(paths: Iterable[Path], folder: Path, settings: Settings, limit: float) -> None:
    """Leaves out each network that would take the folder past `limit` bytes."""
    if folder.exists() and any(folder.iterdir()):
        raise BenchError(f"{folder} is not empty")
    ignored = shutil.ignore_patterns("__pycache__")
    for package in ("bench", "devtool"):
        shutil.copytree(Path(__file__).parents[1] / package, folder / package, ignore=ignored)
    (folder / "__main__.py").write_text(MAIN)
    for path, name, batch in list_batches(paths):
        own = folder / "networks" / name
        try:
            pack_network(path, own, settings, batch)
        except BenchError as error:
            print(f"Left out {own.name}: {error}", file=sys.stderr)
        if count_bytes(folder) > limit:
            shutil.rmtree(own, ignore_errors=True)
            print(f"Left out {own.name}, which does not fit", file=sys.stderr)

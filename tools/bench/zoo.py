"""Finds the benchmark's networks in the cache, and exports those that are missing."""

import ast
import tempfile
from collections.abc import Sequence
from pathlib import Path

from devtool.install import ensure_torch, pip_install
from devtool.process import CACHE, run

FOLDER = CACHE / "zoo"
# For each set of networks, the module that exports it. Its table there has the set's name.
EXPORTED = {
    "zoo": "make_zoo",
    **dict.fromkeys(["hybrid", "others", "branches", "open"], "make_deployed"),
    **dict.fromkeys(["served", "trained"], "make_served"),
}
# The sets with fewer bits. All but the products are made from those.
CONVERTED = {
    "quantized": [
        f"{name}_int8" for name in ("resnet50", "resnext50", "mobilenet_v2", "unet", "grouped_conv")
    ],
    "bits": ["trained_resnet50_int8", "trained_resnet50_full8"],
    "half": ["resnet50_f16"],
    "products": [f"rows_{rows}_int4" for rows in (1, 8, 256)],
}
SETS = [*EXPORTED, *CONVERTED]


def network_names(*sets: str) -> list[str]:
    """The keys of the sets' tables, or of the zoo's. Importing them would need PyTorch."""
    names = []
    for name in sets or ["zoo"]:
        if name in CONVERTED:
            names += CONVERTED[name]
            continue
        for node in ast.parse(Path(__file__).with_name(f"{EXPORTED[name]}.py").read_text()).body:
            if isinstance(node, ast.AnnAssign) and ast.unparse(node.target) == name.upper():
                table = next(part for part in ast.walk(node) if isinstance(part, ast.Dict))
                names += [ast.literal_eval(key) for key in table.keys if key]
    return names


def path_of(name: str) -> Path:
    return FOLDER / f"{name}.onnx"


def export_missing(names: Sequence[str]) -> None:
    for name in sorted(set(names) & set(network_names(*CONVERTED))):
        if not path_of(name).exists():
            convert(name)
    for title, module in EXPORTED.items():
        own = network_names(title)
        if missing := [name for name in names if name in own and not path_of(name).exists()]:
            export(module, missing)


def convert(name: str) -> None:
    from bench.make_quantized import CONVERTERS, make_four_bit_product

    source, _, kind = name.rpartition("_")
    export_missing([source])
    print("Converting", name)
    FOLDER.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
        path = Path(scratch, path_of(name).name)
        if kind == "int4":
            make_four_bit_product(int(source.removeprefix("rows_")), path)
        else:
            CONVERTERS[kind](path_of(source), path)
        path.replace(path_of(name))


def export(module: str, names: Sequence[str]) -> None:
    python = ensure_torch()
    if module != EXPORTED["zoo"]:
        # With its dependencies, timm would bring a second PyTorch.
        pip_install(python, "--no-deps", "timm")
    if module == EXPORTED["served"]:
        pip_install(python, "transformers==4.48.3")
    print("Exporting", *names)
    FOLDER.mkdir(parents=True, exist_ok=True)
    # An interrupted export must not leave half a file under its final name.
    with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
        command: list[str | Path] = [python, "-m", f"bench.{module}", scratch, *names]
        run("env", f"PYTHONPATH={Path(__file__).parents[1]}", *command, capture=True)
        for file in Path(scratch).iterdir():
            file.replace(FOLDER / file.name)

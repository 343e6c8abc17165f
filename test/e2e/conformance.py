"""ONNX's conformance tests, from Debian's libonnx-testdata, for the ops that we import."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import onnx
from onnx import TensorProto

from running import find_tensors
from support import ROOT

DATA = Path("/usr/share/libonnx-testdata/data")
SUITES = ("node", "pytorch-converted", "pytorch-operator", "simple")
DOC = ROOT / "docs" / "onnx.md"

# Inputs from this position on say how an op works, and must follow from constants.
FIRST_CONSTANT_INPUT = {
    "ConstantOfShape": 0,
    "If": 0,
    "Range": 0,
    "SequenceAt": 1,
    "SequenceInsert": 2,
    **dict.fromkeys(("Dropout", "Expand", "Pad", "ReduceSum", "Reshape", "Resize", "Slice"), 1),
    **dict.fromkeys(("Split", "Squeeze", "Tile", "Unsqueeze", "Upsample"), 1),
}
CONSTANT_INDICES = ("GatherND", "ScatterND")
TYPES = {TensorProto.FLOAT, TensorProto.INT32, TensorProto.INT64, TensorProto.BOOL}


def read_doc_table(heading: str) -> list[list[str]]:
    """The cells of the table in a section of the documentation, without its header."""
    section = DOC.read_text().partition(f"# {heading}\n")[2].partition("\n#")[0]
    rows = [line.strip("|").split("|") for line in section.splitlines() if line.startswith("|")]
    return [[cell.strip() for cell in row] for row in rows[2:]]


def documented_ops() -> set[str]:
    return {op for row in read_doc_table("Ops") for op in row[1].split()}


def documented_refusals() -> dict[str, str]:
    """For each test that is refused, part of the message."""
    return {
        name: message.strip("`")
        for names, message in read_doc_table("Conformance")
        for name in re.findall(r"`(\w+)`", names)
    }


@dataclass(frozen=True)
class Case:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name.removeprefix("test_")

    def save_with_constant_operands(self, path: Path) -> list[Path]:
        """Writes the model with its shape operands as weights, and returns the other inputs."""
        model = onnx.load(self.folder / "model.onnx")
        graph = model.graph
        constant = set()
        for node in reversed(graph.node):
            if node.op_type not in ("Shape", "Size") and constant.intersection(node.output):
                constant.update(node.input)
            constant.update(node.input[FIRST_CONSTANT_INPUT.get(node.op_type, len(node.input)) :])
            if node.op_type in CONSTANT_INDICES:
                constant.add(node.input[1])
            if node.op_type == "Loop":
                constant.update(node.input[:2])

        weights = {weight.name for weight in graph.initializer}
        names = [value.name for value in graph.input if value.name not in weights]
        files = dict(zip(names, find_tensors(self.folder, "input"), strict=True))
        for name in sorted(constant & files.keys()):
            graph.initializer.append(onnx.load_tensor(files.pop(name)))
            graph.initializer[-1].name = name
        onnx.save(model, path)
        return list(files.values())


def find_cases() -> Iterator[Case]:
    """The tests that use only documented ops, on float32 with indices and conditions."""
    ops = documented_ops()
    for suite in SUITES:
        for folder in sorted((DATA / suite).iterdir()):
            graph = onnx.load(folder / "model.onnx").graph
            types = {value.type.tensor_type.elem_type for value in (*graph.input, *graph.output)}
            if types <= TYPES and all(node.op_type in ops for node in graph.node):
                yield Case(folder)

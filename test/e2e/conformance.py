"""ONNX's conformance tests, for the ops that we import.

The tests of single nodes come from the `onnx` package. Those of whole models, which have the early
opsets, come from Debian's libonnx-testdata.
"""

import copy
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto
from onnx.backend.test.case.node import collect_testcases

from running import Array, find_tensors
from support import ROOT, read_tensor

DATA = Path("/usr/share/libonnx-testdata/data")
SUITES = ("pytorch-converted", "pytorch-operator", "simple")
DOC = ROOT / "docs" / "onnx.md"

# Inputs from this position on say how an op works, and must follow from constants.
FIRST_CONSTANT_INPUT = {
    "ConstantOfShape": 0,
    "If": 0,
    "Range": 0,
    "SequenceAt": 1,
    "SequenceInsert": 2,
    **dict.fromkeys(("Dropout", "Expand", "Pad", "Reshape", "Resize", "Slice"), 1),
    **dict.fromkeys(("Split", "Squeeze", "Tile", "Unsqueeze", "Upsample"), 1),
    **dict.fromkeys(("CumSum", "TopK"), 1),
}
CONSTANT_INDICES = ("GatherND",)
# ONNX Runtime fails these as we would, and is the reference for them. One has its results to four
# digits, and the other counts the overhang of ceil_mode as padding.
DISPUTED = (
    "averagepool_2d_ceil_last_window_starts_on_pad",
    "averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True",
)
TYPES = {TensorProto.FLOAT, TensorProto.INT32, TensorProto.INT64, TensorProto.BOOL}
TYPES |= {TensorProto.FLOAT16, TensorProto.INT8, TensorProto.UINT8}
# Only the interpreter computes in these.
WIDE_TYPES = {TensorProto.DOUBLE}


def read_doc_table(heading: str) -> list[list[str]]:
    """The cells of the table in a section of the documentation, without its header."""
    section = DOC.read_text().partition(f"# {heading}\n")[2].partition("\n#")[0]
    rows = [line.strip("|").split("|") for line in section.splitlines() if line.startswith("|")]
    return [[cell.strip() for cell in row] for row in rows[2:]]


def documented_ops(heading: str = "Ops") -> set[str]:
    return {op for row in read_doc_table(heading) for op in row[1].split()}


def documented_refusals() -> dict[str, str]:
    """For each test that is refused, part of the message."""
    return {
        name: message.strip("`")
        for names, message in read_doc_table("Conformance")
        for name in re.findall(r"`(\w+)`", names)
    }


def find_constant_operands(graph: onnx.GraphProto) -> set[str]:
    constant = set()
    for node in reversed(graph.node):
        if node.op_type not in ("Shape", "Size") and constant.intersection(node.output):
            constant.update(node.input)
        first = 1 if node.op_type.startswith("Reduce") else len(node.input)
        constant.update(node.input[FIRST_CONSTANT_INPUT.get(node.op_type, first) :])
        if node.op_type in CONSTANT_INDICES:
            constant.add(node.input[1])
        if node.op_type == "Loop":
            constant.update(node.input[:2])
    return constant


@dataclass(frozen=True)
class Case:
    name: str
    model: onnx.ModelProto
    inputs: list[Array]
    outputs: list[Array]

    def save_with_constant_operands(self, path: Path) -> list[Array]:
        """Writes the model with its shape operands as weights, and returns the other inputs."""
        model = copy.deepcopy(self.model)
        graph = model.graph
        weights = {weight.name for weight in graph.initializer}
        names = [value.name for value in graph.input if value.name not in weights]
        inputs = dict(zip(names, self.inputs, strict=True))
        for name in sorted(find_constant_operands(graph) & inputs.keys()):
            graph.initializer.append(onnx.numpy_helper.from_array(inputs.pop(name), name))
        onnx.save(model, path)
        return list(inputs.values())


def find_types(graph: onnx.GraphProto) -> set[int]:
    return {value.type.tensor_type.elem_type for value in (*graph.input, *graph.output)}


def is_covered(graph: onnx.GraphProto, ops: set[str]) -> bool:
    return find_types(graph) <= TYPES | WIDE_TYPES and all(
        node.op_type in ops for node in graph.node
    )


def to_array(tensor: object) -> Array:
    is_proto = isinstance(tensor, TensorProto)
    return onnx.numpy_helper.to_array(tensor) if is_proto else np.asarray(tensor)


def find_cases() -> Iterator[Case]:
    ops = documented_ops()
    with warnings.catch_warnings(action="ignore"):
        nodes = collect_testcases()
    for case in nodes:
        # An expanded test is another's op, written in terms of simpler ones.
        if "_expanded" not in case.name and is_covered(case.model.graph, ops):
            tensors = ([*map(to_array, part)] for part in case.data_sets[0])
            yield Case(case.name.removeprefix("test_"), case.model, *tensors)
    for suite in SUITES:
        for folder in sorted((DATA / suite).iterdir()):
            model = onnx.load(folder / "model.onnx")
            if is_covered(model.graph, ops):
                paths = (find_tensors(folder, role) for role in ("input", "output"))
                tensors = ([*map(read_tensor, part)] for part in paths)
                yield Case(folder.name.removeprefix("test_"), model, *tensors)

"""Times import and the graph passes on a small and a ten times larger graph."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

CHANNELS = 8
OPS_IN_BLOCK = 10


def make_model(ops: int) -> onnx.ModelProto:
    """A chain of residual blocks, each with parallel branches and a batch norm."""
    random = np.random.default_rng(0)
    nodes: list[onnx.NodeProto] = []
    weights: list[TensorProto] = []

    def weight(*shape: int) -> str:
        values = random.uniform(0.1, 1, shape).astype(np.float32)
        weights.append(numpy_helper.from_array(values, f"w{len(weights)}"))
        return weights[-1].name

    def node(op: str, *inputs: str, pads: int = 0, axis: int | None = None) -> str:
        name = f"v{len(nodes)}"
        nodes.append(
            helper.make_node(op, inputs, [name], pads=[pads] * 4 if pads else None, axis=axis)
        )
        return name

    value = "input"
    for _ in range(ops // OPS_IN_BLOCK):
        branches = [node("Conv", value, weight(CHANNELS, CHANNELS, 1, 1)) for _ in range(3)]
        joined = node("Relu", node("Concat", *branches, axis=1))
        conv = node("Conv", joined, weight(CHANNELS, 3 * CHANNELS, 3, 3), pads=1)
        norm = node("BatchNormalization", conv, *(weight(CHANNELS) for _ in range(4)))
        value = node("Tanh", node("Relu", node("Add", norm, value)))
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, CHANNELS, 8, 8])]
        for name in ("input", value)
    ]
    graph = helper.make_graph(nodes, "chain", ends[0], ends[1], weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])


def measure(programs: Path, ops: int, folder: Path) -> float:
    """The least wall time of three runs."""
    model, imported, result = (folder / name for name in ("a.onnx", "b.mlirbc", "c.mlirbc"))
    onnx.save(make_model(ops), model)
    commands: list[list[Path | str]] = [
        [programs / "relayout", "import", model, "-o", imported],
        [programs / "relayout-opt", "--nn-optimize", "--emit-bytecode", imported, "-o", result],
    ]
    times = []
    for _ in range(3):
        start = time.perf_counter()
        for command in commands:
            subprocess.run(command, check=True)
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    programs = Path(sys.argv[1] if len(sys.argv) > 1 else "build/bin")
    with tempfile.TemporaryDirectory() as folder:
        small, large = (measure(programs, ops, Path(folder)) for ops in (2_000, 20_000))
    print(f"2,000 ops: {small:.2f} s; 20,000 ops: {large:.2f} s; ratio {large / small:.1f}")


if __name__ == "__main__":
    main()

"""What is very deep is refused by name, and what is very large works."""

import os
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper

from bench.compiled import Compiled, Library
from bench.reference import load_problem
from graphs import make_model, save
from running import check_model
from support import Program


@pytest.mark.parametrize(
    "text",
    [
        "module {" * 50_000 + "}" * 50_000,
        "module attributes {a.b = " + "[" * 50_000 + "]" * 50_000 + "} {}",
        "func.func private @f(" + "tuple<" * 50_000 + ">" * 50_000 + ")",
    ],
    ids=["regions", "arrays", "types"],
)
def test_deep_text(relayout: Program, relayout_opt: Program, tmp_path: Path, text: str) -> None:
    path = tmp_path / "deep.mlir"
    path.write_text(text)
    message = "line 1 nests past the limit of 500 levels"
    assert message in relayout("import", path, status=1).stderr
    assert message in relayout_opt(path, status=1).stderr


def save_nested_ifs(depth: int, folder: Path) -> Path:
    """Builds from the outside in, as protobuf copies no message that is this deep."""
    model = make_model("float[2] x", "", f"y{depth}", yes=True)
    graph = model.graph
    for level in reversed(range(depth)):
        node = graph.node.add(op_type="If", input=["yes"], output=[f"y{level + 1}"])
        for name in ("else_branch", "then_branch"):
            graph = node.attribute.add(name=name, type=onnx.AttributeProto.GRAPH).g
            graph.output.add(name=f"y{level}" if name == "then_branch" else "x")
    graph.node.add().CopyFrom(helper.make_node("Neg", ["x"], ["y0"]))
    return save(model, folder)


def test_deep_branches(relayout: Program, tmp_path: Path) -> None:
    x = np.array([1, -2], np.float32)
    check_model(relayout, "interpreter", save_nested_ifs(40, tmp_path), [x], [-x], tmp_path)
    error = relayout("import", save_nested_ifs(150, tmp_path), status=1).stderr
    assert "branches and loops nest past the limit of 100 levels" in error


@pytest.mark.skipif("RELAYOUT_LARGE" not in os.environ, reason="needs gigabytes of memory")
@pytest.mark.parametrize("count", [5, 9])
def test_gigabytes_of_weights(relayout: Program, tmp_path: Path, count: int) -> None:
    rows, columns = 2**15, 2**12
    body = " ".join(f"y{i} = Gather(w{i}, x)" for i in range(count))
    model = make_model("int64[2] x", body, ", ".join(f"y{i}" for i in range(count)))
    x, expected = np.array([0, rows - 1]), []
    for i in range(count):
        table = np.memmap(tmp_path / f"w{i}", np.float32, "w+", shape=(rows, columns))
        table[x] = np.random.default_rng(i).normal(size=(2, columns))
        table.flush()
        expected.append(np.array(table[x]))
        weight = model.graph.initializer.add(name=f"w{i}", data_type=1, dims=table.shape)
        weight.data_location = onnx.TensorProto.EXTERNAL
        weight.external_data.add(key="location", value=f"w{i}")
    check_model(relayout, "host", save(model, tmp_path), [x], expected, tmp_path)


@pytest.mark.parametrize(
    "linker", ["cc", "clang-22 -fuse-ld=lld", "clang-22 -fuse-ld=lld -Wl,-zlrodata-after-bss"]
)
def test_weights_reach_the_library(
    relayout: Program, tmp_path: Path, monkeypatch: pytest.MonkeyPatch, linker: str
) -> None:
    """They are appended after linking if the linker puts them last, which LLD must be told."""
    monkeypatch.setenv("CC", linker)
    model = save(make_model("float[2,300] x", "y = MatMul(x, w)", w=(300, 100)), tmp_path)
    library = tmp_path / "model.so"
    relayout("compile", model, "-o", library)
    subprocess.run(["strip", library, "-o", tmp_path / "stripped.so"], check=True)
    for path in (library, tmp_path / "stripped.so"):
        Compiled(load_problem(model, {}), 1, Library(path, 0)).check()


def compile_within(relayout: Program, model: Path, mebibytes: int) -> subprocess.CompletedProcess:
    """The limit is on what the compiler allocates, and leaves out its libraries."""
    command = [relayout.path, "compile", model, "-o", model.with_suffix(".so")]
    limit = ["prlimit", f"--data={mebibytes << 20}"]
    return subprocess.run(
        [*limit, *command, "--mlir-disable-threading"], capture_output=True, text=True
    )


def test_memory(relayout: Program, tmp_path: Path) -> None:
    """128 MiB of weights are held twice at most, and too little memory is an error."""
    weights = np.ones((4096, 8192), np.float32)
    model = save(make_model("float[1,8192] x", "y = Gemm<transB=1>(x, w)", w=weights), tmp_path)
    done = compile_within(relayout, model, 220)
    assert done.returncode == 1
    assert done.stderr.startswith("relayout: error: out of memory")
    assert list(tmp_path.iterdir()) == [model]
    done = compile_within(relayout, model, 340)
    assert done.returncode == 0, done.stderr

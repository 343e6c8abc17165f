"""Compiled models, called from C through their headers."""

import ctypes
import json
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper

from calling import PROGRAMS, build_program, check_call, compile_model
from graphs import check_against_reference, make_model, run_reference, save
from host import instruction_sets
from support import Program

on_each_form = pytest.mark.parametrize("emit", ["shared", "object"])


def make_resnet(batch: int | str) -> onnx.ModelProto:
    """A stem, a block with a projection, one without, and a classifier, all of odd sizes."""
    random = np.random.default_rng(0)
    nodes, weights = [], []

    def weight(array: np.ndarray) -> str:
        weights.append(onnx.numpy_helper.from_array(array.astype(np.float32), f"w{len(weights)}"))
        return weights[-1].name

    def node(op: str, *inputs: str, **attributes: object) -> str:
        nodes.append(helper.make_node(op, inputs, [f"v{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def conv(x: str, inputs: int, outputs: int, size: int, stride: int = 1) -> str:
        kernel = random.normal(size=(outputs, inputs, size, size)) / (size * inputs**0.5)
        x = node("Conv", x, weight(kernel), strides=[stride] * 2, pads=[size // 2] * 4)
        parameters = [weight(random.uniform(low, 1, outputs)) for low in (0.5, -1, -1, 0.5)]
        return node("BatchNormalization", x, *parameters)

    def block(x: str, inputs: int, outputs: int, stride: int) -> str:
        y = conv(node("Relu", conv(x, inputs, outputs, 3, stride)), outputs, outputs, 3)
        skip = x if inputs == outputs else conv(x, inputs, outputs, 1, stride)
        return node("Relu", node("Add", y, skip))

    x = node("Relu", conv("image", 3, 16, 7, 2))
    x = node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    x = node("Flatten", node("GlobalAveragePool", block(block(x, 16, 20, 2), 20, 20, 1)))
    y = node("Gemm", x, weight(random.normal(size=(11, 20))), weight(np.arange(11)), transB=1)
    image = helper.make_tensor_value_info("image", onnx.TensorProto.FLOAT, [batch, 3, 37, 45])
    scores = helper.make_tensor_value_info(y, onnx.TensorProto.FLOAT, [batch, 11])
    graph = helper.make_graph(nodes, "resnet", [image], [scores], weights)
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 20)])


@pytest.fixture(scope="module")
def library(relayout: Program, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("library")
    compile_model(relayout, save(make_resnet(1), folder), folder)
    return folder / "model.so"


@pytest.fixture(scope="module")
def contract(library: Path) -> Program:
    return build_program(PROGRAMS / "contract.c", library.parent, library, "-pthread")


@on_each_form
def test_resnet(relayout: Program, tmp_path: Path, emit: str) -> None:
    model = save(make_resnet(1), tmp_path)
    code = compile_model(relayout, model, tmp_path, emit)
    caller = build_program(PROGRAMS / "caller.c", tmp_path, *code)
    inputs, (expected,) = run_reference(model)
    for threads in (1, 3):
        check_call(caller, inputs, expected, threads)


EDGES = {
    "padded": ("y = Conv<pads=[1,1,1,1]>(x, w)", {"w": (5, 3, 3, 3)}),
    "strided": ("y = Conv<strides=[2,2]>(x, w)", {"w": (1, 3, 1, 1)}),
    "depthwise": ("y = Conv<group=3, pads=[1,1,1,1]>(x, w)", {"w": (3, 1, 3, 3)}),
    "transposed": ("y = ConvTranspose<strides=[2,2]>(x, w)", {"w": (3, 3, 3, 3)}),
    "pooled": ("y = MaxPool<kernel_shape=[2,2], strides=[2,2], ceil_mode=1>(x)", {}),
    "reordered": ("y = Transpose<perm=[0,2,3,1]>(x)", {}),
    "normalized": ("y = Softmax<axis=1>(x)", {}),
}


@pytest.mark.parametrize("name", EDGES)
def test_kernels_stay_within_the_callers_tensors(
    relayout: Program, tmp_path: Path, name: str
) -> None:
    body, weights = EDGES[name]
    model = save(make_model("float[1,3,7,13] x", body, **weights), tmp_path)
    code = compile_model(relayout, model, tmp_path)
    inputs, (expected,) = run_reference(model)
    check_call(build_program(PROGRAMS / "caller.c", tmp_path, *code), inputs, expected)


def test_overhanging_tiles_stay_within_the_callers_tensors(
    relayout: Program, relayout_opt: Program, tmp_path: Path
) -> None:
    graph = make_model("float[1,8,7,13] x", "y = Conv<pads=[1,1,1,1]>(x, w)", w=(8, 8, 3, 3))
    model, tiled = save(graph, tmp_path), tmp_path / "tiled.mlir"
    relayout("import", model, "-o", tiled)
    tiled.write_text(relayout_opt(tiled, "--nn-use-winograd=points=6").stdout)
    assert "nn.winograd_output" in tiled.read_text()
    code = compile_model(relayout, tiled, tmp_path)
    inputs, (expected,) = run_reference(model)
    check_call(build_program(PROGRAMS / "caller.c", tmp_path, *code), inputs, expected, threads=2)


@pytest.mark.parametrize("promise", ["errors", "overlap", "mode"])
def test_contract(contract: Program, promise: str) -> None:
    contract(promise)


def test_needs_only_the_c_library(library: Path) -> None:
    lines = Program(Path(shutil.which("ldd")))(library).stdout.splitlines()
    needed = {Path(line.split()[0]).name.partition(".so")[0] for line in lines}
    system = {"linux-vdso", "ld-linux-x86-64", "libc", "libm", "libdl", "libpthread"}
    assert "libc" in needed and needed <= system


def test_link_line_with_openmp(relayout: Program, tmp_path: Path) -> None:
    model = save(make_resnet(1), tmp_path)
    code = compile_model(relayout, model, tmp_path, "object")[0]
    caller = build_program(PROGRAMS / "caller.c", tmp_path, code, "-l:libgomp.so.1", "-lm")
    inputs, (expected,) = run_reference(model)
    check_call(caller, inputs, expected, threads=2)


@on_each_form
def test_two_models_in_one_program(relayout: Program, tmp_path: Path, emit: str) -> None:
    code = []
    for name, op, weights in (("first", "Add", [1.0, 0, 2, 0]), ("second", "Mul", [2.0, 3, 4, 5])):
        model = save(make_model("float[4] x", f"y = {op}(x, w)", w=weights), tmp_path)
        code += compile_model(relayout, model, tmp_path, emit, name)
    assert build_program(PROGRAMS / "two_models.c", tmp_path, *code)().stdout == "4 6 20 20"


def test_create_checks_the_instruction_set(relayout: Program, tmp_path: Path) -> None:
    model = save(make_model("float[4] x", "y = Relu(x)"), tmp_path)
    relayout("compile", model, "-o", tmp_path / "model.so", "--target=x86-avx512")
    expected = "MODEL_OK" if "avx512" in instruction_sets() else "MODEL_ERROR_UNSUPPORTED_CPU"
    source = tmp_path / "create.c"
    source.write_text(
        '#include "model.h"\n'
        f"int main(void) {{ model *m; return model_create(1, &m) != {expected}; }}"
    )
    build_program(source, tmp_path, tmp_path / "model.so")()


def test_names_stay_text(relayout: Program, tmp_path: Path) -> None:
    name = 'a*/ "b" \\\n#error ??/ %s {0} é\t1\\'
    model = make_model("float[4] x", "y = Relu(x)")
    model.graph.input[0].name = model.graph.node[0].input[0] = name
    compile_model(relayout, save(model, tmp_path), tmp_path)
    source = tmp_path / "name.c"
    source.write_text(
        '#include "model.h"\n#include <stdio.h>\n'
        "int main(void) { fputs(MODEL_INPUT_0_NAME, stdout); }"
    )
    assert build_program(source, tmp_path, "-std=c99", "-pedantic")().stdout == name


def test_one_library_takes_any_batch(relayout: Program, tmp_path: Path) -> None:
    model = save(make_resnet("N"), tmp_path)
    code = compile_model(relayout, model, tmp_path)
    assert "MODEL_INPUT_0_SHAPE {-1, 3, 37, 45}" in (tmp_path / "model.h").read_text()
    caller = build_program(PROGRAMS / "caller.c", tmp_path, "-DBATCHED", *code)
    for batch, threads in ((1, 1), (3, 2), (8, 1)):
        inputs, (expected,) = run_reference(model, batch)
        check_call(caller, inputs, expected, threads, batch)


def test_run_takes_the_batch_from_its_input(relayout: Program, tmp_path: Path) -> None:
    check_against_reference(relayout, "host", save(make_resnet("N"), tmp_path), tmp_path, batch=3)


@pytest.mark.parametrize(
    "body",
    [
        "y = Softmax<axis=0>(x)",
        "m = ReduceMean(x, first) y = Sub(x, m)",
    ],
)
def test_ops_that_mix_samples(relayout: Program, tmp_path: Path, body: str) -> None:
    model = save(make_model("float[N,4] x", body, first=[0]), tmp_path)
    compile_model(relayout, model, tmp_path)
    assert "model_run_batch" not in (tmp_path / "model.h").read_text()
    for target in ("host", "opencl"):
        check_against_reference(relayout, target, model, tmp_path, 3, "--keep-open")


@pytest.mark.parametrize("target", ["host", "x86", "cuda"])
def test_describes_itself(relayout: Program, tmp_path: Path, target: str) -> None:
    model = make_model("float[N,3,H,8] x, int64[2] k", "y = Relu(x) z = Neg(k)", "y, z")
    name = model.graph.input[1].name = model.graph.node[1].input[0] = 'k "é" \\'
    (library,) = compile_model(relayout, save(model, tmp_path), tmp_path, target=target)
    describe = ctypes.CDLL(library).model_describe
    describe.restype = ctypes.c_char_p
    description = json.loads(describe())
    image, integers = description["inputs"]
    assert image == {
        "name": "x",
        "type": "float32",
        "shape": [-1, 3, -1, 8],
        "axes": ["N", None, "H", None],
    }
    assert (integers["name"], integers["type"], integers["shape"]) == (name, "int64", [2])
    assert description["outputs"][0] == image | {"name": "y"}

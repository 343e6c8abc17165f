"""Code for AArch64, under QEMU. RELAYOUT_ARM_PERIOD=N runs one of each N cases and graphs."""

import math
import os
import re

import numpy as np
import onnx.reference
import pytest
from onnxruntime import quantization

from bench.accuracy import find_drift
from bench.inner_loops import Loop, find_inner_loops, split_functions
from bench.make_quantized import Samples
from bench.shapes import OPEN_AXES
from bench.zoo import network_names
from emulation import (
    ARM_TARGETS,
    PROGRAMS,
    build_loader,
    cross_compile,
    emulate,
    run_library,
)
from graphs import make_model, open_reference, run_reference, save
from random_onnx import generate
from running import find_tensors
from support import CASES, assert_right, read_tensor
from test_quantized import make_network
from test_random_onnx import COUNT, FIRST, check_with_open_sizes
from test_zoo import ZOO, find

PERIOD = int(os.environ.get("RELAYOUT_ARM_PERIOD", "8"))
on_each_target = pytest.mark.parametrize("target", ARM_TARGETS)
needs_zoo = pytest.mark.skipif(not ZOO, reason="RELAYOUT_ZOO is not set")


def build(relayout, model, target, folder, *flags):
    relayout("compile", model, f"--target={target}", "-o", folder / "model.so", *flags)
    return folder / "model.so"


def check(library, target, inputs, expected):
    results = run_library(library, target, inputs, expected)
    for result, reference in zip(results, expected, strict=True):
        assert_right(result, reference)


def write_assembly(relayout, model, target, folder):
    relayout("compile", model, f"--target={target}", "--emit=asm", "-o", folder / "model.s")
    return (folder / "model.s").read_text()


@pytest.mark.parametrize("name", sorted(path.name for path in CASES.iterdir())[::PERIOD])
def test_case(relayout, tmp_path, name):
    inputs, expected = (
        [read_tensor(path) for path in find_tensors(CASES / name, role)]
        for role in ("input", "output")
    )
    library = build(relayout, CASES / name / "model.onnx", "aarch64", tmp_path)
    check(library, "aarch64", inputs, expected)


@pytest.mark.parametrize("seed", range(FIRST, FIRST + COUNT, PERIOD))
def test_random_graph(relayout, tmp_path, seed):
    model, inputs, expected = generate(seed)
    target, flags = ARM_TARGETS[seed % 3], [f"--group-tiles={seed % 5 * (seed % 7 < 3)}"]
    library = build(relayout, save(model, tmp_path), target, tmp_path, *flags)
    check(library, target, inputs, expected)


@pytest.mark.parametrize("seed", range(FIRST, FIRST + COUNT, 2 * PERIOD))
def test_random_graph_with_open_sizes(relayout, tmp_path, seed):
    target = ARM_TARGETS[(seed + 1) % 3]

    def check_file(path, inputs, expected):
        check(build(relayout, path, target, tmp_path), target, inputs, expected)

    check_with_open_sizes(relayout, tmp_path, seed, check_file)


def random_bytes(*shape):
    """Most are at an end of their range."""
    return np.random.default_rng(0).choice([-128, -128, -3, 5, 127, 127], shape).astype(np.int8)


BYTE_PRODUCTS = {
    "padded": ("uint8[1,32,9,11] x", "y = ConvInteger<pads=[1,1,1,1]>(x, w)", (24, 32, 3, 3)),
    "strided": ("uint8[2,16,9,14] x", "y = ConvInteger<strides=[2,2]>(x, w)", (20, 16, 1, 1)),
    "grouped": ("uint8[1,32,5,7] x", "y = ConvInteger<group=2>(x, w)", (32, 16, 1, 3)),
    "colours": ("uint8[1,3,12,12] x", "y = ConvInteger<pads=[1,1,1,1]>(x, w)", (16, 3, 3, 3)),
    "matrix": ("uint8[13,64] x", "y = MatMulInteger(x, w)", (64, 37)),
    "row": ("uint8[1,72] x", "y = MatMulInteger(x, w)", (72, 40)),
    "open": ("uint8[1,N,48] x", "y = MatMulInteger(x, w)", (48, 24)),
    "unknown": ("uint8[6,32] x", "v = Cast<to=3>(x) t = Transpose(v) y = MatMulInteger(x, t)", ()),
}


@on_each_target
@pytest.mark.parametrize("name", BYTE_PRODUCTS)
def test_sums_of_bytes_are_exact(relayout, tmp_path, target, name):
    inputs, body, shape = BYTE_PRODUCTS[name]
    model = save(make_model(inputs, body, w=random_bytes(*shape)), tmp_path)
    library = build(relayout, model, target, tmp_path)
    # ONNX Runtime's own sums saturate on some processors.
    exact = onnx.reference.ReferenceEvaluator(str(model))
    for rows in (1, 2, 27) if name == "open" else (1,):
        (x,), _ = run_reference(model, rows)
        check(library, target, [x], exact.run(None, {"x": x}))


@on_each_target
@pytest.mark.parametrize("tiles", [0, 3])
def test_quantized_network(relayout, tmp_path, target, tiles):
    source, model = make_network(tmp_path), tmp_path / "model.onnx"
    quantization.quantize_static(source, model, Samples(source), per_channel=True)
    (x,), (exact,) = run_reference(source)
    (reference,) = open_reference(model).run(None, {"x": x})
    library = build(relayout, model, target, tmp_path, f"--group-tiles={tiles}")
    (result,) = run_library(library, target, [x], [exact])
    assert find_drift(result, reference, exact) is None


@pytest.mark.parametrize(
    ("target", "element", "instruction", "core"),
    [
        ("aarch64", "float", "fmla", "neoverse-n1"),
        ("aarch64", "float", "fmla", "neoverse-v1"),
        ("aarch64-dotprod", "uint8", "sdot", "neoverse-n1"),
        ("aarch64-i8mm", "uint8", "usmmla", "neoverse-v1"),
    ],
)
def test_a_dense_layer_is_near_the_peak(relayout, tmp_path, target, element, instruction, core):
    shape = (128, 256, 1, 1)
    op, weights = ("Conv", shape) if element == "float" else ("ConvInteger", random_bytes(*shape))
    model = make_model(f"{element}[1,256,20,20] x", f"y = {op}(x, w)", w=weights)
    functions = split_functions(write_assembly(relayout, save(model, tmp_path), target, tmp_path))
    kernels = [code for name, code in functions.items() if re.search(r"_kernel\d+$", name)]
    loops = [loop for code in kernels for loop in find_inner_loops(code)]
    loop = max(loops, key=Loop.fullness)
    assert set(loop.list_products()) == {instruction}
    assert not any(each.count_spills() for each in loops)
    assert loop.share_of_peak(core) >= 0.8


def test_a_library_asks_only_for_what_it_uses(relayout, tmp_path):
    floats = save(make_model("float[4,32] x", "y = MatMul(x, w)", w=(32, 16)), tmp_path)
    check(build(relayout, floats, "aarch64-i8mm", tmp_path), "aarch64", *run_reference(floats))
    model = make_model("uint8[4,32] x", "y = MatMulInteger(x, w)", w=random_bytes(32, 16))
    for target, processor in (("aarch64-dotprod", "cortex-a53"), ("aarch64-i8mm", "neoverse-n1")):
        library = build(relayout, save(model, tmp_path), target, tmp_path)
        refusal = emulate(processor, build_loader()[0], library, 1, 0, status=1)
        assert "lacks the instruction set" in refusal


def test_an_object_links_into_a_program(relayout, tmp_path):
    model = save(make_model("float[1,5,9,9] x", "y = Conv(x, w)", w=(12, 5, 3, 3)), tmp_path)
    relayout("compile", model, "--target=aarch64", "--emit=object", "-o", tmp_path / "model.o")
    caller, files = tmp_path / "caller", [tmp_path / "y.raw", tmp_path / "x.raw"]
    cross_compile(PROGRAMS / "caller.c", caller, f"-I{tmp_path}", tmp_path / "model.o", "-lm")
    (x,), (expected,) = run_reference(model)
    x.tofile(files[1])
    emulate("cortex-a53", caller, 2, 1, *files)
    assert_right(np.fromfile(files[0], np.float32).reshape(expected.shape), expected)


def test_another_processor_refuses_to_run_it(relayout, tmp_path):
    model = save(make_model("float[4] x", "y = Relu(x)"), tmp_path)
    refusal = relayout("run", model, "--target=aarch64", status=1).stderr
    assert "this processor cannot run code for target 'aarch64'" in refusal


def test_missing_tools_are_named(relayout, tmp_path, monkeypatch):
    model = save(make_model("float[4] x", "y = Relu(x)"), tmp_path)
    command = ["compile", model, "--target=aarch64", "-o", tmp_path / "model.so"]
    monkeypatch.setenv("CC", "clang-22 --target=x86_64-linux-gnu")
    assert "must link for aarch64-linux-gnu" in relayout(*command, status=1).stderr
    monkeypatch.delenv("CC")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "install clang, lld and Debian's libstdc++-12" in relayout(*command, status=1).stderr


@needs_zoo
@pytest.mark.parametrize("name", network_names("zoo"))
def test_zoo(relayout, tmp_path, name):
    check(build(relayout, find(name), "aarch64", tmp_path), "aarch64", *run_reference(find(name)))


@needs_zoo
@pytest.mark.parametrize("name", network_names("open"))
def test_open_set(relayout, tmp_path, name):
    library, session = build(relayout, find(name), "aarch64", tmp_path), open_reference(find(name))
    # QEMU would take minutes for the larger ones.
    shapes = [OPEN_AXES[name].shapes(size)["input"] for size in OPEN_AXES[name].sizes[:4]]
    shapes = [shape for shape in shapes if math.prod(shape) <= 3 * 224 * 224]
    assert shapes
    for shape in shapes:
        x = np.random.default_rng(2).standard_normal(shape, np.float32)
        check(library, "aarch64", [x], session.run(None, {session.get_inputs()[0].name: x}))


@needs_zoo
@on_each_target
@pytest.mark.parametrize("name", network_names("quantized"))
def test_quantized_set(relayout, tmp_path, target, name):
    inputs, (reference,) = run_reference(find(name))
    _, (exact,) = run_reference(find(name.removesuffix("_int8")))
    (result,) = run_library(build(relayout, find(name), target, tmp_path), target, inputs, [exact])
    assert find_drift(result, reference, exact) is None

"""What relayout-opt lowers for x86, taken to machine code by stock tools."""

import re

import numpy as np

from calling import PROGRAMS, build_program
from devtool.process import LLVM
from graphs import make_model, run_reference, save
from support import Program, assert_right


def test_runs_on_any_threads(relayout, relayout_opt, bin_dir, tmp_path):
    body = "c = Conv<pads = [1, 1, 1, 1]>(x, w) y = MaxPool<kernel_shape = [2, 2]>(c)"
    model = save(make_model("float[1, 3, 200, 200] x", body, w=(64, 3, 3, 3)), tmp_path)
    source = tmp_path / "f.mlir"
    source.write_text(relayout("import", model).stdout.replace("@main", "@f"))
    lower = ["--nn-optimize", "--nn-lower-to-x86=group-stages=true", "--nn-lower-x86-to-llvm"]
    source.write_text(text := relayout_opt(source, *lower).stdout)
    assert "@relayoutRunTiles" in text
    Program(LLVM / "bin" / "mlir-translate")(source, "--mlir-to-llvmir", "-o", tmp_path / "f.ll")
    flags = ["-c", "-O1", "-fPIC", "-march=x86-64-v3", "-o", tmp_path / "f.o"]
    Program(LLVM / "bin" / "clang")(tmp_path / "f.ll", *flags)

    (x,), (expected,) = run_reference(model)
    sizes = dict(re.findall(r"nn\.(workspace|scratch) = (\d+)", text))
    macros = [f"-D{name.upper()}={value}" for name, value in sizes.items()]
    runtime = bin_dir.parent / "lib" / "libRelayoutRuntime.a"
    linked = [tmp_path / "f.o", runtime, "-pthread", f"-DOUTPUT_BYTES={expected.nbytes}", *macros]
    program = build_program(PROGRAMS / "lowered.c", tmp_path, *linked)
    x.tofile(tmp_path / "x.raw")
    results = set()
    for threads in (0, 1, 2, 3, 7):
        program(threads, tmp_path / "y.raw", tmp_path / "x.raw")
        results.add((tmp_path / "y.raw").read_bytes())
    (result,) = results
    assert_right(np.frombuffer(result, np.float32).reshape(expected.shape), expected)

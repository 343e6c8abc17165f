"""Usage: run_upstream.py RELAYOUT RELAYOUT_OPT MLIR_OPT FILE SIZES [PASS]...

Lowers each function to linalg, then compiles and runs it with upstream's tools alone, and compares
its f32 results with the interpreter's. SIZES, such as 3x0x7x5, has the extent that a dynamic
dimension of an input gets at run time, by its position.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from functions import split_functions

sys.path.append(str(Path(__file__).resolve().parents[2] / "tools"))

from bench.accuracy import find_mismatch

TO_LLVM = [
    "--convert-elementwise-to-linalg",
    "--one-shot-bufferize=bufferize-function-boundaries "
    "function-boundary-type-conversion=identity-layout-map",
    "--convert-linalg-to-loops",
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-scf-to-cf",
    "--convert-math-to-llvm",
    "--convert-math-to-libm",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
]


def run(*command: object, text: str | None = None) -> str:
    parts = [str(part) for part in command]
    return subprocess.run(parts, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def make_caller(name: str, types: list[str], results: list[str], inputs: list[np.ndarray]) -> str:
    lines = ["func.func private @printMemrefF32(tensor<*xf32>)", "func.func @entry() {"]
    for i, (dynamic, array) in enumerate(zip(types, inputs, strict=True)):
        static = f"tensor<{''.join(f'{size}x' for size in array.shape)}f32>"
        lines.append(f'%c{i} = arith.constant dense<"0x{array.tobytes().hex()}"> : {static}')
        lines.append(f"%a{i} = tensor.cast %c{i} : {static} to {dynamic}")
    arguments = ", ".join(f"%a{i}" for i in range(len(types)))
    signature = f"({', '.join(types)}) -> ({', '.join(results)})"
    lines.append(f"%r:{len(results)} = call @{name}({arguments}) : {signature}")
    for i, result in enumerate(results):
        lines.append(f"%u{i} = tensor.cast %r#{i} : {result} to tensor<*xf32>")
        lines.append(f"call @printMemrefF32(%u{i}) : (tensor<*xf32>) -> ()")
    return "\n".join([*lines, "return", "}"])


def parse_memrefs(printed: str) -> list[np.ndarray]:
    arrays = []
    for memref in printed.split("Unranked Memref")[1:]:
        shape = list(map(int, re.findall(r"\d+", re.search(r"sizes = \[(.*?)\]", memref)[1])))
        values = re.findall(r"[^\s,\[\]]+", memref.partition("data =")[2])
        arrays.append(np.array(values, np.float32).reshape(shape))
    return arrays


def main(relayout: str, relayout_opt: str, mlir_opt: str, file: str, sizes: str, *passes: str):
    llvm = Path(mlir_opt).resolve().parents[1]
    libraries = f"{llvm}/lib/libmlir_runner_utils.so,{llvm}/lib/libmlir_c_runner_utils.so"
    random = np.random.default_rng(0)
    failures = []
    for name, text, _ in split_functions(Path(file)):
        linalg = run(relayout_opt, *passes, "--convert-nn-to-linalg=lower-packs", text=text)
        header = re.search(rf"func\.func @{name}(.*)", linalg)[1]
        types, results = (re.findall(r"tensor<\S+?>", part) for part in header.split("->"))
        inputs = []
        for tensor in types:
            extents = re.findall(r"(\d+|\?)x", tensor)
            shape = [int(sizes.split("x")[i] if e == "?" else e) for i, e in enumerate(extents)]
            inputs.append(random.normal(size=shape).astype(np.float32))

        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / "model.mlir").write_text(text)
            flags = [f"--output={folder}/out{i}.npy" for i in range(len(results))]
            for i, array in enumerate(inputs):
                np.save(folder / f"in{i}.npy", array)
                flags.append(f"--input={folder}/in{i}.npy")
            run(relayout, "run", folder / "model.mlir", "--target=interpreter", *flags)
            expected = [np.load(folder / f"out{i}.npy") for i in range(len(results))]

        caller = make_caller(name, types, results, inputs)
        program = linalg.replace("module {", f"module {{\n{caller}", 1)
        lowered = run(mlir_opt, *TO_LLVM, text=program)
        runner = [llvm / "bin" / "mlir-runner", "-e=entry", "--entry-point-result=void"]
        actual = parse_memrefs(run(*runner, f"--shared-libs={libraries}", text=lowered))
        for i, pair in enumerate(zip(actual, expected, strict=True)):
            if mismatch := find_mismatch(*pair):
                failures.append(f"@{name}, result {i}: {mismatch}")
    return "\n".join(failures) or None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

"""The passes on many functions at once, under MLIR's threading."""

import re
from pathlib import Path

from support import CASES, Program


def test_threads_change_nothing(relayout: Program, relayout_opt: Program, tmp_path: Path) -> None:
    text = relayout("import", CASES / "combine_inception_block" / "model.onnx").stdout
    start, end = text.index("  func.func"), text.index("\n}")
    copies = [text[start:end].replace("@main", f"@copy{number}") for number in range(40)]
    model = tmp_path / "model.mlir"
    model.write_text(text[:start] + "\n".join(copies) + text[end:])

    flags = [
        "--pass-pipeline=builtin.module(func.func(nn-optimize, convert-nn-to-linalg))",
        "--remarks-filter=.*",
        "--remark-format=emitRemark",
    ]
    serial = relayout_opt(model, *flags, "--mlir-disable-threading")
    parallel = relayout_opt(model, *flags)
    assert "linalg.generic" in serial.stdout and "remark" in serial.stderr
    # MLIR numbers equal weights in the order that they are made.
    suffix = re.compile(r"(\bw[0-9a-f]+)_\d+")
    assert suffix.sub(r"\1", parallel.stdout) == suffix.sub(r"\1", serial.stdout)
    assert parallel.stderr.count("remark") == serial.stderr.count("remark")

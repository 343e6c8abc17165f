"""Configures lit, which defines `config`. Run it on build/test, or on a test's path there."""

import os
import re
import shlex
import sys
from pathlib import Path

import lit.formats

TEST_DIR = Path(__file__).resolve().parent
sys.path.append(str(TEST_DIR / "e2e"))

from host import instruction_sets

config.name = "Relayout"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs", "e2e", "unit"]
config.test_source_root = str(TEST_DIR)
config.available_features |= instruction_sets()
# The simulated driver, for --target=cuda.
config.environment["LD_LIBRARY_PATH"] = os.pathsep.join(
    filter(None, [f"{config.test_exec_root}/cuda", os.environ.get("LD_LIBRARY_PATH")])
)

config.substitutions += [
    ("%verify-each", "%python %root/test/Inputs/verify_each.py relayout"),
    ("%run-upstream", "%python %root/test/Inputs/run_upstream.py relayout relayout-opt mlir-opt"),
    ("%same-results", "%python %root/test/Inputs/same_results.py relayout"),
    ("%remarks", "--verify-diagnostics=only-expected --remark-format=emitRemark --remarks-filter"),
]
config.substitutions += [("%python", shlex.quote(config.python)), ("%root", str(TEST_DIR.parent))]
config.substitutions.append(("%plugin", shlex.quote(config.relayout_plugin)))
for folder, programs in (
    (config.relayout_bin_dir, ["relayout", "relayout-lsp-server", "relayout-opt"]),
    (lit_config.params.get("npu_bin_dir", config.relayout_bin_dir), ["npu-compile", "npu-opt"]),
    (config.llvm_bin_dir, ["FileCheck", "count", "mlir-opt", "not", "split-file"]),
):
    for program in programs:
        whole_word = rf"(?<![^\s|(]){re.escape(program)}(?!\S)"
        config.substitutions.append((whole_word, shlex.quote(f"{folder}/{program}")))

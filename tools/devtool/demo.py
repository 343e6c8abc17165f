"""Takes a small network through the layout pass, checks it and times it."""

import difflib

from devtool.build import build
from devtool.process import BIN, run

MODEL = "docs/examples/demo.mlir"
REPEAT = 1000


def demo() -> None:
    # The manual goes on to the plugin and to `cmake --install`.
    build(["relayout-installable"])

    print(f"\n$ relayout-opt {MODEL} --nn-alter-op-layout")
    before = run(BIN / "relayout-opt", MODEL, capture=True).splitlines()
    after = run(BIN / "relayout-opt", MODEL, "--nn-alter-op-layout", capture=True).splitlines()
    print(*difflib.unified_diff(before, after, "before", "after", lineterm=""), sep="\n")

    for arguments in (["verify", MODEL], ["run", MODEL, f"--repeat={REPEAT}"]):
        print("\n$ relayout", *arguments)
        run(BIN / "relayout", *arguments)

"""Judges the inner loops of AArch64 code by llvm-mca's models, where no processor is at hand."""

import functools
import json
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bench.compiled import explain, run_compiler
from bench.measure import OURS, Result, Settings, blame
from bench.report import list_failures, table

# Each core's vector pipes, all of which start a multiplying instruction in each cycle.
PIPES = {"neoverse-n1": 2, "neoverse-v1": 4}
PRODUCT = re.compile(r"\t(fmla|sdot|usdot|sudot|usmmla)\t")
# The slowest kernels are judged, up to this share of the estimated time.
COVERED = 0.9
LEAST_SHARE_OF_PEAK = 0.8


@functools.cache
def simulate(core: str, code: str) -> float:
    """The cycles for each pass through `code`, if all its loads hit the first cache."""
    command = ["llvm-mca-22", "-mtriple=aarch64", f"-mcpu={core}", "--iterations=300"]
    command += ["--json", "--instruction-info=0", "--resource-pressure=0"]
    done = subprocess.run(command, input=code, capture_output=True, text=True, check=True)
    summary = json.loads(done.stdout)["CodeRegions"][0]["SummaryView"]
    return float(summary["TotalCycles"] / summary["Iterations"])


@dataclass(frozen=True)
class Loop:
    code: str

    def list_products(self) -> list[str]:
        return PRODUCT.findall(self.code)

    def fullness(self) -> tuple[int, int]:
        """A tile that lacks one row of a pair has as many products, and more besides."""
        return len(self.list_products()), -self.code.count("\n")

    def count_spills(self) -> int:
        """The loads and stores of the stack."""
        return self.code.count("[sp")

    def share_of_peak(self, core: str) -> float:
        return len(self.list_products()) / PIPES[core] / simulate(core, self.code)


def find_inner_loops(function: str) -> list[Loop]:
    """The natural loops that hold no other."""
    blocks = re.findall(
        r"(?m)(?:^\.LBB.*\n)?(?:\t.*\n)*?(?:\t.*\.LBB\w+\n|(?=\.LBB)|\tret\n)", function
    )
    blocks = [block for block in blocks if block]
    numbers = {block.partition(":")[0]: number for number, block in enumerate(blocks)}
    sources: dict[int, set[int]] = defaultdict(set)
    latches: dict[int, set[int]] = defaultdict(set)
    path, seen = [], set()

    def visit(number: int) -> None:
        path.append(number)
        seen.add(number)
        last = blocks[number].splitlines()[-1]
        targets = [numbers[label] for label in re.findall(r"\.LBB\w+$", last)]
        if not re.match(r"\t(b\t|ret)", last) and number + 1 < len(blocks):
            targets.append(number + 1)
        for target in targets:
            sources[target].add(number)
            if target in path:
                latches[target].add(number)
            elif target not in seen:
                visit(target)
        path.pop()

    visit(0)
    loops = []
    for header, pending in latches.items():
        body = {header}
        while pending := pending - body:
            body |= pending
            pending = set().union(*(sources[number] for number in pending))
        if body & latches.keys() == {header}:
            loops.append(Loop("".join(blocks[number] for number in sorted(body))))
    return loops


def split_functions(assembly: str) -> dict[str, str]:
    parts = re.split(r"(?m)^(\w+):.*\n", assembly)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


@dataclass(frozen=True)
class Kernel:
    name: str
    kind: str
    cycles: int
    # Whether it does less than one product for each byte, so that its loads are the limit.
    streams: bool
    loops: list[Loop]

    def main_loop(self) -> Loop:
        """That of a whole register tile. The others are for borders and for what is left over."""
        return max(self.loops, key=Loop.fullness, default=Loop(""))


@dataclass
class Judged(Result):
    """The slowest kernels of a network, and for each core, the dense ones' shares of its peak."""

    kernels: list[Kernel] = field(default_factory=list)
    shares: dict[str, list[tuple[Kernel, float]]] = field(default_factory=dict)


def find_slowest_kernels(path: Path, settings: Settings) -> list[Kernel]:
    with tempfile.TemporaryDirectory() as folder:
        flags, output = settings.all_flags(), Path(folder, "model.s")
        run_compiler(settings.compiler, "compile", path, "--emit=asm", "-o", output, *flags)
        functions = split_functions(output.read_text())
    cycles: Counter[str] = Counter()
    calls = {}
    for call in explain(settings.compiler, path, flags)["calls"]:
        cycles[call["kernel"]] += call["estimated_cycles"]
        calls[call["kernel"]] = call
    kernels, left = [], COVERED * cycles.total()
    for name, own in cycles.most_common():
        if left > 0:
            call, loops = calls[name], find_inner_loops(functions[name])
            kernels.append(
                Kernel(name, call["kind"], own, call["flops"] < 2 * call["bytes"], loops)
            )
        left -= own
    return kernels


def list_cores(settings: Settings) -> list[str]:
    # N1 has no I8MM.
    return list(PIPES)[1 if "--target=aarch64-i8mm" in settings.compile_flags else 0 :]


def judge(path: Path, settings: Settings) -> Judged:
    result = Judged(path.stem, threads=1)
    with blame(OURS, result):
        result.kernels = find_slowest_kernels(path, settings)
    dense = [kernel for kernel in result.kernels if is_dense(kernel)]
    for kernel in result.kernels:
        if spills := sum(loop.count_spills() for loop in kernel.loops):
            result.errors[kernel.name] = f"its inner loops use the stack {spills} times"
    for core in list_cores(settings):
        result.shares[core] = [(kernel, kernel.main_loop().share_of_peak(core)) for kernel in dense]
        for kernel, share in result.shares[core]:
            if share < LEAST_SHARE_OF_PEAK:
                result.errors[f"{kernel.name} for {core}"] = f"it reaches {share:.0%} of the peak"
    return result


def is_dense(kernel: Kernel) -> bool:
    multiplies = bool(kernel.main_loop().list_products())
    return multiplies and "depthwise" not in kernel.kind and not kernel.streams


def summarize(result: Judged) -> list[str]:
    spilling = sum(any(loop.count_spills() for loop in each.loops) for each in result.kernels)
    counts = len(result.kernels), spilling, sum(map(is_dense, result.kernels))
    row = [result.network, *map(str, counts)]
    for shares in result.shares.values():
        total = sum(kernel.cycles for kernel, _ in shares)
        mean = sum(kernel.cycles / total * share for kernel, share in shares)
        row.append(f"{mean:.0%}, least {min(share for _, share in shares):.0%}" if shares else "")
    return row


def to_markdown(results: Sequence[Judged], settings: Settings) -> str:
    rows = [["Network", "Kernels", "With spills", "Dense", *list_cores(settings)]]
    rows += [summarize(result) for result in results if result.kernels]
    return "\n".join([*table(rows), "", *list_failures(results)])

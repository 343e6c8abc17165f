"""Checks the networks in this folder, and times them and their kernels beside PyTorch.

It needs NumPy, and for the comparison PyTorch, torchvision and timm. With a GPU, PyTorch uses
cuDNN: in strict f32, at its defaults, which allow TF32, and in f16. The exit status is 1 if one of
our results is wrong or missing.
"""

import argparse
import functools
import gzip
import json
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from bench.accuracy import find_drift, find_mismatch
from bench.compiled import Compiled, Library
from bench.problem import Array, BenchError, Problem
from bench.timing import take_turn, time_in_turns

if TYPE_CHECKING:
    from bench.torch_peer import TorchPeer

NETWORKS = Path(__file__).parents[1] / "networks"
PROFILED_RUNS = 5


def sample(array: Array) -> Array:
    """A view of the elements that are checked: all of a small array, and some of a large one."""
    return array.reshape(-1)[:: array.size // 16384 * 2 + 1]


class Packed(Compiled):
    def __init__(self, folder: Path) -> None:
        inputs, expected = (dict(np.load(folder / f"{n}.npz")) for n in ("inputs", "expected"))
        path = folder / "source.npz"
        source = dict(np.load(path)) if path.exists() else None
        self.plan: dict[str, Any] = json.loads((folder / "plan.json").read_text())
        with tempfile.NamedTemporaryFile(prefix=folder.name) as library:
            library.write(gzip.decompress((folder / "model.so.gz").read_bytes()))
            library.flush()
            problem = Problem(folder, inputs, expected, source)
            super().__init__(problem, 1, Library(Path(library.name)))

    def compare(self) -> None:
        for name, expected in self.problem.expected.items():
            samples, source = (sample(self.outputs[name]), sample(expected)), self.problem.source
            if mismatch := (
                find_drift(*samples, sample(source[name])) if source else find_mismatch(*samples)
            ):
                raise BenchError(f"a sample of output '{name}' is wrong: {mismatch}")


def load_peer() -> "TorchPeer | None":
    try:
        from bench.torch_peer import TorchPeer
    except ImportError as error:
        print(f"No comparison: {error}")
        return None
    peer = TorchPeer()
    print(f"Beside {peer.describe()}")
    return peer


def time_network(ours: Packed, peer: "TorchPeer | None", seconds: float) -> str:
    runs = {"ours": ours.run}
    if peer and peer.has_gpu and ours.plan["target"] == "cuda":
        runs["ours"] = peer.keep_on_device(ours)
    if peer:
        runs |= peer.load_networks(ours.problem, ours.plan["source"])
    turns = {name: functools.partial(take_turn, run) for name, run in runs.items()}
    times = time_in_turns(turns, seconds)
    own = times.pop("ours")
    beside = [
        f"  PyTorch, {title}: {time * 1e3:.3f} ms; speed-up {time / own:.2f}"
        for title, time in times.items()
    ]
    return "\n".join([f"{own * 1e3:.3f} ms", *beside])


def time_kernels(ours: Packed, peer: "TorchPeer | None") -> list[str]:
    """A row for each node that starts some kernels. Fused stages count toward the first."""
    calls = ours.plan["calls"]
    medians = np.median([ours.profile(len(calls)) for _ in range(PROFILED_RUNS)], axis=0)
    nodes: list[tuple[list[str], list[float], str]] = []
    for call, seconds in zip(calls, medians, strict=True):
        if not nodes or not (call["joins_previous"] or call["node"] in nodes[-1][0]):
            nodes.append(([], [], call["schedule"]))
        names, times, _ = nodes[-1]
        names += [] if call["node"] in names else [call["node"]]
        times.append(seconds)
    title = "f16" if ours.problem.source else "defaults"
    rows = [f"       us  PyTorch   ratio  node and schedule; PyTorch: {title}"]
    for names, times, schedule in nodes:
        layers = [ours.plan["layers"].get(part) for name in names for part in name.split("+")]
        own, beside = sum(times), f"{'-':>8} {'-':>7}"
        if peer and own and any(layers):
            other = sum(peer.time_convolution(layer, title) for layer in layers if layer)
            beside = f"{other * 1e6:8.1f} {other / own:7.3f}"
        rows.append(f"{own * 1e6:9.1f} {beside}  {'+'.join(names)}  {schedule}")
    return rows


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], help="the networks, such as 'res*'")
    parser.add_argument("--seconds", type=float, default=0.5, help="for each; 0 only checks")
    options = parser.parse_args()
    folders = sorted({folder for pattern in options.patterns for folder in NETWORKS.glob(pattern)})
    peer = load_peer() if options.seconds else None
    failures = 0
    for folder in folders:
        try:
            ours = Packed(folder)
            ours.check()
            outcome = "right"
            if options.seconds:
                whole = time_network(ours, peer, options.seconds)
                outcome = "\n".join([f"right, {whole}", *time_kernels(ours, peer)])
        except (BenchError, OSError) as error:
            outcome = f"FAILED: {error}"
            failures += 1
        print(f"{folder.name}: {outcome}", flush=True)
    print(f"{len(folders) - failures} of {len(folders)} are right")
    return int(failures > 0 or not folders)

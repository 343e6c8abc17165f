"""Checks and times the provider within ONNX Runtime.

    PYTHONPATH=tools python -m bench.hosted [NAME ...]

It needs the packages relayout, onnxruntime, huggingface_hub and silero-vad. A network of the zoo
is set beside our own session, and any other beside ONNX Runtime's own provider.
"""

import argparse
import functools
import statistics
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

import relayout
from bench import timing, zoo
from bench.accuracy import find_mismatch
from bench.hosted_models import MODELS, Feed, split_kokoro

CPU = "CPUExecutionProvider"
BOTH = [relayout.provider.get_ep_name(), CPU]


def open_session(model: Path | bytes, threads: int, providers: list[str]) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(model, options, providers, enable_fallback=0)


def find_network(name: str) -> tuple[Path, Feed | None]:
    if name in MODELS:
        return MODELS[name]()
    zoo.export_missing([name])
    return zoo.path_of(name), None


def compare(ours: Any, peer: Any, feed: Feed) -> list[str]:
    pairs = zip(ours.get_outputs(), ours.run(None, feed), peer.run(None, feed), strict=True)
    return [f"{x.name}: {fault}" for x, *pair in pairs if (fault := find_mismatch(*pair))]


def compare_kokoro(path: Path, feed: Feed) -> list[str]:
    first, second = split_kokoro(path)
    spectrum = open_session(first, 1, [CPU]).run(None, feed)[-1]
    sessions = [open_session(second, 1, providers) for providers in (BOTH, [CPU])]
    return compare(sessions[0], sessions[1], feed | {"spectrum": spectrum})


def measure(name: str, threads: int, seconds: float) -> tuple[list[str], list[float]]:
    """How the results are wrong, and the times of the provider and of its peer."""
    path, feed = find_network(name)
    ours = open_session(path, threads, BOTH)
    peer: Any
    if feed:
        peer = open_session(path, threads, [CPU])
    else:
        peer = relayout.InferenceSession(path, threads=threads, progress=False)
        random = np.random.default_rng(0)
        feed = {x.name: random.normal(size=x.shape).astype(np.float32) for x in ours.get_inputs()}
    faults = compare_kokoro(path, feed) if name == "kokoro" else compare(ours, peer, feed)
    if not seconds:
        return faults, []
    turns = {
        key: functools.partial(timing.take_turn, functools.partial(session.run, None, feed))
        for key, session in (("ours", ours), ("peer", peer))
    }
    return faults, list(timing.time_in_turns(turns, seconds).values())


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument(
        "names", nargs="*", help=f"zoo, one of its networks, or {', '.join(MODELS)}"
    )
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=2, help="0 only compiles and checks")
    options = parser.parse_args()
    names = zoo.network_names() if options.names == ["zoo"] else options.names or list(MODELS)
    if unknown := set(names) - {*MODELS, *zoo.network_names()}:
        parser.error(f"there is no network {min(unknown)}")
    provider = relayout.provider
    onnxruntime.register_execution_provider_library(
        provider.get_ep_name(), provider.get_library_path()
    )

    print(
        "| Network | Provider, ms | Peer, ms | Speed-up | Result |\n| --- |", "---: | " * 3, "--- |"
    )
    ratios, is_wrong = [], False
    for name in names:
        faults, times = measure(name, options.threads, options.seconds)
        is_wrong |= bool(faults)
        cells = [""] * 3
        if times:
            ratios.append(times[1] / times[0])
            cells = [*(f"{1e3 * time:.4g}" for time in times), f"{ratios[-1]:.2f}"]
        print("|", " | ".join([name, *cells, "; ".join(faults) or "right"]), "|", flush=True)
    if ratios:
        print(f"| Geometric mean | | | {statistics.geometric_mean(ratios):.2f} | |")
    return is_wrong


if __name__ == "__main__":
    sys.exit(main())

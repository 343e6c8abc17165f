"""Checks compiled networks against ONNX Runtime, then times them beside their peers.

A speed-up is the peer's median time over ours. The exit status is 1 if one of our results is
wrong or missing.
"""

import argparse
import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from bench import (
    ablation,
    chart,
    estimates,
    fit,
    inner_loops,
    open_sizes,
    report,
    sweep,
    under_iree,
    zoo,
)
from bench.measure import Result, Settings, measure
from bench.pack import pack
from bench.peers import PEERS
from bench.problem import BenchError, Shape
from devtool.pages import replace_section
from devtool.process import BIN, ROOT, DevError

DOCS = ROOT / "docs"


def network(text: str) -> str:
    names = [*zoo.SETS, *zoo.network_names(*zoo.SETS)]
    if text not in names and not Path(text).is_file():
        raise argparse.ArgumentTypeError(
            f"'{text}' is neither a file nor one of {', '.join(names)}"
        )
    return text


def thread_counts(text: str) -> list[int]:
    counts = sorted({int(count) for count in text.split(",")})
    if counts[0] < 1:
        raise argparse.ArgumentTypeError("a thread count must be positive")
    return counts


def peer_names(text: str) -> list[str]:
    if text == "all":
        return list(PEERS)
    if not set(text.split(",")) <= set(PEERS):
        raise argparse.ArgumentTypeError(f"the peers are {', '.join(PEERS)}")
    return [name for name in PEERS if name in text.split(",")]


def input_shape(text: str) -> tuple[str, Shape]:
    name, extents = text.rsplit("=", 1)
    return name, tuple(int(extent) for extent in extents.split("x"))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/dev bench", description=__doc__)
    add = parser.add_argument
    add("networks", nargs="*", type=network, metavar="SET|NAME|FILE.onnx", help="default: zoo")
    add("--threads", type=thread_counts, default="1", help="a list such as 1,2; default: 1")
    add("--peers", type=peer_names, default="onnxruntime", help=f"all, or from {','.join(PEERS)}")
    add("--direct", action="store_true", help="also time our code without Winograd's algorithm")
    add("--busy", type=int, default=0, metavar="N", help="time beside N busy processes")
    add("--target", default="host", help="default: host")
    add("--seconds", type=float, default=3, help="for each network and thread count; default: 3")
    add("--input-shape", type=input_shape, action="append", default=[], metavar="NAME=1x3x64x64")
    add("--compile-flags", type=shlex.split, default="", help="as --compile-flags='--a --b'")
    add("--compiler", type=Path, default=BIN / "relayout", help="another build of relayout")
    add("--json", type=Path, metavar="FILE", help="also write the results to FILE")
    add("--write-docs", action="store_true", help="put the results in the manual")
    add("--pack-limit", type=float, default=50, metavar="MIB", help="default: 50")
    add("--fit", action="store_true", help="with --accuracy, also fit the model's costs")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--check-only", action="store_true", help="check the results, and time nothing")
    mode("--ablation", action="store_true", help="time the default plan against forced ones")
    mode("--accuracy", action="store_true", help="compare kernels' estimates with their times")
    mode("--inner-loops", action="store_true", help="judge AArch64 code by llvm-mca")
    mode("--sizes", action="store_true", help="run the open or served set at many sizes")
    mode("--iree", action="store_true", help="time IREE on our linalg and on its own import")
    mode(
        "--sweep", nargs="?", const="", metavar="TEXT", help="time single layers, or those so named"
    )
    mode(
        "--pack", type=Path, metavar="FOLDER", help="compile for `python3 FOLDER` to run elsewhere"
    )
    options = parser.parse_intermixed_args()
    if options.fit and not options.accuracy:
        parser.error("--fit needs --accuracy")
    return options


def each_path(networks: Sequence[str]) -> Iterator[Path]:
    """Exports what the cache lacks, and shows the progress."""
    known = zoo.network_names(*zoo.SETS)
    networks = [
        name
        for given in networks
        for name in (zoo.network_names(given) if given in zoo.SETS else [given])
    ]
    zoo.export_missing([name for name in networks if name in known])
    for count, name in enumerate(networks, 1):
        print(f"[{count}/{len(networks)}] {name}", file=sys.stderr)
        yield zoo.path_of(name) if name in known else Path(name)


def main() -> int:
    options = parse_arguments()
    needs_peers = not (options.check_only or options.ablation or options.accuracy or options.pack)
    needs_peers &= not options.inner_loops
    settings = Settings(
        compiler=options.compiler.resolve(),
        compile_flags=[f"--target={options.target}", *options.compile_flags],
        input_shapes=dict(options.input_shape),
        threads=options.threads,
        peers=options.peers if needs_peers else [],
        seconds=None if options.check_only else options.seconds,
        times_direct=options.direct,
        neighbours=options.busy,
    )
    for name in settings.peers:
        PEERS[name].install()

    default = under_iree.CLASSIFIERS if options.iree else ["open" if options.sizes else "zoo"]
    paths = each_path(options.networks or default)
    if options.pack:
        pack(paths, options.pack, settings, options.pack_limit * 2**20)
        return 0
    if options.inner_loops:
        judged = [inner_loops.judge(path, settings) for path in paths]
        print(inner_loops.to_markdown(judged, settings), end="")
        return int(any(result.errors for result in judged))
    results: Sequence[Result]
    if options.ablation:
        results = [result for path in paths for result in ablation.ablate(path, settings)]
        section, text = "ablation", ablation.to_markdown(results, settings)
    elif options.sweep is not None:
        results = sweep.sweep(options.sweep, settings)
        section, text = "sweep", sweep.to_markdown(results, settings)
    elif options.sizes:
        results = [result for path in paths for result in open_sizes.measure_sizes(path, settings)]
        section = "served" if options.networks == ["served"] else "sizes"
        text = open_sizes.to_markdown(results, settings)
    elif options.iree:
        results = [result for path in paths for result in under_iree.measure(path, settings)]
        section, text = "iree", under_iree.to_markdown(results, settings)
    elif options.accuracy:
        results = profiles = [estimates.profile(path, settings) for path in paths]
        if options.fit and (kernels := [kernel for each in profiles for kernel in each.kernels]):
            print(fit.to_markdown(kernels))
        section, text = "accuracy", estimates.to_markdown(profiles, settings)
    else:
        results = [result for path in paths for result in measure(path, settings)]
        is_converted = options.networks and set(options.networks) <= zoo.CONVERTED.keys()
        section = "busy" if options.busy else "types" if is_converted else "peers"
        text = report.to_markdown(results, settings)
    print(text, end="")
    if options.write_docs and not options.check_only:
        page = {"accuracy": "cost-model.md", "iree": "iree.md"}.get(section, "performance.md")
        replace_section(DOCS / page, section, text)
        if section == "peers":
            (DOCS / "images" / "speed.svg").write_text(chart.draw(results, settings))
    if options.json:
        options.json.write_text(report.to_json(results, settings))
    others = [*PEERS, *under_iree.IMPORTS]
    return int(any(engine not in others for result in results for engine in result.errors))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (BenchError, DevError, OSError) as error:
        sys.exit(f"tools/dev bench: {error}")

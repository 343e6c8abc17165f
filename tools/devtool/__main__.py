"""Builds, tests, lints and measures Relayout. On Debian 12 it installs what is missing."""

import argparse
import io
import sys
from pathlib import Path

from devtool.build import build, package, start, test
from devtool.demo import demo
from devtool.install import ensure_extras
from devtool.lint import lint
from devtool.process import DevError
from devtool.reference import write_references


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/dev", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    building = commands.add_parser("build", help="build into build/, with programs in build/bin/")
    building.add_argument("targets", nargs="*", help="default: all")
    commands.add_parser("test", help="build and run the tests; other options go to ctest")
    commands.add_parser("package", help="make an optimized wheel and .deb in build/packages/")
    commands.add_parser("extras", help="install what the tests that are skipped would need")
    commands.add_parser("demo", help="compile, check and time a small network")
    commands.add_parser("docs", help="write the op and pass references")
    commands.add_parser("bench", help="time networks beside other engines", add_help=False)
    commands.add_parser("frontends", help="check what torch-mlir and JAX write", add_help=False)
    linting = commands.add_parser("lint", help="run clang-format, clang-tidy, ruff and mypy")
    linting.add_argument("paths", nargs="*", type=Path, help="files or folders; default: all")
    linting.add_argument("--fix", action="store_true", help="format the files first")

    options, rest = parser.parse_known_args()
    match options.command:
        case "test":
            test(rest)
        case "bench" | "frontends":
            start(options.command, rest)
        case _ if rest:
            parser.error(f"unrecognized arguments: {' '.join(rest)}")
        case "build":
            build(options.targets)
        case "package":
            package()
        case "extras":
            ensure_extras()
        case "demo":
            demo()
        case "docs":
            write_references()
        case "lint":
            lint(options.paths, options.fix)


if __name__ == "__main__":
    # Keeps our lines in order with those of the programs that we run, even in a pipe.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    try:
        main()
    except DevError as error:
        sys.exit(f"tools/dev: {error}")
    except KeyboardInterrupt:
        sys.exit(130)

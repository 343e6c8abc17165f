"""Writes the op and pass references from the TableGen files."""

import re
from pathlib import Path

from devtool import install
from devtool.process import LLVM, ROOT, run

INCLUDE = ROOT / "include"
NOTICE = "<!-- Written by `tools/dev docs` from the files in include/relayout. -->"


def generate(kind: str, file: str) -> str:
    folders = [f"-I{INCLUDE}", f"-I{LLVM / 'include'}"]
    tblgen, source = LLVM / "bin" / "mlir-tblgen", INCLUDE / "relayout" / file
    text = run(tblgen, f"-gen-{kind}-doc", *folders, source, capture=True)
    return text.partition("-->")[2]


def shorten_syntax(match: re.Match[str]) -> str:
    """An op's assembly format as a user would write it, without what all ops share."""
    syntax = re.sub(r"custom<List>\((\S+?)\)", r"\1", " ".join(match[1].split()))
    syntax = re.sub(r"oilist\((.*)\)", r"(\1)*", syntax)
    return f"`{syntax.replace('` `', ' ').replace(' `,`', ',').replace('`', '').replace('^', '')}`"


def make_ops() -> str:
    text = generate("dialect", "dialects/nn/NNOps.td").partition("\n## Enums")[0]
    text = re.sub(r"(?s)Syntax:\n\n```\noperation ::= (.*?) attr-dict.*?```", shorten_syntax, text)
    text = re.sub(r"(?ms)^(Traits: |#### Parameters:).*?(?=^##+ [^AOR]|^## |\Z)", "", text)
    text = re.sub(r" \(::relayout::nn::\w+\)", "", text)
    rule = (
        "Each op below ends with `: (operand types) -> result type`. All are pure, infer their\n"
        "result type, and have `LayoutOpInterface`."
    )
    return text.replace("[TOC]", rule)


def make_passes() -> str:
    parts = {"Graph and linalg": "Passes", "x86": "X86", "GPU": "Gpu"}
    return "# Passes\n\n[Command line](../command-line.md) lists the pipelines.\n" + "".join(
        f"\n## {title}{generate('pass', f'passes/{file}.td')}" for title, file in parts.items()
    )


def make_references() -> dict[Path, str]:
    folder = ROOT / "docs" / "reference"
    pages = {folder / "ops.md": make_ops(), folder / "passes.md": make_passes()}
    return {
        path: re.sub(r"\n{3,}", "\n\n", f"{NOTICE}\n\n{text.strip()}\n")
        for path, text in pages.items()
    }


def write_references() -> None:
    install.ensure_packages(install.BUILD_PACKAGES)
    for path, text in make_references().items():
        path.write_text(text)

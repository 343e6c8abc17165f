"""Writes the op and pass references from the TableGen files."""

import re
from pathlib import Path

from devtool import install
from devtool.process import LLVM, ROOT, run

PUBLIC = ROOT / "include" / "relayout"
NOTICE = "<!-- Written by `tools/dev docs` from the TableGen files. -->"


def generate(kind: str, file: Path) -> str:
    folders = [f"-I{ROOT}", f"-I{ROOT / 'include'}", f"-I{LLVM / 'include'}"]
    text = run(LLVM / "bin" / "mlir-tblgen", f"-gen-{kind}-doc", *folders, file, capture=True)
    return text.partition("-->")[2]


def shorten_syntax(match: re.Match[str]) -> str:
    """An op's assembly format as a user would write it, without what all ops share."""
    syntax = re.sub(r"custom<List>\((\S+?)\)", r"\1", " ".join(match[1].split()))
    syntax = re.sub(r"oilist\((.*)\)", r"(\1)*", syntax)
    return f"`{syntax.replace('` `', ' ').replace(' `,`', ',').replace('`', '').replace('^', '')}`"


def make_ops() -> str:
    text = generate("dialect", PUBLIC / "dialects/nn/NNOps.td").partition("\n## Enums")[0]
    text = re.sub(r"(?s)Syntax:\n\n```\noperation ::= (.*?) attr-dict.*?```", shorten_syntax, text)
    text = re.sub(r"(?ms)^(Traits: |#### Parameters:).*?(?=^##+ [^AOR]|^## |\Z)", "", text)
    text = re.sub(r" \(::relayout::nn::\w+\)", "", text)
    rule = (
        "Each op below ends with `: (operand types) -> result type`. All are pure, infer their\n"
        "result type, reify its shape, absorb a `tensor.cast` that hides sizes, and have\n"
        "`LayoutOpInterface`."
    )
    return text.replace("[TOC]", rule)


def make_kernel_ops() -> str:
    """The descriptions have examples, which say more than the grammar and the tables would."""
    text = generate("dialect", ROOT / "dialects/kernel/KernelOps.td").partition("\n## Enums")[0]
    text = re.sub(r"(?s)Syntax:\n\n```\n.*?```", "", text)
    text = re.sub(r"(?ms)^(Traits: |Interfaces: |#### ).*?(?=^###? |\Z)", "", text)
    return re.sub(r" \(::relayout::kernel::\w+\)|\[TOC\]", "", text)


def make_transform_ops() -> str:
    text = generate("op", PUBLIC / "passes/TransformOps.td")
    text = re.sub(r"(?s)Syntax:\n\n```\n.*?```", "", text)
    text = re.sub(r"(?ms)^(Traits: |Interfaces: |#### ).*?(?=^### |\Z)", "", text)
    return "# Transform ops\n" + re.sub(r" \(::relayout::nn::\w+\)", "", text)


def make_passes() -> str:
    parts = {"Graph and linalg": "Passes", "Kernels": "Kernels", "x86": "X86", "GPU": "Gpu"}
    return "# Passes\n\n[Command line](../command-line.md) lists the pipelines.\n" + "".join(
        f"\n## {title}{generate('pass', PUBLIC / f'passes/{file}.td')}"
        for title, file in parts.items()
    )


def make_references() -> dict[Path, str]:
    folder = ROOT / "docs" / "reference"
    pages = {
        "ops.md": make_ops(),
        "kernel.md": make_kernel_ops(),
        "passes.md": make_passes(),
        "transform.md": make_transform_ops(),
    }
    return {
        folder / name: re.sub(r"\n{3,}", "\n\n", f"{NOTICE}\n\n{text.strip()}\n")
        for name, text in pages.items()
    }


def write_references() -> None:
    install.ensure_packages(install.BUILD_PACKAGES)
    for path, text in make_references().items():
        path.write_text(text)

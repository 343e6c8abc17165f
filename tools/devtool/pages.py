"""Replaces the generated sections of the manual."""

from pathlib import Path

from devtool.process import DevError


def replace_section(page: Path, name: str, text: str) -> None:
    """A section lies between the comments `<!-- name -->` and `<!-- end -->`."""
    before, start, rest = page.read_text().partition(f"<!-- {name} -->\n")
    _, end, after = rest.partition("<!-- end -->\n")
    if not end:
        raise DevError(f"{page} has no section '{name}'")
    page.write_text(f"{before}{start}{text.strip()}\n{end}{after}")

"""Properties of the machine code that speed depends on."""

import re
from pathlib import Path

import pytest

from graphs import make_model, save
from support import Program


@pytest.mark.parametrize("target", ["x86-avx2", "x86-avx512"])
def test_tiles_stay_in_registers(relayout: Program, tmp_path: Path, target: str) -> None:
    body = "a = Conv(x, u) b = Conv<pads=[1,1,1,1]>(a, v) y = Conv(b, u)"
    model = save(
        make_model("float[1,64,40,56] x", body, u=(64, 64, 1, 1), v=(64, 64, 3, 3)), tmp_path
    )
    flags = [f"--target={target}", "--winograd=false", "--emit=asm", "-o", "-"]
    code = relayout("compile", model, *flags).stdout
    loops = re.findall(r"(?ms)^(\.LBB\w+):((?:(?!^\.LBB).)*?)\tj\w+\t\1$", code)
    tiles = [body for _, body in loops if body.count("vfmadd") >= 8]
    assert len(tiles) >= 3
    for body in tiles:
        assert not re.search(r"%[yz]mm.*%rsp|%rsp.*%[yz]mm", body), body

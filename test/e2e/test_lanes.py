"""Every elementwise op compiles, and is right, at every count of lanes."""

from pathlib import Path

import pytest

from graphs import check_against_reference, make_model, save
from support import Program

UNARY = "Abs Ceil Cos Erf Exp Floor Log Neg Relu Sigmoid Sin Softplus Sqrt Tanh"
BINARY = "Add Div Max Min Mul Pow PRelu Sub"
BODIES = {
    **{op: f"y# = {op}(a#)" for op in UNARY.split()},
    **{op: f"y# = {op}(a#, b#)" for op in BINARY.split()},
    "Where": "c# = Less(a#, b#) y# = Where(c#, a#, b#)",
    "Cast": "i# = Cast<to=7>(a#) j# = Cast<to=6>(i#) k# = Cast<to=9>(j#) y# = Cast<to=1>(k#)",
    "integers": "i# = Cast<to=7>(a#) j# = Mul(i#, i#) k# = Div(j#, n) y# = Mod(k#, n)",
}


@pytest.mark.parametrize("target", ["x86-avx2", "host"])
@pytest.mark.parametrize("name", BODIES)
def test_lanes(relayout: Program, tmp_path: Path, name: str, target: str) -> None:
    counts = [str(count) for count in range(1, 18)]

    def repeat(text: str, separator: str) -> str:
        return separator.join(text.replace("#", count) for count in counts)

    inputs, outputs = repeat("float[#] a#, float[#] b#", ", "), repeat("y#", ", ")
    model = make_model(inputs, repeat(BODIES[name], " "), outputs, n=3)
    check_against_reference(relayout, target, save(model, tmp_path), tmp_path)

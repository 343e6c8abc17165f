"""A symbolic batch stays open through shape arithmetic, and through ops that mix its samples."""

from pathlib import Path

import pytest

from graphs import check_against_reference, make_model, run_reference, save
from running import check_model, on_each_target
from support import Program

X = "float[N,4,3,3] x"
BATCH = "s = Shape(x) n = Gather(s, first)"
LISTS = {"first": [0], "one": [1], "four": [4], "rest": [-1]}

OPEN = {
    "classifier": make_model(
        X,
        "c = Conv(x, w) p = GlobalAveragePool(c) f = Flatten(p) y = Gemm<transB=1>(f, m, b)",
        w=(6, 4, 2, 2),
        m=(5, 6),
        b=(5,),
    ),
    "view": make_model(X, f"{BATCH} t = Concat<axis=0>(n, rest) y = Reshape(x, t)", **LISTS),
    "merged_with_channels": make_model(
        X,
        f"""{BATCH} m = Mul(n, four) t = Concat<axis=0>(m, rest) r = Reshape(x, t)
            p = Softmax(r) y = Reshape(p, s)""",
        **LISTS,
    ),
    "divided_by_itself": make_model(
        X,
        f"{BATCH} z = Size(x) d = Div(z, n) t = Concat<axis=0>(rest, d) y = Reshape(x, t)",
        **LISTS,
    ),
    "token_for_each_sample": make_model(
        X,
        f"""{BATCH} t = Concat<axis=0>(n, rest, rest, rest) o = Equal(t, rest) u = Where(o, one, t)
            e = Expand(token, u) y = Concat<axis=1>(e, x)""",
        token=(1, 1, 3, 3),
        **LISTS,
    ),
    "resize_to_sizes": make_model(
        X, 's = Shape<end=2>(x) t = Concat<axis=0>(s, hw) y = Resize(x, "", "", t)', hw=[5, 7]
    ),
    "two_inputs": make_model(f"{X}, float[N,4,1,1] z", "y = Mul(x, z)"),
}

MIXED = {
    "first_sample": make_model(X, "y = Slice(x, first, one, first)", **LISTS),
    "joined_batches": make_model(X, "y = Concat<axis=0>(x, x)"),
    "fixed_view": make_model(X, "y = Reshape(x, t)", t=[2, 36]),
    "fixed_operand": make_model(X, "y = Add(x, w)", w=(2, 4, 3, 3)),
    "batch_as_data": make_model(X, f"{BATCH} f = Cast<to=1>(n) y = Div(x, f)", **LISTS),
    "batch_as_output": make_model(X, "y = Shape(x)"),
}

# A shape that is no polynomial of the batch.
MIXED |= {
    f"shape_from_{op.lower()}": make_model(
        X,
        f"""{BATCH} a = {op}(n, four) b = Cast<to=7>(a) c = Add(b, one)
                t = Concat<axis=0>(c, rest) y = Reshape(x, t)""",
        **LISTS,
    )
    for op in ("Equal", "Less", "Min")
}

# A shape from a function that has no exact result.
FIXED = {
    f"shape_from_{op.lower()}": make_model(
        X,
        f"""{BATCH} f = Cast<to=1>(n) a = {op}(f) b = Cast<to=7>(a) c = Add(b, one)
                t = Concat<axis=0>(c, rest) y = Reshape(x, t)""",
        **LISTS,
    )
    for op in ("Exp", "Log")
}


@on_each_target
@pytest.mark.parametrize("batch", [1, 3, 8])
@pytest.mark.parametrize("name", OPEN)
def test_any_batch(relayout: Program, tmp_path: Path, name: str, batch: int, target: str) -> None:
    check_against_reference(
        relayout, target, save(OPEN[name], tmp_path), tmp_path, batch, "--keep-open"
    )


@on_each_target
@pytest.mark.parametrize("name", MIXED)
def test_mixed_samples(relayout: Program, tmp_path: Path, name: str, target: str) -> None:
    model = save(MIXED[name], tmp_path)
    check_against_reference(relayout, target, model, tmp_path, 2, "--keep-open")


@pytest.mark.parametrize("name", FIXED)
def test_needs_a_fixed_batch(relayout: Program, tmp_path: Path, name: str) -> None:
    model = save(FIXED[name], tmp_path)
    assert "pass --input-shape" in relayout("import", model, status=1).stderr
    inputs, expected = run_reference(model, batch=2)
    check_model(
        relayout, "interpreter", model, inputs, expected, tmp_path, "--input-shape=x=2x4x3x3"
    )


def test_one_shape_binds_a_symbol_everywhere(relayout: Program, tmp_path: Path) -> None:
    model = save(make_model("float[N,H] x, float[N,H] z", "y = Add(x, z)"), tmp_path)
    text = relayout("import", model, "--input-shape=x=3x5").stdout
    assert "(tensor<3x5xf32>, tensor<3x5xf32>)" in text

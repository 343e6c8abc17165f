"""Integers are exact over their whole range, when folded as when run."""

from pathlib import Path

import numpy as np
import pytest

from graphs import make_model, save
from running import check_model, on_each_target
from support import Program

BIG = np.array([2**62 + 1, -(2**62) - 3, 2**53 + 1, 2**63 - 1, -7, 300])
OTHER = np.array([2**62 - 1, 2**62 + 7, -3, 2**63 - 2, 2**63 - 1, -(2**63)])
CASES = {
    "y = Add(x, w)": BIG + OTHER,
    "y = Mul(x, w)": BIG * OTHER,
    "y = Mod(x, w)": BIG % OTHER,
    "y = Mod<fmod=1>(x, w)": np.fmod(BIG, OTHER),
    "y = Max(x, w)": np.maximum(BIG, OTHER),
    "y = Greater(x, w)": BIG > OTHER,
    "y = MatMul(x, w)": np.array(BIG @ OTHER),
    "y = ReduceSum(x)": BIG.sum(keepdims=True),
    "y = Cast<to=6>(x)": BIG.astype(np.int32),
    "y = Cast<to=2>(x)": BIG.astype(np.uint8),
}


@on_each_target
@pytest.mark.parametrize("body", CASES)
@pytest.mark.parametrize("is_folded", [False, True])
def test_exact(relayout: Program, tmp_path: Path, target: str, body: str, is_folded: bool) -> None:
    weights = {"w": OTHER, "x": BIG} if is_folded else {"w": OTHER}
    model = save(make_model("" if is_folded else "int64[6] x", body, **weights), tmp_path)
    check_model(relayout, target, model, [] if is_folded else [BIG], [CASES[body]], tmp_path)


@pytest.mark.parametrize("kind", ["i1", "<i2", ">i4", "u1", "<u2", ">u4", "<u8"])
def test_npy_of_any_integer_type(relayout: Program, tmp_path: Path, kind: str) -> None:
    model = save(make_model("int64[3] x", "y = Neg(x)"), tmp_path)
    x = np.array([0, 1, min(np.iinfo(kind).max, 2**63 - 1)], kind)
    check_model(relayout, "interpreter", model, [x], [-x.astype(np.int64)], tmp_path)


def test_npy_with_its_type_last(relayout: Program, tmp_path: Path) -> None:
    model = save(make_model("int64[3] x", "y = Neg(x)"), tmp_path)
    header = b"{'shape': (3,), 'fortran_order': False, 'descr': '<i8'}".ljust(117) + b"\n"
    path = tmp_path / "x.npy"
    path.write_bytes(b"\x93NUMPY\1\0" + bytes([len(header), 0]) + header + BIG[:3].tobytes())
    check_model(relayout, "interpreter", model, [path], [-BIG[:3]], tmp_path)

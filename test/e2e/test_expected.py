"""`verify` with the user's own outputs, and the files that hold several tensors."""

import re
import shutil

import numpy as np
import onnx
import pytest

from graphs import make_model, save
from support import CASES, read_tensor

A, B = np.arange(6, dtype=np.float32).reshape(2, 3), np.ones((2, 3), np.float32)


@pytest.fixture
def model(tmp_path):
    graph = make_model("float[N,3] a, float[N,3] b", "s = Add(a, b) d = Sub(a, b)", "s, d")
    return save(graph, tmp_path)


@pytest.mark.parametrize(
    "write",
    [
        lambda path: np.savez(path, b=B, a=A),
        lambda path: np.savez(path, A, B),
        lambda path: np.savez_compressed(path, a=np.asfortranarray(A, ">f8"), b=B, note="text"),
    ],
)
def test_archives(relayout, model, tmp_path, write):
    write(tmp_path / "in.npz")
    relayout("run", model, f"--input={tmp_path}/in.npz", f"--output={tmp_path}/out.npz")
    outputs = np.load(tmp_path / "out.npz")
    assert {name: outputs[name].tolist() for name in outputs} == {
        "s": (A + B).tolist(),
        "d": (A - B).tolist(),
    }


@pytest.mark.parametrize(
    ("arrays", "damage", "message"),
    [
        ({"a": A, "c": B}, bytes, "no array is named after input 'b'; it has 'a', 'c'"),
        ({"a": A, "b": B.T}, bytes, "input 'b' must have shape"),
        ({"a": A, "b": np.array([None])}, bytes, "in.npz: "),
        ({"a": A, "b": B}, lambda data: data[:-40], "not a .npz file"),
        ({"a": A, "b": B}, lambda data: data.replace(B.tobytes(), A.tobytes()), "array 'b': CRC"),
    ],
)
def test_bad_archives(relayout, model, tmp_path, arrays, damage, message):
    path, output = tmp_path / "in.npz", tmp_path / "out.npz"
    np.savez(path, **arrays)
    path.write_bytes(damage(path.read_bytes()))
    done = relayout("run", model, f"--input={path}", f"--output={output}", status=1)
    assert message in done.stderr and not output.exists()


def test_the_size_of_each_error(relayout, model, tmp_path):
    np.savez(tmp_path / "in.npz", a=A, b=B)
    np.savez(tmp_path / "out.npz", s=A + B, d=A - B + 0.25)
    files = [f"--input={tmp_path}/in.npz", f"--expected={tmp_path}/out.npz"]
    done = relayout("verify", model, *files, status=1)
    errors = re.findall(
        r"(?m)^(\w+): output '(\w)', error \S+ of its norm and at most (\S+)", done.stdout
    )
    assert [(verdict, name, float(most)) for verdict, name, most in errors] == [
        ("right", "s", 0),
        ("WRONG", "d", 0.25),
    ]
    assert "1 output(s) differ from what is expected" in done.stderr
    assert "needs the --input" in relayout("verify", model, files[1], status=1).stderr


def test_a_test_folder(relayout, tmp_path):
    folder = shutil.copytree(CASES / "axis_split_unaligned", tmp_path / "case")
    second = shutil.copytree(folder / "test_data_set_0", folder / "test_data_set_1")
    assert relayout("verify", folder).stdout.count("right: output") == 4

    changed = onnx.numpy_helper.from_array(read_tensor(second / "output_1.pb") * 2)
    (second / "output_1.pb").write_bytes(changed.SerializeToString())
    first, rest = relayout("verify", folder, status=1).stdout.split(f"{second}:")
    assert "WRONG" not in first and rest.count("WRONG") == 1

    for data in list(folder.glob("test_data_set_*")):
        shutil.rmtree(data)
    assert "no folder test_data_set_0" in relayout("verify", folder, status=1).stderr

"""An open batch runs in slices, and long sequences in tiles, so the workspace stays small."""

import ctypes
import json

import numpy as np
import pytest

from calling import PROGRAMS, build_program, check_at_shapes, check_call, compile_model
from graphs import make_model, run_reference, save
from running import check_model, on_each_target

MLP = make_model(
    "float[N,1024] x", "a = MatMul(x, u) b = Relu(a) y = MatMul(b, v)", u=(1024, 512), v=(512, 24)
)


def count_workspace(library, *shapes):
    model, handle = ctypes.CDLL(library), ctypes.c_void_p()
    model.model_workspace_size.restype = ctypes.c_size_t
    arrays = [np.array(shape, np.int64) for shape in shapes]
    pointers = (ctypes.c_void_p * len(arrays))(*(array.ctypes.data for array in arrays))
    assert model.model_create(1, ctypes.byref(handle)) == 0
    assert model.model_bind(handle, pointers) == 0
    size = model.model_workspace_size(handle)
    model.model_destroy(handle)
    return size


def test_slices_of_every_size(relayout, tmp_path):
    model = save(MLP, tmp_path)
    code = compile_model(relayout, model, tmp_path)
    # A slice has about 500 samples.
    binder = build_program(PROGRAMS / "binder.c", tmp_path, *code)
    check_at_shapes(binder, model, [(rows, 1024) for rows in (1, 2, 7, 1201, 3, 496, 512, 513)], 2)
    inputs, (expected,) = run_reference(model, 1201)
    caller = build_program(PROGRAMS / "caller.c", tmp_path, "-DBATCHED", *code)
    check_call(caller, inputs, expected, 2, 1201)
    sizes = {count_workspace(code[0], (rows, 1024)) for rows in (1, 5, 3_000_000)}
    assert len(sizes) == 1 and sizes.pop() < 1.1 * 2**20


def test_a_gpu_takes_slices_too(relayout, tmp_path):
    model = save(make_model("float[N,3] x", "a = Relu(x) y = MatMul(a, u)", u=(3, 2)), tmp_path)
    code = compile_model(relayout, model, tmp_path, target="opencl")
    # No slice has more than 4,096 samples.
    binder = build_program(PROGRAMS / "binder.c", tmp_path, *code)
    check_at_shapes(binder, model, [(5, 3), (8195, 3), (1, 3)])


@on_each_target
@pytest.mark.parametrize("rows", [(3, 3), (3, 1), (0, 0)])
def test_batches_of_two_names(relayout, tmp_path, rows, target):
    """The second output has no batch, so is there even without a sample."""
    inputs = "float[N,4] x, float[M,4] z, float[4] c"
    model = save(make_model(inputs, "y = Add(x, z) d = Neg(c)", "y, d"), tmp_path)
    x, z, c = (np.full(shape, 2, np.float32) for shape in [(rows[0], 4), (rows[1], 4), 4])
    check_model(relayout, target, model, [x, z, c], [x + z, -c], tmp_path, "--keep-open")
    compile_model(relayout, model, tmp_path)
    assert "model_run_batch" in (tmp_path / "model.h").read_text()


def test_records_of_one_sample_serve_an_open_batch(relayout, tmp_path):
    model, records = save(MLP, tmp_path), tmp_path / "records.jsonl"
    records.touch()

    def list_workloads(*flags):
        report = json.loads(relayout("explain", model, "--json", *flags).stdout)
        return [call["workload"] for call in report["calls"]]

    one = list_workloads("--input-shape=x=1x1024")
    assert list_workloads(f"--records={records}") == one
    assert list_workloads() != one
    assert list_workloads(f"--records={records}", "--typical-shape=x=64x1024") != one


def make_attention(length):
    return make_model(
        f"float[1,2,{length},16] input",
        """x = MaxPool<kernel_shape=[1,1], strides=[2,1]>(input)
           t = Transpose<perm=[0,1,3,2]>(x) s = MatMul(x, t) n = Shape<start=2>(s)
           full = ConstantOfShape<value=float[1]{-1e9}>(n) upper = Trilu(full, one)
           mask = Unsqueeze(upper, axes) m = Add(s, mask) p = Softmax(m) y = MatMul(p, x)""",
        one=1,
        axes=[0, 1],
    )


@pytest.mark.parametrize("length", ["T", "16384"])
def test_neither_scores_nor_a_causal_mask_exist(relayout, tmp_path, length):
    (library,) = compile_model(relayout, save(make_attention(length), tmp_path), tmp_path)
    # Even a mask of bytes would take 64 MiB.
    assert library.stat().st_size < 2**20
    assert count_workspace(library, (1, 2, 16384, 16)) < 32 * 2**20


@on_each_target
@pytest.mark.parametrize("length", ["T", "600"])
def test_a_computed_mask_is_right(relayout, tmp_path, length, target):
    model = save(make_attention(length), tmp_path)
    inputs, expected = run_reference(model, 37)
    check_model(relayout, target, model, inputs, expected, tmp_path, "--keep-open")

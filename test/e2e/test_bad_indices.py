"""An index outside its tensor fails the run, with the node and the index."""

import ctypes

import numpy as np
import pytest

from bench.compiled import Library, addresses_of
from bench.problem import allocate
from calling import PROGRAMS, build_program, compile_model
from graphs import make_model, open_reference, save
from running import check_model
from support import Program

TARGETS = ["interpreter", "host", "opencl"]
REGIONS = np.float32([[0, 0, 3, 3], [1, 1, 4, 4]])

# The indices' type, the nodes, the weights, good indices, and a bad one with its axis's extent.
NODES = {
    "gather": ("int64[N]", "y = Gather(w, x)", {"w": (3, 4)}, [1, -3], (99999, 3)),
    "negative": ("int32[2, 1]", "y = Gather<axis = 1>(w, x)", {"w": (3, 4)}, [[3], [-4]], (-5, 4)),
    "huge": ("int64[2]", "y = Gather(w, x)", {"w": (3, 4)}, [0, 2], (2**63 - 1, 3)),
    "many": ("int64[3000]", "y = Gather(w, x)", {"w": (3,)}, [0, 1, 2] * 1000, (3, 3)),
    "elements": ("int64[1, 2]", "y = GatherElements(w, x)", {"w": (3, 2)}, [[2, -3]], (3, 3)),
    # The flat offset of this tuple is within the tensor.
    "tuples": ("int64[1, 2]", "y = GatherND(w, x)", {"w": (3, 4)}, [[0, 3]], (4, 4)),
    "scatter": (
        "int64[2]",
        "y = ScatterElements(w, x, u)",
        {"w": (5,), "u": (2,)},
        [4, -5],
        (2**32 + 1, 5),
    ),
    "scattered_rows": (
        "int64[2, 1]",
        'y = ScatterND<reduction = "add">(w, x, u)',
        {"w": (5, 3), "u": (2, 3)},
        [[4], [-5]],
        (-6, 5),
    ),
    "scattered_tuples": (
        "int64[1, 2]",
        "y = ScatterND(w, x, u)",
        {"w": (3, 4), "u": (1,)},
        [[0, 3]],
        (4, 4),
    ),
    "regions": (
        "int64[2]",
        "y = RoiAlign<sampling_ratio = 1>(w, r, x)",
        {"w": (2, 3, 6, 6), "r": REGIONS},
        [1, 0],
        (2, 2),
    ),
    "quantized": (
        "int64[2]",
        "d = DequantizeLinear(w, s) y = Gather(d, x)",
        {"w": np.arange(12, dtype=np.uint8).reshape(3, 4), "s": np.float32(0.5)},
        [2, 0],
        (3, 3),
    ),
}


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", NODES)
def test_run_fails(relayout: Program, tmp_path, name, target):
    kind, body, weights, good, (index, extent) = NODES[name]
    model = make_model(f"{kind} x", body, **weights)
    model.graph.node[-1].name = "look%sup"
    path = save(model, tmp_path)
    x = np.array(good, kind.partition("[")[0])
    check_model(relayout, target, path, [x], open_reference(path).run(None, {"x": x}), tmp_path)
    x.flat[-1] = index
    np.save(tmp_path / "x.npy", x)
    files = [f"--input={tmp_path / 'x.npy'}", f"--output={tmp_path / 'y.npy'}"]
    error = relayout("run", path, f"--target={target}", *files, status=1).stderr
    assert "look%sup" in error
    assert f"index {index} is outside an axis of {extent} elements" in error
    assert not (tmp_path / "y.npy").exists()


@pytest.mark.parametrize("target", ["host", "opencl"])
def test_any_sample_fails_once(relayout: Program, tmp_path, target):
    """The handle stays usable, and the message names the node that failed."""
    body = "a = Gather(v, x) b = Gather(w, x) y = Add(a, b)"
    path = save(make_model("int64[N, 2] x", body, v=(9,), w=(4,)), tmp_path)
    compile_model(relayout, path, tmp_path, target=target)
    library, handle = Library(tmp_path / "model.so"), ctypes.c_void_p()
    assert library.create(2, ctypes.byref(handle)) == 0
    shape = np.int64([3, 2])
    assert library.bind(handle, addresses_of([shape])) == 0
    workspace, y = allocate(library.workspace_size(handle) + 1), np.empty(shape, np.float32)
    for first, cause in [
        (3, b""),
        (5, b"'b': index 5"),
        (3, b""),
        (-20, b"'a': index -20"),
        (0, b""),
    ]:
        x = np.int64([[first, 0], [1, 2], [3, 0]])
        status = library.run(handle, addresses_of([x]), addresses_of([y]), workspace.ctypes.data)
        assert bool(status) == bool(cause) and cause in library.error()
    library.destroy(handle)


def test_binding_fails_for_known_indices(relayout: Program, tmp_path):
    path = save(make_model("float[1, T] x", "y = Gather<axis = 1>(x, i)", i=[1, -6]), tmp_path)
    np.save(tmp_path / "x.npy", np.ones((1, 5), np.float32))
    done = relayout("run", path, "--keep-open", f"--input={tmp_path / 'x.npy'}", status=1)
    assert "T must be at least 6, as node 'y' takes elements by their indices" in done.stderr


def test_a_queued_run_fails_a_later_call(relayout: Program, tmp_path):
    path = save(make_model("int64[1] x", "y = Gather(w, x)", w=(3,)), tmp_path)
    code = compile_model(relayout, path, tmp_path, target="opencl")
    done = build_program(PROGRAMS / "opencl_bad_index.c", tmp_path, *code, "-l:libOpenCL.so.1")()
    assert done.stdout == "in an earlier run, node 'y': index 7 is outside an axis of 3 elements\n"

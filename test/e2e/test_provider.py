"""The execution provider, within ONNX Runtime."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

from calling import PROGRAMS, build_program
from graphs import make_model, save
from hosting import check_hosted, find_library, list_parts, make_options, open_alone, open_hosted
from support import Program, assert_right

pytestmark = pytest.mark.usefixtures("provider")

# It keeps the rows whose sum is positive, so the data decide the size of the second product.
DETECTOR = make_model(
    "float[N,64] x",
    """a = MatMul(x, w) s = ReduceSum<keepdims=0>(a, one) p = Greater(s, zero) n = NonZero(p)
    i = Squeeze(n, first) g = Gather(a, i) y = MatMul(g, v)""",
    w=(64, 32),
    v=(32, 8),
    one=[1],
    first=[0],
    zero=0.0,
)
DETECTOR_PARTS = [["Gather", "MatMul", "Squeeze"], ["Greater", "MatMul", "ReduceSum"]]
CONV = make_model("float[1,8,H,W] x", "c = Conv(x, w) y = Relu(c)", w=(32, 8, 3, 3))


def normal(*shape):
    return np.random.default_rng(sum(shape)).normal(size=shape).astype(np.float32)


def assert_ran_ours(capfd):
    assert "] Relayout " not in capfd.readouterr().err


def test_a_size_from_the_data_is_open_in_the_next_part(capfd):
    session = open_hosted(DETECTOR)
    assert list_parts(session) == DETECTOR_PARTS
    for rows in (7, 40):
        check_hosted(session, DETECTOR, {"x": normal(rows, 64)})
    assert_ran_ours(capfd)
    check_hosted(session, DETECTOR, {"x": np.zeros((3, 64), np.float32)})


def test_a_path_that_leaves_and_returns_splits_a_part():
    model = make_model("float[4,4] x", "a = Relu(x) t = Tan(a) b = Neg(a) y = Add(b, t)")
    session = open_hosted(model)
    assert list_parts(session) == [["Add"], ["Neg", "Relu"]]
    check_hosted(session, model, {"x": normal(4, 4)})


def test_shapes_ranks_and_weights_reach_later_parts(capfd):
    """ONNX Runtime knows neither the rank after the reshape, nor the channels after the pad."""
    model = make_model(
        "float[1,3,H,W] x, int64[8] pads",
        """s = Shape(x) r = Reshape(x, s) p = Pad(r, pads) t = Transpose<perm=[1,0,2,3]>(w)
        c = Conv(p, t) m = ReduceMean(c, axes) e = Expand(m, s) y = Add(e, x)""",
        w=(3, 3, 3, 3),
        axes=[2, 3],
    )
    session = open_hosted(model)
    assert ["Add", "Conv", "Expand", "ReduceMean", "Transpose"] in list_parts(session)
    for shape in [(5, 9), (8, 4)]:
        feed = {"x": normal(1, 3, *shape), "pads": np.array([0, 0, 1, 2] * 2)}
        check_hosted(session, model, feed)
    assert_ran_ours(capfd)


def test_a_rounding_in_a_later_part_keeps_the_last_bit():
    """With a reciprocal, 41 / 41 would be below 1."""
    body = "d = Div(x, n) s = Optional(d) g = OptionalGetElement(s) y = Floor(g)"
    model = make_model("float[8] x", body, n=41.0)
    session = open_hosted(model)
    assert list_parts(session) == [["Div"], ["Floor"]]
    check_hosted(session, model, {"x": 41 * np.arange(8, dtype=np.float32)})


def test_bodies_of_branches_and_loops(cached, capfd):
    model = make_model(
        "float[4,16] x, bool c, int64 n",
        """b = If(c) <then_branch = t () => (float[4,16] p) { p = MatMul(x, w) },
                      else_branch = e () => (float[4,16] q) { q = Neg(x) }>
        y = Loop(n, "", b) <body = l (int64 i, bool go, float[4,16] h) => (bool on, float[4,16] o) {
            on = Identity(go) m = MatMul(h, w) o = Sin(m) }>""",
        w=normal(16, 16) / 4,
    )
    session = open_hosted(model, min_products=1)
    assert len(cached()) == 2
    for condition in (True, False):
        check_hosted(
            session, model, {"x": normal(4, 16), "c": np.array(condition), "n": np.array(3)}
        )
    assert_ran_ours(capfd)


def test_the_log_says_why_nodes_stay(capfd):
    options = make_options()
    options.log_severity_level = 1
    assert list_parts(open_hosted(DETECTOR, options, min_products=1e12)) == []
    log = capfd.readouterr().err
    assert "leaves NonZero 'n': the op is not supported" in log
    assert re.search(r"leaves 3 nodes from MatMul 'a': \d+ products are too few to gain", log)


def test_the_command_shows_the_same(relayout, tmp_path):
    small = make_model("float[1,8,9,9] x", "c = Conv(x, w) y = Tan(c)", w=(4, 8, 3, 3))
    assert relayout("partition", save(small, tmp_path)).stdout.splitlines() == [
        "leaves Tan 'y': the op is not supported in opset 20",
        "leaves 1 node from Conv 'c': 14112 products are too few to gain",
    ]
    assert relayout("partition", save(CONV, tmp_path)).stdout.startswith("takes 2 nodes")


def test_a_part_that_does_not_compile_stays(capfd, monkeypatch):
    monkeypatch.setenv("CC", "false")
    session = open_hosted(CONV)
    assert "leaves 2 nodes from Conv 'c', which did not compile" in capfd.readouterr().err
    assert list_parts(session) == []
    check_hosted(session, CONV, {"x": normal(1, 8, 9, 9)})


def test_an_unknown_option_is_refused():
    with pytest.raises(Exception, match="'targt' is none of Relayout's options"):
        open_hosted(CONV, targt="x86")


def test_sizes_that_a_part_refuses_go_back_to_the_host(capfd):
    """ONNX Runtime does not hold a model to the names of its sizes."""
    model = make_model(
        "float[1,T] x, float[1,T] z", "c = Concat<axis=1>(x, z) y = Mul(c, w)", w=(1,)
    )
    session = open_hosted(model)
    for _ in range(2):
        check_hosted(session, model, {"x": normal(1, 5), "z": normal(1, 3)})
    assert capfd.readouterr().err.count("hands back 2 nodes") == 1


def test_a_constant_from_a_part_that_was_handed_back_is_checked():
    """By their names the two lengths are equal, so the first part takes 0 as their difference."""
    model = make_model(
        "float[1,T] x, float[1,T] z",
        """a = Size(x) b = Size(z) d = Sub(a, b) t = Tan(x) f = Cast<to=1>(d) y = Add(t, f)""",
    )
    check_hosted(open_hosted(model), model, {"x": normal(1, 5), "z": normal(1, 3)})


def test_bad_input_fails_only_its_run():
    model = make_model("int64[N] i", "y = Gather(w, i)", w=(5, 3))
    session = open_hosted(model, make_options(threads=2))
    with pytest.raises(Exception, match="node 'y'"):
        session.run(None, {"i": np.array([9])})
    check_hosted(session, model, {"i": np.array([4, 0])})


def test_concurrent_runs_start_no_threads(cached):
    def count_threads():
        return len(list(Path("/proc/self/task").iterdir()))

    feeds = [{"x": normal(1, 8, 40 + size, 60)} for size in range(32)]
    for threads in (1, 3):
        session = open_hosted(CONV, make_options(threads))
        before = count_threads()
        check_hosted(session, CONV, feeds[0])
        assert count_threads() <= before
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(check_hosted, [session] * 32, [CONV] * 32, feeds))
    assert len(cached()) == 1


@pytest.mark.parametrize("is_embedded", [0, 1])
def test_context_models(tmp_path, monkeypatch, is_embedded):
    path = tmp_path / "saved.onnx"
    entries = {"enable": 1, "file_path": path, "embed_mode": is_embedded}
    open_hosted(DETECTOR, make_options(**{f"ep.context_{k}": v for k, v in entries.items()}))
    saved = onnx.load(path)
    assert [node.op_type for node in saved.graph.node] == ["EPContext", "NonZero", "EPContext"]
    assert len(list(tmp_path.glob("saved_*.bin"))) == (0 if is_embedded else 2)

    # Nothing can be compiled any more.
    monkeypatch.setenv("RELAYOUT_CACHE", "/dev/null/cache")
    session = open_hosted(path, make_options(is_optimized=True))
    for x in (normal(9, 64), np.zeros((3, 64), np.float32)):
        check_hosted(session, DETECTOR, {"x": x})

    (code,) = (each for each in saved.graph.node[0].attribute if each.name == "ep_cache_context")
    if is_embedded:
        code.s = code.s[:-100]
    else:
        (tmp_path / code.s.decode()).write_bytes((tmp_path / code.s.decode()).read_bytes()[:-100])
    with pytest.raises(Exception, match="is damaged; compile the model again"):
        open_hosted(save(saved, tmp_path))


def test_the_body_of_an_op_that_the_host_expands_stays():
    model = make_model(
        "float[3] x",
        """s = SequenceConstruct(x, x) m = SequenceMap(s) <body = b (float[3] p) => (float[3] q) {
            q = Neg(p) }> y = ConcatFromSequence<axis=0>(m)""",
    )
    check_hosted(open_hosted(model), model, {"x": normal(3)})


def test_a_program_in_c(bin_dir, tmp_path):
    settings = (bin_dir.parent / "CMakeCache.txt").read_text()
    headers = re.search(r"(?m)^RELAYOUT_ONNXRUNTIME_HEADERS:\w+=(.*)", settings)[1]
    (host,) = Path(onnxruntime.__file__).parent.glob("capi/libonnxruntime.so.*")
    (tmp_path / "libonnxruntime.so.1").symlink_to(host)
    flags = ["-isystem", headers, host, f"-Wl,-rpath,{tmp_path}"]
    model = make_model("float[1,8,30,30] x", "y = Conv(x, w)", w=(16, 8, 3, 3))
    program = build_program(PROGRAMS / "hosted.c", tmp_path, *flags)
    result = np.array(program(find_library(bin_dir), save(model, tmp_path)).stdout.split(), "f")
    (expected,) = open_alone(model).run(None, {"x": np.ones((1, 8, 30, 30), np.float32)})
    assert_right(result, expected.ravel())


def test_the_library_brings_nothing_into_its_host(bin_dir):
    library, readelf = find_library(bin_dir), Program(Path("readelf"))
    needed = re.findall(r"NEEDED.*\[([\w+-]+)", readelf("-d", library).stdout)
    assert set(needed) <= {"libc", "libm", "libgcc_s", "ld-linux-x86-64"}
    symbols = re.findall(
        r"(?m)(?:GLOBAL|WEAK|UNIQUE) +DEFAULT +\d+ (\w+)",
        readelf("-W", "--dyn-syms", library).stdout,
    )
    assert sorted(symbols) == ["CreateEpFactories", "ReleaseEpFactory"]

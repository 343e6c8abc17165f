"""Tests of the installed package. `test_python.py` runs them, away from the checkout."""

import fcntl
import gc
import multiprocessing
import os
import random
import re
import shutil
import subprocess
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import pytest

import relayout

BUNDLE = Path(relayout.__file__).with_name("_bundle")


def make_model(inputs="float[N,3,H,W] x", body=None, outputs="y, m", seed=0):
    body = body or "c = Conv<strides=[2,2]>(x, w) y = Relu(c) m = GlobalAveragePool(y)"
    model = onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["" : 20]> g ({inputs}) => ({outputs}) {{ {body} }}'
    )
    weight = np.random.default_rng(seed).normal(size=(16, 3, 3, 3)).astype(np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(weight, "w"))
    return model


def make_feed(*shape):
    return {"x": np.random.default_rng(1).normal(size=shape or (1, 3, 9, 9)).astype(np.float32)}


def check(session, model, feed):
    expected = onnxruntime.InferenceSession(model.SerializeToString()).run(None, feed)
    for result, reference in zip(session.run(None, feed), expected, strict=True):
        np.testing.assert_allclose(result, reference, rtol=1e-4, atol=1e-4, strict=True)


def count_own(kind):
    return len(list(Path("/proc/self", kind).iterdir()))


def run_python(code, *arguments, python=sys.executable):
    return subprocess.Popen([python, "-c", code, *arguments], stdout=subprocess.PIPE, text=True)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("RELAYOUT_CACHE", str(tmp_path / "cache"))
    return lambda: sorted((tmp_path / "cache").glob("*.so"))


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return relayout.compile(make_model(), tmp_path_factory.mktemp("library") / "model.so")


@pytest.mark.parametrize("ort", [onnxruntime, relayout])
def test_only_the_import_changes(ort, tmp_path):
    onnx.save(make_model(), tmp_path / "model.onnx")
    options = ort.SessionOptions()
    options.intra_op_num_threads = 2
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_ALL
    session = ort.InferenceSession(
        str(tmp_path / "model.onnx"), sess_options=options, providers=["CPUExecutionProvider"]
    )
    (given,) = session.get_inputs()
    assert (given.name, given.type, given.shape) == ("x", "tensor(float)", ["N", 3, "H", "W"])
    assert [output.name for output in session.get_outputs()] == ["y", "m"]
    assert session.get_outputs()[1].shape == ["N", 16, 1, 1]
    for shape in [(1, 3, 3, 3), (3, 3, 40, 21), (1, 3, 8, 8)]:
        check(session, make_model(), make_feed(*shape))
    (mean,) = session.run(["m"], {"x": np.ones((1, 3, 3, 3)).tolist()})
    assert mean.shape == (1, 16, 1, 1)


@pytest.mark.parametrize("ort", [onnxruntime, relayout])
def test_what_a_session_says_of_its_model(ort):
    model = make_model("float[N,3,?,W] x", outputs="float[N,16,rows,?] y, float[count,16,1,1] m")
    model.producer_name, model.model_version, model.doc_string = "maker", 7, "Finds cats"
    onnx.helper.set_model_props(model, {"names": "{0: 'chat étique'}"})
    session = ort.InferenceSession(model.SerializeToString())
    assert session.get_inputs()[0].shape == ["N", 3, None, "W"]
    assert session.get_outputs()[0].shape == ["N", 16, "rows", None]
    meta = session.get_modelmeta()
    assert (meta.producer_name, meta.version, meta.description) == ("maker", 7, "Finds cats")
    assert (meta.graph_name, meta.custom_metadata_map) == ("g", {"names": "{0: 'chat étique'}"})


@pytest.mark.parametrize("kind", ["SessionOptions", "RunOptions"])
def test_options_have_onnx_runtimes_defaults(kind):
    ours, theirs = getattr(relayout, kind)(), getattr(onnxruntime, kind)()
    for name, value in vars(type(ours)).items():
        if not name.startswith("_") and not callable(value):
            assert str(value) == str(getattr(theirs, name)), name


def test_what_a_session_cannot_do_is_said(library):
    with pytest.warns(UserWarning, match="is no CUDAExecutionProvider"):
        relayout.InferenceSession(library, providers=[("CUDAExecutionProvider", {})])
    model = make_model("float[1,3,9,9] x, float[16,3,3,3] w")
    feed = make_feed() | {"w": np.ones((16, 3, 3, 3), np.float32)}
    with pytest.raises(relayout.InputError, match=r"has a default value.*cut_inputs=\['w'\]"):
        relayout.InferenceSession(model).run(None, feed)
    check(relayout.InferenceSession(model, cut_inputs=["w"]), model, feed)


def test_a_program_runs_unchanged_on_the_provider(tmp_path, cache):
    if not (BUNDLE / "lib" / "libRelayoutProvider.so").exists():
        pytest.skip("the provider was built without the headers of ONNX Runtime")
    onnx.save(make_model(), tmp_path / "model.onnx")
    (tmp_path / "beside.py").write_text("from onnxruntime import InferenceSession, SessionOptions")
    (tmp_path / "program.py").write_text("""if __name__ == "__main__":
        import sys, numpy, beside
        options = beside.SessionOptions()
        for providers in (None, ["CPUExecutionProvider"]):
            session = beside.InferenceSession(sys.argv[1], options, providers)
            y = session.run(None, {"x": numpy.ones((1, 3, 9, 9), "f")})[0]
            print(session.get_providers()[0], f"{y.sum():.1f}")
        sys.exit(3)""")
    words = [tmp_path / "program.py", tmp_path / "model.onnx"]
    alone, hosted = (
        subprocess.run([sys.executable, *start, *words], stdout=subprocess.PIPE, text=True)
        for start in ([], ["-m", "relayout"])
    )
    assert hosted.stdout == alone.stdout.replace("CPU", "Relayout") != alone.stdout
    assert hosted.returncode == 3 and len(cache()) == 1


def test_torch_compile(tmp_path, monkeypatch):
    python = os.environ["TORCH_PYTHON"]
    if not Path(python).exists() or run_python("import onnxscript", python=python).wait():
        pytest.skip("tools/dev extras installs PyTorch and its exporter")
    for path in BUNDLE.parents[1].glob("relayout*"):
        (tmp_path / path.name).symlink_to(path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    subprocess.run([python, "compiled_by_torch.py"], check=True)


def test_the_manuals_examples():
    names = {}
    for block in re.findall(r"(?ms)^```python\n(.*?)^```", Path("docs/python.md").read_text()):
        exec(block, names)
    assert len(names["edges"]) == 2 and names["library"].exists() and names["plan"]["convs"]


def test_optimize_takes_every_form_of_a_module(tmp_path):
    path, bytecode = Path("docs/examples/tosa.mlir"), tmp_path / "tosa.mlirbc"
    subprocess.run(["relayout-opt", path, "--emit-bytecode", "-o", bytecode], check=True)

    class Bound:
        operation = None

        def __str__(self):
            return path.read_text()

    forms = [path, path.read_text(), path.read_bytes(), bytecode.read_bytes(), Bound()]
    (text,) = {relayout.optimize(form, layout="NCHW8c", lower_packs=True) for form in forms}
    assert "linalg.generic" in text and not re.search(r"= (nn\.|tosa\.|linalg\.pack)", text)
    (tmp_path / "optimized.mlir").write_text(text)
    feed = {"input0": np.random.default_rng(0).random((1, 20, 12, 3), np.float32)}
    shapes = {"input0": [1, 20, 12, 3]}
    expected, result = (
        relayout.InferenceSession(model, input_shapes=shapes).run(None, feed)[0]
        for model in (path, tmp_path / "optimized.mlir")
    )
    np.testing.assert_allclose(result, expected, rtol=1e-4, atol=1e-5)


def test_optimize_reports_what_the_passes_say():
    path = Path("docs/examples/demo.mlir")
    assert "nn.conv" in relayout.optimize(path, keep=["nn.conv", "nn.pool"], winograd=False)
    assert '"my.op"' in relayout.optimize('"my.op"() : () -> ()')
    with pytest.warns(UserWarning, match="layout=NCHW8h is ignored"):
        relayout.optimize(path, layout="NCHW8h")
    with pytest.raises(relayout.CompileError, match=r"^<stdin>:1:\d+: .*model.mlir"):
        relayout.optimize("model.mlir")
    with pytest.raises(relayout.CompileError, match="z80"):
        relayout.optimize(path, target="z80")
    with pytest.raises(relayout.CompileError, match="is no value for the option 'layout'"):
        relayout.optimize(path, layout="NHWC winograd=false")
    with pytest.raises(TypeError, match="'layouts' is none of the options"):
        relayout.optimize(path, layouts="NHWC")
    with pytest.raises(TypeError, match="not NoneType"):
        relayout.optimize(None)


def test_every_form_of_a_model_shares_one_library(tmp_path, cache):
    model, path = make_model(), tmp_path / "-a modèl.onnx"
    onnx.save(model, path)
    for form in (model, model.SerializeToString(), path, str(path)):
        check(relayout.InferenceSession(form), model, make_feed())
    (library,) = cache()
    for form in (library, library.read_bytes()):
        check(relayout.InferenceSession(form), model, make_feed())
    fixed = relayout.InferenceSession(model, input_shapes={"x": [None, 3, 9, 9]})
    assert fixed.get_inputs()[0].shape == ["N", 3, 9, 9]
    assert len(cache()) == 2


def test_errors_name_keywords_and_not_flags():
    with pytest.raises(relayout.CompileError, match=r"^input_shapes names 'z', but"):
        relayout.InferenceSession(make_model(), input_shapes={"z": [1]})


def test_a_batch_may_be_empty():
    session = relayout.InferenceSession(make_model())
    wholes = session.run(None, feed := make_feed())
    results = session.run(None, {name: tensor[:0] for name, tensor in feed.items()})
    assert [x.shape for x in results] == [(0, *x.shape[1:]) for x in wholes]


def test_the_cache_follows_external_data(tmp_path, cache):
    for seed in (0, 1, 0):
        (tmp_path / "weights").unlink(missing_ok=True)
        external = {"save_as_external_data": True, "location": "weights", "size_threshold": 0}
        onnx.save(make_model(seed=seed), tmp_path / "model.onnx", **external)
        session = relayout.InferenceSession(tmp_path / "model.onnx")
        check(session, make_model(seed=seed), make_feed())
    assert len(cache()) == 2


def make_adder(value):
    model = make_model("float[300] x", "y = Add(x, c)", "y")
    constant = onnx.numpy_helper.from_array(np.full(300, value, np.float32))
    model.graph.node.insert(0, onnx.helper.make_node("Constant", [], ["c"], value=constant))
    return model


def find_addend(session):
    (result,) = session.run(None, {"x": np.zeros(300, np.float32)})
    (value,) = set(result.tolist())
    return value


@pytest.mark.parametrize("seed", range(3))
def test_sessions_open_and_close_in_any_order(tmp_path, cache, seed):
    """Meanwhile their files are overwritten in place, cut and removed."""
    libraries = [relayout.compile(make_adder(n), tmp_path / f"{n}.so") for n in range(3)]
    choices, sessions, reused = random.Random(seed), [], tmp_path / "reused.so"
    descriptors = count_own("fd")
    for step in range(150):
        number = choices.randrange(len(libraries))
        if sessions and choices.random() < 0.45:
            del sessions[choices.randrange(len(sessions))]
        else:
            shutil.copyfile(libraries[number], reused)
            forms = [make_adder(number), libraries[number], reused, reused.read_bytes()]
            sessions.append((number, relayout.InferenceSession(choices.choice(forms), threads=1)))
        if step % 50 == 49:
            choices.choice([Path.unlink, lambda path: os.truncate(path, 100)])(cache()[0])
        assert [find_addend(each) for _, each in sessions] == [each for each, _ in sessions]
    assert count_own("fd") == descriptors


def flip_a_bit(data):
    place = max(data.find(np.float32(7).tobytes()), 0)
    return data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]


@pytest.mark.parametrize("damage", [lambda d: b"", lambda d: d[: len(d) // 4], flip_a_bit])
def test_a_damaged_entry_is_compiled_again(tmp_path, damage):
    relayout.InferenceSession(make_adder(7))
    (path,) = (tmp_path / "cache").glob("*.so")
    path.write_bytes(damaged := damage(path.read_bytes()))
    assert find_addend(relayout.InferenceSession(make_adder(7))) == 7
    assert path.read_bytes() != damaged


def test_a_truncated_library_is_refused(library):
    for length in (10, library.stat().st_size // 4):
        with pytest.raises(relayout.Error, match="the library is truncated"):
            relayout.InferenceSession(library.read_bytes()[:length])


@pytest.mark.parametrize("is_external", [True, False])
def test_weights_are_replaced_during_a_compile(tmp_path, is_external):
    """The compiler waits to print its first step, which comes after it has read the model."""
    path = tmp_path / "model.onnx"

    def export(value):
        (tmp_path / "weights").unlink(missing_ok=True)
        external = {"location": "weights", "convert_attribute": True}
        onnx.save(make_adder(value), path, save_as_external_data=is_external, **external)

    export(1)
    reader, writer = os.pipe()
    os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))
    with (tmp_path / "library").open("wb") as library:
        command = ["relayout", "cached", "--progress", path]
        compiler = subprocess.Popen(command, stdout=library, stderr=writer)
    os.close(writer)
    while not list(tmp_path.glob("cache/*.part")):
        assert compiler.poll() is None
        time.sleep(0.01)
    export(2)
    with os.fdopen(reader, "rb") as said:
        assert b"progress" in said.read() and compiler.wait() == 0
    assert find_addend(relayout.InferenceSession(tmp_path / "library")) == 1
    for value in (2, 1):
        export(value)
        assert find_addend(relayout.InferenceSession(path)) == value


def test_the_cache_drops_what_was_used_least_recently(tmp_path, cache, monkeypatch):
    def use(seed):
        """The library that this adds, which takes 0.8 MiB."""
        model, known = make_model("float[200000] x", "y = Add(x, c)", "y"), set(cache())
        data = np.random.default_rng(seed).random(200000, np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(data, "c"))
        check(relayout.InferenceSession(model), model, make_feed(200000))
        return set(cache()) - known

    monkeypatch.setenv("RELAYOUT_CACHE_MIB", "2")
    first, _ = use(0), use(1)
    foreign, abandoned = tmp_path / "cache" / "notes.json", tmp_path / "cache" / f"{0:040}.part"
    foreign.write_bytes(bytes(2**22))
    abandoned.mkdir()
    assert not use(0)
    assert first | use(2) == set(cache())
    monkeypatch.setenv("RELAYOUT_CACHE_MIB", "0")
    assert use(3) == set(cache())
    assert len(list(foreign.parent.iterdir())) == 2 and foreign.exists()
    monkeypatch.setenv("RELAYOUT_CACHE_MIB", "2G")
    with pytest.raises(relayout.Error, match="RELAYOUT_CACHE_MIB must be a whole number"):
        use(3)


def test_processes_compile_once_between_them(tmp_path):
    onnx.save(make_model(), tmp_path / "model.onnx")
    code = """if True:
        import sys, relayout
        relayout._progress.Progress.advance = lambda _, s: s == "linking" and print("compiling")
        relayout.InferenceSession(sys.argv[1])
        print("ready")"""
    children = [run_python(code, tmp_path / "model.onnx") for _ in range(4)]
    words = sorted(word for child in children for word in child.communicate()[0].split())
    assert words == ["compiling", *["ready"] * 4]


def test_a_library_that_was_replaced_is_loaded_anew(tmp_path):
    sessions = []
    for seed in range(2):
        path = relayout.compile(
            make_model(seed=seed), tmp_path / "net.so", name="net", target="x86"
        )
        sessions.append(relayout.InferenceSession(path, name="net"))
    for seed, session in enumerate(sessions):
        check(session, make_model(seed=seed), make_feed())
    assert "net_run" in (tmp_path / "net.h").read_text()
    with pytest.raises(relayout.Error, match="has no function model_describe"):
        relayout.InferenceSession(path)

    del sessions, session
    gc.collect()
    assert "net.so" not in Path("/proc/self/maps").read_text()
    # A library that is gone must have left no handlers of forks behind.
    if not (child := os.fork()):
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0


def test_arrays_as_users_have_them(library):
    session, data = relayout.InferenceSession(library), make_feed(1, 3, 9, 9)["x"]
    first = session.run(None, {"x": data})[0]
    frozen = np.frombuffer(b"\0" + data.tobytes(), np.float32, offset=1).reshape(data.shape)
    for same in (np.asfortranarray(data), data.astype(">f4"), frozen, data.repeat(2, 3)[..., ::2]):
        again = session.run(None, {"x": same})[0]
        assert again is not first and np.array_equal(again, first)
    scalars = make_model("int64 x, bool b", "y = Add(x, x) m = Not(b)")
    check(relayout.InferenceSession(scalars), scalars, {"x": np.array(2**40), "b": np.array(True)})


@pytest.mark.parametrize(
    ("names", "feed", "message"),
    [
        (None, {}, "inputs are 'x', but it was given none"),
        (None, make_feed() | {"z": 1}, "given 'x', 'z'"),
        (["q"], make_feed(), "outputs are 'y', 'm', and not 'q'"),
        (None, {"x": np.ones((1, 3, 9, 9))}, "must be float32, not float64"),
        (None, {"x": "text"}, "is no array of float32"),
        (None, make_feed(3, 9, 9), r"must have shape \['N', 3, 'H', 'W'\], not \[3, 9, 9\]"),
        (None, make_feed(1, 4, 9, 9), "axis 1 must be 3"),
        (None, make_feed(1, 3, 2, 9), r"'x' has shape \[N=1, 3, H=2, W=9\], but H .* 'c'"),
        (None, make_feed(1, 3, 0, 9), "must be at least"),
    ],
)
def test_bad_input(library, names, feed, message):
    session = relayout.InferenceSession(library)
    with pytest.raises(relayout.InputError, match=message):
        session.run(names, feed)
    check(session, make_model(), make_feed())


def test_bad_model(tmp_path, cache, monkeypatch):
    with pytest.raises(relayout.CompileError, match=r"^unsupported ops .*NonZero \(node 'y'\)"):
        relayout.InferenceSession(make_model(body="y = NonZero(x)", outputs="y"))
    with pytest.raises(relayout.CompileError, match=r"absent\.onnx: cannot read"):
        relayout.InferenceSession(tmp_path / "absent.onnx")
    with pytest.raises(TypeError, match="'targt' is none of the options"):
        relayout.InferenceSession(make_model(), targt="x86")
    assert not cache()
    monkeypatch.setenv("RELAYOUT_CACHE", "/dev/null/cache")
    with pytest.raises(relayout.Error, match="set RELAYOUT_CACHE"):
        relayout.InferenceSession(make_model())


def test_threads_share_a_session(library):
    session = relayout.InferenceSession(library, threads=1)
    with ThreadPoolExecutor(4) as pool:
        feeds = [make_feed(1, 3, 50 + size, 60) for size in range(24)]
        list(pool.map(lambda feed: check(session, make_model(), feed), feeds))


def test_a_burst_leaves_no_threads_or_workspaces(library, monkeypatch):
    session, run = relayout.InferenceSession(library, threads=3), relayout._library.Handle.run
    session.run(None, make_feed())
    gc.collect()
    threads, meeting, workspaces = count_own("task"), threading.Barrier(6), []

    def run_together(handle, inputs):
        outputs = run(handle, inputs)
        workspaces.append(weakref.ref(handle._memory))
        meeting.wait(60)
        return outputs

    monkeypatch.setattr(relayout._library.Handle, "run", run_together)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda feed: session.run(None, feed), [make_feed()] * 6))
    deadline = time.monotonic() + 60
    while count_own("task") > threads and time.monotonic() < deadline:
        time.sleep(0.1)
    assert count_own("task") <= threads
    assert sum(each() is not None for each in workspaces) == 1


def test_a_run_releases_the_gil(library):
    session, feed = relayout.InferenceSession(library, threads=1), make_feed(8, 3, 600, 600)
    session.run(None, feed)
    go, events = threading.Event(), []
    other = threading.Thread(target=lambda: (go.wait(), events.append("other")))
    other.start()
    # With this, only a call that releases the GIL lets another thread run.
    sys.setswitchinterval(1000)
    go.set()
    for _ in range(100):
        events or session.run(None, feed)
    seen = list(events)
    sys.setswitchinterval(0.005)
    assert seen == ["other"]


def test_runs_after_a_fork(library):
    session = relayout.InferenceSession(library, threads=2)
    expected = session.run(None, make_feed())[0]
    child = multiprocessing.get_context("fork").Process(
        target=lambda: np.testing.assert_array_equal(session.run(None, make_feed())[0], expected)
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize("others", ["onnx, onnxruntime", "torch"])
def test_beside_other_packages(tmp_path, monkeypatch, others, is_first):
    python = os.environ["TORCH_PYTHON"] if others == "torch" else sys.executable
    if not Path(python).exists():
        pytest.skip("tools/dev extras installs PyTorch")
    (tmp_path / "relayout").symlink_to(BUNDLE.parent)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    onnx.save(make_model(), tmp_path / "model.onnx")
    start = "import relayout; session = relayout.InferenceSession(sys.argv[1], threads=2)"
    steps = [start, f"import {others}"][:: 1 if is_first else -1]
    data = f"{'torch' if others == 'torch' else 'numpy'}.ones((1, 3, 99, 99))"
    use = f"x = {data}; print(session.run(None, dict(x=(x @ x).tolist()))[0].shape)"
    child = run_python(
        "; ".join(["import numpy, sys", *steps, use]), tmp_path / "model.onnx", python=python
    )
    assert child.communicate()[0] == "(1, 16, 49, 49)\n" and child.returncode == 0


def test_progress_and_warnings(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(relayout._progress, "PATIENCE_SECONDS", 0)
    (tmp_path / "records").write_text('{"version":1')
    with pytest.warns(UserWarning, match="torn line"):
        relayout.InferenceSession(make_model(), records=tmp_path / "records")
    assert "generating code" in capsys.readouterr().err
    (conv,) = relayout.explain(make_model(), progress=False, target="x86-avx2")["convs"]
    assert conv["out_channels"] == 16 and not capsys.readouterr().err


def test_commands_need_nothing_outside_the_wheel(tmp_path):
    onnx.save(make_model(), tmp_path / "model.onnx")
    for command in (
        "relayout import model.onnx -o model.mlir",
        "relayout-opt model.mlir --nn-optimize",
        "relayout compile model.mlir --emit=object -o model.o",
        "relayout compile model.mlir --target=cuda -o gpu.so",
        "relayout verify model.onnx",
    ):
        subprocess.run(command.split(), cwd=tmp_path, check=True)
    version = subprocess.check_output(["relayout", "--version"], text=True)
    assert version.split()[1] == relayout.__version__
    listing = {"LD_TRACE_LOADED_OBJECTS": "1", "LD_LIBRARY_PATH": str(BUNDLE / "lib")}
    for program in (BUNDLE / "bin").iterdir():
        loaded = subprocess.check_output([program], env=listing, text=True)
        outside = {n for n, at in re.findall(r"(\w+)\S* => (\S+)", loaded) if str(BUNDLE) not in at}
        assert outside <= {"libc", "libm", "libz", "libgcc_s", "libstdc"}
    assert BUNDLE.with_name("py.typed").exists()

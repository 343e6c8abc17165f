"""Models and tensors are read as users have them, and graphs can be cut."""

import shlex
from pathlib import Path

import numpy as np
import onnx
import pytest

from graphs import make_model, run_reference, save
from running import Array, check_model
from support import Program, assert_right, read_tensor


def make_conv(shape: str = "1,3,5,6") -> onnx.ModelProto:
    return make_model(f"float[{shape}] x", "c = Conv(x, w, b) y = Relu(c)", w=(8, 3, 3, 3), b=(8,))


class Sample:
    """A small convolution, and a check that another form of it gives the same result."""

    def __init__(self, relayout: Program, folder: Path) -> None:
        self.relayout, self.folder = relayout, folder
        self.path = save(make_conv(), folder, "sample.onnx")
        (self.x,), (self.y,) = run_reference(self.path)

    def check(self, model: Path, *flags: str, x: Path | Array | None = None) -> None:
        inputs = [self.x if x is None else x]
        check_model(self.relayout, "interpreter", model, inputs, [self.y], self.folder, *flags)


@pytest.fixture
def sample(relayout: Program, tmp_path: Path) -> Sample:
    return Sample(relayout, tmp_path)


@pytest.mark.parametrize("location", ["weights.bin", "data/weights.bin"])
def test_external_data(sample: Sample, tmp_path: Path, location: str) -> None:
    (tmp_path / "data").mkdir()
    path = tmp_path / "model.onnx"
    onnx.save(make_conv(), path, save_as_external_data=True, location=location, size_threshold=0)
    sample.check(path)


def test_external_data_linked_as_in_a_download_cache(sample: Sample, tmp_path: Path) -> None:
    blobs, snapshot = tmp_path / "blobs", tmp_path / "snapshot"
    blobs.mkdir()
    snapshot.mkdir()
    onnx.save(make_conv(), blobs / "m", save_as_external_data=True, location="w", size_threshold=0)
    (snapshot / "model.onnx").symlink_to(blobs / "m")
    (snapshot / "w").symlink_to(blobs / "w")
    sample.check(snapshot / "model.onnx")


def test_weights_listed_as_inputs(sample: Sample, tmp_path: Path) -> None:
    model = make_conv()
    for weight in model.graph.initializer:
        info = onnx.helper.make_tensor_value_info(weight.name, weight.data_type, weight.dims)
        model.graph.input.insert(0, info)
    sample.check(save(model, tmp_path))


@pytest.mark.parametrize("shape", ["", "N,3,H,W", "?,?,?,?", "-1,3,-1,-1"])
def test_shape_from_the_command_line(sample: Sample, tmp_path: Path, shape: str) -> None:
    sample.check(save(make_conv(shape), tmp_path), "--input-shape=x=1x3x5x6")


def test_odd_names_stay_text(relayout: Program, sample: Sample, tmp_path: Path) -> None:
    name = 'im"age */ %0=\\ é\n\x1b[2J'
    model = make_conv("N,3,H,W")
    model.graph.input[0].name = model.graph.node[0].input[0] = name
    model.graph.output[0].name = model.graph.node[1].output[0] = name + "'"
    path = save(model, tmp_path, "my modèl $(v2), 100%.onnx")
    text = tmp_path / "it's 100%.mlir"
    relayout("import", path, f"--input-shape={name}=1x3x5x6", "-o", text)
    sample.check(text)
    printed = relayout("run", text, "--target=interpreter").stdout
    assert printed.startswith("im\"age */ %0=\\ é\\x0A\\x1B[2J': float32 [1, 8, 3, 4], min 0,")


@pytest.mark.parametrize("dtype", ["<f8", ">f4", ">f8"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_npy_forms(sample: Sample, dtype: str, order: str) -> None:
    sample.check(sample.path, x=sample.x.astype(dtype, order=order))


def test_pb_output(relayout: Program, sample: Sample, tmp_path: Path) -> None:
    x, y = tmp_path / "x.pb", tmp_path / "y.pb"
    onnx.save_tensor(onnx.numpy_helper.from_array(sample.x), x)
    relayout("run", sample.path, "--target=interpreter", f"--input={x}", f"--output={y}")
    assert onnx.load_tensor(y).name == "y"
    assert_right(read_tensor(y), sample.y)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_mlir_text(
    relayout: Program, sample: Sample, tmp_path: Path, encoding: str, newline: str
) -> None:
    path = tmp_path / "model.mlir"
    path.write_text(relayout("import", sample.path).stdout, encoding, newline=newline)
    sample.check(path)


def test_mlir_bytecode(relayout: Program, sample: Sample, tmp_path: Path) -> None:
    relayout("import", sample.path, "-o", tmp_path / "model.mlirbc")
    assert (tmp_path / "model.mlirbc").read_bytes().startswith(b"ML\xefR")
    sample.check(tmp_path / "model.mlirbc")


def test_shape_for_mlir(relayout: Program, tmp_path: Path) -> None:
    text = tmp_path / "model.mlir"
    relayout("import", save(make_conv("N,3,5,6"), tmp_path), "-o", text)
    assert "tensor<?x8x3x4xf32>" in text.read_text()
    fixed = relayout("import", text, "--input-shape=x=2x3x5x6").stdout
    assert "tensor<2x8x3x4xf32>" in fixed
    assert "?" not in fixed


def test_random_inputs_are_seeded(relayout: Program, sample: Sample) -> None:
    first, second = (relayout("run", sample.path, "--target=interpreter").stdout for _ in range(2))
    assert first == second
    assert first.startswith("y: float32 [1, 8, 3, 4], min 0, mean ")


def test_output_through_a_link(relayout: Program, sample: Sample, tmp_path: Path) -> None:
    link, file = tmp_path / "link.mlir", tmp_path / "file.mlir"
    file.write_text("old")
    link.symlink_to(file)
    relayout("import", sample.path, "-o", link)
    assert link.is_symlink()
    assert "nn.conv" in file.read_text()


def test_suggested_cut_drops_post_processing(
    relayout: Program, sample: Sample, tmp_path: Path
) -> None:
    body = """c = Conv(x, w, b) y = Relu(c) s = Shape(x) a = NonZero(y) d = NonZero(y)
              e = Reshape(a, s) z = my.ops.Decode(e, d)"""
    model = save(make_model("float[1,3,5,6] x", body, "z", w=(8, 3, 3, 3), b=(8,)), tmp_path)
    message = relayout("import", model, status=1).stderr
    assert message == (
        f"relayout: error: {model}: unsupported ops in opset 20: NonZero (node 'a' and 1 more), "
        "my.ops.Decode (node 'z'); to take the part before them, pass --cut-output='y'\n"
    )
    sample.check(model, *shlex.split(message.partition(", pass ")[2]))


def test_suggested_cut_sees_into_branches(relayout: Program, tmp_path: Path) -> None:
    body = """a = Relu(x) b = Neg(x)
              y = If<then_branch = t () => (p) { h = Abs(a) p = Exp(h) },
                     else_branch = e () => (q) { q = Abs(b) }>(flag)"""
    model = save(make_model("float[4] x, bool flag", body), tmp_path)
    message = relayout("import", model, status=1).stderr
    assert message.endswith("pass --cut-output='b' --cut-output='a'\n")


def test_suggested_cut_drops_preprocessing(
    relayout: Program, sample: Sample, tmp_path: Path
) -> None:
    body = "x = ImageDecoder(file) c = Conv(x, w, b) y = Relu(c)"
    model = save(make_model("uint8[L] file", body, w=(8, 3, 3, 3), b=(8,)), tmp_path)
    message = relayout("import", model, status=1).stderr
    assert "the part after them starts at 'x', but cannot be tried without shapes" in message
    sample.check(model, "--cut-input=x", "--input-shape=x=1x3x5x6")

    declared = onnx.load(model)
    declared.graph.value_info.append(onnx.helper.make_tensor_value_info("x", 1, [1, 3, 5, 6]))
    save(declared, tmp_path)
    assert relayout("import", model, status=1).stderr.endswith("pass --cut-input='x'\n")
    sample.check(model, "--cut-input=x")


@pytest.mark.parametrize("rest", ["y = my.ops.Last(r)", 'y = Pad<mode="bogus">(r, pads)'])
def test_no_cut_is_suggested_that_would_fail(relayout: Program, tmp_path: Path, rest: str) -> None:
    model = make_model("float[4] x", f"a = my.ops.First(x) r = Relu(a) {rest}", pads=[1, 1])
    model.graph.value_info.append(onnx.helper.make_tensor_value_info("a", 1, [4]))
    message = relayout("import", save(model, tmp_path), status=1).stderr
    assert "my.ops.First (node 'a')" in message and "--cut" not in message


def test_cut_keeps_the_inputs_that_it_reads(relayout: Program, tmp_path: Path) -> None:
    body = "p, q = Split<num_outputs=2>(x) r = Add(p, q) y = Mul(r, unread)"
    model = save(make_model("float[4] x, float[2] unread", body), tmp_path)
    p, x = np.float32([10, 20]), np.float32([1, 2, 3, 4])
    flags = ("--cut-input=p", "--input-shape=p=2", "--cut-output=r", "--cut-output=q")
    check_model(relayout, "interpreter", model, [p, x], [p + x[2:], x[2:]], tmp_path, *flags)

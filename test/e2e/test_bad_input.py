"""Bad input exits with 1, names the file, node and cause, and leaves outputs untouched."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx.external_data_helper import set_external_data

from graphs import make_model, save
from running import Array
from support import Program

X = "float[1,3,5,5] x"
Refusal = Callable[..., str]


@pytest.fixture
def refusal(relayout: Program, tmp_path: Path) -> Refusal:
    """Runs a model that must be refused, and gives the message after the culprit's path."""

    def run(model: Path, *flags: str, culprit: Path | None = None) -> str:
        output = tmp_path / "kept.npy"
        output.write_text("earlier result")
        before = set(tmp_path.iterdir())
        done = relayout(
            "run", model, "--target=interpreter", f"--output={output}", *flags, status=1
        )
        assert output.read_text() == "earlier result"
        assert set(tmp_path.iterdir()) == before
        assert done.stdout == ""
        (line,) = done.stderr.splitlines()
        prefix = f"relayout: error: {culprit or model}"
        assert line.startswith(prefix)
        return line.removeprefix(prefix).removeprefix(": ")

    return run


def conv(attributes: str = "group=1", inputs: str = X, **weights: object) -> onnx.ModelProto:
    weights = {"w": (4, 3, 3, 3), "b": (4,), **weights}
    return make_model(inputs, f"y = Conv<{attributes}>(x, w, b)", **weights)


def with_kernel(**fields: object) -> onnx.ModelProto:
    model = conv()
    fields = {"name": "w", "data_type": onnx.TensorProto.FLOAT, "dims": [4, 3, 3, 3], **fields}
    model.graph.initializer[0].CopyFrom(onnx.TensorProto(**fields))
    return model


def with_external_kernel(location: str) -> onnx.ModelProto:
    model = conv()
    set_external_data(model.graph.initializer[0], location)
    model.graph.initializer[0].ClearField("raw_data")
    return model


BAD_FILES = {
    "empty.onnx": (b"", "the file is empty"),
    "empty.mlir": (b"", "the file is empty"),
    "truncated.onnx": (conv().SerializeToString()[:300], "not an ONNX model, or it is truncated"),
    "pointer.onnx": (
        b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n",
        "this is a Git LFS pointer",
    ),
    "checkpoint.pt": (b"PK\x03\x04archive/data.pkl", "export the model to ONNX"),
    "syntax.mlir": (b"\nfunc.func @main(", ":2:16: expected"),
    "no_entry.mlir": (b"module {}", "must have a function @main or one public function"),
    "scalar.mlir": (b"func.func @main(%x: f32) { return }", "input 'input0' has type 'f32'"),
}

BAD_MODELS = {
    "short_weight": (
        with_kernel(raw_data=bytes(8)),
        "node 'y': weight 'w': float32 data of shape [4, 3, 3, 3] takes 432 bytes, but there are 8",
    ),
    "short_typed_weight": (with_kernel(float_data=[1]), "takes 108 elements, but there are 1"),
    "huge_weight": (with_kernel(dims=[2**20] * 4), "past the limit of 2147483647 elements"),
    "negative_size": (with_kernel(dims=[-4, 3, 3, 3]), "has a negative size"),
    "future_type": (with_kernel(data_type=23), "weight 'w': element type 23 is not supported"),
    "missing_data": (with_external_kernel("w.bin"), "cannot read external data 'w.bin': No such"),
    "undefined": (make_model(X, "y = Add(x, z)"), "node 'y': input 'z' is not defined"),
    "undefined_output": (make_model(X, "z = Relu(x)"), "output 'y' is not defined"),
    "redefined": (make_model(X, "y = Relu(x) y = Neg(x)"), "node 'y': value 'y' is defined twice"),
    "cycle": (
        make_model(X, "a = Add(x, y) y = Relu(a)"),
        "node 'y': the graph has a cycle through 'a'",
    ),
    "channels": (
        conv(w=(4, 2, 3, 3)),
        "node 'y': input channels (3) must be groups (1) times the kernel's input channels (2), "
        "in Conv of 'x' (float32 [1, 3, 5, 5])",
    ),
    "bias": (conv(b=(1,)), "node 'y': bias [1] must have shape [4]"),
    "zero_stride": (conv("strides=[0,1]"), "node 'y': strides [0, 1] must be from 1 to"),
    "kernel_shape": (conv("kernel_shape=[2,2]"), "kernel_shape [2, 2] does not match kernel"),
    "unknown_attribute": (conv("fused=1"), "INT attribute 'fused' is not supported for Conv"),
    "attribute_type": (conv("group=1.0"), "FLOAT attribute 'group' is not supported for Conv"),
    "unknown_choice": (conv('auto_pad="SAME"'), "auto_pad 'SAME' is not supported; it must be"),
    "extra_input": (make_model(X, "y = Relu(x, x)"), "input #1 is not supported for Relu"),
    "missing_input": (make_model(X, "y = Conv(x)"), "node 'y': Conv needs input #1"),
    "future_opset": (make_model(X, "y = Relu(x)", opset=99), "opset 99 is not supported"),
    "op_before_its_opset": (make_model(X, "y = Gelu(x)", opset=17), "ops in opset 17: Gelu"),
    "index": (make_model(X, "y = Gather<axis=1>(x, i)", i=3), "index 3 is out of range"),
    "reshape": (make_model(X, "y = Reshape(x, s)", s=[2, -1]), "reshape [1, 3, 5, 5] to [2, -1]"),
    "run_time_shape": (
        make_model(f"{X}, int64[2] s", "y = Reshape(x, s)"),
        "node 'y': the shape of Reshape must be a constant",
    ),
    "no_shape": (conv(inputs="float[] x"), "input 'x': the model stores no shape; pass one"),
    "huge_input": (conv(inputs="float[1,3,99999,99999] x"), "past the limit of 2147483647"),
    "huge_result": (conv("pads=[0,0,99999,99999]"), "has more than 2147483647 elements"),
    "huge_constant": (
        make_model(X, "y = ConstantOfShape(s)", s=[2**20, 2**20]),
        "node 'y': shape [1048576, 1048576] is past the limit of 2147483647 elements",
    ),
    "huge_range": (make_model(X, "y = Range(a, b, a)", a=1, b=2**40), "limit of 16777216"),
    "huge_tile": (make_model(X, "y = Tile(x, r)", r=[1, 1, 1, 2**30]), "limit of 2147483647"),
    "endless_loop": (
        make_model(X, 'y = Loop<body = b (i, c, v) => (c, v) {}>("", "", x)'),
        "node 'y': loops and branches unroll past the limit of 65536 nodes",
    ),
    "sequence_as_tensor": (
        make_model(X, "s = SequenceConstruct(x) y = Relu(s)"),
        "node 'y': Relu takes no sequence",
    ),
    "rank_9": (make_model("float[1,1,1,1,1,1,1,1,1] x", "y = Relu(x)"), "past the limit of 8"),
}

BAD_TENSORS = {
    "shape": (np.zeros((1, 5, 5, 3)), "input 'x' must have shape [1, 3, 5, 5], not [1, 5, 5, 3]"),
    "rank": (np.zeros((3, 5, 5)), "input 'x' must have shape [1, 3, 5, 5], not [3, 5, 5]"),
    "integers": (np.zeros((1, 3, 5, 5), np.uint8), "input 'x' must be float32, not uint8"),
    "complex": (np.zeros(1, np.complex64), "the .npy element type <c8 is not supported"),
}

BAD_FLAGS = {
    "--input-shape=z=1": "--input-shape names 'z', but the inputs are 'x'",
    "--input-shape=x=1x3x9x9": "--input-shape [1, 3, 9, 9] contradicts the model's [1, 3, 5, 5]",
    "--cut-output=z": "cannot cut at 'z': the graph has no such value",
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_bad_file(refusal: Refusal, tmp_path: Path, name: str) -> None:
    contents, message = BAD_FILES[name]
    (tmp_path / name).write_bytes(contents)
    assert message in refusal(tmp_path / name)


def test_missing_file(refusal: Refusal, tmp_path: Path) -> None:
    assert refusal(tmp_path / "model.onnx") == "cannot read the file: No such file or directory"


@pytest.mark.parametrize("name", BAD_MODELS)
def test_bad_model(refusal: Refusal, tmp_path: Path, name: str) -> None:
    model, message = BAD_MODELS[name]
    assert message in refusal(save(model, tmp_path))


@pytest.mark.parametrize("location", ["../w.bin", "sub/../../w.bin", "{root}/w.bin", "link"])
def test_data_outside_the_folder(refusal: Refusal, tmp_path: Path, location: str) -> None:
    (tmp_path / "w.bin").write_bytes(bytes(432))
    folder = tmp_path / "model"
    folder.mkdir()
    (folder / "link").symlink_to(tmp_path / "w.bin")
    location = location.format(root=tmp_path)
    assert refusal(save(with_external_kernel(location), folder)) == (
        f"node 'y': weight 'w': external data '{location}' is outside the model's folder"
    )


def test_truncated_data(refusal: Refusal, tmp_path: Path) -> None:
    (tmp_path / "w.bin").write_bytes(bytes(100))
    message = refusal(save(with_external_kernel("w.bin"), tmp_path))
    assert "external data 'w.bin' is truncated: it has 100 bytes, too few for 432" in message


def save_array(path: Path, array: Array) -> Path:
    np.save(path, array)
    return path


@pytest.mark.parametrize("name", BAD_TENSORS)
def test_bad_tensor(refusal: Refusal, tmp_path: Path, name: str) -> None:
    array, message = BAD_TENSORS[name]
    path = save_array(tmp_path / "x.npy", array)
    assert refusal(save(conv(), tmp_path), f"--input={path}", culprit=path) == message


def test_truncated_tensor(refusal: Refusal, tmp_path: Path) -> None:
    path = save_array(tmp_path / "x.npy", np.zeros((1, 3, 5, 5), np.float32))
    path.write_bytes(path.read_bytes()[:-1])
    message = refusal(save(conv(), tmp_path), f"--input={path}", culprit=path)
    assert message.endswith("takes 300 bytes, but there are 299")


def test_batches_differ(refusal: Refusal, tmp_path: Path) -> None:
    model = save(make_model("float[N] x, float[N] z", "y = Add(x, z)"), tmp_path)
    x, z = (save_array(tmp_path / f"{size}.npy", np.zeros(size)) for size in (2, 3))
    message = refusal(model, f"--input={x}", f"--input={z}")
    assert "'x' has shape [N=2] and input 'z' has shape [3], but z[0] must be N" in message


@pytest.mark.parametrize("flag", BAD_FLAGS)
def test_bad_flag(refusal: Refusal, tmp_path: Path, flag: str) -> None:
    assert refusal(save(conv(), tmp_path), flag).endswith(BAD_FLAGS[flag])


@pytest.mark.parametrize("shape", ["x", "x=1x-2", "x=1,3,5,5", "x=1x3x"])
def test_malformed_shape(relayout: Program, tmp_path: Path, shape: str) -> None:
    done = relayout("import", save(conv(), tmp_path), f"--input-shape={shape}", status=1)
    assert f"--input-shape '{shape}' must be a name and sizes" in done.stderr


def test_one_unwritable_output_keeps_the_other(refusal: Refusal, tmp_path: Path) -> None:
    model = save(make_model(X, "y = Relu(x) z = Neg(x)", "y, z"), tmp_path)
    path = tmp_path / "missing" / "z.npy"
    message = refusal(model, f"--output={path}", culprit=path)
    assert message == "cannot write the file: No such file or directory"


def test_name_in_a_message_stays_text(refusal: Refusal, tmp_path: Path) -> None:
    model = conv("strides=[0,1]")
    model.graph.node[0].name = "a\n\x1b[2J"
    assert refusal(save(model, tmp_path)).startswith("node 'a\\x0A\\x1B[2J': strides")

"""One library serves every size of an input, and says which sizes it refuses."""

import re

import numpy as np
import pytest

from calling import PROGRAMS, build_program, call_at_shapes, check_at_shapes, compile_model
from graphs import make_model, run_reference, save
from running import check_model, on_each_target

IMAGE = "float[N,8,H,W] x"
IMAGES = [(1, 8, 3, 3), (1, 8, 4, 29), (2, 8, 17, 5), (1, 8, 40, 67), (3, 8, 7, 8), (1, 8, 3, 4)]
PIXELS = [(1, 8, 1, 1), (1, 8, 1, 2), (2, 8, 2, 1), *IMAGES]
SEQUENCE = "float[N,T,16] x"
SEQUENCES = [(1, 1, 16), (2, 2, 16), (1, 37, 16), (3, 8, 16), (1, 130, 16)]
LISTS = {"zero": [0], "one": [1], "two": [2], "three": [3], "rest": [-1], "end": [2**62]}
SIZES = "s = Shape(x) n = Gather(s, zero) h = Gather(s, two) w = Gather(s, three)"


def image(body, shapes=PIXELS, **weights):
    return make_model(IMAGE, body, **LISTS, **weights), shapes


def sequence(body, **weights):
    return make_model(SEQUENCE, body, opset=23, **LISTS, **weights), SEQUENCES


def small(*shape):
    return np.random.default_rng(3).normal(size=shape) / 4


MODELS = {
    "winograd": image(
        "a = Conv<pads=[1,1,1,1]>(x, u) b = Relu(a) c = Conv<pads=[1,1,1,1]>(b, v) y = Add(a, c)",
        u=(48, 8, 3, 3),
        v=(48, 48, 3, 3),
    ),
    "strided": image("y = Conv<pads=[3,3,3,3], strides=[2,2]>(x, u)", u=(20, 8, 7, 7)),
    "valid": image("y = Conv(x, u, b)", IMAGES, u=(5, 8, 3, 3), b=(5,)),
    "same": image('y = Conv<auto_pad="SAME_UPPER", strides=[2,3]>(x, u)', u=(16, 8, 3, 4)),
    "dilated": image("y = Conv<pads=[6,6,6,6], dilations=[6,6]>(x, u)", u=(16, 8, 3, 3)),
    "dilated_and_strided": image(
        "y = Conv<pads=[9,2,1,14], dilations=[7,6], strides=[1,2]>(x, u)",
        [(1, 8, 5, 9), (1, 8, 9, 10), (2, 8, 31, 45), (1, 8, 14, 100)],
        u=(24, 8, 3, 5),
    ),
    "inverted_residual": image(
        "a = Conv(x, u) b = Conv<group=32, pads=[2,2,2,2]>(a, d) c = Relu(b) y = Conv(c, v)",
        u=(32, 8, 1, 1),
        d=(32, 1, 5, 5),
        v=(12, 32, 1, 1),
    ),
    "grouped": image("y = Conv<group=2, pads=[1,0,1,2]>(x, u)", u=(12, 4, 3, 3)),
    "transposed": image("y = ConvTranspose<strides=[2,2], pads=[1,1,1,1]>(x, u)", u=(8, 6, 4, 4)),
    "pools": image(
        """a = MaxPool<kernel_shape=[3,3], strides=[2,2], ceil_mode=1>(x)
           y = AveragePool<kernel_shape=[3,3], pads=[1,1,1,1]>(a)""",
        IMAGES,
    ),
    "squeeze_and_excite": image("a = GlobalAveragePool(x) b = Sigmoid(a) y = Mul(x, b)"),
    "instance_norm": image("y = InstanceNormalization(x, g, b)", IMAGES, g=(8,), b=(8,)),
    "resize_to_another_tensor": image(
        """a = Conv<pads=[1,1,1,1], strides=[2,2]>(x, u) s = Shape(x)
           b = Resize<mode="linear">(a, "", "", s) y = Add(b, x)""",
        u=(8, 8, 3, 3),
    ),
    "resize_by_scales": image(
        """a = Resize<coordinate_transformation_mode="asymmetric", nearest_mode="floor">(x, "", k)
           y = Conv<pads=[1,1,1,1]>(a, u)""",
        k=[1.0, 1, 2, 2],
        u=(8, 8, 3, 3),
    ),
    "pixel_shuffle": image('y = DepthToSpace<blocksize=2, mode="CRD">(x)'),
    "reflected": image('y = Pad<mode="reflect">(x, p)', IMAGES, p=[0, 0, 1, 2, 0, 0, 2, 1]),
    "padded_to_a_multiple": image(
        f"""{SIZES} a = Add(w, two) b = Div(a, three) c = Mul(b, three) d = Sub(c, w)
            p = Concat<axis=0>(head, d) y = Pad(x, p)""",
        head=[0] * 7,
    ),
    "sliced": image("a = Slice(x, one, end, two, two) y = Slice(a, zero, rest, three)", IMAGES),
    "tokens": image(
        f"""{SIZES} a = Mul(h, w) t = Concat<axis=0>(n, rest, a) r = Reshape(x, t)
            b = Transpose<perm=[0,2,1]>(r) c = MatMul(b, m) y = Softmax<axis=1>(c)""",
        m=(8, 5),
    ),
    "coordinates": image(
        f"""{SIZES} a = Squeeze(w) r = Range(first, a, step) f = Cast<to=1>(r) g = Cast<to=1>(w)
            q = Div(f, g) e = Expand(q, s) y = Concat<axis=1>(x, e)""",
        first=0,
        step=1,
    ),
    "joined_along_an_open_axis": image("a = Neg(x) y = Concat<axis=3>(x, a)"),
    "mean_of_the_batch": image("m = ReduceMean(x, zero) y = Sub(x, m)"),
    "symbolic_channels": (
        make_model("float[N,C,H,W] x", "a = Sub(x, m) y = Conv(a, u)", m=0.5, u=(4, 8, 1, 1)),
        PIXELS,
    ),
    "attention": sequence(
        """q = MatMul(x, m) k = LayerNormalization(x, g)
           y = Attention<q_num_heads=2, kv_num_heads=2, is_causal=1>(q, k, x)""",
        m=small(16, 16),
        g=(16,),
    ),
    "lstm": sequence(
        """t = Transpose<perm=[1,0,2]>(x)
           y = LSTM<hidden_size=12, direction="bidirectional">(t, u, r, b)""",
        u=small(2, 48, 16),
        r=small(2, 48, 12),
        b=small(2, 96),
    ),
    "clamped_slices": sequence(
        """a = Slice(x, one, three, one) b = Slice(x, rest, end, one) c = Concat<axis=1>(a, x, b)
           y = Relu(c)"""
    ),
    "position_table": sequence(
        """s = Shape<start=1, end=2>(x) p = Slice(table, zero, s, zero) a = Add(p, x)
           y = MatMul(a, m)""",
        table=(200, 16),
        m=(16, 16),
    ),
    "rolled": sequence(
        """s = Shape<start=1, end=2>(x) k = Sub(s, three) r = Mod(k, s) n = Size(x)
           e = Reshape(n, one) a = Slice(x, r, e, one) b = Slice(x, zero, r, one)
           y = Concat<axis=1>(a, b)"""
    ),
    "padded_or_cropped": sequence(
        """s = Shape<start=1, end=2>(x) d = Sub(length, s) p = Concat<axis=0>(head, d, zero)
           y = Pad(x, p)""",
        length=[20],
        head=[0] * 4,
    ),
    "either_axis_repeats": image(
        "t = Transpose<perm=[0,1,3,2]>(x) y = Sub(x, t)",
        [(1, 8, 1, 9), (2, 8, 21, 1), (1, 8, 5, 5), (1, 8, 1, 0), (0, 8, 3, 3)],
    ),
    "sums_of_nothing": (
        make_model(
            SEQUENCE,
            """t = Transpose<perm=[0,2,1]>(x) a = MatMul(t, x) b = ReduceSum(x, one)
               p = Pad(x, pads) y = Concat<axis=1>(a, b, p)""",
            one=[1],
            pads=[0, 1, 0, 0, 0, 0],
        ),
        [(2, 0, 16), (1, 3, 16), (0, 5, 16), (1, 0, 16)],
    ),
    "scaled_by_the_shorter_side": image(
        """s = Shape<start=2>(x) c = Cast<to=1>(s) m = ReduceMin(c) k = Div(side, m)
           l = Concat<axis=0>(ones, k, k) y = Resize<mode="linear">(x, "", l)""",
        side=[11.0],
        ones=[1.0, 1.0],
    ),
    "scaled_by_no_fraction": image(
        'y = Resize<mode="linear">(x, "", k)',
        [(1, 8, 10, 3), (2, 8, 17, 5), (1, 8, 1, 81), (1, 8, 40, 67)],
        k=[1.0, 1, 1.3, 1.23456],
    ),
    "aspect_ratio_kept": image(
        """y = Resize<mode="linear", axes=[2,3],
                      keep_aspect_ratio_policy="not_smaller">(x, "", "", k)""",
        k=[9, 10],
    ),
    "same_with_gaps": image('y = Conv<auto_pad="SAME_LOWER", strides=[3,3]>(x, u)', u=(8, 8, 2, 2)),
    "running_sum": sequence("y = CumSum(x, axis)", axis=1),
}


def build_binder(relayout, model, folder, *flags):
    files = compile_model(relayout, model, folder, flags=flags)
    return build_program(PROGRAMS / "binder.c", folder, *files)


@pytest.mark.parametrize("name", MODELS)
def test_every_size(relayout, tmp_path, name):
    graph, shapes = MODELS[name]
    model = save(graph, tmp_path)
    binder = build_binder(relayout, model, tmp_path)
    for threads in (1, 3):
        check_at_shapes(binder, model, shapes, threads)


@pytest.mark.parametrize(
    "name", ["winograd", "inverted_residual", "pools", "resize_by_scales", "attention"]
)
@pytest.mark.parametrize("tiles", [2, 32])
def test_every_size_in_tiles(relayout, tmp_path, name, tiles):
    """A size has many tiles, or less than one."""
    graph, shapes = MODELS[name]
    model, flag = save(graph, tmp_path), f"--group-tiles={tiles}"
    assert "tiles of" in relayout("explain", model, "--json", flag).stdout
    binder = build_binder(relayout, model, tmp_path, flag)
    for threads in (1, 3):
        check_at_shapes(binder, model, shapes, threads)


@pytest.mark.parametrize(
    ("body", "shape", "message"),
    [
        (
            "y = Conv(x, u)",
            (1, 8, 2, 9),
            r"^input 'x' has shape \[N=1, 8, H=2, W=9\], but H must be at least 3, as node 'y'",
        ),
        ("y = Conv(x, u)", (1, 7, 9, 9), r"'x' has shape \[1, 7, 9, 9\], but axis 1 must be 8"),
        ("a = Conv(x, u) y = Conv(a, u)", (1, 8, 4, 1), "H must be at least 5, as node 'y'"),
        (
            """a = MaxPool<kernel_shape=[2,2], strides=[2,2]>(x)
               b = ConvTranspose<strides=[2,2]>(a, v) y = Concat<axis=1>(x, b)""",
            (1, 8, 6, 9),
            "input 'x'.*W must be a multiple of 2, as node 'y' joins",
        ),
    ],
)
def test_refusal_keeps_the_handle_usable(relayout, tmp_path, body, shape, message):
    model = save(make_model(IMAGE, body, u=(8, 8, 3, 3), v=(8, 8, 2, 2)), tmp_path)
    good, bad = np.ones((1, 8, 6, 6), np.float32), np.ones(shape, np.float32)
    first, refusal, last = call_at_shapes(
        build_binder(relayout, model, tmp_path), [good, bad, good]
    )
    assert re.search(message, refusal), refusal
    np.testing.assert_array_equal(first, last)


@on_each_target
def test_run_takes_what_cannot_stay_open(relayout, tmp_path, target):
    model = save(make_model("float[N,T] x", "y = Squeeze(x)"), tmp_path)
    assert "pass --input-shape" in relayout("import", model, status=1).stderr
    x = np.float32([[1, 2, 3]])
    check_model(relayout, target, model, [x], [x[0]], tmp_path)


def test_padding_of_an_open_height_on_opencl(relayout, tmp_path):
    """PoCL 3.1 has miscompiled the masks of such a slab."""
    body = "c = Conv<pads=[1,1,1,1]>(x, w) y = Transpose<perm=[0,2,3,1]>(c)"
    model = save(make_model("float[1,16,H,17] x", body, w=(16, 16, 3, 3)), tmp_path)
    check_model(relayout, "opencl", model, *run_reference(model, 20), tmp_path, "--keep-open")


def test_a_branch_on_an_empty_axis_stays_open(relayout, tmp_path):
    body = """s = Shape<start=1>(x) c = Equal(s, zero) y = If(c) <
        then_branch = t () => (float[N,T] a) { a = Abs(x) },
        else_branch = e () => (float[N,T] b) { b = Neg(x) }>"""
    model = save(make_model("float[N,T] x", body, zero=[0]), tmp_path)
    x = np.ones((2, 3), np.float32)
    result, refusal = call_at_shapes(build_binder(relayout, model, tmp_path), [x, x[:, :0]])
    np.testing.assert_array_equal(result, -x)
    assert "T must be at least 1" in refusal


def test_only_what_may_repeat_is_stretched(relayout, tmp_path):
    """The product after the sum shows that the scores have the size of the result."""
    inputs = "float[1,T,4] q, float[1,S,4] k, float[1,1,M] mask"
    body = """n = Shape<start=1, end=2>(q) p = Slice(table, zero, n, zero) a = Add(q, p)
              t = Transpose<perm=[0,2,1]>(k) s = MatMul(a, t) m = Add(s, mask) y = MatMul(m, k)"""
    model = save(make_model(inputs, body, table=(50, 4), zero=[0]), tmp_path)
    assert re.findall(r"nn.stretch (%\w+)", relayout("import", model).stdout) == ["%arg2"]


def test_suggested_cut_compiles(relayout, tmp_path):
    """Between the network and the refused ops lie many values, and an op that cannot import."""
    picks = " ".join(f"a{i} = Add(m, k) z{i} = NonZero(a{i})" for i in range(30))
    outputs = ", ".join(f"z{i}" for i in range(30))
    body = f"c = Conv(x, u) m = Mod<fmod=1>(c, k) {picks}"
    model = save(make_model(IMAGE, body, outputs, u=(4, 8, 1, 1), k=2.0), tmp_path)
    message = relayout("compile", model, "-o", tmp_path / "model.so", status=1).stderr
    assert message.endswith("pass --cut-output='c'\n")
    relayout("compile", model, "-o", tmp_path / "model.so", "--cut-output=c")


def test_one_copy_of_the_weights(relayout, tmp_path):
    model = save(make_model("float[1,256,H,W] x", "y = Conv(x, u)", u=(1024, 256, 1, 1)), tmp_path)
    (library,) = compile_model(relayout, model, tmp_path)
    assert library.stat().st_size < 1.3 * model.stat().st_size


def test_a_flag_fixes_some_sizes(relayout, tmp_path):
    model = save(make_model(IMAGE, "y = Relu(x)"), tmp_path)
    assert "tensor<?x8x5x?xf32>" in relayout("import", model, "--input-shape=x=Nx8x5x?").stdout


@on_each_target
def test_a_flag_gives_an_input_a_value(relayout, tmp_path, target):
    body = """c = Equal(rate, high) y = If(c) <
        then_branch = t () => (float[4] a) { a = Neg(x) },
        else_branch = e () => (float[4] b) { b = Abs(x) }>"""
    model = save(make_model("float[4] x, int64 rate", body, high=16000), tmp_path)
    assert "If" in relayout("import", model, status=1).stderr
    x = np.float32([1, -2, 3, -4])
    check_model(relayout, target, model, [x], [-x], tmp_path, "--input-value=rate=16000")
    check_model(relayout, target, model, [x], [abs(x)], tmp_path, "--input-value=rate=8000")


@pytest.mark.parametrize("target", ["host", "x86-avx2"])
def test_a_typical_shape_changes_no_result(relayout, tmp_path, target):
    model = save(MODELS["winograd"][0], tmp_path)
    inputs, expected = run_reference(model, batch=5)
    for shape in ("1x8x2x2", "4x8x600x40"):
        flags = ["--keep-open", f"--typical-shape=x={shape}"]
        check_model(relayout, target, model, inputs, expected, tmp_path, *flags)

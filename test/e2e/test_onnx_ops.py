"""Forms and opsets that ONNX's conformance tests lack, against ONNX Runtime."""

import re
from pathlib import Path

import numpy as np
import onnx
import pytest

from conformance import documented_ops
from graphs import check_against_reference, make_model, save
from running import check_model, on_each_target
from support import ROOT, Program

X = "float[2,4,7,10] x"
INT64_MAX = 2**63 - 1


def resize(attributes: str, **operand: object) -> onnx.ModelProto:
    inputs = ", ".join(name if name in operand else '""' for name in ("scales", "sizes"))
    return make_model(X, f'y = Resize<{attributes}>(x, "", {inputs})', **operand)


def transposed(attributes: str) -> onnx.ModelProto:
    body = f"y = ConvTranspose<strides=[2,3], {attributes}>(x, w)"
    return make_model(X, body, w=(4, 3, 3, 4))


COORDINATES = ("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "asymmetric")
MODELS = {
    **{
        f"resize_{mode}_{coordinates}": resize(
            f'mode="{mode}", coordinate_transformation_mode="{coordinates}"',
            scales=[1, 1, 1.7, 0.45],
        )
        for mode in ("nearest", "linear", "cubic")
        for coordinates in COORDINATES
    },
    **{
        f"resize_{mode}_corners": resize(
            f'mode="{mode}", coordinate_transformation_mode="align_corners"', sizes=[2, 4, 12, 1]
        )
        for mode in ("nearest", "linear", "cubic")
    },
    **{
        f"resize_{mode}_antialias": resize(
            f'mode="{mode}", antialias=1, exclude_outside=1', sizes=[2, 4, 3, 4]
        )
        for mode in ("linear", "cubic")
    },
    **{
        f"resize_{policy}": resize(
            f'mode="linear", axes=[3,2], keep_aspect_ratio_policy="{policy}"', sizes=[20, 21]
        )
        for policy in ("not_larger", "not_smaller")
    },
    "resize_by_a_third": make_model(
        "float[1,1,1,400] x",
        'y = Resize<coordinate_transformation_mode="asymmetric", nearest_mode="floor">(x, "", s)',
        s=[1, 1, 1, 1 / 3],
    ),
    "resize_opset_10": make_model(X, "y = Resize(x, s)", opset=10, s=[1, 1, 2.5, 0.6]),
    "upsample_opset_7": make_model(
        X, 'y = Upsample<mode="linear", scales=[1.0, 1.0, 2.0, 1.5]>(x)', opset=7
    ),
    **{
        f"pad_{mode}": make_model(
            X, f'y = Pad<mode="{mode}">(x, p, "", a)', p=[3, 0, 1, 4], a=[-1, 2]
        )
        for mode in ("constant", "reflect", "edge", "wrap")
    },
    "pad_crops": make_model(X, "y = Pad(x, p, v)", p=[0, -1, 2, 0, 0, 1, -3, 0], v=1.5),
    "transposed_output_shape": transposed("output_shape=[14,30]"),
    "transposed_same_lower": transposed('auto_pad="SAME_LOWER"'),
    "transposed_output_padding": transposed("output_padding=[1,2], pads=[0,1,0,1], group=2"),
    "dilated_average_pool": make_model(
        X, "y = AveragePool<kernel_shape=[2,3], dilations=[2,2], strides=[2,3], ceil_mode=1>(x)"
    ),
    "group_norm_opset_18": make_model(
        X, "y = GroupNormalization<num_groups=2>(x, s, b)", opset=18, s=(2,), b=(2,)
    ),
    "group_norm_opset_21": make_model(
        X, "y = GroupNormalization<num_groups=2>(x, s, b)", opset=21, s=(4,), b=(4,)
    ),
    "group_norm_as_instance_norm": make_model(
        X,
        "g = Reshape(x, p) n = InstanceNormalization(g, s, b) q = Shape(x) y = Reshape(n, q)",
        p=[0, 2, -1],
        s=(2,),
        b=(2,),
    ),
    "lrn": make_model(X, "y = LRN<size=3, alpha=0.5, beta=0.6, bias=1.5>(x)"),
    "gelu": make_model(X, 'y = Gelu(x) z = Gelu<approximate="tanh">(x)', "y, z"),
    "mish": make_model(X, "y = Mish(x)", opset=22),
    "swish": make_model(X, "y = Swish<alpha=1.5>(x)", opset=24),
    "reduce_with_axes_input": make_model(
        X, "y = ReduceL2<keepdims=0>(x, a) z = ReduceMin(x, a)", "y, z", a=[-1, 1]
    ),
    "reduce_nothing": make_model(X, "y = ReduceMean<noop_with_empty_axes=1>(x)"),
    "split_unevenly": make_model(X, "a, b, c = Split<axis=2, num_outputs=3>(x)", "a, b, c"),
    "slice_backwards_to_the_start": make_model(
        X, "y = Slice(x, s, e, a, t)", s=[-1, 1], e=[-INT64_MAX, INT64_MAX], a=[3, 2], t=[-3, 2]
    ),
    "empty_slice_joins_nothing": make_model(
        X, "e = Slice(x, i, i, i) y = Concat<axis=1>(e, x, x)", i=[1]
    ),
    "integers_of_an_empty_slice": make_model(
        X,
        """e = Slice(x, i, i, i) c = Cast<to=6>(e) u = Cast<to=2>(e)
           y = ReduceMax(c, i) z = ReduceMin(u, i)""",
        "y, z",
        i=[1],
    ),
    "reshape_allowzero": make_model(X, "y = Reshape<allowzero=1>(x, s)", s=[8, -1]),
    "rank_6": make_model(
        "float[2,3,2,3,2,4] x", "t = Transpose<perm=[0,3,5,1,4,2]>(x) y = Add(t, b)", b=(4, 1, 2, 1)
    ),
    "tile": make_model("float[2,1,3] x", "y = Tile(x, r)", r=[2, 3, 1]),
    "matmul_vectors": make_model(X, "y = MatMul(x, v) z = MatMul(u, x)", "y, z", v=(10,), u=(7,)),
    "scatter_max": make_model(
        X, 'y = ScatterND<reduction="max">(x, i, u)', i=[[1, -1], [0, 2], [1, 3]], u=(3, 7, 10)
    ),
    "uint8_image": make_model(
        "uint8[1,6,6,3] x",
        "t = Transpose<perm=[0,3,1,2]>(x) f = Cast<to=1>(t) y = Conv(f, w)",
        w=(4, 3, 3, 3),
    ),
    "indices_in_and_out": make_model(
        "int64[2,3] i", "y = Gather(w, i) z = ArgMax<axis=-1, keepdims=0>(y)", "y, z", w=(5, 6)
    ),
    "branch_on_a_shape": make_model(
        X,
        """s = Shape<start=3>(x) c = Greater(s, five) n = Neg(x)
           y = If<then_branch = t () => (p) { p = Add(n, w) },
                  else_branch = e () => (q) { q = Round(x) }>(c)""",
        five=[5],
        w=(10,),
    ),
    "loop_over_a_sequence": make_model(
        X,
        """e = SequenceEmpty()
           last, all, y = Loop<body = b (int64 i, bool c, float[] v, seq(float[]) s)
                                     => (bool d, float[] u, seq(float[]) t, float[] o) {
               d = Less(i, two) u = Mul(v, x) t = SequenceInsert(s, v, zero) o = Neg(u)
           }>(nine, yes, x, e)
           z = ConcatFromSequence<axis=1>(all)""",
        "y, z, last",
        zero=0,
        two=2,
        nine=9,
        yes=True,
    ),
    "empty_auto_pad": make_model(X, 'y = Conv<auto_pad="">(x, w)', w=(3, 4, 3, 3)),
    "batch_norm_of_each_element": make_model(
        X,
        "v = Abs(s) y = BatchNormalization<spatial=0>(x, s, b, b, v)",
        opset=7,
        s=(4, 7, 10),
        b=(4, 7, 10),
    ),
    "empty_piece_of_a_shape": make_model(
        X,
        """s = Shape<start=2, end=2>(x) r = Reshape(s, any) p = ReduceProd(r)
           n = Concat<axis=0>(p, any) y = Reshape(x, n)""",
        any=[-1],
    ),
    "uint8_movement": make_model(
        "uint8[1,4,5,6] x",
        """p = MaxPool<kernel_shape=[2,2], pads=[1,0,0,1]>(x) d = DepthToSpace<blocksize=2>(p)
           y = Resize(d, "", s)""",
        s=[1, 1, 1.5, 0.5],
    ),
    "shape_arithmetic": make_model(
        X,
        """s = Shape<start=2>(x) f = Cast<to=1>(s) h = Mul(f, k) r = Floor(h) i = Cast<to=7>(r)
           m = Mod(i, six) n = ReduceProd(m) c = ConstantOfShape<value=float[1] {2.5}>(n)
           u = Unsqueeze(x, last) y = Mul(u, c)""",
        k=1.5,
        six=6,
        last=[-1],
    ),
}


@on_each_target
@pytest.mark.parametrize("name", MODELS)
def test_op(relayout: Program, tmp_path: Path, name: str, target: str) -> None:
    check_against_reference(relayout, target, save(MODELS[name], tmp_path), tmp_path)


@on_each_target
def test_latest_opset(relayout: Program, tmp_path: Path, target: str) -> None:
    body = 'y = SpaceToDepth<blocksize=2, mode="CRD">(x)'
    model = make_model("float[1,2,4,6] x", body, opset=onnx.defs.onnx_opset_version())
    x = np.arange(48, dtype=np.float32).reshape(1, 2, 4, 6)
    y = x.reshape(1, 2, 2, 2, 3, 2).transpose(0, 1, 3, 5, 2, 4).reshape(1, 8, 2, 3)
    check_model(relayout, target, save(model, tmp_path), [x], [y], tmp_path)


def test_upsample_in_opset_6(relayout: Program, tmp_path: Path) -> None:
    body = "y = Upsample<height_scale=2.0, width_scale=3.0>(x)"
    model = save(make_model("float[1,1,2,2] x", body, opset=6), tmp_path)
    x = np.arange(4, dtype=np.float32).reshape(1, 1, 2, 2)
    check_model(relayout, "host", model, [x], [x.repeat(2, 2).repeat(3, 3)], tmp_path)


@pytest.mark.parametrize("versions", [(11, 13), (13, 11)])
def test_the_highest_opset_counts(relayout: Program, tmp_path: Path, versions: tuple) -> None:
    # Before opset 13, Softmax takes all axes from the given one on.
    model = make_model("float[1,2,2] x", "y = Softmax<axis=1>(x)", opset=versions[0])
    model.opset_import.add(domain="ai.onnx", version=versions[1])
    x = np.zeros((1, 2, 2), np.float32)
    check_model(relayout, "interpreter", save(model, tmp_path), [x], [x + 0.5], tmp_path)


def test_a_refusal_speaks_of_the_node(relayout: Program, tmp_path: Path) -> None:
    model = save(make_model("int64[3] x", "y = Sqrt(x)"), tmp_path)
    error = relayout("import", model, status=1).stderr
    assert "in Sqrt of 'x'" in error and "nn." not in error and "operand" not in error


def imported_ops(relayout: Program, model: Path) -> list[str]:
    return re.findall(r"= nn\.(\w+)", relayout("import", model).stdout)


def test_pytorch_group_norm_is_one_op(relayout: Program, tmp_path: Path) -> None:
    body = "g = Reshape(x, p) n = InstanceNormalization(g, s, b) q = Shape(x) y = Reshape(n, q)"
    model = make_model("float[N,4,7,10] x", body, p=[0, 2, -1], s=[1.0, 1.0], b=[0.0, 0.0])
    assert imported_ops(relayout, save(model, tmp_path)) == ["group_norm"]


def test_shape_arithmetic_leaves_no_ops(relayout: Program, tmp_path: Path) -> None:
    model = save(MODELS["shape_arithmetic"], tmp_path)
    assert imported_ops(relayout, model) == ["broadcast", "reshape", "mul"]


def test_long_chain_in_reverse_order(relayout: Program, tmp_path: Path) -> None:
    """Neither ordering the nodes nor evaluating them may recurse."""
    length = 30_000
    chain = " ".join(f"v{i + 1} = Neg(v{i})" for i in reversed(range(length)))
    model = make_model(X, f'y = Resize(x, "", v{length}) {chain}', v0=[1.0, 1.0, 1.0, 2.0])
    assert imported_ops(relayout, save(model, tmp_path)) == ["resize"]


def test_documentation_lists_the_ops_that_have_rules() -> None:
    found: dict[bool, set[str]] = {False: set(), True: set()}
    for path in (ROOT / "dialects/onnx/rules").glob("*.cpp"):
        ops = re.findall(r'^ +\{"(\w+)", \d+, \d', path.read_text(), re.MULTILINE)
        found[path.name.startswith("Microsoft")].update(ops)
    assert found == {False: documented_ops(), True: documented_ops("ONNX Runtime's ops")}

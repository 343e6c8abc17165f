"""`relayout explain --dot`, and the algorithms that `explain` names."""

import json
import re

import pytest

from graphs import make_model, save
from support import ROOT

STEM = ROOT / "docs" / "examples" / "stem.mlir"


def test_each_layout_has_its_own_colour(relayout):
    graph = relayout("explain", STEM, "--dot", "--target=x86-avx2", "--layout=NCHW8c").stdout
    nodes = re.findall(r'label="(.*?)\\n(.*?)\[.*fillcolor="(.*?)"', graph)
    blocked = {colour for _, layout, colour in nodes if layout.strip() == "NCHW8c"}
    plain = {colour for _, layout, colour in nodes if layout.strip() in ("", "NCHW")}
    assert len(blocked) == len(plain) == 1
    assert blocked != plain
    titles = [title for title, _, _ in nodes]
    assert {"image", "conv: depthwise", "features"} <= set(titles)
    depthwise, pointwise = titles.index("conv: depthwise"), titles.index("conv: pointwise")
    assert f"n{depthwise} -> n{pointwise};" in graph


def test_names_stay_text(relayout, tmp_path):
    model = make_model("float[1, 2, 4, 4] x", "y = Relu(x)")
    model.graph.node[0].name = 'a"]; b\\N &lt;\n'
    graph = relayout("explain", save(model, tmp_path), "--dot").stdout
    assert r'label="relu: a\"]; b\\N &amp;lt;\\x0A\n' in graph


def test_one_format_at_a_time(relayout):
    assert "not both" in relayout("explain", STEM, "--dot", "--json", status=1).stderr


@pytest.mark.parametrize(
    ("op", "algorithm"),
    [
        ("Conv", "direct"),
        ("ConvTranspose<strides=[2, 2]>", "phases"),
        ("ConvTranspose<strides=[3, 3]>", "overlap-add"),
    ],
)
def test_the_algorithm_is_named(relayout, tmp_path, op, algorithm):
    model = make_model("float[1, 8, 4, 4] x", f"y = {op}(x, w)", w=(8, 8, 2, 2))
    done = relayout("explain", save(model, tmp_path), "--json", "--target=x86-avx2")
    [conv] = json.loads(done.stdout)["convs"]
    assert (conv["algorithm"], conv["schedule_source"]) == (algorithm, "analytic")


def test_winograd_shows_the_convolution_that_it_stands_for(relayout, tmp_path):
    model = make_model("float[1, 64, 26, 26] x", "y = Conv(x, w)", w=(128, 64, 3, 3))
    done = relayout("explain", save(model, tmp_path), "--json", "--target=x86-avx2")
    [conv] = json.loads(done.stdout)["convs"]
    fields = ["algorithm", "kind", "in_channels", "out_channels", "groups"]
    assert [conv[field] for field in fields] == ["winograd", "dense", 64, 128, 1]

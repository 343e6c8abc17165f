"""What `explain` and `run --profile` say about where the time goes."""

import itertools
import json

import pytest

from graphs import make_model, save

LONG_NAME = "a_node_whose_name_is_far_longer_than_any_terminal_is_wide_" * 3


@pytest.fixture
def model(tmp_path):
    body = f"""
        {LONG_NAME} = Conv<pads=[1,1,1,1]>(x, w) d = Conv<group=32>({LONG_NAME}, v)
        p = MaxPool<kernel_shape=[2,2], strides=[2,2]>(d) r = Reshape(p, shape)
        m = MatMul(r, u) y = Softmax<axis=1>(m)"""
    weights = {"w": (32, 8, 3, 3), "v": (32, 1, 3, 3), "u": (81, 50), "shape": [32, 81]}
    return save(make_model("float[1,8,20,20] x", body, **weights), tmp_path)


@pytest.mark.parametrize("target", ["host", "opencl"])
@pytest.mark.parametrize("command", [["explain"], ["run", "--profile"]])
def test_the_summary_comes_first_and_fits_a_terminal(relayout, model, command, target):
    flags = [*command, model, f"--target={target}", "--group-stages=false"]
    summary, details = (relayout(*flags, *more).stdout for more in ([], ["--details"]))
    lines = summary.splitlines()
    assert len(lines) < 45 and max(map(len, lines)) <= 100
    totals = summary.partition("By kind of op:\n")[2].partition("\n\n")[0].splitlines()[1:]
    for kind in ("  conv", "depthwise conv", "pool", "matmul", "softmax"):
        assert sum(line.endswith(kind) for line in totals) == 1
    times = [float(line.split()[0]) for line in totals]
    assert times == sorted(times, reverse=True)
    assert LONG_NAME not in summary and LONG_NAME in details


def test_explain_counts_every_kernel(relayout, model):
    plan = json.loads(relayout("explain", model, "--json", "--winograd=false").stdout)
    kinds = {total["kind"]: total for total in plan["kinds"]}
    assert sum(total["kernels"] for total in kinds.values()) == plan["kernels"]
    assert kinds["matmul"]["flops"] >= 2 * 32 * 81 * 50
    for field in ("flops", "bytes", "estimated_cycles"):
        assert sum(k[field] for k in kinds.values()) == sum(c[field] for c in plan["calls"])


@pytest.mark.parametrize("target", ["host", "opencl"])
def test_profile_as_data_and_as_a_trace(relayout, model, tmp_path, target):
    data, trace = tmp_path / "profile.json", tmp_path / "trace.json"
    files = [f"--profile-json={data}", f"--profile-trace={trace}"]
    relayout("run", model, f"--target={target}", "--repeat=3", *files)
    profile, events = json.loads(data.read_text()), json.loads(trace.read_text())["traceEvents"]
    assert profile["runs"] == 3 and ("peak_flops_per_second" in profile) == (target == "host")
    for rows in (profile["kinds"], profile["kernels"]):
        assert 0 < sum(row["seconds"] for row in rows) == pytest.approx(profile["seconds"])
    assert [event["name"] for event in events] == [row["node"] for row in profile["kernels"]]
    assert all(a["ts"] + a["dur"] == b["ts"] for a, b in itertools.pairwise(events))


def test_a_profile_never_replaces_the_model(relayout, model):
    before = model.read_bytes()
    relayout("run", model, f"--profile-json={model}", status=1)
    assert model.read_bytes() == before

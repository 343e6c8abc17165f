"""`relayout tune` and its records. Nothing here depends on which schedule is fastest."""

import json
import random
import re
import shlex
from pathlib import Path

import pytest

from graphs import make_model, save
from running import check_model, find_tensors
from support import CASES, ROOT, Program, read_tensor, skip_unless_host_runs

TARGET = "x86-avx2"
FLAGS = [f"--target={TARGET}", "--threads=1", "--combine=always"]


@pytest.fixture(scope="module")
def model(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """Two convolutions to merge, a transposed one to decompose, and one to fold away."""
    body = """
        a = Conv(x, wa)
        b = Conv(x, wb)
        c = Concat<axis=1>(a, b)
        p = MaxPool<kernel_shape=[2, 2], strides=[2, 2]>(c)
        t = ConvTranspose<strides=[2, 2]>(p, wt)
        k = Conv(plane, wk)
        y = Add(t, k)
    """
    weights = {"wa": (8, 4, 1, 1), "wb": (8, 4, 1, 1), "wt": (16, 8, 2, 2), "wk": (8, 2, 1, 1)}
    graph = make_model("float[1, 4, 6, 6] x", body, plane=(1, 2, 6, 6), **weights)
    return save(graph, tmp_path_factory.mktemp("model"))


@pytest.fixture(scope="module")
def tuned(relayout: Program, model: Path) -> list[str]:
    """The lines that tuning writes."""
    skip_unless_host_runs(TARGET)
    path = model.with_name("tuned.jsonl")
    assert relayout("tune", model, *FLAGS, f"--records={path}").stderr == ""
    return path.read_text().splitlines(keepends=True)


@pytest.fixture
def records(tmp_path: Path) -> Path:
    return tmp_path / "records.jsonl"


def list_workloads(relayout: Program, model: Path, *flags: str) -> list[str]:
    lines = relayout("tune", model, "--list", *FLAGS, *flags).stdout.splitlines()
    return [line.split()[0] for line in lines]


def find_sources(relayout: Program, model: Path, records: Path) -> tuple[dict[str, str], str]:
    """Where the compiler takes each workload's schedule from, and its warnings."""
    done = relayout("explain", model, "--json", *FLAGS, f"--records={records}")
    calls = json.loads(done.stdout)["calls"]
    return {call["workload"]: call["schedule_source"] for call in calls}, done.stderr


def test_compile_finds_a_record_for_every_listed_workload(relayout, model, tuned, records):
    records.write_text("".join(tuned))
    listed = list_workloads(relayout, model)
    assert sorted(json.loads(line)["workload"] for line in tuned) == sorted(listed)
    assert find_sources(relayout, model, records) == (dict.fromkeys(listed, "tuned"), "")

    flags = [*FLAGS, f"--records={records}"]
    convs = json.loads(relayout("explain", model, "--json", *flags).stdout)["convs"]
    assert [(conv["out_channels"], conv["schedule_source"]) for conv in convs] == [
        (16, "tuned"),
        (8, "tuned"),
    ]
    assert relayout("compile", model, "-o", records.with_suffix(".so"), *flags).stderr == ""
    assert "right: compiled code" in relayout("verify", model, *flags).stdout


def test_shards_partition_the_list_and_merge_by_concatenation(relayout, model, records):
    skip_unless_host_runs(TARGET)
    listed = list_workloads(relayout, model)
    parts = [list_workloads(relayout, model, f"--shard={index}/2") for index in range(3)]
    assert all(parts)
    assert sorted(parts[0] + parts[1]) == sorted(listed)
    assert parts[2] == parts[0]

    merged = ""
    for index in range(2):
        path = records.with_name(f"shard{index}.jsonl")
        relayout("tune", model, *FLAGS, f"--shard={index}/2", f"--records={path}")
        text = path.read_text()
        assert sorted(json.loads(line)["workload"] for line in text.splitlines()) == sorted(
            parts[index]
        )
        merged += text
    records.write_text(merged)
    assert find_sources(relayout, model, records) == (dict.fromkeys(listed, "tuned"), "")


def test_tuning_resumes_after_a_torn_line(relayout, model, tuned, records):
    interrupted = "".join(tuned)[:-30]
    records.write_text(interrupted)
    done = relayout("tune", model, *FLAGS, f"--records={records}")
    assert f"{len(tuned) - 1} workload(s) recorded already, 1 to tune" in done.stdout
    complete = records.read_text()
    added = json.loads(complete.removeprefix(interrupted + "\n"))
    assert added["workload"] == json.loads(tuned[-1])["workload"]
    assert ", 0 to tune" in relayout("tune", model, *FLAGS, f"--records={records}").stdout
    assert records.read_text() == complete


def test_a_budget_without_room_for_a_trial_records_nothing(relayout, model, records):
    skip_unless_host_runs(TARGET)
    done = relayout("tune", model, *FLAGS, "--budget=1e-9", f"--records={records}")
    assert "The budget is too short" in done.stdout
    assert records.read_text() == ""


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        ({"workload": "0" * 16}, ""),
        ({"threads": 2}, ""),
        ({"target": "x86-avx512"}, "skipping the records for target 'x86-avx512'"),
        ({"lanes": [8] * 20}, "skipping an illegal schedule: lanes has 20 entries"),
        ({"order": [0, 0]}, "skipping an illegal schedule: order [0, 0] is no permutation"),
        ({"tile": "wide"}, "skipping a malformed record: expected array at record.tile"),
        (None, "skipping a torn line"),
    ],
)
def test_a_bad_record_costs_only_its_own_workload(relayout, model, tuned, records, change, warning):
    last = json.loads(tuned[-1])
    records.write_text("".join(tuned[:-1]) + (json.dumps(last | change) if change else '{"ver'))
    sources, warnings = find_sources(relayout, model, records)
    assert sources.pop(last["workload"]) == "analytic"
    assert set(sources.values()) == {"tuned"}
    if warning:
        assert f"{records}:{len(tuned)}: {warning}" in warnings
    assert warnings.count("relayout: warning:") == bool(warning)


@pytest.mark.parametrize("command", ["tune", "explain", "run", "verify"])
@pytest.mark.parametrize(
    ("text", "error"),
    [('{"version": 2}\n', "format version 2 needs a newer"), ("a, b\n", "not a file of tuning")],
)
def test_other_files_are_refused_and_left_alone(relayout, model, records, command, text, error):
    records.write_text(text)
    assert error in relayout(command, model, *FLAGS, f"--records={records}", status=1).stderr
    assert records.read_text() == text


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["tune"], "tune needs --records=FILE"),
        (["tune", "--list", "--shard=3/2"], "--shard must be I/N"),
        (["tune", "--list", "--shard=0/0"], "--shard must be I/N"),
        (["tune", "--list", "--budget=0"], "--budget must be a positive"),
        (["tune", "--list", "--threads=0"], "--threads must be from 1"),
        (["tune", "--records={}/no/file"], "no/file: No such file"),
        (["explain", "--records={}/absent"], "absent: No such file"),
        (["explain", "--records={}"], "Is a directory"),
    ],
)
def test_bad_flags_are_named(relayout, model, tmp_path, arguments, error):
    command, *flags = (argument.format(tmp_path) for argument in arguments)
    assert error in relayout(command, model, *flags, status=1).stderr


def test_the_commands_in_the_manual_work(relayout, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("docs").symlink_to(ROOT / "docs")
    commands = re.findall(r"(?m)^relayout ([^|\n]*)", Path("docs/tuning.md").read_text())
    for command in commands:
        assert relayout(*shlex.split(command)).stderr == ""
    assert Path("stem.so").exists()


def make_random_record(call: dict[str, str], chance: random.Random) -> str:
    """A record for the call's loops, which may or may not be legal."""
    extents = json.loads(re.findall(r"\[.*?\]", call["schedule"])[0])
    order = [int(loop) for loop in call["schedule"].partition("order")[2].split()]
    lanes, tile = [1] * len(extents), [1] * len(extents)
    for loop in chance.sample(range(len(extents)), min(len(extents), chance.choice([1, 1, 2]))):
        lanes[loop] = chance.choice([2, 4, 8])
    for loop in chance.sample(range(len(extents)), min(len(extents), 3)):
        tile[loop] = chance.randint(1, 4)
    record = {"version": 1, "workload": call["workload"], "target": TARGET, "threads": 3}
    chunk = [chance.choice([1, 2, 3, 1000]) for _ in extents]
    chance.shuffle(order)
    return json.dumps(record | {"lanes": lanes, "tile": tile, "chunk": chunk, "order": order})


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "case",
    [
        "axis_softmax_padded_channels",
        "broadcast_noise_plane",
        "dispatch_groups_4_narrow",
        "transposed_stride_and_dilation",
        "window_average_ceil_mode",
        "window_same_with_dilation",
    ],
)
def test_any_legal_record_gives_right_results(relayout, records, tmp_path, case, seed):
    model = CASES / case / "model.onnx"
    flags = ["--threads=3", f"--records={records}"]

    def list_calls() -> list[dict[str, str]]:
        done = relayout("explain", model, "--json", f"--target={TARGET}", *flags)
        return json.loads(done.stdout)["calls"]

    records.touch()
    chance = random.Random(seed)
    lines = [make_random_record(call, chance) for call in list_calls() for _ in range(300)]
    records.write_text("\n".join(lines))
    assert {call["schedule_source"] for call in list_calls()} == {"tuned"}
    inputs = find_tensors(CASES / case, "input")
    expected = [read_tensor(path) for path in find_tensors(CASES / case, "output")]
    skipped = "skipping an illegal schedule"
    check_model(relayout, TARGET, model, inputs, expected, tmp_path, *flags, warning=skipped)


def test_open_rows_stay_joined(relayout: Program, tmp_path: Path) -> None:
    """Where no candidate wins, the record holds the schedule that the kernel had anyway."""
    skip_unless_host_runs(TARGET)
    body = "a = Conv(x, u) b = Conv<strides=[2,2], pads=[1,1,1,1]>(a, v) y = Conv(b, w)"
    weights = {"u": (32, 4, 1, 1), "v": (32, 32, 3, 3), "w": (8, 32, 1, 1)}
    model = save(make_model("float[N,4,H,W] x", body, **weights), tmp_path)
    flags = [*FLAGS, "--typical-shape=x=1x4x12x12"]

    def explain(*more: str) -> dict[str, str]:
        done = relayout("explain", model, "--json", *flags, *more)
        assert done.stderr == ""
        return {call["workload"]: call["schedule"] for call in json.loads(done.stdout)["calls"]}

    untuned, path = explain(), tmp_path / "records.jsonl"
    (joined,) = (workload for workload, text in untuned.items() if "rows joined" in text)
    relayout("tune", model, *flags, "--keep-open", f"--records={path}")
    records = {each["workload"]: each for each in map(json.loads, path.read_text().splitlines())}
    record, tuned = records[joined], explain(f"--records={path}")[joined]
    assert record.get("joins_rows", False) == ("rows joined" in tuned)
    assert tuned == untuned[joined] or record["seconds"] < record["analytic_seconds"]

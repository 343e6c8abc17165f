"""The benchmark's bookkeeping. Nothing here depends on how long anything takes."""

import itertools
import json
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from bench import chart, report, timing, zoo
from bench.measure import OURS, Result, Settings, measure
from bench.peers import PEERS, OnnxRuntime
from bench.problem import BenchError, allocate
from bench.reference import load_problem
from bench.remote import Remote
from devtool.pages import replace_section
from support import CASES

MODEL = CASES / "broadcast_noise_plane" / "model.onnx"
SETTINGS = Settings(Path("false"), ["--target=host"], {}, [1], ["onnxruntime"], seconds=0)


def test_fresh_memory_is_aligned_and_nan():
    for size in (8, 4096):
        memory = allocate(size)
        assert memory.ctypes.data % 64 == 0
        assert np.isnan(memory.view(np.float32)).all()


def test_an_engine_gets_no_credit_for_an_earlier_result(monkeypatch):
    engine = OnnxRuntime(load_problem(MODEL, {}), threads=1)
    engine.check()
    monkeypatch.setattr(engine, "run", lambda: None)
    with pytest.raises(BenchError, match="is nan instead of"):
        engine.check()


def test_a_failed_compilation_is_reported_and_not_timed():
    [result] = measure(MODEL, SETTINGS)
    assert result.errors == {OURS: "compile exited with 1:"}
    assert result.seconds == {}


def test_engines_take_turns_and_give_medians_without_the_warm_up(monkeypatch):
    now, calls = [0.0], []
    monkeypatch.setattr(timing.time, "perf_counter", lambda: now[0])
    monkeypatch.setattr(timing, "wait_until_idle", lambda: calls.append("idle"))

    def engine(name, durations):
        script = itertools.cycle(durations)

        def run():
            calls.append(name)
            now[0] += next(script)

        return run

    scripts = {"a": [1, 0.125, 1, 0.25, 1, 0.875], "b": [1, 0.5], "slow": [7]}
    turns = {name: partial(timing.take_turn, engine(name, each)) for name, each in scripts.items()}
    assert timing.time_in_turns(turns, seconds=0) == {"a": 0.25, "b": 0.5, "slow": 7}
    both = ["a", "a", "idle", "b", "b", "idle"]
    assert calls == ["idle", *both, "slow", "idle", *both * (timing.MIN_ROUNDS - 1)]


def test_the_report_shows_losses_and_failures():
    results = [
        Result("win", 1, 1.5, 2**20, {OURS: 0.001, "onnxruntime": 0.008}),
        Result("loss", 1, 1.5, 2**21, {OURS: 0.004, "onnxruntime": 0.002}),
        Result("broken", 1, errors={OURS: "no kernel"}),
    ]
    lines = [" ".join(line.split()) for line in report.to_markdown(results, SETTINGS).splitlines()]
    assert "| win | 1.00 | 8.00 (8.00) | 1.5 | 1.0 |" in lines
    assert "| loss | 4.00 | 2.00 (0.50) | 1.5 | 2.0 |" in lines
    assert "| Geometric mean | | 2.00 (2 of 3) | | |" in lines
    assert "- relayout failed on broken: no kernel" in lines
    assert json.loads(report.to_json(results, SETTINGS))["results"][1]["seconds"][OURS] == 0.004

    picture = ElementTree.fromstring(chart.draw(results, SETTINGS))
    _, win, loss = (float(mark.get("cx")) for mark in picture.findall("{*}circle"))
    even = next(line for line in picture.findall("{*}path") if line.get("stroke") == "#000")
    assert loss < float(even.get("d")[1:].split()[0]) < win


def test_stock_mlir_runs_in_a_worker(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    engine = PEERS["mlir"].load(load_problem(MODEL, {}), 1)
    engine.check()
    assert min(engine.take_turn()) > 0
    engine.process.kill()
    with pytest.raises(BenchError, match="it exited with -9"):
        engine.run()


def test_a_worker_that_cannot_load_says_why():
    with pytest.raises(BenchError, match="No module named"):
        Remote(load_problem(MODEL, {}), 1, lambda: Path(sys.executable), "absent")


def test_only_the_named_section_of_a_page_is_replaced(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("<!-- a -->\n1\n<!-- end -->\n<!-- b -->\n2\n<!-- end -->\ntail\n")
    replace_section(page, "b", "3")
    assert page.read_text() == "<!-- a -->\n1\n<!-- end -->\n<!-- b -->\n3\n<!-- end -->\ntail\n"


def test_the_zoo_is_listed_without_pytorch():
    names = zoo.network_names()
    assert len(names) == 17
    assert "resnet50" in names
    assert len(zoo.network_names("hybrid", "others")) == 16


def test_each_set_is_compared_with_its_fastest_peer():
    peers = ["onnxruntime", "openvino", "tvm"]
    results = [
        Result(name, 1, seconds=dict(zip([OURS, *peers], seconds, strict=True)))
        for name, seconds in {"unet": (1, 2, 3, 50), "vit_small": (1, 5, 4, 200)}.items()
    ]
    text = " ".join(report.to_markdown(results, replace(SETTINGS, peers=peers)).split())
    assert "| Geometric mean, zoo | | 2.00 | 3.00 | 2.00 |" in text
    assert "| Geometric mean, hybrid | | 5.00 | 4.00 | 4.00 |" in text
    assert "not tuned: TVM 100.00." in text

"""The benchmark's bookkeeping. Nothing here depends on how long anything takes."""

import itertools
import json
from pathlib import Path

import numpy as np
import pytest

from bench import report, timing, zoo
from bench.measure import OURS, Result, Settings, measure
from bench.peers import OnnxRuntime
from bench.problem import BenchError, Problem, allocate
from support import CASES

MODEL = CASES / "broadcast_noise_plane" / "model.onnx"
SETTINGS = Settings(Path("false"), ["--target=host"], {}, [1], ["onnxruntime"], seconds=0)


def test_fresh_memory_is_aligned_and_nan():
    for size in (8, 4096):
        memory = allocate(size)
        assert memory.ctypes.data % 64 == 0
        assert np.isnan(memory.view(np.float32)).all()


def test_an_engine_gets_no_credit_for_an_earlier_result(monkeypatch):
    engine = OnnxRuntime(Problem.load(MODEL, {}), threads=1)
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

    runs = {"a": engine("a", [50, 1, 50, 2, 50, 30]), "b": engine("b", [70, 7])}
    assert timing.time_in_turns(runs, seconds=0) == {"a": 2, "b": 7}
    assert calls == ["idle", "a", "a", "idle", "b", "b"] * timing.MIN_ROUNDS


def test_the_report_shows_losses_and_failures():
    results = [
        Result("win", 1, 1.5, 2**20, {OURS: 0.001, "onnxruntime": 0.008}),
        Result("loss", 1, 1.5, 2**21, {OURS: 0.004, "onnxruntime": 0.002}),
        Result("broken", 1, errors={OURS: "no kernel"}),
    ]
    lines = [" ".join(line.split()) for line in report.to_markdown(results, SETTINGS).splitlines()]
    assert "| win | 1.00 | 8.00 | 8.00 | 1.5 | 1.0 |" in lines
    assert "| loss | 4.00 | 2.00 | 0.50 | 1.5 | 2.0 |" in lines
    assert "| Geometric mean | | | 2.00 (2 of 3) | | |" in lines
    assert "- relayout failed on broken: no kernel" in lines
    assert json.loads(report.to_json(results, SETTINGS))["results"][1]["seconds"][OURS] == 0.004


def test_the_zoo_is_listed_without_pytorch():
    names = zoo.network_names()
    assert len(names) == 17
    assert "resnet50" in names

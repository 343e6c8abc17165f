"""The ablation, the sweep and the accuracy of estimates. Nothing here depends on any time."""

from pathlib import Path

import numpy as np
import pytest

from bench import ablation, estimates, fit, sweep, under_iree
from bench.ablation import DEFAULT, Ablation
from bench.estimates import Kernel, Profile
from bench.measure import OURS, Settings
from support import CASES

MODEL = CASES / "broadcast_noise_plane" / "model.onnx"


def settings_for(compiler: Path) -> Settings:
    return Settings(compiler, ["--target=host"], {}, [1], [], seconds=0)


def squeeze(text: str) -> list[str]:
    return [" ".join(line.split()) for line in text.splitlines()]


def test_variants_with_equal_bytes_are_timed_once(relayout, monkeypatch):
    def number_runs(runs, seconds):
        return {name: float(number) for number, name in enumerate(runs, 1)}

    monkeypatch.setattr(ablation, "time_in_turns", number_runs)
    [result] = ablation.ablate(MODEL, settings_for(relayout.path))
    assert result.errors == {}
    assert list(result.seconds) == ablation.VARIANTS
    # The model has nothing to merge.
    assert result.seconds["merge never"] == result.seconds[DEFAULT]
    assert result.seconds["NCHW"] != result.seconds["NHWC"]


def test_the_ablation_shows_each_variant_over_the_best():
    results = [
        Ablation("a", 1, seconds={DEFAULT: 0.002, "NCHW": 0.008}, transforms=1),
        Ablation("b", 1, seconds={DEFAULT: 0.004, "NCHW": 0.001}, errors={"NHWC": "wrong"}),
    ]
    lines = squeeze(ablation.to_markdown(results, settings_for(Path())))
    assert "| a | 2.00 | 1.000 | 4.000 | | | | | 1 |" in lines
    assert "| b | 4.00 | 4.000 | 1.000 | failed | | | | |" in lines
    assert "| Geometric mean | | 2.000 | 2.000 | | | | | |" in lines
    assert "| Worst | | 4.000 | 4.000 | | | | | |" in lines
    assert "- NHWC failed on b: wrong" in lines


def test_every_workload_is_profiled(relayout):
    result = estimates.profile(MODEL, settings_for(relayout.path))
    assert result.errors == {}
    assert len(result.kernels) == len(relayout("tune", MODEL, "--list").stdout.splitlines())
    assert "| launchCycles | 200 |" in " ".join(fit.to_markdown(result.kernels).split())


def test_a_fit_finds_the_cost_that_is_wrong():
    """At 3 GHz, `a` is 1.3 times what the model says, and `b` is right."""
    kernels = [
        Kernel("", 1000, 1000 * (1 + 0.3 * a) / 3e9, {"a": a, "b": b})
        for a, b in np.random.default_rng(0).uniform(0, 0.5, (200, 2))
    ]
    assert fit.fit_factors(kernels) == pytest.approx({"a": 1.3, "b": 1}, abs=0.04)


def test_errors_are_taken_after_one_scale():
    kernels = [Kernel("a", 2000, 1e-6), Kernel("b", 5000, 2e-6), Kernel("c", 4000, 4e-6)]
    text = estimates.to_markdown([Profile("net", 1, kernels=kernels)], settings_for(Path()))
    assert "2.00 GHz" in text
    assert "| All | 3 | 25% | 45% | 0.500 |" in squeeze(text)
    assert list(estimates.rank([5, 1, 5])) == [2.5, 1, 2.5]


def test_the_sweep_checks_its_layers_and_names_the_slow_ones(relayout):
    settings = settings_for(relayout.path)
    [result] = sweep.sweep("pool-1x2048x7x7-GlobalMaxPool", settings)
    assert result.errors == {}
    result.seconds = {OURS: 2, "onnxruntime": 3, "openvino": 1}
    lines = squeeze(sweep.to_markdown([result], settings))
    assert any(line.startswith("| pool | 1 | 0.50 | 0.50 |") for line in lines)
    assert "Below 0.85 on 1 thread: `pool-1x2048x7x7-GlobalMaxPool` 0.50." in lines


def test_iree_is_compared_with_its_faster_import():
    own, im2col = under_iree.IMPORTS
    results = [
        under_iree.Comparison("a", 1, seconds={own: 0.008, im2col: 0.004, OURS: 0.002}),
        under_iree.Comparison("b", 1, seconds={own: 0.016, OURS: 0.002}, errors={im2col: "wrong"}),
    ]
    lines = squeeze(under_iree.to_markdown(results, settings_for(Path())))
    assert "| a | 8.00 | 4.00 | 2.00 | 2.00 |" in lines
    assert "| b | 16.00 | failed | 2.00 | 8.00 |" in lines
    assert "| Geometric mean | | | | 4.00 |" in lines

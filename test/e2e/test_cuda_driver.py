"""A model's calls to the CUDA driver, checked by a simulated one that stops at misuse and leaks."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import onnx
import pytest

from calling import PROGRAMS, build_program, compile_model
from graphs import make_model, save
from support import ROOT, Program


@dataclass
class Caller:
    folder: Path

    def __call__(self, steps: str, **variables: str) -> tuple[str, list[list[str]]]:
        """How it ended, and the calls of each step and then of `model_destroy`."""
        command = [self.folder / "cuda_caller", *steps.split()]
        environment = {**os.environ, "SIMULATOR_TRACE": "1", **variables}
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip(), [step.split() for step in done.stderr.split("|")[1:]]

    def list_work(self, steps: str) -> list[list[str]]:
        """The calls of each step, less those that only ask or switch contexts."""
        outcome, calls = self(steps)
        assert outcome == "OK"
        idle = ("cuCtxP", "cuStreamGetCtx", "cuStreamIsCapturing")
        return [[name for name in step if not name.startswith(idle)] for step in calls[:-1]]


def build_caller(relayout: Program, driver: Path, model: onnx.ModelProto, folder: Path) -> Caller:
    code = compile_model(relayout, save(model, folder), folder, target="cuda")
    build_program(PROGRAMS / "cuda_caller.c", folder, f"-I{ROOT}", *code, driver)
    return Caller(folder)


@pytest.fixture(scope="module")
def caller(
    relayout: Program, simulated_cuda: Path, tmp_path_factory: pytest.TempPathFactory
) -> Caller:
    # The softmax mixes the rows, so their number is an argument of the kernels.
    model = make_model("float[N,32] x", "p = MatMul(x, w) y = Softmax<axis=0>(p)", w=(32, 8))
    return build_caller(relayout, simulated_cuda, model, tmp_path_factory.mktemp("cuda"))


def test_bad_indices_are_fetched_with_no_waiting(
    relayout: Program, simulated_cuda: Path, tmp_path: Path
) -> None:
    model = make_model("int64[N,2] x", "y = Gather(w, x)", w=(32, 8))
    caller = build_caller(relayout, simulated_cuda, model, tmp_path)
    *_, last = caller.list_work("create host tensors own own")
    assert last == ["cuGraphLaunch", "cuMemcpyDtoHAsync_v2"]


def test_a_run_replays_one_graph(caller: Caller) -> None:
    *_, first, second = caller.list_work("create 8 host host")
    assert first.count("cuGraphAddKernelNode") > 1
    copy_in, copy_out = "cuMemcpyHtoDAsync_v2", "cuMemcpyDtoHAsync_v2"
    assert second == [copy_in, "cuGraphLaunch", copy_out, "cuStreamSynchronize"]


@pytest.mark.parametrize(
    ("create", "run"), [("create", "primary"), ("create", "default"), ("create-own", "own")]
)
def test_a_run_on_the_device_neither_copies_nor_waits(
    caller: Caller, create: str, run: str
) -> None:
    *_, first, second = caller.list_work(f"{create} 8 tensors {run} {run}")
    assert all(name.startswith("cuGraph") for name in first)
    assert second == ["cuGraphLaunch"]


@pytest.mark.parametrize("change", ["tensors", "5"])
def test_new_tensors_or_sizes_update_the_graph(caller: Caller, change: str) -> None:
    *_, last = caller.list_work(f"create 8 tensors primary {change} primary")
    assert set(last) == {"cuGraphExecKernelNodeSetParams", "cuGraphLaunch"}


def test_a_capturing_stream_gets_the_kernels_themselves(caller: Caller) -> None:
    assert set(caller.list_work("create 8 tensors capturing")[-1]) == {"cuLaunchKernel"}


def test_a_captured_graph_outlives_a_larger_size(caller: Caller) -> None:
    *_, growing, _, _ = caller.list_work("create 8 host tensors capturing replay 64 8 replay")
    assert "cuMemAlloc_v2" in growing


def test_a_handle_moves_to_the_callers_context(caller: Caller) -> None:
    *_, moving, moved = caller.list_work("create 8 host tensors own own")
    assert "cuModuleLoadDataEx" in moving
    assert moved == ["cuGraphLaunch"]


def test_misaligned_tensor(caller: Caller) -> None:
    outcome, _ = caller("create 8 tensors misaligned")
    assert outcome == "INVALID_ARGUMENT: a tensor is not aligned to 16 bytes"


def test_choosing_the_device(caller: Caller) -> None:
    for choice, number in [("", 0), ("1", 1), ("large", 1)]:
        assert f"(device{number})" in caller("create", RELAYOUT_DEVICE=choice)[1][0]
    outcome, _ = caller("create", RELAYOUT_DEVICE="2")
    assert outcome == "NO_DEVICE: RELAYOUT_DEVICE is '2', but the devices are 0: Small, 1: Large"


def test_every_driver_call_is_checked(caller: Caller) -> None:
    """Makes each call fail in turn."""
    for steps in ("create-own 8 host tensors own 5 own", "create 8 tensors capturing default"):
        calls = [name for step in caller(steps)[1][:-1] for name in step if name[0] != "("]
        for index, name in enumerate(calls):
            outcome, _ = caller(steps, FAIL_CALL=str(index), FAIL_WITH="999")
            assert outcome == f"DEVICE_FAILURE: {name} failed with CUDA_ERROR_UNKNOWN (999)"
    allocation = str(calls.index("cuMemAlloc_v2"))
    assert caller(steps, FAIL_CALL=allocation, FAIL_WITH="2")[0].startswith("OUT_OF_MEMORY")
    assert caller(steps, FAIL_CALL="0", FAIL_WITH="100")[0] == "NO_DEVICE: CUDA finds no device"


def test_profile_uses_the_devices_clock(relayout: Program, caller: Caller) -> None:
    done = relayout("run", caller.folder / "model.onnx", "--target=cuda", "--profile")
    assert " 0.250 " in done.stdout

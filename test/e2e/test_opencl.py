"""The GPU kernels and their launcher, executed through OpenCL."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from calling import PROGRAMS, build_program, check_at_shapes, check_call, compile_model
from devtool.install import POCL_VENDORS
from gpu_graphs import KINDS, save_kind
from graphs import check_against_reference, make_model, run_reference, save
from running import check_model
from support import Program, assert_right


def simulate(relayout: Program, folder: Path) -> Program:
    """Runs `relayout` in Oclgrind, which writes its findings and what it executed to files."""
    script = folder / "simulate"
    script.write_text(
        f"""#!/bin/sh
        exec oclgrind --data-races --uniform-writes --check-api --inst-counts \\
            --log '{folder}/findings' '{relayout.path}' "$@" > '{folder}/executed'
        """
    )
    script.chmod(0o755)
    return Program(script)


@pytest.mark.parametrize("name", KINDS)
def test_no_races_or_stray_accesses(relayout: Program, tmp_path: Path, name: str) -> None:
    assert shutil.which("oclgrind"), "tools/dev test installs oclgrind"
    model = save_kind(name, tmp_path)
    report = relayout("explain", model, "--target=opencl", "--details").stdout
    count, kernels = report.partition("\nKernels: ")[2].split("\n", 1)
    assert KINDS[name][-1] in kernels
    assert name != "split_sum" or count == "2"

    check_against_reference(
        simulate(relayout, tmp_path), "opencl", model, tmp_path, 5, "--keep-open"
    )
    assert "Instructions executed for kernel 'kernel0'" in (tmp_path / "executed").read_text()
    assert (tmp_path / "findings").read_text() == ""


@pytest.mark.parametrize("emit", ["shared", "object"])
def test_called_from_c_with_a_batch(relayout: Program, tmp_path: Path, emit: str) -> None:
    body = "c = Conv<pads=[1,1,1,1]>(x, w) r = Relu(c) y = GlobalAveragePool(r)"
    model = save(make_model("float[N,3,8,8] x", body, w=(5, 3, 3, 3)), tmp_path)
    code = compile_model(relayout, model, tmp_path, emit, target="opencl")
    caller = build_program(PROGRAMS / "caller.c", tmp_path, "-DBATCHED", *code)
    inputs, (expected,) = run_reference(model, batch=3)
    check_call(caller, inputs, expected, batch=3)


def test_integers(relayout: Program, tmp_path: Path) -> None:
    body = "f = Cast<to=1>(x) c = Conv(f, w) y = ArgMax<axis=1>(c)"
    model = save(make_model("uint8[1,3,6,6] x", body, w=(5, 3, 3, 3)), tmp_path)
    check_against_reference(relayout, "opencl", model, tmp_path)


def test_missing_device(relayout: Program, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    (tmp_path / "vendors").mkdir()
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path / "vendors"))
    done = relayout("run", save_kind("pool", tmp_path), "--target=opencl", status=1)
    assert "OpenCL finds no device" in done.stderr


def test_on_the_callers_queue_and_buffers(relayout: Program, tmp_path: Path) -> None:
    # A sample's bytes are no multiple of a vector's.
    body = "c = Conv<pads=[1,1,1,1]>(x, w) y = Relu(c)"
    model = save(make_model("float[N,3,7,7] x", body, w=(5, 3, 3, 3)), tmp_path)
    code = compile_model(relayout, model, tmp_path, target="opencl")
    caller = build_program(PROGRAMS / "opencl_caller.c", tmp_path, *code, "-l:libOpenCL.so.1")
    (data,), (expected,) = run_reference(model, batch=3)
    data.tofile(tmp_path / "input.raw")
    Program(Path(shutil.which("timeout")))(
        120, caller.path, 3, tmp_path / "output.raw", tmp_path / "input.raw"
    )
    assert_right(np.fromfile(tmp_path / "output.raw", np.float32).reshape(expected.shape), expected)


def test_one_handle_takes_any_size(relayout: Program, tmp_path: Path) -> None:
    model = save_kind("open", tmp_path)
    code = compile_model(relayout, model, tmp_path, target="opencl")
    binder = build_program(PROGRAMS / "binder.c", tmp_path, *code)
    check_at_shapes(binder, model, [(1, 4, 2, 2), (2, 4, 33, 17), (1, 4, 8, 12), (3, 4, 3, 70)])


def test_sines_of_any_angle(relayout: Program, tmp_path: Path) -> None:
    random = np.random.default_rng(0)
    angles = np.ldexp(random.uniform(-2, 2, 2000), random.integers(-40, 127, 2000))
    angles = np.append(angles, np.arange(-20, 20) * np.pi / 2).astype(np.float32)
    body = "s = Sin(x) c = Cos(x)"
    model = save(make_model(f"float[{angles.size}] x", body, "s, c"), tmp_path)
    expected = [wave(angles.astype(np.float64)).astype(np.float32) for wave in (np.sin, np.cos)]
    check_model(relayout, "opencl", model, [angles], expected, tmp_path)
    for number, reference in enumerate(expected):
        result = np.load(tmp_path / f"output{number}.npy")
        np.testing.assert_allclose(result, reference, rtol=1e-6, atol=1e-10)


@pytest.mark.parametrize("name", ["dense", "softmax", "fused_attention"])
def test_fits_a_small_work_group(
    relayout: Program, tmp_path: Path, monkeypatch: pytest.MonkeyPatch, name: str
) -> None:
    monkeypatch.setenv("POCL_MAX_WORK_GROUP_SIZE", "64")
    check_against_reference(relayout, "opencl", save_kind(name, tmp_path), tmp_path)


def test_names_the_limit_that_it_exceeds(relayout: Program, tmp_path: Path) -> None:
    def refuse(model: Path, limit: str, *flags: str) -> str:
        command = [limit, relayout.path, "run", model, "--target=opencl", *flags]
        return Program(Path(shutil.which("env")))(*command, status=1).stderr

    error = refuse(save_kind("pool", tmp_path), "POCL_MAX_WORK_GROUP_SIZE=64", "--gpu-threads=256")
    assert "the device's limit is 64; compile with --gpu-threads=64" in error
    large = save(make_model("float[1] x", "y = Expand(x, to)", to=[20000, 20000]), tmp_path)
    assert "1600000000 bytes, but the device's largest" in refuse(large, "POCL_MEMORY_LIMIT=1")


def test_skips_a_broken_platform_and_chooses_by_name(
    relayout: Program, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    vendors = tmp_path / "vendors"
    shutil.copytree("/etc/OpenCL/vendors", vendors)
    (vendors / "0-removed.icd").write_text("libNoSuchDriver.so\n")
    (vendors / "1-no-driver.icd").write_text("libm.so.6\n")
    monkeypatch.setenv("OCL_ICD_VENDORS", str(vendors))
    monkeypatch.setenv("POCL_DEVICES", "basic pthread")
    model = save_kind("pool", tmp_path)
    monkeypatch.setenv("RELAYOUT_DEVICE", "PTHREAD")
    check_against_reference(relayout, "opencl", model, tmp_path)
    monkeypatch.setenv("RELAYOUT_DEVICE", "abacus")
    error = relayout("run", model, "--target=opencl", status=1).stderr
    assert "RELAYOUT_DEVICE is 'abacus', but the devices are 0: basic" in error


@pytest.mark.skipif(not POCL_VENDORS.exists(), reason="tools/dev extras installs it")
@pytest.mark.parametrize("name", ["dense", "fused_attention"])
def test_driver_with_its_own_llvm(
    relayout: Program, tmp_path: Path, monkeypatch: pytest.MonkeyPatch, name: str
) -> None:
    monkeypatch.setenv("OCL_ICD_VENDORS", str(POCL_VENDORS))
    monkeypatch.setenv("POCL_KERNEL_CACHE", "0")
    check_against_reference(relayout, "opencl", save_kind(name, tmp_path), tmp_path)


def test_tuned_by_the_devices_clock(relayout: Program, tmp_path: Path) -> None:
    model, records = save_kind("matrix", tmp_path), tmp_path / "records.jsonl"
    flags = ["--target=opencl", f"--records={records}"]
    relayout("tune", model, *flags)
    (record,) = map(json.loads, records.read_text().splitlines())
    assert record["target"] == "opencl" and record["seconds"] > 0

    records.write_text(json.dumps(record | {"kind": "product", "sizes": [4, 8, 4, 2, 4]}))
    (call,) = json.loads(relayout("explain", model, *flags, "--json").stdout)["calls"]
    assert call["schedule_source"] == "tuned" and "block 16x16x4" in call["schedule"]
    check_against_reference(relayout, "opencl", model, tmp_path, 1, *flags[1:])


def test_padding_of_rows_that_cross_a_chunk(relayout: Program, tmp_path: Path) -> None:
    """PoCL 3.1 gets the last row wrong if it may vectorize these masks."""
    model = make_model("float[1,32,52,55] x", "y = Conv<pads=[1,1,1,1]>(x, w)", w=(32, 32, 3, 3))
    path = save(model, tmp_path)
    check_against_reference(relayout, "opencl", path, tmp_path, 1, "--gpu-threads=64")

import json
import shutil
import subprocess

import pytest

from harness import BRIEF, BUILD, CANNY, PIPELINES, SMALL, Run, environment, linux_only, pipeline

PIXELS = 160 * 120
MEAN = PIPELINES / "sobel_mean_sum.yaml"
BOTH_MEMORIES = pytest.mark.parametrize("copying", [0, 1], ids=["unified", "discrete"])


def places(run):
    return {stage["name"]: stage["ran_on"] for stage in run.umat["stages"]}


@BOTH_MEMORIES
def test_mean_falls_back_and_sum_does_not(copying):
    run = Run(MEAN, *SMALL, OPENCV_OPENCL_BUFFER_FORCE_COPYING=copying)
    assert places(run) == {"Sobel": "device", "mean": "cpu", "sum": "device"}
    mean = run.stage("mean")
    assert (mean["bytes_to_host"], mean["bytes_mapped"], mean["kernels"]) == (PIXELS, 0 if copying else PIXELS, [])
    assert 0 < run.stage("sum")["bytes_to_host"] < 1000
    assert [finding["stage"] for finding in run.findings("cpu-fallback")] == ["mean"]
    assert not run.findings("hidden-transfer")
    assert "with mean on the CPU" in run.text
    assert "x" not in next(line for line in run.lines if line.startswith("  mean")).replace("exact", "")


@BOTH_MEMORIES
def test_only_gaussian_blur_hides_a_transfer(copying):
    run = Run(CANNY, *SMALL, OPENCV_OPENCL_BUFFER_FORCE_COPYING=copying)
    assert set(places(run).values()) == {"device"}
    assert [finding["stage"] for finding in run.findings("hidden-transfer")] == ["GaussianBlur"]
    blur = run.stage("GaussianBlur")
    assert (blur["bytes_to_host"], blur["bytes_to_device"]) == (PIXELS, PIXELS) and blur["waits"] >= 1
    assert blur["without_transfers"]["median_ms"] >= blur["device_ms"]
    assert run.stage("cvtColor")["without_transfers"] is None
    convert = run.stage("cvtColor")
    assert (convert["allocations"], convert["waits"], convert["bytes_to_host"]) == (0, 0, 0)
    kernel, = convert["kernels"]
    assert (kernel["name"], kernel["count"]) == ("RGB2Gray", 1)
    assert kernel["device_ms"] > 0 and kernel["global_size"][0] >= 160
    assert not run.findings("in-place-hazard") and run.umat["failures"] == []


def test_an_isolated_border_removes_the_transfer(write):
    run = Run(write(pipeline("op: GaussianBlur, ksize: 7, sigmaX: 1.5, borderType: DEFAULT|ISOLATED")))
    assert run.stage("GaussianBlur")["bytes_to_host"] == 0 and not run.findings("hidden-transfer")


def test_allocations_and_peak_memory_are_the_pipelines_own():
    assert Run(PIPELINES / "multiply_large.yaml", *SMALL).stage("multiply")["allocations"] == 1
    reused = Run(PIPELINES / "multiply.yaml", *SMALL)
    assert reused.stage("multiply")["allocations"] == 0
    assert 2 * PIXELS <= reused.umat["peak_device_bytes"] < 2.5 * PIXELS


@pytest.mark.parametrize("kernel, number, error, stage", [
    ("stage1_with_sobel", -5, "CL_OUT_OF_RESOURCES", "Canny"),
    ("getEdges", -5, "CL_OUT_OF_RESOURCES", "Canny"),
    ("row_filter_C1_D0", -54, "CL_INVALID_WORK_GROUP_SIZE", "GaussianBlur"),
])
def test_a_failed_launch_is_named(kernel, number, error, stage):
    run = Run(CANNY, *SMALL, fault=f"fail:{kernel}:{number}")
    assert [name for name, place in places(run).items() if place != "device"] == [stage]
    assert places(run)[stage] == "cpu" and set(run.statuses().values()) == {"match"}
    finding, = run.findings("kernel-launch-failed")
    assert (finding["stage"], finding["evidence"]["kernel"], finding["evidence"]["error"]) == (stage, kernel, error)
    if "GROUP" in error:
        assert f"16x16; the device's limit is {run.result['device']['max_work_group_size']}" in finding["message"]


def test_a_failure_in_the_timed_samples_alone_is_seen():
    run = Run(CANNY, *SMALL, fault="fail:stage1:-5,after::10,only::1", counts=BRIEF[:-1] + ["20"])
    failure, = run.umat["failures"]
    assert (failure["count"], failure["while_timing"], places(run)["Canny"]) == (1, True, "mixed")


def test_a_failed_build_keeps_its_log():
    run = Run(CANNY, *SMALL, fault="nobuild:RGB2Gray", OPENCV_OPENCL_CACHE_ENABLE=0)
    assert places(run)["cvtColor"] == "cpu"
    assert "planted by the fault runtime" in run.umat["failures"][0]["log"]
    assert run.findings("kernel-build-failed")[0]["stage"] == "cvtColor"


def test_a_failed_allocation_is_no_gpu_figure():
    run = Run(PIPELINES / "multiply.yaml", *SMALL, fault="noalloc::10000")
    assert places(run) == {"multiply": "cpu"} and run.findings("allocation-failed")
    assert "no figure for the device" in run.text and "faster" not in run.text


def test_a_cold_run_compiles_and_a_warm_one_does_not():
    cold = Run(PIPELINES / "multiply.yaml", *SMALL, "--cold")
    assert not any(build["cache_hit"] for build in cold.umat["builds"])
    assert "paid back" in cold.findings("compile-cost")[0]["message"]
    Run(PIPELINES / "multiply.yaml", *SMALL)
    warm = Run(PIPELINES / "multiply.yaml", *SMALL)
    assert [build["cache_hit"] for build in warm.umat["builds"]] == [True] and not warm.findings("compile-cost")


def test_gates(write):
    Run(MEAN, *SMALL, "--fail-on", "fallback", code=1)
    Run(write(pipeline("op: mean, allow: [fallback]")), "--fail-on", "fallback")
    Run(CANNY, *SMALL, "--fail-on", "fallback")
    Run(CANNY, *SMALL, "--fail-on", "slower", fault="slow:RGB2Gray:20", counts=["--processes", "4", *BRIEF[4:]], code=1)


def test_without_the_tap_nothing_is_guessed():
    run = Run(MEAN, *SMALL, "--no-tap", "--fail-on", "fallback", code=1)
    assert set(places(run).values()) == {"unknown"} and "unknown: --no-tap" in run.text
    assert run.stage("mean")["bytes_to_host"] is None and run.umat["peak_device_bytes"] is None


@linux_only("there the program needs its DLLs beside it")
def test_the_tap_is_found_in_a_folder_with_spaces_and_missed_aloud(tmp_path):
    folder = tmp_path / "my tools"
    folder.mkdir()

    def umat_with(*names):
        for name in names:
            shutil.copy(BUILD / name, folder)
        done = subprocess.run([folder / "tapibench", "run", MEAN, *SMALL, *BRIEF, "-o", "-"], env=environment(),
                              capture_output=True, check=True)
        return json.loads(done.stdout)["cases"][0]["lanes"]["umat"]

    assert "missing" in umat_with("tapibench", "tapibench-worker")["unobserved"]
    assert umat_with("libtapibench-tap.so")["stages"][0]["ran_on"] == "device"


def test_an_allocation_that_failed_in_the_upload_is_no_gpu_figure():
    run = Run(CANNY, *SMALL, fault="noalloc::50000,only::1")
    assert run.umat["failures"][0]["stage"] is None
    assert places(run) == {"cvtColor": "mixed", "GaussianBlur": "device", "Canny": "device"}


def test_a_false_clock_leaves_device_times_unknown():
    assert Run(CANNY, *SMALL).case["true_device_clock"] is True
    run = Run(CANNY, *SMALL, fault="badclock")
    assert run.case["true_device_clock"] is False and "Kernel times are unknown" in run.text
    assert [(stage["ran_on"], stage["device_ms"]) for stage in run.umat["stages"]] == [("device", None)] * 3
    assert not run.findings("launch-bound")


def test_the_buffer_pool_holds_host_memory_too(write):
    stage = "op: add, in: [image, image], alloc: fresh"
    counts = [Run(write(pipeline(stage, top="usage: host\n" + pool))).stage("add")["allocations"]
              for pool in ("", "buffer_pool: 16MiB")]
    assert counts[0] >= 1 and counts[1] < 0.6

"""--soak, --streams and --flush-caches."""
import subprocess
import sys

import pytest

from harness import PIPELINES, ROOT, SMALL, Run, linux_only, pipeline, tapibench

TWO_STAGES = pipeline("op: bitwise_not", "op: flip, flipCode: 1, alloc: fresh")
SOAK = ["--lanes", "umat", "--soak", 1.5]


@linux_only("Wine counts only the memory that was touched")
def test_a_leak_is_pinned_on_its_stage_and_plotted(write, tmp_path):
    run = Run(write(TWO_STAGES), *SOAK, fault="leak:arithm_flip:5000")
    [finding] = run.findings("memory-growth")
    assert (finding["stage"], finding["evidence"]["memory"]) == ("flip", "host") and "flip adds 5.0" in run.text
    assert run.umat["soak"]["host_bytes_per_iteration"] == pytest.approx(5000, rel=0.1)
    subprocess.run([sys.executable, ROOT / "scripts/plot.py", write(run.json, "r.json"), "-o", tmp_path / "soak.svg"],
                   check=True)
    assert "host memory" in (tmp_path / "soak.svg").read_text()


@linux_only("Wine cannot tell when a buffer is freed")
def test_buffers_that_the_runtime_never_frees_are_device_growth(write):
    run = Run(write(TWO_STAGES), *SOAK, "--fps", 400, fault="nofree::19200")
    finding = next(found for found in run.findings("memory-growth") if found["evidence"]["memory"] == "device")
    assert finding["stage"] == "flip" and finding["evidence"]["bytes_per_iteration"] == pytest.approx(20480, rel=0.1)


@linux_only("Wine counts only the memory that was touched")
def test_a_pool_that_fills_and_stops_is_no_finding(write):
    run = Run(write(TWO_STAGES), *SOAK, "--fps", 400, fault="leak:arithm_flip:500000,only::40")
    samples = run.umat["soak"]["samples"]
    assert samples[-1]["host_bytes"] - samples[0]["host_bytes"] > 5e6
    assert not run.findings("memory-growth") and run.umat["soak"]["slowdown"] > 0 and "level" in run.text


def test_a_crash_in_the_soak_keeps_the_figures(write):
    run = Run(write(TWO_STAGES), *SOAK, "--fps", 1000, fault="crash:arithm_flip,after::400", code=4)
    assert "while soaking" in run.umat["error"]["message"] and run.umat["resident"] and run.umat["soak"]["samples"]


def test_each_stream_runs_the_whole_pipeline_and_is_checked():
    run = Run(PIPELINES / "motion.yaml", *SMALL, "--streams", 3, "--lanes", "mat,umat,fused")
    for name, lane in run.case["lanes"].items():
        streams = lane["streams"]
        assert streams["count"] == 3 and [len(samples) for samples in streams["latency"]["samples_ms"]] == [2, 2, 2]
        assert streams["check"]["max_abs_diff"] == 0 and streams["frames_per_s"] > 0
        assert (streams["own_queues_frames_per_s"] is None) == (name == "mat")


def test_a_stream_with_another_output_fails_the_run(write):
    run = Run(write(TWO_STAGES), "--streams", 2, fault="race:arithm_flip", code=1)
    assert set(run.statuses().values()) == {"match"} and run.umat["streams"]["check"]["status"] == "mismatch"
    assert "a lone thread" in run.findings("output-mismatch")[0]["message"]


def test_flushing_runs_on_the_device_and_is_no_part_of_any_stage(write):
    spec = write(TWO_STAGES)
    plain, flushed = Run(spec), Run(spec, "--flush-caches")
    assert flushed.umat["peak_device_bytes"] == plain.umat["peak_device_bytes"]
    assert [[kernel["name"] for kernel in stage["kernels"]] for stage in flushed.umat["stages"]] == [
        [kernel["name"] for kernel in stage["kernels"]] for stage in plain.umat["stages"]]
    assert Run(spec, "--flush-caches", fault="crash:evict_caches", code=4).umat["status"] == "crashed"
    assert "--flush-caches" in tapibench("compare", write(plain.json, "a.json"), write(flushed.json, "b.json"),
                                         code=2).stderr

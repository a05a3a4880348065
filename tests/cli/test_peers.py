"""Peer lanes, through the example of a lane of one's own, installed beside a copy of the program."""
import json
import shutil
from pathlib import Path

import jsonschema
import pytest

import harness
from harness import BRIEF, BUILD, PIPELINES, ROOT, Run, pipeline, tapibench

BLUR = "op: blur, ksize: 3x3, borderType: REPLICATE"
LANES = ["--lanes", "mat,umat,fused,mine"]


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("program")
    for name in ("tapibench", "tapibench-worker", "libtapibench-tap.so", "tests/libtapibench-lane-mine.so"):
        shutil.copy(BUILD / name, folder)
    (folder / "libtapibench-lane-broken.so").write_text("no library")
    shutil.copy(BUILD / "libtapibench-faults.so", folder / "libtapibench-lane-other.so")
    return folder


@pytest.fixture(autouse=True)
def use_the_copy(copy, monkeypatch):
    monkeypatch.setattr(harness, "command", lambda *arguments: [str(copy / "tapibench"), *map(str, arguments)])


def test_a_peer_is_timed_checked_and_ranked_and_keeps_its_fastest_way(write):
    run = Run(write(pipeline(BLUR)), *LANES, "--fail-on", "fallback",
              counts=["--device", "opencl-cpu", "--processes", 2, "--warmup", 1, "--iterations", 2])
    jsonschema.validate(run.result, json.loads((ROOT / "docs/result.schema.json").read_text()))
    lane, stage = run.case["lanes"]["mine"], run.stage("blur", "mine")
    assert stage["check"]["max_abs_diff"] == 0 and stage["ran_on"] == "device"
    assert set(stage["peer"]["tried_ms"]) == {"mine", "cv::blur"}
    assert stage["peer"]["tried_ms"][stage["peer"]["calls"]] == min(stage["peer"]["tried_ms"].values())
    assert len(lane["resident"]["samples_ms"]) == 2 and lane["end_to_end"] and lane["speedup"]["resident"]
    assert set(run.case["lanes"]["fused"]["speedup_over"]) == {"umat", "mine"}


@pytest.mark.parametrize("schedule, calls", [("safe", "mine"), ("random:1", "cv::blur")])
def test_a_difference_is_measured_and_fails_no_gate(schedule, calls, write):
    spec = write(pipeline("op: blur, ksize: 3x3", inputs="image: {generate: noise, size: 160x120, type: 8UC1}"))
    run = Run(spec, "--lanes", "mat,mine", "--schedule", schedule)
    stage = run.stage("blur", "mine")
    assert stage["peer"]["calls"] == calls
    assert stage["check"]["max_abs_diff"] > 1 and 0 < stage["check"]["mismatch_fraction"] <= 2 / 160 + 2 / 120
    assert "It replicates the border. Measured: up to" in run.text and "with other output from blur" in run.text
    assert not run.findings("mismatch")


def test_a_lacking_stage_leaves_the_totals_unknown_and_the_others_their_true_inputs(write, tmp_path):
    run = Run(write(pipeline("op: bitwise_not", BLUR)), *LANES)
    lane = run.case["lanes"]["mine"]
    assert [lane[figure] for figure in ("resident", "end_to_end", "pipelined")] == [None] * 3
    assert run.stage("bitwise_not", "mine")["time"] is None and run.stage("bitwise_not", "mine")["check"] is None
    assert run.stage("blur", "mine")["time"] and run.stage("blur", "mine")["check"]["max_abs_diff"] == 0
    assert "totals are unknown, since this lane lacks bitwise_not" in run.text
    assert "mine" not in run.case["lanes"]["fused"]["speedup_over"] and run.umat["speedup"]["resident"]
    saved = write(run.json, "result.json")
    for form in ("table", "markdown", "csv", "junit", "gbench"):
        assert "mine" in tapibench("report", saved, "--format", form).stdout
    tapibench("compare", saved, saved)


def test_a_deadline_cannot_be_met_by_unknown_totals(write):
    Run(write(pipeline("op: bitwise_not")), "--lanes", "mat,mine", "--deadline", 10000, code=1)


def test_a_peer_goes_through_streams_a_soak_and_ab(write):
    spec = write(pipeline(BLUR))
    lane = Run(spec, "--lanes", "mine", "--streams", 2, "--soak", 1).case["lanes"]["mine"]
    assert lane["streams"]["check"]["status"] == "match" and lane["soak"]["samples"]
    paired = json.loads(tapibench("ab", spec, "--lanes", "mine", "--device", "opencl-cpu", "--pairs", 2, "--iterations",
                                  2, "--threshold", "100000%", "--format", "json").stdout)
    assert {(time["lane"], time["stage"]) for time in paired["cases"][0]["times"]} >= {("mine", "blur")}


def test_a_crash_in_a_peer_ends_only_its_lane(write):
    run = Run(write(pipeline(BLUR)), "--lanes", "mat,umat,mine", fault="crash:mine", code=4)
    assert [lane["status"] for lane in (run.mat, run.umat, run.case["lanes"]["mine"])] == ["ok", "ok", "crashed"]


@pytest.mark.parametrize("lane, message", [
    ("npp", "its plug-in was not built. It needs NVIDIA's NPP, which comes with the CUDA toolkit"),
    ("arrayfire", "libafopencl"), ("broken", "its plug-in cannot be loaded"), ("other", "this release's peer.hpp")])
def test_a_lane_that_cannot_run_is_exit_3(lane, message, write):
    done = tapibench("run", write(pipeline(BLUR)), "--lanes", f"mat,{lane}", *BRIEF, "-o", "-", code=3)
    assert message in " ".join(done.stderr.split())


@pytest.mark.skipif(not (BUILD / "libtapibench-lane-arrayfire.so").exists(), reason="ArrayFire is not installed")
@pytest.mark.parametrize("schedule", ["safe", "random:1"])
def test_arrayfire_differs_only_at_borders_and_in_its_own_canny(schedule, copy):
    plugin = Path(shutil.copy(BUILD / "libtapibench-lane-arrayfire.so", copy))
    try:
        run = Run(*(PIPELINES / f"{name}.yaml" for name in ("canny", "multiply", "sobel_mean_sum", "box_blur")),
                  "--set", "size=320x240", "--lanes", "mat,arrayfire", "--schedule", schedule)
    finally:
        plugin.unlink()
    checks = {stage["op"]: stage["check"] for case in run.cases for stage in case["lanes"]["arrayfire"]["stages"]}
    assert [checks[op]["max_abs_diff"] for op in ("cvtColor", "multiply", "sum")] == [0, 0, 0]
    assert checks["mean"]["max_abs_diff"] < 1e-4 and checks["blur"]["max_abs_diff"] <= 2
    for op, reach in (("Sobel", 1), ("GaussianBlur", 3)):
        assert checks[op]["mismatch_fraction"] <= 2 * reach * (1 / 320 + 1 / 240)
    assert checks["Canny"]["mismatch_fraction"] < 0.1


def test_devices_lists_the_lanes_that_can_run():
    device = json.loads(tapibench("devices", "--json").stdout)["devices"][0]
    assert device["lanes"] == ["mat", "umat", "native", "fused", "mine"]
    assert set(device["missing_lanes"]) == {"npp", "arrayfire", "broken", "other"}

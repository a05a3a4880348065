"""Where the compiled lanes run the stages that the compiler does not cover, and what then crosses the bus."""
import json

import pytest

from harness import PIPELINES, Run, needs_dnn, pipeline, tapibench

FUSED = ["--lanes", "mat,fused", "--schedule", "safe"]
ONCE = ["--device", "opencl-cpu", "--processes", "1", "--warmup", "0", "--iterations", "1"]
# OpenCV has a kernel of that name for this stage, and the compiler has no rule.
CORNERS = pipeline("op: add, in: [image, 9]", "op: preCornerDetect, ksize: 3", "op: multiply, in: [preCornerDetect, 9]")
ITS_KERNEL = "preCornerDetect"
# Where memory is shared, a drawing is about as fast on either side, so these ask for the host.
DRAWING = ["op: line, in: image, pt1: [0, 0], pt2: [90, 70], color: 255, run_on: cpu",
           "op: circle, in: image, center: [50, 50], radius: 20, color: 0, run_on: cpu"]


def placed(run, name):
    stage = run.stage(name, "fused")
    return stage["placed"], stage["why_placed"]


@pytest.mark.parametrize("seed", range(2))
def test_uncovered_stages_are_right_on_either_side(seed, write):
    spec = write(pipeline("op: add, in: [image, 9]", "op: norm, normType: HAMMING", "op: min, in: [add, norm]",
                          "op: roi, in: add, rect: [3, 5, 64, 48], out: part",
                          "op: distanceTransform, in: small, distanceType: L1, maskSize: 3, dstType: 8U, out: part",
                          "op: bitwise_not, in: add",
                          inputs="image: {generate: scene, size: 160x120, type: 8UC1}, "
                                 "small: {generate: noise, size: 64x48, type: 8UC1, range: [0, 9]}"))
    run = Run(spec, "--lanes", "mat,native,fused", "--schedule", f"random:{seed}", counts=ONCE)
    for name in ("native", "fused"):
        lane = run.case["lanes"][name]
        assert set(run.statuses(name).values()) == {"match"}
        assert {stage["name"] for stage in lane["stages"] if not stage["generated"]} == {"norm", "distanceTransform"}
        assert {output["max_abs_diff"] for output in lane["chain"]} == {0}
    assert "The compiler does not cover the op distanceTransform. distanceTransform runs " in run.text


@pytest.mark.parametrize("fault, reason", [
    (f"skip:{ITS_KERNEL}", "its UMat call differs from Mat's"),
    (f"slow:{ITS_KERNEL}:30", "a frame takes "),
    (f"crash:{ITS_KERNEL}", "the trial of the UMat calls crashed")])
def test_a_stage_runs_on_mat_if_its_umat_call_is_wrong_or_slow_or_crashes(fault, reason, write):
    run = Run(write(CORNERS), "--lanes", "mat,fused", counts=ONCE, fault=fault)
    side, why = placed(run, "preCornerDetect")
    assert side == "mat" and reason in why
    assert set(run.statuses("fused").values()) == {"match"}
    assert f"preCornerDetect runs on Mat, since {why}" in run.text


def crossings(spec, folder):
    """How often an image goes to the device in one frame, end to end, and how often one comes back."""
    Run(spec, *FUSED, "--trace", folder / "trace.json", counts=ONCE)
    events = json.loads((folder / "trace.json").read_text())["traceEvents"]
    frame = [event for event in events if event["name"] == "end to end"][-1]
    track = next(event["tid"] for event in events if event.get("args", {}).get("name") == "device: transfers")
    moves = [event["name"] for event in events
             if event["tid"] == track and 0 <= event.get("ts", 0) - frame["ts"] <= frame["dur"]]
    return moves.count("write"), moves.count("read")


def test_a_frame_that_is_only_drawn_on_never_comes_back(write, tmp_path):
    spec = write(pipeline("op: bitwise_not", *DRAWING, top="outputs: [image, bitwise_not]"))
    assert crossings(spec, tmp_path) == (1, 1)


def test_neighbours_on_the_host_share_one_transfer_each_way(write, tmp_path):
    spec = write(pipeline("op: bitwise_not, out: image", *DRAWING, "op: add, in: [image, 9]"))
    assert crossings(spec, tmp_path) == (2, 2)


def test_an_export_places_a_stage_as_a_run_does(write):
    spec = write(CORNERS)
    settings = {"fault": f"skip:{ITS_KERNEL}"}
    on_device = ["--device", "opencl-cpu", "--schedule", "safe"]
    header = tapibench("export", spec, *on_device, **settings).stdout
    assert "// These run on the host, as calls on Mat: preCornerDetect.\n" in header
    explained = tapibench("export", spec, *on_device, "--explain", **settings).stdout
    assert "on Mat, since its UMat call differs from Mat's" in " ".join(explained.split())


@pytest.mark.parametrize("name", ["letterbox", "bayer", "pyramid_blend"])
def test_real_programs_compile_whole(name):
    run = Run(PIPELINES / f"{name}.yaml", "--set", "size=320x240", *FUSED, counts=ONCE)
    stages = run.case["lanes"]["fused"]["stages"]
    assert [stage["name"] for stage in stages if not stage["generated"] and not stage["once"]] == []
    assert set(run.statuses("fused").values()) == {"match"}


@needs_dnn
def test_a_batch_of_crops_is_one_launch(write):
    run = Run(write(pipeline("op: roi, rect: [3, 5, 64, 48], out: a",
                             "op: roi, in: image, rect: [70, 9, 31, 90], out: b",
                             "op: blobFromImages, in: [a, b], size: 32x32, scalefactor: 0.5, mean: 9, swapRB: true",
                             inputs="image: {generate: scene, size: 160x120, type: 8UC3}",
                             top="outputs: [blobFromImages]")), *FUSED, counts=ONCE)
    assert [len(group["kernels"]) for group in run.case["lanes"]["fused"]["groups"]] == [1]
    assert run.stage("blobFromImages", "fused")["check"]["max_abs_diff"] == 0


def test_the_fused_lane_is_also_timed_from_pinned_memory(write):
    run = Run(write(CORNERS), *FUSED, counts=ONCE)
    lane = run.case["lanes"]["fused"]
    assert lane["end_to_end_pinned"]["median_ms"] > 0 and lane["streamed"]["median_ms"] > 0
    assert "Mat's and UMat's are from ordinary memory" in run.text


def test_a_driver_that_crashes_in_a_second_thread_costs_only_the_pinned_figures(write):
    run = Run(write(pipeline("op: bitwise_not")), *FUSED, counts=ONCE, fault="onethread:*")
    lane = run.case["lanes"]["fused"]
    assert (lane["status"], lane["streamed"]) == ("ok", None) and lane["end_to_end"]["median_ms"] > 0
    assert "while submitting frames" in lane["pinned_error"] and lane["pinned_error"] in run.text

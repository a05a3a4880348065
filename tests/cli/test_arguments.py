"""Values that a pipeline is given in each call."""
import json

import pytest

from harness import ROOT, Run, needs_dnn, pipeline, resolved, tapibench
from test_export import NO_DEVICE, build_and_run, export
from toolchain import OPENCV

STEERED = ROOT / "tests/programs/steered.yaml"
ARGUMENTS = "arguments: {low: {type: int, values: [3, 5]}, box: {type: rect, values: [[0, 0, 8, 8], [4, 4, 8, 8]]}}"
WARPS_ARE_EXACT = OPENCV < (4, 11)  # Later warps may sample in floats.


def test_every_lane_cycles_through_the_values():
    run = Run(STEERED, "--lanes", "mat,umat,native,fused")
    for lane in ("umat", "native", "fused"):
        assert set(run.statuses(lane).values()) == {"match"}
    stages = run.case["lanes"]["fused"]["stages"]
    assert [stage["name"] for stage in stages if not stage["generated"]] == ["circle"]
    exact = ["Canny", "add", "blur"] + ["warpAffine"] * WARPS_ARE_EXACT
    assert all(run.stage(name, "native")["exact"] for name in exact)


@pytest.mark.parametrize("seed, waits", [(0, 0), (1, 1)], ids=["doubles", "no doubles"])
def test_a_reductions_number_stays_on_a_device_that_has_doubles(seed, waits, write):
    spec = write(pipeline("op: mean", "op: threshold, in: image, thresh: 0.9*mean, maxval: 255, type: BINARY",
                          "op: multiply, in: [image, 100/mean]", "op: max, in: [threshold, multiply]"))
    explained = tapibench("export", spec, "--explain", "--schedule", f"random:{seed}", "--device", "opencl-cpu").stdout
    assert explained.count("waits for the partial results") == waits and "UMat:" not in explained
    run = Run(spec, "--lanes", "mat,fused", "--schedule", f"random:{seed}")
    assert [output["max_abs_diff"] for output in run.case["lanes"]["fused"]["chain"]] == [0]


@pytest.mark.skipif(not WARPS_ARE_EXACT, reason="no warp claims to be exact")
def test_a_matrix_that_a_stage_computes_keeps_its_warp_exact(write):
    spec = write(pipeline("op: getRotationMatrix2D, center: [80, 60], angle: turn, scale: 1, out: M",
                          "op: warpAffine, in: image, M: M",
                          "op: getPerspectiveTransform, once: true, out: P, "
                          "src: [[0, 0], [150, 9], [9, 110], [140, 99]], "
                          "dst: [[0, 0], [160, 0], [0, 120], [160, 120]]", "op: warpPerspective, in: warpAffine, M: P",
                          top="arguments: {turn: {type: real, values: [3.3, -71]}}"))
    run = Run(spec, "--lanes", "mat,native,fused")
    assert all(run.stage(name, "native")["exact"] for name in ("warpAffine", "warpPerspective"))
    assert [output["max_abs_diff"] for output in run.case["lanes"]["fused"]["chain"]] == [0]


def test_a_later_value_is_used(write):
    spec = write(pipeline("op: roi, rect: [x, 0, 100, 8]", "op: sum",
                          top="arguments: {x: {type: int, values: [0, 61]}}"))
    assert "lies inside the image" in tapibench("check", spec, code=2).stderr


def test_the_resolved_pipeline_has_them(write):
    [case] = resolved(STEERED)
    assert case["spec"]["arguments"]["tint"] == {"type": "scalar", "values": [[7, 7, 7, 7], [90, 0, 0, 0]]}
    assert resolved(write(json.dumps(case["spec"]), "steered.json")) == [case]


def test_a_class_takes_them_and_keeps_its_state_when_one_is_refused(tmp_path):
    export(STEERED, tmp_path, *NO_DEVICE)
    assert build_and_run(ROOT / "tests/programs/steered.cpp", tmp_path, "-std=c++11") == "done\n"


@pytest.mark.parametrize("stages, message", [
    (["op: medianBlur, ksize: low"], "cannot follow an argument"),
    (["op: erode, iterations: low"], "cannot follow an argument"),
    (["op: resize, dsize: [low, low]"], "cannot follow an argument"),
    (["op: roi, rect: [0, 0, low, 9]", "op: sum"], "also changes its size"),
    (["op: roi, rect: box"], "cannot be an output"),
    (["op: roi, rect: box, out: part", "op: bitwise_not, out: part"], "and `paste` that"),
    (["op: roi, rect: box, out: part", "op: bitwise_not, in: image, out: image", "op: sum, in: part"],
     "make the view again"),
    (["op: countNonZero, out: low"], "no stage can change"),
    (["op: add, in: [image, low], once: true", "op: sum"], "which each call is given")])
def test_what_an_argument_cannot_do(stages, message, write):
    refusal = " ".join(tapibench("check", write(pipeline(*stages, top=ARGUMENTS)), code=2).stderr.split())
    assert message in refusal and "pipeline.yaml:" in refusal


@pytest.mark.parametrize("argument, message", [
    ("a: {type: int, values: [1.5]}", "whole number"), ("a: {type: int, values: 3}", "a list of 1 to 1000"),
    ("a: {type: float, values: [1]}", "real"), ("a: {values: [1]}", "needs a type and values"),
    ("a: {type: matrix, values: [[[1, 2]], [[1], [2]]]}", "1 row of 2 each"),
    ("image: {type: int, values: [1]}", "already an input")])
def test_a_bad_argument_is_refused(argument, message, write):
    refusal = tapibench("check", write(pipeline("op: sum", top=f"arguments: {{{argument}}}")), code=2).stderr
    assert message in " ".join(refusal.split()) and "pipeline.yaml:1:" in refusal


@needs_dnn
def test_a_class_with_a_shared_object_a_paste_and_a_blob(tmp_path):
    spec = ROOT / "tests/programs/network.yaml"
    lanes = ["native", "fused"] + ["umat"] * (OPENCV < (4, 9))  # Later, UMat's blob is resized a level off.
    run = Run(spec, "--lanes", ",".join(["mat", *lanes]))
    assert all(set(run.statuses(lane).values()) == {"match"} for lane in lanes)
    assert "a blob of 1x3x24x32 32F" in export(spec, tmp_path, *NO_DEVICE)
    assert build_and_run(ROOT / "tests/programs/network.cpp", tmp_path, "-std=c++11") == "done\n"


@pytest.mark.parametrize("stages, message", [
    (["op: BackgroundSubtractorMOG2, object: m", "op: BackgroundSubtractorKNN, object: m"], "names the Background"),
    (["op: BackgroundSubtractorMOG2, object: m", "op: BackgroundSubtractorMOG2, in: image, object: m, once: true"],
     "move it above the stages that use the object"),
    (["op: paste, in: [image, image], corner: [1, 0]"], "with room for src"),
    (["op: flip, flipCode: 0, places: {from: 9x9, to: 18x18}"], "has nothing to scale"),
    (["op: roi, rect: [0, 0, 9, 9], places: {from: 9x9}"], "needs `from` and `to`"),
    (["op: roi, rect: [0, 0, 9, 9], places: {from: 0x9, to: 9x9}"], "at least 1x1")])
def test_a_bad_object_paste_or_scale_is_refused(stages, message, write):
    refusal = " ".join(tapibench("check", write(pipeline(*stages)), code=2).stderr.split())
    assert message in refusal and "pipeline.yaml:" in refusal


def test_a_thresholds_level_feeds_later_kernels(write):
    spec = write(pipeline("op: threshold, thresh: 0, maxval: 255, type: BINARY|OTSU, out: [mask, level]",
                          "op: Canny, in: image, threshold1: 0.5*level, threshold2: level",
                          "op: threshold, in: image, thresh: 100.7, maxval: 9, type: BINARY, out: [other, used]",
                          "op: add, in: [image, used]"))
    stages = Run(spec, "--lanes", "mat,fused").case["lanes"]["fused"]["stages"]
    assert {(stage["generated"], stage["check"]["max_abs_diff"]) for stage in stages} == {(True, 0)}

"""Values that a pipeline is given in each call."""
import json

import pytest

from harness import ROOT, Run, pipeline, resolved, tapibench
from test_export import NO_DEVICE, build_and_run, export

STEERED = ROOT / "tests/programs/steered.yaml"
ARGUMENTS = "arguments: {low: {type: int, values: [3, 5]}, box: {type: rect, values: [[0, 0, 8, 8], [4, 4, 8, 8]]}}"


def test_every_lane_cycles_through_the_values():
    run = Run(STEERED, "--lanes", "mat,umat,native,fused")
    for lane in ("umat", "native", "fused"):
        assert set(run.statuses(lane).values()) == {"match"}
    assert run.stage("bitwise_not", "fused")["generated"]
    assert run.stage("Canny", "fused")["uncovered"] == "a value that an argument gives"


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
    (["op: roi, rect: box, out: part", "op: bitwise_not, out: part"], "in which the view roi moves"),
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

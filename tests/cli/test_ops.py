"""Every op, and the kinds of fault that users have met in OpenCV. The expectations are OpenCV 4.6's on PoCL."""
import json
import re

import pytest

from harness import PIPELINES, ROOT, SMALL, Run, needs_dnn, pipeline, resolved, tapibench
from toolchain import OPENCV, opencv_4_6_only, opencv_4_only

SURVEYS = ["survey", "survey_more", "survey_modules", "survey_dnn"]


def image(name, kind, extra=""):
    return f"{name}: {{generate: noise, size: 160x120, type: {kind}{extra}}}"


@needs_dnn
@opencv_4_only
def test_the_surveys_have_every_op():
    listing = tapibench("ops").stdout
    surveyed = {stage["op"] for case in resolved(*SURVEYS, *SMALL) for stage in case["spec"]["stages"]}
    assert surveyed | {"kernel"} == set(re.findall(r"^([\w:]+)  ", listing, re.MULTILINE)[1:])
    assert "cover 99 of the 99 functions" in listing


@pytest.mark.parametrize("name", ["survey_more", "survey_modules", pytest.param("survey_dnn", marks=[
    needs_dnn, pytest.mark.skipif(OPENCV[:2] == (5, 0), reason="its blobFromImage fails an assertion on UMat")])])
def test_each_op_of_a_further_survey_matches(name, write):
    text = next(PIPELINES.glob(f"**/{name}.yaml")).read_text()
    if json.loads(tapibench("devices", "--json").stdout)["devices"][0]["driver"].startswith("6.0"):
        text = re.sub(r".*op: StereoBM.*\n", "", text)  # Its kernel aborts this PoCL's compiler.
    if OPENCV >= (5, 0):
        text = re.sub(r".*op: convertFp16.*\n", "", text)
    # Groups of a GPU's size. In PoCL's own, of 4096, OpenCV's Hough kernels write past their buffers.
    statuses = Run(write(text), *SMALL, code=(0, 1), POCL_MAX_WORK_GROUP_SIZE=256).statuses()
    # Of the few corners in so small a picture, OpenCV's kernel takes one elsewhere.
    known = {"calcOpticalFlowPyrLK"}
    if OPENCV >= (4, 9):
        known.add("blobFromImage")  # It resizes on the device, a level off.
    assert {stage for stage, status in statuses.items() if status != "match"} <= known


@opencv_4_6_only
def test_the_survey_runs_each_op_and_each_matches():
    run = Run(PIPELINES / "survey.yaml", *SMALL)
    assert set(run.statuses().values()) == {"match"}
    assert {stage["op"]: stage["ran_on"] for stage in run.umat["stages"] if stage["ran_on"] != "device"} == {
        "cvtColorTwoPlane": "cpu", "adaptiveThreshold": "cpu", "mean": "cpu", "goodFeaturesToTrack": "mixed"}


@opencv_4_6_only
def test_skipped_kernels_are_caught_across_the_catalogue(write):
    # These read counts back from their kernels, and OpenCV crashes on the garbage.
    text = re.sub(r".*op: (HoughLines|goodFeaturesToTrack|minMaxLoc|normalize).*\n", "",
                  (PIPELINES / "survey.yaml").read_text())
    run = Run(write(text), *SMALL, fault="skip:*", code=1)
    assert {name for name, status in run.statuses().items() if status == "match"} == {
        stage["name"] for stage in run.umat["stages"] if not stage["kernels"] and stage["name"] in (
            "cvtColorTwoPlane", "copyTo", "roi", "adaptiveThreshold", "mean")}


@opencv_4_only
def test_the_reference_page_is_current():
    assert tapibench("ops", "--markdown").stdout == (ROOT / "docs/ops.md").read_text()


@opencv_4_6_only
@pytest.mark.parametrize("inputs, on_cpu, on_device", [
    (image("f", "32FC1", ", range: [0, 255]") + ", " + image("b", "8UC1"),
     "op: bilateralFilter, in: f, d: 5, sigmaColor: 30, sigmaSpace: 3",
     "op: bilateralFilter, in: b, d: 5, sigmaColor: 30, sigmaSpace: 3"),
    (image("a", "8UC3"), "op: cvtColor, in: a, code: Lab2BGR", "op: cvtColor, in: a, code: Lab2BGR, dstCn: 3"),
    (image("a", "8UC3"), "op: resize, in: a, fx: 3, fy: 3, interpolation: CUBIC", "op: resize, in: a, fx: 3, fy: 3"),
], ids=["type", "default", "parameter"])
def test_a_fallback_that_hangs_on_a_detail(inputs, on_cpu, on_device, write):
    run = Run(write(pipeline(on_cpu, on_device, inputs=inputs)), "--fail-on", "none,fallback", code=1)
    assert [stage["ran_on"] for stage in run.umat["stages"]] == ["cpu", "device"]
    assert len(run.findings("cpu-fallback")) == 1
    # OpenCV's two ways out of Lab really differ, by 2 in a few pixels.
    assert list(run.statuses().values()) == ["match", "mismatch" if "Lab" in on_device else "match"]


def test_template_scores_on_a_dull_image_are_wrong(write):
    run = Run(write(pipeline("op: matchTemplate, templ: patch, method: CCOEFF_NORMED",
                             inputs=image("a", "8UC1", ", range: [220, 222]")
                             + ", patch: {generate: noise, size: 8, type: 8UC1, range: [220, 222]}")), code=1)
    assert run.stage("matchTemplate")["check"]["max_abs_diff"] > 0.1


def test_extremes_may_tie_but_not_differ(write):
    tied = Run(write(pipeline("op: minMaxLoc", inputs=image("a", "8UC1", ", range: [3, 5]"))))
    assert tied.statuses() == {"minMaxLoc": "match"}
    flat = Run(write(pipeline("op: minMaxLoc", inputs="a: {fill: 255, size: 1, type: 8UC1}")), code=1)
    assert "(-1, -1)" in flat.stage("minMaxLoc")["check"]["detail"]


@opencv_4_6_only
def test_a_warp_in_place_races(write):
    shift = "op: warpAffine, M: [[1, 0, 1], [0, 1, 0]], out: "
    inputs = "line: {values: [[30, 70]], type: 8UC1}"
    run = Run(write(pipeline(shift + "line", inputs=inputs)), code=1)
    assert run.stage("warpAffine")["check"]["max_abs_diff"] == 30
    assert run.findings("output-mismatch") and run.findings("in-place-hazard")
    assert not Run(write(pipeline(shift + "other", inputs=inputs))).findings("in-place-hazard")


def test_canny_on_a_view_reads_its_parent(write):
    run = Run(write(pipeline("op: roi, rect: [20, 20, 32, 32]", "op: Canny, threshold1: 0, threshold2: 50",
                             inputs=image("a", "8UC1"))), code=(0, 1))
    assert run.stage("Canny")["check"]["mismatch_fraction"] > 0


def test_a_sum_that_overflows_is_a_mismatch(write):
    spec = write(pipeline("op: sum", inputs="white: {fill: 255, size: 3200x2700, type: 8UC1}"))
    assert "Mat has 2203200000" in Run(spec, POCL_MAX_PTHREAD_COUNT=1, code=1).stage("sum")["check"]["detail"]


def test_nan_and_infinity_match_themselves(write):
    run = Run(write(pipeline("op: divide, in: [a, a]", "op: divide, in: [1, a]", "op: sqrt, in: a",
                             inputs="a: {values: [[0, -1, 4, 0]], type: 32FC1}")))
    assert set(run.statuses().values()) == {"match"}


def test_scalars_masks_and_views(write):
    run = Run(write(pipeline("op: compare, in: [image, 128], cmpop: GT, out: bright",
                             "op: mean, in: image, mask: bright", "op: subtract, in: [image, mean], mask: bright",
                             "op: roi, rect: [8, 8, 64, 64]", "op: setTo, value: 9", "op: sum, in: subtract")))
    assert set(run.statuses().values()) == {"match"}
    assert run.umat["chain"] == [{"output": "sum", "max_abs_diff": 0, "differing_fraction": 0, "scalar": True}]


def test_a_power_of_zero_matches(write):
    run = Run(write(pipeline("op: pow, power: 1/2.2", inputs="a: {values: [[0, 0.25, 1]], type: 32FC1}")))
    assert run.statuses() == {"pow": "match"}


def test_agreement_on_a_flat_output_is_called_that(write):
    run = Run(write(pipeline("op: bitwise_not", "op: threshold, thresh: 255, maxval: 1, type: BINARY", "op: sum")))
    assert [stage["check"]["trivial"] for stage in run.umat["stages"]] == [False, True, False]
    assert "exact (flat)" in run.text and "The output of threshold is empty or one constant" in run.text


def test_every_listed_constant_is_one_that_its_op_takes(write):
    survey = resolved("survey", *SMALL)[0]["spec"]
    reference = tapibench("ops", "--markdown").stdout.replace("\\_", "_")
    stages = []
    for stage in survey["stages"]:
        stages.append(stage)
        page = reference.split(f"## {stage['op']}\n")[1].split("\n#")[0]
        for key, listed in re.findall(r"^\| (\w+) \| \w+ \| ([A-Z]+_.*) \|$", page, re.MULTILINE):
            choices, _, flags = listed.partition("; plus ")
            values = choices.split(", ") + [f"{stage[key]}|{flag}" for flag in flags.split(", ") if flag]
            for value in values:
                name = f"try{len(stages)}"
                same_depth = {"dtype": -1} if value in ("REDUCE_MAX", "REDUCE_MIN") else {}
                stages.append({**stage, "name": name, "out": name, key: value, **same_depth})
    assert len(stages) > 200
    resolved(write(json.dumps({"inputs": survey["inputs"], "stages": stages})))

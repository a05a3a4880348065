"""Whole programs as pipelines: the optional modules, lists, computed parameters, and the cause of a fallback."""
import json
import shutil
import subprocess

import cv2
import numpy
import pytest

from harness import BUILD, PIPELINES, SMALL, Run, environment, linux_only, pipeline, resolved, tapibench
from toolchain import opencv_4_6_only

MODULES = PIPELINES / "modules"
ONCE = ["--device", "opencl-cpu", "--processes", "1", "--warmup", "0", "--iterations", "1"]
COLOUR = "image: {generate: scene, size: 160x120, type: 8UC3}"


@pytest.mark.parametrize("name", [
    "hsv_tracking", "lane_detection", "barcode", "letterbox", "bayer", "pyramid_blend", "background", "dense_flow",
    "sparse_flow", "birds_eye", "stereo", "faces"])
def test_each_bundled_program_is_valid_and_resolves_to_itself(name, write):
    for size in ("160x120", "75x133"):
        [case] = resolved(name, "--set", f"size={size}")
    assert resolved(write(json.dumps(case["spec"]))) == [case]


@pytest.mark.parametrize("size, border", [("1920x1080", [140, 140, 0, 0]), ("333x1000", [0, 0, 213, 214]),
                                          ("64x64", [0, 0, 0, 0]), ("5000x2", [319, 320, 0, 0])])
def test_a_letterbox_fits_any_shape(size, border):
    [case] = resolved("letterbox", "--set", f"size={size}")
    assert [case["spec"]["stages"][1][side] for side in ("top", "bottom", "left", "right")] == border
    assert case["id"] == f"letterbox[net=640,size={size}]"


def test_flow_is_compared_in_pixels(write):
    stages = ["name: after, op: warpAffine, M: [[1, 0, 3], [0, 1, 1]], borderMode: REFLECT, once: true, run_on: cpu",
              "op: DISOpticalFlow, preset: ULTRAFAST, in: [image, after]"]
    run = Run(write(pipeline(*stages)), counts=ONCE)
    distance = run.stage("DISOpticalFlow")["check"]["distance_px"]
    assert 0 < distance < 1 and f"match, {distance:.2g} px" in run.text
    strict = Run(write(pipeline(stages[0], stages[1] + ", tolerance: {max_abs_diff: 0.001}")), counts=ONCE, code=1)
    assert "vectors are not within 0.001 px" in strict.text


@pytest.mark.parametrize("op", ["BackgroundSubtractorMOG2", "BackgroundSubtractorKNN"])
def test_a_model_starts_afresh_on_every_lane(op, write):
    # Mat has seen many more frames than the fused lane by the time that is checked.
    spec = write(pipeline(f"op: {op}", inputs="a: {generate: scene, size: 160x120, type: 8UC1, frames: 4}"))
    run = Run(spec, "--lanes", "mat,umat,fused", counts=ONCE)
    for lane in ("umat", "fused"):
        check = run.stage(op, lane)["check"]
        assert check["status"] == "match" and not check["trivial"]
        assert run.case["lanes"][lane]["chain"][0]["differing_fraction"] < 0.02
    assert Run(spec, counts=ONCE, fault="skip:*", code=1).statuses() == {op: "mismatch"}


def test_a_face_is_found_and_framed(tmp_path):
    face = numpy.full((120, 160, 3), 90, numpy.uint8)
    cv2.ellipse(face, (80, 62), (36, 48), 0, 0, 360, (200, 200, 200), -1)
    for x, y, axes in ((65, 50, (9, 5)), (95, 50, (9, 5)), (65, 41, (11, 2)), (95, 41, (11, 2)), (80, 73, (7, 2)),
                       (80, 87, (14, 3))):
        cv2.ellipse(face, (x, y), axes, 0, 0, 360, (60, 60, 60), -1)
    cv2.imwrite(str(tmp_path / "face.png"), cv2.GaussianBlur(face, (0, 0), 2))
    check = Run(MODULES / "faces.yaml", "--input", tmp_path / "face.png", counts=ONCE).stage("faces")["check"]
    assert check["overlap"] == 1 and not check["trivial"]


def test_drawing_on_a_umat_is_a_fallback_with_its_transfers(write):
    run = Run(write(pipeline("op: cvtColor, code: BGR2GRAY", "op: threshold, thresh: 128, maxval: 255, type: BINARY",
                             "op: findContours, mode: EXTERNAL, method: CHAIN_APPROX_SIMPLE",
                             "op: drawContours, in: [image, findContours], color: [0, 255, 0]", inputs=COLOUR)),
              "--lanes", "mat,umat,fused", counts=ONCE)
    assert {finding["stage"] for finding in run.findings("cpu-fallback")} == {"findContours", "drawContours"}
    assert [run.stage(name)["bytes_to_host"] for name in ("findContours", "drawContours")] == [19200, 57600]
    assert [lane["chain"][0]["max_abs_diff"] for lane in run.case["lanes"].values() if lane["chain"]] == [0, 0]


def test_a_clone_allocates_on_each_call(write):
    stage = Run(write(pipeline("op: clone"))).stage("clone")
    assert stage["allocations"] == 1 and stage["check"]["max_abs_diff"] == 0


@pytest.mark.parametrize("stage, expected", [
    ("op: threshold, in: a, thresh: mean, maxval: 1, type: BINARY", 2),
    ("op: threshold, in: a, thresh: 0.5*max(mean.0, 1), maxval: range.maxVal, type: BINARY", 120),
    ("op: subtract, in: [a, range.minVal]", 60),
    ("op: subtract, in: [a, mean/5]", 80),
    ("op: circle, in: a, center: [range.maxX, range.maxY], radius: 0, color: mean", 85),
])
def test_a_computed_number_is_a_parameter(stage, expected, write):
    # The sum is asked for as a channel that does not exist, unless it is the expected one.
    def check(total, code):
        spec = pipeline("op: mean", "name: range, op: minMaxLoc, in: a", stage, "name: total, op: sum",
                        f"op: extractChannel, in: a, coi: abs(total - {total})",
                        inputs="a: {values: [[10, 20, 30, 40]], type: 8UC1}")
        tapibench("check", write(spec), code=code)
    check(expected, 0)
    check(expected + 1, 2)


@pytest.mark.parametrize("stage, complaint", [
    ("op: threshold, in: image, thresh: mean, maxval: 1, type: BINARY", "one of its buffer's 3 numbers"),
    ("op: threshold, in: image, thresh: mean.red, maxval: 1, type: BINARY", "names 'red'"),
    ("op: threshold, in: image, thresh: image, maxval: 1, type: BINARY", "'image' holds an image"),
    ("op: resize, in: image, fx: mean.0, fy: 1", "no stage can compute it"),
    ("op: rectangle, in: image, pt1: [1, 1], color: 1", "fit none of its forms"),
    ("op: drawContours, in: [image, image], color: 1", "holds an image, not contours"),
    ("op: CascadeClassifier, in: image, filename: haarcascade_x.xml", "opencv-data"),
    ("op: CascadeClassifier, in: image, filename: pipeline.yaml", "CascadeClassifier: "),
])
def test_a_misfit_is_refused_at_its_line(stage, complaint, write):
    message = tapibench("check", write(pipeline("op: mean", stage, inputs=COLOUR)), code=2).stderr
    assert complaint in message and "pipeline.yaml:5:" in message


def test_ops_go_by_the_names_that_cpp_and_python_give_them(write):
    stages = resolved(write(pipeline(
        "op: cv2.ORB_create, scoreType: cv2.ORB_FAST_SCORE", "op: cv2.KeyPoint_convert",
        "op: calcOpticalFlowPyrLK, in: [image, image, 'KeyPoint::convert'], "
        "criteria: (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 10, 0.03)",
        "op: createBackgroundSubtractorMOG2, in: image, nmixtures: 3")))[0]["spec"]["stages"]
    assert (stages[0]["op"], stages[0]["scoreType"], stages[3]["nmixtures"]) == ("ORB", "FAST_SCORE", 3)
    assert stages[2]["criteria"] == {"count": 10, "epsilon": 0.03}


@linux_only("it asks Linux's loader")
def test_a_module_is_loaded_only_when_used_and_named_when_missing(write, tmp_path):
    flow = write(pipeline("op: DISOpticalFlow, in: [image, image]"), "flow.yaml")
    for spec, loads in ((flow, True), (write(pipeline("op: bitwise_not")), False)):
        tapibench("check", spec, LD_DEBUG="files", LD_DEBUG_OUTPUT=tmp_path / str(loads))
        assert any("libopencv_video" in log.read_text() for log in tmp_path.glob(f"{loads}.*")) == loads
    for program in ("tapibench", "tapibench-worker"):
        shutil.copy(BUILD / program, tmp_path)
    for arguments, package in ((["check", flow], "video"), (["check", flow, "--input", write("x", "a.mp4")], "videoio"),
                               (["ops"], "video")):
        done = subprocess.run([tmp_path / "tapibench", *arguments], env=environment(), capture_output=True, text=True)
        assert f"libopencv-{package}-dev" in done.stdout + done.stderr


@opencv_4_6_only
@pytest.mark.parametrize("inputs, stage, found, words", [
    ("a: {generate: noise, size: 160x120, type: 8UC3, range: [0, 179]}", "op: cvtColor, code: HSV2BGR",
     ("dstCn", 3), "with dstCn: 3, with an output within 1"),
    (COLOUR, "op: medianBlur, ksize: 9", ("ksize", 5), "with ksize up to 5, which changes the output"),
    ("a: {generate: scene, size: 160x120, type: 32FC1, range: [0, 255]}",
     "op: bilateralFilter, d: 5, sigmaColor: 30, sigmaSpace: 3", ("input type", "8UC1"), "with an input of 8UC1"),
], ids=["default", "size", "type"])
def test_a_fallback_names_what_runs_on_the_device(inputs, stage, found, words, write):
    [finding] = Run(write(pipeline(stage, inputs=inputs)), counts=ONCE).findings("cpu-fallback")
    assert [(way["parameter"], way["value"]) for way in finding["evidence"]["runs_on_device_with"]] == [found]
    assert words in finding["message"]


def test_a_crash_in_a_nearby_call_costs_nothing(write):
    run = Run(write(pipeline("op: medianBlur, ksize: 9")), counts=ONCE, fault="crash:medianFilter")
    assert run.umat["status"] == "ok" and "runs_on_device_with" not in run.findings("cpu-fallback")[0]["evidence"]


def test_the_barcode_and_the_tracker_fuse_around_their_host_calls():
    for case in Run("barcode", "hsv_tracking", *SMALL, "--lanes", "mat,fused", counts=ONCE).cases:
        assert [output["max_abs_diff"] for output in case["lanes"]["fused"]["chain"]] == [0, 0]


TRACKER = ["op: goodFeaturesToTrack, in: last, maxCorners: 9, qualityLevel: 0.1, minDistance: 7, out: p, once: true",
           "op: calcOpticalFlowPyrLK, in: [last, image, p], out: moved, run_on: cpu", "op: copyTo, in: moved, out: p",
           "op: blur, in: image, ksize: 3, out: last"]
FRAMES = ("image: {generate: scene, size: 160x120, type: 8UC1, frames: 4}, "
          "last: {generate: scene, size: 160x120, type: 8UC1, state: true}")


def test_points_carry_over_as_a_state_and_else_a_warning_says_so(write):
    assert "never reaches the next" in tapibench("check", write(pipeline(*TRACKER, inputs=FRAMES))).stderr
    spec = write(pipeline(*TRACKER, inputs=FRAMES + ", p: {values: [[0, 0]], type: 32FC2, state: true}"))
    run = Run(spec, "--lanes", "mat,fused", counts=ONCE, code=(0, 1))
    assert "warning" not in run.text and run.stage("blur", "fused")["generated"]
    assert "p" in [output["output"] for output in run.case["lanes"]["fused"]["chain"]]


def test_an_empty_list_gives_nothing_or_zeros(write):
    run = Run(write(pipeline("op: findContours, mode: LIST, method: CHAIN_APPROX_NONE", "op: contourArea",
                             "op: minAreaRect, in: findContours", "op: ORB, in: a",
                             "op: BFMatcher, in: [a, ORB.descriptors]", "op: findNonZero, in: a",
                             "op: calcOpticalFlowPyrLK, in: [a, a, findNonZero]",
                             inputs="a: {fill: 0, size: 160x120, type: 8UC1}")),
              "--lanes", "mat,umat,fused", counts=ONCE)
    assert set(run.statuses().values()) == set(run.statuses("fused").values()) == {"match"}


def test_a_fallback_names_the_size_as_its_cause(write):
    spec = write(pipeline("op: dft, flags: DFT_COMPLEX_OUTPUT",
                          inputs="a: {generate: noise, size: 31x31, type: 32FC1}"))
    assert "with an input of 32x32" in Run(spec, counts=ONCE).findings("cpu-fallback")[0]["message"]


def test_a_fallback_advises_nothing_that_mat_refuses(write):
    spec = write(pipeline("op: BFMatcher, in: [a, a], normType: HAMMING",
                          inputs="a: {fill: 1, size: 32x9, type: 8UC1}"))
    assert "32F" not in Run(spec, counts=ONCE).findings("cpu-fallback")[0]["message"]


def test_tune_stores_the_maps_of_undistort(write):
    spec = write(pipeline("op: undistort, cameraMatrix: [[150, 0, 80], [0, 150, 60], [0, 0, 1]], "
                          "distCoeffs: [-0.3, 0.1, 0, 0]"))
    done = tapibench("tune", spec, "--device", "opencl-cpu", "--quick", "--verbose", "-o", "-")
    assert "Make the maps of undistort once, and call remap" in done.stderr

import sys

import pytest
import yaml

from harness import BUILD, Run, tapibench
from random_pipelines import faults
from test_profile import PLANTED, line_of

HEAD = "import cv2, numpy\nfor number in range(5):\n" \
       "    frame = cv2.blur(numpy.random.RandomState(number).randint(0, 256, (96, 128, 3), numpy.uint8), (9, 9))\n"


class Recording:
    def __init__(self, folder, *program, options=(), code=0):
        self.path = folder / "my app.yaml"
        done = tapibench("record", "-o", self.path, *options, "--", *program, code=code,
                         OPENCV_OPENCL_DEVICE=":CPU:")
        self.said = " ".join(done.stderr.split())
        self.text = self.path.read_text()
        self.spec = yaml.safe_load(self.text)
        self.ops = [stage["op"] for stage in self.spec["stages"]]
        self.inputs = self.spec["inputs"]
        self.arguments = self.spec.get("arguments", {})
        self.is_proven = "exactly as in the program" in self.said and "NOT the same" not in self.said

    def stage(self, op):
        return self.spec["stages"][self.ops.index(op)]


def script(write, *lines, head=HEAD):
    return sys.executable, write(head + "".join(f"    {line}\n" for line in lines), "app.py")


@pytest.mark.parametrize("mode", ["mat", "umat"])
def test_set_up_views_masks_objects_and_state(tmp_path, mode):
    made = Recording(tmp_path, PLANTED, mode)
    assert made.is_proven and "left out" not in made.said and "Covers 100%" in made.said, made.said
    assert ("On Mat" in made.said) == (mode == "mat")
    assert [stage["op"] for stage in made.spec["stages"] if not stage.get("once")] == [
        "cvtColor", "roi", "bitwise_not", "absdiff", "compare", "add", "CLAHE", "copyTo", "clone", "sum", "copyTo"]
    assert made.stage("GaussianBlur")["once"] and made.stage("clone")["out"] == "copy"
    assert made.stage("cvtColor") == {"op": "cvtColor", "in": "frame", "code": "COLOR_BGR2GRAY", "out": "gray"}
    assert made.stage("add") == {"op": "add", "in": ["moved", [9]], "out": "moved"}
    assert made.stage("CLAHE")["clipLimit"] == 3 and made.spec["stages"][-4]["mask"] == "mask"
    assert {name for name, entry in made.spec["inputs"].items() if entry.get("state")} == {"before", "kept"}
    assert "cv::absdiff(gray, before, moved);" in made.text


def test_the_example_goes_the_whole_way(tmp_path):
    made = Recording(tmp_path, BUILD / "tapibench-example-app", 8, 160, 120)
    assert made.is_proven and made.stage("morphologyEx")["kernel"] == {"shape": "RECT", "ksize": "15x15"}
    run = Run(made.path, "--lanes", "mat,fused", "--fail-on", "mismatch")
    assert faults(run.case) == [] and all(group["kernels"] for group in run.case["lanes"]["fused"]["groups"])
    tapibench("export", made.path, "--device", "cpu", "-o", tmp_path / "app.hpp")


def test_own_loops_and_unlike_frames_are_named(tmp_path):
    made = Recording(tmp_path, PLANTED, "own-loop")
    assert made.is_proven and made.ops == ["blur", "Canny", "add"] and "7 of 9 frames" in made.said
    assert f"planted.cpp:{line_of('reader')} Canny reads" in made.said
    assert f"by its own code since planted.cpp:{line_of('writer')}" in made.said
    assert "1 other series of calls, with planted.cpp:" in made.said and "dilate, which the pipeline lacks" in made.said
    assert "dilate" in Recording(tmp_path, PLANTED, "own-loop", 12, options=["--frame", 11]).ops


def test_a_call_without_an_op_is_named_and_its_result_is_an_input(tmp_path, write):
    made = Recording(tmp_path, *script(write, "flat = cv2.pyrMeanShiftFiltering(frame, 2, 9)", "cv2.flip(flat, 1)"))
    assert made.is_proven and "app.py:4 pyrMeanShiftFiltering is left out" in made.said
    assert "# Left out: app.py:4" in made.text and "file" in made.spec["inputs"]["flat"]


def test_python_slices_lists_numbers_and_text(tmp_path, write):
    made = Recording(tmp_path, *script(
        write, "blue, green, red = cv2.split(frame)", "part = cv2.GaussianBlur(green[8:72, 4:100], (5, 5), 0)",
        "_, mask = cv2.threshold(part, 128, 255, cv2.THRESH_BINARY)",
        "contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)",
        "canvas = frame.copy()", "cv2.drawContours(canvas, contours, -1, (0, 255, 0), 2)",
        "cv2.putText(canvas, '$5: {a} #\"', (2, 40), 0, 0.5, (255, 0, 0))",
        "cv2.inRange(frame, (0, 120, 0), (130, 255, 255))", "cv2.minMaxLoc(blue)", "cv2.meanStdDev(red)",
        "cv2.moments(mask)",
        "cv2.filter2D(red, cv2.CV_32F, numpy.full((3, 3), 0.1, numpy.float32))",
        "cv2.warpAffine(blue, cv2.getRotationMatrix2D((9, 9), 20, 1), (64, 48))", "cv2.merge([red, blue])",
        "cv2.calcHist([blue], [0], None, [16], [0, 256])"))
    assert made.is_proven and "Not compared" not in made.said and "Covers 100%" in made.said, made.said
    assert len(made.stage("warpAffine")["M"]) == 2
    assert "ISOLATED" in made.stage("GaussianBlur")["borderType"] and made.stage("roi")["rect"] == [4, 8, 96, 64]
    assert made.stage("drawContours")["in"] == ["canvas", made.stage("findContours")["out"][0]]
    assert made.stage("copyTo") == {"op": "copyTo", "in": "frame", "out": "canvas", "alloc": "fresh"}


def test_a_model_of_earlier_frames_is_compared_only_while_it_has_seen_them_all(tmp_path, write):
    head = HEAD.replace("for", "model = cv2.createBackgroundSubtractorMOG2(50)\nfor")
    made = Recording(tmp_path, *script(write, "moving = model.apply(frame)", head=head))
    assert made.is_proven and "Not compared" not in made.said
    assert made.stage("BackgroundSubtractorMOG2")["history"] == 50
    made = Recording(tmp_path, *script(write, "moving = model.apply(frame)", head=head.replace("(5)", "(70)")))
    assert made.is_proven and "Not compared, after frames that its model had not seen: app.py:5" in made.said


def test_a_replay_that_differs_says_so(tmp_path, write):
    head = HEAD.replace("for", "finder = cv2.ORB_create(edgeThreshold=5, fastThreshold=2)\n"
                               "finder.setScaleFactor(1.5)\nfor")
    made = Recording(tmp_path, *script(write, "finder.detectAndCompute(frame, None)", head=head), code=1)
    assert "app.py:6 ORB::detectAndCompute is the first stage that differs, in frame 1" in made.said, made.said
    assert made.text.startswith("# NOT the same as in the program")
    exported = tapibench("export", made.path, "--device", "cpu")
    assert "NOT the same as in the program" in " ".join(exported.stderr.split())
    assert "NOT the same as in the program" in exported.stdout[:1000]
    assert Recording(tmp_path, *script(write)).is_proven  # It may be replaced, as any recording.


def test_without_a_loop_it_takes_the_whole_run(tmp_path, write):
    made = Recording(tmp_path, *script(write, "cv2.flip(frame, 0)", head=HEAD.replace("range(5)", "range(1)")))
    assert made.is_proven and "the whole run" in made.said and made.ops == ["blur", "flip"]


def test_nothing_to_record_writes_nothing(tmp_path):
    assert "nothing to record" in tapibench("record", "-o", tmp_path / "a.yaml", "--", "true", code=2).stderr
    done = tapibench("record", "-o", tmp_path / "a.yaml", "--frame", 30, "--", PLANTED, "mat", code=2)
    assert "had 9 frames" in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_history_of_two_frames_is_handed_on_oldest_first(tmp_path, write):
    made = Recording(tmp_path, *script(
        write, "if older is not None:", "    cv2.absdiff(old, frame)", "    cv2.absdiff(older, frame)",
        "older, old = old, frame", head="old = older = None\n" + HEAD.replace("range(5)", "range(9)")))
    assert made.is_proven and "of 9" in made.said, made.said
    assert [(stage["in"], stage["out"]) for stage in made.spec["stages"][3:]] == [("old", "older"), ("frame", "old")]


@pytest.mark.parametrize("lines, ops", [
    (["for _ in range(3):", "    frame=cv2.flip(cv2.transpose(frame), 0)"], ["transpose", "flip"] * 3),
    (["turn = lambda image: cv2.flip(cv2.transpose(image), 0)", "left = turn(frame)", "right = turn(left)"],
     ["transpose", "flip"] * 2)])
def test_an_inner_loop_or_a_helper_is_part_of_one_frame(tmp_path, write, lines, ops):
    made = Recording(tmp_path, *script(write, *lines))
    assert made.is_proven and "5 of 5 frames" in made.said and made.ops == ["blur", *ops]


def test_calls_to_which_later_releases_have_added_parameters(tmp_path, write):
    made = Recording(tmp_path, *script(write, "edges = cv2.Canny(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), 5, 20)",
                                       "lines = cv2.HoughLines(edges, 1, 0.1, 9)"))
    assert made.is_proven and made.ops == ["blur", "cvtColor", "Canny", "HoughLines"], made.said


@pytest.mark.parametrize("mode", ["expressions", "callback"])
def test_matrix_expressions_and_settings_from_a_callback(tmp_path, mode):
    made = Recording(tmp_path, PLANTED, mode)
    assert made.is_proven and "own code" not in made.said, made.said
    assert made.said.count("is left out") == (mode == "callback"), made.said  # That is its parallel_for_.
    assert sum(not entry.get("resident") for entry in made.inputs.values()) == 1, made.text
    assert list(made.arguments) == (["clipLimit"] if mode == "callback" else [])

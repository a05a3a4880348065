"""What varies from frame to frame, what is carried over, and what the program itself writes."""
import json
import subprocess
import sys

import pytest

from harness import ROOT, Run, environment, tapibench
from test_record import Recording
from toolchain import COMPILER, OPENCV_FLAGS

HEAD = """import collections, cv2, numpy
def picture(number):
    return numpy.random.RandomState(number).randint(0, 200, (48, 64), numpy.uint8)
{before}
for number in range({frames}):
    frame = cv2.blur(picture({seed}), (3, 3))
"""
FIRST_LINE = 7


@pytest.fixture
def record(tmp_path, write):
    def of(*lines, before="", frames=12, seed="number", **settings):
        text = HEAD.format(before=before, frames=frames, seed=seed) + "".join(f"    {line}\n" for line in lines)
        made = Recording(tmp_path, sys.executable, write(text, "app.py"), **settings)
        assert made.is_proven, made.said
        return made
    return of


def roles(made):
    return sorted("state" if entry.get("state") else "constant" if entry.get("resident") else "frame"
                  for entry in made.inputs.values())


def test_a_number_that_a_stage_computes_is_that_stages(record):
    made = record("cv2.threshold(frame, cv2.mean(frame)[0], 255, cv2.THRESH_BINARY)",
                  "x, y, w, h = cv2.boundingRect(cv2.inRange(frame, 165, 255))", "cv2.circle(frame, (x, h), 3, 255)")
    assert made.stage("threshold")["thresh"] == "mean_out.0" and not made.arguments
    assert made.stage("circle")["center"] == ["boundingRect_out.x", "boundingRect_out.height"]


def test_what_else_varies_is_an_argument(record):
    made = record("level = 60 + number", "part = cv2.threshold(frame[number:number + 20, 5:25], level, 255, 0)[1]",
                  "cv2.warpAffine(frame, cv2.getRotationMatrix2D((9, 9), number, 1), (64, 48))",
                  "cv2.add(frame, number)", "clahe.setClipLimit(1 + number)", "clahe.apply(frame)",
                  "cv2.threshold(frame, level, 9, 0)", before="clahe = cv2.createCLAHE()")
    assert {name: entry["type"] for name, entry in made.arguments.items()} == {
        "M": "matrix", "rect": "rect", "level": "real", "number": "scalar", "clipLimit": "real"}
    assert made.arguments["level"]["values"] == list(range(60, 72))


@pytest.mark.parametrize("line, why", [
    ("cv2.medianBlur(frame, 3 + number % 2 * 2)", "its ksize changes"),
    ("cv2.flip(frame[:9 + number], 0)", "the size of its view changes"),
    ("cv2.fillPoly(frame, [numpy.int32([[0, 0], [9, number], [0, 30]])], 9)", "polygons that the program makes")])
def test_what_no_argument_can_give_is_left_out(record, line, why):
    made = record(line)
    assert made.ops == ["blur"] and why in made.said and "50% of its calls" in made.said


def test_a_mask_in_some_frames_makes_another_series(record):
    made = record("cv2.bitwise_not(frame, mask=None if number % 3 == 2 else picture(0))")
    assert "8 of 12 frames" in made.said and "mask" in made.stage("bitwise_not")


def test_a_setting_that_only_later_frames_have_is_left_out(record):
    made = record("if number > 3: model.setVarInit(number)", "model.apply(frame)",
                  before="model = cv2.createBackgroundSubtractorMOG2()")
    assert made.ops == ["blur"] and "only some frames give it a varInit" in made.said


def test_an_image_is_constant_only_if_no_frame_changes_it(record):
    lines = ["valid = numpy.full((48, 64), 255, numpy.uint8)", "cv2.bitwise_and(frame, valid)"]
    assert roles(record(*lines, frames=60)) == ["constant", "frame"]
    assert roles(record(lines[0], "valid[:, :max(0, number - 55)] = 0", lines[1], frames=60)) == ["frame", "frame"]


def test_equal_pixels_do_not_hide_a_state(record):
    made = record("cv2.absdiff(frame, frame if last is None else last)", "last = frame", before="last = None",
                  seed="max(number, 8)")
    assert roles(made) == ["frame", "state"] and made.ops.count("blur") == 2
    assert made.spec["stages"][0]["once"]


def test_what_the_program_gives_back_later_is_an_output_and_an_input(record):
    made = record("history.append(frame)", "cv2.absdiff(frame, history[0])",
                  before="history = collections.deque([], 5)")
    assert roles(made) == ["frame", "frame"] and "frame" in made.spec["outputs"]


def test_the_commonest_series_is_taken_wherever_it_starts(record):
    made = record("cv2.absdiff(frame, cv2.convertScaleAbs(average))", "if number >= 80:",
                  "    cv2.accumulateWeighted(frame, average, 0.1)", frames=200,
                  before="average = numpy.zeros((48, 64), numpy.float32)")
    assert made.inputs["average"]["state"] and "120 of 200 frames" in made.said and "lacks" not in made.said
    assert "in 30 frames, from 8" in made.said and ", and later in " in made.said
    assert "The state was taken from the program 3 times" in made.said


def test_a_write_through_a_slice_reaches_its_parent_and_what_is_saved_is_an_output(record):
    made = record("cv2.imencode('.png', frame)", "part = frame[8:24, 16:48]", "cv2.bitwise_not(part, part)",
                  "turned = cv2.flip(frame, 0)")
    assert roles(made) == ["frame"] and made.ops == ["blur", "roi", "copyTo", "bitwise_not", "flip"]
    assert made.spec["outputs"] == ["frame_before", "turned"]


def test_a_paste_by_the_programs_own_code_is_named(record):
    made = record("frame[10, 10] = ~cv2.blur(frame, (9, 9))[10, 10]", "cv2.imencode('.png', frame)")
    assert f"That code, which runs after app.py:{FIRST_LINE}, is left out" in made.said
    assert "frame" in made.spec["outputs"]


def test_a_copy_that_is_not_seen_is_an_input_and_what_it_copies_an_output(record):
    made = record("turned = cv2.flip(frame, 0)", "turned = cv2.flip(turned, 1)", "cv2.transpose(turned)",
                  "cv2.bitwise_not(turned.__copy__())")
    assert f"since app.py:{FIRST_LINE + 1}." in made.said and "turned" not in made.spec["outputs"]
    assert f"further images that the program makes for app.py:{FIRST_LINE + 3} bitwise_not" in made.said


def at_size(made, size):
    """The stages and inputs of the resolved pipeline, which must run."""
    spec = Run(made.path, "--set", f"size={size}", "--lanes", "mat").case["spec"]
    return {stage["op"]: stage for stage in spec["stages"]}, spec


def test_places_and_smaller_images_follow_the_size(record):
    made = record("lower = cv2.bitwise_and(frame[24:], stencil)", "cv2.circle(frame, (32, 24), 6, 255)",
                  "cv2.fillPoly(frame, [numpy.int32([[0, 48], [32, 8], [64, 48]])], 9)",
                  "cv2.accumulateWeighted(cv2.pyrDown(frame), average, 0.5)",
                  "cv2.transpose(frame[number:number + 20, 4:14])",
                  before="stencil, average = picture(99)[:24].copy(), numpy.zeros((24, 32), numpy.float32)")
    stages, spec = at_size(made, "160x96")
    assert [stage["rect"] for stage in spec["stages"] if stage["op"] == "roi"][0] == [0, 48, 160, 48]
    assert (stages["circle"]["center"], stages["circle"]["radius"]) == ([80, 48], 12)
    assert stages["fillPoly"]["in"][1] == [[[0, 96], [80, 16], [160, 96]]]
    assert spec["inputs"]["average"]["size"] == "80x48" and spec["arguments"]["rect"]["values"][1] == [10, 2, 25, 40]
    at_size(made, "32x24")


def test_a_transform_follows_the_size_on_the_sides_that_do(record):
    made = record("cv2.warpAffine(frame, shift, (64, 48))", "patch = cv2.warpAffine(frame, shift, (20, 20))",
                  "cv2.warpAffine(patch, shift, (64, 48), flags=cv2.WARP_INVERSE_MAP)",
                  "cv2.circle(patch, (5, 5), 2, 9)",
                  before="shift = numpy.float64([[1, 0, 3], [0, 1, 5]])")
    stages, spec = at_size(made, "128x96")
    assert [stage["M"] for stage in spec["stages"] if stage["op"] == "warpAffine"] == [
        [[1, 0, 6], [0, 1, 10]], [[0.5, 0, 3], [0, 0.5, 5]], [[0.5, 0, 3], [0, 0.5, 5]]]
    assert stages["circle"]["center"] == [5, 5]


def test_a_write_to_a_view_that_moves_reaches_its_parent(record):
    made = record("part = frame[number:number + 20, 5:25]", "cv2.blur(part, (5, 5), part)",
                  "cv2.circle(part, (9, 9), 4, 255)", "cv2.flip(frame, 0)")
    assert made.ops == ["blur", "roi", "blur", "paste", "roi", "copyTo", "circle", "paste", "flip"]
    assert list(made.arguments) == ["rect"] and "Covers 100%" in made.said
    assert set(Run(made.path, "--lanes", "mat,fused").statuses("fused").values()) == {"match"}


def test_a_model_that_is_fed_before_the_loop_or_twice_is_one_object(record):
    made = record("model.apply(frame)", "model.apply(cv2.flip(frame, 0))",
                  before="model = cv2.createBackgroundSubtractorMOG2(); model.apply(cv2.blur(picture(50), (3, 3)))")
    uses = [stage for stage in made.spec["stages"] if stage["op"] == "BackgroundSubtractorMOG2"]
    assert [(stage["object"], "once" in stage) for stage in uses] == [("model", True)] + [("model", False)] * 2
    assert "Not compared" not in made.said and "left out" not in made.said


def test_a_networks_blob(record):
    made = record("blob = cv2.dnn.blobFromImage(cv2.merge([frame] * 3), 1 / 255, (64, 48), (1, 2, 3), True)",
                  "cv2.dnn.blobFromImages([frame, cv2.flip(frame, 0)], size=(20, 10), crop=True)")
    assert made.stage("blobFromImage")["size"] == "64x48" and "Covers 100%" in made.said
    assert made.spec["outputs"] == ["blob", "blobFromImages_out"]


def test_matchers(record):
    made = record("matcher.knnMatch(frame, known, 3)", "checked.match(frame, known)",
                  before="matcher, checked, known = cv2.BFMatcher(6), cv2.BFMatcher_create(2, True), picture(99)")
    assert (made.stage("knnMatch")["k"], made.stage("knnMatch")["normType"]) == (3, "NORM_HAMMING")
    assert made.stage("BFMatcher")["crossCheck"] and "Covers 100%" in made.said


def test_what_a_call_that_is_left_out_makes_for_itself_is_not_the_programs_own_code(record):
    made = record("cv2.imencode('.png', cv2.flip(cv2.UMat(frame), 0))")
    assert "own code" not in made.said and "flip_out" in made.spec["outputs"]


def test_work_on_each_contour_is_left_out_in_one_line_and_a_region_is_named(record):
    lines = ["mask = cv2.threshold(frame, 140, 255, 0)[1]", "for contour in cv2.findContours(mask, 0, 2)[0]:",
             "    cv2.contourArea(contour)", "    cv2.boundingRect(contour)"]
    made = record(*lines)
    assert made.ops == ["blur", "threshold", "findContours"] and made.said.count("left out") == 1
    assert "--lines app.py:6-7 " in made.said
    region = record(*lines, options=["--lines", "app.py:7"])
    assert region.ops == ["threshold"] and region.spec["outputs"] == ["mask"] and list(region.inputs) == ["frame"]


def test_a_region_has_the_calls_of_the_functions_that_it_calls(record):
    made = record("once = turn(frame)", "twice = turn(once)", before="turn = lambda image: cv2.transpose(image)",
                  options=["--lines", f"app.py:{FIRST_LINE + 1}-99"])
    assert made.ops == ["transpose"] and made.spec["params"]["size"] == "48x64"


@pytest.mark.parametrize("lines, message", [("app.py", "must be FILE:FIRST-LAST"), ("app.py:9-2", "ends before"),
                                            ("pp.py:1-99", "lines 1 to 99 of pp.py")])
def test_a_region_without_calls_is_refused(lines, message, write, tmp_path):
    script = write(HEAD.format(before="", frames=3, seed=1), "app.py")
    done = tapibench("record", "--lines", lines, "--", sys.executable, script, cwd=tmp_path, code=2)
    assert message in " ".join(done.stderr.split())


def test_a_frame_of_too_many_calls_is_refused(write, tmp_path):
    script = write(HEAD.format(before="", frames=3, seed=1) + "    for _ in range(10000): cv2.flip(frame, 0)\n"
                   "    cv2.transpose(frame)\n", "app.py")
    done = tapibench("record", "--", sys.executable, script, cwd=tmp_path, code=2)
    assert "makes 10002 calls" in done.stderr and "--lines" in done.stderr


def test_a_recording_runs_at_another_size(record):
    made = record("cv2.accumulateWeighted(frame, average, 0.1)", "cv2.bitwise_and(frame, stencil)",
                  before="average, stencil = numpy.float32(picture(98)), picture(99)")
    spec = Run(made.path, "--set", "size=100x30", "--lanes", "mat").case["spec"]
    assert [entry["size"] for entry in spec["inputs"].values()] == ["100x30"] * 3
    assert json.loads(tapibench("check", made.path, "--json").stdout)["cases"][0]["params"] == {"size": "64x48"}


@pytest.mark.parametrize("mode", ["mat", "umat"])
def test_the_class_of_a_recording_gives_the_programs_numbers_on_another_clip(mode, tmp_path):
    def build(name, *flags):
        subprocess.run([COMPILER, "-g", *flags, f"-I{tmp_path}", ROOT / "tests/programs/watcher.cpp", "-o",
                        tmp_path / name, *OPENCV_FLAGS], check=True)
        return tmp_path / name

    def numbers(program, seed):
        return subprocess.run([program, mode, seed], env=environment(OPENCV_OPENCL_DEVICE=":CPU:"), check=True,
                              capture_output=True, text=True).stdout.split()

    program = build("watcher")
    made = Recording(tmp_path, program, mode, 1)
    assert made.is_proven and "Covers 100%" in made.said, made.said
    tapibench("export", made.path, "--device", "cpu", "--class", "Watcher", "-o", tmp_path / "watcher.hpp")
    expected = numbers(program, "2")
    assert len(set(expected)) > 3 and numbers(build("exported", "-DEXPORTED"), "2") == expected


@pytest.mark.parametrize("line", ["cv2.flip(cv2.copyMakeBorder(frame, 5, 5, 5, 5, 0)[5:-5, 5:-5], 0)",
                                  "cv2.circle(cv2.transpose(frame), (9, 9), 3, 9)",
                                  "cv2.remap(frame, across, down, cv2.INTER_NEAREST)"])
def test_places_that_cannot_be_scaled_refuse_another_size(record, line):
    made = record(line, before="across, down = numpy.float32(picture(9) % 48), numpy.float32(picture(8) % 48)")
    assert "For another size, record again" in made.said
    refusal = " ".join(tapibench("check", made.path, "--set", "size=128x96", code=2).stderr.split())
    assert "hold only at 64x48" in refusal


def test_a_fixed_size_stays_though_another_image_of_that_size_follows(record):
    stages, _ = at_size(record("cv2.pyrDown(frame)", "cv2.resize(frame, (32, 24))"), "128x96")
    assert stages["resize"]["dsize"] == "32x24"


def test_halves_round_as_their_ops_do_at_an_odd_size(record):
    made = record("low = cv2.pyrDown(cv2.pyrDown(frame))",
                  "cv2.absdiff(cv2.pyrUp(low, dstsize=(32, 24)), cv2.pyrDown(frame))",
                  "cv2.accumulate(cv2.resize(frame, None, fx=0.25, fy=0.25), total)",
                  before="total = numpy.zeros((12, 16), numpy.float32)")
    stages, spec = at_size(made, "101x75")
    assert stages["pyrUp"]["dstsize"] == "51x38" and spec["inputs"]["total"]["size"] == "25x19"


def test_a_late_setting_of_a_model_is_an_argument_and_a_new_model_is_left_out(record):
    before = "model = cv2.createBackgroundSubtractorMOG2()"
    made = record("if number == 36: model.setVarThreshold(100)", "model.apply(frame)", before=before, frames=45)
    assert list(made.arguments) == ["varThreshold"]
    made = record(f"if number == 36: {before}", "model.apply(frame)", before=before, frames=45)
    assert made.ops == ["blur"] and "replaces its model with a new one" in made.said

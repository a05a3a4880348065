import json

import cv2
import numpy
import pytest

from harness import CANNY, ROOT, Run, linux_only, pipeline, resolved, tapibench
from toolchain import opencv_4_only


@pytest.mark.parametrize("stage, column, message", [
    ("op: GausianBlur", 10, "unknown op 'GausianBlur'; did you mean 'GaussianBlur'?"),
    ("op: blur, ksise: 3", 16, "unknown key 'ksise'; did you mean 'ksize'?"),
    ("op: cvtColor, code: BGR2GREY", 26, "did you mean 'BGR2GRAY'?"),
    ("op: blur, ksize: 3, in: imge", 30, "unknown buffer 'imge'; did you mean 'image'?"),
    ("op: blur, ksize: 3, ksize: 5", 26, "ksize"),
    ("op: GaussianBlur, ksize: 6x6", 31, "GaussianBlur: ksize must be odd, got 6x6"),
    ("op: Canny, threshold1: low, threshold2: 9", 29, "threshold1 must be a number, got 'low'"),
    ("op: Canny, threshold1: 1", 5, "needs threshold2"),
    ("op: multiply", 5, "takes `in: [src1, src2]`"),
    ("op: cvtColor, code: BGR2GRAY", 5, "'image' is 160x120 8UC1"),
    ("op: Sobel, dx: 0, dy: 0", 5, "needs a dx or a dy above 0"),
    ("op: resize, fx: 0.5", 5, "needs a dsize, or both fx and fy"),
    ("op: roi, rect: [100, 0, 61, 8]", 5, "needs a rect, [X, Y, W, H], that lies inside the image"),
    ("op: GaussianBlur, ksize: 0", 5, "needs a sigmaX above 0"),
    ("op: warpAffine, M: [[1, 0, 0], [0, 1, 0], [0, 0, 1]]", 5, "needs an M of 2 rows of 3"),
    ("op: accumulateWeighted, alpha: 0.1", 5, "needs a buffer to update"),
    pytest.param("op: blur, ksize: 3, anchor: [3, 0]", 5, "needs an anchor inside the kernel", marks=opencv_4_only),
    pytest.param("op: blur, ksize: 3, borderType: WRAP", 5, "needs another borderType", marks=opencv_4_only),
    ("op: mean, mask: [[1, 0]]", 5, "needs a mask that is 8UC1, and as large"),
    pytest.param("op: sqrt", 5, "takes 32FC1, but not 8UC1; change them, or add a convertTo", marks=opencv_4_only),
    ("op: rotate, rotateCode: 90", 30, "such as ROTATE_90_CLOCKWISE"),
    ("op: blur, ksize: ${k}", 24, "needs quotes"),
])
def test_a_bad_stage_is_refused_with_its_place(stage, column, message, write):
    path = write(pipeline(stage))
    done = tapibench("check", path, code=2)
    assert f"{path}:4:{column}: " in done.stderr and message in done.stderr


@pytest.mark.parametrize("stages, message", [
    (["op: roi, rect: [0, 0, 8, 8]", "op: bitwise_not, out: roi, alloc: {umat: fresh}"], "would part a view"),
    (["op: minMaxLoc", "op: divide, in: [image, minMaxLoc]"], "several figures"),
    (["op: meanStdDev", "op: subtract, in: [image, meanStdDev]"], "several figures"),
    (["op: split", "op: merge"], "got 1 operand"),
])
def test_what_would_silently_do_other_work_is_refused(stages, message, write):
    assert message in tapibench("check", write(pipeline(*stages)), code=2).stderr


@pytest.mark.parametrize("stages, message", [
    (["op: cvtColor, code: GRAY2BGR", "op: equalizeHist"], "takes 8UC1, but not 8UC3; change them, or add a cvtColor"),
    (["op: pyrDown", "op: add, in: [image, pyrDown]"], "needs images of one size"),
    (["op: convertTo, rtype: 32F", "op: absdiff, in: [image, convertTo]"], "needs images of one type"),
])
def test_a_refusal_by_opencv_is_put_in_plain_words(stages, message, write):
    assert message in tapibench("check", write(pipeline(*stages)), code=2).stderr


@pytest.mark.parametrize("stage, key, value", [
    ("op: resize, dsize: $size/2", "dsize", "80x60"),
    ("op: resize, dsize: $size+$pad", "dsize", "165x125"),
    ("op: resize, dsize: $size.w-$pad x $size.h", "dsize", "155x120"),
    ("op: sum, name: at-$size-$pad", "name", "at-160x120-2+3"),
    ("op: rotate, rotateCode: 180", "rotateCode", "ROTATE_180"),
    ("op: erode, kernel: 5x3", "kernel", {"shape": "MORPH_RECT", "ksize": "5x3"}),
    ("op: mean, mask: none", "mask", None),
])
def test_a_value_means_what_its_author_meant(stage, key, value, write):
    path = write(pipeline(stage, top="params: {size: 160x120, pad: 2+3}"))
    assert resolved(path)[0]["spec"]["stages"][0].get(key) == value


def test_an_op_does_not_write_to_a_buffer_that_happens_to_have_its_name(write):
    inputs = "image: {generate: scene, size: 160x120, type: 8UC1}, lut: {generate: noise, size: 256x1, type: 8UC1}"
    path = write(pipeline("op: LUT, in: [image, lut]", "op: LUT, in: [LUT, lut]", inputs=inputs))
    stages = resolved(path)[0]["spec"]["stages"]
    assert [(stage["in"], stage["out"]) for stage in stages] == [
        (["image", "lut"], "LUT_out"), (["LUT_out", "lut"], "LUT_2")]


def test_a_view_that_took_its_parents_name_is_the_output(write):
    path = write(pipeline("op: roi, rect: [0, 0, 64, 64], out: image", "op: bitwise_not, out: image"))
    assert resolved(path)[0]["spec"]["outputs"] == ["image"]


def test_what_shares_an_inputs_size_follows_the_file_that_replaces_it():
    case = resolved("motion", "--input", ROOT / "data/scene.png")[0]
    assert (case["id"], case["spec"]["inputs"]["background"]["size"]) == ("motion[size=320x240]", "320x240")


def test_a_mistyped_sweep_is_refused_with_an_input_too(write):
    path = write(pipeline("op: blur, ksize: $k", top="params: {k: 3}\nsweep: {kk: [3, 5]}"))
    assert "did you mean 'k'" in tapibench("check", path, "--input", ROOT / "data/scene.png", code=2).stderr


@pytest.mark.parametrize("option", ["-o", "--trace", "--worker-log"])
def test_a_pipeline_is_never_overwritten(option, write):
    path = write(pipeline("op: sum"))
    assert "overwritten" in tapibench("run", path, option, path, cwd=path.parent, code=2).stderr
    assert path.read_text() == pipeline("op: sum")


def test_defaults_are_written_out(write):
    spec = resolved(write(pipeline("op: blur, ksize: 3", "op: blur, ksize: [5, 3], borderType: REPLICATE | ISOLATED",
                                   "op: sum, in: image")))[0]["spec"]
    assert [(stage["name"], stage["in"], stage["out"]) for stage in spec["stages"]] == [
        ("blur", "image", "blur"), ("blur_2", "blur", "blur_2"), ("sum", "image", "sum")]
    assert [stage.get("ksize") for stage in spec["stages"]] == ["3x3", "5x3", None]
    assert spec["stages"][1]["borderType"] == "BORDER_REPLICATE|BORDER_ISOLATED"
    assert spec["outputs"] == ["blur_2", "sum"]


def test_an_input_replaces_the_frame_and_its_size():
    case = resolved(CANNY, "--input", ROOT / "data/scene.png")[0]
    assert (case["id"], case["spec"]["inputs"]["frame"]["size"]) == ("canny", "320x240")
    done = tapibench("check", CANNY, "--input", ROOT / "data/scene.png", "--set", "size=8", code=2)
    assert "once --input has replaced the input" in done.stderr


def test_the_generator_still_makes_the_bundled_image(tmp_path):
    tapibench("check", CANNY, "--set", "size=320x240", "--save-inputs", tmp_path)
    assert numpy.array_equal(cv2.imread(str(tmp_path / "canny-frame.png")), cv2.imread(str(ROOT / "data/scene.png")))


@pytest.mark.parametrize("extension", [".jpg", ".png", ".tiff", ".bmp", ".ppm",
                                       pytest.param(".webp", marks=linux_only("the zip has no WebP"))])
def test_a_truncated_image_is_refused(extension, write):
    whole = cv2.imencode(extension, cv2.imread(str(ROOT / "data/scene.png")))[1].tobytes()
    assert resolved(CANNY, "--input", write(whole, "whole" + extension))
    assert "truncated" in tapibench("check", CANNY, "--input", write(whole[:len(whole) // 2], "half"), code=2).stderr


def test_a_missing_or_foreign_image_is_refused(write):
    assert "missing.png" in tapibench("run", CANNY, "--input", "missing.png", "-o", "-", code=2).stderr
    assert "cannot decode" in tapibench("check", CANNY, "--input", write("text", "a.png"), code=2).stderr


def test_a_norm_divides_every_channel(write):
    inputs = "image: {fill: [2, 4, 8], size: 160x120, type: 32FC3}"
    stages = ["op: norm, normType: INF", "op: divide, in: [image, norm], variant: norm",
              "op: divide, in: [image, 8], variant: number"]
    variants = Run(write(pipeline(*stages, inputs=inputs)), "--lanes", "mat").mat["variants"]
    assert variants[1]["max_abs_diff"] == 0


@pytest.mark.parametrize("layout", [{}, {"indent": "\t"}, {"separators": (",", ":")}, {"ensure_ascii": False}], ids=str)
def test_json_is_read_as_python_writes_it(layout, write):
    words = "a/b \U0001F600 \u00e9\u0085\u00a0"
    spec = {"description": words, "inputs": {"a": {"fill": -1.5e-3, "size": [8, 4], "type": "32FC1", "state": False}},
            "stages": [{"name": "\U0001F4F7", "op": "flip", "flipCode": -1}]}
    case, = resolved(write(json.dumps(spec, **layout), "a.json"))
    assert (case["spec"]["description"], case["spec"]["stages"][0]["name"]) == (words, "\U0001F4F7")
    assert case["spec"]["inputs"]["a"]["fill"] == -0.0015 and case["spec"]["stages"][0]["flipCode"] == -1


def test_a_fault_in_json_has_its_line_and_column(write):
    text = ('{"description": "\\ud83d\\ude00", "inputs": {"a": {"fill": 1, "size": [8,4], "type": "8UC1"}},\n'
            ' "stages": [{"op": "blur", "anchor": [1,1],  "ksize":  true}]}')
    assert "a.json:2:56: " in tapibench("check", write(text, "a.json"), code=2).stderr
    twice = write('{"inputs": {},\n "inputs": {}}', "b.json")
    assert "b.json:2:2: duplicate key" in tapibench("check", twice, code=2).stderr

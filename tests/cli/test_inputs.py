"""Images and matrices as cameras and calibration tools save them, and values as programs write them."""
import math
import re

import cv2
import numpy
import pytest

from harness import CANNY, DRIVE, ROOT, pipeline, resolved, tapibench

RAMP = numpy.linspace(0, 1, 240).reshape(12, 20)
MATRIX = "!!opencv-matrix {rows: 2, cols: 3, dt: d, data: [1., 0., 5., 0., 1., -2.5e+00]}"


def pgm(most):
    pixels = (RAMP * most).round().astype(">u2" if most > 255 else "u1")
    return f"P5\n# a camera\n20 12 {most}\n".encode() + pixels.tobytes()


def encoded(extension, values, dtype):
    return cv2.imencode(extension, values.astype(dtype))[1].tobytes()


def read(write, tmp_path, name, content, extra="type: 8UC1", *arguments):
    """The picture that the pipeline gets, and the warnings."""
    write(content, name)
    spec = write(pipeline("op: copyTo", inputs=f"a: {{file: {name}, {extra}}}"))
    done = tapibench("check", spec, "--save-inputs", tmp_path / "saved", *arguments)
    *warnings, wrote = done.stderr.splitlines()
    assert resolved(write(done.stdout, "again.yaml"))[0]["spec"]["inputs"]["a"]["digest"] in done.stdout
    return cv2.imread(wrote.removeprefix(f"Wrote {DRIVE}"), cv2.IMREAD_UNCHANGED), " ".join(warnings)


def is_ramp(picture, step=1):
    return abs(picture.reshape(12, 20, -1)[..., 0] - RAMP * 255).max() <= step


@pytest.mark.parametrize("content, step", [
    (pgm(1023), 1), (pgm(100), 2), (pgm(255), 1),
    (b"P2 20 12 100 " + " ".join(str(round(value * 100)) for value in RAMP.flat).encode() + b"\n", 3),
    (b"P7\nWIDTH 20\nHEIGHT 12\nDEPTH 1\nMAXVAL 4095\nTUPLTYPE GRAYSCALE\nENDHDR\n" + pgm(4095)[-480:], 1)],
    ids=["10-bit", "100", "8-bit", "text", "pam"])
def test_a_stated_maximum_is_white(content, step, write, tmp_path):
    picture, warnings = read(write, tmp_path, "a.pgm", content)
    assert is_ramp(picture, step) and warnings == ""


def test_a_file_without_a_type_keeps_its_values(write, tmp_path):
    assert read(write, tmp_path, "a.pgm", pgm(1023), "resident: no")[0].max() == 1023


@pytest.mark.parametrize("name, values, dtype, harm, levels", [
    ("a.png", RAMP * 4095, "u2", "flattens", "0,4095"), ("a.png", 30000 + RAMP * 1000, "u2", "flattens", "30000,31000"),
    ("a.tiff", RAMP * 255, "f4", "clips", "0,255"), ("a.tiff", RAMP * 2000 - 1000, "i2", "clips", "-1000,1000")])
def test_a_harmful_conversion_names_the_range_that_cures_it(name, values, dtype, harm, levels, write, tmp_path):
    content = encoded(name, values, dtype)
    warnings = read(write, tmp_path, name, content, "type: 8UC3")[1]
    assert harm in warnings and f"--file-range {levels}" in warnings
    for cure in [(f"type: 8UC3, file_range: [{levels}]",), ("type: 8UC3", "--file-range", levels)]:
        picture, warnings = read(write, tmp_path, name, content, *cure)
        assert is_ramp(picture) and warnings == ""


def test_a_range_follows_the_input_option(write):
    path = write(encoded(".png", RAMP * 1023, "u2"), "a.png")
    spec = resolved(CANNY, "--input", path, "--file-range", "0,1023")[0]["spec"]
    assert spec["inputs"]["frame"]["file_range"] == [0, 1023]
    assert "no image file" in tapibench("check", CANNY, "--file-range", "0,1023", code=2).stderr
    assert "[BLACK, WHITE]" in tapibench("check", CANNY, "--input", path, "--file-range", "1023", code=2).stderr


def test_a_digest_of_the_reading_without_the_maximum_still_runs(write, tmp_path):
    picture, warnings = read(write, tmp_path, "a.pgm", pgm(1023), "type: 8UC1, digest: 'mix64:393e0e3383a15699'")
    assert picture.max() == 4 and "remove `digest`" in warnings and "[0, 1023]" in warnings


@pytest.mark.parametrize("name", ["maps.yml", "maps.xml", "maps.json", "maps.yml.gz"])
def test_a_filestorage_file_gives_its_matrices(name, write, tmp_path):
    storage = cv2.FileStorage(str(tmp_path / name), cv2.FILE_STORAGE_WRITE)
    storage.write("map1", (RAMP * 100).astype("f4"))
    storage.write("second", RAMP * 50)
    storage.release()
    image = "a: {generate: scene, size: 160x120, type: 8UC1}, "
    spec = write(pipeline("op: remap, in: [a, map1, y]",
                          inputs=image + f"map1: {{file: {name}}}, y: {{file: {name}, key: second, type: 32FC1}}"))
    tapibench("check", spec, "--save-inputs", tmp_path)
    assert cv2.imread(str(tmp_path / "pipeline-y.tiff"), cv2.IMREAD_UNCHANGED).max() == 50
    spec = write(pipeline("op: copyTo", inputs=f"a: {{file: {name}}}"))
    assert "give a `key` among map1, second" in tapibench("check", spec, code=2).stderr


def stage_of(write, text, top=""):
    return resolved(write(pipeline(text, top=top)))[0]["spec"]["stages"][0]


@pytest.mark.parametrize("text, value", [
    ("1+2*3", 7), ("(1+2)*3", 9), ("80*CV_PI/180", 80 * math.pi / 180), ("8/4/2", 1), ("1-2-3", -4), ("-pi", -math.pi),
    ("2*-3", -6), ("1.f/255", 1 / 255), ("1e+1+1e-1", 10.1), ("0x10", 16), ("$net*$size.h/$size.w", 360),
    ("2*$sum", 10), ("$half.w", 960), ("10-$late", 4), (".inf", ".inf"), ("-.Inf", "-.inf"), (".NaN", ".nan")])
def test_arithmetic(text, value, write):
    top = "params: {late: $sum+1, net: 640, size: 1920x1080, sum: 2+3, half: $size/2}"
    assert stage_of(write, f"op: convertTo, alpha: {text}", top)["alpha"] == value


@pytest.mark.parametrize("text", ["1+", "(1", "1)", "2 3", "1/0", "1/(1/0)", "2**3", "inf", "1+.inf", "(" * 99])
def test_what_is_no_arithmetic_is_refused(text, write):
    assert "must be a number" in tapibench("check", write(pipeline(f"op: convertTo, alpha: '{text}'")), code=2).stderr


@pytest.mark.parametrize("written, clean", [
    ("op: cvtColor, code: CV_GRAY2BGR", "op: cvtColor, code: GRAY2BGR"),
    ("op: setTo, value: CV_RGB(255,0,7)", "op: setTo, value: [7, 0, 255]"),
    ("op: setTo, value: (1+2)*3", "op: setTo, value: 9"),
    ("op: erode, kernel: cv::Mat(), anchor: None", "op: erode"), ("op: mean, mask: noArray()", "op: mean"),
    ("op: norm, in: [image, noArray()]", "op: norm"), ("op: dilate, kernel: 3", "op: dilate, kernel: 3x3"),
    ("op: resize, dsize: None, fx: 2, fy: 2", "op: resize, fx: 2, fy: 2"),
    ("op: resize, dsize: null, fx: 2, fy: 2", "op: resize, fx: 2, fy: 2"),
    (f"op: warpAffine, M: {MATRIX}", "op: warpAffine, M: [[1, 0, 5], [0, 1, -2.5]]")])
def test_a_programs_spelling_means_the_same(written, clean, write):
    assert stage_of(write, written) == stage_of(write, clean)


def test_literal_inputs_take_stored_matrices_and_values_that_are_not_finite(write):
    inputs = f"a: {MATRIX}, b: {{values: [[.nan, .inf]], type: 32FC1}}, c: {{fill: -.inf, size: 2, type: 32FC1}}"
    spec = resolved(write(pipeline("op: copyTo", inputs=inputs)))[0]["spec"]["inputs"]
    assert (spec["a"]["type"], spec["a"]["values"]) == ("64FC1", [[1, 0, 5], [0, 1, -2.5]])
    assert (spec["b"]["values"], spec["c"]["fill"]) == ([[".nan", ".inf"]], "-.inf")


@pytest.mark.parametrize("stage, message", [
    ("op: morphologyEx, op: MORPH_CLOSE", "is written `operation`"), ("op: translate", "'translate'; `tapibench ops`"),
    ("op: cvtColor, code: BGR2GRAY", "from 3 channels, but the image has 1; remove the stage"),
    ("op: resize, fx: 1e9, fy: 1", "limit of 268435456"), ("op: resize, dsize: 16385x16385", "limit of 268435456"),
    ("op: blur, ksize: $a", "cycle: $a -> $b -> $a"), ("op: GaussianBlur, ksize: 3, sigmaX: .nan", "must be a number"),
    ("op: warpAffine, M: " + MATRIX.replace("cols: 3", "cols: 4"), "has 6 numbers, but rows, cols and dt make 8")])
def test_a_refusal_gives_the_right_reason(stage, message, write):
    assert message in tapibench("check", write(pipeline(stage, top="params: {a: $b, b: $a+1}")), code=2).stderr


def test_a_resolved_pipeline_keeps_its_id(write):
    spec = write(pipeline("op: blur, ksize: $k", top="params: {k: $n*2, n: 2}"))
    again = write(tapibench("check", spec).stdout, "again.yaml")
    assert resolved(again) == resolved(spec) and resolved(spec)[0]["id"] == "pipeline[n=2]"


def test_the_manuals_pipelines_run(write):
    examples = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/pipelines.md").read_text(), re.DOTALL)
    assert len(examples) >= 4
    for example in examples:
        assert resolved(write(example.replace("../examples", str(ROOT / "examples"))))[0]["spec"]["stages"]

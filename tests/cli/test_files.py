"""Pipelines and images as people save them."""
import json
import struct

import cv2
import numpy
import pytest
import yaml

from harness import pipeline, resolved, tapibench

CLEAN = """name: edges
params: {size: 64x48}
inputs:
  frame: {generate: scene, size: $size, type: 8UC3}
stages:
  - {op: cvtColor, code: BGR2GRAY}
  - {op: GaussianBlur, ksize: 7x7, sigmaX: 1.5}
"""
SAVED = {
    "bom": "\ufeff" + CLEAN,
    "no-break spaces": CLEAN.replace(" ", "\u00a0"),
    "fence": f"```yaml\n{CLEAN}```\n",
    "crlf": CLEAN.replace("\n", "\r\n"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16-be": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "json": json.dumps(yaml.safe_load(CLEAN), indent="\t"),
    "block style": yaml.safe_dump(yaml.safe_load(CLEAN)),
    "case": CLEAN.replace("op: cvtColor, code: BGR2GRAY", "OP: CVTCOLOR, Code: bgr2gray").replace("8UC3", "8uc3"),
    "prefixes": CLEAN.replace("BGR2GRAY", "cv::COLOR_BGR2GRAY").replace("8UC3", "CV_8UC3"),
    "spaced size": CLEAN.replace("64x48", "64 X 48"),
    "Size()": CLEAN.replace("7x7", "Size(7, 7)"),
    "quoted": CLEAN.replace("1.5", '"1.5"'),
    "merge": "x-blur: &blur {op: GaussianBlur, ksize: 7x7, sigmaX: 9}\n"
             + CLEAN.replace("op: GaussianBlur, ksize: 7x7", "<<: *blur"),
    "opencv header": "%YAML:1.0\n---\n" + CLEAN,
}


@pytest.mark.parametrize("way", SAVED)
def test_a_way_of_saving_gives_the_clean_spec(way, write):
    assert resolved(write(SAVED[way], "mon café/a b.yaml")) == resolved(write(CLEAN))


@pytest.mark.parametrize("text, line, message", [
    (CLEAN.replace("  frame", "\tframe"), 4, "tab"),
    (CLEAN.replace("1.5", "1,5"), 7, "decimal comma"),
    (CLEAN + 'description: "edges\n', 8, "quote"),
    (CLEAN + "x-a: &a [*a]\n", 8, "cycle"),
    (CLEAN + "---\n" + CLEAN, 9, "second YAML document"),
])
def test_what_is_ambiguous_is_named(text, line, message, write):
    stderr = tapibench("check", write(text), code=2).stderr
    assert f".yaml:{line}:" in stderr and message in stderr.split(".yaml:")[1]


@pytest.mark.parametrize("text", [
    "[" * 900000,
    CLEAN + "#" * 1000001,
    "x-0: &a0 [1, 1]\n" + "".join(f"x-{i}: &a{i} [*a{i - 1}, *a{i - 1}, *a{i - 1}]\n" for i in range(1, 25)) + CLEAN,
    CLEAN + "  - {op: copyTo}\n" * 1000,
    CLEAN + f"sweep: {{size: {list(range(1, 1002))}}}",
    CLEAN.replace("64x48", "20000x20000"),
    pipeline("op: resize, dsize: 100000x100000"),
    pipeline("op: copyTo", inputs="a: {generate: noise, size: 16000, type: 64FC4, frames: 1000}"),
], ids=["nesting", "bytes", "aliases", "stages", "cases", "pixels", "output pixels", "memory"])
def test_past_a_limit_is_refused(text, write):
    stderr = tapibench("check", write(text), code=2).stderr
    assert "limit" in stderr or "memory" in stderr


def loaded(write, content, extra=""):
    write(content, "my photo é.img")
    spec = write(pipeline("op: copyTo", inputs=f"a: {{file: my photo é.img{extra}}}"))
    return resolved(spec)[0]["spec"]["inputs"]["a"]


@pytest.mark.parametrize("shape, dtype, kind", [((4, 6), "uint8", "8UC1"), ((4, 6), "uint16", "16UC1"),
                                                ((4, 6, 4), "uint8", "8UC4"), ((4, 6, 3), "uint16", "16UC3")])
def test_an_image_keeps_its_type_unless_one_is_asked_for(shape, dtype, kind, write):
    white = cv2.imencode(".png", numpy.full(shape, numpy.iinfo(dtype).max, dtype))[1].tobytes()
    assert loaded(write, white)["type"] == kind
    converted = loaded(write, white, ", type: 8UC3")
    filled = resolved(write(pipeline("op: copyTo", inputs="a: {fill: 255, size: 6x4, type: 8UC3}")))
    assert converted["digest"] == filled[0]["spec"]["inputs"]["a"]["digest"]
    assert converted["loaded"].startswith(f"stored as {kind}, converted to 8UC3")


def test_a_photograph_is_turned_upright(write):
    jpeg = cv2.imencode(".jpg", numpy.arange(32 * 16, dtype=numpy.uint8).reshape(16, 32))[1].tobytes()
    exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x0112, 3, 1, 6, 0, 0)
    turned = loaded(write, jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + jpeg[2:])
    assert turned["size"] == "16x32" and "EXIF" in turned["loaded"]


def test_broken_json_with_an_emoji_is_refused_for_its_own_fault(write):
    spec = write('{"description": "\\ud83d\\ude00",\n "inputs": {},}', "a.json")
    assert "not valid JSON: parse error at line 2" in tapibench("check", spec, code=2).stderr

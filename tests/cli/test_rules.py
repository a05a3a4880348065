"""Every lowering rule against Mat, on the device, and on flat, tied and extreme pictures.

A stage that claims to be exact is checked bit for bit, and any other within its op's tolerance.
"""
import re
import subprocess
from dataclasses import dataclass
from math import inf, nan

import cv2
import numpy
import pytest
import yaml

from harness import Run, linux_only, pipeline, tapibench
from pictures import ALBUMS, FLOAT_ALBUMS, write_album
from toolchain import COMPILER, OPENCV, OPENCV_FLAGS

# Rows leave a tail for any width of vector. The sides are even, and the height has thirds, as NV12 needs.
WIDTH, HEIGHT = 78, 18
NATIVE = ["--lanes", "mat,native", "--schedule", "safe", "--no-tap"]
ONCE = ["--device", "opencl-cpu", "--processes", "1", "--warmup", "0", "--iterations", "1"]


@dataclass
class Row:
    """A stage, once for each of `types`. Its images are `a` and `b`, of that type, and those of OTHER_INPUTS.

    `exact` are the depths at which it must claim to be. `arbitrary` names the albums of floats on which OpenCV's own
    answer is arbitrary, as docs/compiler.md says.
    """
    stage: str
    types: str
    exact: str = "8U 16U 16S 32F"
    arbitrary: str = ""

    def types_for(self, album):
        if album not in FLOAT_ALBUMS:
            return self.types.split()
        return [kind for kind in self.types.split() if kind.startswith("32F") and album not in self.arbitrary.split()]

    def keys(self):
        return {"in": "a", **yaml.safe_load("{op: " + self.stage + "}")}


INTEGERS = "8U 16U 16S"
FIXED_POINT = "8U" if OPENCV < (4, 11) else ""  # Later warps may sample in floats.
OTHER_INPUTS = {
    "mask": {"generate": "noise", "size": [WIDTH, HEIGHT], "type": "8UC1", "range": [0, 2]},
    "table": {"generate": "noise", "size": [256, 1], "type": "32FC1"},
    "chroma": {"generate": "noise", "size": [WIDTH // 2, HEIGHT // 2], "type": "8UC2"},
    "places": {"generate": "noise", "size": [WIDTH, HEIGHT], "type": "32FC2", "range": [-9, WIDTH]},
    "columns": {"generate": "noise", "size": [WIDTH, HEIGHT], "type": "32FC1", "range": [-9, WIDTH + 9]},
    "rows": {"generate": "noise", "size": [WIDTH, HEIGHT], "type": "32FC1", "range": [-3, HEIGHT + 3], "seed": 2},
    "whole_places": {"generate": "noise", "size": [WIDTH, HEIGHT], "type": "16SC2", "range": [-3, HEIGHT + 3]},
    "wild_columns": {"values": [[1.5, nan, inf, -inf, 1e10, -1, 3, 4]], "type": "32FC1"},
    "wild_rows": {"values": [[1.5, 2, 2, 2, 2, -1, nan, inf]], "type": "32FC1"},
    "weights": {"generate": "noise", "size": [WIDTH, HEIGHT], "type": "32FC1", "range": [0, 1]},
    "hues": {"generate": "noise", "size": [WIDTH, HEIGHT], "type": "32FC3", "range": [0, 400]},
    "degrees": {"generate": "noise", "size": [WIDTH, HEIGHT], "type": "32FC1", "range": [-400, 800]},
    "exponents": {"generate": "noise", "size": [WIDTH, HEIGHT], "type": "32FC1", "range": [-110, 95]},
    "colours": {"generate": "noise", "size": [WIDTH, HEIGHT], "type": "32FC3", "range": [-0.1, 1.1]},
    "lab": {"generate": "noise", "size": [WIDTH, HEIGHT], "type": "32FC3", "range": [-60, 100]},
    "bins": {"generate": "noise", "size": [1, 30], "type": "32FC1", "range": [0, 300]},
    "plane_of_bins": {"generate": "noise", "size": [7, 30], "type": "32FC1", "range": [0, 300]},
    "band": {"generate": "noise", "size": [WIDTH, 5], "type": "8UC1"},
    "fractions": {"generate": "noise", "size": [WIDTH, HEIGHT], "type": "16UC1", "range": [0, 1024]},
}
AFFINE = "M: [[0.9, 0.3, -4.5], [-0.1, 1.1, 2.5]]"
PERSPECTIVE = "M: [[0.9, 0.3, -4.5], [-0.1, 1.1, 2.5], [0.001, -0.002, 1]]"

COLOUR_MATRIX = "[[1.6, -0.45, -0.15, 3], [-0.25, 1.45, -0.2, 0], [-0.05, -0.55, 1.6, -7.25]]"

FAMILIES = {
    "arithmetic": [
        Row("add, in: [a, b]", "8UC3 16SC1 32FC1"),
        Row("add, in: [a, 0.1], mask: mask", "32FC1"),
        Row("subtract, in: [a, b], dtype: 16S", "8UC1 16UC1"),
        Row("subtract, in: [[200.5, 3, -7], a]", "8UC3 32FC3"),
        Row("absdiff, in: [a, b]", "8UC1 16SC2 32FC1"),
        Row("multiply, in: [a, b]", "8UC1 16UC1 16SC1 32FC1"),
        Row("multiply, in: [a, b], scale: 0.004", "8UC1 32FC1", exact=""),
        Row("multiply, in: [a, 1.7]", "8UC3 16UC1 32FC1", exact=""),
        Row("divide, in: [a, b], scale: 255", "8UC1 16SC1 32FC1", exact=""),
        Row("divide, in: [a, 4]", "8UC1 32FC1", exact="8U"),
        Row("addWeighted, in: [a, b], alpha: 2, beta: -1.5, gamma: 0.5", "8UC3 16UC1 32FC1", exact="",
            arbitrary="" if OPENCV < (5, 0) else "large largest"),
        Row("min, in: [a, b]", "8UC1 32FC1", arbitrary="nan"),
        Row("max, in: [a, 100.5]", "16SC1 32FC1", arbitrary="nan"),
        Row("pow, power: 2", "8UC1 16UC1 32FC1", exact=INTEGERS),
        Row("pow, power: 0.45", "32FC1", exact="", arbitrary="infinite nan"),
        Row("pow, power: -3", "32FC1", exact=""),
        Row("sqrt", "32FC1", exact=""),
        Row("magnitude, in: [a, b]", "32FC1", exact=""),
        Row("accumulateWeighted, alpha: 0.1, out: total", "8UC1 32FC1", exact=""),
        Row("accumulate, out: total, mask: mask", "8UC1 32FC1"),
        Row("accumulateSquare, out: total", "8UC1 16UC1 32FC1", exact="8U"),
        Row("accumulateProduct, in: [a, b], out: total", "8UC1 32FC1", exact="8U"),
        Row("scaleAdd, in: [a, b], alpha: -0.7", "8UC3 16SC1 32FC1", exact=""),
        Row("blendLinear, in: [a, b, weights, rows]", "8UC3 32FC1", exact=""),
        Row(f"transform, m: {COLOUR_MATRIX}", "8UC3 16UC3 32FC3", exact="8U", arbitrary="largest"),
        Row("transform, m: [[0.1, 0.6, 0.3]]", "8UC3 32FC3", exact=""),
        Row("transform, m: [[2, 0, 1], [0, 0.5, -1]]", "8UC2 32FC2", exact=""),
        Row("convertTo, rtype: 8U", "16SC1 32FC1"),
        Row("convertTo, rtype: 32F, alpha: 0.0039, beta: -0.5", "8UC3 32FC1", exact=""),
        Row("convertScaleAbs", "16SC1 32FC1"),
        Row("convertScaleAbs, alpha: 0.5, beta: 3", "8UC1", exact=""),
    ],
    "functions": [
        Row("exp", "32FC1", exact="", arbitrary="nan"),
        Row("exp, in: exponents", "32FC1", exact=""),
        Row("log", "32FC1", exact=""),
        Row("phase, in: [a, b]", "32FC1", exact="", arbitrary="infinite nan"),
        Row("cartToPolar, in: [a, b], angleInDegrees: true", "32FC2", exact="", arbitrary="infinite nan"),
        Row("polarToCart, in: [a, degrees], angleInDegrees: true", "32FC1", exact=""),
        Row("polarToCart, in: [a, degrees]", "32FC1", exact=""),
    ],
    "choices": [
        *(Row(f"compare, in: [a, b], cmpop: {how}", "32FC1") for how in ("EQ", "NE", "GT", "LE")),
        Row("compare, in: [a, a], cmpop: NE", "32FC3"),
        Row("compare, in: [a, 100], cmpop: NE", "8UC1 32FC1"),
        Row("compare, in: [a, 100.5], cmpop: GE", "8UC1 16SC1"),
        Row("compare, in: [a, b], cmpop: LT", "16UC1"),
        Row("inRange, in: [a, [0, 100, 9.5], [255, 129, 200]]", "8UC3 32FC3"),
        Row("threshold, thresh: 100.5, maxval: 200, type: BINARY", "8UC1 32FC1"),
        Row("threshold, thresh: 100, maxval: 300, type: BINARY_INV", "8UC1 16UC1"),
        Row("threshold, thresh: 100, maxval: 0, type: TRUNC", "16SC1 32FC1"),
        Row("threshold, thresh: -1, maxval: 0, type: TOZERO", "8UC1 32FC1"),
        Row("threshold, thresh: 255, maxval: 0, type: TOZERO_INV", "8UC1"),
        Row("threshold, thresh: -32768.5, maxval: 0, type: TRUNC", "8UC1 16UC1 16SC1"),
        Row("threshold, thresh: 0, maxval: 255, type: BINARY|OTSU", "8UC1"),
        Row("bitwise_and, in: [a, b], mask: mask", "8UC3 32FC1"),
        Row("bitwise_or, in: [a, 129]", "16UC1"),
        Row("bitwise_xor, in: [a, b]", "16SC1"),
        Row("bitwise_not", "8UC1 16SC1 32FC1"),
        Row("LUT, in: [a, table]", "8UC3"),
    ],
    "layout": [
        Row("copyTo, mask: mask", "8UC3 32FC1"),
        Row("clone", "16UC2"),
        Row("setTo, in: [scratch, [1.5, 300, -2]], mask: mask, out: scratch", "8UC3"),
        Row("split", "8UC4"),
        Row("merge, in: [a, b, a]", "16SC1"),
        Row("extractChannel, coi: 2", "32FC3"),
        Row("hconcat, in: [a, b, a]", "8UC3 32FC1"),
        Row("vconcat, in: [a, b]", "8UC3 32FC1"),
        Row("vconcat, in: [a, band, b]", "8UC1"),
        Row("repeat, ny: 2, nx: 3", "16UC1"),
        Row("insertChannel, in: mask, coi: 1, out: scratch", "8UC3"),
        Row("mixChannels, in: [a, b], fromTo: [4, 0, -1, 1, 0, 3]", "8UC3"),
        Row("mixChannels, in: scratch, fromTo: [0, 2, 2, 0], out: scratch", "16UC3"),
        Row("paste, in: band, corner: [0, 4], out: scratch", "8UC1"),
        Row("flip, flipCode: -1", "8UC3"),
        Row("rotate, rotateCode: 90_CLOCKWISE", "16UC1"),
        Row("transpose", "32FC2"),
        Row("copyMakeBorder, top: 1, bottom: 20, left: 3, right: 0, borderType: REFLECT", "8UC1"),
        Row("copyMakeBorder, top: 2, bottom: 0, left: 0, right: 5, borderType: CONSTANT, value: 300", "8UC3"),
    ],
    "numpy": [
        *(Row(f"ufunc, in: [a, b], function: {function}", types) for function, types in (
            ("SUBTRACT", "8UC3 32FC1"), ("MULTIPLY", "16UC1 16SC1"), ("FLOOR_DIVIDE", "16SC1"), ("REMAINDER", "16SC1"),
            ("MAXIMUM", "32FC1"), ("NOT_EQUAL", "32FC1"))),
        Row("ufunc, function: ABSOLUTE", "16SC1"),
        Row("ufunc, function: CEIL", "32FC1"),
        Row("astype, ddepth: 8U", "16SC1 32FC1"),
        Row("astype, ddepth: 32S", "32FC2"),
        Row("where, in: [mask, a, b]", "32FC1"),
        Row("full, in: [], size: 9x3, ddepth: 16S, value: -7", "8UC1"),
        Row("slice, start: [-2, 1], step: [-3, 2]", "8UC3"),
        Row("setSlice, in: [a, band], start: [-1, 2], step: [-1, 3]", "8UC1"),
    ],
    "blobs": [
        Row("blobFromImage, size: 40x30, scalefactor: 0.017, mean: [104, 117, 124], swapRB: true", "8UC3 8UC1",
            exact=""),
        Row("blobFromImage, size: 30x30, crop: true, ddepth: 8U", "8UC4", exact=""),
        Row("blobFromImage, scalefactor: 0.5", "32FC3", exact=""),
        Row("blobFromImages, in: [a, b], size: 39x9", "8UC3 32FC1", exact="", arbitrary="largest"),
    ],
    "colour": [
        Row("cvtColor, code: BGR2GRAY", "8UC3 16UC3 32FC3", exact=INTEGERS),
        Row("cvtColor, code: GRAY2BGRA", "16UC1"),
        Row("cvtColor, code: BGR2RGBA", "32FC3"),
        Row("cvtColor, code: BGR2YCrCb", "8UC3 32FC3", exact=INTEGERS),
        Row("cvtColor, code: YCrCb2RGB", "8UC3"),
        Row("cvtColor, code: RGB2YUV", "16UC3"),
        Row("cvtColor, code: YUV2BGR", "8UC3 32FC3", exact=INTEGERS),
        Row("cvtColor, code: BGR2HSV", "8UC3 32FC3", exact=INTEGERS, arbitrary="infinite nan"),
        Row("cvtColor, code: RGB2HSV_FULL", "8UC3"),
        Row("cvtColor, code: HSV2BGR", "8UC3", exact=""),
        Row("cvtColor, in: hues, code: HSV2BGR", "8UC3", exact=""),
        *(Row(f"cvtColor, code: {code}", "8UC1") for code in ("YUV2RGB_NV12", "YUV2BGRA_NV21", "YUV2GRAY_420")),
        *(Row(f"cvtColor, code: YUV2BGR_{code}", "8UC2") for code in ("YUYV", "UYVY", "YVYU")),
        Row("cvtColor, code: BGR2HLS", "8UC3", exact=""),
        Row("cvtColor, code: RGB2HLS_FULL", "8UC4", exact=""),
        Row("cvtColor, code: HLS2BGR", "8UC3", exact=""),
        *(Row(f"cvtColor, code: {code}", "8UC3") for code in ("BGR2Lab", "LRGB2Lab", "Lab2RGB", "Lab2LBGR")),
        *(Row(f"cvtColor, in: colours, code: {code}", "8UC3", exact="") for code in ("BGR2Lab", "RGB2HLS")),
        Row("cvtColor, in: lab, code: Lab2BGR", "8UC3", exact=""),
        *(Row(f"cvtColor, code: {code}", "8UC1") for code in ("YUV2BGR_I420", "YUV2RGBA_YV12")),
        *(Row(f"cvtColor, code: {code}", "8UC3") for code in ("BGR2YUV_I420", "RGB2YUV_YV12")),
        Row("applyColorMap, colormap: TURBO", "8UC1 8UC3"),
        Row("demosaicing, code: BayerGB2BGRA", "8UC1 16UC1"),
        Row("cvtColor, code: BayerRG2BGR", "8UC1 16UC1"),
        Row("cvtColorTwoPlane, in: [a, chroma], code: YUV2BGR_NV12", "8UC1"),
    ],
    "geometry": [
        Row("resize, dsize: 50x29, interpolation: NEAREST", "8UC3"),
        Row("resize, dsize: 50x29", "8UC1 16UC1 32FC1", exact="8U"),
        Row("resize, fx: 0.5, fy: 0.5", "8UC3 16SC1 32FC1", exact=INTEGERS, arbitrary="largest"),
        Row("resize, dsize: 26x6, interpolation: AREA", "8UC1"),
        Row("resize, dsize: 31x7, interpolation: AREA", "8UC1", exact=""),
        Row(f"warpAffine, {AFFINE}, borderValue: 300", "8UC3 16UC1 32FC1", exact=FIXED_POINT),
        Row(f"warpAffine, {AFFINE}, flags: NEAREST|WARP_INVERSE_MAP, borderMode: WRAP", "8UC1", exact=FIXED_POINT),
        Row(f"warpAffine, {AFFINE}, borderMode: REPLICATE", "8UC2 16SC1", exact="8U"),
        Row(f"warpPerspective, {PERSPECTIVE}, borderMode: REFLECT_101", "8UC1 32FC1", exact=FIXED_POINT),
        Row(f"warpPerspective, {PERSPECTIVE}, flags: NEAREST", "16UC1", exact=FIXED_POINT),
        Row("remap, in: [a, columns, rows], borderMode: REFLECT", "8UC1 32FC1", exact=FIXED_POINT),
        Row("warpPerspective, M: [[1, 0, 0], [0, 1, 0], [0, 0.25, 1]], borderValue: 100", "16UC1 32FC1", exact=""),
        Row("remap, in: [a, wild_columns, wild_rows], borderValue: 100", "8UC1 32FC1", exact=FIXED_POINT),
        Row("remap, in: [a, places], interpolation: NEAREST", "8UC3"),
        Row("remap, in: [a, whole_places, fractions]", "8UC1"),
        Row("pyrDown", "8UC3 16SC1 32FC1", exact=INTEGERS, arbitrary="largest"),
        Row("pyrUp", "8UC1 32FC1", exact=INTEGERS, arbitrary="largest"),
    ],
    "interpolation": [
        Row("resize, dsize: 101x29, interpolation: CUBIC", "8UC3 16UC1 32FC1", exact="", arbitrary="largest"),
        Row("resize, dsize: 50x29, interpolation: LANCZOS4", "8UC1 32FC1", exact="8U", arbitrary="largest"),
        Row("resize, dsize: 101x11, interpolation: LINEAR_EXACT", "8UC3 16UC1", exact="8U"),
        Row("resize, fx: 0.5, fy: 0.5, interpolation: LINEAR_EXACT", "8UC1 8UC2"),
        Row("resize, dsize: 39x29, interpolation: NEAREST_EXACT", "8UC3"),
        *([] if OPENCV >= (5, 0) else [  # Its cubic and Lanczos warps have other arithmetic.
            Row(f"warpAffine, {AFFINE}, flags: CUBIC, borderValue: 300", "8UC3 32FC1", exact="8U",
                arbitrary="largest infinite nan"),
            Row(f"warpPerspective, {PERSPECTIVE}, flags: LANCZOS4, borderMode: REFLECT", "8UC1"),
            Row("remap, in: [a, columns, rows], interpolation: CUBIC, borderMode: REPLICATE", "8UC1 16UC1", exact="8U"),
        ]),
        Row("buildPyramid, maxlevel: 2, out: [half, quarter]", "8UC3"),
    ],
    "filters": [
        Row("GaussianBlur, ksize: 7x5, sigmaX: 1.5", "8UC1 16UC1 32FC1", exact="8U 16U"),
        Row("blur, ksize: 3x3", "8UC3 16UC1 32FC1", exact="8U", arbitrary="infinite nan"),
        Row("blur, ksize: 2x1", "8UC1 8UC3"),
        Row("blur, ksize: 21x15, borderType: CONSTANT", "8UC1", exact=""),
        Row("boxFilter, ksize: 4x2, ddepth: 32F, normalize: false", "16SC1 32FC1", exact=INTEGERS,
            arbitrary="infinite nan"),
        Row("Sobel, dx: 1, dy: 0, ddepth: 16S", "8UC1"),
        Row("Sobel, dx: 1, dy: 1, ksize: 5, scale: 0.25", "32FC1", exact=""),
        Row("Scharr, dx: 0, dy: 1, ddepth: 32F, delta: 128", "16UC1"),
        Row("Laplacian, ksize: 3, ddepth: 16S", "8UC1"),
        Row("Laplacian, ksize: 5", "32FC1", exact="", arbitrary="large largest infinite nan"),
        Row("filter2D, kernel: [[0, -1, 0], [-1, 5, -1], [0, -1, 0]]", "8UC3 32FC1", exact="8U", arbitrary="largest"),
        Row("sepFilter2D, kernelX: [[0.25, 0.5, 0.25]], kernelY: [[0.1, 0.9]]", "8UC1 32FC1", exact=""),
        Row("adaptiveThreshold, maxValue: 255, adaptiveMethod: MEAN_C, thresholdType: BINARY, blockSize: 5, C: 0",
            "8UC1"),
        Row("adaptiveThreshold, maxValue: 9, adaptiveMethod: GAUSSIAN_C, thresholdType: BINARY_INV, blockSize: 7, "
            "C: 1.5", "8UC1", exact=""),
    ],
    "ranks": [
        Row("erode", "8UC1 32FC1", arbitrary="nan"),
        Row("dilate, kernel: {shape: ELLIPSE, ksize: 5}, iterations: 2", "16SC1"),
        Row("morphologyEx, operation: GRADIENT", "8UC3 16SC1"),
        Row("morphologyEx, operation: TOPHAT, kernel: {shape: CROSS, ksize: 3}", "16UC1"),
        Row("medianBlur, ksize: 3", "8UC3 32FC1", arbitrary="nan"),
        Row("medianBlur, ksize: 5", "8UC1"),
        Row("medianBlur, ksize: 7", "8UC3"),
        Row("medianBlur, ksize: 15", "8UC1"),
        Row("bilateralFilter, d: 5, sigmaColor: 40, sigmaSpace: 3", "8UC3 32FC1", exact="",
            arbitrary="largest infinite nan"),
        Row("bilateralFilter, d: 0, sigmaColor: 9, sigmaSpace: 2, borderType: CONSTANT", "8UC1", exact=""),
        Row("Canny, threshold1: 20, threshold2: 60", "8UC1"),
        Row("Canny, threshold1: 900, threshold2: 9000, apertureSize: 7, L2gradient: true", "8UC3"),
    ],
    "reductions": [
        Row("sum", "8UC3 16SC1 32FC1", exact=INTEGERS, arbitrary="largest"),
        Row("mean, mask: mask", "16UC1 32FC2", exact=INTEGERS),
        Row("meanBySum", "8UC1"),
        Row("meanStdDev", "16SC1 32FC1", exact=""),
        Row("countNonZero", "8UC1 32FC1"),
        Row("minMaxLoc", "8UC1 32FC1", arbitrary="nan"),
        Row("normalize, alpha: 255, norm_type: MINMAX, dtype: 8U", "16UC1 32FC1", exact="", arbitrary="nan"),
        Row("normalize, alpha: 1000, norm_type: INF", "32FC1", exact="", arbitrary="nan"),
        *(Row(f"normalize, alpha: 1000, norm_type: {norm}", "32FC1", exact="") for norm in ("L1", "L2")),
        Row("minMaxIdx", "16SC3 32FC1", arbitrary="nan"),
        Row("norm, mask: mask", "8UC3 16SC1 32FC1", exact=INTEGERS,
            arbitrary="large largest" if OPENCV >= (5, 0) else ""),
        Row("norm, in: [a, b], normType: L1|RELATIVE", "16UC2 32FC1", exact=INTEGERS),
        Row("norm, in: [a, b], normType: L2SQR", "16SC1"),
        Row("norm, in: [a, b], normType: INF", "8UC1 32FC1", exact=INTEGERS, arbitrary="nan"),
        Row("moments", "8UC1", exact=""),
        Row("moments, binaryImage: true", "16UC1", exact=""),
        Row("integral", "8UC1 8UC3"),
        Row("CLAHE, clipLimit: 2.5, tileGridSize: 4x3", "8UC1", exact=""),
        Row("CLAHE, clipLimit: 0, tileGridSize: 2x1", "8UC1", exact=""),
        Row("calcBackProject, in: [a, bins], channels: [1], ranges: [10.5, 180], scale: 0.9", "8UC3 32FC3",
            arbitrary="nan"),
        Row("calcBackProject, in: [a, plane_of_bins], channels: [2, 0], ranges: [0, 180, 0, 256]", "8UC3"),
        Row("equalizeHist", "8UC1", exact=""),
        Row("calcHist, histSize: [50], ranges: [10.5, 255]", "8UC1 32FC1", arbitrary="nan"),
    ],
}


def pipeline_of(rows, album, folder):
    """The stages that are held to this album, and the row and type of each."""
    inputs, stages, origins = {}, [], []

    def input_for(name, kind):
        if name in OTHER_INPUTS:
            inputs[name] = OTHER_INPUTS[name]
            return name
        if name in ("total", "scratch"):  # The stage changes these.
            inputs[f"{name}{len(stages)}"] = {"generate": "noise", "size": [WIDTH, HEIGHT], **(
                {"type": "32FC1", "state": True} if name == "total" else {"type": kind})}
            return f"{name}{len(stages)}"
        if name not in ("a", "b"):
            return name
        write_album(folder / f"{name}{kind}.raw", album, WIDTH, HEIGHT, kind, seed=ord(name))
        inputs[name + kind] = {"raw": f"{name}{kind}.raw", "size": [WIDTH, HEIGHT], "type": kind}
        return name + kind

    for row in rows:
        for kind in row.types_for(album):
            stage = {"name": f"s{len(stages)}", **row.keys()}
            stage["in"] = [input_for(name, kind) if isinstance(name, str) else name
                           for name in (stage["in"] if isinstance(stage["in"], list) else [stage["in"]])]
            if not stage["in"]:
                del stage["in"]
            stage.update({key: input_for(stage[key], kind) for key in ("mask", "out")
                          if isinstance(stage.get(key), str)})
            stages.append(stage)
            origins.append((row, kind))
    return {"inputs": inputs, "stages": stages}, origins


@pytest.mark.parametrize("family, album", [(family, album) for family, rows in FAMILIES.items()
                                           for album in (*ALBUMS, *FLOAT_ALBUMS)
                                           if any(row.types_for(album) for row in rows)])
def test_a_rule_gives_what_mat_gives(family, album, write, tmp_path):
    spec, origins = pipeline_of(FAMILIES[family], album, tmp_path)
    run = Run(write(yaml.safe_dump(spec, sort_keys=False)), *NATIVE, counts=ONCE, code=(0, 1),
              OPENCV_OPENCL_CACHE_ENABLE=0)
    faults = []
    for stage, (row, kind) in zip(run.case["lanes"]["native"]["stages"], origins, strict=True):
        if not stage["generated"]:
            faults.append(f"{row.stage} on {kind} is not covered: {stage['uncovered']}")
        elif stage["check"]["status"] != "match" or (stage["exact"] and stage["check"]["max_abs_diff"] != 0):
            faults.append(f"{row.stage} on {kind}: {stage['check']['detail']}")
        elif kind.split("C")[0] in row.exact.split() and not stage["exact"]:
            faults.append(f"{row.stage} on {kind} is not exact")
    assert not faults, "\n".join(faults)


def test_every_rule_has_a_row():
    sections = re.split(r"^### ", tapibench("ops", "--markdown").stdout, flags=re.MULTILINE)[1:]
    with_rules = {section.split()[0].replace("\\", "") for section in sections if "generated, for the" in section}
    assert with_rules == {row.keys()["op"] for rows in FAMILIES.values() for row in rows}


@pytest.mark.parametrize("options", ["", "-DEMULATE_DOUBLES"], ids=["doubles", "emulated"])
def test_otsu_breaks_a_tie_as_mat_does(options, write, tmp_path):
    """Between three equal bars at even steps two thresholds are equally good, and rounding decides."""
    steps = range(1, 101)
    bars = numpy.repeat([-1, 0, 1], 16)[:, None] * numpy.ones(64, int)
    for step in steps:
        cv2.imwrite(str(tmp_path / f"{step}.png"), (128 + step * bars).astype("uint8"))
    otsu = "op: threshold, thresh: 0, maxval: 255, type: BINARY|OTSU"
    spec = write(pipeline(*(f"{otsu}, in: chart{step}" for step in steps),
                          inputs=", ".join(f"chart{step}: {{file: {step}.png}}" for step in steps)))
    lane = Run(spec, *NATIVE, counts=ONCE, OPENCV_OPENCL_BUILD_EXTRA_OPTIONS=options).case["lanes"]["native"]
    assert {(stage["generated"], stage["check"]["max_abs_diff"]) for stage in lane["stages"]} == {(True, 0)}


@linux_only("it preloads a library")
def test_a_stage_stays_a_call_where_no_rule_fits_this_opencv(write, tmp_path):
    """A resize with other arithmetic, as IPP's and Carotene's have, is put in the place of OpenCV's."""
    source = write("""#include <opencv2/imgproc.hpp>
void cv::resize(InputArray src, OutputArray dst, Size size, double, double, int) {
  const double x = 1.0 * src.cols() / size.width, y = 1.0 * src.rows() / size.height;
  warpAffine(src.getMat(), dst, Matx23d(x, 0, (x - 1) / 2, 0, y, (y - 1) / 2), size, INTER_LINEAR | WARP_INVERSE_MAP,
             BORDER_REPLICATE);
}""", "resize.cpp")
    subprocess.run([COMPILER, "-shared", "-fPIC", source, "-o", tmp_path / "resize.so", *OPENCV_FLAGS], check=True)
    spec = write(pipeline("op: resize, dsize: 50x29", "op: bitwise_not",
                          inputs="a: {generate: noise, size: 78x18, type: 8UC1}"))
    run = Run(spec, *NATIVE, counts=ONCE, LD_PRELOAD=tmp_path / "resize.so")
    assert run.stage("bitwise_not", "native")["generated"] and not run.stage("resize", "native")["generated"]
    assert "this OpenCV's arithmetic" in run.stage("resize", "native")["uncovered"]

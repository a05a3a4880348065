"""Every lowering rule against Mat, on the device, as `tapibench verify` holds it.

A stage that claims to be exact is checked bit for bit, and any other within its op's tolerance.
"""
import json
import re
import subprocess

import cv2
import numpy
import pytest
import yaml

from harness import ROOT, Run, linux_only, needs_dnn, pipeline, tapibench
from toolchain import COMPILER, OPENCV, OPENCV_FLAGS

NATIVE = ["--lanes", "mat,native", "--schedule", "safe", "--no-tap"]
ONCE = ["--device", "opencl-cpu", "--processes", "1", "--warmup", "0", "--iterations", "1"]
FAMILIES = yaml.safe_load((ROOT / "src/harness/verify/rules.yaml").read_text())["families"]
WARPS = ("warpAffine", "warpPerspective", "remap")
# These have the hand-written kernels, which are other code on a GPU than on a CPU.
WITH_OWN_KERNELS = ("ranks", "reductions")


def may_be_left(stage):
    """OpenCV 5's cubic and Lanczos warps have other arithmetic."""
    return OPENCV >= (5, 0) and stage["op"] in WARPS and re.search("CUBIC|LANCZOS", str(stage))


def must_be_exact(row, kind):
    if OPENCV >= (4, 11) and row["stage"]["op"] in WARPS:  # Later warps may sample in floats.
        return False
    return "exact" not in row or kind.split("C")[0] in row["exact"]


@pytest.mark.parametrize("family, target", [*((family, None) for family in FAMILIES if family != "blobs"),
                                            pytest.param("blobs", None, marks=needs_dnn),
                                            *((family, "nvidia") for family in (*WITH_OWN_KERNELS, "filters")),
                                            *((family, "mali") for family in ("functions", "filters"))])
def test_a_rule_gives_what_mat_gives(family, target):
    done = tapibench("verify", "--device", "opencl-cpu", "--only", family, "-o", "-",
                     *(["--target", target] if target else []), code=(0, 1), OPENCV_OPENCL_CACHE_ENABLE=0)
    rows = [(row, kind) for row in FAMILIES[family] for kind in row["types"]]
    faults = []
    for rule, (row, kind) in zip(json.loads(done.stdout)["rules"], rows, strict=True):
        if rule["outcome"] == "left_to_opencv" and may_be_left(row["stage"]):
            continue
        if rule["outcome"] != "match":
            faults.append(f"{rule['stage']} on {kind} is {rule['outcome']}: {rule['reason']}")
        elif must_be_exact(row, kind) and not rule["exact"]:
            faults.append(f"{rule['stage']} on {kind} is not exact")
    assert not faults, "\n".join(faults)
    assert done.returncode == 0


def test_every_rule_has_a_row():
    sections = re.split(r"^### ", tapibench("ops", "--markdown").stdout, flags=re.MULTILINE)[1:]
    with_rules = {section.split()[0].replace("\\", "") for section in sections if "generated, for the" in section}
    assert with_rules == {row["stage"]["op"] for rows in FAMILIES.values() for row in rows}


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

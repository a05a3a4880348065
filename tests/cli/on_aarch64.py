"""Each rule and each command once, for an aarch64 build under qemu. scripts/aarch64.sh runs this."""
import json
import os
import subprocess
from pathlib import Path

import pytest
import yaml

from harness import CANNY, ROOT, Run, environment, program, tapibench

SYSROOT = Path(os.environ["SYSROOT"])
FAMILIES = yaml.safe_load((ROOT / "src/harness/verify/rules.yaml").read_text())["families"]
PATIENT = ["--device", "opencl-cpu", "--timeout", 3000]
APP = [program("tapibench-example-app"), 12, 78, 48]
ON_POCL = {"OPENCV_OPENCL_DEVICE": ":CPU:"}


def test_the_unit_tests_pass():
    subprocess.run([program("tapibench-unit-tests"), "--gtest_brief=1"], check=True)


@pytest.mark.parametrize("family", FAMILIES)
def test_every_rule_gives_what_mat_gives(family):
    done = subprocess.run([program("tapibench"), "verify", *map(str, PATIENT), "--only", family, "-o", "-"],
                          env=environment(), stdout=subprocess.PIPE)
    result = json.loads(done.stdout)
    assert result["host"]["architecture"] == "aarch64"
    others = [(rule["outcome"], rule["reason"]) for rule in result["rules"] if rule["outcome"] != "match"]
    # The probe finds no variant for the nearest mode on 16 bits there, so that stage runs on Mat.
    assert others == [("left_to_opencv", "this OpenCV's arithmetic for warpPerspective")] * (family == "geometry")


def test_the_tap_sees_umats_kernels(write):
    spec = write("inputs: {a: {generate: scene, size: 78x48, type: 8UC1}}\nstages: [{op: bitwise_not}, {op: mean}]")
    run = Run(spec)
    assert [stage["ran_on"] for stage in run.umat["stages"]] == ["device", "cpu"]


def test_profile_names_the_lines(tmp_path):
    tapibench("profile", "-o", tmp_path / "profile.json", "--", *APP)
    assert "GaussianBlur" in (tmp_path / "profile.json").read_text()


def test_record_agrees_with_the_program(tmp_path):
    tapibench("record", "-o", tmp_path / "app.yaml", "--", *APP)
    assert [stage["op"] for stage in yaml.safe_load((tmp_path / "app.yaml").read_text())["stages"]][-1] == "Canny"


def test_accelerate_keeps_the_programs_result(tmp_path):
    scene = [program("tapibench-unnoticed-program"), "buffers"]
    done = tapibench("accelerate", "--wait", "--always", "-o", tmp_path / "report.json", "--", *scene, **ON_POCL)
    sites = json.loads((tmp_path / "report.json").read_text())["sites"]
    assert done.stdout == "done\n" and {"bitwise_not", "merge", "split"} <= {
        site["function"] for site in sites if site["status"] == "swapped"}


def test_an_exported_class_gives_what_its_reference_does(write, tmp_path):
    tapibench("export", CANNY, "--set", "size=78x48", "--device", "cpu", "-o", tmp_path / "canny.hpp")
    source = write("""#include "canny.hpp"
int main() {
  cv::Mat frame(48, 78, CV_8UC3), edges, expected;
  cv::randu(frame, 0, 256);
  Canny pipeline;
  pipeline(frame, edges);
  pipeline.reference(frame, expected);
  return cv::countNonZero(expected) > 0 && cv::norm(edges, expected) == 0 ? 0 : 1;
}""", "main.cpp")
    subprocess.run(["aarch64-linux-gnu-g++", f"--sysroot={SYSROOT}", f"-I{SYSROOT}/usr/include/opencv4", "-O2", source,
                    f"-L{SYSROOT}/usr/lib/aarch64-linux-gnu", "-lopencv_core", "-lopencv_imgproc", "-pthread",
                    "-Wl,--allow-shlib-undefined", "-o", tmp_path / "main"], check=True)
    subprocess.run([tmp_path / "main"], env=environment(**ON_POCL), check=True)


def test_jit_compiles_a_function(write):
    script = write("""import cv2, numpy, tapibench

def prepare(frame):
    return cv2.GaussianBlur(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), (5, 5), 0).astype("float32") * 0.5

fast = tapibench.jit(prepare, device="opencl-cpu", always=True)
frame = numpy.random.default_rng(1).integers(0, 256, (48, 78, 3), "uint8")
assert all((fast(frame) == prepare(frame)).all() for _ in range(3))
assert fast.stats.compiled_calls == 3, fast.explain()
""", "script.py")
    subprocess.run([SYSROOT / "usr/bin/python3", script], check=True,
                   env=environment(PYTHONPATH=ROOT / "python", TAPIBENCH_PROGRAM=program("tapibench")))

import json
import re
import subprocess
import sys

import pytest

from harness import BUILD, ROOT, tapibench

PLANTED = BUILD / "tapibench-planted-program"
SOURCE = (ROOT / "tests/programs/planted.cpp").read_text().splitlines()
SCRIPT = """import cv2, numpy, os, signal, sys
for number in range(6):
    image = cv2.UMat(numpy.full((96, 128), number, numpy.uint8))
    median = cv2.medianBlur(image, 7)
    cv2.flip(median, 0).get()
"""


def line_of(comment):
    return next(number for number, line in enumerate(SOURCE, 1) if line.endswith("// " + comment))


class Profile:
    def __init__(self, folder, *program, options=(), **settings):
        self.done = tapibench("profile", "-o", folder / "p.json", *options, "--", *program,
                              OPENCV_OPENCL_DEVICE=":CPU:", **settings)
        self.text = " ".join(self.done.stderr.split())
        self.json = json.loads((folder / "p.json").read_text())

    def site(self, line, function):
        return next(site for site in self.json["sites"] if site["line"] == line and site["function"].endswith(function))

    def codes(self, line):
        return {finding["code"] for finding in self.json["findings"]
                if finding["site"] is not None and self.json["sites"][finding["site"]]["line"] == line}


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    options = ["--trace", folder / "t.json", "--fail-on", "fallback"]
    profile = Profile(folder, PLANTED, "faults", options=options, code=1)
    profile.events = [e for e in json.loads((folder / "t.json").read_text())["traceEvents"] if e["ph"] == "X"]
    return profile


@pytest.mark.parametrize("comment, code", [("fallback", "cpu-fallback"), ("sync", "sync-point"),
                                           ("hazard", "in-place-hazard"), ("churn", "allocation-churn")])
def test_a_planted_fault_is_found_at_its_line(faults, comment, code):
    assert code in faults.codes(line_of(comment))


def test_each_call_has_a_row_and_mat_is_no_fallback(faults):
    assert faults.json["frames"] == 9 and "outside OpenCV" in faults.text and "--fail-on cpu-fallback" in faults.text
    assert len(faults.site(line_of("method"), "CLAHE::apply")["kernels"]) == 2
    assert faults.site(line_of("not an op"), "pyrMeanShiftFiltering")["phase"] == "frame"
    assert faults.site(line_of("on Mat"), "blur")["ran_on"] == "cpu" and not faults.codes(line_of("on Mat"))
    assert faults.site(line_of("upload"), "copyTo")["bytes_to_device"] == 9 * 128 * 96
    assert "UMat 128x96 8UC1" in faults.site(line_of("fallback"), "medianBlur")["arguments"]


def test_spans_on_a_track_nest_and_opencv_has_its_own(faults):
    assert sum(event["cat"] == "opencv" and event["name"] == "medianBlur" for event in faults.events) == 9
    ends = {}
    for event in sorted(faults.events, key=lambda event: (event["ts"], -event["dur"])):
        stack = ends.setdefault((event["pid"], event["tid"]), [])
        while stack and stack[-1] <= event["ts"] + 1e-3:
            stack.pop()
        assert not stack or event["ts"] + event["dur"] <= stack[-1] + 1e-3, event
        stack.append(event["ts"] + event["dur"])


def test_exceptions_threads_and_children_are_undisturbed(tmp_path):
    profile = Profile(tmp_path, PLANTED, "awkward")
    assert profile.done.stdout == subprocess.run([PLANTED, "awkward"], capture_output=True, text=True).stdout
    assert "child 3" in profile.done.stdout and "caught" in profile.done.stdout
    assert profile.site(line_of("throws"), "cvtColor")["calls"] == profile.site(line_of("child"), "flip")["calls"] == 1
    assert profile.site(line_of("threads"), "transpose")["calls"] == 18


def test_a_crash_leaves_the_report_so_far(tmp_path):
    profile = Profile(tmp_path, PLANTED, "crash", code=139)
    assert profile.site(line_of("before the crash"), "flip")["calls"] == 9 and "signal 11" in profile.text


def test_without_debug_information_it_names_the_caller(tmp_path):
    subprocess.run(["strip", "-g", "-o", tmp_path / "bare", PLANTED], check=True)
    profile = Profile(tmp_path, tmp_path / "bare", "own-loop")
    assert profile.site(None, "Canny")["caller"] == "own_loop" and "with -g" in profile.text


def test_python_gives_script_lines_until_ctrl_c(tmp_path, write):
    script = write(SCRIPT + "os.kill(os.getpid(), signal.SIGINT)\n", "app.py")
    profile = Profile(tmp_path, sys.executable, script, code=130)
    assert profile.json["frames"] == 6 and "cpu-fallback" in profile.codes(4)
    assert profile.site(5, "flip")["file"] == str(script) and profile.site(5, "flip")["ran_on"] == "device"


def test_a_download_is_not_billed_for_the_kernel_before_it(tmp_path, write):
    script = write("import cv2, numpy\nimage = cv2.UMat(numpy.zeros((768, 768), numpy.uint8))\nfor _ in range(3):\n"
                   "    smooth = cv2.bilateralFilter(image, 7, 9, 9)\n    smooth.get()\n", "app.py")
    profile = Profile(tmp_path, sys.executable, script)
    kernel, download = profile.site(4, "bilateralFilter"), profile.site(5, "copyTo")
    assert download["wait_ms"] > download["wall_ms"] / 2 and download["cost_ms"] < kernel["cost_ms"]


def test_a_failed_launch_is_at_its_line(tmp_path, write):
    profile = Profile(tmp_path, sys.executable, write(SCRIPT, "app.py"), fault="fail:arithm_flip:-54")
    assert "kernel-launch-failed" in profile.codes(5) and "CL_INVALID_WORK_GROUP_SIZE" in profile.text


def test_a_cv2_with_opencv_inside_has_its_functions_wrapped(tmp_path, write):
    write("from math import hypot\n", "cv2.py")
    script = write("import cv2\nfor _ in range(4):\n    print(cv2.hypot(3, 4))\n", "app.py")
    profile = Profile(tmp_path, sys.executable, script)
    assert profile.done.stdout == "5.0\n" * 4 and profile.site(3, "hypot")["calls"] == 4
    assert "only the module's functions are seen" in profile.text


@pytest.mark.parametrize("major, minor", [(9, 0), (4, 99)])
def test_another_opencv_gets_a_message(tmp_path, write, major, minor):
    library = write(f"namespace cv {{ int getVersionMajor() {{ return {major}; }}"
                    "int getVersionRevision() { return 0; }"
                    f"int getVersionMinor() {{ return {minor}; }} namespace ocl {{ void finish() {{}} }} }}", "cv.cpp")
    main = write("namespace cv::ocl { void finish(); } int main() { cv::ocl::finish(); return 5; }", "main.cpp")
    subprocess.run(["c++", "-shared", "-fPIC", library, "-o", tmp_path / "libopencv_core.so"], check=True)
    subprocess.run(["c++", "-std=c++17", main, tmp_path / "libopencv_core.so", "-o", tmp_path / "app"], check=True)
    assert f"uses OpenCV {major}.{minor}" in Profile(tmp_path, tmp_path / "app", code=5).text


def test_a_program_without_opencv(tmp_path):
    assert "No call of OpenCV was seen" in Profile(tmp_path, "true").text


def test_the_end_of_a_mapping_is_no_fallback(tmp_path):
    assert Profile(tmp_path, PLANTED, "mapping", options=["--fail-on", "cpu-fallback"]).json["frames"] == 9


def test_bare_opencl_calls_are_no_fallback(tmp_path):
    profile = Profile(tmp_path, BUILD / "tapibench-threaded-program", 9)
    assert "cpu-fallback" not in [finding["code"] for finding in profile.json["findings"]]
    assert {site["ran_on"] for site in profile.json["sites"]} == {"device", "unknown"}
    assert "Only OpenCL calls were seen" in profile.text


def test_each_declared_function_has_a_wrapper_under_opencvs_own_symbol():
    def exported(library, *options):
        listing = subprocess.run(["nm", "-D", "--defined-only", *options, library], capture_output=True, text=True)
        return {line.split(maxsplit=2)[2] for line in listing.stdout.splitlines()}

    cvtap = BUILD / "libtapibench-cvtap.so"
    wrapped = {re.search(r"(\w+)\(", name)[1] for name in exported(cvtap, "-C") if "(" in name}
    entries = (BUILD / "src/watch/cvtap/signatures.inc").read_text()
    declared = set(re.findall(r'WRAP_FUNCTION\(.*", (\w+),', entries))
    assert {"HoughLines", "GaussianBlur", "calcOpticalFlowFarneback"} < declared <= wrapped
    plugins = subprocess.run(["ldd", BUILD / "tapibench-worker", *BUILD.glob("libtapibench-*.so")],
                             capture_output=True, text=True).stdout
    of_opencv = set().union(*map(exported, set(re.findall(r"=> (\S*libopencv_\S+)", plugins))))
    assert {name for name in exported(cvtap) if name.startswith("_Z")} <= of_opencv

import json
import re
import subprocess
import sys
from html.parser import HTMLParser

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
    kernel, download = profile.site(4, "bilateralFilter"), profile.site(5, "download")
    assert download["wait_ms"] > download["wall_ms"] / 2 and download["cost_ms"] < kernel["cost_ms"]


def test_a_failed_launch_is_at_its_line(tmp_path, write):
    profile = Profile(tmp_path, sys.executable, write(SCRIPT, "app.py"), fault="fail:arithm_flip:-54")
    assert "kernel-launch-failed" in profile.codes(5) and "CL_INVALID_WORK_GROUP_SIZE" in profile.text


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


def test_a_small_loop_is_not_taken_for_the_frames(tmp_path, write):
    script = write("import cv2, numpy\nimage = numpy.random.randint(0, 255, (600, 600, 3), 'uint8')\n"
                   "for _ in range(9): cv2.flip(image[:9, :9], 0)\ncv2.pyrMeanShiftFiltering(image, 4, 9)\n", "app.py")
    profile = Profile(tmp_path, sys.executable, script)
    assert profile.json["frames"] is None and "1. app.py:4 pyrMeanShiftFiltering" in profile.text
    assert profile.site(3, "flip")["calls"] == 9
    leading = profile.text[:profile.text.index("2. app.py")]
    assert "record" not in leading and "OpenCL" not in leading


def test_a_line_that_runs_once_in_a_loop_is_set_up(tmp_path, write):
    script = write(SCRIPT + "    if number == 3: cv2.transpose(median)\n", "app.py")
    assert Profile(tmp_path, sys.executable, script).site(6, "transpose")["phase"] == "setup"


def test_threads_that_each_do_one_job_add_up(tmp_path):
    profile = Profile(tmp_path, PLANTED, "jobs")
    assert f"1. planted.cpp:{line_of('job')} medianBlur" in profile.text
    assert profile.site(line_of("job"), "medianBlur")["calls"] == 9


def test_waiting_for_a_key_is_no_cost(tmp_path, write):
    write("from math import hypot\nfrom time import sleep as waitKey\n", "cv2.py")
    script = write("import cv2\nfor _ in range(4):\n    cv2.hypot(3, 4)\n    cv2.waitKey(0.05)\n", "app.py")
    waiting = Profile(tmp_path, sys.executable, script).site(4, "waitKey")
    assert waiting["frame_ms"] >= 50 and waiting["cost_ms"] == 0


def test_building_kernels_leads_where_it_is_most_of_the_run(tmp_path, write):
    script = write("import cv2\ncv2.flip(cv2.UMat(9, 9, 0), 0).get()\n", "app.py")
    profile = Profile(tmp_path, sys.executable, script, OPENCV_OPENCL_CACHE_ENABLE=0, POCL_KERNEL_CACHE=0)
    assert "1. Building kernels" in profile.text and "compile-cost" in profile.codes(2)


@pytest.mark.parametrize("copying", [0, 1])
def test_a_mapping_that_copies_nothing_moves_no_bytes(tmp_path, write, copying):
    script = write("import cv2, numpy\ncanvas = cv2.UMat(numpy.zeros((100, 100), 'uint8'))\n"
                   "for _ in range(9):\n    cv2.rectangle(cv2.flip(canvas, 0), (5, 5), (25, 25), 9)\n", "app.py")
    profile = Profile(tmp_path, sys.executable, script, OPENCV_OPENCL_BUFFER_FORCE_COPYING=copying)
    assert profile.site(4, "rectangle")["steady"]["moved_bytes"] == 20000 * copying
    assert ("each call moves 20.0 kB" if copying else "maps 10.0 kB to the host, which copies nothing") in profile.text


def test_the_bindings_own_copies_are_not_the_users_calls(tmp_path, write):
    script = write("import cv2\nfor _ in range(2): cv2.getRotationMatrix2D((9, 9), 0, 2)\n"
                   "cv2.UMat(cv2.getGaussianKernel(5, 1)).get()\n", "app.py")
    functions = {site["function"] for site in Profile(tmp_path, sys.executable, script).json["sites"]}
    assert {"upload", "download"} <= functions and not any("copyTo" in function for function in functions)


def test_a_live_view_is_named_as_the_cause_of_a_fallback(tmp_path):
    assert "A Mat from getMat still views its input" in Profile(tmp_path, PLANTED, "live-view").text
    assert "still views" not in Profile(tmp_path, PLANTED, "faults").text


def test_the_page_has_the_source_as_text_with_its_figures(tmp_path, write):
    markup = "</td></table><script>alert(1)</script> &amp; <!--"
    script = write(SCRIPT.replace("7)", f"7)\t# {markup} rtsp://me:secret@camera") + "API_KEY = 'secret'",
                   "a<b>.py")
    for _ in range(2):  # The second replaces the first.
        tapibench("profile", "-o", tmp_path / "p.html", "--", sys.executable, script, OPENCV_OPENCL_DEVICE=":CPU:")
    tags, texts = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed((tmp_path / "p.html").read_text())
    text = " ".join(texts)
    assert markup in text and "a<b>.py:4 medianBlur" in text and "secret" not in text
    assert text.index("image, 7)") < text.rindex("cpu-fallback") < text.index("cv2.flip(median")
    assert not [tag for tag, attributes in tags if tag in ("script", "link") or "src" in attributes]
    assert {a["href"] for _, a in tags if "href" in a} <= {"#" + a["id"] for _, a in tags if "id" in a}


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


@pytest.mark.parametrize("call, way", [
    ("cv2.dft(cv2.UMat(numpy.ones((127, 127), 'float32')), flags=cv2.DFT_COMPLEX_OUTPUT)", "an input of 128x128"),
    ("cv2.BFMatcher().knnMatch(rows, rows, 10)", "k: 2")])
def test_a_trial_names_the_cause_of_a_fallback(tmp_path, write, call, way):
    script = write(f"import cv2, numpy\nrows = cv2.UMat(numpy.eye(64, dtype='float32'))\nfor _ in range(3): {call}\n",
                   "app.py")
    assert f"runs on the device with {way}." in Profile(tmp_path, sys.executable, script).text


def test_an_object_that_was_first_given_a_mat_is_named_as_the_cause(tmp_path, write):
    script = write("import cv2, numpy\nimage = numpy.zeros((96, 128), 'uint8')\n"
                   "model = cv2.createBackgroundSubtractorMOG2()\nmodel.apply(image)\n"
                   "for _ in range(9): model.apply(cv2.UMat(image))\n", "app.py")
    profile = Profile(tmp_path, sys.executable, script)
    assert "cpu-fallback" in profile.codes(5) and "once it is given a Mat, as at app.py:4" in profile.text


def test_a_first_call_that_compiles_does_not_hide_the_loop(tmp_path, write):
    script = write("import cv2\nimage = cv2.UMat(96, 128, 0)\ncv2.flip(image, 0).get()\n"
                   "for _ in range(900): cv2.medianBlur(image.get(), 31)\n", "app.py")
    profile = Profile(tmp_path, sys.executable, script, OPENCV_OPENCL_CACHE_DIR=tmp_path, POCL_KERNEL_CACHE=0)
    assert profile.json["frames"] == 900


def test_repeats_fold_into_one_row(faults):
    titles = [line.split("  ")[1] for line in faults.done.stderr.splitlines() if line.startswith("  planted.cpp")]
    assert len(titles) == len(set(titles)) > 8 and "Algorithm::~Algorithm" not in faults.text


def test_work_that_only_some_frames_do_counts_in_full(tmp_path, write):
    script = write("import cv2, numpy\nimage = numpy.random.randint(0, 255, (300, 300, 3), 'uint8')\n"
                   "for number in range(30):\n    cv2.flip(image, 0)\n"
                   "    cv2.pyrMeanShiftFiltering(image if number % 5 == 4 else image[:4, :4], 4, 9)\n", "app.py")
    profile = Profile(tmp_path, sys.executable, script)
    assert "1. app.py:5 pyrMeanShiftFiltering" in profile.text
    assert profile.site(5, "pyrMeanShiftFiltering")["cost_ms"] <= profile.json["frame_ms"]

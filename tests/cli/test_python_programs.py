"""`profile`, `record` and `accelerate` on Python programs, with whichever cv2 runs the tests."""
import subprocess
import sys

import cv2
import numpy as np
import pytest

from harness import environment
from random_programs import accelerated
from test_profile import Profile
from test_record import Recording

HEAD = """import cv2, numpy as np
def picture(seed):
    return np.random.RandomState(seed).randint(0, 256, (48, 64, 3), np.uint8)
{before}
for number in range({frames}):
    frame = picture(number)
"""
FIRST_LINE = 7
needs_opencl = pytest.mark.skipif(not cv2.ocl.haveOpenCL(), reason="this cv2 was built without OpenCL")


@pytest.fixture
def program(write):
    def program_of(*lines, before="", frames=5):
        return sys.executable, write(HEAD.format(before=before, frames=frames) + "".join(
            f"    {line}\n" for line in lines), "app.py")
    return program_of


def plain_output(command):
    return subprocess.check_output(command, env=environment(OPENCV_OPENCL_DEVICE=":CPU:"), text=True)


def test_methods_umats_and_numpy_have_rows(tmp_path, program):
    profile = Profile(tmp_path, *program(
        "even = clahe.apply(cv2.UMat(frame[:, :, 0]))", "tensor = even.get().astype(np.float32) / 255",
        "frame[tensor > 0.5] = 0", "np.pad(tensor, 2).mean()", "frame[3, 4] = frame[:9, 1, 0].sum()",
        before="clahe = cv2.createCLAHE()"))
    rows = {(site["line"] - FIRST_LINE, site["function"]): site["arguments"] for site in profile.json["sites"]
            if site["phase"] == "frame"}
    assert set(rows) == {(0, "upload"), (0, "CLAHE::apply"), (1, "download"), (1, "numpy.astype"), (2, "numpy.greater"),
                         (1, "numpy." + np.divide.__name__), (2, "numpy.setitem"), (3, "numpy.pad"),
                         (3, "numpy.mean")}
    assert rows[0, "CLAHE::apply"][0] == "UMat 64x48 8UC1" and rows[3, "numpy.mean"][0] == "Mat 68x52 32FC1"


UNNOTICED = """import inspect, pickle, signal, sys, traceback, numpy as np
known = {np.array: 1, np.add: 2, np.ndarray.astype: 3}
import cv2
from cv2 import flip
class Holder:
    turn = cv2.flip
image = np.eye(32, dtype=np.uint8)
print(known[np.array], known[np.add], known[np.ndarray.astype], Holder().turn(image, 0).sum(), flip is cv2.flip)
print(type(flip), inspect.isbuiltin(flip), flip.__doc__[:40], pickle.loads(pickle.dumps(np.add)) is np.add)
for bad in (lambda: cv2.blur(image, (0, 0)), lambda: cv2.blur(image), lambda: image + np.eye(9), lambda: cv2.UMat("x")):
    try:
        bad()
    except Exception as error:
        print(type(error), [frame.name for frame in traceback.extract_tb(error.__traceback__)])
before = sys.getrefcount(image)
for _ in range(50):
    cv2.flip(image, 0, dst=image), np.add(image, 1, out=image), image.copy()
print(sys.getrefcount(image) - before)
def ring(*_):
    raise TimeoutError
signal.signal(signal.SIGALRM, ring)
for _ in range(20):
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.002)
        while True:
            cv2.flip(image, 0)
    except TimeoutError:
        pass
print("done")
"""


def test_the_program_does_not_notice(tmp_path, write):
    command = sys.executable, write(UNNOTICED, "app.py")
    expected, profile = plain_output(command), Profile(tmp_path, *command)
    assert profile.done.stdout == expected and profile.json["notes"] == []
    assert accelerated(*command)[0].stdout == expected


DAEMONS = """import atexit, threading, time
atexit.register(time.sleep, 0.2)
import cv2, numpy as np
def work(image):
    while True:
        np.sqrt(image)
for side in (16, 16, 16, 2000):
    threading.Thread(target=work, args=[np.zeros((side, side), np.float32)], daemon=True).start()
time.sleep(0.1)
"""


def test_daemon_threads_end_quietly(tmp_path, write):
    done = Profile(tmp_path, sys.executable, write(DAEMONS, "app.py")).done
    assert done.returncode == 0 and "Error" not in done.stderr and "Fatal" not in done.stderr


def test_a_warning_is_shown_once_while_recording(tmp_path, program):
    made = Recording(tmp_path, *program("cv2.flip(np.float32(frame) / 0, 0)", "frame + 1"))
    assert made.said.count("divide by zero") == 1


@pytest.mark.parametrize("line, ops", [
    ("frame[:, :, ::-1].astype(np.float32) / 255 - np.float32([0.5, 0.4, 0.3])",
     ["mixChannels", "convertTo", "divide", "subtract"]),
    ("np.uint8(np.sqrt(np.float32(frame[::-2, 5:40:3, 1])))",
     ["slice", "extractChannel", "convertTo", "ufunc", "astype"]),
    ("frame[frame[..., 0] > 100.5] = (1, 2, 3)", ["extractChannel", "compare", "bitwise_and", "setTo"]),
    ("frame += frame // 3", ["ufunc", "ufunc"]),
    ("frame[:, :, 2] = ~frame[:, :, 0]", ["extractChannel", "bitwise_not", "insertChannel"]),
    ("frame[4:24, 8:18] = cv2.flip(frame[20:40, :10], 0)", ["roi", "flip", "roi", "copyTo"]),
    ("np.where(frame[:, :, :1] < 9, frame, np.uint8(7))",
     ["extractChannel", "compare", "bitwise_and", "merge", "where"]),
    ("np.vstack([frame, np.clip(table[frame], 9, 99)])", ["LUT", "max", "min", "vconcat"]),
    ("cv2.threshold(frame, int(frame[:, :, 0].max()), 9, 0)", ["extractChannel", "minMaxLoc", "threshold"]),
    ("cv2.threshold(frame, int(np.max(frame[:, :, 0])), 9, 0)", ["extractChannel", "minMaxLoc", "threshold"]),
    ("cv2.add(cv2.flip(frame[:, ::2], 0), 5)", ["slice", "flip", "add"])])
def test_numpy_is_recorded_where_it_has_ops(tmp_path, program, line, ops):
    made = Recording(tmp_path, *program(line, before="table = np.arange(256, dtype=np.uint8)[::-1].copy()"))
    assert made.is_proven and made.ops == ops and "Covers 100%" in made.said, made.said


def test_numpy_without_an_op_is_left_out_and_what_it_reads_is_an_output(tmp_path, program):
    made = Recording(tmp_path, *program("soft = cv2.blur(frame, (3, 3))", "cv2.flip(soft, 0)",
                                        "soft.transpose(2, 0, 1) / 255.0"))
    assert made.ops == ["blur", "flip"] and "soft" in made.spec["outputs"] and "divide is left out" in made.said


@pytest.mark.parametrize("line, operand", [("np.float32(grey) / grey.max()", "divide"),
                                           ("cv2.subtract(grey, cv2.minMaxLoc(grey)[0])", "subtract")])
def test_an_extreme_that_never_varies_is_no_constant(tmp_path, program, line, operand):
    made = Recording(tmp_path, *program("grey = cv2.extractChannel(frame, 1)", line))
    assert made.is_proven and "Val" in str(made.stage(operand)["in"][1]), made.spec


def test_a_change_in_place_that_is_left_out_gives_an_input(tmp_path, program):
    made = Recording(tmp_path, *program("soft = cv2.blur(frame, (3, 3))", "np.putmask(soft, soft > 254, 0)",
                                        "cv2.flip(soft, 1)"))
    assert made.stage("flip")["in"] in made.spec["inputs"]


def test_a_view_of_six_channels_is_an_input(tmp_path, program):
    made = Recording(tmp_path, *program("six = cv2.cornerEigenValsAndVecs(frame[:, :, 0].copy(), 3, 3)",
                                        "cv2.blur(six[:, :, 2], (3, 3))"))
    assert made.is_proven and "blur" in made.ops


@pytest.mark.skipif(sys.version_info < (3, 11), reason="this Python knows no columns")
def test_calls_on_one_line_are_told_apart(tmp_path, program):
    profile = Profile(tmp_path, *program("cv2.flip(frame, 0), cv2.flip(frame, 1), number and cv2.flip(frame, -1)",
                                         frames=9))
    assert profile.json["frames"] == 9


def test_a_view_of_a_umat_is_recorded(tmp_path, program):
    made = Recording(tmp_path, *program("cv2.flip(cv2.UMat(cv2.UMat(frame), (4, 8, 20, 30)), 0).get()"))
    assert made.is_proven and made.ops == ["roi", "flip"] and made.stage("roi")["rect"] == [4, 8, 20, 30]


@pytest.fixture
def swapped_by_package(tmp_path, write):
    """Runs a program as if its cv2 had another OpenCV than tapibench."""
    source = write(f"namespace cv {{ int getVersionMajor() {{ return {cv2.getVersionMajor()}; }} }}", "other.cpp")
    subprocess.run(["c++", "-shared", "-fPIC", source, "-o", tmp_path / "other.so"], check=True)

    def run(command, options=("--wait", "--always"), **settings):
        script = f'LD_PRELOAD="$LD_PRELOAD:{tmp_path}/other.so" exec "$@"'
        done, report = accelerated("sh", "-c", script, "sh", *command, options=list(options), **settings)
        assert done.stdout == plain_output(command)
        return {(site["line"] - FIRST_LINE, site["function"]): site for site in report["sites"]}, report
    return run


DIGEST = "import zlib; digest = lambda *all: print([zlib.crc32(np.asarray(one).tobytes()) for one in all])"


def test_calls_on_arrays_are_swapped_with_any_cv2(program, swapped_by_package):
    sites, _ = swapped_by_package(program(
        "level, mask = cv2.threshold(frame[:, :, 1], 90 + number % 3, 255, cv2.THRESH_BINARY)",
        "part = frame[8:]; same = cv2.bitwise_not(part, part, mask[8:])", "cv2.pyrMeanShiftFiltering(frame, 2, 9)",
        "digest(level, mask, same.base is frame, frame, cv2.countNonZero(mask), cv2.HoughLines(mask, 1, 1, 9) is None)",
        before=DIGEST, frames=12))
    for key in ((0, "threshold"), (1, "bitwise_not"), (3, "countNonZero")):
        assert (sites[key]["status"], sites[key]["swapped_calls"]) == ("swapped", 12), sites[key]
    assert "does not cover" in sites[3, "HoughLines"]["reason"]


@needs_opencl
def test_calls_on_umats_are_swapped_with_any_cv2(program, swapped_by_package):
    sites, report = swapped_by_package(program(
        "part = cv2.UMat(frame[:, :61].copy())", "turned = cv2.flip(part, 0, kept)", "cv2.bitwise_not(kept, kept)",
        "digest(turned.get(), cv2.extractChannel(kept, 1).get(), cv2.flip(cv2.UMat(part, (1, 1, 40, 40)), 0).get())",
        before=DIGEST + "; kept = cv2.UMat(48, 61, cv2.CV_8UC3)", frames=4))
    for key in ((1, "flip"), (2, "bitwise_not"), (3, "extractChannel")):
        assert (sites[key]["status"], sites[key]["swapped_calls"]) == ("swapped", 4), sites[key]
    assert "view" in sites[3, "flip"]["reason"] and sites[1, "flip"]["input"] == "UMat 61x48 8UC3" and report["device"]


@needs_opencl
@pytest.mark.parametrize("fault, status", [("slow:KF:30", "swapped"), ("slow:tb_bitwise_not:30", "slower")])
def test_the_package_keeps_the_faster_way(program, swapped_by_package, fault, status):
    sites, report = swapped_by_package(program("digest(cv2.bitwise_not(cv2.UMat(frame)).get())", before=DIGEST,
                                               frames=30), ["--wait"], fault=fault)
    assert sites[0, "bitwise_not"]["status"] == status
    assert (report["frame_before_ms"] or 0) > 30 if status == "swapped" else report["frame_before_ms"] is None


IN_PLACE_UNDER_ALARMS = """import os, signal, threading
def ring(*_):
    raise RuntimeError
signal.signal(signal.SIGALRM, ring)
def invert(image):
    cv2.bitwise_not(image, image)"""


def test_a_swapped_program_keeps_its_signals_threads_and_children(write, swapped_by_package):
    script = HEAD.format(before=IN_PLACE_UNDER_ALARMS, frames=30) + """    invert(frame)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.002 + number * 1e-4)
        for _ in range(10 ** 5):
            invert(frame)
        print("the exception was lost")
    except RuntimeError:
        pass
print(threading.enumerate() == [threading.main_thread()])
try:
    os.waitpid(-1, os.WNOHANG)
except ChildProcessError:
    print("no child")
"""
    sites, _ = swapped_by_package((sys.executable, write(script, "app.py")))
    assert [site["status"] for site in sites.values()] == ["swapped"]


def test_an_array_before_a_umat_is_left_to_opencv(program, swapped_by_package):
    sites, _ = swapped_by_package(program("digest(cv2.absdiff(frame, cv2.UMat(frame // 2)).get())", before=DIGEST))
    assert sites[0, "absdiff"]["swapped_calls"] == 0 and "another is a UMat" in sites[0, "absdiff"]["reason"]


def test_the_package_puts_back_kernels_that_differ(program, swapped_by_package):
    sites, _ = swapped_by_package(program("digest(cv2.bitwise_not(frame))", before=DIGEST), fault="skip:tb_bitwise_not")
    assert (sites[0, "bitwise_not"]["status"], sites[0, "bitwise_not"]["swapped_calls"]) == ("differs", 1)

import json
import sys

from harness import BUILD, CANNY, SMALL, Run, linux_only, program, tapibench
from toolchain import OPENCV

BLUR = """
import cv2, numpy, os, signal, sys
image = cv2.UMat(numpy.zeros((120, 160), numpy.uint8))
for _ in range(3):
    cv2.GaussianBlur(image, (7, 7), 1.5).get()
print("blurred", sys.argv[1:], flush=True)
"""


def bars(path):
    """Each event of a trace, with the name of its track."""
    events = json.loads(path.read_text())["traceEvents"]
    tracks = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    return [dict(event, track=tracks[event["tid"]]) for event in events if event["ph"] == "X"]


def trace(path, *words, **settings):
    return tapibench("trace", "-o", path, "--", *words, OPENCV_OPENCL_DEVICE=":CPU:", **settings)


def row(done, title):
    return next(line for line in done.stderr.splitlines() if line.strip().startswith(title))[2 + len(title):].split()


def test_a_runs_kernels_lie_within_their_stage(tmp_path):
    Run(CANNY, *SMALL, "--trace", tmp_path / "t.json")
    events = bars(tmp_path / "t.json")
    assert {"stage", "kernel", "write", "read", "map", "wait"} <= {event["cat"] for event in events}
    stage = [event for event in events if event["name"] == "Canny" and event["track"] == "stages: UMat"][-1]
    kernel = [event for event in events if event["name"] == "stage1_with_sobel"][-1]
    assert kernel["track"] == "device: kernels"
    assert stage["ts"] < kernel["ts"] < kernel["ts"] + kernel["dur"] < stage["ts"] + stage["dur"]


@linux_only("it traces a program for Linux")
def test_a_python_program_keeps_its_output_arguments_and_exit_code(tmp_path):
    done = trace(tmp_path / "t.json", sys.executable, "-c", BLUR + "sys.exit(7)", "[a,b]", "-o", code=7)
    assert done.stdout == "blurred ['[a,b]', '-o']\n"
    assert row(done, "row_filter_C1_D0")[0] == "3" and "Failures: none" in done.stderr
    assert sum(event["name"] == "row_filter_C1_D0" for event in bars(tmp_path / "t.json")) == 3


@linux_only("it traces a program for Linux")
def test_a_killed_program_leaves_what_it_did(tmp_path):
    done = trace(tmp_path / "t.json", sys.executable, "-c", BLUR + "os.kill(os.getpid(), signal.SIGKILL)", code=137)
    assert "signal 9" in done.stderr and row(done, "row_filter_C1_D0")[0] == "3" and bars(tmp_path / "t.json")


@linux_only("it traces a program for Linux")
def test_a_users_runtime_is_honoured_and_its_failures_shown(tmp_path):
    done = trace(tmp_path / "t.json", sys.executable, "-c", BLUR, fault="fail:row_filter:-54")
    assert "CL_INVALID_WORK_GROUP_SIZE" in done.stderr and "3 times" in " ".join(done.stderr.split())


@linux_only("it traces a program for Linux")
def test_a_program_that_links_opencl_and_uses_threads(tmp_path):
    done = trace(tmp_path / "t.json", BUILD / "tapibench-threaded-program", 300)
    assert row(done, "count_up")[0] == "1200" and row(done, "allocations")[:3] == ["1200", "1.20", "MB"]
    assert sum(event["cat"] == "release" for event in bars(tmp_path / "t.json")) == 1200
    # Half of its queues are made with properties.
    assert sum(event["track"].startswith("device: kernels") for event in bars(tmp_path / "t.json")) == 1200


@linux_only("it traces a program for Linux")
def test_a_program_without_opencl_and_a_missing_one(tmp_path):
    assert "never used OpenCL" in trace(tmp_path / "t.json", "true").stderr
    assert "cannot start no-such-program" in trace(tmp_path / "u.json", "no-such-program", code=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["t.json"]


@linux_only("it traces a program for Linux")
def test_a_false_clock_gives_no_device_times(tmp_path):
    done = trace(tmp_path / "t.json", sys.executable, "-c", BLUR, fault="badclock")
    assert "Kernel times are unknown" in done.stderr and "0.00 us" not in done.stderr
    assert "device: kernels" not in (tmp_path / "t.json").read_text()


@linux_only("it traces a program for Linux")
def test_memory_lent_by_getumat_is_no_transfer(tmp_path):
    done = trace(tmp_path / "t.json", BUILD / "tapibench-planted-program", "lend", 5)
    assert row(done, "transfers to the host")[0] == row(done, "transfers to the device")[0] == "0"
    assert OPENCV >= (5, 0) or row(done, "shared with a Mat, not copied")[0] == "5"  # 5.0 maps it only at times.


@linux_only("it traces a program for Linux")
def test_a_slow_start_is_seen_in_a_trace_and_in_a_run(tmp_path):
    assert "slow-startup" in trace(tmp_path / "t.json", sys.executable, "-c", BLUR, fault="slow-listing::1100").stderr
    run = Run(CANNY, *SMALL, "--lanes", "umat", fault="slow-listing::1100")
    assert run.findings("slow-startup")[0]["evidence"]["startup_ms"] >= 1100


def test_a_program_in_cpp(tmp_path):
    done = trace(tmp_path / "t.json", program("tapibench-example-app"), 3, 160, 120)
    assert row(done, "RGB2Gray")[0] == "3" and done.stdout
    assert sum(event["name"] == "RGB2Gray" and event["track"] == "device: kernels"
               for event in bars(tmp_path / "t.json")) == 3

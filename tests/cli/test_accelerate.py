"""Unmodified programs under `accelerate`."""
import signal
import subprocess
import sys

import pytest

from harness import environment, program, tapibench
from random_programs import accelerated, faults_of
from toolchain import OPENCV

UNNOTICED = program("tapibench-unnoticed-program")
ITS_KERNEL = "tb_bitwise_not"


@pytest.fixture
def fresh_cache(tmp_path):
    """For a test that leaves a verdict, or needs there to be none. The driver keeps its own cache."""
    return {"XDG_CACHE_HOME": tmp_path / "cache", "POCL_CACHE_DIR": tmp_path.parent / "pocl"}


def sites(report, function="bitwise_not"):
    return [site for site in report["sites"] if site["function"] == function]


def only_site(report, function="bitwise_not"):
    [site] = sites(report, function)
    return site


@pytest.mark.parametrize("seed, calls, side", [(0, 5, "mat"), (1, 3, "umat")])
def test_a_random_program_keeps_its_results(seed, calls, side):
    faults, swapped = faults_of(seed, calls, side)
    # Later warps sample in floats, and so are not swapped on Mat.
    assert faults == [] and swapped >= (2 * calls if OPENCV < (4, 11) else calls)


def test_outputs_keep_or_replace_their_buffers_as_in_opencv():
    done, report = accelerated(UNNOTICED, "buffers")
    assert done.stdout == "done\n"
    assert {(site["status"], site["reason"]) for site in sites(report)} == {
        ("swapped", None), ("uncovered", "a Mat from getMat() of one of its images is alive")}
    assert [only_site(report, name)["swapped_calls"] for name in ("merge", "split")] == [3, 3]


def test_a_check_leaves_a_umat_with_no_copy_on_the_host():
    done, report = accelerated(UNNOTICED, "uploads", OPENCV_OPENCL_BUFFER_FORCE_COPYING=1)
    assert done.stdout == "done\n" and only_site(report)["swapped_calls"] == 3


def own_output(scene):
    return subprocess.run([UNNOTICED, scene], env=environment(OPENCV_OPENCL_DEVICE=":CPU:"), capture_output=True,
                          text=True, check=True).stdout


def test_a_bad_call_throws_what_opencv_does():
    done, _ = accelerated(UNNOTICED, "bad-calls")
    assert done.stdout == own_output("bad-calls") and done.stdout.count("Sizes of input arguments do not match") == 3


def test_an_output_that_becomes_a_view_and_a_number_that_a_float_cannot_hold():
    done, report = accelerated(UNNOTICED, "late-changes")
    assert done.stdout == own_output("late-changes") and done.stdout.endswith(" 127\ndone\n")
    assert [site["swapped_calls"] for site in sites(report, "morphologyEx")] == [7, 0]
    assert only_site(report, "copyMakeBorder")["swapped_calls"] == 8


def test_a_view_of_the_wrong_size_is_refused_in_a_call_that_is_not_checked():
    done, report = accelerated(UNNOTICED, "wrong-view")
    assert done.stdout == "refused 7\ndone\n" and sum(site["swapped_calls"] for site in sites(report, "pyrDown")) == 7


def test_a_driver_that_crashes_when_it_is_loaded_never_reaches_a_program_on_mat():
    done, report = accelerated(UNNOTICED, "inverts", device=None, fault="crash-listing")
    assert done.stdout == "done\n" and "while listing the devices" in only_site(report)["reason"]


@pytest.mark.parametrize("copies", [0, 1], ids=["shared memory", "discrete"])
def test_drawing_on_a_umat_gives_mats_pixels(copies):
    done, report = accelerated(UNNOTICED, "draws", OPENCV_OPENCL_BUFFER_FORCE_COPYING=copies)
    assert done.stdout == "done\n"
    for function in ("line", "circle", "rectangle", "putText"):
        assert [site["swapped_calls"] for site in sites(report, function)] == [0, 400]


def test_two_threads_draw_side_by_side():
    assert accelerated(UNNOTICED, "draws-in-two-threads")[0].stdout == "done\n"


def test_threads_with_queues_of_their_own():
    done, report = accelerated(UNNOTICED, "threads")
    assert done.stdout == "done\n"
    calls = {site["status"]: (site["calls"], site["swapped_calls"]) for site in sites(report)}
    assert calls["uncovered"] == (200, 0) and calls["swapped"][0] == 600 and calls["swapped"][1] > 0


def test_a_forked_child_runs_as_written():
    done, report = accelerated(UNNOTICED, "forks")
    assert done.stdout == "done\n" and only_site(report)["swapped_calls"] == 6


def test_the_drivers_signal_handlers_do_not_stay(fresh_cache):
    done, report = accelerated(UNNOTICED, "is-terminated", code=128 + signal.SIGTERM, POCL_KERNEL_CACHE=0,
                               OPENCV_OPENCL_CACHE_ENABLE=0, **fresh_cache)
    assert done.stdout == "working\n" and only_site(report)["swapped_calls"] == 3


def test_a_program_that_ends_first_waits_for_nothing():
    done, report = accelerated(UNNOTICED, "exits-at-once", options=["--always"])
    site = only_site(report)
    assert done.stdout == "done\n" and (site["status"], site["calls"], site["swapped_calls"]) == ("uncovered", 2, 0)


@pytest.mark.parametrize("fault, status, reason", [
    (f"crash:{ITS_KERNEL}", "failed", "the worker that tried its kernels ended with signal"),
    (f"fail:{ITS_KERNEL}:-5,after::6", "failed", "could not be launched"),
    (f"skip:{ITS_KERNEL}", "differs", "where Mat has")])
def test_a_faulty_driver_costs_only_that_site(fault, status, reason, fresh_cache):
    done, report = accelerated(UNNOTICED, "inverts", fault=fault, **fresh_cache)
    site = only_site(report)
    assert done.stdout == "done\n" and site["status"] == status and reason in site["reason"]
    assert f"{status}: unnoticed.cpp:{site['line']} bitwise_not: " in done.stderr
    again = only_site(accelerated(UNNOTICED, "inverts", **fresh_cache)[1])
    assert again["status"] == ("differs" if status == "differs" else "swapped")


def test_a_site_is_checked_again_after_flat_pictures(fresh_cache):
    done, report = accelerated(UNNOTICED, "starts-flat", fault=f"skip:{ITS_KERNEL},after::8", **fresh_cache)
    assert done.stdout == "done\n" and only_site(report)["status"] == "differs"


def test_kernels_that_are_slower_are_left_and_remembered(fresh_cache):
    first, second = (only_site(accelerated(UNNOTICED, "filters", options=["--wait"], fault="slow:*:40",
                                           **fresh_cache)[1], "medianBlur") for _ in range(2))
    assert (first["status"], second["status"]) == ("slower", "slower")
    assert first["after_ms"] > 40 > first["before_ms"] and 0 < first["swapped_calls"] < 10
    assert (second["swapped_calls"], second["after_ms"]) == (0, first["after_ms"])


def test_kernels_that_are_faster_are_kept_and_whole_frames_timed(tmp_path, fresh_cache):
    script = tmp_path / "loop.py"
    script.write_text("import cv2, numpy\n"
                      "frame = cv2.UMat((numpy.arange(48 * 64) % 251).astype('uint8').reshape(48, 64))\n"
                      "for i in range(40):\n"
                      "    result = cv2.bitwise_not(frame)\n"
                      "print(result.get().sum())\n")
    # OpenCV's own kernel for it is named KF.
    done, report = accelerated(sys.executable, script, options=["--wait"], fault="slow:KF:30", **fresh_cache)
    site = only_site(report)
    assert done.stdout == f"{sum(255 - i % 251 for i in range(48 * 64))}\n"
    assert (site["status"], site["file"], site["line"], site["calls"]) == ("swapped", str(script), 4, 40)
    assert report["frame_before_ms"] > 30 > report["frame_after_ms"] and report["saved_ms"] is not None
    assert done.stderr.strip().startswith("A frame takes ")


def on_a_bus(pageable_ms):
    return {"fault": f"pageable::{pageable_ms}", "OPENCV_OPENCL_BUFFER_FORCE_COPYING": 1}


def test_large_mats_are_pinned_where_that_is_faster_and_from_the_start_in_later_runs(fresh_cache):
    def run(*options, **settings):
        done, report = accelerated(UNNOTICED, "large-mats", options=options, **settings, **fresh_cache)
        return done.stdout.splitlines()[0], report["pinned_mats"]

    assert run("--wait") == ("first 0, small 0", False)
    assert run(**on_a_bus(50))[0] == "first 0, small 0"
    assert run("--wait", **on_a_bus(50)) == ("first 1, small 0", True)
    assert run(**on_a_bus(50)) == ("first 1, small 0", True)


def test_pinned_memory_is_bounded_and_used_again():
    assert accelerated(UNNOTICED, "many-large-mats")[0].stdout == "16 16 done\n"


def test_a_forked_child_has_its_own_copy_of_pinned_mats():
    assert accelerated(UNNOTICED, "forks-with-large-mats", **on_a_bus(0))[0].stdout == "done\n"


def test_the_programs_own_allocator_stays():
    done, report = accelerated(UNNOTICED, "has-own-allocator")
    assert done.stdout == "done\n" and not report["pinned_mats"] and only_site(report)["status"] == "swapped"


def test_swaps_leave_most_of_the_devices_memory_to_the_program():
    done, report = accelerated(UNNOTICED, "outgrows-the-device", POCL_MEMORY_LIMIT=1)
    assert done.stdout == "done\n" and [site["status"] for site in sites(report)] == ["swapped", "swapped", "failed"]
    assert "over a quarter of the device's memory" in sites(report)[2]["reason"]


def test_without_a_device_the_program_simply_runs():
    done, report = accelerated(UNNOTICED, "inverts", device="cpu")
    assert done.stdout == "done\n" and report["device"] is None
    assert (only_site(report)["reason"], only_site(report)["calls"]) == ("OpenCV uses no OpenCL device", 20)


def test_a_program_without_opencv_keeps_its_output_and_exit_code():
    done, report = accelerated("sh", "-c", "echo hello; exit 7", code=7)
    assert (done.stdout, report["exit_code"], report["schema"]) == ("hello\n", 7, "tapibench.accelerate/1")
    assert "No call of OpenCV that could be swapped was seen" in done.stderr


def test_a_file_of_another_kind_is_not_overwritten(tmp_path):
    (tmp_path / "notes.json").write_text("mine")
    done = tapibench("accelerate", "-o", tmp_path / "notes.json", "--", "true", code=2)
    assert "would be overwritten" in done.stderr and (tmp_path / "notes.json").read_text() == "mine"

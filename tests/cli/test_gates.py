"""A lane or a gate that is asked for by name, and cannot be run or judged, is an error."""
import json
import resource
import subprocess
import sys

import pytest

from harness import BRIEF, PIPELINES, ROOT, SMALL, Run, command, environment, linux_only, pipeline, tapibench

MULTIPLY = [PIPELINES / "multiply.yaml", *SMALL]
ON_POCL = {"OPENCV_OPENCL_DEVICE": ":CPU:"}
NO_DRIVER = {"OPENCV_OPENCL_RUNTIME": "disabled"}


@pytest.mark.parametrize("name, options, message", [
    ("run", "--device cpu --lanes mat,fused", "the fused lane cannot run"),
    ("run", "--device cpu --lanes mat,umat", "the umat lane cannot run"),
    ("ab", "--device cpu --lanes mat,native", "the native lane cannot run"),
    ("tune", "--lanes mat,umat,native", "does not measure the native lane"),
    ("run", "--device cpu --fail-on fallback", "--device cpu runs Mat alone"),
    ("run", "--lanes mat --fail-on fallback", "--lanes runs Mat alone"),
    ("run", "--lanes mat --fail-on mismatch", "--lanes runs Mat alone"),
    ("run", "--lanes mat --fail-on mismatch --streams 1", "--lanes runs Mat alone"),
    ("run", "--lanes mat,npp --fail-on mismatch", "does not judge a peer lane"),
    ("run", "--lanes mat --fail-on slower", "--lanes runs Mat alone"),
    ("run", "--lanes umat --fail-on slower", "compares with the mat lane"),
    ("run", "--processes 1 --fail-on slower", "--processes 2 or more")])
def test_options_that_rule_it_out_are_refused_at_once(name, options, message, tmp_path):
    done = tapibench(name, *MULTIPLY, *options.split(), code=2, cwd=tmp_path)
    assert message in " ".join(done.stderr.split()) and not list(tmp_path.rglob("*.json"))


@pytest.mark.parametrize("name, options", [
    ("run", "--lanes mat,umat"), ("run", "--lanes mat,fused"), ("ab", "--lanes mat,fused"),
    ("run", "--fail-on mismatch"), ("run", "--fail-on mismatch --streams 2")])
def test_without_a_driver_it_is_exit_3(name, options, tmp_path):
    done = tapibench(name, *MULTIPLY, *options.split(), code=3, cwd=tmp_path, **NO_DRIVER)
    assert "needs a device" in " ".join(done.stderr.split())


@pytest.mark.parametrize("options, message", [
    ("--fail-on fallback", "nothing ran on a device"), ("--fail-on slower", "nothing ran on a device"),
    ("--deadline 60000", "UMat was not timed")])
def test_a_gate_on_the_default_lanes_fails_when_the_device_has_gone(options, message):
    run = Run(*MULTIPLY, *options.split(), counts=["--processes", 2, *BRIEF[4:]], code=1, **NO_DRIVER)
    assert message in run.text and run.mat["status"] == "ok"


def test_a_deadline_on_mat_alone_is_judged_on_mat():
    Run(*MULTIPLY, "--deadline", 60000, counts=["--device", "cpu", *BRIEF[2:]])
    assert "Mat's end-to-end p95" in Run(*MULTIPLY, "--deadline", 1e-9, "--lanes", "mat", code=1).text


def test_ab_says_when_the_default_lanes_come_to_mat_alone():
    done = tapibench("ab", *MULTIPLY, "--pairs", 2, "--iterations", 1, "--threshold", "100000%", "--format", "json",
                     **NO_DRIVER)
    assert [line.split(":")[0] for line in json.loads(done.stdout)["warnings"]] == [
        "BASE was measured on Mat alone", "NEW was measured on Mat alone"]


def test_a_kernel_without_a_reference_cannot_be_judged(write):
    write((ROOT / "examples/kernel/sharpen.cl").read_text(), "a.cl")
    spec = write(pipeline("op: kernel, source: a.cl, args: [1]"))
    assert "give it a `same_as`" in " ".join(tapibench("run", spec, "--fail-on", "mismatch", code=2).stderr.split())
    run = Run(spec, "--fail-on", "slower", counts=["--processes", 2, *BRIEF[4:]], code=1)
    assert "no end-to-end interval against Mat" in run.text


def test_export_takes_a_random_schedule_without_a_device():
    def header(schedule):
        return tapibench("export", "motion", *SMALL, "--device", "cpu", "--schedule", schedule).stdout

    headers = [header(schedule) for schedule in ("safe", "random:1", "random:2")]
    assert len({text[text.index("__kernel"):] for text in headers}) == 3
    assert "the random schedule" in headers[1] and header("random:1") == headers[1]


@linux_only("profile needs Linux")
def test_profile_cannot_judge_a_program_whose_calls_it_did_not_see():
    assert "no call of OpenCV to judge" in tapibench("profile", "--fail-on", "fallback", "--", "true", code=1).stderr


@linux_only("profile needs Linux")
def test_profile_cannot_judge_a_program_that_had_no_device():
    script = "import cv2; cv2.UMat(4, 4, 0).get()"
    arguments = ["profile", "--fail-on", "sync-point", "--", sys.executable, "-c", script]
    tapibench(*arguments, **ON_POCL)
    assert "the program used none" in " ".join(tapibench(*arguments, code=1, **NO_DRIVER).stderr.split())


@linux_only("profile needs Linux")
def test_profile_cannot_judge_a_log_that_is_cut_short():
    def limit_files_to_one_chunk_of_the_log():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    script = "import cv2, numpy\ncv2.UMat(4, 4, 0)\nfor _ in range(20000): cv2.flip(numpy.zeros((4, 4), 'uint8'), 0)"
    arguments = ["profile", "--fail-on", "fallback", "--", sys.executable, "-c", script]
    tapibench(*arguments, **ON_POCL)
    cut = subprocess.run(command(*arguments), env=environment(**ON_POCL), capture_output=True, text=True,
                         preexec_fn=limit_files_to_one_chunk_of_the_log)
    assert cut.returncode == 1 and "log is cut short" in cut.stderr, cut.stderr

import json
import signal
import subprocess
import time

import pytest

from harness import (BRIEF, CANNY, PIPELINES, SMALL, Run, command, environment, linux_only, pipeline, processes_with,
                     tapibench)

MULTIPLY = PIPELINES / "multiply.yaml"


@pytest.fixture(scope="module", autouse=True)
def compiled_kernels():
    """So that a short timeout is not spent compiling."""
    Run(CANNY, MULTIPLY, *SMALL)


@pytest.mark.parametrize("fault, status", [("crash", "crashed"), ("hang", "timeout")])
def test_a_dead_worker_names_its_stage_and_costs_nothing_else(fault, status, tmp_path):
    run = Run(CANNY, MULTIPLY, *SMALL, "--timeout", "4", fault=f"{fault}:stage1_with_sobel", MARK=tmp_path, code=4)
    assert (run.umat["status"], run.umat["error"]["stage"]) == (status, "Canny")
    assert run.umat["resident"] is None
    assert run.mat["status"] == "ok" and run.mat["resident"]["median_ms"] > 0
    assert run.cases[1]["lanes"]["umat"]["status"] == "ok"
    assert processes_with(tmp_path) == []


def test_a_crash_during_sampling_keeps_the_checks():
    run = Run(CANNY, *SMALL, fault="crash:stage1_with_sobel,after::5", code=4)
    assert (run.umat["status"], run.umat["error"]["stage"]) == ("crashed", "Canny")
    assert set(run.statuses().values()) == {"match"}


@pytest.mark.parametrize("fault, status", [("crash", "crashed"), ("hang", "timeout")])
def test_a_driver_that_dies_while_listing_leaves_mat(fault, status, tmp_path):
    run = Run(CANNY, *SMALL, "--timeout", "2", fault=f"{fault}-listing", MARK=tmp_path, code=4)
    assert (run.mat["status"], run.umat["status"]) == ("ok", status)
    assert "listing" in tapibench("devices", "--timeout", "2", fault=f"{fault}-listing", code=4).stdout
    assert processes_with(tmp_path) == []


def test_a_kernel_that_writes_nothing_is_pinned_on_its_stage():
    run = Run(CANNY, *SMALL, fault="skip:RGB2Gray", code=1)
    assert run.statuses() == {"cvtColor": "mismatch", "GaussianBlur": "match", "Canny": "match"}
    assert run.stage("cvtColor")["check"]["mismatch_fraction"] == 1
    assert [finding["stage"] for finding in run.findings("output-mismatch")] == ["cvtColor"]
    assert "WRONG output from cvtColor" in run.text
    assert all("(wrong)" in line for line in run.lines if line.startswith(("  cvtColor", "  resident", "  end to")))


def test_a_mismatch_can_be_allowed_or_tolerated(write):
    blur = "op: multiply, in: [image, image]"
    for stage, options, status in [(blur, ["--fail-on", "none"], "mismatch"),
                                   (blur + ", allow: [mismatch]", [], "mismatch"),
                                   (blur + ", tolerance: {max_abs_diff: 128}", [], "match")]:
        assert Run(write(pipeline(stage)), *options, fault="skip:KF").statuses() == {"multiply": status}


def test_a_failed_lane_wins_over_a_mismatch():
    run = Run(MULTIPLY, CANNY, *SMALL, fault="skip:KF,crash:stage1", code=4)
    assert run.statuses() == {"multiply": "mismatch"}


def test_what_a_driver_prints_stays_out_of_stdout(tmp_path):
    done = tapibench("run", CANNY, *SMALL, *BRIEF, "-o", tmp_path / "r.json", fault="chatter,fail:stage1:-5")
    assert "hello" not in done.stdout and "OpenCL error" not in done.stdout
    assert json.loads(tapibench("devices", "--json", fault="chatter").stdout)["devices"]


@pytest.mark.parametrize("number", [signal.SIGINT, pytest.param(signal.SIGTERM, marks=linux_only("Wine ends at once"))])
def test_an_interrupted_run_keeps_what_it_measured(number, tmp_path):
    path = tmp_path / "r.json"
    process = subprocess.Popen(command("run", MULTIPLY, CANNY, *SMALL, *BRIEF, "-o", path), text=True,
                               env=environment("hang:stage1", MARK=tmp_path), stderr=subprocess.PIPE)
    assert any("canny" in line for line in process.stderr)
    time.sleep(0.5)
    process.send_signal(number)
    assert process.wait(30) == 130
    result = json.loads(path.read_text())
    assert result["interrupted"] and result["cases"][0]["lanes"]["umat"]["resident"]["median_ms"] > 0
    assert result["cases"][1]["lanes"]["umat"]["resident"] is None
    assert processes_with(tmp_path) == [] and list(tmp_path.iterdir()) == [path]

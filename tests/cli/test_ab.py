"""The paired gate. What it makes of noise is shown by bench/gate_ab.py, so these plant changes far beyond any."""
import json
import shlex
import shutil
import signal
import subprocess
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest

from harness import BUILD, FAULTS, SMALL, Run, command, environment, linux_only, pipeline, processes_with, tapibench

FEW = ["--device", "opencl-cpu", "--pairs", "2", "--iterations", "1"]
NOT = pipeline("op: bitwise_not", top="name: p")


def faulty(side, fault):
    return [f"--{side}-env", f"OPENCV_OPENCL_RUNTIME={FAULTS}", f"--{side}-env", f"TAPIBENCH_FAULT={fault}"]


def ab(*arguments, code=0, counts=FEW, **settings):
    # Two pairs on a busy machine can agree on a slowdown by chance, but not on one this large.
    threshold = [] if "--threshold" in arguments else ["--threshold", "100000%"]
    return json.loads(tapibench("ab", *arguments, *counts, *threshold, "--format", "json", code=code,
                                **settings).stdout)


def times(comparison, lane="umat"):
    return {one["stage"] or one["figure"]: one for one in comparison["cases"][0]["times"] if one["lane"] == lane}


def facts(comparison):
    return {fact["code"]: fact for case in comparison["cases"] for fact in case["facts"]}


def script(write, text):
    path = write("#!/bin/sh\n" + text, "a worker")
    path.chmod(0o755)
    return path


def test_a_slower_kernel_fails_in_every_format_from_one_measurement(write, tmp_path):
    tapibench("ab", write(NOT), *faulty("new", "slow:KF:100"), "--lanes", "umat", "--pairs", "6", "--iterations", "1",
              "-o", "r.json", "-o", "r.xml", "-o", "r.md", cwd=tmp_path, code=1)
    comparison = json.loads((tmp_path / "r.json").read_text())
    stage = times(comparison)["bitwise_not"]
    assert (stage["verdict"], comparison["pairs"]) == ("regression", 6) and stage["base_ms"] < 100 <= stage["new_ms"]
    assert ElementTree.parse(tmp_path / "r.xml").find(".//failure") is not None
    assert "REGRESSION" in (tmp_path / "r.md").read_text()


def test_other_work_is_compared_by_its_totals_and_the_stages_that_it_shares(write):
    base = write(pipeline("op: blur, ksize: 5", "op: bitwise_not", top="name: old"), "old.yaml")
    new = write(pipeline("op: blur, ksize: 3", "op: sum", top="name: new"), "new.yaml")
    comparison = ab(base, new)
    assert list(times(comparison)) == list(times(comparison, "mat")) == ["resident", "end_to_end", "blur"]
    assert comparison["incompatibilities"] == ["old: it no longer has bitwise_not", "old: it now has sum",
                                               "old: blur's ksize was 5x5, and is 3x3"]


def test_folders_are_matched_by_pipeline_even_where_a_parameter_changed(write, tmp_path):
    for folder, name, ksize in [("a", "both", 3), ("b", "both", 5), ("a", "gone", 3), ("b", "added", 3)]:
        write(pipeline("op: blur, ksize: $k", top=f"params: {{k: {ksize}}}"), f"{folder}/{name}.yaml")
    comparison = ab(tmp_path / "a", tmp_path / "b", counts=["--device", "cpu", *FEW[2:]], code=1)
    assert [(case["id"], [fact["code"] for fact in case["facts"]], len(case["times"])) for case in comparison["cases"]
            ] == [("both[k=3]", [], 3), ("gone[k=3]", ["case-gone"], 0), ("added[k=3]", ["case-new"], 0)]


@pytest.mark.parametrize("fault, code", [("fail:KF:-5", "new-fallback"), ("skip:KF", "new-mismatch"),
                                         ("fail:KF:-5,after::25", "new-fallback")])
def test_new_facts_fail_even_if_they_show_only_in_the_pairs(fault, code, write):
    counts = ["--lanes", "umat", "--pairs", "2", "--iterations", "10"]
    assert facts(ab(write(NOT), *faulty("new", fault), counts=counts, code=1))[code]["stage"] == "bitwise_not"


def test_a_new_hidden_transfer_fails(write):
    isolated = write(pipeline("op: GaussianBlur, ksize: 7, sigmaX: 1.5, borderType: REFLECT_101|ISOLATED"), "a.yaml")
    plain = write(pipeline("op: GaussianBlur, ksize: 7, sigmaX: 1.5"), "b.yaml")
    assert list(facts(ab(isolated, plain, "--lanes", "umat", code=1))) == ["new-hidden-transfer"]


@pytest.mark.parametrize("side, other, fault, ending", [
    ("new", "base", "crash:KF", "crashed at bitwise_not"), ("base", "new", "crash:KF", "crashed at bitwise_not"),
    ("new", "base", "hang:KF,after::25", "timeout")])
def test_a_side_that_fails_is_named_and_the_others_figures_are_kept(side, other, fault, ending, write):
    Run(write(NOT))  # So that no compiler is timed out.
    comparison = ab(write(NOT), *faulty(side, fault), "--timeout", "3", counts=[*FEW[:4], "--iterations", "10"], code=4)
    (fact,) = facts(comparison).values()
    assert f"in {side.upper()}" in fact["message"] and ending in fact["message"]
    resident = times(comparison)["resident"]
    assert resident[f"{other}_ms"] > 0 and resident[f"{side}_ms"] is None and resident["ratio"] is None
    assert times(comparison, "mat")["resident"]["ratio"] > 0


@linux_only("its worker is a shell script")
def test_a_worker_that_crashes_at_once_is_a_side_that_failed(write):
    comparison = ab(write(NOT), "--new-worker", script(write, "kill -SEGV $$"), code=4)
    assert times(comparison)["resident"]["base_ms"] > 0 and comparison["sides"]["new"]["opencv"] is None


TO_REPORT = ">/dev/fd/$(echo $TAPIBENCH_WORKER_FILES | cut -d, -f2)"


@linux_only("its worker is a shell script")
@pytest.mark.parametrize("text, message", [
    (f"""echo '{{"done": true}}' {TO_REPORT}""", "of another release"),
    (f"""echo '{{"version": 99, "lanes": "all new"}}' {TO_REPORT}""", "of another release"),
    ("echo cannot open libopencv_core.so.9; exit 127", "libopencv_core.so.9")])
def test_a_worker_that_cannot_talk_is_refused(text, message, write):
    error = tapibench("ab", write(NOT), "--base-worker", script(write, text), code=2).stderr
    assert "BASE: " in error and "a worker: " in error and message in error


@linux_only("its worker is a shell script")
def test_a_worker_refuses_the_job_of_another_release(write):
    job = write('{"task": "survey"}', "job.json")
    from_stdin = "TAPIBENCH_WORKER_FILES=0,${TAPIBENCH_WORKER_FILES#*,}"
    worker = script(write, f'{from_stdin} exec "{BUILD}/tapibench-worker" <"{job}"')
    assert "they cannot talk" in facts(ab(write(NOT), "--new-worker", worker, code=4))["lane-failed"]["message"]


@linux_only("it tries Linux's libraries")
def test_what_each_side_loaded_is_told_and_a_setting_without_effect_is_warned_of(write, tmp_path):
    idle = ab(write(NOT), "--lanes", "umat", "--new-env", f"LD_LIBRARY_PATH={tmp_path}",
              "--base-env", "OCL_ICD_VENDORS=/etc/OpenCL/vendors/")
    assert [warning.split()[0] for warning in idle["warnings"]] == ["LD_LIBRARY_PATH", "OCL_ICD_VENDORS"]
    assert "pocl" in idle["sides"]["new"]["driver_library"]
    library = Path(idle["sides"]["base"]["opencv_library"])
    for link in library.parent.glob("libopencv_core.so.*"):
        shutil.copy(link, tmp_path)
    other = ab(write(NOT), "--lanes", "umat", "--new-env", f"LD_LIBRARY_PATH={tmp_path}")
    assert other["warnings"] == [] and Path(other["sides"]["new"]["opencv_library"]).parent == tmp_path
    assert f"only BASE loaded {library}" in other["environment"]


@pytest.mark.parametrize("setting", ["OPENCV_OPENCL_RUNTIME=disabled",
                                     pytest.param("OCL_ICD_VENDORS={}", marks=linux_only("its loader's variable"))])
def test_a_device_that_one_side_lacks_is_exit_3(setting, write, tmp_path):
    done = tapibench("ab", write(NOT), *FEW, "--new-env", setting.format(tmp_path), code=3)
    assert "NEW: " in done.stderr


def test_generated_kernels_have_one_schedule_on_both_sides():
    comparison = ab("multiply", *SMALL, "--lanes", "fused", "--quick")
    assert times(comparison, "fused")["resident"]["ratio"] > 0


def test_the_command_that_compare_prints_runs(write, tmp_path):
    for name, settings in ("it's old.json", {}), ("new.json", {"OPENCV_OPENCL_BUFFERPOOL_LIMIT": "1MB"}):
        write(Run("multiply", *SMALL, **settings).json, name)
    words = shlex.split(tapibench("compare", "it's old.json", "new.json", cwd=tmp_path).stdout.splitlines()[-1])
    comparison = ab(*words[2:], counts=FEW[2:], cwd=tmp_path)
    assert words[:2] == ["tapibench", "ab"] and comparison["cases"][0]["id"] == "multiply[size=160x120]"
    assert comparison["environment"] == ["OPENCV_OPENCL_BUFFERPOOL_LIMIT was unset, and is 1MB"]


@linux_only("Wine suspends a process without the kernel")
def test_one_side_is_suspended_while_the_other_runs_and_an_interrupt_leaves_none(write, tmp_path):
    def states():
        return sorted(Path(f"/proc/{pid}/stat").read_text().rsplit(") ")[1][0] for pid in processes_with(marker)
                      if pid != driver.pid)

    marker = f"MARK={tmp_path}"
    driver = subprocess.Popen(command("ab", write(NOT), "--lanes", "umat", "--iterations", 100000, "--format", "json"),
                              env=environment("slow:KF:20", MARK=tmp_path), stdout=subprocess.PIPE)
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        try:
            if states() in (["R", "T"], ["S", "T"]):
                break
        except OSError:
            continue
    driver.send_signal(signal.SIGINT)
    comparison = json.loads(driver.communicate()[0])
    assert time.monotonic() < deadline and driver.returncode == 130 and processes_with(marker) == []
    assert comparison["interrupted"] and comparison["verdict"] == "inconclusive"


@pytest.mark.parametrize("arguments, message", [
    (["--pairs", "1"], "from 2 to"), (["--new-env", "X"], "KEY=VALUE"), (["--new-worker", "nowhere"], "nowhere"),
    (["-o", "pipeline.yaml"], "would be overwritten"), (["-o", "/proc/no/r.json"], "/proc/no")])
def test_bad_usage_is_refused_before_measuring(arguments, message, write, tmp_path):
    error = tapibench("ab", write(NOT), *arguments, cwd=tmp_path, code=2).stderr
    assert message in error and "Measuring" not in error

"""A run loses nothing, and leaves no process behind, when the machine turns against it."""
import json
import os
import resource
import shutil
import signal
import subprocess
import time

import pytest

from harness import BRIEF, BUILD, CANNY, PIPELINES, SMALL, command, environment, processes_with, tapibench, wait_for

MULTIPLY = PIPELINES / "multiply.yaml"


def start(*arguments, fault=None, mark, **options):
    return subprocess.Popen(command("run", *arguments, *SMALL, *BRIEF), env=environment(fault, MARK=mark, TMPDIR=mark),
                            text=True, **{"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, **options})


def measured(path):
    return [case["pipeline"] for case in json.loads(path.read_text())["cases"] if case["lanes"]["umat"]["resident"]]


def test_a_full_disk_sends_the_result_elsewhere(tmp_path):
    done = tapibench("run", MULTIPLY, *SMALL, *BRIEF, "-o", "/dev/full", TMPDIR=tmp_path, code=2)
    kept, = tmp_path.iterdir()
    assert "No space" in done.stderr and str(kept) in done.stderr and measured(kept) == ["multiply"]


def test_a_write_that_fails_leaves_the_old_file_whole(tmp_path):
    path = tmp_path / "r.csv"
    path.write_text("old")
    done = subprocess.run(command("report", PIPELINES.parent / "results", "--format", "csv", "-o", path),
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)), capture_output=True)
    assert (done.returncode, path.read_text(), list(tmp_path.iterdir())) == (2, "old", [path])


def test_a_folder_that_cannot_be_written_is_refused_first():
    done = tapibench("run", MULTIPLY, *SMALL, cwd="/proc", code=2)
    assert "-o" in done.stderr and "Measuring" not in done.stderr


def test_a_closed_pipe_does_not_stop_the_run(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    assert start(MULTIPLY, "-o", tmp_path / "r.json", mark=tmp_path, stdout=writer, stderr=writer).wait() == 0
    (tmp_path / "r.json").rename(tmp_path / "first")
    assert start(MULTIPLY, "-o", "-", mark=tmp_path, stdout=writer).wait() == 2
    assert [measured(path) for path in tmp_path.iterdir()] == [["multiply"]] * 2


@pytest.mark.parametrize("victim", ["worker", "driver"])
def test_a_killed_process(victim, tmp_path):
    path = tmp_path / "r.json"
    process = start(MULTIPLY, CANNY, "-o", path, fault="hang:RGB2Gray", mark=tmp_path)
    assert any("canny" in line for line in process.stderr)
    wait_for(lambda: len(processes_with(tmp_path)) > 1)
    time.sleep(1)
    for pid in processes_with(tmp_path):
        if (pid == process.pid) == (victim == "driver"):
            os.kill(pid, signal.SIGKILL)
    assert process.wait() == (4 if victim == "worker" else -signal.SIGKILL)
    wait_for(lambda: not processes_with(tmp_path))
    kept, = tmp_path.iterdir()
    assert (kept.name, measured(kept)) == ("r.json" if victim == "worker" else "r.json.partial", ["multiply"])
    assert "multiply" in tapibench("report", kept).stdout


def test_a_parent_that_ignores_its_childrens_ends():
    done = subprocess.run(command("trace", "-o", "/dev/null", "--", "sh", "-c", "exit 7"), timeout=60,
                          preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
    assert done.returncode == 7


def test_a_fault_between_workers_keeps_the_case_in_hand(tmp_path):
    for name in ("tapibench", "tapibench-worker", "libtapibench-tap.so"):
        shutil.copy(BUILD / name, tmp_path)
    path = tmp_path / "r.json"
    process = subprocess.Popen([tmp_path / "tapibench", "run", MULTIPLY, *SMALL, *BRIEF[:2], *BRIEF[4:],
                                "--processes", "999", "-o", path], env=environment())
    wait_for((tmp_path / "r.json.partial").exists)
    (tmp_path / "tapibench-worker").unlink()
    assert process.wait() == 2
    assert (measured(path), json.loads(path.read_text())["interrupted"]) == (["multiply"], True)


def test_two_runs_at_once_keep_both_results(tmp_path):
    runs = [start(MULTIPLY, mark=tmp_path, cwd=tmp_path) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    assert [measured(path) for path in (tmp_path / "results").iterdir()] == [["multiply"]] * 2

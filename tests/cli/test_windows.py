"""What must hold on Windows and is easily lost there. What holds on Linux too runs on both."""
import json
import os
import shutil
import signal
import subprocess
import time

import pytest

from harness import (BRIEF, CANNY, PIPELINES, ROOT, SMALL, WINDOWS, Run, command, environment, pipeline, processes_with,
                     program, tapibench, wait_for)

windows_only = pytest.mark.skipif(not WINDOWS, reason="scripts/windows.sh runs it")
ODD = "größe и 画像"


def test_paths_may_hold_spaces_and_any_script(write, tmp_path):
    folder = tmp_path / ODD
    write("%YAML:1.0\n---\nk: !!opencv-matrix {rows: 1, cols: 1, dt: f, data: [1.]}\n", f"{ODD}/in/{ODD}.yml")
    write(pipeline(f"op: kernel, source: in/{ODD}.cl, args: [0], in: a, same_as: {{op: copyTo}}",
                   "op: filter2D, kernel: k",
                   inputs=f"a: {{file: 'in/{ODD}*.png', type: 8UC1}}, k: {{file: in/{ODD}.yml, resident: true}}"),
          f"{ODD}/{ODD}.yaml")
    shutil.copy(ROOT / "data/scene.png", folder / f"in/{ODD}1.png")
    shutil.copy(ROOT / "examples/kernel/sharpen.cl", folder / f"in/{ODD}.cl")
    for place, spec in (tmp_path, ODD), (folder, f"{ODD}.yaml"):
        tapibench("run", spec, *BRIEF, "-o", folder / f"{ODD}.json", "--worker-log", folder / f"{ODD}.log", cwd=place)
    tapibench("export", f"{ODD}.yaml", "--device", "cpu", "--class", "Odd", "-o", f"{ODD}.hpp", cwd=folder)
    tapibench("check", f"{ODD}.yaml", "--save-inputs", ODD, cwd=folder)
    assert json.loads((folder / f"{ODD}.json").read_text())["cases"][0]["pipeline"] == ODD
    assert ODD in tapibench("report", folder).stdout
    assert {path.name for path in folder.iterdir()} == {
        "in", *(ODD + suffix for suffix in ("", ".hpp", ".json", ".log", ".yaml"))}
    assert any((folder / ODD).iterdir())


def test_a_traced_program_gets_its_arguments_and_gives_its_exit_code(tmp_path):
    word = f'{ODD} "b" c'
    done = tapibench("trace", "-o", tmp_path / "t.json", "--", program("tapibench"), "ops", word, code=2)
    assert word in done.stderr and "never used OpenCL" in done.stderr


@windows_only
def test_backslashes_and_drives():
    assert Run("Z:" + str(CANNY).replace("/", "\\"), *SMALL).case["pipeline"] == "canny"


@windows_only
@pytest.mark.parametrize("name", ["accelerate", "profile", "record"])
def test_what_needs_linux_says_so(name, tmp_path):
    assert "needs Linux" in tapibench(name, "--", program("tapibench-example-app"), cwd=tmp_path, code=2).stderr
    assert not any(tmp_path.iterdir())


@windows_only
@pytest.mark.parametrize("victim", ["worker", "driver"])
def test_a_killed_process(victim, tmp_path):
    arguments = [PIPELINES / "multiply.yaml", CANNY, *SMALL, *BRIEF, "-o", tmp_path / "r.json"]
    process = subprocess.Popen(command("run", *arguments), env=environment("hang:RGB2Gray", MARK=tmp_path),
                               stderr=subprocess.PIPE, text=True)
    assert any("canny" in line for line in process.stderr)
    time.sleep(2)
    wait_for(lambda: len(processes_with(tmp_path)) > 1)
    for pid in processes_with(tmp_path):
        if (pid == process.pid) == (victim == "driver"):
            os.kill(pid, signal.SIGKILL)
    assert process.wait(60) == (4 if victim == "worker" else -signal.SIGKILL)
    wait_for(lambda: not processes_with(tmp_path))
    kept, = tmp_path.iterdir()
    assert json.loads(kept.read_text())["cases"][0]["lanes"]["umat"]["resident"]


@windows_only
def test_an_interrupted_ab_leaves_no_side_behind(write, tmp_path):
    arguments = [write(pipeline("op: bitwise_not")), "--lanes", "umat", "--iterations", 100000, "--format", "json"]
    driver = subprocess.Popen(command("ab", *arguments), env=environment("slow:KF:20", MARK=tmp_path),
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    assert any("Measuring" in line for line in driver.stderr)
    wait_for(lambda: len(processes_with(f"MARK={tmp_path}")) == 3)
    driver.send_signal(signal.SIGINT)
    assert json.loads(driver.communicate()[0])["interrupted"] and driver.returncode == 130
    wait_for(lambda: not processes_with(f"MARK={tmp_path}"))


@windows_only
def test_a_result_compares_with_one_from_linux_and_stands_beside_it(write):
    linux = json.loads((ROOT / "tests/fixtures/result-0.1.json").read_text())
    here = Run("sobel_mean_sum")
    linux.update(label=here.result["label"], device=here.result["device"])
    files = write(json.dumps(linux), "linux.json"), write(here.json, "windows.json")
    comparison = json.loads(tapibench("compare", *files, "--format", "json", code=(0, 1)).stdout)
    assert comparison["cases"][0]["times"] and any("Windows" in line for line in comparison["environment"])
    heading = next(line for line in tapibench("report", *files, "--format", "markdown").stdout.splitlines()
                   if line.startswith("|"))
    assert "on Linux" in heading and "on Windows" in heading
    assert here.result["opencv"]["build_type"] == "Release" and here.mat["cpu_ms"] is None
    assert here.result["opencv"]["threads"] == len(os.sched_getaffinity(0))

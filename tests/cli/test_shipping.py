"""The installed tree, the manual page, and the script of board CI."""
import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from harness import BRIEF, BUILD, ROOT, SMALL, environment, tapibench


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    first = tmp_path_factory.mktemp("prefix")
    subprocess.run(["cmake", "--install", BUILD, "--prefix", first], check=True, capture_output=True)
    return first.rename(first.with_name("moved away"))


def test_a_moved_install_finds_its_pipelines_tap_and_plots(prefix, tmp_path):
    subprocess.run([prefix / "bin/tapibench", "run", "canny", *SMALL, *BRIEF, "-o", "r.json"], cwd=tmp_path,
                   env=environment(), check=True)
    stages = json.loads((tmp_path / "r.json").read_text())["cases"][0]["lanes"]["umat"]["stages"]
    assert [stage["ran_on"] for stage in stages] == ["device"] * 3
    subprocess.run([prefix / "bin/tapibench-plot", "r.json", "-o", "r.svg"], cwd=tmp_path, check=True)
    assert (prefix / "share/tapibench/result.schema.json").exists() and (prefix / "share/man/man1/tapibench.1").exists()


def test_a_moved_install_records_a_program(prefix, tmp_path):
    done = subprocess.run([prefix / "bin/tapibench", "record", "--", BUILD / "tapibench-planted-program", "mat"],
                          cwd=tmp_path, env=environment(), check=True, capture_output=True, text=True)
    assert "exactly as in the program" in done.stderr and (tmp_path / "tapibench-planted-program.yaml").exists()


WITH_THE_PACKAGE = """
import cv2, numpy, tapibench
loaded = open("/proc/self/maps").read().count("/libopencv_")
@tapibench.jit(device="opencl-cpu", always=True)
def inverts(image):
    return ~image
print(inverts(numpy.zeros((36, 50, 3), "uint8")).min(), inverts.stats.compiled_calls, "/venv/" in tapibench.__file__)
print(open("/proc/self/maps").read().count("/libopencv_") - loaded)
"""


def test_pip_installs_the_module_and_the_commands(tmp_path):
    def run(*command, code=0, **settings):
        done = subprocess.run(command, cwd=tmp_path, env=environment(**settings), capture_output=True, text=True)
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr

    programs = tmp_path / "venv/bin"
    run(sys.executable, "-m", "venv", "--system-site-packages", "venv")
    run(programs / "pip", "install", "--no-index", ROOT, "--config-settings", f"build-dir={BUILD}",
        PYTHONDONTWRITEBYTECODE=1)
    assert run(programs / "python", "-c", WITH_THE_PACKAGE) == "255 1 True\n0\n"
    run(programs / "tapibench", "run", "canny", *SMALL, "--device", "cpu", "--quick", "-o", "r.json")
    run(programs / "tapibench-plot", "r.json", "-o", "r.svg")
    [program] = tmp_path.glob("venv/lib/*/site-packages/tapibench/prefix/bin/tapibench")
    program.write_bytes(program.read_bytes().replace(b"libopencv_core", b"libopencv_gone"))
    assert "needs libopencv_gone" in run(programs / "tapibench", "devices", code=2)


def test_a_mistyped_bundled_name_is_corrected(tmp_path):
    assert "did you mean 'canny'" in tapibench("check", "cany", cwd=tmp_path, code=2).stderr


def test_the_manual_page_is_current():
    assert tapibench("--man").stdout == (ROOT / "docs/tapibench.1").read_text()


@pytest.mark.parametrize("line, offered", [("tapibench co", "compare"), ("tapibench run --dev", "--device"),
                                           ("tapibench run box_b", "box_blur"), ("tapibench ops Gauss", "GaussianBlur"),
                                           ("tapibench report --format gbench-", "gbench-summary")])
def test_completion(prefix, line, offered):
    script = (f'source "$1/share/bash-completion/completions/tapibench"; PATH=$1/bin:$PATH; COMP_WORDS=({line}); '
              'COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _tapibench; echo "${COMPREPLY[@]}"')
    assert subprocess.check_output(["bash", "-c", script, "bash", prefix], text=True).split() == [offered]


def test_board_ci_gates_on_a_baseline_that_is_only_updated_on_purpose(tmp_path):
    def job(action, fault=None):
        env = environment(fault, TAPIBENCH=BUILD / "tapibench", BASELINES=tmp_path / "kept", BASELINE_RUNS=2,
                          GITHUB_STEP_SUMMARY=tmp_path / "step.md")
        return subprocess.run([ROOT / "scripts/board-ci.sh", action, "mali", "multiply", *SMALL, *BRIEF], env=env,
                              cwd=tmp_path).returncode

    def baseline():
        return [path.read_text() for path in sorted((tmp_path / "kept/mali/baseline").glob("*.json"))]

    out = tmp_path / "board-results"
    assert job("check") == 2 and "no baseline" in (out / "summary.md").read_text()
    assert job("accept") == 0
    accepted = baseline()
    assert len(accepted) == 2
    assert job("check") == 0
    assert job("check", "fail:KF:-5") == 1
    assert "falls back" in (out / "summary.md").read_text() and "falls back" in (tmp_path / "step.md").read_text()
    assert ElementTree.parse(out / "compare.xml").find(".//failure") is not None
    assert job("check", "crash:KF") == job("accept", "crash:KF") == 4
    assert ElementTree.parse(out / "run.xml").find(".//error") is not None
    assert baseline() == accepted and len(list((tmp_path / "kept/mali/history").iterdir())) == 4


def test_board_ci_pairs_the_two_sides_of_a_pull_request(tmp_path):
    faults = ["--new-env", f"OPENCV_OPENCL_RUNTIME={BUILD}/libtapibench-faults.so",
              "--new-env", "TAPIBENCH_FAULT=skip:KF"]
    done = subprocess.run([ROOT / "scripts/board-ci.sh", "ab", "mali", "multiply", *SMALL, "--pairs", "2", *faults],
                          env=environment(TAPIBENCH=BUILD / "tapibench", BASELINES=tmp_path / "kept"), cwd=tmp_path)
    assert done.returncode == 1 and "now differs from Mat" in (tmp_path / "board-results/summary.md").read_text()
    assert ElementTree.parse(tmp_path / "board-results/compare.xml").find(".//failure") is not None


def test_a_library_that_a_plug_in_cannot_use_costs_only_that_plug_in(tmp_path):
    (tmp_path / "include").mkdir()
    (tmp_path / "include/arrayfire.h").write_text("// Of another release.\n")
    done = subprocess.run(["cmake", "-S", ROOT, "-B", tmp_path / "build", "-G", "Ninja", "-DTAPIBENCH_MODULES=OFF",
                           f"-DTAPIBENCH_PEER_arrayfire_h={tmp_path}/include", "-DTAPIBENCH_PEER_afopencl=afopencl"],
                          check=True, capture_output=True, text=True)
    assert "The arrayfire plug-in does not compile" in done.stderr
    assert "error" in (tmp_path / "build/optional/arrayfire.log").read_text()
    targets = (tmp_path / "build/build.ninja").read_text()
    assert "tapibench-worker" in targets and "tapibench-lane-arrayfire" not in targets

"""Runs the real program as a user would."""
import json
import os
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TAPIBENCH_BUILD", ROOT / "build"))
# Then it runs under Wine.
WINDOWS = (BUILD / "tapibench.exe").exists()
LIBRARY = ".dll" if WINDOWS else ".so"
FAULTS = BUILD / f"libtapibench-faults{LIBRARY}"
# Wine's name for the root folder.
DRIVE = "Z:" if WINDOWS else ""
PIPELINES = ROOT / "pipelines"
CANNY = PIPELINES / "canny.yaml"
# PoCL compiles a kernel again for each image size, so the tests keep to one wherever they can.
SMALL = ["--set", "size=160x120"]
BRIEF = ["--device", "opencl-cpu", "--processes", "1", "--warmup", "1", "--iterations", "2"]
# Importing cv2 may add its own libraries, which would hide the system's from the program.
LIBRARY_PATH = os.environ.get("LD_LIBRARY_PATH", "")


def environment(fault=None, **settings):
    env = {key: value for key, value in os.environ.items() if not key.startswith("OPENCV_")}
    env["LD_LIBRARY_PATH"] = LIBRARY_PATH
    env["XDG_CACHE_HOME"] = str(BUILD / "test-cache")  # So that no schedule of the user's own is found.
    if fault is not None:
        env.update(OPENCV_OPENCL_RUNTIME=str(FAULTS), TAPIBENCH_FAULT=fault)
    return {**env, **{key: str(value) for key, value in settings.items()}}


def linux_only(reason):
    return pytest.mark.skipif(WINDOWS, reason=reason)


needs_dnn = linux_only("the Windows build has no dnn module")


def program(name):
    return BUILD / (f"{name}.exe" if WINDOWS else name)


def command(*arguments):
    return ["wine"] * WINDOWS + [str(program("tapibench")), *map(str, arguments)]


def tapibench(*arguments, code=0, cwd=None, **settings):
    done = subprocess.run(command(*arguments), env=environment(**settings), cwd=cwd, capture_output=True,
                          text=True, errors="replace", timeout=600)
    assert done.returncode in (code if isinstance(code, tuple) else (code,)), done.stderr + done.stdout[:2000]
    return done


class Run:
    """`tapibench run`, with few iterations unless `counts` says otherwise."""

    def __init__(self, *arguments, counts=BRIEF, **settings):
        done = tapibench("run", *arguments, *counts, "-o", "-", **settings)
        self.text = " ".join(done.stderr.split())
        self.lines = done.stderr.splitlines()
        self.json = done.stdout
        self.result = json.loads(done.stdout)
        self.cases = self.result["cases"]
        self.case = self.cases[0]
        self.mat = self.case["lanes"].get("mat")
        self.umat = self.case["lanes"].get("umat")

    def stage(self, name, lane="umat"):
        return next(stage for stage in self.case["lanes"][lane]["stages"] if stage["name"] == name)

    def statuses(self, lane="umat"):
        return {stage["name"]: stage["check"]["status"] for stage in self.case["lanes"][lane]["stages"]}

    def findings(self, code):
        return [finding for finding in self.case["findings"] if finding["code"] == code]


def pipeline(*stages, inputs="image: {generate: scene, size: 160x120, type: 8UC1}", top=""):
    return f"{top}\ninputs: {{{inputs}}}\nstages:\n" + "".join(f"  - {{{stage}}}\n" for stage in stages)


def resolved(path, *arguments):
    return json.loads(tapibench("check", path, "--json", *arguments).stdout)["cases"]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def processes_with(marker):
    """The processes that have `marker` in their environment."""
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        try:
            if str(marker).encode() in path.read_bytes():
                found.append(int(path.parent.name))
        except OSError:
            continue
    return found

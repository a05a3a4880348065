"""Puts the checkout's Python package on the path, with the build that is tested."""
import os
import sys

from harness import ROOT, environment, program

SETTINGS = {"PYTHONPATH": str(ROOT / "python"), "TAPIBENCH_PROGRAM": str(program("tapibench")),
            "XDG_CACHE_HOME": environment()["XDG_CACHE_HOME"]}
os.environ.update(SETTINGS)
sys.path.insert(0, SETTINGS["PYTHONPATH"])

import tapibench  # noqa: E402, F401

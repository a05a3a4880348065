#!/usr/bin/env python3
"""`tapibench-plot`, from a checkout or from CMake's installation."""
import importlib.util
import os
import sys
from pathlib import Path

SYSTEM_PYTHON = "/usr/bin/python3"
HERE = Path(__file__).resolve().parent

if __name__ == "__main__":
    # A distribution's matplotlib belongs to its own interpreter, which need not be the first on PATH.
    if not importlib.util.find_spec("matplotlib") and os.path.exists(SYSTEM_PYTHON) and sys.executable != SYSTEM_PYTHON:
        os.execv(SYSTEM_PYTHON, [SYSTEM_PYTHON, *sys.argv])
    sys.dont_write_bytecode = True
    sys.path[:0] = [str(HERE / "python"), str(HERE.parent / "python")]
    from tapibench.plot.__main__ import main
    sys.exit(main())

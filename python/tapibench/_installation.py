"""Where the parts that are written in C++ lie."""
from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
# tapibench has put this copy of the package into a program that it runs.
IS_WATCHING = __package__ == "_tapibench"


class Missing(RuntimeError):
    """A part is not there."""


def program() -> Path:
    """The one that TAPIBENCH_PROGRAM names; else that of the wheel, of CMake's installation or of the checkout."""
    named = os.environ.get("TAPIBENCH_ACCELERATE_PROGRAM" if IS_WATCHING else "TAPIBENCH_PROGRAM")
    places = [Path(named)] if named else [PACKAGE / "prefix/bin/tapibench", PACKAGE / "../../../../bin/tapibench",
                                          PACKAGE / "../../build/tapibench"]
    for place in places:
        if place.is_file():
            return place.resolve()
    raise Missing(f"the tapibench program is not at {places[0]}; install the package with pip, or name a build's "
                  "program in TAPIBENCH_PROGRAM")


def library(name: str) -> Path:
    beside = program().parent / name
    return beside if beside.exists() else program().parent.parent / "lib/tapibench" / name


def environment() -> dict[str, str]:
    """For the program. Importing cv2 puts its own libraries on the path of children, where they hide the system's."""
    settings = {key: value for key, value in os.environ.items() if key != "LD_PRELOAD"}
    own = () if sys.prefix in ("/usr", "/usr/local") else (os.path.join(os.path.realpath(sys.prefix), ""),)
    settings["LD_LIBRARY_PATH"] = ":".join(folder for folder in settings.get("LD_LIBRARY_PATH", "").split(":")
                                           if folder and not os.path.realpath(folder).startswith(own))
    return settings


def require_libraries() -> None:
    """A wheel holds the program, but not the system's libraries that it was built with."""
    listing = subprocess.run([program()], env={**environment(), "LD_TRACE_LOADED_OBJECTS": "1"}, capture_output=True,
                             text=True, errors="replace").stdout
    missing = sorted({line.split()[0] for line in listing.splitlines() if "not found" in line})
    if missing:
        of_opencv = " pip's cv2 cannot stand in for the system's OpenCV." * ("opencv" in "".join(missing))
        raise Missing(f"its program needs {', '.join(missing)}, which this system lacks.{of_opencv} Install the "
                      "packages that docs/install.md lists, or build the wheel on this system")

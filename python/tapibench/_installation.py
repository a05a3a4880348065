"""Where the parts that are written in C++ lie."""
import os
import subprocess
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent


class Missing(RuntimeError):
    """A part is not there."""


def program() -> Path:
    """The one that TAPIBENCH_PROGRAM names; else that of the wheel, of CMake's installation or of the checkout."""
    named = os.environ.get("TAPIBENCH_PROGRAM")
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


def require_libraries() -> None:
    """A wheel holds the program, but not the system's libraries that it was built with."""
    listing = subprocess.run([program()], env={**os.environ, "LD_TRACE_LOADED_OBJECTS": "1"}, capture_output=True,
                             text=True, errors="replace").stdout
    missing = sorted({line.split()[0] for line in listing.splitlines() if "not found" in line})
    if missing:
        of_opencv = " pip's cv2 cannot stand in for the system's OpenCV." * ("opencv" in "".join(missing))
        raise Missing(f"its program needs {', '.join(missing)}, which this system lacks.{of_opencv} Install the "
                      "packages that the README lists, or build the wheel on this system")

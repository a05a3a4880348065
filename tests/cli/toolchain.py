"""The compiler and the OpenCV that the program was built with."""
import pytest

from harness import BUILD, WINDOWS

COMPILER = (BUILD / "compiler.txt").read_text()
OPENCV_FLAGS = (BUILD / "opencv-flags.txt").read_text().split()
OPENCV_FLAGS += ["-Wa,-mbig-obj"] * WINDOWS  # Unoptimised, several exported headers have too many sections for COFF.
OPENCV = tuple(map(int, (BUILD / "opencv-version.txt").read_text().split(".")))

opencv_4_only = pytest.mark.skipif(OPENCV >= (5, 0), reason="OpenCV 5 lacks some of these calls, or refuses others")
opencv_4_6_only = pytest.mark.skipif(OPENCV != (4, 6), reason="it expects the faults or fallbacks of OpenCV 4.6")


def is_all_covered(pipeline_text):
    """OpenCV 5's cubic and Lanczos warps have other arithmetic, and are left to it."""
    return OPENCV < (5, 0) or not any(name in pipeline_text for name in ("CUBIC", "LANCZOS"))

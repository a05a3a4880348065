"""OpenCVs that show a preloaded library less than Debian's does. Each is imitated with the one that is installed."""
import re
import struct
import subprocess
import sys
from pathlib import Path

import pytest

from harness import ROOT
from test_profile import Profile
from test_record import Recording
from toolchain import COMPILER, OPENCV_FLAGS

CALLS = {"randu", "cvtColor", "Mat::clone", "sort", "pyrMeanShiftFiltering", "floodFill", "trace", "sum",
         "determinant", "invert"}
SHT_DYNSYM, STT_FUNC, STV_PROTECTED = 11, 2, 3


def build(folder, *flags):
    subprocess.run([COMPILER, "-g", *flags, ROOT / "tests/programs/core_calls.cpp", "-o", folder / "app",
                    *OPENCV_FLAGS],
                   check=True)
    return folder / "app"


def copy_bound_to_itself(library, folder):
    """A protected function is bound inside its own library, as all are after -Bsymbolic-functions."""
    elf = bytearray(library.read_bytes())
    (headers,), (size, count) = struct.unpack_from("<Q", elf, 0x28), struct.unpack_from("<HH", elf, 0x3A)
    for header in range(headers, headers + size * count, size):
        _, kind, _, _, start, length, _, _, _, step = struct.unpack_from("<IIQQQQIIQQ", elf, header)
        for symbol in range(start, start + length, step) if kind == SHT_DYNSYM else []:
            _, info, _, section = struct.unpack_from("<IBBH", elf, symbol)
            if info & 15 == STT_FUNC and section != 0:
                elf[symbol + 5] = STV_PROTECTED
    (folder / library.name).write_bytes(elf)


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return build(tmp_path_factory.mktemp("plain"), "-Wl,-z,now,-z,relro")


@pytest.fixture(scope="module")
def bound(app, tmp_path_factory):
    """The start of a command that runs a program on libraries which bind their own symbols."""
    folder = tmp_path_factory.mktemp("bound")
    for path in re.findall(r"=> (\S*libopencv_\S+)", subprocess.check_output(["ldd", app], text=True)):
        copy_bound_to_itself(Path(path), folder)
    return "env", f"LD_LIBRARY_PATH={folder}"


def frame_calls(profile):
    return {site["function"]: site["calls"] for site in profile.json["sites"] if site["phase"] == "frame"}


def test_debians_needs_no_note(app, tmp_path):
    profile = Profile(tmp_path, app)
    assert CALLS | {"add"} <= set(frame_calls(profile)) and profile.json["notes"] == []


def test_libraries_that_bind_their_own_symbols(app, bound, tmp_path):
    profile = Profile(tmp_path, *bound, app)
    assert all(frame_calls(profile).get(name) == 6 for name in CALLS | {"MatExpr"}), frame_calls(profile)
    assert "bind their own symbols" in profile.text
    assert profile.done.stdout == subprocess.check_output([app], text=True)


def test_a_recording_there_names_what_it_could_not_see(app, bound, tmp_path):
    made = Recording(tmp_path, *bound, app)
    assert made.is_proven and made.ops[:2] == ["cvtColor", "clone"], made.said
    assert "MatExpr is left out: the calls of this matrix expression could not be seen" in made.said


def test_python_on_such_libraries(bound, tmp_path, write):
    script = write("import cv2, numpy\nfor _ in range(3): cv2.sort(numpy.eye(9), 0)\n", "app.py")
    assert Profile(tmp_path, *bound, sys.executable, script).site(2, "sort")["calls"] == 3


def test_a_build_without_trace_regions(app, tmp_path):
    profile = Profile(tmp_path, build(tmp_path, "-DNO_REGIONS", "-rdynamic", "-fno-plt"))
    assert all(frame_calls(profile).get(name) == 6 for name in CALLS | {"add"}), frame_calls(profile)
    assert "without trace regions" in profile.text
    assert profile.done.stdout == subprocess.check_output([app], text=True)

"""Builds the Python package for pip: CMake's installation goes into the wheel, beside the modules.

It needs no other package, so that a board without a way to PyPI can install from a checkout. The setting `build-dir`
names a folder to build in and keep; by default that is a temporary one.
"""
from __future__ import annotations

import base64
import hashlib
import os
import re
import shutil
import subprocess
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
VERSION = re.findall(r"project\(tapibench VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0]
NAME = f"tapibench-{VERSION}"
# cv2 comes in four packages that exclude each other, and each brings a NumPy that suits it. So neither is required.
METADATA = f"""Metadata-Version: 2.1
Name: tapibench
Version: {VERSION}
Summary: Times OpenCV pipelines on the CPU and the GPU, and runs cv2 and NumPy as fused kernels
License: Apache-2.0
Requires-Python: >=3.8
Provides-Extra: plot
Requires-Dist: matplotlib; extra == "plot"
"""
ENTRY_POINTS = "[console_scripts]\ntapibench = tapibench.__main__:main\ntapibench-plot = tapibench.plot.__main__:main\n"
SOURCES = ["CHANGELOG.md", "CMakeLists.txt", "LICENSE", "README.md", "pyproject.toml", "cmake", "docs", "include",
           "pipelines", "python", "scripts", "src"]
BYTES_FOR_A_COMPILER = 700 << 20


def install(build: Path, prefix: Path) -> None:
    if shutil.which("cmake") is None:
        raise SystemExit("tapibench needs CMake and a C++ compiler to build; docs/install.md lists the packages")
    if not (build / "CMakeCache.txt").exists():
        subprocess.run(["cmake", "-S", ROOT, "-B", build, "-DCMAKE_BUILD_TYPE=Release"], check=True)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    jobs = max(1, min(len(os.sched_getaffinity(0)), memory // BYTES_FOR_A_COMPILER - 1))
    subprocess.run(["cmake", "--build", build, "--parallel", str(jobs), "--target", "tapibench"], check=True)
    subprocess.run(["cmake", "--install", build, "--prefix", prefix, "--strip"], check=True)


def lay_out(prefix: Path, tree: Path, tag: str) -> None:
    """The files of the wheel, but for its RECORD."""
    package, information = tree / "tapibench", tree / f"{NAME}.dist-info"
    shutil.copytree(prefix / "share/tapibench/python/tapibench", package)
    for part in ("bin", "lib", "share/tapibench/pipelines"):
        shutil.copytree(prefix / part, package / "prefix" / part, ignore=shutil.ignore_patterns("tapibench-plot"))
    information.mkdir()
    shutil.copy(ROOT / "LICENSE", information)
    (information / "METADATA").write_text(METADATA)
    (information / "entry_points.txt").write_text(ENTRY_POINTS)
    wheel = f"Wheel-Version: 1.0\nGenerator: tapibench\nRoot-Is-Purelib: false\nTag: {tag}\n"
    (information / "WHEEL").write_text(wheel)


def pack(tree: Path, path: Path) -> None:
    record = f"{NAME}.dist-info/RECORD"
    lines = []
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as wheel:
        for file in sorted(one for one in tree.rglob("*") if one.is_file()):
            name = file.relative_to(tree).as_posix()
            digest = base64.urlsafe_b64encode(hashlib.sha256(file.read_bytes()).digest()).rstrip(b"=").decode()
            lines.append(f"{name},sha256={digest},{file.stat().st_size}\n")
            wheel.write(file, name)
        wheel.writestr(record, "".join(lines) + f"{record},,\n")


def build_wheel(wheel_directory: str, config_settings: dict[str, Any] | None = None,
                metadata_directory: str | None = None) -> str:
    tag = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        install(Path((config_settings or {}).get("build-dir", scratch / "build")), scratch / "prefix")
        lay_out(scratch / "prefix", scratch / "tree", tag)
        pack(scratch / "tree", Path(wheel_directory) / f"{NAME}-{tag}.whl")
    return f"{NAME}-{tag}.whl"


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: dict[str, Any] | None = None) -> str:
    """Without this, pip would build twice."""
    information = Path(metadata_directory) / f"{NAME}.dist-info"
    information.mkdir()
    (information / "METADATA").write_text(METADATA)
    return information.name


def build_sdist(sdist_directory: str, config_settings: dict[str, Any] | None = None) -> str:
    with tempfile.TemporaryDirectory() as folder, tarfile.open(Path(sdist_directory) / f"{NAME}.tar.gz",
                                                               "w:gz") as archive:
        (Path(folder) / "PKG-INFO").write_text(METADATA)
        for path in [Path(folder) / "PKG-INFO", *(ROOT / source for source in SOURCES)]:
            archive.add(path, f"{NAME}/{path.name}", filter=lambda one: None if "__pycache__" in one.name else one)
    return f"{NAME}.tar.gz"

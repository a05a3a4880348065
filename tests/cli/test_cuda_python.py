"""The Python package on a CUDA device. A process loads one driver, so each scene has a process of its own."""
import importlib.util
import subprocess
import sys

import pytest

from cuda_harness import IS_REAL, JETSON, fake_only
from harness import ROOT, environment
from package import SETTINGS


def needs(library):
    return pytest.mark.skipif(not IS_REAL or not importlib.util.find_spec(library),
                              reason=f"it needs {library} on a GPU")


@pytest.mark.parametrize("scene, settings", [
    ("arrays_on_the_host", {}), ("arrays_on_the_host", {"FAKE_CUDA_SHARED": 1, "TAPIBENCH_CUDA_GRAPHS": 1}),
    ("load_takes_and_gives_dlpack", {}), ("jit_takes_and_gives_dlpack", {}),
    ("jit_takes_batches_and_gives_every_array_there", {}),
    pytest.param("nothing_crosses_the_bus", {}, marks=fake_only),
    pytest.param("pytorch_keeps_its_order", {}, marks=needs("torch")),
    pytest.param("pytorch_calls_follow_their_arguments", {}, marks=needs("torch")),
    pytest.param("cupy_keeps_its_order", {}, marks=needs("cupy"))])
def test_python(scene, settings, tmp_path):
    subprocess.run([sys.executable, "-B", ROOT / "tests/programs/on_cuda.py", scene], check=True,
                   env=environment(FAKE_CUDA_LOG=tmp_path / "log", **SETTINGS, **JETSON, **settings))

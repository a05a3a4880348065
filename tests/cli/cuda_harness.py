"""A machine with CUDA and no OpenCL: tests/fake_cuda, or with TAPIBENCH_REAL_CUDA=1 the machine's own GPU."""
import os
import subprocess

import pytest

from harness import BUILD, LIBRARY_PATH, PIPELINES, ROOT, SMALL, tapibench
from toolchain import COMPILER, OPENCV_FLAGS

IS_REAL = "TAPIBENCH_REAL_CUDA" in os.environ
WITH_CUDA = {} if IS_REAL else {"LD_LIBRARY_PATH": f"{BUILD / 'fake-cuda'}:{LIBRARY_PATH}".rstrip(":")}
JETSON = {**WITH_CUDA, "OPENCV_OPENCL_RUNTIME": "disabled"}
ONCE = ["--device", "gpu", "--processes", 1, "--warmup", 1, "--iterations", 3]

fake_only = pytest.mark.skipif(IS_REAL, reason="it needs the stand-in's log or faults")


def build_user_of_classes(folder):
    for spec, *arguments in ((PIPELINES / "canny.yaml", *SMALL), (PIPELINES / "motion.yaml", *SMALL),
                             (PIPELINES / "letterbox.yaml", *SMALL, "--set", "net=64", "--any-size"),
                             (ROOT / "tests/programs/invert.yaml",)):
        tapibench("export", spec, *arguments, "--device", "cpu", "--target", "cuda",
                  "--class", "Cuda" + spec.stem.title(), "-o", folder / f"cuda_{spec.stem}.hpp")
    subprocess.run([COMPILER, "-std=c++11", "-Wall", "-Wextra", "-Werror", f"-I{folder}",
                    ROOT / "tests/programs/on_cuda.cpp", *OPENCV_FLAGS, "-pthread", "-ldl", "-o", folder / "on_cuda"],
                   check=True)
    return folder / "on_cuda"

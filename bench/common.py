"""What the benchmarks share. They use the tapibench on PATH, or else the one in build/."""
import contextlib
import json
import math
import os
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Iterator, Mapping, Optional, Sequence

ROOT = Path(__file__).resolve().parents[1]
PROGRAMS = Path(shutil.which("tapibench") or ROOT / "build" / "tapibench").parent
FIVE = ["canny", "multiply", "multiply_large", "sobel_mean_sum", "box_blur"]
FUSED = ["camera_to_network", "motion", "document", "canny"]
REAL_PROGRAMS = ["letterbox", "bayer", "hsv_tracking", "pyramid_blend", "barcode", "lane_detection"]


def pipeline(name: str) -> Path:
    return ROOT / "pipelines" / f"{name}.yaml"


def compiled_pipelines() -> list[Path]:
    """Those of fused.py, and the six that follow real programs."""
    return [*map(pipeline, FUSED), *sorted((ROOT / "bench/pipelines").glob("*.yaml")), *map(pipeline, REAL_PROGRAMS)]


def output_of(program: str, *arguments: object, env: Optional[Mapping[str, str]] = None) -> str:
    """Exit code 1, a failed gate, is an answer. Any higher one ends the benchmark."""
    done = subprocess.run([str(PROGRAMS / program), *map(str, arguments)], env={**os.environ, **(env or {})},
                          capture_output=True, text=True)
    if done.returncode not in (0, 1):
        raise SystemExit(f"{program} ended with {done.returncode}: {done.stderr}")
    return done.stdout


def run(*arguments: object, env: Optional[Mapping[str, str]] = None) -> Any:
    return json.loads(output_of("tapibench", "run", *arguments, "-o", "-", env=env))


def judged(ratio: Optional[float], target: Optional[float]) -> str:
    if ratio is None:
        return "not measured"
    return f"{ratio:.3g}x" + ("" if target is None else f" ({'met' if ratio >= target else 'MISSED'} {target:.3g}x)")


@contextlib.contextmanager
def first_input(name: str, *options: object) -> Iterator[Path]:
    """A bundled pipeline's frame, as a file."""
    with tempfile.TemporaryDirectory() as folder:
        output_of("tapibench", "check", pipeline(name), *options, "--save-inputs", folder)
        yield min(Path(folder).glob("*.png"))


def process_medians(timing: Any) -> list[float]:
    return [statistics.median(samples) for samples in timing["samples_ms"]]


def ratio(top: Sequence[float], bottom: Sequence[float]) -> tuple[float, float]:
    """The ratio of the geometric means, and twice its standard error as a fraction of it."""
    logs = [[math.log(value) for value in side] for side in (top, bottom)]
    error = math.sqrt(sum(statistics.variance(side) / len(side) for side in logs))
    return math.exp(statistics.mean(logs[0]) - statistics.mean(logs[1])), 2 * error

#!/usr/bin/env python3
"""Time and peak memory at ten times the pixels, stages, cases or results, over those at the usual count.

The target is at most 10x. Counts are fixed, so that the work is in proportion.
"""
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

from common import PROGRAMS, ROOT


def cost(*arguments: object) -> tuple[float, float]:
    """Seconds, and the peak kilobytes of the largest process."""
    start = time.monotonic()
    child = subprocess.Popen([str(PROGRAMS / "tapibench"), *map(str, arguments)], stdout=subprocess.DEVNULL,
                             stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        raise SystemExit(f"tapibench {arguments[0]} failed")
    return time.monotonic() - start, usage.ru_maxrss


def run_cost(folder: Path, pixels: int = 1, stages: int = 1, cases: int = 1) -> tuple[float, float]:
    spec = folder / "p.yaml"
    spec.write_text(f"sweep: {{k: {list(range(cases))}}}\n"
                    f"inputs: {{a: {{generate: scene, size: 640x{pixels * 48}, type: 8UC1, seed: $k}}}}\nstages:\n"
                    + "  - {op: bitwise_not}\n" * stages)
    arguments = ("run", spec, "--processes", 1, "--warmup", 1, "--iterations", 5, "-o", folder / "r.json")
    return min(cost(*arguments), cost(*arguments))  # The first may compile kernels.


def compile_cost(folder: Path, stages: int) -> tuple[float, float]:
    """Of `export` with the safe schedule, on a chain of filters and pointwise ops."""
    ops = ["GaussianBlur, ksize: 5", "add, src2: 3", "dilate", "convertTo, alpha: 0.9", "medianBlur, ksize: 3"]
    spec = folder / "c.yaml"
    spec.write_text("inputs: {a: {generate: scene, size: 640x480, type: 8UC1}}\nstages:\n"
                    + "".join(f"  - {{op: {ops[stage % len(ops)]}}}\n" for stage in range(stages)))
    return cost("export", spec, "--device", "cpu", "-o", folder / "c.hpp")


def report_cost(folder: Path, count: int) -> tuple[float, float]:
    """Of all the formats, over results with as many labels."""
    result = json.loads((ROOT / "results/canny.json").read_text())
    many = folder / f"{count}-results"
    many.mkdir()
    for number in range(count):
        (many / f"{number}.json").write_text(json.dumps({**result, "label": str(number)}))
    costs = [cost("report", many, "--format", kind) for kind in ("table", "csv", "junit", "gbench-summary")]
    return sum(seconds for seconds, _ in costs), max(peak for _, peak in costs)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for what, usual in (("pixels", 100), ("stages", 100), ("cases", 10), ("results", 100)):
            small, large = (report_cost(folder, count) if what == "results" else run_cost(folder, **{what: count})
                            for count in (usual, 10 * usual))
            print(f"10x the {what}: {large[0] / small[0]:.1f}x the time, {large[1] / small[1]:.1f}x the memory")
        times = [compile_cost(folder, stages)[0] for stages in (50, 100, 200)]
        print("Compiling 50, 100 and 200 stages: " + ", ".join(f"{seconds:.2f} s" for seconds in times))


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Unmodified programs with and without `tapibench accelerate`: steady frames, in alternating runs.

It needs the benchmarks' build.
"""
import argparse
import os
import statistics
import subprocess
import sys
import time
from typing import Callable, Optional

from common import PROGRAMS, ROOT, judged, ratio

LOOPS = str(PROGRAMS / "tapibench-loops")
PYTHON_LOOPS = [sys.executable, str(ROOT / "bench/loops.py")]
APP = str(PROGRAMS / "tapibench-example-app")
TARGETS = {"canny": 20, "multiply": 4, "sobel_mean_sum": 50, "box": 8, "canny_on_mat": 1.5, "app": 15}
ACCELERATE = [str(PROGRAMS / "tapibench"), "accelerate", "--"]
# A process's start varies by as long as hundreds of accelerated frames take.
MORE_FRAMES_ACCELERATED = 10


def output_of(command: list[str]) -> str:
    return subprocess.check_output(command, stderr=subprocess.DEVNULL, text=True)


def app_frame_ms(prefix: list[str], frames: int) -> float:
    """The example does not time itself, so this is what a longer run adds for each frame."""
    frames *= MORE_FRAMES_ACCELERATED if prefix else 1
    seconds = []
    for count in (frames // 4, frames):
        start = time.monotonic()
        output_of([*prefix, APP, str(count)])
        seconds.append(time.monotonic() - start)
    return (seconds[1] - seconds[0]) * 1e3 / (frames - frames // 4)


def by_turns(frame_ms: Callable[[list[str]], float], rounds: int) -> tuple[list[float], list[float]]:
    """As written, and accelerated. A first run fills the cache."""
    frame_ms(ACCELERATE)
    times: tuple[list[float], list[float]] = ([], [])
    for turn in range(2 * rounds):
        is_accelerated = turn % 4 in (1, 2)
        times[is_accelerated].append(frame_ms(ACCELERATE if is_accelerated else []))
    return times


def peak_megabytes(seconds: float) -> float:
    """Of the program, which a shell reports on, since tapibench's own is larger."""
    script = f'/usr/bin/time -f %M "$0" short_calls {seconds} 2>&1 >/dev/null'
    return float(output_of([*ACCELERATE, "sh", "-c", script, LOOPS])) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*TARGETS, "python_canny", "python_canny_on_mat", "lines",
                                                     "short_calls"])
    parser.add_argument("--device", default=":GPU:", help="as OPENCV_OPENCL_DEVICE names it; :CPU: is PoCL")
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--app-frames", type=int, default=1600)
    options = parser.parse_args()
    os.environ["OPENCV_OPENCL_DEVICE"] = options.device
    print("| program | as written, ms | accelerated, ms | gain |")
    for name in options.names:
        def frame_ms(prefix: list[str]) -> float:
            if name == "app":
                return app_frame_ms(prefix, options.app_frames)
            loops = PYTHON_LOOPS if name.startswith("python_") else [LOOPS]
            return float(output_of([*prefix, *loops, name, str(options.seconds)]))

        written, accelerated = by_turns(frame_ms, options.rounds)
        before, after = statistics.geometric_mean(written), statistics.geometric_mean(accelerated)
        gain, noise = ratio(written, accelerated)
        target: Optional[float] = TARGETS.get(name) if options.device == ":GPU:" else None
        print(f"| {name} | {before:.3g} | {after:.3g} | {judged(gain, target)} ±{noise:.0%} |", flush=True)
        if name == "short_calls":
            print(f"A call that is not swapped costs {after - before:.2f} us more. The program's peak memory is "
                  f"{peak_megabytes(0.5):.1f} MB after half a second, and {peak_megabytes(5):.1f} MB after five.")


if __name__ == "__main__":
    main()

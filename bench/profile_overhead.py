#!/usr/bin/env python3
"""What `tapibench profile` costs a program: for each call, on a 720p frame loop, and in memory.

It needs the tests' build. The program times itself, with and without the profiler, in alternating runs.
"""
import argparse
import os
import statistics
import subprocess

from common import PROGRAMS, ratio

PROGRAM = str(PROGRAMS / "tapibench-planted-program")
PROFILE = [str(PROGRAMS / "tapibench"), "profile", "--"]


def microseconds(mode: str, count: int, rounds: int) -> tuple[list[float], list[float]]:
    """With the profiler, and without."""
    times: tuple[list[float], list[float]] = ([], [])
    for turn in range(2 * rounds):
        plain = turn % 4 in (1, 2)
        command = ([] if plain else PROFILE) + [PROGRAM, mode, str(count)]
        times[plain].append(float(subprocess.check_output(command, stderr=subprocess.DEVNULL)))
    return times


def peak_megabytes(calls: int) -> float:
    """Of tapibench or the program, whichever is larger."""
    child = subprocess.Popen([*PROFILE, PROGRAM, "many", str(calls)],
                             stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return float(os.wait4(child.pid, 0)[2].ru_maxrss) / 1024


def verdict(is_met: bool) -> str:
    return "met" if is_met else "MISSED"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=6)
    parser.add_argument("--frames", type=int, default=200)
    options = parser.parse_args()
    watched, plain = (statistics.median(side) for side in microseconds("many", 100000, options.rounds))
    print(f"a call: {watched:.2f} us against {plain:.2f}; under 3 us more: {verdict(watched - plain < 3)}")
    for mode in ("720p-mat", "720p-umat"):
        times = microseconds(mode, options.frames, options.rounds)
        value, noise = ratio(*times)
        print(f"{mode}: {value - 1:+.1%} on {statistics.median(times[1]):.0f} us, noise {noise:.1%}; "
              f"under 3%: {verdict(value < 1.03)}")
    few, many = peak_megabytes(100000), peak_megabytes(1000000)
    print(f"peak memory: {many:.0f} MB for a million calls, {many / few:.2f}x that for a tenth: "
          f"{verdict(many < 1.05 * few)}")


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""tapibench's resident medians against Google Benchmark's on plain OpenCV calls, in alternating processes.

The target is 3%, or the reference's own spread between processes (their standard deviation) if that is larger.
The gap's own noise, twice its standard error, must be under that to say anything. With 14 rounds the two can
be equal, since tapibench looks at a figure for less time in each process, so that its processes scatter more.
For a device that is no GPU, set OPENCV_OPENCL_DEVICE for the reference as well. To find the cause of a gap, give
--variant more than once: each takes its turn in every round, against the same reference.
"""
import argparse
import itertools
import json
import shlex
import statistics
import tempfile
from collections import defaultdict

from common import FIVE, output_of, pipeline, process_medians, ratio, run

Medians = dict[tuple[str, str], list[float]]  # Each process's, by pipeline and lane.


def reference_ms(inputs: str, name: str, lane: str) -> float:
    """In a process of its own, since a heap and a driver's threads carry over from one benchmark to the next."""
    report = output_of("tapibench-reference", inputs, "--benchmark_format=json", "--benchmark_min_time=0.1",
                       f"--benchmark_filter=^{name}/{lane}/")
    return float(json.loads(report)["benchmarks"][0]["median_ms"])


def spread_of(medians: list[float]) -> float:
    return statistics.stdev(medians) / statistics.mean(medians)


def print_gaps(ours: Medians, theirs: Medians) -> None:
    print(f"{'pipeline':15} lane  reference ms  tapibench ms      gap    noise  spread  tapibench's")
    for key, medians in ours.items():
        reference = theirs[key]
        share, noise = ratio(medians, reference)
        spread = spread_of(reference)
        print(f"{key[0]:15} {key[1]:5} {statistics.geometric_mean(reference):12.4f} "
              f"{statistics.geometric_mean(medians):13.4f} {share - 1:+8.1%} {noise:8.1%} {spread:7.1%} "
              f"{spread_of(medians):12.1%}  " + ("met" if abs(share - 1) <= max(0.03, spread) else "MISSED"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--rounds", type=int, default=28)
    parser.add_argument("--variant", action="append", metavar="ARGS",
                        help="more arguments of `tapibench run`, such as --variant='--iterations 200'")
    parser.add_argument("names", nargs="*", default=FIVE)
    options = parser.parse_args()
    if options.rounds < 2:
        parser.error("a spread needs at least 2 rounds")
    lanes = ["mat"] if options.device == "cpu" else ["mat", "umat"]
    specs = [pipeline(name) for name in options.names]
    ours: dict[str, Medians] = {variant: defaultdict(list) for variant in options.variant or [""]}
    theirs: Medians = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        output_of("tapibench", "check", *specs, "--save-inputs", folder)
        for _ in range(options.rounds):
            for name, lane in itertools.product(options.names, lanes):
                theirs[name, lane].append(reference_ms(folder, name, lane))
            for variant, medians in ours.items():
                processes = [] if "--processes" in variant else ["--processes", "1"]
                result = run(*specs, "--device", options.device, *processes, *shlex.split(variant))
                for case, lane in itertools.product(result["cases"], lanes):
                    if lane in case["lanes"]:
                        medians[case["pipeline"], lane] += process_medians(case["lanes"][lane]["resident"])
    device = result["device"]["name"] if result["device"] else "Mat alone"
    for variant, medians in ours.items():
        print(f"{device}, {options.rounds} rounds {variant}".rstrip())
        print_gaps(medians, theirs)


if __name__ == "__main__":
    main()

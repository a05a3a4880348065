#!/usr/bin/env python3
"""How often `compare` is right, over every ordered pair in a pool of default runs of the canny pipeline.

In some runs one stage is 50% slower. The targets are under 1% false failures, and to catch those on a quiet machine.
It also counts how often a run's 95% intervals hold the median of all the unchanged runs.
"""
import argparse
import itertools
import json
import statistics
from pathlib import Path
from typing import Any

from common import output_of, pipeline, run
from gate_trials import FAULTS, injection, neighbour, score, share


def compare(base: Path, new: Path) -> Any:
    return json.loads(output_of("tapibench", "compare", base, new, "--format", "json"))


def coverage(runs: list[Any]) -> list[bool]:
    figures = [[timing for lane in result["cases"][0]["lanes"].values()
                for timing in [lane["resident"], lane["end_to_end"]] + [stage["time"] for stage in lane["stages"]]]
               for result in runs]
    held = []
    for same in zip(*figures):
        centre = statistics.median(timing["median_ms"] for timing in same)
        held += [timing["low_ms"] <= centre <= timing["high_ms"] for timing in same]
    return held


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pool", type=Path, help="a new folder for the runs")
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--size", default="2560x1440")
    parser.add_argument("--unchanged", type=int, default=12, help="a slowed run follows every third")
    parser.add_argument("--busy", action="store_true", help="keep a spinning process beside the runs")
    parser.add_argument("--base", type=Path, help="take the baselines from this earlier pool, such as a quiet one")
    options = parser.parse_args()
    options.pool.mkdir(parents=True)
    arguments = [pipeline("canny"), "--device", options.device, "--set", f"size={options.size}"]
    run(*arguments, "--processes", 1, "--iterations", 1)  # Fills the kernel cache.
    runs, stage = [], ""
    with neighbour(options.busy):
        for number in range(1, options.unchanged + 1):
            runs.append(run(*arguments))
            (options.pool / f"unchanged-{number:02}.json").write_text(json.dumps(runs[-1]))
            if number % 3 == 0:
                stage, fault = injection(runs, 0.5)
                slowed = run(*arguments, env={"OPENCV_OPENCL_RUNTIME": FAULTS, "TAPIBENCH_FAULT": fault})
                (options.pool / f"slowed-{number:02}.json").write_text(json.dumps(slowed))
    bases = sorted((options.base or options.pool).glob("unchanged-*"))
    score([compare(*pair) for pair in itertools.product(bases, options.pool.glob("unchanged-*")) if len(set(pair)) > 1],
          [compare(*pair) for pair in itertools.product(bases, options.pool.glob("slowed-*"))], stage)
    print("intervals hold:", share(coverage(runs)))


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""How often `ab` is right about the canny pipeline, unchanged and with one stage 25% slower.

The targets are at most one false failure in all, 85% of unchanged trials `ok`, and 90% of the slowdowns caught.
"""
import argparse
import json
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from common import output_of, pipeline, run
from gate_trials import FAULTS, injection, neighbour, score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--size", default="2560x1440")
    parser.add_argument("--trials", type=int, default=30, help="of each kind")
    parser.add_argument("--busy", action="store_true", help="keep a spinning process beside the trials")
    parser.add_argument("--at-once", type=int, default=1, help="trials that share the machine")
    parser.add_argument("--keep", type=Path, help="a file for the comparisons")
    options, more = parser.parse_known_args()
    arguments = [pipeline("canny"), "--device", options.device, "--set", f"size={options.size}"]
    # Both sides have the tests' runtime, so that only its fault differs.
    runtime = {"OPENCV_OPENCL_RUNTIME": FAULTS}
    unchanged: list[Any] = []
    slowed: list[Any] = []

    def trial(planted: str) -> Any:
        return json.loads(output_of("tapibench", "ab", *arguments, *more, "--format", "json",
                                    "--new-env", f"TAPIBENCH_FAULT={planted}", env=runtime))

    with neighbour(options.busy), ThreadPoolExecutor(options.at_once) as pool:
        stage, fault = injection([run(*arguments, "--lanes", "umat", "--processes", 5)], 0.25)
        start = time.monotonic()
        for number, comparison in enumerate(pool.map(trial, ["", fault] * options.trials)):
            (slowed if number % 2 else unchanged).append(comparison)
            if options.keep:
                options.keep.write_text(json.dumps({"stage": stage, "unchanged": unchanged, "slowed": slowed}))
    score(unchanged, slowed, stage)
    print(f"{fault}; {(time.monotonic() - start) * options.at_once / (2 * options.trials):.0f} s a trial")


if __name__ == "__main__":
    main()

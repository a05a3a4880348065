#!/usr/bin/env python3
"""How often `ab` is right about the canny pipeline, unchanged and with one stage 25% slower.

The targets are at most one false failure in all, 85% of unchanged trials `ok`, and 90% of the slowdowns caught.
"""
import argparse
import json
import time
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
    parser.add_argument("--keep", type=Path, help="a file for the comparisons")
    options, more = parser.parse_known_args()
    arguments = [pipeline("canny"), "--device", options.device, "--set", f"size={options.size}"]
    # Both sides have the tests' runtime, so that only its fault differs.
    runtime = {"OPENCV_OPENCL_RUNTIME": FAULTS}
    unchanged: list[Any] = []
    slowed: list[Any] = []
    with neighbour(options.busy):
        stage, fault = injection([run(*arguments, "--lanes", "umat", "--processes", 5)], 0.25)
        start = time.monotonic()
        for _ in range(options.trials):
            for trials, planted in (unchanged, ""), (slowed, fault):
                trials.append(json.loads(output_of("tapibench", "ab", *arguments, *more, "--format", "json",
                                                   "--new-env", f"TAPIBENCH_FAULT={planted}", env=runtime)))
            if options.keep:
                options.keep.write_text(json.dumps({"unchanged": unchanged, "slowed": slowed}))
    score(unchanged, slowed, stage)
    print(f"{fault}; {(time.monotonic() - start) / (2 * options.trials):.0f} s a trial")


if __name__ == "__main__":
    main()

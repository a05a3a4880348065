#!/usr/bin/env python3
"""Holds seeded random programs under `accelerate` to their own results.

    random_programs.py FIRST_SEED COUNT [DEVICE]
"""
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import environment, program, tapibench

# Where its rule is not exact, a swapped call on UMat may be this far from Mat's.
ROUNDING = {"GaussianBlur": 1}


def accelerated(*command, options=("--wait", "--always"), device="opencl-cpu", **settings):
    """The finished process, and its report."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        chosen = ["--device", device] if device else []
        done = tapibench("accelerate", *chosen, *options, "-o", report, "--", *command, **settings)
        return done, json.loads(report.read_text())


def faults_of(seed, calls, side, device="opencl-cpu"):
    """What is wrong with one program, and how many of its calls were swapped."""
    command = [program("tapibench-random-calls"), str(seed), str(calls), side]
    done, report = accelerated(*command, device=device)
    lines = done.stdout.splitlines()
    if side == "mat":
        own = subprocess.run(command, env=environment(), capture_output=True, text=True, check=True).stdout.splitlines()
        faults = [f"{line}, and without it {other}" for line, other in zip(lines, own) if line != other]
    else:
        faults = [line for line in lines if float(line.split(": ")[1]) > ROUNDING.get(line.split(": ")[0], 0)]
    faults += [f"{site['function']}: {site['reason']}" for site in report["sites"]
               if site["status"] in ("differs", "failed")]
    return faults, sum(site["swapped_calls"] for site in report["sites"])


def main():
    first, count = map(int, sys.argv[1:3])
    failed = False
    for seed in range(first, first + count):
        side = ("mat", "umat")[seed % 2]
        faults, swapped = faults_of(seed, 8, side, *sys.argv[3:])
        print(f"seed {seed}, on {side}: {swapped} calls swapped", *faults, sep="\n  ", flush=True)
        failed = failed or bool(faults)
    sys.exit(failed)


if __name__ == "__main__":
    main()

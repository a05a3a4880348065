"""Runs the bundled pipelines on every lane that the only OpenCL device has, and says whose each fault is.

    other_runtime.py RESULT_FILE    exits with 1 if any is tapibench's
"""
import json
import subprocess
import sys
from pathlib import Path

from harness import PIPELINES, SMALL, command, environment, tapibench
from random_pipelines import faults


def own_faults(case):
    """Those of the generated kernels, and what the tap could not see."""
    ours = {name: lane for name, lane in case["lanes"].items() if name != "umat"}
    return faults({"lanes": ours}, all_covered=False) + [
        f"{name}: {lane['unobserved']}" for name, lane in case["lanes"].items() if lane["unobserved"]]


def results_of_opencv(case):
    lane = case["lanes"]["umat"]
    found = {"fails": [lane["error"]["message"]] if lane["error"] else [],
             "is wrong in": [stage["name"] for stage in lane["stages"]
                             if stage["check"] and stage["check"]["status"] != "match"],
             "falls back in": [stage["name"] for stage in lane["stages"]
                               if stage["ran_on"] in ("cpu", "mixed") and not stage["placed_on_cpu"]]}
    return [f"UMat {what}: {', '.join(names)}" for what, names in found.items() if names]


def main(result):
    device = json.loads(tapibench("devices", "--json").stdout)["devices"][0]
    print(f"{device['name']}, {device['driver']}: {', '.join(device['lanes'])}", flush=True)
    Path(result).unlink(missing_ok=True)
    subprocess.run(command("run", PIPELINES, *SMALL, "--device", 0, "--lanes", ",".join(device["lanes"]), "--processes",
                           1, "--warmup", 1, "--iterations", 2, "--timeout", 600, "-o", result),
                   env=environment(), stdout=subprocess.DEVNULL)
    cases = json.loads(Path(result).read_text())["cases"]
    for case in cases:
        for line in results_of_opencv(case) + [f"FAULT: {fault}" for fault in own_faults(case)]:
            print(f"{case['pipeline']}: {line}")
    right = sum(not own_faults(case) for case in cases)
    print(f"tapibench is right in {right} of {len(cases)} pipelines.")
    return int(right < len(list(PIPELINES.glob("*.yaml"))))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

#!/usr/bin/env python3
"""The native lane's resident times against UMat as written, UMat after `tune`, and the floor.

The tuned pipelines in bench/tuned/ are `tapibench tune`'s output.
"""
import argparse
import json
from pathlib import Path
from typing import Any, Optional

from common import FIVE, ROOT, pipeline, run

# A row's pipeline; its stage, or None for all of it; and its target over UMat as written.
ROWS = [("canny", None, 12), ("multiply_large", "multiply", None), ("sobel_mean_sum", "Sobel", 10),
        ("sobel_mean_sum", "mean", 200), ("box_blur", "blur", 4)]


def figure(case: Any, lane: str, stage: Optional[str]) -> float:
    stages = {entry["name"]: entry["time"] for entry in case["lanes"][lane]["stages"]}
    return float((stages[stage] if stage else case["lanes"][lane]["resident"])["median_ms"])


def over(theirs: float, ours: float, target: Optional[float]) -> str:
    verdict = "" if target is None else f", {'met' if theirs / ours >= target else 'MISSED'} {target:.3g}x"
    return f"{theirs:.3g} ({theirs / ours:.3g}x{verdict})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--results", type=Path, help="keep the five pipelines' results in this folder")
    options = parser.parse_args()
    common = ["--device", options.device] + (["--quick"] if options.quick else [])
    written, tuned = {}, {}
    for name in FIVE:
        result = run(pipeline(name), "--lanes", "mat,umat,native", *common)
        written[name] = result["cases"][0]
        if options.results:
            (options.results / f"{name}.json").write_text(json.dumps(result, separators=(",", ":")) + "\n")
        if any(row[0] == name for row in ROWS):
            tuned[name] = run(ROOT / "bench/tuned" / f"{name}.yaml", "--lanes", "umat", "--device", options.device,
                              "--quick", "--processes", 5)["cases"][0]
    print(f"{result['device']['name']}, milliseconds, with native's gain in brackets")
    print("| work | native | UMat as written | UMat tuned | floor |")
    for name, stage, over_umat in ROWS:
        case = written[name]
        ours = figure(case, "native", stage)
        stages = [entry for entry in case["lanes"]["native"]["stages"] if stage in (None, entry["name"])]
        if any(entry["check"]["max_abs_diff"] != 0 for entry in stages):
            raise SystemExit(f"{name}: the native lane is not exact")
        floor = sum(entry["floor_ms"] for entry in stages) - (len(stages) - 1) * case["floor"]["launch_ms"]
        print(f"| {stage or name} | {ours:.3g} | {over(figure(case, 'umat', stage), ours, over_umat)} "
              f"| {over(figure(tuned[name], 'umat', stage), ours, 1.7 if stage == 'multiply' else 1)} "
              f"| {floor:.3g} (native is {ours / floor:.2g}x) |")


if __name__ == "__main__":
    main()

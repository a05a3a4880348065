#!/usr/bin/env python3
"""The generated kernels beside a peer lane, whole and stage by stage, and beside Halide. Times are resident.

For Halide's column, build tapibench-halide first. Other arguments go to `tapibench run`.
"""
import argparse
import json
import statistics
from pathlib import Path
from typing import Any, Optional

from common import FIVE, PROGRAMS, first_input, judged, output_of, pipeline, ratio, run

HALIDE = ["camera_to_network", "motion", "document"]
WHOLE = ["canny", *HALIDE]
OVER_NPP, EACH_OVER_NPP, OVER_HALIDE = 2, 0.95, 1
HALIDE_TURNS = 5
# Halide's warp has coordinates in floats, which moves a few of the document's pixels across a threshold.
MOST_WRONG = 0.001


def over_halide(name: str, device: str) -> str:
    """Its fastest tiling against `fused`, in fresh processes by turns, since the cost of a launch drifts."""
    if name not in HALIDE or not (PROGRAMS / "tapibench-halide").exists():
        return "not measured"

    def halide_ms(*arguments: object) -> list[float]:
        printed = output_of("tapibench-halide", name, *arguments,
                            env={"HL_OCL_DEVICE_TYPE": device.removeprefix("opencl-")})
        tilings = [[float(word) for word in line.split()] for line in printed.splitlines()]
        if any(wrong > MOST_WRONG for _, wrong in tilings):
            raise SystemExit(f"{name}: Halide's output is wrong")
        return [time_ms for time_ms, _ in tilings]

    ours, theirs = [], []
    with first_input(name) as image:
        each = halide_ms(image)
        for _ in range(HALIDE_TURNS):
            result = run(pipeline(name), "--lanes", "fused", "--device", device, "--quick", "--processes", 1)
            ours.append(result["cases"][0]["lanes"]["fused"]["resident"]["median_ms"])
            theirs += halide_ms(image, each.index(min(each)))
    gain, error = ratio(theirs, ours)
    return f"{judged(gain, OVER_HALIDE)} ±{error:.0%}, at {statistics.geometric_mean(theirs):.3g} ms"


def cells(ours: Any, theirs: Any, target: Optional[float]) -> str:
    """Of two timings. A peer has none for what it lacks."""
    if theirs is None:
        return f"{ours['median_ms']:.3g} | lacking |"
    gain = theirs["median_ms"] / ours["median_ms"]
    return f"{ours['median_ms']:.3g} | {theirs['median_ms']:.3g} | {judged(gain, target)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", default="npp")
    parser.add_argument("--device", default="gpu", choices=["gpu", "cuda", "opencl-cpu"])
    parser.add_argument("--keep", type=Path, help="a file for the results")
    options, more = parser.parse_known_args()
    whole, each = (OVER_NPP, EACH_OVER_NPP) if options.peer == "npp" else (None, None)
    results = []
    print(f"| work | ours, ms | {options.peer}, ms | gain | gain over Halide |")
    for name in WHOLE + [name for name in FIVE if name not in WHOLE]:
        ours = "native,fused" if name in WHOLE else "native"
        results.append(run(pipeline(name), "--lanes", f"{ours},{options.peer}", "--device", options.device, *more))
        if options.keep:
            options.keep.write_text(json.dumps(results))
        lanes = results[-1]["cases"][0]["lanes"]
        peer = lanes[options.peer]
        if any(stage["check"]["status"] != "match" for lane in ours.split(",") for stage in lanes[lane]["stages"]):
            raise SystemExit(f"{name}: the generated kernels are wrong")
        for stage, theirs in zip(lanes["native"]["stages"], peer["stages"]):
            if not stage["once"]:
                print(f"| {name}: {stage['name']} | {cells(stage['time'], theirs['time'], each)} | |", flush=True)
        if name in WHOLE:
            print(f"| {name} | {cells(lanes['fused']['resident'], peer['resident'], whole)} "
                  f"| {over_halide(name, options.device)} |", flush=True)
    print(results[0]["device"]["name"])


if __name__ == "__main__":
    main()

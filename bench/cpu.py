#!/usr/bin/env python3
"""The fused lane on the CPU's own OpenCL device, with the safe schedule, against Mat in the same run."""
import argparse
import statistics
from pathlib import Path

from common import compiled_pipelines, judged, run

MEAN, LEAST = 1.5, 0.8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pipelines", nargs="*", type=Path, default=compiled_pipelines())
    parser.add_argument("--processes", type=int, default=3)
    options = parser.parse_args()
    gains, is_met = [], True
    print("| pipeline | Mat, ms | fused, ms | gain | end to end |")
    for spec in options.pipelines:
        result = run(spec, "--device", "opencl-cpu", "--lanes", "mat,fused", "--schedule", "safe", "--quick",
                     "--processes", options.processes)
        mat, fused = (result["cases"][0]["lanes"][name] for name in ("mat", "fused"))
        if any(part["check"] and part["check"]["status"] != "match" for part in fused["stages"] + fused["groups"]):
            raise SystemExit(f"{spec.stem}: the fused lane is wrong")
        gain, whole = (mat[time]["median_ms"] / fused[time]["median_ms"] for time in ("resident", "end_to_end"))
        is_generated = all(stage["placed"] == "generated" for stage in fused["stages"])
        gains.append(gain)
        is_met = is_met and (gain >= LEAST or not is_generated)
        print(f"| {spec.stem} | {mat['resident']['median_ms']:.3g} | {fused['resident']['median_ms']:.3g} "
              f"| {judged(gain, LEAST if is_generated else None)} | {whole:.3g}x |", flush=True)
    mean = statistics.geometric_mean(gains)
    print(f"{result['device']['name']}. The geometric mean is {judged(mean, MEAN)}.")
    raise SystemExit(0 if is_met and mean >= MEAN else 1)


if __name__ == "__main__":
    main()

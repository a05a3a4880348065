#!/usr/bin/env python3
"""How far the model's schedule is from the search's: the fused lane's resident time with each, by turns."""
import argparse
import statistics
from pathlib import Path

from common import compiled_pipelines, output_of, run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pipelines", nargs="*", type=Path, default=compiled_pipelines())
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    ratios = []
    print("| pipeline | safe, ms | searched, ms | safe over searched | searched kernels that are strips |")
    for spec in options.pipelines:
        output_of("tapibench", "export", spec, "--device", options.device, "--explain")  # It searches, and caches.
        times: dict[str, list[float]] = {"safe": [], "auto": []}
        for schedule in [*times] * options.rounds:
            result = run(spec, "--device", options.device, "--lanes", "fused", "--schedule", schedule, "--quick",
                         "--processes", 1, "--no-tap")
            lane = result["cases"][0]["lanes"]["fused"]
            times[schedule].append(lane["resident"]["median_ms"])
        safe, searched = (min(own) for own in times.values())
        ratios.append(safe / searched)
        are_strips = [kernel["style"]["lanes"] > 0 for kernel in lane["schedule"]["kernels"]]
        print(f"| {spec.stem} | {safe:.3g} | {searched:.3g} | {ratios[-1]:.2f}x "
              f"| {sum(are_strips)} of {len(are_strips)} |",
              flush=True)
    print(f"{result['device']['name']}. The geometric mean is {statistics.geometric_mean(ratios):.2f}x, "
          f"and the most {max(ratios):.2f}x.")


if __name__ == "__main__":
    main()

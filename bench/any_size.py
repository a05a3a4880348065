#!/usr/bin/env python3
"""Headers exported with --any-size, at other sizes than their own, against the fused lane compiled for each size.

Build tapibench-exported-any-size first.
"""
import argparse
import statistics

from common import first_input, judged, output_of, pipeline, run

NAMES = ["camera_to_network", "canny", "document", "motion"]
SIZES = ["3840x2160", "1366x768"]  # The second width is no multiple of a block's.
PROCESSES = 3
TARGET = 1 / 1.5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--sizes", nargs="+", default=SIZES)
    options = parser.parse_args()
    ratios = []
    print("| pipeline | size | kernels for that size, us | the header, us | its speed |")
    for name in NAMES:
        for size in options.sizes:
            case = [pipeline(name), "--set", f"size={size}", "--device", options.device]
            output_of("tapibench", "export", *case, "--explain")  # It searches, and caches.
            result = run(*case, "--lanes", "fused", "--quick", "--no-tap", "--processes", PROCESSES)
            own = result["cases"][0]["lanes"]["fused"]["resident"]["median_ms"]
            with first_input(name, "--set", f"size={size}") as image:
                header = statistics.median(float(output_of("tapibench-exported-any-size", name, image))
                                           for _ in range(PROCESSES))
            ratios.append(own / header)
            print(f"| {name} | {size} | {own * 1e3:.1f} | {header * 1e3:.1f} | {own / header:.2f}x |", flush=True)
    print(f"The geometric mean is {judged(statistics.geometric_mean(ratios), TARGET)}.")


if __name__ == "__main__":
    main()

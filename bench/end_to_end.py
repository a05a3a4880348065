#!/usr/bin/env python3
"""What a user gets from the fused lane: whole frames, with their transfers.

The first table has the real programs, over the better of Mat and UMat. The second has the pipelines of fused.py, over
UMat, and how much of the bus's rate their streams use.
"""
import argparse
import statistics
from pathlib import Path
from typing import Any, Optional

from common import REAL_PROGRAMS, ROOT, judged, output_of, pipeline, run
from fused import BUNDLED

REAL_EACH, REAL_MEAN, COVERED_EACH, SHARE_OF_BUS = 1, 3, 1.7, 0.75


def measure(spec: Path, lanes: str, options: argparse.Namespace) -> Any:
    if options.schedule == "auto":
        output_of("tapibench", "export", spec, "--device", options.device, "--explain")  # It searches, and caches.
    result = run(spec, "--lanes", lanes, "--device", options.device, "--schedule", options.schedule, "--quick",
                 "--processes", options.processes)
    if any(stage["check"]["status"] == "mismatch" for stage in result["cases"][0]["lanes"]["fused"]["stages"]):
        raise SystemExit(f"{spec.stem}: the fused lane is wrong")
    return result


def median_ms(lane: Any, figure: str = "end_to_end") -> Optional[float]:
    return float(lane[figure]["median_ms"]) if lane[figure] else None


def quotient(top: Optional[float], bottom: Optional[float]) -> Optional[float]:
    return top / bottom if top and bottom else None


def print_row(*cells: object) -> None:
    print("| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells) + " |",
          flush=True)


def real_programs(options: argparse.Namespace) -> None:
    print_row("pipeline", "Mat, ms", "UMat, ms", "fused, ms", "over the better", "left to OpenCV")
    gains = []
    for name in REAL_PROGRAMS:
        result = measure(pipeline(name), "mat,umat,fused", options)
        lanes = result["cases"][0]["lanes"]
        mat, umat, fused = (lanes[lane]["end_to_end"]["median_ms"] for lane in ("mat", "umat", "fused"))
        gains.append(min(mat, umat) / fused)
        left = [f"{stage['name']} ({stage['placed']})" for stage in lanes["fused"]["stages"]
                if not stage["generated"] and not stage["once"]]
        print_row(name, mat, umat, fused, judged(gains[-1], REAL_EACH), ", ".join(left))
    print(f"{result['device']['name']}. Geometric mean: {judged(statistics.geometric_mean(gains), REAL_MEAN)}.\n")


def covered_pipelines(options: argparse.Namespace) -> None:
    print_row("pipeline", "fused, ms", "over UMat", "pinned, over UMat", "streamed, over UMat", "share of the bus")
    for spec in [pipeline(name) for name in BUNDLED] + sorted((ROOT / "bench/pipelines").glob("*.yaml")):
        lanes = measure(spec, "umat,native,fused", options)["cases"][0]["lanes"]
        fused, umat_ms = lanes["fused"], median_ms(lanes["umat"])
        # The native lane's transfers are from and to pinned memory, and so at the bus's rate.
        bus_ms = max(median_ms(lanes["native"], way) or 0 for way in ("upload", "download"))
        print_row(spec.stem, median_ms(fused), judged(quotient(umat_ms, median_ms(fused)), COVERED_EACH),
                  *(judged(quotient(umat_ms, median_ms(fused, figure)), None)
                    for figure in ("end_to_end_pinned", "streamed")),
                  judged(quotient(bus_ms, median_ms(fused, "streamed")), SHARE_OF_BUS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--schedule", default="auto", help="`safe` spares the search")
    parser.add_argument("--processes", type=int, default=5)
    parser.add_argument("--only", choices=["real", "covered"])
    options = parser.parse_args()
    if options.only != "covered":
        real_programs(options)
    if options.only != "real":
        covered_pipelines(options)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""The fused lane against UMat as written, UMat after `tune`, the native lane, and the exported header.

The tuned pipelines in bench/tuned/ are `tapibench tune`'s output. For the last column, build tapibench-exported first.
"""
import argparse
import json
import statistics
from pathlib import Path
from typing import Any, Optional

from common import PROGRAMS, ROOT, first_input, judged, output_of, pipeline, run

# Resident targets: over UMat as written, and over UMat after `tune`.
BUNDLED = {"camera_to_network": (12, None), "motion": (25, 10), "document": (300, None), "canny": (35, None)}
END_TO_END, OTHERS_EACH, OTHERS_MEAN, EXPORTED = 2, 1.5, 5, 1 / 1.1


def exported_ms(name: str) -> Optional[float]:
    """The median of three processes."""
    if name not in BUNDLED or not (PROGRAMS / "tapibench-exported").exists():
        return None
    with first_input(name) as image:
        return statistics.median(float(output_of("tapibench-exported", name, image)) for _ in range(3))


def best_umat_ms(spec: Path, as_written: Any, counts: list[object]) -> float:
    """Where `tune` found nothing there is no tuned pipeline, and one that cures a mismatch may be slower."""
    lanes = [as_written]
    if (ROOT / "bench/tuned" / spec.name).exists():
        lanes.append(run(ROOT / "bench/tuned" / spec.name, "--lanes", "umat", *counts)["cases"][0]["lanes"]["umat"])
    return float(min(lane["resident"]["median_ms"] for lane in lanes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--results", type=Path, help="keep the bundled pipelines' results in this folder")
    options = parser.parse_args()
    specs = [pipeline(name) for name in BUNDLED] + sorted((ROOT / "bench/pipelines").glob("*.yaml"))
    counts: list[object] = ["--device", options.device, "--quick", "--processes", 5]
    gains = []
    print("| pipeline | fused, ms | kernels | UMat | tuned | native | UMat, end to end | exported header |")
    for spec in specs:
        output_of("tapibench", "export", spec, "--device", options.device, "--explain")  # It searches, and caches.
        result = run(spec, "--lanes", "umat,native,fused", *counts)
        lane: Any = result["cases"][0]["lanes"]["fused"]
        if any(stage["check"]["status"] != "match" for stage in lane["stages"]):
            raise SystemExit(f"{spec.stem}: the fused lane is wrong")
        if options.results and spec.stem in BUNDLED:
            (options.results / f"{spec.stem}.json").write_text(json.dumps(result, separators=(",", ":")) + "\n")
        ours, over = lane["resident"]["median_ms"], lane["speedup_over"]
        tuned = None
        if spec.stem == "motion" or spec.stem not in BUNDLED:
            tuned = best_umat_ms(spec, result["cases"][0]["lanes"]["umat"], counts) / ours
        if spec.stem not in BUNDLED and tuned is not None:
            gains.append(tuned)
        over_umat, over_tuned = BUNDLED.get(spec.stem, (None, OTHERS_EACH))
        header = exported_ms(spec.stem)
        cells = [spec.stem, f"{ours:.3g}", f"{sum(k['count'] for g in lane['groups'] for k in g['kernels']):g}",
                 judged(over["umat"]["resident"]["ratio"], over_umat), judged(tuned, over_tuned),
                 judged(over["native"]["resident"]["ratio"], 1),
                 judged(over["umat"]["end_to_end"]["ratio"], END_TO_END if spec.stem in BUNDLED else None),
                 judged(ours / header if header else None, EXPORTED)]
        print("| " + " | ".join(cells) + " |", flush=True)
    print(f"{result['device']['name']}. Over tuned UMat, the other pipelines' geometric mean is "
          f"{judged(statistics.geometric_mean(gains), OTHERS_MEAN)}.")


if __name__ == "__main__":
    main()

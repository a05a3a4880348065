#!/usr/bin/env python3
"""What the fused lane pays for numbers that are arguments; and, with --before, how it compares with another build.

Each pipeline runs as written, and with its thresholds, bounds, gains, weights and matrices given anew in each call.
"""
import argparse
import json
import statistics
import tempfile
from pathlib import Path
from typing import Any, Optional

from common import FIVE, ROOT, judged, output_of, pipeline

NAMES = ["camera_to_network", "motion", "document", "letterbox", *FIVE]
REAL_KEYS = {"thresh", "maxval", "alpha", "beta", "gamma", "threshold1", "threshold2", "C", "maxValue"}
AS_BEFORE, WITH_ARGUMENTS = 1 / 1.05, 1 / 1.15


def with_arguments(spec: Any) -> Optional[Any]:
    """Each argument has two values that differ in their last digits, so that the work stays the same."""
    arguments: dict[str, Any] = {}

    def nudged(value: Any) -> Any:
        return [nudged(one) for one in value] if isinstance(value, list) else value * (1 + 1e-9)

    def argument(kind: str, value: Any) -> str:
        arguments[f"argument{len(arguments)}"] = {"type": kind, "values": [value, nudged(value)]}
        return f"argument{len(arguments) - 1}"

    for stage in spec["stages"]:
        for key, value in {} if stage.get("once") else stage.items():
            if key in REAL_KEYS and not isinstance(value, str):
                stage[key] = argument("real", value)
            elif key == "M" and isinstance(value, list):
                stage[key] = argument("matrix", value)
            elif key == "in" and isinstance(value, list):
                stage[key] = [one if isinstance(one, str) else argument("scalar", one) for one in value]
    return {**spec, "arguments": arguments} if arguments else None


def fused_ms(program: Path, spec: Path, options: argparse.Namespace) -> float:
    result = json.loads(output_of(str(program), "run", spec, "--lanes", "fused", "--device", options.device,
                                  "--schedule", options.schedule, "--quick", "--no-tap",
                                  "--processes", options.processes, "-o", "-"))
    lane = result["cases"][0]["lanes"]["fused"]
    if any(stage["check"]["status"] != "match" for stage in lane["stages"] if stage["generated"]):
        raise SystemExit(f"{spec.stem}: the fused lane is wrong")
    return float(lane["resident"]["median_ms"])


def searched_ms(program: Path, spec: Path, options: argparse.Namespace) -> float:
    if options.schedule == "auto":  # A brief run only takes what an export has searched for, and cached.
        output_of(str(program), "export", spec, "--device", options.device, "--explain")
    return fused_ms(program, spec, options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--schedule", default="auto")
    parser.add_argument("--processes", type=int, default=3)
    parser.add_argument("--before", type=Path, help="another build's tapibench")
    parser.add_argument("names", nargs="*", help="only these pipelines")
    options = parser.parse_args()
    specs = [pipeline(name) for name in NAMES] + sorted((ROOT / "bench/pipelines").glob("*.yaml"))
    ours = Path("tapibench")
    ratios = []
    print("| pipeline | fused, us | speed over the other build | with arguments, us | their speed |")
    for spec in specs:
        if options.names and spec.stem not in options.names:
            continue
        cases = json.loads(output_of("tapibench", "check", spec, "--json"))["cases"]
        with tempfile.TemporaryDirectory() as folder:
            constants, varying = Path(folder, spec.name), Path(folder, "varying.yaml")
            constants.write_text(json.dumps(cases[-1]["spec"]))
            now = searched_ms(ours, constants, options)
            before = searched_ms(options.before.resolve(), constants, options) if options.before else None
            changed = with_arguments(cases[-1]["spec"])
            varying.write_text(json.dumps(changed))
            given = searched_ms(ours, varying, options) if changed else None
        ratios += [now / given] if given else []
        cells = [spec.stem, f"{now * 1e3:.1f}", judged(before / now if before else None, AS_BEFORE),
                 f"{given * 1e3:.1f}" if given else "", judged(now / given if given else None, WITH_ARGUMENTS)]
        print("| " + " | ".join(cells) + " |", flush=True)
    if ratios:
        print(f"With arguments, the geometric mean is {judged(statistics.geometric_mean(ratios), WITH_ARGUMENTS)}.")


if __name__ == "__main__":
    main()

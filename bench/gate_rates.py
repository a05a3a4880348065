#!/usr/bin/env python3
"""How often `compare` is wrong, over every ordered pair of single runs from gate_pool.py's folders.

The targets are at most 1% false failures, and at least 95% of the slowed runs pinned on their stage and no other.
It also counts how often a run's 95% intervals hold the median of all the unchanged runs, and says how much
CPU time a hypervisor withheld from the pool.
"""
import argparse
import itertools
import json
import statistics
from pathlib import Path
from typing import Any

from common import output_of


def compare(base: Path, new: Path) -> Any:
    return json.loads(output_of("tapibench", "compare", base, new, "--format", "json"))


def pinned(base: Path, slowed: Path) -> bool:
    failed = [(time["lane"], time["stage"]) for time in compare(base, slowed)["cases"][0]["times"]
              if time["verdict"] == "regression" and time["stage"]]
    return failed == [("umat", json.loads(slowed.read_text())["label"])]


def coverage(runs: list[Path]) -> list[bool]:
    figures = []
    for run in runs:
        lanes = json.loads(run.read_text())["cases"][0]["lanes"].values()
        figures.append([timing for lane in lanes
                        for timing in [lane["resident"], lane["end_to_end"]] + [s["time"] for s in lane["stages"]]])
    held = []
    for same in zip(*figures):
        centre = statistics.median(timing["median_ms"] for timing in same)
        held += [timing["low_ms"] <= centre <= timing["high_ms"] for timing in same]
    return held


def stolen(pool: Path) -> str:
    shares = [json.loads(run.read_text())["cases"][0]["throttling"].get("stolen_share") for run in pool.glob("*.json")]
    if None in shares:
        return "not measured"
    return f"{statistics.median(shares):.1%} in the median run, {max(shares):.1%} at most"


def share(outcomes: list[bool]) -> str:
    return f"{sum(outcomes)} of {len(outcomes)} ({sum(outcomes) / len(outcomes):.1%})" if outcomes else "not measured"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pool", type=Path)
    parser.add_argument("--base", type=Path, help="draw the baselines from this pool instead, such as a quiet one")
    options = parser.parse_args()
    unchanged = sorted(options.pool.glob("unchanged-*.json"))
    bases = sorted((options.base or options.pool).glob("unchanged-*.json"))
    for folder, runs in (options.pool, unchanged), (options.base, bases):
        if not runs:
            parser.error(f"{folder} holds no unchanged-*.json; gate_pool.py makes them")
    verdicts = [compare(base, new)["verdict"] for base, new in itertools.product(bases, unchanged) if base != new]
    print("false failures:", share([verdict == "regression" for verdict in verdicts]))
    print("inconclusive:  ", share([verdict == "inconclusive" for verdict in verdicts]))
    print("caught:        ", share([pinned(*pair) for pair in itertools.product(bases, options.pool.glob("slowed-*"))]))
    print("intervals hold:", share(coverage(unchanged)))
    print("stolen CPU time:", stolen(options.pool))


if __name__ == "__main__":
    main()

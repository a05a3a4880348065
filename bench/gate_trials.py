"""What the benchmarks of the two gates share: a planted slowdown, a busy neighbour, and the scoring."""
import contextlib
import statistics
import subprocess
import sys
from typing import Any, Iterable, Iterator

from common import PROGRAMS

FAULTS = str(PROGRAMS / "libtapibench-faults.so")


def median_ms(stages: Iterable[Any]) -> float:
    return statistics.median(float(stage["time"]["median_ms"]) for stage in stages)


def injection(runs: list[Any], rise: float) -> tuple[str, str]:
    """UMat's costliest stage in these runs, and the fault of the tests' runtime that adds `rise` of its time."""
    same = max(zip(*(result["cases"][0]["lanes"]["umat"]["stages"] for result in runs)), key=median_ms)
    time_ms, stage = median_ms(same), same[0]
    kernel = max((one for one in stage["kernels"] if one["count"] == 1), key=lambda one: float(one["device_ms"]))
    if statistics.median(seen["device_ms"] for seen in same) <= 0.75 * time_ms:
        return stage["name"], f"slow:{kernel['name']}:{rise * time_ms}"
    # The stage is its kernels. A fixed delay would be a smaller share of it whenever the machine is slow.
    share = statistics.median(one["device_ms"] / seen["device_ms"] for seen in same for one in seen["kernels"]
                              if one["name"] == kernel["name"])
    return stage["name"], f"stretch:{kernel['name']}:{rise / share}"


@contextlib.contextmanager
def neighbour(wanted: bool) -> Iterator[None]:
    busy = subprocess.Popen([sys.executable, "-c", "while True: pass"]) if wanted else None
    try:
        yield
    finally:
        if busy:
            busy.kill()


def share(outcomes: list[bool]) -> str:
    return f"{sum(outcomes)} of {len(outcomes)}"


def score(unchanged: list[Any], slowed: list[Any], stage: str) -> None:
    """Prints how these comparisons came out. A slowdown is caught if it is pinned on its stage, and no other."""
    def blamed(comparison: Any) -> list[tuple[str, str]]:
        return [(time["lane"], time["stage"]) for time in comparison["cases"][0]["times"]
                if time["verdict"] == "regression" and time["stage"]]

    print("false failures:", share([one["verdict"] == "regression" for one in unchanged]))
    print("ok:            ", share([one["verdict"] == "ok" for one in unchanged]))
    print("caught:        ", share([blamed(one) == [("umat", stage)] for one in slowed]))
    ratios = [time["ratio"] for one in slowed for time in one["cases"][0]["times"]
              if (time["lane"], time["stage"]) == ("umat", stage)]
    if ratios:
        print(f"{stage} was {statistics.median(ratios):.2f}x as slow in the median trial")

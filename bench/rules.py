#!/usr/bin/env python3
"""Each stage of rules.yaml alone, resident: the native lane against Mat, UMat and, with --peer, another library.

Other arguments go to `tapibench run`.
"""
import argparse
from typing import Any, Optional

from common import ROOT, judged, run

OVER_UMAT, OVER_UMAT_WITHOUT_KERNEL, OVER_PEER = 1, 20, 0.95


def gain(ours: Any, theirs: Any) -> Optional[float]:
    """Of two stages. A peer has no time for what it lacks."""
    return theirs["time"]["median_ms"] / ours["time"]["median_ms"] if theirs["time"] else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--peer", nargs="?", const="npp")
    options, more = parser.parse_known_args()
    peers = [options.peer] if options.peer else []
    result = run(ROOT / "bench/rules.yaml", "--lanes", ",".join(["mat", "umat", "native", *peers]),
                 "--device", options.device, *more)
    lanes = result["cases"][0]["lanes"]
    print(result["device"]["name"])
    print("| " + " | ".join(["stage", "native, ms", "over Mat", "over UMat", "UMat ran on", *peers]) + " |")
    for index, ours in enumerate(lanes["native"]["stages"]):
        if not ours["generated"] or ours["check"]["status"] != "match":
            raise SystemExit(f"{ours['name']} is not generated, or is wrong")
        umat = lanes["umat"]["stages"][index]
        target = OVER_UMAT_WITHOUT_KERNEL if umat["ran_on"] == "cpu" else OVER_UMAT
        cells = [ours["name"], f"{ours['time']['median_ms']:.3g}",
                 judged(gain(ours, lanes["mat"]["stages"][index]), None),
                 judged(gain(ours, umat), target), umat["ran_on"],
                 *(judged(gain(ours, lanes[peer]["stages"][index]), OVER_PEER) for peer in peers)]
        print("| " + " | ".join(cells) + " |")


if __name__ == "__main__":
    main()

"""Reads result files into the little that plots need."""
import json
from dataclasses import dataclass, replace, field
from pathlib import Path
from typing import Any, Dict, List, Optional, Tuple

SCHEMA = "tapibench.result/1"


class BadInput(Exception):
    """Something that the user gave is wrong."""


@dataclass
class Timing:
    """Without an interval, `low` and `high` are the median."""
    median: float
    low: float
    high: float


@dataclass
class Stage:
    name: str
    time: Timing
    fell_back: bool
    wrong: bool
    kernel_ms: Optional[float]
    transfer_ms: Optional[float]


@dataclass
class Lane:
    totals: Dict[str, Timing]
    stages: List[Stage]
    wrong: bool
    """In any stage, set-up included."""
    pinned: bool = False
    """Its end-to-end time is from pinned memory."""
    soak: Dict[str, List[Tuple[float, float]]] = field(default_factory=dict)
    """For each figure of a soak's samples, its seconds and values."""


@dataclass
class Case:
    id: str
    pipeline: str
    params: Dict[str, Any]
    lanes: Dict[str, Lane]
    device: str
    label: str
    started: str
    crossovers: List[Dict[str, Any]]
    system: str


def plain(text: object) -> str:
    return "".join(character if character.isprintable() else "?" for character in str(text))


def timing_of(data: Any) -> Timing:
    median = float(data["median_ms"])
    if not 0 < median < float("inf"):
        raise ValueError(f"a median of {median}")
    return Timing(median, min(data.get("low_ms") or median, median), max(data.get("high_ms") or median, median))


def fell_back(stage: Any) -> bool:
    return stage.get("ran_on") in ("cpu", "mixed") and not stage.get("placed_on_cpu")


def is_wrong(stage: Any) -> bool:
    return bool((stage.get("check") or {}).get("status") == "mismatch" and not stage.get("peer"))


def lane_of(name: str, data: Any) -> Lane:
    totals = {figure: timing_of(data[figure]) for figure in ("resident", "end_to_end", "upload", "download")
              if data.get(figure)}
    stages = [Stage(plain(stage["name"]), timing_of(stage["time"]), name != "mat" and fell_back(stage), is_wrong(stage),
                    stage.get("device_ms"), stage.get("transfer_ms"))
              for stage in data["stages"] if stage.get("time")]
    for group in data.get("groups") or []:
        if len(group["stages"]) > 1 and group.get("time"):
            title = plain(f"{group['stages'][0]} to {group['stages'][-1]}")
            stages.append(Stage(title, timing_of(group["time"]), False,
                                is_wrong(group), group.get("device_ms"), 0.0))
    soak = {figure: [(float(sample["time_s"]), float(sample[figure]))
                     for sample in (data.get("soak") or {}).get("samples", []) if sample.get(figure) is not None]
            for figure in ("host_bytes", "device_bytes", "median_ms")}
    return Lane(totals, stages, any(is_wrong(stage) for stage in data["stages"]),
                data.get("host_memory", "pinned" if name == "native" else None) == "pinned", soak)


def cases_of(run: Any) -> List[Case]:
    device = run.get("device")
    cpu = (run.get("host") or {}).get("cpu") or "no OpenCL device"
    system = plain((run.get("host") or {}).get("os", "")).split(" ")[0]
    title = ("(not a GPU) " if device["type"] == "cpu" else "") + device["name"] if device else cpu
    crossovers = [found for found in run.get("crossovers") or [] if found["verdict"] == "overtakes"]
    return [Case(plain(case["id"]), plain(case["pipeline"]), dict(case["params"]),
                 {plain(name): lane_of(name, case["lanes"][name])
                  for name in sorted(case["lanes"], key=lambda name: (name != "mat", name != "umat"))
                  if case["lanes"][name].get("resident")},
                 plain(title), plain(run.get("label") or ""), plain(run.get("started", "")), crossovers, system)
            for case in run["cases"]]


def read(path: Path) -> List[Case]:
    try:
        run = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path}: truncated, or not a tapibench result ({error})") from error
    schema = str(run.get("schema")) if isinstance(run, dict) else ""
    if schema != SCHEMA:
        newer = schema.startswith("tapibench.result/")
        raise BadInput(f"{path}: " + (f"{schema} is newer than this release" if newer else "not a tapibench result"))
    try:
        return cases_of(run)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise BadInput(f"{path}: the result is damaged ({error!r})") from error


def results_in(folder: Path) -> List[Path]:
    """`tapibench trace` also writes to results/ by default."""
    def is_trace(path: Path) -> bool:
        with path.open("rb") as file:
            return b'"traceEvents"' in file.read(64)
    return [path for path in sorted(folder.glob("*.json")) if not is_trace(path)]


def load(paths: List[Path]) -> List[Case]:
    """The cases that have timings, oldest first."""
    files = [file for path in paths for file in (results_in(path) if path.is_dir() else [path])]
    cases = sorted((case for file in files for case in read(file) if case.lanes), key=lambda case: case.started)
    if len({case.system for case in cases if case.system}) > 1:
        return [replace(case, device=f"{case.device} on {case.system or 'an unknown system'}") for case in cases]
    return cases

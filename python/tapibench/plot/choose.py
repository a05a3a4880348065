"""Decides which plots a set of results can fill."""
import re
from collections import defaultdict
from functools import partial
from typing import Any, Dict, List, Optional, Tuple

from . import bars, lines
from .results import Case
from .style import Chart, lane_title


def magnitude(value: Any) -> Optional[float]:
    """A number, or a size's pixels."""
    if isinstance(value, (int, float)):
        return float(value)
    size = re.fullmatch(r"(\d+)x(\d+)", str(value))
    return float(size[1]) * float(size[2]) if size else None


def in_order(key: str, points: List[Tuple[float, Case]]) -> List[Tuple[float, Case]]:
    """Among sizes, a single number is a square's side."""
    if any(isinstance(case.params[key], str) for _, case in points):
        points = [(size if isinstance(case.params[key], str) else size * size, case) for size, case in points]
    return sorted(points, key=lambda point: point[0])


def sweeps(cases: List[Case]) -> List[Tuple[str, List[Tuple[float, Case]]]]:
    """Cases of one pipeline on one device that differ only in one parameter with a magnitude."""
    series: Dict[Tuple[str, ...], List[Tuple[float, Case]]] = defaultdict(list)
    for case in cases:
        for key, value in case.params.items():
            size = magnitude(value)
            if size is not None:
                others = sorted((name, str(other)) for name, other in case.params.items() if name != key)
                series[key, case.device, case.pipeline, str(others)].append((size, case))
    return [(key[0], in_order(key[0], points)) for key, points in series.items() if len(points) > 1]


def charts_for(cases: List[Case]) -> List[Chart]:
    runs: Dict[Tuple[str, str], List[Case]] = defaultdict(list)
    for case in cases:
        runs[case.id, case.device].append(case)
    latest = [history[-1] for history in runs.values()]
    boards: Dict[str, List[Case]] = defaultdict(list)
    for case in latest:
        boards[case.id].append(case)

    charts = [Chart(f"{name}: boards side by side", bars.height(len(group), 3), partial(bars.boards, group))
              for name, group in boards.items() if len(group) > 1]
    charts += [Chart(f"{name} on {device}: history", 3.4, partial(lines.history, history))
               for (name, device), history in runs.items() if len(history) > 1]
    charts += [Chart(f"{case.id} on {case.device}: {what} through a soak", 3.4, partial(draw, case))
               for case in latest if any(lane.soak["median_ms"] for lane in case.lanes.values())
               for what, draw in (("memory", lines.soak_memory), ("time", lines.soak_time))]
    swept = set()
    for key, points in sweeps(latest):
        first = points[0][1]
        fixed = "".join(f", {name}={value}" for name, value in first.params.items() if name != key)
        charts += [Chart(f"{first.pipeline}{fixed} on {first.device}: {figure.replace('_', ' ')} time against {key}",
                         3.4, partial(lines.sweep, key, points, figure)) for figure in ("resident", "end_to_end")]
        swept |= {id(case) for _, case in points[:-1]}  # Its largest case still gets the plots of its stages.
    for case in latest:
        if id(case) in swept:
            continue
        rows = max(len(lane.stages) for lane in case.lanes.values()) + 2
        charts.append(Chart(f"{case.id} on {case.device}", bars.height(rows, len(case.lanes)),
                            partial(bars.stages, case)))
        subject = f"{case.id} on {case.device}" if len(boards[case.id]) > 1 else case.id
        charts += [Chart(f"{subject}: where the time goes on {lane_title(name)}", bars.height(rows, 1),
                         partial(bars.breakdown, lane)) for name, lane in case.lanes.items()
                   if any(stage.transfer_ms is not None for stage in lane.stages)]
    return charts

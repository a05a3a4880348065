"""Line plots: time against a swept parameter, over many runs, and through a soak."""
from typing import Any, List, Sequence, Tuple

from matplotlib import ticker

from .results import Case
from .style import GREY, VERMILION, lane_colour, lane_marker, lane_title, legend, literal, plain_ticks

MOST_TICKS = 8
MOST_REACH = 3


def curves(axes: Any, points: Sequence[Tuple[float, Case]], figure: str, dashed: bool = False) -> None:
    faults = []
    for name in dict.fromkeys(name for _, case in points for name in case.lanes):
        lanes = [(x, case.lanes[name]) for x, case in points
                 if name in case.lanes and figure in case.lanes[name].totals]
        xs = [x for x, _ in lanes]
        pinned = figure == "end_to_end" and any(lane.pinned for _, lane in lanes)
        times = [lane.totals[figure] for _, lane in lanes]
        axes.plot(xs, [timing.median for timing in times], color=lane_colour(name), markersize=4,
                  marker=lane_marker(name) if len(xs) <= 60 else None, linestyle="--" if dashed else "-",
                  label=literal(f"{lane_title(name)} {figure.replace('_', ' ')}{', pinned' if pinned else ''}"))
        axes.fill_between(xs, [timing.low for timing in times], [timing.high for timing in times],
                          color=lane_colour(name), alpha=0.2, linewidth=0)
        faults += [(x, lane.totals[figure].median) for x, lane in lanes
                   if any(stage.fell_back or stage.wrong for stage in lane.stages)]
    if faults:
        axes.scatter(*zip(*faults), marker="x", color=VERMILION, zorder=3,
                     label=None if dashed else "fallback or wrong")


def fit_to_medians(axes: Any, cases: Sequence[Case], figures: Sequence[str]) -> None:
    """Cuts off an interval that would flatten the lines, as one from two processes can."""
    medians = [lane.totals[figure].median for case in cases for lane in case.lanes.values()
               for figure in figures if figure in lane.totals]
    if medians:
        low, high = axes.get_ylim()
        axes.set_ylim(max(low, min(medians) / MOST_REACH), min(high, max(medians) * MOST_REACH))


def name_ticks(axes: Any, ticks: List[Tuple[float, str]]) -> None:
    shown = ticks[::-(-len(ticks) // MOST_TICKS)]
    axes.set_xticks([x for x, _ in shown])
    axes.set_xticklabels([literal(text, 10) for _, text in shown], fontsize=8)
    axes.xaxis.set_minor_locator(ticker.NullLocator())


def sweep(key: str, points: List[Tuple[float, Case]], figure: str, axes: Any) -> None:
    curves(axes, points, figure)
    first = points[0][1]
    place = {str(case.params[key]): x for x, case in points}
    series = ",".join(f"{name}={'*' if name == key else value}" for name, value in sorted(first.params.items()))
    for found in first.crossovers:
        ends = [place.get(str(found[end])) for end in ("below", "above")]
        if (found["id"], found["figure"]) == (f"{first.pipeline}[{series}]", figure) and None not in ends:
            axes.axvspan(*ends, color=GREY, alpha=0.2, linewidth=0,
                         label=literal(f"{lane_title(found['lane'])} overtakes Mat"))
    if points[0][0] > 0:
        axes.set_xscale("log")
    axes.set_yscale("log")
    fit_to_medians(axes, [case for _, case in points], [figure])
    plain_ticks(axes.yaxis)
    name_ticks(axes, [(x, text) for text, x in place.items()])
    axes.set_xlabel(literal(key) + (" (pixels, logarithmic)" if isinstance(first.params[key], str) else ""))
    axes.set_ylabel("median time (ms, logarithmic)")
    legend(axes)


def history(cases: List[Case], axes: Any) -> None:
    points = list(enumerate(cases))
    curves(axes, points, "resident")
    curves(axes, points, "end_to_end", dashed=True)
    fit_to_medians(axes, cases, ["resident", "end_to_end"])
    to_seconds = len({case.started[:16] for case in cases}) < len(cases)
    name_ticks(axes, [(x, case.label or case.started[5:19 if to_seconds else 16].replace("T", " "))
                      for x, case in points])
    axes.set_ylim(bottom=0)
    axes.set_xlabel("run, by its label or its start (UTC)")
    axes.set_ylabel("median time (ms), 95% band")
    legend(axes)


def soak_memory(case: Case, axes: Any) -> None:
    for name, lane in case.lanes.items():
        for memory, style in (("host", "-"), ("device", "--")):
            points = lane.soak[f"{memory}_bytes"]
            if points:
                axes.plot([time for time, _ in points], [(held - points[0][1]) / 1e6 for _, held in points],
                          color=lane_colour(name), linestyle=style,
                          label=literal(f"{lane_title(name)} {memory} memory"))
    axes.set_xlabel("seconds")
    axes.set_ylabel("growth since the first sample (MB)")
    legend(axes)


def soak_time(case: Case, axes: Any) -> None:
    for name, lane in case.lanes.items():
        if lane.soak["median_ms"]:
            axes.plot(*zip(*lane.soak["median_ms"]), color=lane_colour(name), label=literal(lane_title(name)))
    axes.set_ylim(bottom=0)
    axes.set_xlabel("seconds")
    axes.set_ylabel("median time, end to end (ms)")
    legend(axes)

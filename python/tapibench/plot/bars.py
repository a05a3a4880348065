"""Bar plots: stages, where their time goes, and boards."""
from typing import Any, Dict, List, Tuple

from matplotlib.patches import Patch

from .results import Case, Lane, Timing
from .style import BLUE, GREY, VERMILION, lane_colour, lane_title, legend, literal, plain_ticks, time_text

Bar = Tuple[Timing, str]  # The text marks a fault.
PINNED = "pinned memory"
Rows = Dict[Tuple[int, str], Dict[str, Bar]]  # By lane, under a kind and a title, since a stage may have any name.


def height(rows: int, lanes: int) -> float:
    return 1.1 + rows * (0.14 + 0.17 * lanes)


def grouped(axes: Any, rows: Rows) -> None:
    lanes = list(dict.fromkeys(name for bars in rows.values() for name in bars))
    times = [timing for bars in rows.values() for timing, _ in bars.values()]
    thickness = 0.8 / len(lanes)
    longest = max(min(timing.high, 1.5 * timing.median) for timing in times)
    shortest = min(timing.median for timing in times)
    for row, bars in enumerate(rows.values()):
        for name, (timing, mark) in bars.items():
            y = row + (lanes.index(name) - (len(lanes) - 1) / 2) * thickness
            axes.barh(y, timing.median, thickness * 0.92, color=lane_colour(name),
                      hatch="////" if mark and mark != PINNED else None,
                      edgecolor="white", linewidth=0, error_kw={"linewidth": 0.8, "capsize": 2},
                      xerr=[[timing.median - timing.low], [timing.high - timing.median]])
            axes.annotate(time_text(timing.median) + (f", {mark}" if mark else ""), (min(timing.high, longest), y),
                          (4, 0), textcoords="offset points", va="center", fontsize=8,
                          bbox={"color": "white", "pad": 0})
    wide = longest > 300 * shortest
    if wide:
        axes.set_xscale("log")
        axes.set_xlim(shortest / 2, longest * 12)
        plain_ticks(axes.xaxis)
    else:
        axes.set_xlim(0, longest * 1.4)
    axes.set_xlabel(f"median time (ms{', logarithmic' if wide else ''}), with any 95% interval")
    label_rows(axes, [title for _, title in rows])
    legend(axes, handles=[Patch(color=lane_colour(name), label=literal(lane_title(name))) for name in lanes])


def label_rows(axes: Any, titles: List[str]) -> None:
    axes.set_yticks(range(len(titles)))
    axes.set_yticklabels([literal(title, 26) for title in titles])
    axes.set_ylim(len(titles) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def total_mark(lane: Lane) -> str:
    if lane.wrong:
        return "wrong output"
    return "with a CPU fallback" if any(stage.fell_back for stage in lane.stages) else ""


def stages(case: Case, axes: Any) -> None:
    rows: Rows = {}
    for name, lane in case.lanes.items():
        for stage in lane.stages:
            mark = "wrong output" if stage.wrong else "CPU fallback" if stage.fell_back else ""
            rows.setdefault((0, stage.name), {})[name] = stage.time, mark
    axes.axhline(len(rows) - 0.5, color=GREY, linewidth=0.6)
    for figure in ("resident", "end_to_end"):
        for name, lane in case.lanes.items():
            if figure in lane.totals:
                mark = total_mark(lane) or (PINNED if lane.pinned and figure == "end_to_end" else "")
                rows.setdefault((1, figure.replace("_", " ")), {})[name] = lane.totals[figure], mark
    grouped(axes, rows)


def boards(cases: List[Case], axes: Any) -> None:
    grouped(axes, {(index, case.device): {name: (lane.totals["resident"], total_mark(lane))
                                          for name, lane in case.lanes.items()} for index, case in enumerate(cases)})
    axes.set_xlabel("resident " + axes.get_xlabel())


def breakdown(lane: Lane, axes: Any) -> None:
    """Kernels and transfers are timed in other iterations than the stage, so they are cut to fit its time."""
    rows = []
    for stage in lane.stages:
        total = stage.time.median
        kernels = min(stage.kernel_ms or 0, total)
        transfers = min(stage.transfer_ms or 0, total - kernels)
        known = stage.kernel_ms is not None and stage.transfer_ms is not None
        rest = total - kernels - transfers
        rows.append((stage.name + (" (on the CPU)" if stage.fell_back else ""), kernels, transfers,
                     rest if known else 0, 0 if known else rest))
    if "upload" in lane.totals:
        rows.insert(0, ("upload", 0, lane.totals["upload"].median, 0, 0))
    if "download" in lane.totals:
        rows.append(("download", 0, lane.totals["download"].median, 0, 0))
    left = [0.0] * len(rows)
    for title, colour, widths in (("kernels", BLUE, [row[1] for row in rows]),
                                  ("transfers", VERMILION, [row[2] for row in rows]),
                                  ("the rest", GREY, [row[3] for row in rows]),
                                  ("unknown", "white", [row[4] for row in rows])):
        if title == "unknown" and not any(widths):
            continue
        axes.barh(range(len(rows)), widths, 0.65, left=left, color=colour, label=title,
                  edgecolor=GREY if title == "unknown" else None)
        left = [start + width for start, width in zip(left, widths)]
    for y, total in enumerate(left):
        axes.annotate(time_text(total), (total, y), (4, 0), textcoords="offset points", va="center", fontsize=8)
    axes.set_xlim(0, max(left) * 1.2)
    axes.set_xlabel("time (ms); the rest is launching, waiting, allocating and work on the CPU")
    label_rows(axes, [row[0] for row in rows])
    legend(axes)

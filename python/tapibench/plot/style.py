"""What all plots share. The colours are Okabe and Ito's, which stay apart for colour-blind readers."""
import textwrap
from dataclasses import dataclass
from typing import Any, Callable

from matplotlib import ticker

GREY, BLUE, ORANGE, GREEN, VERMILION, SKY = "#999999", "#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9"
PURPLE, BLACK = "#CC79A7", "#000000"
LANES = {"mat": ("Mat", ORANGE, "s"), "umat": ("UMat", BLUE, "o"), "native": ("native", GREEN, "^"),
         "fused": ("fused", PURPLE, "D"), "npp": ("NPP", SKY, "v"), "arrayfire": ("ArrayFire", BLACK, "P")}


@dataclass
class Chart:
    title: str
    inches: float
    draw: Callable[[Any], None]


def lane_title(name: str) -> str:
    return LANES[name][0] if name in LANES else name


def lane_colour(name: str) -> str:
    return LANES[name][1] if name in LANES else GREY


def lane_marker(name: str) -> str:
    return LANES[name][2] if name in LANES else "x"


def literal(text: object, width: int = 75) -> str:
    """In up to three lines. matplotlib would take what lies between dollar signs for a formula."""
    return textwrap.fill(str(text), width, max_lines=3, placeholder=" ...").replace("$", r"\$")


def time_text(ms: float) -> str:
    return f"{ms * 1e3:.3g} µs" if ms < 0.9995 else f"{ms:.3g} ms" if ms < 999.5 else f"{ms / 1e3:.3g} s"


def plain_ticks(axis: Any) -> None:
    """0.1 and 10 on a logarithmic axis, not powers."""
    axis.set_major_formatter(ticker.FormatStrFormatter("%g"))
    axis.set_minor_formatter(ticker.NullFormatter())
    low, high = axis.get_view_interval()
    if high / low < 100:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))


def legend(axes: Any, **options: Any) -> None:
    axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False, **options)

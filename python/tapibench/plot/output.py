"""Lays charts out, and writes them whole or not at all."""
import base64
import html
import io
import os
from pathlib import Path
from typing import List

import matplotlib
from matplotlib.figure import Figure

from .style import Chart, literal

WIDTH_INCHES = 9
TALLEST_INCHES = 120  # Beyond this, viewers give up on a picture.
MOST_IN_A_PAGE = 200


def picture(charts: List[Chart], kind: str) -> bytes:
    heights = [min(chart.inches, TALLEST_INCHES) for chart in charts]
    with matplotlib.rc_context({"font.size": 9, "axes.spines.top": False, "axes.spines.right": False,
                                "text.usetex": False, "svg.hashsalt": "tapibench"}):
        figure = Figure(figsize=(WIDTH_INCHES, sum(heights)), constrained_layout=True)
        grid = figure.add_gridspec(len(charts), 1, height_ratios=[height - 0.8 for height in heights])
        for row, chart in enumerate(charts):
            axes = figure.add_subplot(grid[row])
            axes.set_title(literal(chart.title), loc="left", fontsize=10, fontweight="bold")
            chart.draw(axes)
        data = io.BytesIO()
        figure.savefig(data, format=kind, dpi=110)
    return data.getvalue()


def page(charts: List[Chart]) -> bytes:
    images = "".join(f'<p><img alt="{html.escape(chart.title)}" src="data:image/svg+xml;base64,'
                     f'{base64.b64encode(picture([chart], "svg")).decode()}"></p>\n' for chart in charts)
    return ('<!DOCTYPE html>\n<html lang="en"><meta charset="utf-8"><title>tapibench</title>\n'
            "<style>body { max-width: 60em; margin: auto; font-family: sans-serif } img { width: 100% }</style>\n"
            f"<h1>tapibench</h1>\n{images}</html>\n").encode()


def save(charts: List[Chart], path: Path) -> int:
    """Returns how many charts were left out."""
    kind = path.suffix.lower()[1:]
    shown = charts[:MOST_IN_A_PAGE]
    while kind != "html" and len(shown) > 1 and sum(chart.inches for chart in shown) > TALLEST_INCHES:
        shown.pop()
    data = page(shown) if kind == "html" else picture(shown, kind)
    temporary = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        temporary.write_bytes(data)
        temporary.replace(path)
    except OSError as error:
        raise OSError(f"{path}: cannot write it: {error.strerror}") from error
    finally:
        temporary.unlink(missing_ok=True)
    return len(charts) - len(shown)

#!/usr/bin/env python3
"""Plots tapibench results. It picks the plots that fit them, and the format by the output's extension."""
import argparse
import importlib.util
import os
import sys
from pathlib import Path

SYSTEM_PYTHON = "/usr/bin/python3"
PROGRAM = Path(sys.argv[0]).name


def require_matplotlib() -> None:
    """A distribution's matplotlib belongs to its own interpreter, which need not be the first on PATH."""
    if importlib.util.find_spec("matplotlib"):
        return
    if os.path.exists(SYSTEM_PYTHON) and sys.executable != SYSTEM_PYTHON:
        os.execv(SYSTEM_PYTHON, [SYSTEM_PYTHON, *sys.argv])
    print(f"{PROGRAM}: matplotlib is missing; install python3-matplotlib", file=sys.stderr)
    sys.exit(2)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", metavar="RESULT", nargs="+", type=Path, help="result files, or folders of them")
    parser.add_argument("-o", "--output", metavar="FILE", required=True, type=Path, help="a .png, .svg or .html")
    options = parser.parse_args()
    if options.output.suffix.lower() not in (".png", ".svg", ".html"):
        parser.error(f"{options.output}: the extension must be .png, .svg or .html")
    require_matplotlib()
    sys.dont_write_bytecode = True
    from tapiplot import choose, output, results

    try:
        charts = choose.charts_for(results.load(options.results))
        if not charts:
            raise results.BadInput("these results hold no timing to plot")
        left_out = output.save(charts, options.output)
    except (results.BadInput, OSError) as error:
        cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
        print(f"{PROGRAM}: {results.plain(cause)}", file=sys.stderr)
        return 2
    if left_out:
        print(f"{PROGRAM}: {left_out} more plots did not fit; give fewer results, or write .html", file=sys.stderr)
    return 0


if __name__ == "__main__":
    sys.exit(main())

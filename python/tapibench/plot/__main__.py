"""Plots tapibench results. It picks the plots that fit them, and the format by the output's extension."""
import argparse
import importlib.util
import sys
from pathlib import Path

PROGRAM = Path(sys.argv[0]).name


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", metavar="RESULT", nargs="+", type=Path, help="result files, or folders of them")
    parser.add_argument("-o", "--output", metavar="FILE", required=True, type=Path, help="a .png, .svg or .html")
    options = parser.parse_args()
    if options.output.suffix.lower() not in (".png", ".svg", ".html"):
        parser.error(f"{options.output}: the extension must be .png, .svg or .html")
    if not importlib.util.find_spec("matplotlib"):
        print(f"{PROGRAM}: matplotlib is missing; install python3-matplotlib, or matplotlib with pip", file=sys.stderr)
        return 2
    from . import choose, output, results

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

"""The `tapibench` command of an installed package."""
import os
import sys

from ._installation import Missing, program, require_libraries


def main() -> int:
    try:
        require_libraries()
        os.execv(program(), ["tapibench", *sys.argv[1:]])
    except (Missing, OSError) as error:
        print(f"tapibench: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())

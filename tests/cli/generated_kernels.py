"""The kernels that the compiler writes for the bundled pipelines and for random ones.

    generated_kernels.py FOLDER    writes each to a file there
"""
import re
import sys
from pathlib import Path

from harness import PIPELINES, ROOT, SMALL, tapibench
from random_pipelines import options_for, random_pipeline

RANDOM_PIPELINES = 40


def sources_of(spec, *arguments):
    header = re.sub(r'\)(opencl|cuda)" \+ R"\1\(', "", tapibench("export", spec, "--device", "cpu", *arguments).stdout)
    return [source for _, source in re.findall(r'R"(opencl|cuda)\((.*?)\)\1"', header, re.DOTALL)
            if "slide_rows" not in source]  # That one is written by hand.


def write_kernels(folder):
    """Gives the files. The random schedules cut and tile as the safe one never does."""
    exports = [(spec, *SMALL) for place in (PIPELINES, ROOT / "bench/pipelines")
               for spec in sorted(place.glob("*.yaml"))]
    for seed in range(RANDOM_PIPELINES):
        (folder / f"random{seed}.yaml").write_text(random_pipeline(seed))
        exports.append((folder / f"random{seed}.yaml", *options_for(seed)))
    files = {}
    for spec, *arguments in exports:
        for index, source in enumerate(sources_of(spec, *arguments)):
            files.setdefault(source, folder / f"{spec.stem}-{index}.cl").write_text(source)
    return list(files.values())


if __name__ == "__main__":
    print(len(write_kernels(Path(sys.argv[1]))), "kernels")

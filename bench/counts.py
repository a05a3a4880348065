#!/usr/bin/env python3
"""What the compilers of boards' GPUs count in the generated kernels. Counts are not times: no kernel is run.

A kernel's cycles are those of one pass through all its code for each work-item, over the pixels of the first input. A
strip's turn is counted apart, as what the kernel loses without it, and is taken as often as it is made. The other
kernels' loops count once. The hand-written kernels are compiled too, but their loops follow the pixels, so they add no
cycles.

scripts/targets.sh gets the compilers, and runs this.
"""
import argparse
import os
import re
import struct
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from common import PROGRAMS, compiled_pipelines, output_of
from compilers.gpus import Counts, Gpu, gpus

LEAST_SIMD_WIDTH = 16
MOST_OF_EARLIER_CYCLES = 0.5
SMALL = "320x240"


@dataclass
class Launch:
    name: str
    source: str
    items: float  # For each pixel, as are the turns.
    turns: float = 0

    def without_turns(self) -> "Launch":
        return Launch(self.name, re.sub(r"; turn < [^;]*;", "; turn < 0;", self.source), self.items)


def only_kernel(source: str, name: str) -> str:
    """The source without its other kernels."""
    for other in reversed(list(re.finditer(rf"__kernel\b(?![^{{;]*\b{name}\s*\()[^{{;]*{{", source))):
        depth, end = 1, other.end()
        while depth > 0 and end < len(source):
            depth += {"{": 1, "}": -1}.get(source[end], 0)
            end += 1
        source = source[:other.start()] + source[end:]
    return source


def pixels_of(spec: Path, *options: str) -> int:
    size = re.findall(r"(\d+)x(\d+)", output_of("tapibench", "check", spec, *options, "--json"))
    return int(size[0][0]) * int(size[0][1])


def launches_in(header: str) -> list[Launch]:
    """Of an exported header's first program, whose words are as src/runtime/program_text.hpp writes them."""
    header = re.sub(r'\)(opencl|program)" \+ R"\1\(', "", header)
    sources = re.findall(r'saved\[0\]\.sources.*?R"opencl\((.*?)\)opencl"', header, re.DOTALL)
    words = re.findall(r'saved\[0\]\.text.*?R"program\((.*?)\)program"', header, re.DOTALL)[0].split()
    names = {name.encode().hex(): name for source in sources for name in re.findall(r"__kernel void (\w+)", source)}
    formulas_start, formula_words, place_of_constant = 4, 8, 5
    launches = []
    for at in range(len(words)):
        # A long name is written in two words.
        end = next((end for end in (at + 2, at + 1) if "".join(words[at:end]) in names), None)
        if end is None:
            continue
        numbers = end + 2 + 3 * int(words[end + 1])
        groups, group_size = map(int, words[numbers + 1 + int(words[numbers]):][:2])
        bits = int(words[formulas_start + formula_words * groups + place_of_constant])
        items = struct.unpack("d", struct.pack("q", bits))[0] * group_size
        launches.append(Launch(names["".join(words[at:end])], sources[int(words[end])], items))
    return launches


def generated_launches(program: Path, spec: Path, *options: str) -> list[Launch]:
    with tempfile.TemporaryDirectory() as folder:
        header = Path(folder) / "header.hpp"
        explained = subprocess.check_output([program, "export", spec, "--device", "cpu", "--explain", "-o", header,
                                             *options], text=True, stderr=subprocess.DEVNULL)
        summaries = " ".join(explained.split()).split("kernel: ")[1:]
        launches = launches_in(header.read_text())[-len(summaries):]  # A slot may have a kernel's name.
    pixels = pixels_of(spec)
    for launch, summary in zip(launches, summaries, strict=True):
        turns = re.findall(r"(\d+) turns", summary)
        launch.turns = int(turns[0]) / pixels if turns else 0
        launch.items = launch.items / pixels if launch.name.startswith("tb_") else 0
    return launches


def opencvs_launches(spec: Path, folder: Path) -> list[Launch]:
    """As UMat makes them on the CPU's OpenCL device, for a small frame. Launches that are alike count once."""
    kept = folder / "opencv" / spec.stem
    if not kept.exists():
        kept.mkdir(parents=True)
        output_of("tapibench", "run", spec, "--set", f"size={SMALL}", "--device", "opencl-cpu", "--lanes", "umat",
                  "--processes", 1, "--warmup", 0, "--iterations", 1, "--timeout", 600,
                  env={"OPENCV_OPENCL_RUNTIME": str(folder / "keep-kernels.so"), "KEEP_KERNELS_IN": str(kept),
                       "OPENCV_OPENCL_CACHE_ENABLE": "0"})
    pixels = pixels_of(spec, "--set", f"size={SMALL}")
    lines = [line.split() for line in sorted(set((kept / "launches.txt").read_text().splitlines()))]
    launches = [Launch(name, Path(file).read_text(), int(items) / pixels) for file, name, items in lines]
    return [launch for launch in launches if "opencv" in launch.source.lower() or "-D " in launch.source]


def compile_all(gpu: Gpu, launches: list[Launch]) -> list[Optional[Counts]]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(lambda launch: gpu.compile(only_kernel(launch.source, launch.name)), launches))


def cycles_of(gpu: Gpu, launches: list[Launch]) -> list[float]:
    """A kernel that does not compile counts nothing."""
    def of_passes(kernels: list[Launch]) -> list[float]:
        return [one.cycles or 0 if one else 0 for one in compile_all(gpu, kernels)]

    set_ups = of_passes([launch.without_turns() if launch.turns else launch for launch in launches])
    return [launch.items * set_up + launch.turns * (whole - set_up)
            for launch, whole, set_up in zip(launches, of_passes(launches), set_ups)]


def total_text(gpu: Gpu, launches: list[Launch]) -> str:
    return f"{sum(cycles_of(gpu, launches)):.3g}" + ("" if all(compile_all(gpu, launches)) else " and a failure")


def fault_of(counts: Optional[Counts]) -> Optional[str]:
    if counts is None:
        return "does not compile"
    if counts.spills:
        return "spills"
    return f"has SIMD {counts.simd_width}" if (counts.simd_width or LEAST_SIMD_WIDTH) < LEAST_SIMD_WIDTH else None


def report(gpu: Gpu, specs: list[Path], options: argparse.Namespace) -> bool:
    """Returns whether every target is met."""
    print(f"\n{gpu.name}\n| pipeline | kernels | cycles | before | OpenCV's | faults |")
    is_met = True
    for spec in specs:
        launches = generated_launches(PROGRAMS / "tapibench", spec, "--target", options.target or gpu.target)
        counts = compile_all(gpu, launches)
        faults = [f"{launch.name} {fault_of(one)}" for launch, one in zip(launches, counts) if fault_of(one)]
        has_cycles = any(one and one.cycles for one in counts)
        cycles = cycles_of(gpu, launches) if has_cycles else [0] * len(launches)
        cells = [total_text(gpu, launches) if has_cycles else "", "", ""]
        if has_cycles and options.before:
            earlier = [launch for launch in generated_launches(options.before, spec) if launch.items]
            cells[1] = total_text(gpu, earlier)
            if all(compile_all(gpu, earlier)) and sum(cycles) > MOST_OF_EARLIER_CYCLES * sum(cycles_of(gpu, earlier)):
                faults.append("over half the earlier cycles")
        if has_cycles and options.opencv:
            cells[2] = total_text(gpu, opencvs_launches(spec, options.folder))
        print("| " + " | ".join([spec.stem, str(len(launches)), *cells, "; ".join(faults)]) + " |", flush=True)
        for launch, one, own in zip(launches, counts, cycles) if options.verbose else []:
            print(f"    {launch.name}: {own:.3g} cycles in {launch.turns:.3g} turns; {one}")
        is_met = is_met and not faults
    return is_met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="where the compilers are")
    parser.add_argument("--gpus", nargs="+", choices=list(gpus(Path())), default=list(gpus(Path())))
    parser.add_argument("--pipelines", nargs="+", type=Path, default=compiled_pipelines())
    parser.add_argument("--target", help="in the place of each GPU's own")
    parser.add_argument("--before", type=Path, help="an earlier tapibench, whose default header's cycles to set beside")
    parser.add_argument("--opencv", action="store_true", help="set the cycles of OpenCV's own kernels beside them")
    parser.add_argument("--verbose", action="store_true", help="list each kernel")
    options = parser.parse_args()
    options.folder = options.folder.resolve()
    verdicts = [report(gpus(options.folder)[name], options.pipelines, options) for name in options.gpus]
    raise SystemExit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()

"""Exported classes that take any size, each held to its reference at many sizes, with new arguments and on ROIs.

    random_classes.py FOLDER FIRST COUNT    tries COUNT random pipelines, from the seed FIRST on
"""
import json
import random
import re
import sys
from pathlib import Path

from harness import ROOT, resolved
from random_pipelines import Maker, with_any_size, with_arguments
from test_export import NO_DEVICE, build_and_run, export

STAGES = 4
CLASSES_IN_PROGRAM = 8


def random_pipeline(seed):
    """All its inputs have one size."""
    drawn = (Maker(seed * 1000 + attempt).pipeline(STAGES) for attempt in range(1000))
    pipeline = next(one for one in drawn if len({str(keys["size"]) for keys in one["inputs"].values()}) == 1)
    if seed % 2 == 1:
        pipeline = with_arguments(pipeline, random.Random(seed))
    return json.dumps({"name": f"random{seed}", **with_any_size(pipeline)})


def argument_text(argument):
    """It takes its values in turn."""
    def cpp(value):
        numbers = ", ".join(map(repr, sum(value, []) if argument["type"] == "matrix" else
                                value if isinstance(value, list) else [value]))
        if argument["type"] == "matrix":
            return f"cv::Mat(cv::Mat(std::vector<double>{{{numbers}}}, true).reshape(1, {len(value)}))"
        kind = {"int": "int", "real": "double"}.get(argument["type"], "cv::" + argument["type"].capitalize())
        return f"{kind}({numbers})"

    return f"(c.frame % 2 == 0 ? {cpp(argument['values'][0])} : {cpp(argument['values'][-1])})"


def use_of(spec, header, options):
    inputs = re.findall(r"^// \w+: (\d+)x(\d+) (\w+), an input\.$", header, re.MULTILINE)
    outputs = re.findall(r"^// \w+: (.*), an output; (.*)\.$", header, re.MULTILINE)
    arguments = [f"c.in({i})" for i in range(len(inputs))]
    arguments += map(argument_text, resolved(spec, "--any-size", *options)[0]["spec"].get("arguments", {}).values())
    arguments += [f"c.outputs[{i}].numbers" if "number" in shape else f"c.out({i})"
                  for i, (shape, _) in enumerate(outputs)]
    claims = [f"{{{str(claim.split(';')[0] == 'exact').lower()}, {str(claim == 'exact').lower()}}}"
              for _, claim in outputs]
    call = f"({', '.join(arguments)})"
    return f"""  {{
    {header[3:header.index(':')]} pipeline;
    any_size::try_sizes({{"{spec.stem}", {{{', '.join(f'CV_{kind}' for _, _, kind in inputs)}}},
                         {{{', '.join(claims)}}}, {str('run as UMat calls' in header).lower()},
                         [&](const any_size::Call& c) {{
                           c.is_reference ? pipeline.reference{call} : pipeline{call};
                         }}}},
                        {{{{{inputs[0][0]}, {inputs[0][1]}}}}});
  }}
"""


def write_program(exports, folder, options=()):
    """`exports` are pairs of a pipeline and the options of its export."""
    uses = "".join(use_of(spec, export(spec, folder, "--any-size", *options, *own), options) for spec, own in exports)
    files = [ROOT / "tests/programs/any_size.hpp", *(f"{spec.stem}.hpp" for spec, _ in exports)]
    (folder / "main.cpp").write_text("".join(f'#include "{file}"\n' for file in files) + f"int main() {{\n{uses}}}\n")


def verdicts(printed):
    """The faults, and how many calls of each class were compared."""
    counts = {name: int(count) for name, count in re.findall(r"^compared (\S+) (\d+)$", printed, re.MULTILINE)}
    return [line for line in printed.splitlines() if not line.startswith("compared ")], counts


def write_random_program(seeds, folder):
    for seed in seeds:
        (folder / f"random{seed}.yaml").write_text(random_pipeline(seed))
    write_program([(folder / f"random{seed}.yaml", [*NO_DEVICE, "--schedule", f"random:{seed}"]) for seed in seeds],
                  folder)


def main(folder, first, count):
    wrong = 0
    for start in range(int(first), int(first) + int(count), CLASSES_IN_PROGRAM):
        own = Path(folder, str(start))
        own.mkdir(parents=True, exist_ok=True)
        write_random_program(range(start, min(start + CLASSES_IN_PROGRAM, int(first) + int(count))), own)
        faults, counts = verdicts(build_and_run(own / "main.cpp", own, "-std=c++11"))
        wrong += len(faults)
        print("".join(f"{fault}\n" for fault in faults) + f"{sum(counts.values())} calls of {len(counts)} classes.")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

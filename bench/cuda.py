#!/usr/bin/env python3
"""The fused lane's resident time on CUDA against OpenCL, on one NVIDIA GPU, in fresh processes by turns.

With --torch it times the letterbox instead, from tensor to tensor: `tapibench.load` against PyTorch.
"""
import argparse
import statistics
import sys
from pathlib import Path
from typing import Any

from common import FUSED, ROOT, judged, output_of, pipeline, ratio, run

EACH, MEAN, OVER_TORCH_COMPILE = 1, 1.15, 2
DEVICES = ("gpu", "cuda")  # Where there are both, a GPU is OpenCL's.


def resident_ms(spec: Path, device: str, schedule: str) -> float:
    result = run(spec, "--device", device, "--lanes", "fused", "--schedule", schedule, "--quick", "--processes", 1,
                 "--no-tap")
    lane = result["cases"][0]["lanes"]["fused"]
    if any(stage["check"]["status"] != "match" for stage in lane["stages"]):
        raise SystemExit(f"{spec.stem}: the fused lane is wrong")
    if (result["device"]["api"] == "cuda") != (device == "cuda"):
        raise SystemExit("This needs a GPU that has both OpenCL and CUDA.")
    return float(lane["resident"]["median_ms"])


def against_opencl(specs: list[Path], schedule: str, rounds: int) -> None:
    gains = []
    print("| pipeline | OpenCL, ms | CUDA, ms | gain |")
    for spec in specs:
        for device in DEVICES if schedule == "auto" else ():
            output_of("tapibench", "export", spec, "--device", device, "--explain")  # It searches, and caches.
        opencl, cuda = zip(*[[resident_ms(spec, device, schedule) for device in DEVICES] for _ in range(rounds)])
        gain, error = ratio(opencl, cuda)
        gains.append(gain)
        print(f"| {spec.stem} | {statistics.geometric_mean(opencl):.3g} | {statistics.geometric_mean(cuda):.3g} "
              f"| {judged(gain, EACH)} ±{error:.0%} |", flush=True)
    print(f"The geometric mean is {judged(statistics.geometric_mean(gains), MEAN)}.")


def against_pytorch() -> None:
    """Each call is followed by a wait for the device."""
    sys.path.insert(0, str(ROOT / "python"))
    import torch

    import jit
    import tapibench

    def finished(function: jit.Function) -> jit.Function:
        def call(image: Any) -> None:
            function(image)
            torch.cuda.synchronize()
        return call

    image = torch.randint(0, 256, (1080, 1920, 3), dtype=torch.uint8, device="cuda")
    functions = {"load": tapibench.load("letterbox", device="cuda"), "jit": tapibench.jit(jit.letterbox, always=True),
                 "PyTorch": jit.letterbox_in_pytorch, "torch.compile": torch.compile(jit.letterbox_in_pytorch)}
    expected = torch.from_numpy(jit.letterbox(image.cpu().numpy())).flatten()
    for name in ("load", "jit"):
        torch.testing.assert_close(functions[name](image).cpu().flatten(), expected)
    timed = {name: finished(function) for name, function in functions.items()}
    for function in timed.values():
        jit.settle(function, image, 1)
    times = jit.medians_ms(timed, image)
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}.\n| the letterbox | ms | load's gain |")
    for name, own in times.items():
        target = OVER_TORCH_COMPILE if name == "torch.compile" else None
        print(f"| {name} | {own:.3g} | {judged(own / times['load'], target)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pipelines", nargs="*", type=Path,
                        default=[*map(pipeline, FUSED), *sorted((ROOT / "bench/pipelines").glob("*.yaml"))])
    parser.add_argument("--schedule", default="auto", choices=["auto", "safe"])
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--torch", action="store_true")
    options = parser.parse_args()
    if options.torch:
        against_pytorch()
    else:
        against_opencl(options.pipelines, options.schedule, options.rounds)


if __name__ == "__main__":
    main()

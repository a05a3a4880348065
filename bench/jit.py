#!/usr/bin/env python3
"""A detector's letterbox, from and to NumPy arrays: plain, under `tapibench.jit`, and rewritten in PyTorch.

It also gives what Python costs for each op of a steady call. Run it with the Python whose cv2 is to be measured.
"""
import argparse
import statistics
import sys
import time
from typing import Any, Callable

import cv2
import numpy as np

from common import ROOT, judged

sys.path.insert(0, str(ROOT / "python"))
import tapibench  # noqa: E402

Function = Callable[[Any], Any]
SIDE, GREY = 640, 114
OVER_PLAIN, OVER_TORCH = 10, 1
ROUNDS, CALLS_IN_ROUND = 10, 20


def fitted(image: Any) -> tuple[int, int, int, int]:
    """The scaled picture's width and height, and its left and top margins."""
    scale = min(SIDE / image.shape[0], SIDE / image.shape[1])
    width, height = round(image.shape[1] * scale), round(image.shape[0] * scale)
    return width, height, (SIDE - width) // 2, (SIDE - height) // 2


def letterbox(image: Any) -> Any:
    width, height, left, top = fitted(image)
    image = cv2.resize(image, (width, height))
    image = cv2.copyMakeBorder(image, top, SIDE - height - top, left, SIDE - width - left, cv2.BORDER_CONSTANT,
                               value=(GREY, GREY, GREY))
    image = cv2.cvtColor(image, cv2.COLOR_BGR2RGB) / 255.0
    return np.ascontiguousarray(image.transpose(2, 0, 1)[None]).astype(np.float32)


def letterbox_in_pytorch(image: Any) -> Any:
    import torch
    width, height, left, top = fitted(image)
    planes = image.permute(2, 0, 1)[None].float()
    planes = torch.nn.functional.interpolate(planes, (height, width), mode="bilinear")
    planes = torch.nn.functional.pad(planes, (left, SIDE - width - left, top, SIDE - height - top), value=GREY)
    return (planes.flip(1) / 255).contiguous()


def torch_rewrites() -> dict[str, Function]:
    import torch

    def from_numpy(function: Function) -> Function:
        return lambda image: function(torch.from_numpy(image).cuda()).cpu().numpy()

    return {"PyTorch": from_numpy(letterbox_in_pytorch),
            "torch.compile": from_numpy(torch.compile(letterbox_in_pytorch))}


def settle(function: Function, image: Any, seconds: float) -> None:
    """Lets it compile, and earn its swaps."""
    function(image)
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        function(image)


def medians_ms(functions: dict[str, Function], image: Any) -> dict[str, float]:
    """The functions take turns."""
    samples: dict[str, list[float]] = {name: [] for name in functions}
    for _ in range(ROUNDS):
        for name, function in functions.items():
            for _ in range(CALLS_IN_ROUND):
                start = time.perf_counter()
                function(image)
                samples[name].append((time.perf_counter() - start) * 1e3)
    return {name: statistics.median(own) for name, own in samples.items()}


def chain(length: int) -> Function:
    """Half of its ops are cv2's, and half NumPy's."""
    def ops(first: Any) -> Any:
        image = first
        for _ in range(length // 2):
            image = cv2.absdiff(image, first) + image
        return image
    return ops


def microseconds_for_op(device: str) -> float:
    """What a longer chain adds, on an image so small that its kernel's time is the launch's."""
    short, long = 4, 44
    image = np.zeros((32, 48), np.uint8)
    chains = {str(length): tapibench.jit(chain(length), device=device, always=True) for length in (short, long)}
    for function in chains.values():
        settle(function, image, 0.5)
    times = medians_ms(dict(chains), image)
    return (times[str(long)] - times[str(short)]) * 1e3 / (long - short)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--torch", action="store_true", help="also time PyTorch, which needs CUDA")
    parser.add_argument("--settle", type=float, default=5, help="seconds before the timing")
    options = parser.parse_args()
    image = np.random.default_rng(0).integers(0, 256, (1080, 1920, 3), np.uint8)
    jitted = tapibench.jit(letterbox, device=options.device)
    settle(jitted, image, options.settle)
    if not np.array_equal(jitted(image), letterbox(image)):
        raise SystemExit("jit gives another result")
    times = medians_ms({"jit": jitted, "plain": letterbox, **(torch_rewrites() if options.torch else {})}, image)
    ours = times.pop("jit")
    print(f"cv2 {cv2.__version__}, NumPy {np.__version__}. With jit it takes {ours:.3g} ms.\n{jitted.explain()}")
    print("| the letterbox | ms | jit's gain |")
    for name, theirs in times.items():
        print(f"| {name} | {theirs:.3g} | {judged(theirs / ours, OVER_PLAIN if name == 'plain' else OVER_TORCH)} |")
    print(f"Each op of a steady call costs {microseconds_for_op(options.device):.1f} us of Python.")


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""The canny loop of loops.cpp in Python, for bench/accelerate.py.

    loops.py python_canny|python_canny_on_mat SECONDS

It prints the median time of a frame in the last third of the run, in milliseconds.
"""
import statistics
import sys
import time
from typing import Any

import cv2
import numpy as np

WIDTH, HEIGHT, PIXELS_FOR_DISC, FEWEST_FRAMES = 2560, 1440, 2000, 15


def scene() -> Any:
    random = np.random.default_rng(1)
    image = np.full((HEIGHT, WIDTH, 3), 128, np.uint8)
    for _ in range(WIDTH * HEIGHT // PIXELS_FOR_DISC):
        x, y, radius, *colour = random.integers([0, 0, 4, 0, 0, 0], [WIDTH, HEIGHT, 50, 256, 256, 256]).tolist()
        cv2.circle(image, (x, y), radius, colour, cv2.FILLED)
    return image


def main() -> None:
    is_on_mat = sys.argv[1].endswith("_on_mat")
    frame = scene() if is_on_mat else cv2.UMat(scene())
    times: list[float] = []
    end = time.monotonic() + float(sys.argv[2])
    while len(times) < FEWEST_FRAMES or time.monotonic() < end:
        start = time.perf_counter()
        gray = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
        cv2.Canny(cv2.GaussianBlur(gray, (7, 7), 1.5), 0, 50)
        if not is_on_mat:
            cv2.ocl.finish()
        times.append((time.perf_counter() - start) * 1e3)
    print(statistics.median(times[-len(times) // 3:]))


if __name__ == "__main__":
    main()

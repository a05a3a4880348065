"""Arrays in pinned memory."""
from __future__ import annotations

import ctypes
import timeit
from typing import Any

import numpy as np

from ._arrays import Array
from ._binding import Handle
from ._service import device_of_opencv, service

TIMED_BYTES = 1 << 18
TOLERATED_SLOWDOWN = 4


def empty(shape: Any, dtype: Any = float, *, device: str | None = None) -> Array:
    """As numpy.empty, in memory that crosses the bus at its full rate.

    It is ordinary memory where there is no device, or where the CPU would read the other slowly.
    `device` is as for `jit`.
    """
    ordinary = np.empty(shape, dtype)
    if ordinary.nbytes == 0 or ordinary.dtype.hasobject:
        return ordinary
    try:
        context = service().device(device or device_of_opencv()).context
        library = service().library()
        pinned = Handle(library, library.pin(context, ordinary.nbytes))
    except RuntimeError:
        return ordinary
    memory: Any = (ctypes.c_char * ordinary.nbytes).from_address(library.pinned_data(pinned))
    memory.owner = pinned
    if _is_slow_to_read(np.frombuffer(memory, np.uint8)[:TIMED_BYTES]):
        return ordinary
    return np.ndarray(ordinary.shape, ordinary.dtype, memory)


def _is_slow_to_read(mapped: Array) -> bool:
    """Some boards map memory past the CPU's caches."""
    def seconds_to_copy(array: Array) -> float:
        return min(timeit.repeat(array.copy, number=1, repeat=4))

    return seconds_to_copy(mapped) > TOLERATED_SLOWDOWN * (seconds_to_copy(mapped.copy()) + 1e-6)

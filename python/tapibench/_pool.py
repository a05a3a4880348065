"""Has NumPy take the memory of large results from the binding's pool."""
from __future__ import annotations

import ctypes
import functools
import math
from typing import Any, Callable, NamedTuple

import numpy as np

from ._arrays import Array, DType
from ._service import service

LEAST_POOLED_BYTES = 1 << 17  # Below this, the C library keeps freed memory itself.
SET_HANDLER = 304  # The place of PyDataMem_SetHandler in NumPy's table of functions, since 1.22.
CAPSULE_NAME = b"mem_handler"  # A capsule keeps only a pointer to this.


class Handler(NamedTuple):
    set: Callable[[Any], Any]  # Gives NumPy an allocator for this thread, and returns the one before.
    pool: Any


@functools.lru_cache(maxsize=None)
def _handler() -> Handler | None:
    if np.lib.NumpyVersion(np.__version__) < "1.22.0":
        return None
    api, pointer = ctypes.pythonapi, ctypes.c_void_p
    open_capsule = ctypes.PYFUNCTYPE(pointer, ctypes.py_object, ctypes.c_char_p)(("PyCapsule_GetPointer", api))
    make_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, pointer, ctypes.c_char_p, pointer)(("PyCapsule_New", api))
    core = getattr(np, "_core" if np.lib.NumpyVersion(np.__version__).major >= 2 else "core")
    table = ctypes.cast(open_capsule(core._multiarray_umath._ARRAY_API, None), ctypes.POINTER(pointer))
    return Handler(ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object)(table[SET_HANDLER]),
                   make_capsule(service().library().array_pool(), CAPSULE_NAME, None))


def result_array(shape: tuple[int, ...], dtype: DType, like: Array = None) -> Array:
    """As numpy.empty, or as empty_like if there is a `like`. It is an ordinary array, which owns its memory."""
    handler = _handler() if math.prod(shape) * dtype.itemsize >= LEAST_POOLED_BYTES else None
    before = handler and handler.set(handler.pool)
    try:
        return np.empty(shape, dtype) if like is None else np.empty_like(like, dtype, shape=shape)
    finally:
        if handler:
            handler.set(before)

"""NumPy's types beside OpenCV's."""
from __future__ import annotations

import ctypes
from typing import Any, Sequence

import numpy as np

Array = Any  # An ndarray of any shape and dtype. NumPy's own annotations differ between its releases.
DType = Any

# In the order in which OpenCV numbers them.
DEPTHS = ("8U", "8S", "16U", "16S", "32S", "32F", "64F", "16F")
DTYPES = tuple(map(np.dtype, ("uint8", "int8", "uint16", "int16", "int32", "float32", "float64", "float16")))
DEPTH_OF = {np.dtype(bool): 0, **{dtype: depth for depth, dtype in enumerate(DTYPES)}}
SCALAR_ELEMENTS = 4
MOST_CHANNELS = 4  # Of an image that kernels take.


def as_scalar(numbers: Sequence[float]) -> list[float]:
    """Padded with zeros, as a cv::Scalar is."""
    return [*numbers, *[0.0] * (SCALAR_ELEMENTS - len(numbers))]


def type_name(dtype: DType, channels: int) -> str:
    return f"{DEPTHS[DEPTH_OF[dtype]]}C{channels}"


def parse_type(name: str) -> tuple[DType, int]:
    depth, channels = name.split("C")
    return DTYPES[DEPTHS.index(depth)], int(channels)


def image_shape(rows: int, cols: int, channels: int) -> tuple[int, ...]:
    return (rows, cols) if channels == 1 else (rows, cols, channels)


def sides_of(image: Array) -> tuple[int, int, int]:
    """The rows, columns and channels that cv2 takes an array of up to three dimensions for."""
    rows, cols, channels = (*image.shape, 1, 1, 1)[:3]
    return rows, cols, channels


def address_of(array: Array) -> int:
    """NumPy's ABI has the pointer right after the object's head. Its `ctypes.data` takes ten times as long."""
    return ctypes.c_size_t.from_address(id(array) + object.__basicsize__).value


def has_dense_rows(image: Array) -> bool:
    """Whether an image lies as a Mat can: with no gaps but between its rows."""
    return bool(image.flags.c_contiguous or (image[0].flags.c_contiguous and image.strides[0] >= image[0].nbytes))

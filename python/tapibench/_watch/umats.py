"""What a cv2.UMat is. cv2 does not tell its size, so that is read from the cv::UMat behind it."""
from __future__ import annotations

import ctypes
import struct
import sys
from typing import Any, NamedTuple

from .._arrays import DTYPES, DType, image_shape

# The first fields of a cv::UMat, from OpenCV 4.0 to 5.0: flags, dims, rows, cols, allocator, usageFlags, u and offset.
FIELDS = struct.Struct("4iPiPN")
SUBMATRIX_FLAG, TYPE_MASK = 1 << 15, 0xfff


class Header(NamedTuple):
    rows: int
    cols: int
    channels: int
    depth: int
    storage: int  # Its UMatData, which its views share.
    offset: int
    is_view: bool

    def shape(self) -> tuple[int, ...]:
        return image_shape(self.rows, self.cols, self.channels)

    def dtype(self) -> DType:
        return DTYPES[self.depth]


def umat_type() -> Any:
    return getattr(sys.modules.get("cv2"), "UMat", ())


def header_of(umat: Any) -> Header | None:
    """None if it is empty, has over two dimensions, or has a depth that OpenCV 4 lacks."""
    address = ctypes.c_size_t.from_address(id(umat) + object.__basicsize__).value
    if address == 0:
        return None
    flags, _, rows, cols, _, _, storage, offset = FIELDS.unpack(ctypes.string_at(address, FIELDS.size))
    more_channels, depth = divmod(flags & TYPE_MASK, sys.modules["cv2"].CV_8UC2)
    if min(rows, cols) <= 0 or storage == 0 or depth >= len(DTYPES):
        return None
    return Header(rows, cols, more_channels + 1, depth, storage, offset, flags & SUBMATRIX_FLAG != 0)


def buffer_of(umat: Any, is_written: bool = False) -> int:
    """Its cl_mem; 0 if it has none."""
    cv2 = sys.modules["cv2"]
    try:
        return int(umat.handle(cv2.ACCESS_RW if is_written else cv2.ACCESS_READ) or 0)
    except cv2.error:  # A C++ module of the program's has it mapped.
        return 0

"""A call's arguments and results, as the log's Values."""
from __future__ import annotations

import struct
from collections import deque
from enum import IntEnum
from typing import Any, NamedTuple, Sequence

import numpy as np

from .._arrays import DEPTH_OF, Array, address_of, as_scalar, has_dense_rows, sides_of
from .._jit.nodes import SHORT
from . import forms
from .forms import Parameter
from .umats import buffer_of, header_of, umat_type


class Is(IntEnum):
    """cvtap's Value::Form."""
    (NUMBERS, TEXT, OBJECT, EMPTY, MAT, UMAT, SMALL, RECTS, KEY_POINTS, MATCHES, CONTOURS, NEIGHBOURS,
     UNREADABLE) = range(13)


RETURNED = 255  # The index of what a call returns.
MOST_INLINE_NUMBERS, MOST_DESCRIBED_ITEMS, MOST_HANDLES, LONGEST_TEXT, MOST_PARENTS = 64, 4, 6, 4096, 64
SPATIAL_MOMENTS = 10  # The first values in the dict that cv2.moments gives.
SCRIPT_VALUE, HANDLES = struct.Struct("13qQP2q"), struct.Struct(f"{MOST_HANDLES}Q")
NO_HANDLES = bytes(HANDLES.size)
UNKNOWN_HANDLE = 1  # Of a UMat that has no buffer. Zero would end the list.

# While recording: the latest UMats that views were made of, by their storage.
_parents: dict[int, Any] = {}
# And the latest numbers that calls have returned. Python shares its small ints, so no int is among them.
_returned: deque[Any] = deque(maxlen=16)
RETURNED_EARLIER = 1  # cvtap's Value::kReturnedEarlier.


class Picture(NamedTuple):
    """An image as a part of the whole that its storage holds."""
    whole: Array
    storage: int
    rows: int
    cols: int
    x: int = 0
    y: int = 0
    is_stacked: bool = False


def numbers_in(value: Any) -> list[float] | None:
    """None if it holds anything else. None of the program's code runs."""
    if isinstance(value, (int, float, np.integer, np.floating, np.bool_)):
        return [float(value)]
    if type(value) is np.ndarray and value.size <= MOST_INLINE_NUMBERS and value.dtype.kind in "biuf":
        return list(map(float, value.ravel().tolist()))
    if type(value) not in (tuple, list) or len(value) > MOST_INLINE_NUMBERS:
        return None
    numbers: list[float] = []
    for item in value:
        more = numbers_in(item)
        if more is None:
            return None
        numbers += more
    return numbers


def note_returned(result: Any) -> None:
    _returned.extend(one for one in (result if type(result) is tuple else (result,))
                     if isinstance(one, (float, np.number)))


def was_returned(number: Any) -> bool:
    """Such a number is no constant, even if it is the same in all frames, as the brightest pixel may be."""
    return any(number is one for one in tuple(_returned))


def _storage_of(number: Any) -> int:
    return RETURNED_EARLIER if was_returned(number) else 0


def as_mat(array: Array) -> Array | None:
    """The array in two or three dimensions, as cv2 takes it. None if no Mat has its dtype."""
    array = np.asarray(array, np.int32 if array.dtype == np.int64 else None)
    if array.dtype not in DEPTH_OF or array.size == 0:
        return None
    if is_stacked(array):
        return array.reshape(-1, array.shape[-1])
    return array.reshape(-1, 1) if array.ndim < 2 else array[:, :, 0] if array.shape[2:] == (1,) else array


def is_stacked(array: Array) -> bool:
    return bool(array.ndim > 3 or array.shape[2:] > (SHORT,))


def base_of(array: Array) -> Array | None:
    """The image that it is a view of, if there is one."""
    base = array.base
    is_image = type(base) is np.ndarray and base.ndim in (2, 3) and not is_stacked(base) and base.flags.c_contiguous
    return base if is_image and base.dtype == array.dtype else None


def picture_of(array: Array) -> Picture | None:
    image = as_mat(array)
    if image is None:
        return None
    image = image if has_dense_rows(image) else np.ascontiguousarray(image)
    rows, cols, channels = sides_of(image)
    base = None if is_stacked(array) else base_of(image)
    if base is not None and sides_of(base)[2] == channels and (rows == 1 or image.strides[0] == base.strides[0]):
        y, rest = divmod(address_of(image) - address_of(base), base.strides[0])
        x, rest = divmod(rest, channels * base.itemsize)
        if rest == 0 and x + cols <= base.shape[1]:
            return Picture(base, address_of(base), rows, cols, x, y)
    return Picture(image, address_of(image), rows, cols, is_stacked=is_stacked(array))


def keep_parent(umat: Any) -> None:
    """cv2 gives no way from a view to its parent."""
    header = header_of(umat)
    if header is not None and not header.is_view:
        _parents.pop(header.storage, None)
        _parents[header.storage] = umat
        if len(_parents) > MOST_PARENTS:
            del _parents[next(iter(_parents))]


def _picture_of_umat(umat: Any) -> Picture | None:
    header = header_of(umat)
    parent = _parents.get(header.storage) if header and header.is_view else umat
    if parent is None or (header is None and umat.get() is None):
        return None
    pixels = parent.get()
    if header is None:  # A blob.
        return picture_of(pixels)
    whole = pixels.reshape(-1, *header.shape()[1:]) if pixels.ndim == 1 else pixels
    y, rest = divmod(header.offset, whole.strides[0])
    return Picture(whole, header.storage, header.rows, header.cols, rest // whole.strides[1], y)


def _on_host(value: Any) -> Any:
    return value.get() if isinstance(value, umat_type()) else value


def _is_contour(value: Any) -> bool:
    header = header_of(value) if isinstance(value, umat_type()) else None
    if header is not None:
        return bool(header.dtype() == np.int32 and header.channels == 2)
    return isinstance(value, np.ndarray) and value.dtype in (np.int32, np.int64) and value.shape[-1:] == (2,) and (
        value.ndim < 3 or 1 in value.shape[:2])


def _column_of(kind: int, items: Any) -> tuple[Is, Array]:
    """As ops::as_column lays a list out."""
    if kind == forms.RECTS:
        return Is.RECTS, np.array(items, np.int32).reshape(-1, 1, 4)
    if kind == forms.KEY_POINTS:
        rows = [(*one.pt, one.size, one.angle, one.response, one.octave, one.class_id) for one in items]
        return Is.KEY_POINTS, np.array(rows, np.float32).reshape(-1, 1, 7)
    if kind == forms.MATCHES:
        rows = [(one.queryIdx, one.trainIdx, one.imgIdx, one.distance) for one in items]
        return Is.MATCHES, np.array(rows, np.float32).reshape(-1, 1, 4)
    if kind == forms.NEIGHBOURS:
        rows = [row for index, own in enumerate(items)
                for row in [(one.queryIdx, one.trainIdx, index, one.distance) for one in own] or [(-1, -1, index, 0)]]
        return Is.NEIGHBOURS, np.array(rows, np.float32).reshape(-1, 1, 4)
    rows = [(x, y, index) for index, one in enumerate(items) for x, y in _on_host(one).reshape(-1, 2).tolist()]
    return Is.CONTOURS, np.array(rows, np.int32).reshape(-1, 1, 3)


class Values:
    """Some of one call's."""

    def __init__(self, is_after: bool, is_recorded: bool = False) -> None:
        self._is_after, self._is_recorded = is_after, is_recorded
        self._parts: list[bytes] = []
        self._held: list[Array] = []  # What those point into.
        self._handles: list[int] = []

    def packed(self) -> bytes:
        return b"".join(self._parts)

    def handles(self) -> bytes:
        """The buffers of the UMats that have been described."""
        return HANDLES.pack(*(self._handles + [0] * MOST_HANDLES)[:MOST_HANDLES]) if self._handles else NO_HANDLES

    def describe(self, index: int, parameter: Parameter, value: Any, only_handles: bool = False) -> None:
        """Adds its shape or its numbers, if it has any."""
        is_list = type(value) in (tuple, list) and len(value) > 0 and isinstance(value[0], (np.ndarray, umat_type()))
        for item in value[:MOST_DESCRIBED_ITEMS] if is_list else (value,):
            if isinstance(item, umat_type()):
                header = header_of(item)
                if header is not None:
                    self._handles.append(buffer_of(item) or UNKNOWN_HANDLE)
                if header is not None and not only_handles:
                    self._add(index, Is.UMAT, header.depth, header.channels, header.rows, header.cols)
            elif only_handles or item is None:
                continue
            elif isinstance(item, np.ndarray) and parameter.kind not in (forms.NUMBERS, forms.SCALAR):
                self._describe_array(index, item)
            elif parameter.kind != forms.OBJECT and not (self._is_after and parameter.kind != forms.ANY):
                self._add_plain(index, parameter, item)

    def record(self, index: int, parameter: Parameter, value: Any, only_if_view: bool = False) -> None:
        """Adds it with its pixels. Of an output before its call, only a view's parent has pixels that last."""
        kind = parameter.kind
        if kind == forms.OBJECT:
            self._add(index, Is.OBJECT, storage=id(value))
        elif kind >= forms.RECTS:
            if self._is_after:
                self._add_column(index, *_column_of(kind, value))
        elif kind == forms.ARRAYS and value is not None:
            self._record_items(index, list(value), only_if_view)
        elif kind in (forms.ARRAY, forms.ARRAYS):
            self._record_array(index, value, only_if_view)
        elif value is not None:
            self._add_plain(index, parameter, value)

    def record_touched(self, index: int, value: Any) -> None:
        """For a call that is no op: the images in it, each as the whole that it lies in."""
        if type(value) in (tuple, list):
            for item in value[:MOST_INLINE_NUMBERS]:
                self.record_touched(index, item)
        elif isinstance(value, np.ndarray):
            base = base_of(value)
            if base is not None or (value.ndim > 0 and value.size > 0 and value.dtype in DEPTH_OF):
                self._record_array(index, value if base is None else base, False)
        elif isinstance(value, umat_type()):
            self._record_array(index, value, False)

    def _describe_array(self, index: int, array: Array) -> None:
        if array.size > 0 and array.dtype in DEPTH_OF:
            shape = array.shape
            rows, cols, channels = (array.size // shape[-1], shape[-1], 1) if is_stacked(array) else sides_of(array)
            self._add(index, Is.MAT, DEPTH_OF[array.dtype], channels, rows, cols)

    def _add_plain(self, index: int, parameter: Parameter, value: Any) -> None:
        if isinstance(value, str):
            self._add(index, Is.TEXT, extra=value.encode(errors="surrogateescape")[:LONGEST_TEXT])
            return
        numbers = numbers_in(list(value.values())[:SPATIAL_MOMENTS] if type(value) is dict else value)
        if numbers and (parameter.kind != forms.ANY or not self._is_after):
            if parameter.kind in (forms.SCALAR, forms.ARRAY):
                numbers = as_scalar(numbers)
            storage = _storage_of(value) if self._is_recorded else 0
            self._add(index, Is.NUMBERS, storage=storage, extra=struct.pack(f"{len(numbers)}d", *numbers))

    def _record_items(self, index: int, items: Sequence[Any], only_if_view: bool) -> None:
        if not all(map(_is_contour, items)):
            for item in items:
                self._record_array(index, item, only_if_view, True)
        elif not only_if_view:
            self._add_column(index, *_column_of(forms.ARRAYS, items))

    def _record_array(self, index: int, value: Any, only_if_view: bool, is_item: bool = False) -> None:
        is_umat = isinstance(value, umat_type())
        if value is not None and not is_umat and not isinstance(value, np.ndarray):
            numbers = numbers_in(value)
            self._add_column(index, Is.SMALL if numbers else Is.UNREADABLE, np.array(numbers or []).reshape(-1, 1),
                             _storage_of(value))
            return
        picture = None if value is None else _picture_of_umat(value) if is_umat else picture_of(value)
        if picture is None:
            is_empty = value is None or (header_of(value) is None if is_umat else value.size == 0)
            self._add(index, Is.EMPTY if is_empty else Is.UNREADABLE, is_item=is_item)
        elif only_if_view and (picture.rows, picture.cols) == picture.whole.shape[:2]:
            self._add(index, Is.EMPTY, rows=picture.rows, is_item=is_item)
        else:
            self._add_picture(index, Is.UMAT if is_umat else Is.MAT, picture, is_item)

    def _add_column(self, index: int, form: Is, column: Array, storage: int = 0) -> None:
        self._add_picture(index, form, Picture(column, storage, len(column), min(len(column), 1)), False)

    def _add_picture(self, index: int, form: Is, picture: Picture, is_item: bool) -> None:
        whole = picture.whole
        self._held.append(whole)
        rows, cols, channels = sides_of(whole)
        numbers = whole.astype(float).tobytes() if whole.size <= MOST_INLINE_NUMBERS else b""
        self._parts.append(SCRIPT_VALUE.pack(
            index, form, self._is_after, is_item, picture.is_stacked, DEPTH_OF[whole.dtype], channels, picture.rows,
            picture.cols, picture.x, picture.y, rows, cols if rows else 0, picture.storage, address_of(whole),
            whole.strides[0], len(numbers)) + numbers)

    def _add(self, index: int, form: Is, depth: int = 0, channels: int = 1, rows: int = 0, cols: int = 0,
             storage: int = 0, extra: bytes = b"", is_item: bool = False) -> None:
        self._parts.append(SCRIPT_VALUE.pack(index, form, self._is_after, is_item, 0, depth, channels, rows, cols, 0, 0,
                                             0, 0, storage, 0, 0, len(extra)) + extra)

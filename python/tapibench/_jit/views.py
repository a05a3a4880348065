"""How an array lies in memory, and in the array that it is a view of."""
from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Sequence

import numpy as np
from numpy.lib.stride_tricks import as_strided

from .._arrays import MOST_CHANNELS, Array, DType
from .._pool import LEAST_POOLED_BYTES, result_array
from .nodes import SHORT, Decline, Memo, Shape, Slot, pattern_of

LARGEST_ITEM = 8


def order_of(shape: Shape, strides: Shape) -> Shape:
    """The axes from the slowest to the fastest."""
    return tuple(sorted(range(len(shape)), key=lambda axis: -abs(strides[axis])))


def dense_strides(shape: Shape, order: Shape, itemsize: int) -> Shape:
    strides = [0] * len(shape)
    for axis in reversed(order):
        strides[axis], itemsize = itemsize, itemsize * shape[axis]
    return tuple(strides)


def miniature(array: Array) -> Array:
    """A tiny array for which NumPy chooses the same types and layouts."""
    shape = tuple(min(length, 2) for length in array.shape)
    strides = dense_strides(shape, order_of(array.shape, array.strides), array.itemsize)
    return as_strided(np.ones(shape, array.dtype), shape,
                      [own and stride for own, stride in zip(array.strides, strides)])


class Geometry:
    """The shape of an array that is to be made, and the order of its axes in memory."""

    def __init__(self, shape: Shape, like: Array = None) -> None:
        """It is in C's order, or as in the miniature `like`."""
        self.shape = shape
        self.order = tuple(range(len(shape)))
        self._is_small = math.prod(shape) * LARGEST_ITEM < LEAST_POOLED_BYTES
        self._like = None
        if like is not None and not like.flags.c_contiguous:
            self.order = order_of(like.shape, like.strides)
            self._like = as_strided(np.empty(2 ** len(shape), bool), (2,) * len(shape),
                                    dense_strides((2,) * len(shape), self.order, 1))

    def empty(self, dtype: DType) -> Array:
        if self._is_small and self._like is None:
            return np.empty(self.shape, dtype)
        return result_array(self.shape, dtype, self._like)


class Layout(NamedTuple):
    """An array's axes as those of one image. Planes lie one below the other, and those of `beside` side by side."""
    below: Shape
    y: int
    beside: Shape
    x: int | None  # An array with one side is a column.
    channels: Shape


def layout_of(shape: Shape, order: Shape) -> Layout:
    axes = [axis for axis in order if shape[axis] > 1]
    places = [place for place, axis in enumerate(axes) if shape[axis] > SHORT]
    first, last = places[0], places[-1]
    if np.prod([shape[axis] for axis in axes[last + 1:]]) > MOST_CHANNELS:
        raise Decline(f"it has over {MOST_CHANNELS} channels")
    return Layout(tuple(axes[:first]), axes[first], tuple(axes[first + 1:last]), axes[last] if last > first else None,
                  tuple(axes[last + 1:]))


class Axis(NamedTuple):
    base: int | None  # The axis that it runs along, unless it has one element.
    step: int
    count: int | Slot  # type: ignore[assignment]  # 0 for all that fit, so that it holds at any size.


@dataclass(eq=False)
class View:
    shape: Shape
    axes: tuple[Axis, ...]
    starts: tuple[int | Slot, ...]  # On each of the base's axes. -1 is the last.
    numbers: tuple[int, ...]
    kinds: tuple[str, ...]
    form: str

    def of(self, base: Array) -> Array:
        starts = (self.numbers[start.index] if isinstance(start, Slot) else start for start in self.starts)
        strides = [base.itemsize if axis.base is None else axis.step * base.strides[axis.base] for axis in self.axes]
        return as_strided(base[tuple(slice(start, None) for start in starts)], self.shape, strides)


_views: Memo[Any, View | str | None] = Memo()


def view_within(base: Array, array: Array, offset: int) -> View | None:
    """None if it is all of `base`, which must be dense. `offset` is that of its first element."""
    key = base.shape, base.strides, array.shape, array.strides, offset
    view = _views.get(key, "")
    if view == "":
        view = _views.keep(key, _decode(*key))
    if isinstance(view, str):
        raise Decline(view)
    return view


def _decode(base_shape: Shape, base_strides: Shape, shape: Shape, strides: Shape, offset: int) -> View | str | None:
    if (shape, strides, offset) == (base_shape, base_strides, 0):
        return None
    unused = [axis for axis in order_of(base_shape, base_strides) if base_shape[axis] > 1]
    starts = [0] * len(base_shape)
    for axis in unused:
        starts[axis], offset = divmod(offset, base_strides[axis])
    runs: list[tuple[int | None, int]] = []
    for length, stride in zip(shape, strides):
        along = next((axis for axis in unused if stride != 0 and stride % base_strides[axis] == 0 and
                      0 <= starts[axis] + stride // base_strides[axis] * (length - 1) < base_shape[axis]), None)
        if length == 1:
            runs.append((None, 0))
        elif along is None or offset != 0:
            return "its view is reshaped or broadcast"
        else:
            unused.remove(along)
            runs.append((along, stride // base_strides[along]))
    return _with_numbers(base_shape, shape, runs, starts)


def _with_numbers(base_shape: Shape, shape: Shape, runs: Sequence[tuple[int | None, int]], starts: list[int]) -> View:
    numbers: list[int] = []
    kinds: list[str] = []

    def number(value: int, kind: str) -> Slot:
        numbers.append(value)
        kinds.append(kind)
        return Slot(len(numbers) - 1)

    axes = []
    whole = {}
    for length, (base, step) in zip(shape, runs):
        if base is None or length <= SHORT:
            axes.append(Axis(base, step, length))
            continue
        all_of_it = range(base_shape[base])[::step]
        if (starts[base], length) == (all_of_it[0], len(all_of_it)):
            whole[base] = 0 if step > 0 else -1
        axes.append(Axis(base, step, 0 if base in whole else number(length, "side")))
    places: tuple[Any, ...] = tuple(
        whole[axis] if axis in whole else start if base_shape[axis] <= SHORT else number(start, "place")
        for axis, start in enumerate(starts))
    return View(shape, tuple(axes), places, tuple(numbers), tuple(kinds), repr((axes, places, pattern_of(base_shape))))

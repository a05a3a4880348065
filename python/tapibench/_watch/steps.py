"""NumPy's work on images as calls that have ops, for a recording.

One line of NumPy may take several, as where it converts an operand or reads a view that no Mat can be. All but the last
are worked out here, and logged as calls that take no time.
"""
from __future__ import annotations

from typing import Any, NamedTuple, Sequence

import numpy as np

from .._arrays import DEPTH_OF, MOST_CHANNELS, Array, DType, address_of, as_scalar, has_dense_rows, sides_of
from .._jit.nodes import DEVICE_DTYPES
from . import cvtap
from .forms import Form, declared
from .logged_call import ABSENT, LoggedCall
from .values import base_of, is_stacked, was_returned

CMP_NE = 5


class NoOp(Exception):
    """No op does this."""


class Step(NamedTuple):
    form: Form
    given: list[Any]
    result: Any  # None if the call itself is to give it.

    def results(self, result: Any) -> list[tuple[int, Any]]:
        index = next(index for index, one in enumerate(self.form.parameters) if one.is_written)
        return [(index, [result] if self.form.wrapped == "mixChannels" else result)]


def is_image(value: Any) -> bool:
    return type(value) is np.ndarray and value.ndim in (2, 3) and not is_stacked(value) and value.size > 0 and (
        sides_of(value)[2] <= MOST_CHANNELS)


def is_rectangle(image: Array) -> bool:
    """Whether it is a whole image, or a part of one that a Mat's ROI could be."""
    base = base_of(image)
    return has_dense_rows(image) and (base is None or image.strides[0] == base.strides[0])


class Steps:
    def __init__(self) -> None:
        self.made: list[Step] = []

    def add(self, name: str, result: Any, **given: Any) -> Any:
        """Returns `result`, in memory of its own."""
        form = declared()[name][0]
        result = np.array(result, order="C") if isinstance(result, np.ndarray) else result
        values = [given.get(one.name, None if one.is_written else ABSENT) for one in form.parameters]
        self.made.append(Step(form, values, result))
        return result

    def log(self, shown: str, place: bytes, steps: Sequence[Step]) -> None:
        for step in steps:
            LoggedCall(step.form, shown, step.given, place).complete(step.results(step.result))
            cvtap.end_call()

    def dense(self, view: Any) -> Array:
        """The same pixels as a Mat could hold them."""
        if not is_image(view) or view.dtype not in DEVICE_DTYPES:
            raise NoOp
        image = view[:, :, 0] if view.shape[2:] == (1,) else view
        if is_rectangle(image):
            return image
        base = base_of(image)
        if base is None or not is_image(base):
            raise NoOp
        y, rest = divmod(address_of(image) - address_of(base), base.strides[0])
        x, rest = divmod(rest, base.strides[1])
        if any(own == 0 or own % unit != 0 for own, unit in zip(image.strides, (*base.strides[:2], base.itemsize))):
            raise NoOp
        strides = [own // unit for own, unit in zip(image.strides, (*base.strides[:2], base.itemsize))] + [1]
        rows, cols, channels = sides_of(image)
        part = self._sliced(base, (x, y), (strides[1], strides[0]), (cols, rows))
        return self._with_channels(part, [rest // base.itemsize + strides[2] * index for index in range(channels)])

    def _sliced(self, base: Array, start: tuple[int, int], step: tuple[int, int], count: tuple[int, int]) -> Array:
        fitting = base[start[1]::step[1], start[0]::step[0]]
        part = fitting[:count[1], :count[0]]
        if part.shape[:2] != count[::-1]:  # As where it is transposed.
            raise NoOp
        if step == (1, 1):
            return part
        # These stay right at another size.
        from_end = tuple(own - length * (way < 0) for own, way, length in zip(start, step, base.shape[1::-1]))
        return self.add("numpy::slice", part, src=base, start=from_end, step=step,
                        count=(0, 0) if part.shape == fitting.shape else count)

    def _with_channels(self, image: Array, channels: list[int]) -> Array:
        if not all(0 <= channel < sides_of(image)[2] for channel in channels):
            raise NoOp
        if channels == list(range(sides_of(image)[2])):
            return image
        if len(channels) == 1:
            return self.add("extractChannel", image[:, :, channels[0]], src=image, coi=channels[0])
        pairs = [number for target, source in enumerate(channels) for number in (source, target)]
        return self.add("mixChannels", image[:, :, channels], src=[image], fromTo=pairs)

    def converted(self, view: Any, dtype: DType) -> Array:
        image = self.dense(view)
        if dtype not in DEVICE_DTYPES:
            raise NoOp
        if image.dtype == dtype or (image.dtype, dtype) == (bool, np.uint8):
            return image
        if dtype == bool:
            return self.compared(image, 0, CMP_NE, image != 0)
        if np.can_cast(image.dtype, dtype):
            return self.add("Mat::convertTo", image.astype(dtype), this=image, rtype=DEPTH_OF[dtype])
        return self.add("numpy::astype", image.astype(dtype), src=image, ddepth=DEPTH_OF[dtype])

    def compared(self, image: Array, other: Any, comparison: int, result: Array) -> Array:
        """OpenCV's truth is 255, and NumPy's 1."""
        mask = self.add("compare", result * np.uint8(255), src1=image, src2=other, cmpop=comparison)
        return self.add("bitwise_and", result, src1=mask, src2=1)

    def broadcast(self, value: Any, shape: tuple[int, ...], dtype: DType) -> Array:
        """As an image of that shape. Numbers become an image that is the same in each frame, and so a constant."""
        if was_returned(value):
            raise NoOp
        if np.size(value) <= MOST_CHANNELS:
            return np.array(np.broadcast_to(np.asarray(value).astype(dtype), shape), order="C")
        if not is_image(value) or value.shape[:2] != shape[:2] or value.ndim != len(shape):
            raise NoOp
        image, channels = self.converted(value, dtype), (*shape, 1)[2]
        if sides_of(image)[2] == channels:
            return image
        return self.add("merge", np.dstack([image] * channels), mv=[image] * channels)

    def scalar_or_image(self, value: Any, shape: tuple[int, ...], dtype: DType) -> Any:
        """For one of OpenCV's ops that take a Scalar. One number stands for all channels."""
        if np.size(value) > MOST_CHANNELS:
            return self.broadcast(value, shape, dtype)
        numbers = np.asarray(value).astype(dtype).astype(float).ravel().tolist()
        if len(numbers) > 1 and np.shape(value)[-1:] != shape[2:]:
            raise NoOp
        if was_returned(value) and numbers[0] == value:
            return value
        return numbers[0] if len(numbers) == 1 else as_scalar(numbers)

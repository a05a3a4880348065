"""Which of NumPy's calls have ops. Each function here adds the steps of one kind of call, or raises NoOp.

OpenCV's own ops are taken wherever they give the same pixels, since those are what a port of the program would call.
"""
from __future__ import annotations

from typing import Any, Callable, Dict, Tuple

import numpy as np

from .._arrays import MOST_CHANNELS, Array, as_scalar, has_dense_rows, sides_of
from .._jit.nodes import DEVICE_DTYPES
from .steps import NoOp, Steps, is_image, is_rectangle
from .values import was_returned

# It takes the call's `self`, its arguments and those that have names.
Recorder = Callable[[Steps, Any, Tuple[Any, ...], Dict[str, Any]], None]

COMPARISONS = {name: code for code, name in enumerate("equal greater greater_equal less less_equal not_equal".split())}
MIRRORED = {"greater": "less", "greater_equal": "less_equal", "less": "greater", "less_equal": "greater_equal"}
LOGICAL = {"logical_and": "bitwise_and", "logical_or": "bitwise_or", "logical_xor": "bitwise_xor",
           "logical_not": "invert"}
OPENCV_ON_INTEGERS = {"bitwise_and": "bitwise_and", "bitwise_or": "bitwise_or", "bitwise_xor": "bitwise_xor",
                      "minimum": "min", "maximum": "max"}
OPENCV_ON_FLOATS = {"add": "add", "subtract": "subtract", "multiply": "multiply", "divide": "divide",
                    "true_divide": "divide"}
OF_UFUNC_OP = frozenset("absolute negative floor ceil rint sqrt add subtract multiply floor_divide remainder minimum "
                        "maximum".split())
BYTE_LEVELS = 256
NOT_GIVEN = getattr(np, "_NoValue")
OVER_ALL_AXES = (None, None, None, False, NOT_GIVEN, True)  # A reduction's axis, dtype, out, keepdims, initial, where.


def _elementwise(steps: Steps, ufunc: Any, operands: tuple[Any, ...]) -> Array:
    result = ufunc(*operands)
    name, dtype, shape = ufunc.__name__, result.dtype, result.shape
    if not is_image(result) or dtype not in DEVICE_DTYPES:
        raise NoOp
    if name in LOGICAL and all(np.asarray(one).dtype == bool for one in operands):
        name = LOGICAL[name]
    if name == "clip":
        return _elementwise(steps, np.minimum, (_elementwise(steps, np.maximum, operands[:2]), operands[2]))
    if name in COMPARISONS:
        return _comparison(steps, name, operands, result)
    if name == "invert":
        image = steps.dense(operands[0])
        return steps.add("bitwise_xor", result, src1=image, src2=1) if dtype == bool else steps.add(
            "bitwise_not", result, src=image)
    of_opencv = (OPENCV_ON_FLOATS if dtype.kind == "f" else OPENCV_ON_INTEGERS).get(name)
    if of_opencv is not None:
        first, second = (steps.scalar_or_image(one, shape, dtype) for one in operands)
        return steps.add(of_opencv, result, src1=first, src2=second)
    is_whole_division = name in ("floor_divide", "remainder")
    is_rounding = name in ("floor", "ceil", "rint")
    if name not in OF_UFUNC_OP or dtype == bool or (is_whole_division if dtype.kind == "f" else is_rounding):
        raise NoOp
    images = [steps.broadcast(one, shape, dtype) for one in operands]
    return steps.add("numpy::ufunc", result, **dict(zip(("src1", "src2"), images)), function="UFUNC_" + name.upper())


def _comparison(steps: Steps, name: str, operands: tuple[Any, ...], result: Array) -> Array:
    first, second = operands
    if np.size(first) <= MOST_CHANNELS:
        first, second, name = second, first, MIRRORED.get(name, name)
    if np.ndim(second) == 0:
        number = second if was_returned(second) else float(second)
        return steps.compared(steps.dense(first), number, COMPARISONS[name], result)
    dtype = np.result_type(first, second)
    if dtype not in DEVICE_DTYPES:
        raise NoOp
    return steps.compared(steps.broadcast(first, result.shape, dtype), steps.broadcast(second, result.shape, dtype),
                          COMPARISONS[name], result)


def ufunc_call(steps: Steps, ufunc: Any, arguments: tuple[Any, ...], named: dict[str, Any]) -> None:
    outputs = arguments[ufunc.nin:] or named.get("out")
    out = outputs[0] if type(outputs) is tuple else outputs
    if ufunc.nout != 1 or ufunc.signature or any(value is not None for key, value in named.items() if key != "out"):
        raise NoOp
    result = _elementwise(steps, ufunc, arguments[:ufunc.nin])
    if out is None:
        return
    if not is_image(out) or (out.dtype, out.shape) != (result.dtype, result.shape) or not has_dense_rows(out):
        raise NoOp
    last = steps.made[-1]
    last.given[last.results(None)[0][0]] = out


def reduction(steps: Steps, ufunc: Any, arguments: tuple[Any, ...], named: dict[str, Any]) -> None:
    """As NumPy's own `sum`, `min` and `max` call it, over all of one channel."""
    image, *options = arguments
    is_over_all = bool(options) and all(own is usual for own, usual in zip(options, OVER_ALL_AXES))
    if named or not is_image(image) or image.ndim > 2 or not is_over_all:
        raise NoOp
    if ufunc is np.add and image.dtype.kind in "biu":
        steps.add("sum", None, src=steps.dense(image))
    elif ufunc in (np.minimum, np.maximum) and image.dtype.kind in "iu":
        steps.add("minMaxLoc", "minVal" if ufunc is np.minimum else "maxVal", src=steps.dense(image))
    else:
        raise NoOp


def count_nonzero(steps: Steps, _module: Any, arguments: tuple[Any, ...], _named: dict[str, Any]) -> None:
    if np.ndim(arguments[0]) != 2:
        raise NoOp
    steps.add("countNonZero", None, src=steps.dense(arguments[0]))


def _copy(steps: Steps, view: Any, dtype: Any) -> None:
    image = steps.converted(view, view.dtype if dtype is None and is_image(view) else np.dtype(dtype))
    if not steps.made:
        steps.add("Mat::copyTo", None, this=image)


def copying_method(steps: Steps, array: Any, _arguments: tuple[Any, ...], _named: dict[str, Any]) -> None:
    _copy(steps, array, None)


def astype(steps: Steps, array: Any, arguments: tuple[Any, ...], named: dict[str, Any]) -> None:
    _copy(steps, array, arguments[0] if arguments else named.get("dtype"))


def copying_function(steps: Steps, _module: Any, arguments: tuple[Any, ...], named: dict[str, Any]) -> None:
    _copy(steps, arguments[0], arguments[1] if len(arguments) > 1 else named.get("dtype"))


def scalar_type(steps: Steps, kind: Any, arguments: tuple[Any, ...], _named: dict[str, Any]) -> None:
    """As in np.float32(image)."""
    _copy(steps, arguments[0], kind)


def where(steps: Steps, _module: Any, arguments: tuple[Any, ...], _named: dict[str, Any]) -> None:
    result: Array = np.where(*arguments)
    if not is_image(result) or result.dtype not in DEVICE_DTYPES:
        raise NoOp
    first, second = (steps.broadcast(one, result.shape, result.dtype) for one in arguments[1:])
    steps.add("numpy::where", None, condition=steps.broadcast(arguments[0], result.shape, np.dtype(bool)), src1=first,
              src2=second)


def concatenate(steps: Steps, _module: Any, arguments: tuple[Any, ...], named: dict[str, Any]) -> None:
    parts, axis = arguments[0], arguments[1] if len(arguments) > 1 else named.get("axis", 0)
    if len(arguments) > 2 or named.get("out") is not None or named.get("dtype") is not None or axis is None or not all(
            map(is_image, parts)):
        raise NoOp
    images = [steps.converted(part, np.result_type(*parts)) for part in parts]
    name = ("vconcat", "hconcat", "merge")[axis % parts[0].ndim]
    if len(images) < 2 or (name == "merge" and (len(images) > MOST_CHANNELS or any(one.ndim > 2 for one in images))):
        raise NoOp
    steps.add(name, None, src=images, mv=images)


def get_item(steps: Steps, table: Any, arguments: tuple[Any, ...], _named: dict[str, Any]) -> None:
    index = arguments[0]
    if table.shape != (BYTE_LEVELS,) or table.dtype not in DEVICE_DTYPES or not is_image(index) or (
            index.dtype != np.uint8):
        raise NoOp
    steps.add("LUT", None, src=steps.dense(index), lut=table)


def _set_to(steps: Steps, target: Array, value: Any, mask: Array | None) -> None:
    pixel = np.zeros((1, *target.shape[2:]), target.dtype)
    if np.size(value) > MOST_CHANNELS:
        raise NoOp
    pixel[...] = value
    steps.add("Mat::setTo", target, this=target, value=as_scalar(pixel.astype(float).ravel().tolist()), mask=mask)


def set_item(steps: Steps, array: Any, arguments: tuple[Any, ...], _named: dict[str, Any]) -> None:
    index, value = arguments
    if not is_image(array) or array.dtype not in DEVICE_DTYPES:
        raise NoOp
    if type(index) is np.ndarray:
        if index.dtype != bool or index.shape != array.shape[:2] or not has_dense_rows(array):
            raise NoOp
        _set_to(steps, array, value, steps.dense(index))
        return
    if any(isinstance(part, (np.ndarray, list)) for part in (index if type(index) is tuple else (index,))):
        raise NoOp
    target = array[index]
    if not is_image(target):
        raise NoOp
    if target.ndim < array.ndim:
        _set_channel(steps, array, index, steps.broadcast(value, target.shape, array.dtype))
    elif not is_rectangle(target):
        raise NoOp
    elif np.size(value) <= MOST_CHANNELS:
        _set_to(steps, target, value, None)
    else:
        steps.add("Mat::copyTo", target, this=steps.broadcast(value, target.shape, array.dtype), dst=target)


def _set_channel(steps: Steps, array: Array, index: Any, plane: Array) -> None:
    if type(index) is not tuple or type(index[-1]) is not int or plane.shape != array.shape[:2] or not has_dense_rows(
            array) or any(part not in (slice(None), ...) for part in index[:-1]):
        raise NoOp
    steps.add("insertChannel", array, src=plane, dst=array, coi=index[-1] % sides_of(array)[2])

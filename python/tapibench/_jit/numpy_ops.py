"""NumPy's functions, methods and operators, put off.

A handler takes the trace, the site, the function, and its positional and named arguments; a method's array is the first
of those. It returns what the call would, or raises Decline before it has changed anything.
"""
from __future__ import annotations

import functools
import inspect
import operator
from typing import Any, Callable, Mapping, Sequence

import numpy as np

from .._arrays import Array, DType
from . import formulas, reductions
from .elementwise import BOOL, BYTE, NUMBERS, Operation, as_constant, constant_operand, node_for
from .nodes import (SHORT, Assign, Decline, Full, Join, Memo, Node, Operand, Pad, pattern_of, require_device_dtype,
                    require_image, sides_in)
from .tables import LEVELS
from .trace import Trace, is_image
from .views import Geometry, miniature

Handler = Callable[[Trace, int, Any, Sequence[Any], Mapping[str, Any]], Any]
ndarray = np.ndarray
HANDLERS: dict[int, Handler] = {}  # By the function's id.
METHODS: dict[str, Handler] = {}
FEWEST_MADE = 1025  # A smaller array is more likely a filter's kernel than an image.
BORDERS = {"constant": "CONSTANT", "edge": "REPLICATE", "reflect": "REFLECT_101", "symmetric": "REFLECT",
           "wrap": "WRAP"}
WITH_FIXED_NUMBER = set(map(id, (operator.pow, operator.lshift, operator.rshift, np.left_shift, np.right_shift)))


def handles(*functions: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Makes a handler of a function that takes the trace, the site and then NumPy's own arguments, as far as it covers
    those. A text among `functions` names a method."""
    def register(body: Callable[..., Any]) -> Callable[..., Any]:
        names = list(inspect.signature(body).parameters.items())[2:]
        takes = [name for name, one in names if one.kind is not one.KEYWORD_ONLY]
        needs = {name for name, one in names if one.default is one.empty}

        def handler(trace: Trace, site: int, function: Any, arguments: Sequence[Any], named: Mapping[str, Any]) -> Any:
            left = dict(names[len(arguments):]) if named or len(arguments) < len(needs) else {}
            if len(arguments) > len(takes) or not left.keys() >= named.keys() >= needs & left.keys():
                raise Decline("kernels do not take these arguments")
            return body(trace, site, *arguments, **named)

        for function in functions:
            if isinstance(function, str):
                METHODS[function] = handler
            else:
                HANDLERS[id(function)] = handler
        return body
    return register


def require_array(value: Any) -> None:
    if not is_image(value):
        raise Decline("")


def as_dtype(given: Any) -> DType:
    if not (type(given) in (str, type, type(None)) or isinstance(given, np.dtype)):
        raise Decline("")
    try:
        return np.dtype(given)
    except TypeError:
        raise Decline("") from None


# Each element.

def apply(trace: Trace, site: int, operation: Operation, values: Sequence[Any], out: Any = None) -> Array:
    function = operation.function
    if (id(function) in WITH_FIXED_NUMBER and type(values[0]) is ndarray and values[0].itemsize > 1 and
            type(values[1]) in (int, float)):
        fixed = formulas.with_fixed_number(function, values[1])
        if fixed is not None:
            operation, values = fixed, values[:1]
    result = trace.defer(*node_for(trace, site, operation, values))
    if out is None:
        return result
    if type(out) is not ndarray or out.shape != result.shape or not np.can_cast(result.dtype, out.dtype, "same_kind"):
        raise Decline("its output has another shape or kind")
    assign(trace, site, out, result)
    return out


def operate(trace: Trace, site: int, function: Any, operands: Sequence[Any]) -> Array:
    plain = formulas.IN_PLACE.get(function)
    operation = formulas.OPERATORS.get(plain or function)
    if operation is None or (plain and type(operands[0]) in (list, tuple)):
        raise Decline("")
    return apply(trace, site, operation, operands, operands[0] if plain and type(operands[0]) is ndarray else None)


def _ufunc(trace: Trace, site: int, ufunc: Any, arguments: Sequence[Any], named: Mapping[str, Any]) -> Array:
    outs = [*arguments[ufunc.nin:], *named.values()]
    if len(arguments) < ufunc.nin or len(outs) > 1 or not named.keys() <= {"out"}:
        raise Decline("kernels do not take these arguments")
    if not any(type(one) is ndarray for one in arguments[:ufunc.nin]):
        raise Decline("")
    return apply(trace, site, formulas.UFUNCS[id(ufunc)], arguments[:ufunc.nin], *outs)


HANDLERS.update(dict.fromkeys(formulas.UFUNCS, _ufunc))


@handles(abs)
def _abs(trace: Trace, site: int, x: Any) -> Array:
    require_array(x)
    return apply(trace, site, formulas.OPERATORS[operator.abs], [x])


@handles(np.where)
def _where(trace: Trace, site: int, condition: Any, x: Any, y: Any) -> Array:
    require_array(condition)
    return apply(trace, site, formulas.WHERE, [condition, x, y])


@handles(np.clip)
def _clip(trace: Trace, site: int, a: Any, a_min: Any, a_max: Any, out: Any = None) -> Array:
    require_array(a)
    operation = formulas.CLIP_ABOVE if a_min is None else formulas.CLIP_BELOW if a_max is None else formulas.CLIP
    bounds = [bound for bound in (a_min, a_max) if bound is not None]
    if not bounds:
        raise Decline("")
    return apply(trace, site, operation, [a, *bounds], out)


@handles("clip")
def _clip_method(trace: Trace, site: int, a: Any, min: Any = None, max: Any = None, out: Any = None) -> Array:
    return _clip(trace, site, a, min, max, out)


@handles(np.round, np.around, "round")
def _round(trace: Trace, site: int, a: Any) -> Array:
    require_array(a)
    if a.dtype.kind != "f":  # Some releases return the array itself.
        raise Decline("it rounds integers")
    return apply(trace, site, formulas.ROUND, [a])


# Copies.

_copies: Memo[Any, Geometry] = Memo()


def converted(trace: Trace, site: int, array: Any, dtype: Any, order: Any, copies: bool) -> Array:
    require_array(array)
    dtype = array.dtype if dtype is None else as_dtype(dtype)
    if type(order) is not str or order not in ("K", "C", "F", "A") or type(copies) is not bool:
        raise Decline("")
    flags = array.flags
    has_order = {"K": True, "C": flags.c_contiguous, "F": flags.f_contiguous}.get(order, flags.forc)
    if not copies and dtype == array.dtype and has_order:
        return array
    key = array.shape, array.strides, order
    geometry = _copies.get(key)
    if geometry is None:
        require_image(array.shape)
        chosen = "C" if order == "A" and not flags.fnc else order
        geometry = _copies.keep(key, Geometry(array.shape, miniature(array).astype(bool, chosen)))
    return trace.defer(*node_for(trace, site, formulas.conversion(dtype), [array], geometry))


@handles("astype")
def _astype(trace: Trace, site: int, a: Any, dtype: Any, order: Any = "K", *, copy: Any = True) -> Array:
    return converted(trace, site, a, as_dtype(dtype), order, copy)


@handles("copy")
def _copy_method(trace: Trace, site: int, a: Any, order: Any = "C") -> Array:
    return converted(trace, site, a, None, order, True)


@handles(np.copy)
def _copy(trace: Trace, site: int, a: Any, order: Any = "K") -> Array:
    return converted(trace, site, a, None, order, True)


@handles(np.array)
def _array(trace: Trace, site: int, object: Any, dtype: Any = None, *, order: Any = "K") -> Array:
    if type(object) in (list, tuple) and dtype is None and order == "K":
        return _joined(trace, site, _stacked(object, 0), 0,
                       lambda *arrays: np.ascontiguousarray(np.concatenate(arrays)))
    return converted(trace, site, object, dtype, order, True)


@handles(np.asarray)
def _asarray(trace: Trace, site: int, a: Any, dtype: Any = None, order: Any = None) -> Array:
    return converted(trace, site, a, dtype, order or "K", False)


@handles(np.ascontiguousarray)
def _contiguous(trace: Trace, site: int, a: Any, dtype: Any = None) -> Array:
    return converted(trace, site, a, dtype, "C", False)


def _scalar_type(trace: Trace, site: int, kind: Any, arguments: Sequence[Any], named: Mapping[str, Any]) -> Array:
    if len(arguments) != 1 or named or getattr(arguments[0], "dtype", None) == kind:
        raise Decline("")
    return converted(trace, site, arguments[0], kind, "K", True)


HANDLERS.update({id(kind): _scalar_type for kind in NUMBERS - {bool, int, float}})


# Views.

def _view(trace: Trace, site: int, function: Any, arguments: Sequence[Any], named: Mapping[str, Any]) -> Array:
    """These read no element, unless they have to copy."""
    array = arguments[0] if arguments else None
    plain = [item for one in (*arguments[1:], *named.values())
             for item in (one if type(one) in (tuple, list) else [one])]
    if type(array) is not ndarray or not all(type(one) in NUMBERS or one is None for one in plain):
        raise Decline("")
    try:
        result = function(*arguments[type(function) is type(len) and function.__self__ is array:], **named)
    except Exception:
        raise Decline("") from None
    if trace.pending_for(array) is not None and trace.pending_for(result) is None:
        raise Decline("it has to copy")
    return result


METHODS.update(dict.fromkeys(("transpose", "reshape", "squeeze", "swapaxes"), _view))
HANDLERS.update({id(function): _view for function in (
    np.transpose, np.reshape, np.squeeze, np.swapaxes, np.moveaxis, np.rollaxis, np.expand_dims, np.flip, np.fliplr,
    np.flipud, np.rot90, np.atleast_3d)})


def _is_basic(index: Any) -> bool:
    for one in index if type(index) is tuple else (index,):
        kind = type(one)
        if kind is slice:
            if not all(end is None or type(end) in NUMBERS for end in (one.start, one.stop, one.step)):
                return False
        elif not (one is None or one is ... or kind is int or isinstance(one, np.integer)):
            return False
    return True


def get_item(trace: Trace, site: int, array: Array, index: Any) -> Any:
    if _is_basic(index):
        try:
            item = array[index]
        except (IndexError, TypeError, ValueError):
            raise Decline("") from None
        # A few elements are about to be read.
        if trace.pending_for(array) is not None and (type(item) is not ndarray or max(item.shape, default=0) <= SHORT):
            raise Decline("it reads single elements")
        return item
    if type(index) in (tuple, list) and is_image(array):
        return _picked_channels(trace, site, array, index if type(index) is tuple else (index,))
    is_table = array.shape == (LEVELS,) and array.dtype.kind in "buif" and trace.pending_for(array) is None
    if not (is_table and is_image(index) and index.dtype == BYTE and index.flags.c_contiguous):
        raise Decline("")
    table = array.copy()
    return apply(trace, site, Operation(("take", table.dtype, table.tobytes()), table.__getitem__), [index])


# Writes.

def assign(trace: Trace, site: int, target: Array, value: Any) -> None:
    """As `target[...] = value`."""
    pending = trace.pending_for(target)
    if not target.flags.writeable:
        raise Decline("")
    if pending is None:
        if type(value) is not ndarray or trace.pending_for(value) is None:
            raise Decline("it writes an array that others can see")
        trace.settle_all()
        np.copyto(target, value, "unsafe")
        return
    constant = as_constant(trace, value)
    given = value if constant is None else np.asarray(constant)
    lengths = zip(given.shape[::-1], target.shape[::-1])
    if given.ndim > target.ndim or any(own not in (1, length) for own, length in lengths):
        raise Decline("its shapes do not broadcast")
    _, view = whole = trace.operand(target)
    if constant is None and value.dtype != target.dtype:
        value = trace.defer(*node_for(trace, site, formulas.conversion(target.dtype), [value]))
    operand = trace.operand(value) if constant is None else None
    if operand == whole:  # As after `target[index] += other`.
        return
    if operand and view is None and operand[1] is None and value.shape == target.shape:
        pending.node = operand[0]
        return
    require_device_dtype(target.dtype)
    if view is None:
        _, view = whole = trace.operand(target[None])
    assert view is not None
    replay = functools.partial(_assigned, view)
    recipe = Assign(repr(("assign", target.dtype)), (), target.dtype, replay)
    operands = (pending.node, None), whole, operand or constant_operand(constant, target.dtype, True)
    pending.node = Node(recipe, pending.node.shape, operands, (), site)


def _assigned(view: Any, before: Array, _: Array, value: Any) -> Array:
    after = before.copy("K")
    view.of(after)[...] = value
    return after


def set_item(trace: Trace, site: int, array: Array, index: Any, value: Any) -> None:
    if not _is_basic(index):
        return _assign_under_mask(trace, site, array, index, value)
    try:
        target = array[(*index, ...) if type(index) is tuple and not any(one is ... for one in index) else index]
    except (IndexError, TypeError, ValueError):
        raise Decline("") from None
    if type(target) is not ndarray or target.size == 0:
        raise Decline("")
    assign(trace, site, target, value)


def _assign_under_mask(trace: Trace, site: int, array: Array, mask: Any, value: Any) -> None:
    require_array(array)
    if trace.pending_for(array) is None:  # Kernels would also write the other pixels, which may be another thread's.
        raise Decline("it writes an array that others can see")
    constant = as_constant(trace, value)
    if not is_image(mask) or mask.dtype != BOOL or mask.shape != array.shape[:mask.ndim] or constant is None:
        raise Decline("it is no assignment of numbers under a mask")
    rest = array.shape[mask.ndim:]
    if np.shape(constant) not in ((), rest):
        raise Decline("it is no assignment of numbers under a mask")
    require_device_dtype(array.dtype)
    converted, _ = constant_operand(constant, array.dtype, True)
    numbers = np.array(converted.numbers, array.dtype).reshape(np.shape(constant))
    assign(trace, site, array, apply(trace, site, formulas.WHERE, [mask[(..., *[None] * len(rest))], numbers, array]))


@handles(np.copyto)
def _copyto(trace: Trace, site: int, dst: Any, src: Any) -> None:
    require_array(dst)
    if type(src) is not ndarray or src.dtype != dst.dtype:
        raise Decline("")
    assign(trace, site, dst, src)


@handles("fill")
def _fill(trace: Trace, site: int, a: Any, value: Any) -> None:
    require_array(a)
    if type(value) not in NUMBERS:
        raise Decline("")
    assign(trace, site, a, value)


# New arrays.

def full(trace: Trace, site: int, shape: Any, value: Any, dtype: Any, like: Any = None) -> Array:
    if type(shape) not in (tuple, list) or not all(type(one) is int or isinstance(one, np.integer) for one in shape):
        raise Decline("")
    shape, constant = tuple(map(int, shape)), as_constant(trace, value)
    if constant is None or min(shape, default=0) < 1 or len(sides_in(shape)) != 2 or np.prod(shape) < FEWEST_MADE:
        raise Decline("")
    if np.shape(constant) not in ((), shape[-1:]):
        raise Decline("")
    dtype = as_dtype(dtype)
    require_device_dtype(dtype)
    require_image(shape)
    geometry = Geometry(shape, None if like is None else np.empty_like(miniature(like)))

    def replay(numbers: Any) -> Array:
        array = geometry.empty(dtype)
        array[...] = numbers
        return array

    recipe = Full(repr(("full", dtype, pattern_of(shape))), ("side", "side"), dtype, replay)
    return trace.defer(Node(recipe, shape, (constant_operand(constant, dtype, True),), sides_in(shape), site), geometry)


@handles(np.full)
def _full(trace: Trace, site: int, shape: Any, fill_value: Any, dtype: Any) -> Array:
    if dtype is None:
        raise Decline("")
    return full(trace, site, shape, fill_value, dtype)


@handles(np.full_like)
def _full_like(trace: Trace, site: int, a: Any, fill_value: Any, dtype: Any = None) -> Array:
    require_array(a)
    return full(trace, site, a.shape, fill_value, a.dtype if dtype is None else dtype, a)


for _functions, _number in (((np.zeros, np.empty, np.zeros_like, np.empty_like), 0), ((np.ones, np.ones_like), 1)):
    handles(*_functions[:len(_functions) // 2])(
        (lambda number: lambda trace, site, shape, dtype=None: full(trace, site, shape, number, dtype))(_number))
    handles(*_functions[len(_functions) // 2:])(
        (lambda number: lambda trace, site, a, dtype=None: _full_like(trace, site, a, number, dtype))(_number))


# Joining and padding.

_joins: Memo[Any, tuple[Join, Geometry]] = Memo()


def _joined(trace: Trace, site: int, arrays: Any, axis: Any, function: Callable[..., Array] | None = None) -> Array:
    if type(arrays) not in (list, tuple) or type(axis) is not int or not any(map(is_image, arrays)):
        raise Decline("")
    if not all(type(array) is ndarray and array.size > 0 for array in arrays):
        raise Decline("it joins what is no image")
    key = axis, function and function.__code__, *[(array.dtype, array.shape, array.strides) for array in arrays]
    found = _joins.get(key)
    if found is None:
        function = function or (lambda *parts: np.concatenate(parts, axis))
        try:
            like = function(*map(miniature, arrays))
        except (ValueError, IndexError, TypeError):
            raise Decline("") from None
        along = axis % like.ndim
        shapes = {(*array.shape[:along], sum(one.shape[along] for one in arrays), *array.shape[along + 1:])
                  for array in arrays}
        if len(shapes) > 1:
            raise Decline("")
        shape = shapes.pop()
        for dtype in (like.dtype, *(array.dtype for array in arrays)):
            require_device_dtype(dtype)
        require_image(shape)
        recipe = Join(repr(("join", like.dtype, along, pattern_of(shape))), (), like.dtype, function, along)
        found = _joins.keep(key, (recipe, Geometry(shape, like)))
    recipe, geometry = found
    return trace.defer(Node(recipe, geometry.shape, tuple(map(trace.operand, arrays)), (), site), geometry)


def _stacked(arrays: Any, axis: Any) -> list[Array]:
    if type(arrays) not in (list, tuple) or type(axis) is not int or not arrays or not all(map(is_image, arrays)):
        raise Decline("")
    if len({array.shape for array in arrays}) > 1 or not -arrays[0].ndim - 1 <= axis <= arrays[0].ndim:
        raise Decline("")
    return [array[(slice(None),) * (axis % (array.ndim + 1)) + (None,)] for array in arrays]


@handles(np.concatenate)
def _concatenate(trace: Trace, site: int, arrays: Any, axis: Any = 0) -> Array:
    return _joined(trace, site, arrays, axis)


@handles(np.stack)
def _stack(trace: Trace, site: int, arrays: Any, axis: Any = 0) -> Array:
    return _joined(trace, site, _stacked(arrays, axis), axis)


@handles(np.vstack)
def _vstack(trace: Trace, site: int, tup: Any) -> Array:
    return _joined(trace, site, tup, 0)


@handles(np.hstack)
def _hstack(trace: Trace, site: int, tup: Any) -> Array:
    return _joined(trace, site, tup, 1)


@handles(np.dstack)
def _dstack(trace: Trace, site: int, tup: Any) -> Array:
    if type(tup) not in (list, tuple) or not all(map(is_image, tup)):
        raise Decline("")
    return _joined(trace, site, [np.atleast_3d(array) for array in tup], 2)


def _channels_of(array: Array, axis: int, channels: Sequence[int]) -> list[Array]:
    length = array.shape[axis]
    if length > SHORT or not 1 < len(channels) <= SHORT or not all(
            type(one) is int and -length <= one < length for one in channels):
        raise Decline("it picks elements that are no channels")
    return [array[(slice(None),) * axis + (channel, None)] for channel in channels]


def _picked_channels(trace: Trace, site: int, array: Array, index: tuple[Any, ...]) -> Array:
    """As in image[:, :, [2, 1, 0]], or image[..., (2, 1, 0)]."""
    before, channels = index[:-1], index[-1]
    axis = array.ndim - 1 if len(before) == 1 and before[0] is ... else len(before)
    takes_all = _is_basic(before) and before in ((...,), (slice(None),) * len(before))
    if not takes_all or type(channels) not in (list, tuple) or axis >= array.ndim:
        raise Decline("")
    # To pick each of the joined channels gives the strides that NumPy would.
    return _joined(trace, site, _channels_of(array, axis, channels), axis,
                   lambda *parts: np.concatenate(parts, axis)[(slice(None),) * axis + (list(range(len(parts))),)])


@handles(np.repeat, "repeat")
def _repeat(trace: Trace, site: int, a: Any, repeats: Any, axis: Any) -> Array:
    require_array(a)
    if type(repeats) is not int or repeats > SHORT or type(axis) is not int or not -a.ndim <= axis < a.ndim:
        raise Decline("")
    axis %= a.ndim
    channels = [channel for channel in range(min(a.shape[axis], SHORT)) for _ in range(repeats)]
    return _joined(trace, site, _channels_of(a, axis, channels), axis,
                   lambda *parts: np.ascontiguousarray(np.concatenate(parts, axis)))


@handles(np.pad)
def _pad(trace: Trace, site: int, array: Any, pad_width: Any, mode: Any = "constant", *,
         constant_values: Any = None) -> Array:
    require_array(array)
    require_device_dtype(array.dtype)
    if type(mode) is not str or mode not in BORDERS or not (
            constant_values is None or (mode == "constant" and type(constant_values) in NUMBERS)):
        raise Decline("kernels do not take this mode")
    widths = _widths_of(pad_width, array.ndim)
    if any(max(pair) > (0 if length <= SHORT else length - 1 if mode not in ("constant", "edge") else max(pair))
           for pair, length in zip(widths, array.shape)):
        raise Decline("it pads channels, or by more than the image")
    shape = tuple(length + sum(pair) for length, pair in zip(array.shape, widths))
    require_image(shape)

    def replay(source: Array, value: Any) -> Array:
        return np.pad(source, widths, mode, **({"constant_values": value} if mode == "constant" else {}))

    numbers = tuple(width for pair, length in zip(widths, array.shape) if length > SHORT for width in pair)
    recipe = Pad(repr(("pad", mode)), ("place",) * 4, array.dtype, replay, BORDERS[mode])
    operands: tuple[Operand, ...] = trace.operand(array), constant_operand(constant_values or 0, array.dtype, True)
    like = np.empty((2,) * array.ndim, order="F") if array.flags.fnc else None
    return trace.defer(Node(recipe, shape, operands, numbers, site), Geometry(shape, like))


def _widths_of(given: Any, dimensions: int) -> list[list[int]]:
    def is_plain(value: Any) -> bool:
        if type(value) in (tuple, list):
            return all(map(is_plain, value))
        return type(value) is int or isinstance(value, np.integer)

    try:
        widths: list[list[int]] = np.broadcast_to(given, (dimensions, 2)).tolist() if is_plain(given) else []
    except ValueError:
        widths = []
    if not widths or any(width < 0 for pair in widths for width in pair):
        raise Decline("")
    return widths


# Reductions.

def _reducing(way: str) -> Callable[..., Any]:
    def reduce(trace: Trace, site: int, a: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
        require_array(a)
        require_image(a.shape)
        require_device_dtype(a.dtype)
        given = range(a.ndim) if axis is None else axis if type(axis) is tuple else [axis]
        if type(keepdims) is not bool or not all(type(one) is int and -a.ndim <= one < a.ndim for one in given):
            raise Decline("")
        axes = sorted(one % a.ndim for one in given)
        if way in ("min", "max") and len(axes) == 1 and 1 < a.shape[axes[0]] <= SHORT and not keepdims:
            operation = formulas.UFUNCS[id(np.minimum if way == "min" else np.maximum)]
            return functools.reduce(lambda *pair: apply(trace, site, operation, pair), np.moveaxis(a, axes[0], 0))
        return trace.settle([], reductions.node_for(trace, site, way, a, axes, axis, keepdims))
    return reduce


for _way, _names in {"sum": ["sum"], "mean": ["mean"], "min": ["min", "amin"], "max": ["max", "amax"]}.items():
    handles(_way, *(getattr(np, name) for name in _names))(_reducing(_way))
handles(np.count_nonzero)(_reducing("count_nonzero"))

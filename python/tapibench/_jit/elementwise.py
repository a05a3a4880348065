"""NumPy's operations on each element, put off: as a table if all follows from one 8-bit value, or as a formula."""
from __future__ import annotations

import functools
import math
from typing import Any, Callable, NamedTuple, Sequence

import numpy as np

from .._arrays import Array, DType
from . import tables
from .nodes import (SHORT, Constant, Decline, Elementwise, Memo, Node, Operand, pattern_of, require_device_dtype,
                    require_image)
from .trace import Trace
from .views import Geometry, miniature

MOST_CONSTANTS = 32
NUMBERS = frozenset({bool, int, float, *(np.dtype(code).type for code in "?bBhHiIlLqQefd")})
BOOL, BYTE, FLOAT = np.dtype(bool), np.dtype(np.uint8), np.dtype(np.float32)


class Formula(NamedTuple):
    """`stages` takes a Lowering, and a plane for each operand."""
    kinds: str  # Of the dtypes that it works in.
    stages: Callable[..., Any]
    gives: DType = None  # Unless that is the dtype that it works in.
    takes: tuple[DType, ...] = ()  # Likewise, of the first operands.
    divides: bool = False


class Operation(NamedTuple):
    name: Any  # Stands for it in keys, and has a steady `repr`.
    function: Callable[..., Array]
    formula: Formula | None = None


def as_constant(trace: Trace, value: Any) -> Any:
    """A number or a small array, or None for a larger array. Raises Decline for anything else."""
    kind = type(value)
    if kind in NUMBERS:
        return value
    if kind in (list, tuple) and len(value) <= SHORT and all(type(item) in NUMBERS for item in value):
        return np.array(value)
    if kind is not np.ndarray or value.dtype.kind not in "buif":
        raise Decline("")
    if value.ndim and max(value.shape) > SHORT:
        return None
    if value.size > MOST_CONSTANTS or trace.pending_for(value) is not None:
        raise Decline("")
    return value.copy()  # The program may change it before the work is done.


def is_plain_number(number: float) -> bool:
    """It is finite, and is not -0."""
    return math.isfinite(number) and (number != 0 or math.copysign(1, number) > 0)


def key_of(constant: Any) -> Any:
    if type(constant) is np.ndarray:
        return constant.dtype, constant.shape, constant.tobytes()
    return type(constant), constant if constant else repr(constant)  # 0.0 is not -0.0.


_constants: Memo[Any, tuple[Constant, tuple[int, ...], tuple[float, ...], Any]] = Memo()


def constant_operand(constant: Any, dtype: DType, may_change: bool = False) -> Operand:
    """Its numbers are converted to `dtype`. Unless that `may_change` them, an integer must fit."""
    key = key_of(constant), dtype, may_change
    found = _constants.get(key)
    if found is None:
        given = np.array(constant)
        with np.errstate(all="ignore"):
            converted = given.astype(dtype) if given.dtype != object else given
        numbers = tuple(map(float, converted.ravel()))
        is_kept = dtype.kind == "f" or (may_change and dtype == bool) or (
            np.array_equal(converted, np.trunc(given) if may_change and given.dtype.kind == "f" else given))
        if converted.dtype == object or not is_kept or not all(map(is_plain_number, numbers)):
            raise Decline(f"{dtype} does not hold its number, or that is not finite")
        kinds = ("real" if dtype.kind == "f" else "whole",) * len(numbers)
        recipe = Constant(repr((dtype.str, given.shape)), kinds, dtype, None)
        found = _constants.keep(key,
                                (recipe, given.shape, numbers, given if type(constant) is np.ndarray else constant))
    return Node(found[0], found[1], (), found[2], -1, found[3]), None


_geometries: Memo[Any, Geometry] = Memo()


def geometry_of(values: Sequence[Any]) -> Geometry:
    """Of what a ufunc makes of them."""
    key = tuple([(value.shape, value.strides) for value in values if type(value) is np.ndarray])
    geometry = _geometries.get(key)
    if geometry is None:
        arrays = [value for value in values if type(value) is np.ndarray]
        try:
            shape = np.broadcast(*arrays).shape
        except ValueError:
            raise Decline("its shapes do not broadcast") from None
        if sum(length > SHORT for length in shape) < 2:
            raise Decline("")
        require_image(shape)
        like = np.nditer([*map(miniature, arrays), None], op_dtypes=[None] * len(arrays) + [bool]).operands[-1]
        geometry = _geometries.keep(key, Geometry(shape, like))
    return geometry


def _origin_of(operand: Operand, array: Array) -> object:
    """The 8-bit values that it is a function of; None if it is none."""
    node, view = operand
    if node.table is None and array.itemsize > 1:
        return None
    origin = node.serial if node.table is None else node.origin
    return origin if view is None else (origin, view)


def _table_of(operand: Operand, array: Array) -> tables.Table:
    node, view = operand
    if node.table is None:
        return tables.levels_of(array.dtype, array.ndim)
    return node.table if view is None else tables.viewed(node.table, view)


def node_for(trace: Trace, site: int, operation: Operation, values: Sequence[Any],
             geometry: Geometry | None = None) -> tuple[Node, Geometry]:
    given = []  # The values, with lists as arrays.
    operands: list[Operand | None] = []  # None for a constant.
    origins = set()
    for value in values:
        constant = as_constant(trace, value)
        given.append(value if constant is None else constant)
        operand = trace.operand(value) if constant is None else None
        operands.append(operand)
        if operand is not None:
            origins.add(_origin_of(operand, value))
    geometry = geometry or geometry_of(given)
    if len(origins) > 1 or None in origins:
        return _direct_node(site, operation, given, operands, geometry), geometry
    # The same as tables and constants.
    parts = [_table_of(operand, value) if operand else value for operand, value in zip(operands, given)]
    keys = tuple([part if operand else key_of(part) for part, operand in zip(parts, operands)])
    try:
        table = tables.filled(operation.name, operation.function, parts, keys)
    except Decline as decline:
        try:
            return _direct_node(site, operation, given, operands, geometry), geometry
        except Decline:
            raise decline from None
    assert table.recipe is not None
    node = Node(table.recipe, geometry.shape, tuple(filter(None, operands)), (), site)
    node.table, node.origin = table, origins.pop()
    return node, geometry


_recipes: Memo[Any, tuple[Elementwise, bool]] = Memo()


def _direct_node(site: int, operation: Operation, values: Sequence[Any], operands: Sequence[Operand | None],
                 geometry: Geometry) -> Node:
    key = operation.name, geometry, *[
        value.dtype if operand else key_of(value) for value, operand in zip(values, operands)
    ]
    recipe, may_warn = _recipes.get(key) or _recipes.keep(key, _recipe_for(operation, values, operands, geometry))
    if may_warn and not {"ignore", "warn"}.issuperset(np.geterr().values()):
        raise Decline("NumPy is set to act on floating-point errors")
    return Node(
        recipe, geometry.shape,
        tuple([
            operand or constant_operand(value, taken) for operand, value, taken in zip(operands, values, recipe.takes)
        ]), (), site)


def _recipe_for(operation: Operation, values: Sequence[Any], operands: Sequence[Operand | None],
                geometry: Geometry) -> tuple[Elementwise, bool]:
    """With whether NumPy may meet a floating-point error in it."""
    formula = operation.formula
    if formula is None:
        raise Decline("kernels have it only as a function of one 8-bit value")
    try:
        dtype = np.result_type(*values[len(formula.takes):] or values)
    except (TypeError, OverflowError):
        raise Decline("NumPy refuses it") from None
    takes = formula.takes + (dtype,) * (len(values) - len(formula.takes))
    gives = dtype if formula.gives is None else formula.gives
    for one in (*takes, gives, *[value.dtype for value, operand in zip(values, operands) if operand]):
        require_device_dtype(one)
    if dtype.kind not in formula.kinds:
        raise Decline(f"kernels do not have it for {dtype}")
    if dtype == FLOAT and gives.kind in "ui" and not converts_floats_as_x86():
        raise Decline("this NumPy converts floats that are out of range otherwise than kernels do")
    form = repr((operation.name, [one.str for one in takes], pattern_of(geometry.shape)))
    return Elementwise(form, (), gives, operation.function, takes, formula.stages), dtype == FLOAT or formula.divides


@functools.lru_cache(maxsize=None)
def converts_floats_as_x86() -> bool:
    floats = np.tile(np.array([-1.5, 300.7, 70000, -70000, 3e9, -3e9, np.nan, np.inf], FLOAT), 9)
    words = np.tile([-1, 300, 70000, -70000, *[-2 ** 31] * 4], 9)
    with np.errstate(all="ignore"):
        return all(np.array_equal(floats.astype(dtype), words.astype(dtype)) for dtype in "BHhi")

"""NumPy's ufuncs, and Python's operators, as stages."""
from __future__ import annotations

import functools
import operator
from typing import Any, Callable

import numpy as np

from .._arrays import DType
from .elementwise import BOOL, Formula, Operation


def _stage(function: str, of_bools: str | None = None, swaps: bool = False) -> Callable[..., Any]:
    def stages(make: Any, *planes: Any) -> Any:
        return make.ufunc(of_bools if of_bools and planes[0].dtype == bool else function, *planes[::-1 if swaps else 1])
    return stages


def _inverted(make: Any, plane: Any) -> Any:
    ones = 1 if plane.dtype == bool else -1 if plane.dtype.kind == "i" else np.iinfo(plane.dtype).max
    return make.ufunc("BITWISE_XOR", plane, int(ones))


def _clipped(make: Any, plane: Any, least: Any, most: Any) -> Any:
    return make.ufunc("MINIMUM", make.ufunc("MAXIMUM", plane, least), most)


def _same(make: Any, plane: Any) -> Any:
    return plane


NUMBERS, INTEGERS, ALL = "uif", "ui", "buif"
FORMULAS = {
    np.add: Formula(ALL, _stage("ADD", "BITWISE_OR")),
    np.subtract: Formula(NUMBERS, _stage("SUBTRACT")),
    np.multiply: Formula(ALL, _stage("MULTIPLY")),
    np.true_divide: Formula("f", _stage("DIVIDE")),
    np.floor_divide: Formula(INTEGERS, _stage("FLOOR_DIVIDE"), divides=True),
    np.remainder: Formula(INTEGERS, _stage("REMAINDER"), divides=True),
    np.bitwise_and: Formula("bui", _stage("BITWISE_AND")),
    np.bitwise_or: Formula("bui", _stage("BITWISE_OR")),
    np.bitwise_xor: Formula("bui", _stage("BITWISE_XOR")),
    np.invert: Formula("bui", _inverted),
    np.logical_and: Formula(ALL, _stage("BITWISE_AND"), BOOL, (BOOL, BOOL)),
    np.logical_or: Formula(ALL, _stage("BITWISE_OR"), BOOL, (BOOL, BOOL)),
    np.logical_xor: Formula(ALL, _stage("BITWISE_XOR"), BOOL, (BOOL, BOOL)),
    np.logical_not: Formula(ALL, _inverted, BOOL, (BOOL,)),
    np.minimum: Formula(ALL, _stage("MINIMUM")),
    np.maximum: Formula(ALL, _stage("MAXIMUM")),
    np.less: Formula(ALL, _stage("LESS"), BOOL),
    np.less_equal: Formula(ALL, _stage("LESS_EQUAL"), BOOL),
    np.greater: Formula(ALL, _stage("LESS", swaps=True), BOOL),
    np.greater_equal: Formula(ALL, _stage("LESS_EQUAL", swaps=True), BOOL),
    np.equal: Formula(ALL, _stage("EQUAL"), BOOL),
    np.not_equal: Formula(ALL, _stage("NOT_EQUAL"), BOOL),
    np.absolute: Formula(NUMBERS, _stage("ABSOLUTE")),
    np.fabs: Formula("f", _stage("ABSOLUTE")),
    np.negative: Formula(NUMBERS, _stage("NEGATIVE")),
    np.positive: Formula(NUMBERS, _same),
    np.square: Formula(NUMBERS, lambda make, plane: make.ufunc("MULTIPLY", plane, plane)),
    np.sqrt: Formula("f", _stage("SQRT")),
    np.floor: Formula("f", _stage("FLOOR")),
    np.ceil: Formula("f", _stage("CEIL")),
    np.rint: Formula("f", _stage("RINT")),
}
UFUNCS = {id(ufunc): Operation(ufunc.__name__, ufunc, FORMULAS.get(ufunc)) for ufunc in vars(np).values()
          if isinstance(ufunc, np.ufunc) and ufunc.nout == 1 and ufunc.signature is None}

_UFUNCS_OF_OPERATORS = {
    "add": np.add, "sub": np.subtract, "mul": np.multiply, "truediv": np.true_divide, "floordiv": np.floor_divide,
    "mod": np.remainder, "pow": np.power, "lshift": np.left_shift, "rshift": np.right_shift, "and_": np.bitwise_and,
    "or_": np.bitwise_or, "xor": np.bitwise_xor, "neg": np.negative, "pos": np.positive, "invert": np.invert,
    "abs": np.absolute, "lt": np.less, "le": np.less_equal, "gt": np.greater, "ge": np.greater_equal, "eq": np.equal,
    "ne": np.not_equal}
OPERATORS = {getattr(operator, name): Operation("operator " + name, getattr(operator, name), FORMULAS.get(ufunc))
             for name, ufunc in _UFUNCS_OF_OPERATORS.items()}
IN_PLACE = {
    getattr(operator, "i" + name.rstrip("_")): getattr(operator, name)
    for name in _UFUNCS_OF_OPERATORS if hasattr(operator, "i" + name.rstrip("_"))
}

WHERE = Operation("where", np.where, Formula(ALL, lambda make, *planes: make.where(*planes), None, (BOOL,)))
CLIP = Operation("clip", np.clip, Formula(NUMBERS, _clipped))
CLIP_BELOW = Operation("clip below", lambda array, least: np.clip(array, least, None),
                       Formula(NUMBERS, _stage("MAXIMUM")))
CLIP_ABOVE = Operation("clip above", lambda array, most: np.clip(array, None, most),
                       Formula(NUMBERS, _stage("MINIMUM")))
ROUND = Operation("round", np.round, FORMULAS[np.rint])


@functools.lru_cache(maxsize=None)
def conversion(dtype: DType) -> Operation:
    return Operation(("astype", dtype), lambda array: array.astype(dtype), Formula(ALL, _same, dtype))


@functools.lru_cache(maxsize=None, typed=True)
def with_fixed_number(function: Callable[..., Any], number: float) -> Operation | None:
    """A shift, or a power, that a formula has only for this right side."""
    name = f"{function.__name__} {number!r}", lambda array: function(array, number)
    if function is operator.pow:
        is_square = type(number) is int and number == 2
        return Operation(*name, FORMULAS[np.square if is_square else np.sqrt]) if is_square or number == 0.5 else None
    stage = "MULTIPLY" if function in (operator.lshift, np.left_shift) else "FLOOR_DIVIDE"
    fits_every_dtype = type(number) is int and 0 <= number < 15
    return Operation(*name, Formula(INTEGERS, lambda make, plane: make.ufunc(stage, plane, 1 << int(number)))) \
        if fits_every_dtype else None

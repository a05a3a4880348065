"""One call of cv2 as a stage of its op. What each argument is follows from the op's declaration and cv2's docstring."""
from __future__ import annotations

import hashlib
from typing import Any, Iterator, Mapping, Sequence

import numpy as np

from .. import _cv2
from .._arrays import DEPTH_OF, SCALAR_ELEMENTS, Array, type_name
from .elementwise import NUMBERS, is_plain_number
from .nodes import LONGEST_SIDE, SHORT, Decline, Slot, pattern_of

MOST_MATRIX_ELEMENTS = 1024
LARGEST_INT = 1 << 30
COUNTS = {"size": 2, "point": 2}


def is_small(array: Array) -> bool:
    return bool(array.size <= MOST_MATRIX_ELEMENTS)


def bind(signature: _cv2.Signature, arguments: Sequence[Any], named: Mapping[str, Any]) -> dict[str, Any]:
    rest = signature.names[len(arguments):]
    if len(arguments) > len(signature.names) or not set(rest) >= named.keys() >= set(
            rest[:max(signature.required - len(arguments), 0)]):
        raise Decline("kernels do not take these arguments")
    given = {**dict(zip(signature.names, arguments)), **named}
    return {name: given[name] for name in signature.names if name in given}


def numbers_in(value: Any, counts: Sequence[int]) -> list[float]:
    if type(value) is np.ndarray and value.size <= SCALAR_ELEMENTS and value.size == max(value.shape, default=1):
        value = value.ravel().tolist()
    numbers = list(value) if type(value) in (tuple, list) else [value]
    if len(numbers) not in counts or not all(type(one) in NUMBERS for one in numbers):
        raise Decline("kernels do not take one of its arguments")
    numbers = [float(one) for one in numbers]
    if not all(map(is_plain_number, numbers)):
        raise Decline("one of its numbers is not finite, or is -0")
    if any(abs(one) > LARGEST_INT for one in numbers):  # Releases of cv2 round these to an int in different ways.
        raise Decline("one of its numbers is over 2^30")
    return numbers


class Cv2Call:
    """`stage` has Slots for `images` and for `numbers`. Raises Decline."""

    def __init__(self, name: str, op: dict[str, Any], function: Any, signature: _cv2.Signature, given: dict[str, Any],
                 settings: dict[str, Any]) -> None:
        """`settings` are those of the object, if the op has one. No array that is small in `given` may be pending."""
        self.name, self.op, self.given = name, op, given
        self.function = _cv2.method_of_new_object(name, op, settings) if op["method"] else function
        self._settings = settings
        self.images: list[tuple[str, int | None]] = []  # The name of each, and its place if that is a list.
        self.numbers: list[float] = []
        self.kinds: list[str] = []
        self.outputs = [one for one in signature.returned if given.get(one) is not None]
        self.stage: dict[str, Any] = {"op": name, "is_of_cv2": True, "operands": [], "parameters": {}}
        operands = [one for one in _cv2.operand_names(op, signature) if one in given]
        while operands and given[operands[-1]] is None:
            operands.pop()
        for operand in operands:
            self._add_operand(operand)
        for param, value in {**given, **settings}.items():
            if param in op["params"] and value is not None:
                self.stage["parameters"][op["params"][param]["name"]] = self._parameter(param, value)
        is_masked = op["masks_result"] and given.get("mask") is not None
        if self.outputs and (op["reads_result"] or is_masked):
            self.stage["earlier"] = self._image(self.outputs[0])["value"]
        if not any(sum(length > SHORT for length in array.shape[:2]) == 2 for array in self.arrays_in(given)):
            raise Decline("")
        self.stage["has_gaps"] = not all(array.flags.c_contiguous for array in self.arrays_in(given))
        self._frozen = {key: np.array(value) if type(value) is np.ndarray else value for key, value in given.items()
                        if key not in self.outputs and all(key != own for own, _ in self.images)}
        self._frozen = {key: tuple(value) if type(value) is list else value for key, value in self._frozen.items()}

    def form(self) -> str:
        looks = [(array.dtype.str, pattern_of(array.shape)) for array in self.arrays_in(self.given)]
        types = [(key, _types_in(value)) for key, value in self._frozen.items()]
        return hashlib.sha256(repr((self.stage, self.kinds, looks, types)).encode()).hexdigest()

    def arrays_in(self, given: Mapping[str, Any]) -> list[Array]:
        return [given[name] if place is None else given[name][place] for name, place in self.images]

    def replay(self, *images: Array) -> Any:
        given = dict(self._frozen)
        for (name, place), image in zip(self.images, images):
            if place is None:
                given[name] = image.copy() if name in self.outputs else image
            else:
                given[name] = [*given.get(name, []), image]
        # An object keeps buffers between its calls, so threads must not share one.
        function = _cv2.method_of_new_object(self.name, self.op, self._settings) if self.op["method"] else self.function
        return function(**given)

    def _image(self, name: str, place: int | None = None) -> dict[str, Any]:
        array = self.given[name] if place is None else self.given[name][place]
        if type(array) is not np.ndarray or array.dtype == bool or array.ndim > 3 or array.shape[2:] > (4,):
            raise Decline("kernels do not take one of its arguments")
        self.images.append((name, place))
        return {"value": Slot(len(self.images) - 1, True)}

    def _variables(self, numbers: Sequence[float], kind: str) -> list[Slot]:
        self.numbers += numbers
        self.kinds += [kind] * len(numbers)
        return [Slot(index) for index in range(len(self.numbers) - len(numbers), len(self.numbers))]

    def _scalar(self, numbers: Sequence[float]) -> dict[str, Any]:
        return {"numbers": self._variables(numbers, "real") + [0.0] * (SCALAR_ELEMENTS - len(numbers))}

    def _add_operand(self, name: str) -> None:
        value, operands = self.given[name], self.stage["operands"]
        is_array = type(value) is np.ndarray
        if self.op["takes_list"] and not operands:
            if type(value) not in (list, tuple):
                raise Decline("kernels do not take one of its arguments")
            operands += [self._image(name, place) for place in range(len(value))]
        elif self.op["takes_scalars"] and not (is_array and value.size > SCALAR_ELEMENTS):
            # Where an op rounds, the depth of a Scalar decides that of the work.
            if is_array and value.dtype != float and (self.op["steps"] > 0 or value.dtype.kind == "f"):
                raise Decline("its Scalar is an array of other numbers than doubles")
            numbers = numbers_in(value, range(1, 5))
            if len(numbers) == 1 and self._is_for_all_channels(name):
                numbers *= SCALAR_ELEMENTS
            operands.append(self._scalar(numbers))
        else:
            operands.append(self._image(name))

    def _is_for_all_channels(self, name: str) -> bool:
        """Releases of cv2 differ in this, for one number."""
        value = self.given[name]
        three = np.full_like(value, 3) if type(value) is np.ndarray else (3,) if type(value) in (tuple, list) else 3
        given = {key: np.arange(81 * one[:1, :1].size).reshape(9, 9, *one.shape[2:]).__mod__(7).astype(one.dtype)
                 if type(one) is np.ndarray and one.ndim > 1 and one.size > SCALAR_ELEMENTS else one
                 for key, one in self.given.items() if key not in self.outputs and key != "mask"}
        try:
            as_given = self.function(**{**given, name: three})
            for_all = self.function(**{**given, name: (3.0,) * SCALAR_ELEMENTS})
            return bool(np.array_equal(as_given, for_all))
        except (_cv2.module().error, TypeError):
            raise Decline("cv2 refuses it") from None

    def _parameter(self, name: str, value: Any) -> dict[str, Any]:
        param = self.op["params"][name]
        kind = param["kind"]
        if kind == "image":
            return self._image(name)
        if kind in ("matrix", "transform"):
            return self._matrix(value, kind == "transform")
        numbers = numbers_in(
            value,
            range(1, 5) if kind == "scalar" else range(1, 17) if kind == "list" else [COUNTS.get(kind, 1)])
        if kind == "other":
            raise Decline("kernels do not take one of its arguments")
        if kind == "scalar":
            return self._scalar(numbers)
        if kind == "depth":
            return {"numbers": [_cv2.module().CV_MAT_DEPTH(int(numbers[0])) if numbers[0] > 7 else numbers[0]]}
        variable = _kind_of_variable(kind, numbers, param["sets_size"]) if param["may_vary"] else None
        return {"numbers": self._variables(numbers, variable) if variable else numbers}

    def _matrix(self, value: Any, may_vary: bool) -> dict[str, Any]:
        if type(value) is not np.ndarray or value.ndim > 2 or not 0 < value.size <= MOST_MATRIX_ELEMENTS or (
                value.dtype not in DEPTH_OF or not np.isfinite(value).all()):
            raise Decline("its kernel or matrix is large, or is no plain array of OpenCV's types")
        numbers = value.ravel().astype(float).tolist()
        return {"numbers": self._variables(numbers, "real") if may_vary else numbers, "rows": len(np.atleast_1d(value)),
                "type": type_name(value.dtype, 1)}


def _kind_of_variable(kind: str, numbers: Sequence[float], sets_size: bool) -> str | None:
    if kind == "size":
        return "side" if 1 <= min(numbers) and max(numbers) <= LONGEST_SIDE else None
    if kind == "int" and sets_size:
        return "place" if 0 <= numbers[0] <= LONGEST_SIDE else None
    return {"real": "setting" if sets_size else "real", "int": "whole", "point": "whole"}.get(kind)


def _types_in(value: Any) -> Any:
    if type(value) is np.ndarray:
        return value.dtype, value.shape
    return [_types_in(item) for item in value] if type(value) is tuple else type(value).__name__


def leaves_of(value: Any) -> list[Any]:
    """The arrays and numbers in what cv2 has returned."""
    if isinstance(value, (tuple, list, dict)):
        return [leaf for item in (value.values() if isinstance(value, dict) else value) for leaf in leaves_of(item)]
    return [value]


def shaped_like(template: Any, images: Iterator[Any] | None, numbers: Iterator[float]) -> Any:
    """What cv2 has once returned, with these images and numbers. Without `images`, its arrays hold numbers."""
    if isinstance(template, dict):
        return {key: shaped_like(item, images, numbers) for key, item in template.items()}
    if isinstance(template, (tuple, list)):
        return type(template)([shaped_like(item, images, numbers) for item in template])
    if not isinstance(template, np.ndarray):
        return type(template)(next(numbers, 0))
    if images is not None:
        return next(images)
    return np.array([next(numbers) for _ in template.flat], template.dtype).reshape(template.shape)

"""Work that has been put off.

A node is one operation on the values of earlier ones. Its recipe holds what calls of the same form share, and its
numbers what may differ between them without other kernels.
"""
from __future__ import annotations

import itertools
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Callable, Dict, Optional, Tuple, TypeVar

import numpy as np

from .._arrays import Array, DType

if TYPE_CHECKING:
    from .._device_arrays import OnDevice
    from .tables import Table
    from .views import Layout, View

Shape = Tuple[int, ...]
Operand = Tuple["Node", Optional["View"]]
Key = TypeVar("Key")
Value = TypeVar("Value")

# An axis up to this long is written out, as channels are. A longer one is a side of an image.
SHORT = 8
LONGEST_SIDE = 1 << 20
MOST_PLANES = 32
DEVICE_DTYPES = frozenset(map(np.dtype, ("bool", "uint8", "uint16", "int16", "int32", "float32")))


class Decline(Exception):
    """The operation is to run as written. The text says why."""


class Memo(Dict[Key, Value]):
    """Forgets everything once it is large, as it becomes where numbers vary."""
    MOST_ENTRIES = 2048

    def keep(self, key: Key, value: Value) -> Value:
        if len(self) >= self.MOST_ENTRIES:
            self.clear()
        self[key] = value
        return value


def pattern_of(shape: Shape) -> Shape:
    """The shape, with 0 for each side."""
    return tuple(length if length <= SHORT else 0 for length in shape)


def sides_in(shape: Shape) -> Shape:
    return tuple(length for length in shape if length > SHORT)


def require_image(shape: Shape, fewest_sides: int = 2) -> None:
    sides = sides_in(shape)
    planes = int(np.prod([length for length in shape if length <= SHORT]))
    if not fewest_sides <= len(sides) <= 2 or max(sides) > LONGEST_SIDE or not 1 <= planes <= MOST_PLANES:
        raise Decline(f"its shape {shape} is no image's: two sides over {SHORT}, and up to {MOST_PLANES} planes")


def require_device_dtype(dtype: DType) -> None:
    if dtype not in DEVICE_DTYPES:
        raise Decline(f"it takes {dtype}, which kernels have only as a function of one 8-bit value")


@dataclass(eq=False)
class Recipe:
    form: str  # Equal for nodes that the same kernels can serve.
    kinds: tuple[str, ...]  # Of each of a node's numbers, as src/harness/python/segment.hpp names them.
    dtype: DType
    # Takes the operands' arrays, and does the operation as the program wrote it.
    replay: Callable[..., Any] | None


@dataclass(eq=False)
class Input(Recipe):
    """One of the program's arrays. Its numbers are its sides."""
    layout: Layout
    needs_copy: bool


@dataclass(eq=False)
class Constant(Recipe):
    """A number or a few. Its numbers are its elements."""


@dataclass(eq=False)
class Full(Recipe):
    """Its operand is a Constant, and its numbers are its sides."""


@dataclass(eq=False)
class Lookup(Recipe):
    """A function of one 8-bit value, which its first operand has or follows from."""


@dataclass(eq=False)
class Elementwise(Recipe):
    takes: tuple[DType, ...]  # What each operand is first converted to.
    formula: Callable[..., Any]  # Takes a maker of stages, and a plane for each operand.


@dataclass(eq=False)
class Join(Recipe):
    axis: int


@dataclass(eq=False)
class Pad(Recipe):
    """Its numbers are the widths before and after each side. Its second operand is the Constant to fill with."""
    border: str


@dataclass(eq=False)
class Assign(Recipe):
    """Its first operand, with the third in the place of the second, which is a view of the first."""


@dataclass(eq=False)
class Reduce(Recipe):
    """It gives numbers, and no array."""
    way: str
    finish: Callable[[list[list[float]]], Any]


@dataclass(eq=False)
class Call(Recipe):
    """Of cv2. It gives no array of its own, and the numbers that the call returns if there are any."""
    stage: dict[str, Any] = field(default_factory=dict)  # With Slots for its operands and numbers.
    finish: Callable[[list[list[float]]], Any] | None = None
    is_foreseen: bool = True  # The compiler has said that it covers the call.


@dataclass(eq=False)
class Result(Recipe):
    """An image of a Call's. Its numbers are its height, if it is a stack of planes."""
    index: int
    layout: Layout


@dataclass(frozen=True)
class Slot:
    """Stands for one of a node's or a view's numbers, or for one of a node's operands."""
    index: int
    is_operand: bool = False


class Node:
    __slots__ = ("recipe", "shape", "operands", "numbers", "site", "serial", "given", "table", "origin",
                 "on_device", "__weakref__")
    serials = itertools.count()

    def __init__(self, recipe: Recipe, shape: Shape, operands: tuple[Operand, ...], numbers: tuple[float, ...],
                 site: int, given: Array = None) -> None:
        self.recipe = recipe
        self.shape = shape
        self.operands = operands
        self.numbers = numbers
        self.site = site
        self.serial = next(self.serials)
        self.given = given  # What an Input or a Constant is.
        self.on_device: OnDevice | None = None  # Of an Input whose `given` shows only its shape.
        self.table: Table | None = None  # Of a Lookup.
        self.origin: object = None  # Of a Lookup: equal for those that follow from the same 8-bit values.


def shape_of(operand: Operand) -> Shape:
    node, view = operand
    return node.shape if view is None else view.shape

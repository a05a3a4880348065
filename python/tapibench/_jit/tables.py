"""Functions of one 8-bit value, as tables that NumPy itself fills. They are exact in any dtype, float64 too."""
from __future__ import annotations

from typing import Any, Callable, Sequence

import numpy as np
from numpy.lib.stride_tricks import as_strided

from .._arrays import Array, DType
from .nodes import Decline, Lookup, Memo, Slot
from .views import View

LEVELS = 256


class Table:
    """`entries` has an axis for the level, and then the array's own, of which its sides have one element."""

    def __init__(self, entries: Array, recipe: Lookup | None = None) -> None:
        self.entries = entries
        self.recipe = recipe
        self._words: Array = None

    def is_identity(self) -> bool:
        """Whether it only converts. The kernels then need no table."""
        levels = self.entries.ravel()
        return levels.size == LEVELS and levels[-1] == LEVELS - 1 and bool((levels == np.arange(LEVELS)).all())

    def words(self) -> Array:
        """As the device gets it: a row of 256 for each plane, or two for numbers of 64 bits."""
        if self._words is None:
            rows = np.ascontiguousarray(self.entries.reshape(LEVELS, -1).T)
            if rows.dtype not in (np.int16, np.float32):
                rows = rows.view({1: np.uint8, 2: np.uint16}.get(rows.itemsize, np.int32))
            by_word = rows.reshape(len(rows), LEVELS, -1).transpose(0, 2, 1)
            self._words = np.ascontiguousarray(by_word).reshape(-1, LEVELS)
        return self._words


_tables: Memo[Any, Table | str] = Memo()


def levels_of(dtype: DType, dimensions: int) -> Table:
    """The table of an array of 8 bits itself."""
    key = dtype, dimensions
    table = _tables.get(key) or _tables.keep(key, Table(np.arange(LEVELS).astype(dtype).reshape(-1, *[1] * dimensions)))
    assert isinstance(table, Table)
    return table


def viewed(table: Table, view: View) -> Table:
    key = table, view.form
    found = _tables.get(key)
    if isinstance(found, Table):
        return found
    entries = table.entries
    varies = [length > 1 for length in entries.shape[1:]]
    starts = [start if does and not isinstance(start, Slot) else 0 for start, does in zip(view.starts, varies)]
    runs = [(length, axis.step * entries.strides[1 + axis.base]) if axis.base is not None and varies[axis.base]
            else (1, 0) for length, axis in zip(view.shape, view.axes)]
    shape, strides = zip((LEVELS, entries.strides[0]), *runs)
    made = Table(as_strided(entries[(slice(None), *(slice(start, None) for start in starts))], shape, strides).copy())
    _tables.keep(key, made)
    return made


def filled(name: object, function: Callable[..., Array], parts: Sequence[Any], keys: tuple[Any, ...]) -> Table:
    """`function` of `parts`, which are tables and constants. `name` and `keys` stand for those."""
    table = _tables.get((name, keys)) or _tables.keep((name, keys), _fill(function, parts))
    if isinstance(table, str):
        raise Decline(table)
    return table


def _fill(function: Callable[..., Array], parts: Sequence[Any]) -> Table | str:
    dimensions = max(part.entries.ndim - 1 if isinstance(part, Table) else np.ndim(part) for part in parts)

    def aligned(table: Table) -> Array:
        shape = table.entries.shape[1:]
        return table.entries.reshape(LEVELS, *[1] * (dimensions - len(shape)), *shape)

    constants = [None if isinstance(part, Table) else np.array(part) if np.ndim(part) else part for part in parts]
    try:
        with np.errstate(all="raise", under="ignore"):
            entries = function(*(aligned(part) if isinstance(part, Table) else part for part in parts))
    except FloatingPointError:
        return "on some levels it gives a floating-point warning"
    except Exception:
        return "NumPy refuses it"
    if entries.dtype.kind not in "buif" or entries.itemsize > 8 or not entries.dtype.isnative:
        return f"it gives {entries.dtype}"

    def replay(*arrays: Array) -> Array:
        given = iter(arrays)
        return function(*(next(given) if constant is None else constant for constant in constants))

    table = Table(entries)
    table.recipe = Lookup(repr(("lookup", entries.dtype.str, entries.shape, table.is_identity())), (), entries.dtype,
                          replay)
    return table

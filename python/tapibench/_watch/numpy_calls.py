"""Logs NumPy's work on images.

Its operators and its functions in Python all end in a few kinds of C function, and those are what is hooked.
"""
from __future__ import annotations

import functools
import sys
from types import FrameType
from typing import Any

import numpy as np

from .._arrays import as_scalar, has_dense_rows
from . import cvtap, hooks, numpy_steps
from .forms import Form, Parameter
from .logged_call import LoggedCall
from .numpy_steps import Recorder
from .places import place_of
from .steps import NoOp, Step, Steps
from .values import RETURNED, note_returned

ARRAY_MAKERS = ("array", "asarray", "asanyarray", "ascontiguousarray")
# With the function that records each, if it has ops. The methods that are not here make views, or call ufuncs.
METHODS: dict[str, Recorder | None] = {
    "astype": numpy_steps.astype, "copy": numpy_steps.copying_method,
    **dict.fromkeys("argmax argmin argpartition argsort byteswap choose compress cumprod cumsum dot fill flatten "
                    "nonzero partition put repeat round searchsorted sort take tobytes tolist".split())}
FUNCTIONS: dict[str, Recorder | None] = {
    **dict.fromkeys(ARRAY_MAKERS, numpy_steps.copying_function),
    "concatenate": numpy_steps.concatenate, "count_nonzero": numpy_steps.count_nonzero, "where": numpy_steps.where,
    **dict.fromkeys("_place asfortranarray c_einsum copyto dot inner interp lexsort packbits putmask "
                    "unpackbits".split())}
UFUNC_METHODS: dict[str, Recorder | None] = {"reduce": numpy_steps.reduction,
                                             **dict.fromkeys(("accumulate", "at", "outer", "reduceat"))}
# NumPy's functions in Python that do nothing more than one such call. Others use arrays that the program never sees.
THIN_FUNCTIONS = frozenset("clip concatenate copy count_nonzero dstack hstack max min stack sum vstack where".split())
CHANGING = frozenset({"setitem", "fill", "partition", "put", "sort", "putmask", "copyto", "_place", "at"})
PLAIN_TYPES = (int, float, bool, str, slice, type, type(None), type(...), type(numpy_steps.NOT_GIVEN))
MOST_OPERANDS = 4
NO_OP = Form("", [Parameter(f"operand{index + 1}") for index in range(MOST_OPERANDS)])


class NumPyCall(LoggedCall):
    """One that is not recorded as an op."""

    def __init__(self, name: str, shown: str, operands: tuple[Any, ...], place: bytes) -> None:
        super().__init__(NO_OP, shown, operands[:MOST_OPERANDS], place)
        self._changed = operands[0] if operands and name in CHANGING else None

    def finish(self, result: Any) -> None:
        self.complete([(RETURNED, result if self._changed is None else self._changed)])


class RecordedCall(LoggedCall):
    def __init__(self, shown: str, step: Step, place: bytes) -> None:
        super().__init__(step.form, shown, step.given, place)
        self._step = step

    def finish(self, result: Any) -> None:
        step = self._step
        note_returned(result)
        if step.form.wrapped == "minMaxLoc":
            self.complete([(step.form.index(step.result), result)])
        elif step.form.returned is not None:
            self.complete([(RETURNED, as_scalar([result]) if step.form.wrapped == "sum" else [result])])
        elif result is None:  # It has changed an array.
            index = step.results(None)[0][0]
            self.complete([(index, step.given[index])])
        else:
            # A call that had nothing to do may give its operand back.
            is_new = type(result) is np.ndarray and not (step.form.wrapped == "Mat::copyTo" and result is step.given[0])
            self.complete(step.results(result), is_new and has_dense_rows(result))


def _is_of_numpy(frame: FrameType) -> bool:
    module = frame.f_globals.get("__name__")
    return (type(module) is str and module.startswith("numpy.")) or frame.f_code.co_filename.startswith("<__array_func")


def _only_passes_on(name: str, arguments: tuple[Any, ...], named: dict[str, Any]) -> bool:
    """NumPy's functions in Python start by asking for an array, which theirs mostly is already."""
    if name not in ARRAY_MAKERS or not arguments or type(arguments[0]) is not np.ndarray:
        return False
    array, dtype = arguments[0], arguments[1] if len(arguments) > 1 else named.get("dtype")
    copies = named.get("copy", name == "array") or (name == "ascontiguousarray" and not array.flags.c_contiguous)
    return not copies and (dtype is None or dtype == array.dtype)


def _is_plain(value: Any) -> bool:
    """An object of the program's would notice that a recorder uses it too."""
    if type(value) in (tuple, list):
        return all(map(_is_plain, value))
    if type(value) is np.ndarray:
        return not value.dtype.hasobject
    return type(value) in PLAIN_TYPES or isinstance(value, (np.generic, np.dtype))


def _steps_of(recorder: Recorder, owner: Any, arguments: tuple[Any, ...], named: dict[str, Any]) -> Steps | None:
    if not _is_plain([*arguments, *named.values()]):
        return None
    steps = Steps()
    try:
        with np.errstate(all="ignore"):
            recorder(steps, owner, arguments, named)
    except (NoOp, ValueError, TypeError, IndexError, OverflowError) as error:  # With NumPy's, the call fails too.
        if hooks.is_programs(error):
            raise
        return None
    return steps


def _observe(name: str, recorder: Recorder | None, owner: Any, arguments: tuple[Any, ...], named: dict[str, Any],
             frame: FrameType) -> LoggedCall | None:
    if _only_passes_on(name, arguments, named):
        return None
    called = f"{owner.__name__}.{name}" if name in UFUNC_METHODS else name
    is_thin = True
    while _is_of_numpy(frame) and frame.f_back is not None:
        called, frame = frame.f_code.co_name.lstrip("_"), frame.f_back
        called = {"amax": "max", "amin": "min"}.get(called, called)
        is_thin = called in THIN_FUNCTIONS
    shown, place = "numpy." + called, place_of(frame)
    steps = _steps_of(recorder, owner, arguments, named) if recorder and is_thin and cvtap.IS_RECORDING else None
    if steps is None:
        return NumPyCall(name, shown, (owner, *arguments) if isinstance(owner, np.ndarray) else arguments, place)
    steps.log(shown, place, steps.made[:-1])
    return RecordedCall(shown, steps.made[-1], place)


def log_numpy() -> None:
    def observer(name: str, recorder: Recorder | None) -> hooks.Observer:
        return functools.partial(_observe, name, recorder)

    package = "numpy.core" if np.__version__.startswith("1.") else "numpy._core"
    core = sys.modules[package + "._multiarray_umath"]
    for owner, table in ((np.ndarray, METHODS), (core, FUNCTIONS), (np.ufunc, UFUNC_METHODS)):
        for name, recorder in table.items():
            hooks.hook_function(getattr(owner, name, None), observer(name, recorder), True)
    for ufunc in vars(core).values():
        if isinstance(ufunc, np.ufunc):
            hooks.hook_ufunc(ufunc, observer(ufunc.__name__, numpy_steps.ufunc_call))
    for kind in (np.uint8, np.int8, np.uint16, np.int16, np.uint32, np.int32, np.int64, np.float16, np.float32,
                 np.float64):
        hooks.hook_new(kind, observer(kind.__name__, numpy_steps.scalar_type))
    hooks.hook_indexing(observer("getitem", numpy_steps.get_item), observer("setitem", numpy_steps.set_item))

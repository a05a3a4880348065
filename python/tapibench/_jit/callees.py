"""What is known of Python's values and functions: which can run no code of the program's, and touch no other array."""
from __future__ import annotations

import builtins
import functools
import os
import sys
import sysconfig
import time
from types import (BuiltinFunctionType, ClassMethodDescriptorType, FunctionType, GetSetDescriptorType,
                   MemberDescriptorType, MethodDescriptorType, MethodType, ModuleType, WrapperDescriptorType)
from typing import Any, Iterable

import numpy as np

from .. import _cv2

PLAIN = frozenset({
    bool, int, float, complex, str, bytes, range, type,
    type(None),
    type(...), *(type(np.dtype(code)) for code in "?bBhHiIlLqQefd"), *(np.dtype(code).type for code in "?bBhHiIlLqQefd")
})
CONTAINERS = frozenset({tuple, list, dict})
LONGEST_SEARCHED, DEEPEST_SEARCHED = 256, 4

# By id: the builtins that only take items of their arguments, and so many levels deep.
SHALLOW = {id(function): levels for levels, functions in enumerate([(isinstance, id, callable, slice),
                                                                   (len, list, tuple, zip, enumerate, reversed)])
           for function in functions}
STORING_METHODS = frozenset({"append", "insert"})
SHALLOW_METHODS = STORING_METHODS | {"get", "items", "keys", "values", "pop", "copy", "reverse", "clear"}
CLOSED_BUILTINS = frozenset(id(getattr(builtins, name)) for name in (
    "abs all any bool dict divmod float format int max min pow range repr round set sorted str sum type").split())
CLOSED_MODULES = frozenset({"numpy", "math", "random", "_random", "time"})
RANDOM_MODULES = ("random", "numpy.random")
# These run the callbacks of windows.
OPEN_IN_CV2 = frozenset({"waitKey", "waitKeyEx", "pollKey", "imshow", "setTrackbarPos", "selectROI", "selectROIs"})
# These give an object of NumPy's own, through which the array can be read or changed.
HOLDING_ATTRIBUTES = frozenset({"flat", "flags", "data", "ctypes", "__array_interface__", "__array_struct__"})
PLAIN_DESCRIPTORS = frozenset({FunctionType, staticmethod, classmethod, MemberDescriptorType,
                               GetSetDescriptorType, MethodDescriptorType, WrapperDescriptorType,
                               ClassMethodDescriptorType})
ITERATORS = frozenset(type(iter(one)) for one in ([], (), range(1), reversed([])))
DICT_VIEWS = frozenset(map(type, ({}.keys(), {}.values(), {}.items())))
LIBRARIES = tuple({os.path.join(sysconfig.get_path(name), "") for name in ("stdlib", "platstdlib")} | {"<frozen"})

# The top packages that have a function with `jit`.
program_packages: set[str] = set()


def find_arrays(values: Iterable[Any], arrays: list[Any], depth: int = 0) -> bool:
    """Adds the arrays in and among `values`. Returns False if there is anything that is not known."""
    is_known = True
    for value in values:
        kind = type(value)
        if kind in PLAIN:
            continue
        if kind is np.ndarray:
            arrays.append(value)
            is_known = is_known and not value.dtype.hasobject
        elif kind is slice:
            is_known = find_arrays((value.start, value.stop, value.step), arrays, depth + 1) and is_known
        elif kind in CONTAINERS and len(value) <= LONGEST_SEARCHED and depth < DEEPEST_SEARCHED:
            is_known = find_arrays(value.items() if kind is dict else value, arrays, depth + 1) and is_known
        else:
            is_known = False
    return is_known


def is_frozen(value: Any) -> bool:
    """Whether it can never hold an array."""
    return type(value) in PLAIN or (type(value) is tuple and all(map(is_frozen, value)))


def has_plain_items(value: Any, levels: int) -> bool:
    """Whether taking its items, so many levels deep, reads no pixel and runs no code of the program's."""
    kind = type(value)
    if levels == 0 or kind in PLAIN:
        return True
    if kind is np.ndarray:
        return bool(value.ndim >= levels + 2)
    if kind in CONTAINERS or kind in DICT_VIEWS:
        return levels == 1 or all(has_plain_items(item, levels - 1) for item in value)
    if kind in (zip, enumerate):  # What they would be pickled with holds their iterators.
        return levels <= 2 and all(type(inner) in ITERATORS or type(inner) is int for inner in value.__reduce__()[1])
    return levels == 1 and kind in ITERATORS


def touches_only_arguments(function: Any) -> bool:
    """If those are numbers, arrays and the like."""
    kind = type(function)
    if id(function) in CLOSED_BUILTINS or kind is np.ufunc:
        return True
    owner = getattr(function, "__self__", None) if kind in (BuiltinFunctionType, MethodType) else None
    if owner is not None and type(owner) is not ModuleType:
        if type(owner) in (str, bytes, tuple, np.ndarray) or type(owner) in PLAIN - {type}:
            return True
        # Other objects of NumPy's, such as a masked array, may hold any array.
        return str(type(owner).__module__).startswith(RANDOM_MODULES) or type(owner) is np.ufunc
    if kind is BuiltinFunctionType and getattr(_cv2.module(), function.__name__, None) is function:
        return function.__name__ not in OPEN_IN_CV2
    if function is time.sleep:  # It waits for other threads, which may write the inputs.
        return False
    is_function = kind in (FunctionType, BuiltinFunctionType, MethodType, type, type(np.concatenate))
    return is_function and str(function.__module__).partition(".")[0] in CLOSED_MODULES


def is_of_program(function: FunctionType) -> bool:
    """Whether it is the user's own, and not of a library that the user has installed."""
    return _is_of_program(function.__code__.co_filename, str(function.__module__), len(program_packages))


@functools.lru_cache(maxsize=None)
def _is_of_program(filename: str, module: str, _known_packages: int) -> bool:
    package = module.partition(".")[0]
    is_installed = filename.startswith(LIBRARIES) or "-packages" + os.sep in filename
    return package != __name__.partition(".")[0] and (package in program_packages or not is_installed)


def is_plain_attribute(value: Any, name: str, access: str) -> bool:
    """Whether to "get" or "set" it runs no code of the program's."""
    kind: Any = type(value)
    if kind is ModuleType:
        return name in value.__dict__
    if kind is super or kind is np.ndarray:
        return name not in HOLDING_ATTRIBUTES
    is_plain, has_fallback = _look_up(kind, name, access)
    return is_plain and (not has_fallback or access == "set" or name in getattr(value, "__dict__", ()))


@functools.lru_cache(maxsize=4096)
def _look_up(kind: type, name: str, access: str) -> tuple[bool, bool]:
    """Whether the class leaves the attribute to Python, and whether it has code for one that an instance lacks."""
    def member(wanted: str) -> Any:
        return next((vars(base)[wanted] for base in kind.__mro__ if wanted in vars(base)), None)

    if type(member("__getattribute__" if access == "get" else "__setattr__")) is not WrapperDescriptorType:
        return False, False
    found = type(member(name))
    is_plain = (found in PLAIN_DESCRIPTORS or not hasattr(found, "__get__") or found.__name__ == "_tuplegetter" or
                found.__module__.startswith(__name__.partition(".")[0]))
    return is_plain, member(name) is None and member("__getattr__") is not None


@functools.lru_cache(maxsize=4096)
def has_finalizer(kind: type) -> bool:
    """Whether the program's code runs wherever the last reference to such an object goes."""
    return any(type(vars(base).get("__del__")) is FunctionType for base in kind.__mro__)


def note_program(function: Any) -> None:
    if sys.modules.get(str(getattr(function, "__module__", ""))) is not None:
        program_packages.add(function.__module__.partition(".")[0])

"""What a cv2 has: its functions, its classes and their methods, under the names that they have in C++."""
from __future__ import annotations

from types import ModuleType
from typing import Any, Iterator, NamedTuple

from .._cv2 import PYTHON_NAMES
from . import hooks

CPP_NAMES = {**{own: name for name, own in PYTHON_NAMES.items()}, "integral2": "integral", "integral3": "integral",
             "copyTo": "Mat::copyTo"}


class Member(NamedTuple):
    name: str  # Of a method, without its class.
    function: Any
    is_method: bool = False


def _modules_of(module: ModuleType, prefix: str, seen: set[int]) -> Iterator[tuple[str, ModuleType]]:
    yield prefix, module
    seen.add(id(module))
    for name, value in list(vars(module).items()):
        if type(value) is ModuleType and value.__name__.startswith(("cv2.", "cv.")) and id(value) not in seen:
            yield from _modules_of(value, f"{prefix}{name}::", seen)


def classes_of(cv2: ModuleType) -> list[type]:
    found = {id(value): value for _, module in _modules_of(cv2, "", set()) for value in vars(module).values()
             if type(value) is type and value.__module__.partition(".")[0] in ("cv2", "cv")}
    return list(found.values())


def members_of(cv2: ModuleType) -> Iterator[Member]:
    """The module's own functions come first."""
    for prefix, module in _modules_of(cv2, "", set()):
        for name, function in list(vars(module).items()):
            if hooks.is_of_c(function) and not name.startswith(("_", "CV_")):
                own = CPP_NAMES.get(prefix + name, prefix + name)
                yield Member(own[:-len("_create")] + "::create" if own.endswith("_create") else own, function)
    for kind in classes_of(cv2):
        for name, member in vars(kind).items():
            if type(member) is staticmethod and hooks.is_of_c(member.__func__) and not name.startswith("_"):
                yield Member(f"{kind.__name__}::{name}", member.__func__)
            elif hooks.is_of_c(member) and not name.startswith("_"):
                yield Member(name, member, True)


def class_name_of(instance: Any) -> str:
    """That of cv2's class, if the program has derived one from it."""
    return next(kind.__name__ for kind in type(instance).__mro__ if kind.__module__.partition(".")[0] in ("cv2", "cv"))

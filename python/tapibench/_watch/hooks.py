"""Finds the pointers to C functions inside Python's objects, and has the preloaded library stand in for them."""
from __future__ import annotations

import atexit
import ctypes
import os
import sys
import traceback
from enum import IntEnum
from types import BuiltinFunctionType, FrameType, MethodDescriptorType
from typing import Any, Callable, Dict, Optional, Tuple

import numpy as np

from . import cvtap

# It is told of a call before that starts: its `self`, its arguments, those that have names, and the calling frame.
# It may give an object whose `finish` is to get the result; or, if it has made the call, a list of the result.
Observer = Callable[[Any, Tuple[Any, ...], Dict[str, Any], FrameType], Any]


class Takes(IntEnum):
    """As in script_hooks.cpp."""
    TUPLE, TUPLE_AND_DICT, ARRAY, ARRAY_AND_NAMES, ONE, INIT, INDEX, STORE = range(8)


WORD, HEAD = ctypes.sizeof(ctypes.c_void_p), object.__basicsize__
# Of CPython's structs, in words: after a type's head and size, after a descriptor's head, and in a PyMethodDef.
TP_VECTORCALL_OFFSET, TP_AS_MAPPING, TP_INIT, TP_NEW = 4, 11, 34, 36
MP_SUBSCRIPT, MP_ASS_SUBSCRIPT = 1, 2
D_METHOD = 3
ML_METH, ML_FLAGS = 1, 2
HAS_VECTORCALL = 1 << 11
METH_VARARGS, METH_KEYWORDS, METH_NOARGS, METH_O, METH_FASTCALL = 0x1, 0x2, 0x4, 0x8, 0x80
METH_BINDING = 0x70  # METH_CLASS, METH_STATIC and METH_COEXIST, which do not change the arguments.
TAKES_BY_FLAGS = {METH_VARARGS: Takes.TUPLE, METH_VARARGS | METH_KEYWORDS: Takes.TUPLE_AND_DICT,
                  METH_NOARGS: Takes.ONE, METH_O: Takes.ONE,
                  METH_FASTCALL: Takes.ARRAY, METH_FASTCALL | METH_KEYWORDS: Takes.ARRAY_AND_NAMES}
OWN_FOLDERS = (os.path.join(os.path.dirname(os.path.dirname(__file__)), ""), os.path.join(np.__path__[0], ""))
STANDARD_FOLDER = os.path.join(os.path.dirname(os.__file__), "")

_observers: list[Observer] = []
_hooked: set[int] = set()


def _word_at(address: int) -> int:
    return ctypes.c_size_t.from_address(address).value


def _slot_of(kind: type, slot: int) -> int:
    return id(kind) + HEAD + (1 + slot) * WORD


def _hook(pointer: int, takes: Optional[Takes], observer: Observer, needs_image: bool) -> None:
    if takes is None or pointer in _hooked or _word_at(pointer) == 0:
        return
    _hooked.add(pointer)
    _observers.append(observer)
    if cvtap.hook(pointer, takes, needs_image) < 0:
        _observers.pop()
        cvtap.note("This cv2 has more functions than can be watched, so some count as time outside OpenCV.")


def _definition_of(function: Any) -> int:
    """The address of its PyMethodDef."""
    return _word_at(id(function) + HEAD + (D_METHOD * WORD if type(function) is MethodDescriptorType else 0))


def is_of_c(function: Any) -> bool:
    return type(function) in (BuiltinFunctionType, MethodDescriptorType)


def code_of(function: Any) -> int:
    """An address in the library that has it, unless it is hooked."""
    return _word_at(_definition_of(function) + ML_METH * WORD)


def hook_function(function: Any, observer: Observer, needs_image: bool = False) -> None:
    """Or a method. With `needs_image`, the observer is told only of calls that work on one."""
    if is_of_c(function):
        definition = _definition_of(function)
        flags = ctypes.c_int.from_address(definition + ML_FLAGS * WORD).value & ~METH_BINDING
        _hook(definition + ML_METH * WORD, TAKES_BY_FLAGS.get(flags), observer, needs_image)


def hook_init(kind: type, observer: Observer) -> None:
    _hook(_slot_of(kind, TP_INIT), Takes.INIT, observer, False)


def hook_new(kind: type, observer: Observer) -> None:
    _hook(_slot_of(kind, TP_NEW), Takes.TUPLE_AND_DICT, observer, True)


def hook_ufunc(ufunc: Any, observer: Observer) -> None:
    """The operators of an array call these too. Before NumPy 1.21 a ufunc has no pointer of its own."""
    if np.ufunc.__flags__ & HAS_VECTORCALL:
        _hook(id(ufunc) + _word_at(_slot_of(np.ufunc, TP_VECTORCALL_OFFSET)), Takes.ARRAY_AND_NAMES, observer, True)


def hook_indexing(reading: Observer, writing: Observer) -> None:
    mapping = _word_at(_slot_of(np.ndarray, TP_AS_MAPPING))
    _hook(mapping + MP_SUBSCRIPT * WORD, Takes.INDEX, reading, True)
    _hook(mapping + MP_ASS_SUBSCRIPT * WORD, Takes.STORE, writing, True)


def _is_of_program(frame: FrameType) -> bool:
    file = frame.f_code.co_filename
    is_standard = file.startswith("<") or (file.startswith(STANDARD_FOLDER) and "-packages" not in file)
    return frame.f_globals.get("__name__") == "__main__" or not (is_standard or file.startswith(OWN_FOLDERS))


def is_programs(error: Exception) -> bool:
    """Whether the program's code raised it inside an observer, as a signal handler may. It must be passed on."""
    return any(_is_of_program(frame) for frame, _ in traceback.walk_tb(error.__traceback__))


def _contain(error: Exception) -> None:
    """A fault of the observer's must not end the program."""
    if is_programs(error):
        raise error
    file = os.path.basename(traceback.extract_tb(error.__traceback__)[-1].filename)
    cvtap.note(f"A call could not be read, and is left out: {type(error).__name__} in {file}.")


def _before(index: int, owner: Any, arguments: tuple[Any, ...], names: Any) -> Any:
    try:
        if type(names) is tuple:
            count = len(arguments) - len(names)
            arguments, names = arguments[:count], dict(zip(names, arguments[count:]))
        return _observers[index](owner, arguments, names or {}, sys._getframe(1))
    except Exception as error:
        _contain(error)
    return None


def _after(token: Any, result: Any) -> None:
    try:
        token.finish(result)
    except Exception as error:
        _contain(error)


def start() -> None:
    cvtap.observe(id(_before), id(_after), id(np.ndarray))
    atexit.register(stop)


def stop() -> None:
    cvtap.observe(None, None, None)

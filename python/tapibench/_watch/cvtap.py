"""The preloaded library's functions for Python, from src/watch/cvtap/script_*.cpp."""
from __future__ import annotations

import ctypes
import os
from ctypes import c_bool, c_char_p, c_int, c_size_t, c_ssize_t, c_void_p
from typing import Any, Callable

ACCELERATE_VARIABLE, LOG_VARIABLE = "TAPIBENCH_ACCELERATE", "TAPIBENCH_TAP_LOG"
IS_RECORDING = "TAPIBENCH_RECORD_FRAME" in os.environ

_library = ctypes.PyDLL(None)  # Its calls keep the GIL.


def _declare(name: str, returns: Any, *takes: Any) -> Callable[..., Any]:
    function = _library["tapibench_" + name]
    function.restype, function.argtypes = returns, takes
    return function


observe = _declare("observe", None, c_void_p, c_void_p, c_void_p)
hook = _declare("hook", c_ssize_t, c_void_p, c_int, c_bool)
opencv_version = _declare("opencv_version", c_char_p)
signatures = _declare("signatures", c_char_p)
begin_call = _declare("begin_call", None, c_char_p, c_size_t, c_char_p, c_bool, c_bool)
record_values = _declare("record_values", None, c_char_p, c_size_t, c_bool)
describe_call = _declare("describe_call", None, c_char_p, c_size_t, c_char_p, c_bool)
end_call = _declare("end_call", None)
set_place = _declare("set_place", None, c_char_p, c_size_t)
plugin_fits = _declare("plugin_fits", c_bool, c_void_p)
_note = _declare("note", None, c_char_p)


def note(sentence: str) -> None:
    """For the report."""
    _note(sentence.encode(errors="replace"))

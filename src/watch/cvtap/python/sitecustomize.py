"""Under `tapibench profile`, wraps the functions of a cv2 that has OpenCV inside it, as pip's has.

No library can stand between such a module and OpenCV. Of any other cv2, the preloaded library is told.
"""
import os
import sys

TYPE_CHECKING = False  # Importing typing would slow every Python that the program starts.
if TYPE_CHECKING:
    from typing import Any

DEPTHS = {"uint8": "8U", "int8": "8S", "uint16": "16U", "int16": "16S", "int32": "32S", "float32": "32F",
          "float64": "64F"}


def describe(value: "Any") -> str:
    shape: "Any" = getattr(value, "shape", ())
    if len(shape) in (2, 3):
        channels = shape[2] if len(shape) == 3 else 1
        return f"Mat {shape[1]}x{shape[0]} {DEPTHS.get(str(value.dtype), value.dtype)}C{channels}"
    if isinstance(value, tuple) and len(value) <= 4:
        return "(" + ", ".join(map(describe, value)) + ")"
    return repr(value) if isinstance(value, (int, float)) else type(value).__name__


def wrapped(name: str, function: "Any", tap: "Any") -> "Any":
    import functools

    @functools.wraps(function)
    def call(*arguments: "Any", **named: "Any") -> "Any":
        frame = sys._getframe(1)
        texts = [describe(value) for value in arguments] + [f"{key}={describe(value)}" for key, value in named.items()]
        variant = tap.tapibench_begin_call(name.encode(), os.fsencode(frame.f_code.co_filename), frame.f_lineno,
                                           frame.f_code.co_name.encode(), "\n".join(texts).encode())
        try:
            return function(*arguments, **named)
        finally:
            tap.tapibench_end_call(variant)
    return call


def watch(cv2: "Any") -> None:
    import ctypes
    tap = ctypes.PyDLL(None)
    if not hasattr(tap, "tapibench_note"):
        return
    with open("/proc/self/maps", "rb") as maps:
        if b"/libopencv_" in maps.read():
            tap.tapibench_note_import()
            return
    tap.tapibench_note(b"This cv2 has OpenCV linked into it, as pip's has, so only the module's functions are seen: "
                       b"no methods, no UMat sizes, and nothing can be recorded. A cv2 on OpenCV's shared libraries, "
                       b"such as Debian's python3-opencv, shows all.")
    for name, function in list(vars(cv2).items()):
        if isinstance(function, type(len)) and not name.startswith(("_", "CV_")):
            setattr(cv2, name, wrapped(name, function, tap))


class AfterImport:
    """Lets the usual finders import cv2, and then looks at it."""

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if name != "cv2":
            return None
        import importlib.util
        sys.meta_path.remove(self)
        spec: "Any" = importlib.util.find_spec(name)
        if spec is None or spec.loader is None:
            sys.meta_path.insert(0, self)
            return spec
        load = spec.loader.exec_module

        def load_and_wrap(module: "Any") -> None:
            load(module)
            watch(sys.modules[name])
        spec.loader.exec_module = load_and_wrap
        return spec


def start() -> None:
    """Steps aside for the sitecustomize that this one hides, if there is one."""
    sys.meta_path.insert(0, AfterImport())
    sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    own = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ModuleNotFoundError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, own)


start()

"""Under `tapibench profile`, `record` and `accelerate`, starts to watch the calls once cv2 is imported."""
import os
import sys

TYPE_CHECKING = False  # Importing typing would slow every Python that the program starts.
if TYPE_CHECKING:
    from typing import Any

FOLDER = os.path.dirname(os.path.abspath(__file__))
PACKAGE = "_tapibench"


def watch(module: "Any") -> None:
    import ctypes
    import importlib.util
    cvtap = ctypes.PyDLL(None)
    if not hasattr(cvtap, "tapibench_note"):
        return
    has_usual_objects = sys.implementation.name == "cpython" and object.__basicsize__ == 2 * tuple.__itemsize__
    if sys.version_info < (3, 8) or not has_usual_objects:
        cvtap.tapibench_note(b"The calls of this Python cannot be seen. That needs CPython 3.8 or newer, with the GIL.")
        return
    try:
        importlib.import_module("numpy")
        if PACKAGE not in sys.modules:
            spec: "Any" = importlib.util.spec_from_file_location(PACKAGE, os.path.join(FOLDER, PACKAGE, "__init__.py"))
            sys.modules[PACKAGE] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(sys.modules[PACKAGE])
        importlib.import_module(PACKAGE + "._watch").after_import(module)
    except Exception as error:  # The program must run all the same.
        cvtap.tapibench_note(ascii(f"The calls of {module.__name__} cannot be seen: {error!r}")[1:-1].encode())


class AfterImport:
    """Lets the usual finders import a module, and then watches it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.is_finding = False

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if name != self.name or self.is_finding:
            return None
        import importlib.util
        self.is_finding = True
        try:
            spec: "Any" = importlib.util.find_spec(name)
        finally:
            self.is_finding = False
        if spec is None or spec.loader is None:
            return spec
        load = spec.loader.exec_module

        def load_and_watch(module: "Any") -> None:
            spec.loader.exec_module = load
            self.name = ""  # The package cv2 imports its extension under the same name.
            load(module)
            watch(sys.modules[name])
        spec.loader.exec_module = load_and_watch
        return spec


def start() -> None:
    """Steps aside for the sitecustomize that this one hides, if there is one."""
    sys.meta_path[:0] = [AfterImport("numpy"), AfterImport("cv2")]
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

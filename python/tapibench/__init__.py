"""Runs plain cv2 and NumPy, and tapibench's pipeline files, as fused OpenCL or CUDA kernels.

    @tapibench.jit
    def prepare(frame, gain): ...

    motion = tapibench.load("motion.yaml")
"""
from __future__ import annotations

import importlib

TYPE_CHECKING = False  # Importing typing would slow the `tapibench` command.
if TYPE_CHECKING:
    from ._device_arrays import DeviceArray
    from ._jit.function import Jitted, jit
    from ._memory import empty
    from ._pipeline import Job, Pipeline, load

__all__ = ["DeviceArray", "Jitted", "Job", "Pipeline", "empty", "jit", "load"]
_MODULES = {"Jitted": "._jit.function", "jit": "._jit.function", "empty": "._memory", "Job": "._pipeline",
            "Pipeline": "._pipeline", "load": "._pipeline", "DeviceArray": "._device_arrays"}


def __getattr__(name: str) -> object:
    """The command and the plots need no NumPy, so that is imported only with what does."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(_MODULES[name], __name__), name)
    return value


def __dir__() -> list[str]:
    return __all__

"""What `tapibench profile`, `record` and `accelerate` run inside a Python program.

Calls are seen where they enter cv2 and NumPy, so it makes no difference which OpenCV a cv2 has, or how it is linked.
Hooking changes a function's hash, so it must come before any dict holds the function: right after the import.
"""
from __future__ import annotations

import os
from typing import Any

from . import cvtap, hooks


def after_import(module: Any) -> None:
    """`module` is NumPy, and later cv2. Observing starts once cv2 is imported."""
    if module.__name__ == "numpy":
        if cvtap.LOG_VARIABLE in os.environ:
            from .numpy_calls import log_numpy
            log_numpy()
        return
    if cvtap.LOG_VARIABLE in os.environ:
        from .cv2_calls import log_cv2
        log_cv2(module)
    elif cvtap.ACCELERATE_VARIABLE in os.environ:
        from .swapping import swap_calls
        swap_calls(module)
    hooks.start()

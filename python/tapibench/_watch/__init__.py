"""What `tapibench profile`, `record` and `accelerate` run inside a Python program.

Calls are seen where they enter cv2 and NumPy, so it makes no difference which OpenCV a cv2 has, or how it is linked.
Each module is hooked as soon as it is imported, since the hash of a C function changes when it is.
"""
from __future__ import annotations

import os
from typing import Any

from . import cvtap, hooks


def after_import(module: Any) -> None:
    """Of NumPy, and then of cv2. Nothing is observed until that."""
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

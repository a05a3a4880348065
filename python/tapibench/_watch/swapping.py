"""`accelerate` in a Python program.

If its cv2 is on the shared OpenCV that tapibench was built with, the plug-in for C++ makes the calls, and is only told
their lines. With any other cv2 the package makes them, from the same compiler.
"""
from __future__ import annotations

import functools
import os
from concurrent.futures import Future
from types import CodeType, FrameType, ModuleType
from typing import Any

import numpy as np

from .. import _cv2
from .._jit.nodes import Decline
from .._jit.programs import Terms
from .._service import device_of_opencv, service
from . import cvtap, hooks
from .board import Board
from .cv2_members import Member, members_of
from .forms import declared
from .live_call import Function, Programs, describe_input
from .places import joined, place_of
from .swap_site import WAITS, Site
from .umats import header_of

# Beside the cl_context of a call on UMat: the runtime's own, for a call on arrays; and none, where OpenCL is off.
OWN_CONTEXT, NO_CONTEXT = 0, -1


def _tell_place(_owner: Any, _arguments: tuple[Any, ...], _named: dict[str, Any], frame: FrameType) -> None:
    place = place_of(frame, 1)
    cvtap.set_place(place, len(place))


class Swapper:
    def __init__(self, cv2: ModuleType) -> None:
        self._cv2 = cv2
        self._board: Board | None = None
        self._ops: Future[dict[str, Any]] | None = None
        # By the place in the code, the function and the kind of image. The code is kept so that its id stays its own.
        self._sites: dict[tuple[int, ...], tuple[Site | None, CodeType]] = {}
        os.register_at_fork(after_in_child=self._after_fork)

    def observe(self, member: Member, _owner: Any, arguments: tuple[Any, ...], named: dict[str, Any],
                frame: FrameType) -> Any:
        image = arguments[0] if arguments else next(iter(named.values()), None)
        image = image[0] if type(image) in (list, tuple) and image else image
        header = header_of(image) if isinstance(image, self._cv2.UMat) else None
        elements = header.rows * header.cols if header else image.size if type(image) is np.ndarray else 0
        context = self._context_of_thread() if header else OWN_CONTEXT
        key = id(frame.f_code), frame.f_lasti, id(member), elements.bit_length(), context
        site, _ = self._sites.get(key) or self._sites.setdefault(
            key, (self._site_for(member, image, context, frame), frame.f_code))
        if site is None or not self._cv2.useOptimized():
            return None
        return site.observe(member.function, arguments, named)

    def _context_of_thread(self) -> int:
        """Each thread may have one of its own, and may have turned OpenCL off."""
        if not self._cv2.ocl.useOpenCL():
            return NO_CONTEXT
        return int(self._cv2.UMat.context() or NO_CONTEXT)

    def _site_for(self, member: Member, image: Any, context: int, frame: FrameType) -> Site | None:
        if str(frame.f_globals.get("__name__")).startswith("_tapibench."):  # It is one of the compiler's probes.
            return None
        self._board = self._board or Board(os.environb[cvtap.ACCELERATE_VARIABLE.encode()])
        row = self._board.add_row(joined("", "", "", "", member.name) + place_of(frame, 1), describe_input(image))
        if row is None:
            return None
        return Site(self._board, row, functools.partial(self._programs_for, member, context), context != OWN_CONTEXT)

    def _programs_for(self, member: Member, context: int) -> Programs | None:
        if context == NO_CONTEXT:
            raise Decline("OpenCV uses no OpenCL device")
        self._ops = self._ops or service().in_background(lambda: service().compiler().ops())
        if not WAITS and not self._ops.done():
            return None
        if self._ops.exception() is not None:
            raise Decline(str(self._ops.exception()))
        name = member.name.rpartition("::")[2]
        op = self._ops.result().get(name)
        if op is None or _cv2.function_of(name, op) is not member.function:
            raise Decline("the compiler does not cover this function")
        device = device_of_opencv() if context == OWN_CONTEXT else self._cv2.ocl.Device_getDefault().name()
        return Programs(Function(name, op, _cv2.signatures_of(member.function)), Terms(device, True, WAITS, context))

    def _after_fork(self) -> None:
        """No driver survives one, and a program that has not used it yet would not expect that."""
        if self._board is not None:
            hooks.stop()
        if service().is_driver_dead:
            self._cv2.ocl.setUseOpenCL(False)


def _may_have_kernels(member: Member) -> bool:
    makes_object = member.name.startswith("create") or member.name.endswith("create")
    return member.name in declared() and not (member.is_method or makes_object or member.name.startswith("ocl::"))


def swap_calls(cv2: ModuleType) -> None:
    members = [member for member in members_of(cv2) if _may_have_kernels(member)]
    if members and cvtap.plugin_fits(hooks.code_of(members[0].function)):
        for member in members:
            hooks.hook_function(member.function, _tell_place)
        return
    swapper = Swapper(cv2)
    for member in members:
        hooks.hook_function(member.function, functools.partial(swapper.observe, member))

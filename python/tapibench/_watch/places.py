"""The lines of the program from which calls come, as the texts of a site in the log."""
from __future__ import annotations

import itertools
import os
from types import FrameType
from typing import Any

from .._jit.nodes import Memo
from . import cvtap

# A few tell apart the calls of a helper that a frame uses twice. `record --lines` may name any caller's line.
MOST_FRAMES = 16 if cvtap.IS_RECORDING else 3

_places: Memo[tuple[int, ...], tuple[bytes, Any]] = Memo()


def joined(*texts: str) -> bytes:
    return b"".join([os.fsencode(text) + b"\0" for text in texts])


def _column_of(frame: FrameType) -> str:
    """It tells apart the calls of one function on one line. Python has it from 3.11."""
    instruction_bytes = 2
    positions: Any = getattr(frame.f_code, "co_positions", list)()
    position = next(itertools.islice(positions, max(frame.f_lasti, 0) // instruction_bytes, None), None)
    return str(position[2:]) if position else ""


def place_of(innermost: FrameType, most_frames: int = MOST_FRAMES) -> bytes:
    """The texts from kScript on."""
    frames: list[FrameType] = []
    key: list[int] = []
    frame: FrameType | None = innermost
    while frame is not None and len(frames) < most_frames:
        frames.append(frame)
        key += id(frame.f_code), frame.f_lasti
        frame = frame.f_back
    known = _places.get(tuple(key))
    if known is None:
        own, *callers = [(one.f_code.co_filename, str(one.f_lineno), one.f_code.co_name) for one in frames]
        texts = joined(*own, "".join(text + "\n" for caller in callers for text in caller) + _column_of(innermost))
        known = _places.keep(tuple(key), (texts, [one.f_code for one in frames]))  # Those ids must stay theirs.
    return known[0]

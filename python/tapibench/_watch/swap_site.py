"""The calls from one line with images of about one size, and how they earn a swap. docs/accelerate.md has the steps."""
from __future__ import annotations

import os
import statistics
import time
from typing import Any, Callable

import numpy as np

from .._arrays import Array
from .._jit.cv2_call import leaves_of
from .._jit.nodes import Decline
from .._jit.plan import AFTER_FLAT, AFTER_VARIED, LEAST_GAIN, MOST_FAILURES, Race, Trial, agree
from .._jit.programs import Variant
from . import hooks
from .board import Board, Status
from .live_call import KernelCall, LiveCall, Programs
from .umats import umat_type

WAITS, ALWAYS = "TAPIBENCH_ACCELERATE_WAIT" in os.environ, "TAPIBENCH_ACCELERATE_ALWAYS" in os.environ
LEAST_WORTHY_S = 1e-4  # A launch, two transfers and the Python around them take longer.


class AfterCall:
    """What a hook's observer gives to be told the result of a call that runs as written."""

    def __init__(self, finish: Callable[[Any], None]) -> None:
        self.finish = finish


class Site:
    def __init__(self, board: Board, row: int, programs: Callable[[], Programs | None], is_on_umat: bool) -> None:
        """`programs` gives None until the compiler has started, and may raise Decline."""
        self._board, self._row, self._ask_for_programs = board, row, programs
        self._programs: Programs | None = None
        self._is_on_umat = is_on_umat
        self._is_watched = not WAITS
        self._watched_s: list[float] = []
        self._is_put_back = self._is_swapped = self._umat_differs = self._has_tried_umat = False
        self._trials: dict[Variant, Trial] = {}
        self._race = Race()
        self._failures = self._timed_calls = 0
        self._say(Status.UNCOVERED, "it was called only once")

    def observe(self, function: Callable[..., Any], arguments: tuple[Any, ...], named: dict[str, Any]) -> Any:
        """Returns what hooks.Observer does."""
        self._board.count_call(self._row)
        if self._is_put_back:
            return None
        if self._is_watched:
            start = time.perf_counter()
            return AfterCall(lambda _result: self._note_watched(time.perf_counter() - start))
        try:
            return self._try_to_serve(function, arguments, named)
        except Decline as decline:
            if not self._is_swapped:
                self._put_back(Status.UNCOVERED, str(decline) or "its images are too small")
        except Exception as error:
            if hooks.is_programs(error):
                raise
            self._failures += 1
            if self._failures >= MOST_FAILURES:
                self._put_back(Status.FAILED, str(error) or type(error).__name__)
        return None

    def _try_to_serve(self, function: Callable[..., Any], arguments: tuple[Any, ...], named: dict[str, Any]) -> Any:
        self._programs = self._programs or self._ask_for_programs()
        if self._programs is None or self._programs.is_waiting():
            return None
        live = LiveCall(function, arguments, named)
        if live.is_on_umat != self._is_on_umat:  # Its kernels would be of another context than the UMat.
            raise Decline("its first image is an array, and another is a UMat")
        call = self._programs.kernels_for(live)
        return None if call is None else self._serve(call)

    def _note_watched(self, seconds: float) -> None:
        """The first call may have paid for more than its own work."""
        self._watched_s.append(seconds)
        if len(self._watched_s) < 2:
            return
        if ALWAYS or self._is_on_umat or self._watched_s[-1] >= LEAST_WORTHY_S:
            self._is_watched = False
            self._say(Status.UNCOVERED, "the program ended before its kernels were ready")
        else:
            self._put_back(Status.UNCOVERED, "it is too short to pay for a launch")

    def _serve(self, call: KernelCall) -> Any:
        trial = self._trials.get(call.variant) or self._trials.setdefault(call.variant, Trial())
        if trial.runs >= trial.next_check:
            return self._check(call, trial)
        if not self._is_swapped:
            return self._time(call)
        if not ALWAYS and not self._board.lets_swap(self._row):
            return None
        made = call.make()
        trial.runs += 1
        self._failures = 0
        self._board.count_swap(self._row, True, 0)
        return [made]

    def _check(self, call: KernelCall, trial: Trial) -> AfterCall | None:
        """OpenCV then makes the call."""
        start = time.perf_counter()
        expected, made = call.try_out()
        is_flat = call.has_flat_image()
        self._board.count_swap(self._row, False, (time.perf_counter() - start) * 1e3)
        self._board.name_device(call.compiled.device.name)
        if not all(agree(own, theirs, True) for own, theirs in zip(expected, made)):
            self._put_back(Status.DIFFERS, "its kernels gave another result than OpenCV on Mat")
            return None
        trial.check_gap *= AFTER_FLAT if is_flat else AFTER_VARIED
        trial.next_check = trial.runs + trial.check_gap
        if ALWAYS:
            self._become_swapped()
        elif not self._is_swapped:
            self._say(Status.UNCOVERED, "the program ended before its kernels had been tried")
        if not self._is_on_umat or self._has_tried_umat:
            return None
        self._has_tried_umat = not is_flat
        return AfterCall(lambda result: self._compare_umat(result, expected, call.op))

    def _compare_umat(self, result: Any, expected: list[Array], op: dict[str, Any]) -> None:
        images = [leaf.get() for leaf in leaves_of(result) if isinstance(leaf, umat_type())]
        gaps = [np.abs(own - theirs.astype(float)).max() for own, theirs in zip(images, expected)
                if own.dtype.kind in "iu" and own.shape == theirs.shape]
        self._umat_differs = not op["may_differ_in_places"] and max(gaps, default=0) > op["steps"]
        if self._is_swapped:
            self._say(Status.SWAPPED, "")

    def _time(self, call: KernelCall) -> list[Any]:
        """The two ways take turns of two calls. The first of those still frees what the other way has left."""
        race = self._race
        turn, counts = divmod(self._timed_calls, 2)
        self._timed_calls += 1
        is_of_kernels = turn % 2 == 1
        call.live.wait()
        start = time.perf_counter()
        made = call.make() if is_of_kernels else call.live.as_written()
        call.live.wait()
        seconds = time.perf_counter() - start
        if counts:
            (race.kernels if is_of_kernels else race.written).append(seconds)
        if is_of_kernels:
            self._board.count_swap(self._row, False, (seconds - race.written[-1]) * 1e3 if race.written else 0)
        gain = race.gain() if is_of_kernels and counts else None
        if gain is not None and gain >= LEAST_GAIN:
            self._become_swapped()
        elif gain is not None:
            self._put_back(Status.SLOWER, f"its kernels are not {LEAST_GAIN}x as fast")
        return [made]

    def _become_swapped(self) -> None:
        if not self._is_swapped and not ALWAYS:
            self._board.add_swapped(self._row)
        self._is_swapped = True
        self._say(Status.SWAPPED, "")

    def _put_back(self, status: Status, reason: str) -> None:
        self._is_put_back, self._is_swapped, self._programs = True, False, None
        for variant in self._trials:
            variant.idle.clear()
        self._say(status, reason)

    def _say(self, status: Status, reason: str) -> None:
        before_ms, after_ms = (statistics.median(own) * 1e3 if self._race.kernels and self._race.written else 0
                               for own in (self._race.written, self._race.kernels))
        self._board.set_verdict(self._row, status, reason.encode(errors="replace"), before_ms, after_ms,
                                self._umat_differs)

"""What a function has earned for images of about one size: which segments run as kernels, and whether any do."""
from __future__ import annotations

import statistics
import time
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from .._arrays import Array
from .._service import NoDevice
from .nodes import Decline
from .programs import Compiled, Family, Terms, Variant
from .segment import Segment

if TYPE_CHECKING:
    from .trace import Trace

LEAST_GAIN = 1.1
CLEAR_RATIO = 2
FEWEST_PAIRS, MOST_PAIRS = 2, 5
MOST_FAILURES = 3
MOST_FORMS, MOST_VARIANTS = 64, 8
# The gaps between checks grow by these factors.
AFTER_FLAT, AFTER_VARIED = 2, 8
# Calls as written after tracing has gained nothing, before it is tried again. Each later rest is longer.
FIRST_REST, REST_GROWTH = 64, 8


@dataclass
class Stats:
    """`compiled_calls` counts those in which a generated kernel ran. `compilations` counts the programs."""
    calls: int = 0
    compiled_calls: int = 0
    compilations: int = 0


@dataclass
class Knowledge:
    """What holds for a function at any size."""
    terms: Terms
    stats: Stats = field(default_factory=Stats)
    families: dict[Any, Family] = field(default_factory=dict)
    counted: set[Variant] = field(default_factory=set)
    notes: dict[int, str] = field(default_factory=dict)  # By site: how it last ran.
    hindrance: str | None = None  # Why nothing can be compiled.
    device: str | None = None


class Race:
    """Two ways to do one thing, timed by turns."""

    def __init__(self) -> None:
        self.written: list[float] = []
        self.kernels: list[float] = []

    def gain(self) -> float | None:
        """None until that is known well enough."""
        pairs = min(len(self.written), len(self.kernels))
        if pairs < FEWEST_PAIRS:
            return None
        gain = statistics.median(self.written) / statistics.median(self.kernels)
        return gain if pairs >= MOST_PAIRS or not 1 / CLEAR_RATIO < gain < CLEAR_RATIO else None


@dataclass
class Trial:
    """Of one variant."""
    race: Race = field(default_factory=Race)
    runs: int = 0
    next_check: int = 0
    check_gap: int = 1
    is_swapped: bool = False
    failures: int = 0


def agree(expected: Array, actual: Array, is_exact: bool) -> bool:
    """Roundings add up along a chain, and a threshold turns them into whole steps. So of inexact kernels, 2% of the
    elements may differ by any amount, and the others by 2% of the largest."""
    if expected.shape != actual.shape:
        return False
    with np.errstate(all="ignore"):
        same = (expected == actual) | ((expected != expected) & (actual != actual))
        if is_exact or same.all():
            return bool(same.all())
        expected, actual = expected.astype(float), actual.astype(float)
        allowed = 0.02 * np.abs(expected[np.isfinite(expected)]).max(initial=0)
        return bool(np.mean(same | (np.abs(expected - actual) <= allowed)) >= 0.98)


class Plan:
    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge = knowledge
        self.as_written: set[int] = set()  # The sites that are not put off.
        self.needed_later: set[int] = set()  # The sites whose arrays a segment fills even if they are not needed yet.
        self.orders: list[Future[Any]] = []  # What the compiler has yet to answer.
        self.gain: float | None = None  # Of whole calls.
        self._trials: dict[Variant, Trial] = {}
        self._race = Race()
        self._rest = 0
        self._next_rest = FIRST_REST

    # Whole calls.

    def wants_trace(self) -> bool:
        if self.knowledge.terms.waits:
            return True
        if self.orders:
            self.orders = [order for order in self.orders if not order.done()]
        self._rest -= 1
        return not self.orders and self._rest < 0 and not self.wants_time_as_written()

    def wants_time_as_written(self) -> bool:
        return len(self._race.written) < len(self._race.kernels)

    def note_call(self, trace: Trace | None, seconds: float) -> None:
        """`seconds` are for each byte of the arguments."""
        if self.knowledge.terms.waits:
            return
        if trace is None:
            if self.wants_time_as_written():
                self._race.written.append(seconds)
                self._decide()
        elif trace.is_steady and not trace.has_run_kernels:
            self._start_rest()
        elif trace.is_steady and (self.gain is None or self.gain < 1):
            self._race.kernels.append(seconds)

    def _decide(self) -> None:
        gain = self._race.gain()
        if gain is not None:
            self.gain, self._race = gain, Race()
            if gain < 1:
                self._start_rest()

    def _start_rest(self) -> None:
        self._rest, self._next_rest = self._next_rest, self._next_rest * REST_GROWTH

    def wait_for(self, variant: Variant, trace: Trace) -> None:
        self.orders.append(variant.order())
        trace.is_steady = False

    def lacks_device(self, refused: Variant) -> bool:
        """If that is why, later calls run as written."""
        if isinstance(refused.order().exception(), NoDevice):
            self.knowledge.hindrance = refused.refusal
        return self.knowledge.hindrance is not None

    # Segments.

    def run(self, segment: Segment, trace: Trace) -> Any:
        """Fills its arrays, and returns its numbers."""
        try:
            variant, compiled = self._program_for(segment, trace)
            if variant is not None and compiled is not None:
                return self._run_kernels(segment, variant, compiled, trace)
            self._note(segment, "its kernels were not ready")
        except Decline as decline:
            self._put_back(segment, str(decline), trace)
        return segment.run_as_written()

    def _note(self, segment: Segment, text: str) -> None:
        self.knowledge.notes.update(dict.fromkeys(segment.sites(), text))

    def _put_back(self, segment: Segment, reason: str, trace: Trace) -> None:
        self.as_written |= segment.sites()
        self._note(segment, reason)
        trace.is_steady = False

    def _program_for(self, segment: Segment, trace: Trace) -> tuple[Variant | None, Compiled | None]:
        knowledge = self.knowledge
        family = knowledge.families.get(segment.form)
        if family is None:
            if not segment.computes():
                raise Decline("it only makes an array for code that runs as written")
            if len(knowledge.families) >= MOST_FORMS:
                raise Decline(f"the function has over {MOST_FORMS} forms")
            if not segment.is_foreseen():
                return None, None
            family = knowledge.families.setdefault(segment.form, Family(knowledge.terms, True, MOST_VARIANTS))
        variant = family.variant_for(segment)
        compiled = variant.compiled(False)
        if variant.refusal:
            self.lacks_device(variant)
            raise Decline(variant.refusal)
        if compiled is None:
            self.wait_for(variant, trace)
        elif variant not in knowledge.counted:
            knowledge.counted.add(variant)
            knowledge.stats.compilations, knowledge.device = len(knowledge.counted), compiled.device.label
        return variant, compiled

    def _run_kernels(self, segment: Segment, variant: Variant, compiled: Compiled, trace: Trace) -> Any:
        trial = self._trials.get(variant) or self._trials.setdefault(variant, Trial())
        start = time.perf_counter()
        try:
            lists = variant.run(compiled, segment)
        except (RuntimeError, ValueError) as error:
            trial.failures += 1
            if trial.failures >= MOST_FAILURES:
                self._drop(variant, f"its kernels failed: {error}")
            return segment.run_as_written()
        seconds = time.perf_counter() - start
        trace.has_run_kernels = True
        trial.failures = 0
        trial.runs += 1
        node: Any = segment.numbers_node
        numbers = node.recipe.finish(lists) if node else None
        if trial.is_swapped and trial.runs < trial.next_check:
            return numbers
        trace.is_steady = False
        return self._check(segment, variant, compiled, trial, seconds, numbers)

    def _check(self, segment: Segment, variant: Variant, compiled: Compiled, trial: Trial, seconds: float,
               numbers: Any) -> Any:
        start = time.perf_counter()
        results, own_numbers = segment.replay()
        trial.race.written.append(time.perf_counter() - start)
        trial.race.kernels.append(seconds)
        segment.fetch_results()
        pairs = [
            *zip(results, segment.arrays), *[(np.asarray(own_numbers), np.asarray(numbers))] * (numbers is not None)
        ]
        if not all(agree(expected, actual, compiled.is_exact) for expected, actual in pairs):
            self._drop(variant, "its kernels gave another result than cv2 and NumPy")
            self._note(segment, variant.refusal or "")
            segment.fill(results)
            return own_numbers
        trial.next_check = trial.runs + trial.check_gap
        trial.check_gap *= AFTER_FLAT if segment.has_flat_image() else AFTER_VARIED if trial.is_swapped else 1
        gain = trial.race.gain()
        trial.is_swapped = trial.is_swapped or self.knowledge.terms.waits or (gain or 0) >= LEAST_GAIN
        if trial.is_swapped or gain is None:
            self._note(segment, "")
        else:
            self.as_written |= segment.sites()
            self._note(segment, f"its kernels ran at {gain:.2g}x the speed")
        return numbers

    @staticmethod
    def _drop(variant: Variant, reason: str) -> None:
        variant.is_general = False  # So that no other is tried in its place.
        variant.refusal = reason
        variant.idle.clear()

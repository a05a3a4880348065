"""The decorator."""
from __future__ import annotations

import functools
import os
import sys
import time
import types
import warnings
from typing import Any, Callable, Generic, TypeVar, overload

import numpy as np

from .._service import device_of_opencv, service
from . import callees, cv2_ops, hooks
from .lowering import Lowering, Number
from .nodes import Decline
from .plan import Knowledge, Plan, Stats
from .programs import Terms
from .rewrite import sites
from .segment import MOST_KEPT_ELEMENTS, Segment
from .trace import MOST_KEPT_SEGMENTS, Trace

Returned = TypeVar("Returned")
NO_SOURCE = ("its source cannot be read, as at the prompt or from exec, or has changed since it was imported; or it is "
             "a generator, or pytest has rewritten an assert in it")


class Jitted(hooks.Traceable, Generic[Returned]):
    """A function that `jit` has wrapped. It is called as the function is."""

    def __init__(self, function: Callable[..., Returned], terms: Terms) -> None:
        functools.update_wrapper(self, function)
        self.function: Callable[..., Returned] = function
        self._terms = terms
        callees.note_program(function)
        self._start()

    def _start(self) -> None:
        self._service = service()
        self._knowledge = Knowledge(self._terms)
        self._plans: dict[int, Plan] = {}  # By the power of two of the arguments' bytes.
        self._last: Trace | None = None

    @property
    def stats(self) -> Stats:
        """Counts of this process's calls."""
        if self._service is not service():  # It has been forked.
            self._start()
        return self._knowledge.stats

    def __get__(self, instance: object, owner: object = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> str:
        return self.function.__qualname__

    def __call__(self, /, *arguments: Any, **named: Any) -> Returned:
        stats, knowledge = self.stats, self._knowledge
        stats.calls += 1
        if knowledge.hindrance or self._service.is_ending:
            return self.function(*arguments, **named)
        size = sum([one.nbytes for one in (*arguments, *named.values()) if type(one) is np.ndarray], 1)
        plan = self._plans.get(size.bit_length()) or self._plans.setdefault(size.bit_length(), Plan(knowledge))
        copy = self._copy() if plan.wants_trace() else None
        start = time.perf_counter()
        if copy is None:
            returned = self.function(*arguments, **named)
            plan.note_call(None, (time.perf_counter() - start) / size)
            return returned
        trace = Trace(plan, arguments)
        outer = hooks.begin(trace)
        try:
            returned = copy(*arguments, **named)
        finally:
            hooks.begin(outer)
            trace.end()
            stats.compiled_calls += trace.has_run_kernels
            if trace.segments or self._last is None:
                self._last = trace
        plan.note_call(trace, (time.perf_counter() - start) / size)
        return returned

    def _copy(self) -> Callable[..., Returned] | None:
        try:
            cv2_ops.learn_functions()
        except (RuntimeError, OSError) as error:
            self._knowledge.hindrance = str(error)
            warnings.warn(f"tapibench cannot compile, since {error}", RuntimeWarning, 3)
            return None
        copy = hooks.copy_of(self.function, True)
        if copy is None:
            self._knowledge.hindrance = NO_SOURCE
        return copy

    def explain(self) -> str:
        """Says for each line that works on images whether it ran as kernels, and why if not."""
        stats, knowledge = self.stats, self._knowledge
        device = f" on {knowledge.device}" if knowledge.device else ""
        lines = [f"{getattr(self, '__qualname__', 'The function')}: {stats.compiled_calls} of {stats.calls} calls ran "
                 f"kernels{device}."]
        if knowledge.hindrance:
            return f"{lines[0]}\nIt runs as written: {knowledge.hindrance}"
        for power, plan in sorted(self._plans.items()):
            if plan.gain is not None:
                lines.append(f"With arguments of about {2 ** power / 1.5e6:.2g} MB, kernels make a call "
                             f"{plan.gain:.2g}x as fast{', so it runs as written' * (plan.gain < 1)}.")
        notes = {(*sites[site], note): None for site, note in sorted(knowledge.notes.copy().items())}
        for file, line, note in sorted(notes, key=lambda one: one[:2]):
            lines.append(f"  {os.path.basename(file)}:{line}: {f'as written, since {note}' if note else 'kernels'}")
        return "\n".join(lines)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the last call as a pipeline. While calls run as written, that is the last one that was traced.

        It warns if the pipeline leaves out lines that ran as written. It raises ValueError if there is nothing to save.
        """
        trace, name = self._last, getattr(self, "__name__", "function")
        segments = [segment for segment in trace.segments if segment.computes()] if trace else []
        if trace and len(trace.segments) > MOST_KEPT_SEGMENTS:
            raise ValueError(f"{name} cannot be saved, since a call has over {MOST_KEPT_SEGMENTS} parts")
        if trace is None or not segments:
            raise ValueError(f"no call of {name} has done work that a pipeline can hold. {self.explain()}")
        left_out = ", ".join(
            sorted({f"{os.path.basename(sites[site][0])}:{sites[site][1]}"
                    for site in trace.as_written}))
        description = f"A call of {name}." + (f" It leaves out {left_out}." if left_out else "")
        if len(segments) > 1:
            description += f" It has {len(segments)} parts, each with inputs of its own."
        try:
            written, contents = zip(*map(_with_constants, segments))
        except Decline as decline:
            raise ValueError(f"{name} cannot be saved, since {decline}") from None
        service().compiler().ask(
            {
                "ask": "save",
                "path": os.path.abspath(path),
                "name": name,
                "description": description,
                "segments": written
            }, [content for part in contents for content in part])
        if left_out or len(segments) > 1:
            warnings.warn(f"{os.fspath(path)}: {description}", RuntimeWarning, 2)


def _with_constants(segment: Segment) -> tuple[dict[str, Any], list[Any]]:
    """A segment as it ran, and the content of each of its inputs that is small."""
    lowering = Lowering(segment, [Number(number) for number in segment.numbers])
    nodes = [segment.nodes[place] for place in lowering.sources]
    is_table = [
        node.given is not None and node.given.ndim == 1 and node.given.size <= MOST_KEPT_ELEMENTS for node in nodes
    ]
    return lowering.written([]), [
        node.table.words() if node.table else node.given if is_kept else np.empty((0, 0), "uint8")
        for node, is_kept in zip(nodes, is_table)
    ]


@overload
def jit(function: Callable[..., Returned], /, *, device: str | None = None, always: bool = False,
        exact: bool = True) -> Jitted[Returned]:    ...


@overload
def jit(*, device: str | None = None, always: bool = False,
        exact: bool = True) -> Callable[[Callable[..., Returned]], Jitted[Returned]]:    ...


def jit(function: Any = None, /, *, device: str | None = None, always: bool = False, exact: bool = True) -> Any:
    """Runs a function's cv2 and NumPy as fused kernels, wherever those give the same result and are faster.

    `device` is as the command's --device; by default it is OpenCV's choice, which is only a GPU.
    With `always`, the first
    call waits for the compiler, and kernels run even if they are slower. `exact=False` also admits kernels that round
    otherwise, within their ops' tolerances.
    """
    if function is None:
        return functools.partial(jit, device=device, always=always, exact=exact)
    if isinstance(function, (staticmethod, classmethod)):
        return type(function)(jit(function.__func__, device=device, always=always, exact=exact))
    if not callable(function):
        raise TypeError(f"jit takes a function, and its options by name; got {function!r}")
    if sys.platform != "linux":
        warnings.warn("tapibench.jit compiles only on Linux", RuntimeWarning, 2)
    return Jitted(function, Terms(device_of_opencv() if device is None else str(device), exact, always))

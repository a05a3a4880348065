"""The decorator."""
from __future__ import annotations

import functools
import math
import os
import sys
import time
import types
import warnings
from typing import Any, Callable, Generic, Sequence, TypeVar, overload

import numpy as np

from .._device_arrays import Exchange, cuda_index_of, exchange_for
from .._service import device_of_opencv, service
from . import callees, cv2_ops, hooks
from .lowering import Lowering, Number
from .nodes import Decline
from .on_device import HostArguments, arrays_on_device, results_for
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

    def __init__(self, function: Callable[..., Returned], terms: Terms, on_device: bool = False) -> None:
        functools.update_wrapper(self, function)
        self.function: Callable[..., Returned] = function
        self._terms = terms
        self._on_device = on_device
        callees.note_program(function)
        self._start()

    def _start(self) -> None:
        self._service = service()
        self._knowledge = Knowledge(self._terms)
        # By the power of two of the arguments' bytes, and by whether images are on the device.
        self._plans: dict[tuple[int, bool], Plan] = {}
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
        stats = self.stats
        stats.calls += 1
        given = (*arguments, *named.values())
        on_device = arrays_on_device(given)
        exchange = self._exchange_for(on_device)
        if self._knowledge.hindrance or self._service.is_ending:
            return self._call(self.function, arguments, named, exchange, None)
        size = sum([one.nbytes for one in given if type(one) is np.ndarray], 1)
        if exchange:
            size += sum([math.prod(one.shape) for one in on_device])
        # The gain differs without transfers, so calls on the device have plans of their own.
        key = size.bit_length(), exchange is not None
        plan = self._plans.get(key) or self._plans.setdefault(key, Plan(self._knowledge))
        copy = self._copy() if plan.wants_trace() else None
        start = time.perf_counter()
        if copy is None:
            returned = self._call(self.function, arguments, named, exchange, None)
            plan.note_call(None, (time.perf_counter() - start) / size)
            return returned
        trace = Trace(plan, arguments, exchange)
        outer = hooks.begin(trace)
        try:
            returned = self._call(copy, arguments, named, exchange, trace)
        finally:
            hooks.begin(outer)
            trace.end()
            stats.compiled_calls += trace.has_run_kernels
            if trace.segments or self._last is None:
                self._last = trace
        plan.note_call(trace, (time.perf_counter() - start) / size)
        return returned

    @staticmethod
    def _call(body: Callable[..., Returned], arguments: Sequence[Any], named: dict[str, Any], exchange: Exchange | None,
              trace: Trace | None) -> Returned:
        if exchange is None:
            return body(*arguments, **named)
        on_host = HostArguments(exchange, trace)
        returned = body(*[on_host.stand_in_for(one) for one in arguments],
                        **{name: on_host.stand_in_for(one) for name, one in named.items()})
        on_host.require_unchanged()
        return results_for(returned, exchange, trace)  # type: ignore[no-any-return]

    def _exchange_for(self, arrays: Sequence[Any]) -> Exchange | None:
        """Unless a device was named, the first array in CUDA's memory moves the function to that device."""
        if not arrays and not self._on_device:
            return None
        indices = {cuda_index_of(array) for array in arrays}
        if arrays and self._terms.device.startswith("opencv="):
            stats = self.stats
            self._terms = self._terms._replace(device=f"cuda:{cuda_index_of(arrays[0])}")
            self._start()
            self._knowledge.stats = stats
        device = self._service.device(self._terms.device)
        if not device.is_cuda or indices - {device.cuda_index}:
            raise ValueError("arrays on a device need a function that runs on that same CUDA device; "
                             f"this one runs on {device.label}")
        return exchange_for(device, arrays)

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
        for (power, _), plan in sorted(self._plans.items()):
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
        exact: bool = True, on_device: bool = False) -> Jitted[Returned]:
    ...


@overload
def jit(*, device: str | None = None, always: bool = False, exact: bool = True,
        on_device: bool = False) -> Callable[[Callable[..., Returned]], Jitted[Returned]]:
    ...


def jit(function: Any = None, /, *, device: str | None = None, always: bool = False, exact: bool = True,
        on_device: bool = False) -> Any:
    """Runs a function's cv2 and NumPy as fused kernels, wherever those give the same result and are faster.

    `device` is as the command's --device; by default it is a GPU, as OpenCV chooses one, or else CUDA's. With `always`,
    the first call waits for the compiler, and kernels run even if they are slower. `exact=False` also admits kernels
    that round otherwise, within their ops' tolerances. The images that it returns stay in CUDA's memory if an argument
    is there, and with `on_device` always.
    """
    options: dict[str, Any] = {"device": device, "always": always, "exact": exact, "on_device": on_device}
    if function is None:
        return functools.partial(jit, **options)
    if isinstance(function, (staticmethod, classmethod)):
        return type(function)(jit(function.__func__, **options))
    if not callable(function):
        raise TypeError(f"jit takes a function, and its options by name; got {function!r}")
    if sys.platform != "linux":
        warnings.warn("tapibench.jit compiles only on Linux", RuntimeWarning, 2)
    by_default = "cuda" if on_device else device_of_opencv()
    return Jitted(function, Terms(by_default if device is None else str(device), exact, always), on_device)

"""What a rewritten function calls. Each hook's first argument is its site.

Only the function's own variables, and lists and tuples that it has made, ever hold an array that is not yet filled. So
such an array is filled before it is stored anywhere else, and all are before code runs that is not known.
"""
from __future__ import annotations

import ast
import functools
import itertools
import operator
import sys
import threading
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any, Callable, Iterable, Iterator

import numpy as np

from . import callees, cv2_ops, numpy_ops
from .callees import CONTAINERS, PLAIN, find_arrays, is_plain_attribute
from .nodes import Decline
from .rewrite import OPERATORS, Copies
from .trace import Trace, is_image

Thunk = Callable[[], Any]
ndarray, partial = np.ndarray, functools.partial
IN_PLACE = ["i" + name.rstrip("_") for node, name in OPERATORS.items() if issubclass(node, ast.operator)]
FUNCTIONS = {name: getattr(operator, name) for name in (*OPERATORS.values(), *IN_PLACE)}

_thread = threading.local()
_copies = Copies(sys.modules[__name__])


class Traceable:
    """A wrapper whose function joins the trace of one that calls it."""
    function: Callable[..., Any]


def begin(trace: Trace | None) -> Trace | None:
    """Returns the trace that the thread had."""
    outer: Trace | None = getattr(_thread, "trace", None)
    _thread.trace = trace
    return outer


def copy_of(function: Any, is_wanted: bool = False) -> Callable[..., Any] | None:
    """Unless it `is_wanted`, a function of a library is left alone."""
    kind = type(function)
    if kind is FunctionType:
        return _copies.of(function) if is_wanted or callees.is_of_program(function) else None
    if kind is MethodType:
        copy = copy_of(function.__func__, is_wanted)
        return copy and MethodType(copy, function.__self__)
    if kind is partial:
        copy = copy_of(function.func, is_wanted)
        return copy and partial(copy, *function.args, **function.keywords)
    if isinstance(function, Traceable):
        return copy_of(function.function, True)
    method = getattr(kind, "__call__", None)
    return copy_of(MethodType(method, function), is_wanted) if type(method) is FunctionType else None


def _giving(value: Any) -> Thunk:
    return itertools.repeat(value).__next__


def _attempt(trace: Trace, site: int, handler: Callable[..., Any], *given: Any) -> Any:
    """Returns NotImplemented if the operation is to run as written."""
    if site in trace.plan.as_written or not trace.puts_off:
        return NotImplemented
    trace.make_room()
    try:
        return handler(trace, site, *given)
    except Decline as decline:
        if str(decline):
            trace.plan.knowledge.notes[site] = str(decline)
        return NotImplemented


def _prepare(trace: Trace, site: int, values: Iterable[Any], what: Any, is_known: bool = True) -> None:
    """Before code runs as written. If it `is_known`, it touches only what it is given."""
    arrays: list[Any] = []
    is_known = find_arrays(values, arrays) and is_known
    if any(map(is_image, arrays)):
        trace.as_written.add(site)
    if site in trace.as_written or (trace.pending and not is_known):
        name = getattr(what, "__name__", type(what).__name__)
        trace.plan.knowledge.notes.setdefault(site,
                                              f"{name} needs real arrays" if is_known else f"{name} may use any array")
    if not is_known:
        trace.settle_all()
    elif arrays and trace.pending:
        trace.expose(arrays)


def _stop_putting_off(trace: Trace, site: int, kind: type) -> None:
    """No hook sees a finalizer run, and it may write any array."""
    trace.plan.knowledge.notes[site] = f"the __del__ of {kind.__name__} may run at any later line"
    trace.settle_all()
    trace.puts_off = False


def call(site: int, function: Any, /, *arguments: Any, **named: Any) -> Thunk:
    trace = _thread.trace
    handler = numpy_ops.HANDLERS.get(id(function)) or cv2_ops.HANDLERS.get(id(function))
    given, owner = arguments, None
    if handler is None and type(function) is BuiltinFunctionType:
        owner = function.__self__
        handler = numpy_ops.METHODS.get(function.__name__) if type(owner) is ndarray else cv2_ops.method_for(function)
        given = (owner, *arguments) if type(owner) is ndarray else arguments
    if handler is not None:
        returned = _attempt(trace, site, handler, function, given, named)
        if returned is not NotImplemented:
            return _giving(returned)
    elif id(function) in callees.SHALLOW:
        for argument in arguments:
            unpack(site, argument, callees.SHALLOW[id(function)])
        return partial(function, *arguments, **named)
    elif function is getattr or function is hasattr:
        touch(site, *arguments[:2])
        return partial(function, *arguments, **named)
    elif type(owner) in (list, dict) and function.__name__ in callees.SHALLOW_METHODS:
        if id(owner) not in trace.own and function.__name__ in callees.STORING_METHODS:
            publish(site, arguments)
        return partial(function, *arguments, **named)
    elif isinstance(function, type) and callees.has_finalizer(function):
        _stop_putting_off(trace, site, function)
    elif owner is None:
        copy = copy_of(function)
        if copy is not None:
            return partial(copy, *arguments, **named)
    receiver = [owner] if type(owner) in CONTAINERS or type(owner) is ndarray else []
    _prepare(trace, site, [*receiver, *arguments, *named.values()], function,
             handler is not None or callees.touches_only_arguments(function))
    return partial(function, *arguments, **named)


def operate(site: int, name: str, *operands: Any) -> Thunk:
    function = FUNCTIONS[name]
    first, last = type(operands[0]), type(operands[-1])
    if first is ndarray or last is ndarray:
        trace = _thread.trace
        returned = _attempt(trace, site, numpy_ops.operate, function, operands)
        if returned is not NotImplemented:
            return _giving(returned)
        _prepare(trace, site, operands, function)
    elif first is list and name in ("iadd", "imul") and id(operands[0]) not in _thread.trace.own:
        publish(site, operands[1])
    elif first not in PLAIN or last not in PLAIN:
        is_join = name in ("add", "iadd", "mul") and {first, last} <= {list, tuple, int}
        if not is_join:
            _prepare(_thread.trace, site, operands, function)
    return partial(function, *operands)


def settle(site: int) -> None:
    _thread.trace.settle_all()


def own(site: int, container: Any) -> Any:
    _thread.trace.own[id(container)] = container
    return container


def read(site: int, value: Any) -> Any:
    """Python is about to look at all that it holds."""
    if type(value) not in PLAIN:
        _prepare(_thread.trace, site, [value], "Python")
    return value


def test(site: int, value: Any) -> Any:
    return value if type(value) in PLAIN or type(value) in CONTAINERS else read(site, value)


def publish(site: int, value: Any) -> Any:
    """It is about to be stored where other threads may look."""
    if type(value) is ndarray:
        _thread.trace.settle([value])
    elif not callees.is_frozen(value):
        _thread.trace.settle_all()
    return value


def publish_each(site: int, values: Any) -> Iterator[Any]:
    settle(site)
    for value in values:
        yield value
        settle(site)


def unpack(site: int, value: Any, levels: int) -> Any:
    """Python is about to take its items, and theirs, so many levels deep."""
    if not callees.has_plain_items(value, levels):
        read(site, value)
    return value


def iterate(site: int, values: Any, levels: int) -> Any:
    # A list may grow meanwhile, so its items are looked at one by one.
    if type(values) is not list and callees.has_plain_items(values, levels) or (type(values) is list and levels == 1):
        return values
    if type(values) is list or callees.has_plain_items(values, 1):
        return (unpack(site, value, levels - 1) for value in values)
    return publish_each(site, values)


def touch(site: int, value: Any, name: str = "") -> Any:
    """Python is about to get an attribute of it."""
    trace = _thread.trace
    kind: Any = type(value)
    if kind is ModuleType and name in value.__dict__:
        return value
    if callees.has_finalizer(kind) and not any(value is argument for argument in trace.arguments):
        _stop_putting_off(trace, site, kind)
    elif trace.pending and not is_plain_attribute(value, name, "get"):
        trace.plan.knowledge.notes.setdefault(site, f"the attribute {name} runs code that may use any array")
        trace.settle_all()
    return value


class _Operand:
    """What `a[i] += b` and `a.x += b` take for their left side, so that the operator's hook is called."""

    def __init__(self, site: int, value: Any) -> None:
        self.site, self.value = site, value


def _in_place(name: str) -> Callable[[_Operand, Any], Any]:
    return lambda self, other: operate(self.site, name, self.value, other)()


for _name in IN_PLACE:
    setattr(_Operand, f"__{_name}__", _in_place(_name))


class _Items:
    __slots__ = ("site", "target", "is_updated")

    def __init__(self, site: int, target: Any, is_updated: bool) -> None:
        self.site, self.target, self.is_updated = site, target, is_updated

    def __getitem__(self, index: Any) -> Any:
        trace, target = _thread.trace, self.target
        is_array = type(target) is ndarray
        item = _attempt(trace, self.site, numpy_ops.get_item, target, index) if is_array else NotImplemented
        if item is NotImplemented:
            if type(target) not in CONTAINERS:
                _prepare(trace, self.site, [target, index], "indexing")
            item = target[index]
        return _Operand(self.site, item) if self.is_updated else item

    def __setitem__(self, index: Any, value: Any) -> None:
        trace, target = _thread.trace, self.target
        if type(target) is ndarray and _attempt(trace, self.site, numpy_ops.set_item, target, index, value) is None:
            return
        if type(target) not in (list, dict):
            _prepare(trace, self.site, [target, index, value], "assigning")
        elif type(index) is slice:
            trace.settle_all()
        elif id(target) not in trace.own:
            publish(self.site, value)
        target[index] = value

    def __delitem__(self, index: Any) -> None:
        del test(self.site, self.target)[index]


def items(site: int, target: Any) -> Any:
    return target if type(target) in CONTAINERS or type(target) in PLAIN else _Items(site, target, False)


def changed_items(site: int, target: Any, is_updated: bool = False) -> Any:
    return _Items(site, target, is_updated)


class _Attributes:
    """Every name is its target's."""

    def __init__(self, site: int, target: Any) -> None:
        object.__setattr__(self, "state", (site, target))

    def __getattribute__(self, name: str) -> Any:
        site, target = object.__getattribute__(self, "state")
        return _Operand(site, getattr(touch(site, target, name), name))

    def __setattr__(self, name: str, value: Any) -> None:
        site, target = object.__getattribute__(self, "state")
        if type(target) is ndarray or not is_plain_attribute(target, name, "set"):
            settle(site)
        setattr(target, name, publish(site, value))

    def __delattr__(self, name: str) -> None:
        site, target = object.__getattribute__(self, "state")
        settle(site)
        delattr(target, name)


def attributes(site: int, target: Any, is_updated: bool = False) -> Any:
    return _Attributes(site, target)

"""Logs the calls of cv2."""
from __future__ import annotations

import functools
import re
from types import FrameType, ModuleType
from typing import Any, Sequence

import numpy as np

from .._arrays import SCALAR_ELEMENTS, as_scalar, has_dense_rows, sides_of
from .._cv2 import signatures_of
from .._jit.nodes import Memo
from . import cvtap, forms, hooks
from .cv2_members import Member, class_name_of, classes_of, members_of
from .forms import Form, Parameter, declared
from .logged_call import ABSENT, LoggedCall
from .pairing import Pairing, pairings_of, without_op
from .places import place_of
from .steps import NoOp, Steps, is_image
from .umats import header_of, umat_type
from .values import RETURNED, keep_parent, note_returned, numbers_in, was_returned

# Reading and showing pictures is no part of a pipeline, and waiting for a key or a camera is no cost.
MODULES = {"/videoio/": r"Video(Capture|Writer)::", "/imgcodecs/": r"im(read|write|encode|decode|count)",
           "/highgui/": r"imshow|waitKey|pollKey|selectROI|setMouseCallback|\w*(Window|Trackbar)"}
# Such calls are logged only if they are declared. A function, though not a method, is also logged if given an array.
ASKS_OR_SETS = re.compile(r"(\w+::)*(get|set|is|have|use|empty|check|context|queue|handle)(?![a-z])")
METHODS_WITH_ARRAYS = ("getBackgroundImage", "setInput")
# Their objects only hold a few numbers, and programs make them by the thousand.
PLAIN_CLASSES = ("DMatch", "KeyPoint", "RotatedRect", "TickMeter", "error")
UNKNOWN_ARGUMENTS = Form("", [Parameter(f"argument{index + 1}") for index in range(8)])
WITHOUT_ARGUMENTS = Form("", [], None)
NORM_L2 = 4

# By the id of a BFMatcher: its norm and whether it checks both ways, which it does not tell.
_matchers: Memo[int, tuple[Any, Any]] = Memo()


class Cv2Call(LoggedCall):
    def __init__(self, pairing: Pairing, shown: str, given: Sequence[Any], place: bytes, module: str) -> None:
        super().__init__(pairing.form, shown, given, place, module)
        self._pairing, self._given = pairing, given

    def finish(self, result: Any) -> None:
        if self._pairing.form.wrapped == "BFMatcher::create":
            _note_matcher(result, self._given)
        if cvtap.IS_RECORDING and self._pairing.form.wrapped:
            note_returned(result)
        self.complete(self._pairing.results_in(result))


class CallWithResult(LoggedCall):
    """Its result goes to the parameter `index`; that of a constructor is its object."""

    def __init__(self, form: Form, shown: str, given: Sequence[Any], place: bytes, index: int, made: Any = None,
                 module: str = "") -> None:
        super().__init__(form, shown, given, place, module)
        self._index, self._made = index, made

    def finish(self, result: Any) -> None:
        self.complete([(self._index, result if self._made is None else self._made)])


def _note_matcher(matcher: Any, given: Sequence[Any]) -> None:
    norm, checks = (default if value is ABSENT else value for value, default in zip(given, (NORM_L2, False)))
    _matchers.keep(id(matcher), (norm, checks))


@functools.lru_cache(maxsize=None)
def _module_of(name: str) -> str:
    return next((module for module, pattern in MODULES.items() if re.match(pattern, name)), "")


@functools.lru_cache(maxsize=None)
def _pairings(name: str, function: Any) -> list[Pairing]:
    signatures = signatures_of(function)
    return pairings_of(signatures, declared().get(name, ())) + [without_op(one) for one in signatures]


def _has_array(values: Any) -> bool:
    return any(isinstance(value, (np.ndarray, umat_type())) for value in values)


def _channels_of(value: Any) -> int:
    header = header_of(value) if isinstance(value, umat_type()) else None
    return header.channels if header else sides_of(value)[2] if is_image(value) else 1


@functools.lru_cache(maxsize=None)
def _takes_number_for_all_channels(function: Any, position: int, required: int) -> bool:
    """Releases of cv2 differ in this. `position` is that of the number among the arguments."""
    def result_with(number: Any) -> Any:
        image = np.arange(27, dtype=np.uint8).reshape(3, 3, 3) % 5
        return function(*[number if index == position else image if index < 2 or function.__name__ == "inRange" else 1
                          for index in range(required)])
    return bool(np.array_equal(result_with(3), result_with((3,) * SCALAR_ELEMENTS)))


def _as_recorded(function: Any, pairing: Pairing, given: list[Any], shown: str, place: bytes) -> None:
    """Makes each operand what OpenCV is given: a Scalar of four numbers, or an image that a Mat can hold."""
    steps = Steps()
    for name, index in pairing.places.items():
        parameter, value = pairing.form.parameters[index], given[index]
        if parameter.kind not in (forms.ARRAY, forms.ARRAYS) or parameter.is_written or value is ABSENT:
            continue
        numbers = numbers_in(value) if parameter.kind == forms.ARRAY and not isinstance(value, np.ndarray) else None
        if numbers:
            has_channels = max(map(_channels_of, given)) > 1
            if was_returned(value) and not has_channels:
                continue
            is_for_all = type(value) not in (tuple, list) and has_channels and (
                _takes_number_for_all_channels(function, pairing.signature.names.index(name),
                                               pairing.signature.required))
            given[index] = numbers if is_for_all else as_scalar(numbers)
        elif type(value) in (tuple, list):
            given[index] = [_dense(steps, item) for item in value]
        else:
            given[index] = _dense(steps, value)
    steps.log(shown, place, steps.made)


def _dense(steps: Steps, value: Any) -> Any:
    try:
        return steps.dense(value) if is_image(value) and not has_dense_rows(value) else value
    except NoOp:
        return value


def _observe(member: Member, owner: Any, arguments: tuple[Any, ...], named: dict[str, Any],
             frame: FrameType) -> LoggedCall | None:
    name = f"{class_name_of(owner)}::{member.name}" if member.is_method else member.name
    if name == "UMat::get":
        return CallWithResult(declared()["UMat::copyTo"][0], "download", [owner, None], place_of(frame), 1)
    module = _module_of(name)
    if not module and name not in declared() and ASKS_OR_SETS.match(name) and not _has_array(arguments) and (
            member.name not in METHODS_WITH_ARRAYS):
        return None
    for pairing in _pairings(name, member.function):
        given = pairing.given_by(arguments, named)
        if given is not None:
            break
    else:
        return CallWithResult(UNKNOWN_ARGUMENTS, name, arguments[:len(UNKNOWN_ARGUMENTS.parameters)], place_of(frame),
                              RETURNED, module=module)
    form, place = pairing.form, place_of(frame)
    if form.parameters and form.parameters[0].kind == forms.OBJECT:
        given[0] = owner
    elif member.is_method and form.wrapped.startswith("BFMatcher::"):
        given[-2:] = _matchers.get(id(owner), (NORM_L2, False))
    if cvtap.IS_RECORDING and form.wrapped:
        _as_recorded(member.function, pairing, given, name, place)
    return Cv2Call(pairing, name, given, place, module)


def _observe_constructor(made: Any, arguments: tuple[Any, ...], named: dict[str, Any], frame: FrameType) -> LoggedCall:
    kind, place = class_name_of(made), place_of(frame)
    first = arguments[0] if arguments else next(iter(named.values()), None)
    if kind == "UMat" and isinstance(first, np.ndarray):
        steps = Steps()
        first = _dense(steps, first) if cvtap.IS_RECORDING else first
        steps.log("upload", place, steps.made)
        return CallWithResult(declared()["Mat::copyTo"][0], "upload", [first, None, ABSENT], place, 1, made)
    if kind == "UMat":
        if cvtap.IS_RECORDING and isinstance(first, umat_type()):
            keep_parent(first)
        return CallWithResult(WITHOUT_ARGUMENTS, "UMat::create", [], place, RETURNED)
    if kind == "BFMatcher":
        form = declared()["BFMatcher::create"][0]
        given = [*arguments, *[named.get(one.name, ABSENT) for one in form.parameters[len(arguments):]]]
        _note_matcher(made, given)
        return CallWithResult(form, "BFMatcher::create", given, place, RETURNED, made)
    if kind == "CascadeClassifier" and isinstance(first, str):
        return CallWithResult(declared()["CascadeClassifier::load"][0], f"{kind}::load", [made, first], place, RETURNED)
    name = f"{kind}::{kind}"
    return CallWithResult(WITHOUT_ARGUMENTS, name, [], place, RETURNED, module=_module_of(name))


def log_cv2(cv2: ModuleType) -> None:
    own, replaying = getattr(cv2, "__version__", "unknown"), cvtap.opencv_version().decode()
    if cvtap.IS_RECORDING and own != replaying:
        cvtap.note(f"The program's cv2 is {own}, and the replay is on OpenCV {replaying}. Releases differ in the "
                   "arithmetic of some ops, such as the warps.")
    declared_methods = {name.rpartition("::")[2] for name in declared()}.union(METHODS_WITH_ARRAYS)
    for kind in classes_of(cv2):
        if kind.__name__ not in PLAIN_CLASSES and "__init__" in vars(kind) and not isinstance(
                vars(kind)["__init__"], type(log_cv2)):
            hooks.hook_init(kind, _observe_constructor)
    for member in members_of(cv2):
        is_download = member.is_method and member.name == "get" and member.function.__objclass__ is umat_type()
        if not member.is_method or is_download or member.name in declared_methods or not ASKS_OR_SETS.match(
                member.name):
            hooks.hook_function(member.function, functools.partial(_observe, member))

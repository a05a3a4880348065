"""One call, from its start in the log to its end."""
from __future__ import annotations

from typing import Any, Iterable, Sequence

from . import cvtap
from .forms import Form, Parameter
from .values import RETURNED, Values

ABSENT = object()  # In the place of an argument that the call does not have at all.


class LoggedCall:
    """`given` has a value for each of the form's parameters. `module` is OpenCV's, as a part of a path."""

    def __init__(self, form: Form, shown: str, given: Sequence[Any], place: bytes, module: str = "") -> None:
        self._form = form
        described = Values(False)
        arguments = [one for one in zip(range(len(given)), form.parameters, given) if one[2] is not ABSENT]
        for index, parameter, value in arguments:
            if parameter.is_read:
                described.describe(index, parameter, value)
        self._described = described.packed()
        texts = form.texts(shown, module) + place
        cvtap.begin_call(texts, len(texts), described.handles(), module == "/highgui/",
                         module in ("/highgui/", "/videoio/"))
        if cvtap.IS_RECORDING:
            self._record(arguments, False)

    def complete(self, written: Iterable[tuple[int, Any]], is_as_its_form: bool = True) -> None:
        """`written` has the index and the value of each result. The preloaded library then ends the call."""
        form = self._form
        results = [(index, form.returned if index == RETURNED else form.parameters[index], value)
                   for index, value in written if index != RETURNED or form.returned]
        described = Values(True)
        for index, parameter, value in results:
            assert parameter is not None
            described.describe(index, parameter, value, parameter.is_read)
        if cvtap.IS_RECORDING:
            self._record(results, True)
        values = self._described + described.packed()
        cvtap.describe_call(values, len(values), described.handles(), bool(form.wrapped) and is_as_its_form)

    def _record(self, arguments: Sequence[tuple[int, Parameter | None, Any]], is_after: bool) -> None:
        values = Values(is_after, is_recorded=True)
        # Under a mask, some of an output's old pixels last.
        has_mask = any(parameter.name == "mask" for parameter in self._form.parameters)
        for index, parameter, value in arguments:
            assert parameter is not None
            if self._form.wrapped:
                values.record(index, parameter, value, not (is_after or parameter.is_read or has_mask))
            else:
                values.record_touched(index, value)
        packed = values.packed()
        cvtap.record_values(packed, len(packed), bool(self._form.wrapped))

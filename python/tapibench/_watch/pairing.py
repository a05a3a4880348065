"""Lays the arguments of a call of cv2 out as the C++ function takes them.

cv2 moves a function's outputs behind its required inputs, and keeps the order within each of the two. The catalogue
calls a few parameters otherwise than OpenCV does, so those that have no namesake are paired by that order.
"""
from __future__ import annotations

from typing import Any, Mapping, NamedTuple, Sequence

import numpy as np

from .._arrays import SCALAR_ELEMENTS
from .._cv2 import Signature
from . import forms
from .forms import Form, Parameter
from .logged_call import ABSENT
from .values import RETURNED, numbers_in


class Pairing(NamedTuple):
    signature: Signature
    form: Form
    places: dict[str, int]  # By a name in Python: the index of its parameter in the form.
    likeness: int = 0

    def given_by(self, arguments: Sequence[Any], named: Mapping[str, Any]) -> list[Any] | None:
        """A value for each parameter. None if the call is of another overload."""
        signature, parameters = self.signature, self.form.parameters
        by_name = {**dict(zip(signature.names, arguments)), **named}
        if len(by_name) != len(arguments) + len(named) or not all(
                name in by_name for name in signature.names[:signature.required]) or not all(
                name in signature.names for name in named):
            return None
        given = [ABSENT] * len(parameters)
        for name, index in self.places.items():
            if name in by_name or parameters[index].is_written:
                given[index] = value = by_name.get(name)
                if value is not None and not _fits(parameters[index], value):
                    return None
        return given

    def results_in(self, result: Any) -> list[tuple[int, Any]]:
        returned = [name for name in self.signature.returned if name != "None"]
        values = result if len(returned) > 1 else (result,)
        return [(self.places.get(name, RETURNED), value) for name, value in zip(returned, values)]


def _fits(parameter: Parameter, value: Any) -> bool:
    if parameter.kind == forms.TEXT:
        return isinstance(value, str)
    if parameter.kind not in (forms.NUMBERS, forms.SCALAR):
        return True
    count = 1 if type(value) in (int, float) else len(numbers_in(value) or ())
    if parameter.kind == forms.SCALAR:
        return 0 < count <= SCALAR_ELEMENTS
    return count == parameter.length or (parameter.length is None and isinstance(value, (tuple, list, np.ndarray)))


def _paired(names: list[str], parameters: dict[str, int]) -> dict[str, int]:
    places = {name: parameters[name] for name in names if name in parameters}
    others = [index for name, index in parameters.items() if name not in places]
    return {**places, **dict(zip([name for name in names if name not in places], others))}


def _pair(signature: Signature, form: Form) -> Pairing | None:
    outputs = [name for name in signature.returned if name not in ("retval", "None")]
    places: dict[str, int] = {}
    for are_written, names in ((True, outputs), (False, [name for name in signature.names if name not in outputs])):
        places.update(_paired(names, {one.name: index for index, one in enumerate(form.parameters)
                                      if one.is_written == are_written and one.kind != forms.OBJECT}))
    if not all(name in places for name in (*outputs, *signature.names[:signature.required])):
        return None
    namesakes = sum(form.parameters[index].name == name for name, index in places.items())
    return Pairing(signature, form, places, namesakes + len(places) - len(form.parameters))


def pairings_of(signatures: Sequence[Signature], overloads: Sequence[Form]) -> list[Pairing]:
    """For each signature that one of the overloads fits, in cv2's order."""
    candidates = ([one for one in (_pair(signature, form) for form in overloads) if one] for signature in signatures)
    return [max(own, key=lambda one: one.likeness) for own in candidates if own]


def without_op(signature: Signature) -> Pairing:
    """For a function that the catalogue does not declare."""
    parameters = [Parameter(name, is_written=name in signature.returned) for name in signature.names]
    return Pairing(signature, Form("", parameters), {name: index for index, name in enumerate(signature.names)})

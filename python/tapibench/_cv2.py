"""The program's own cv2: how its functions are called, and what it gives for the compiler's probes."""
from __future__ import annotations

import hashlib
import re
import sys
from typing import Any, Callable, NamedTuple

import numpy as np

from ._arrays import Array

PYTHON_NAMES = {"sum": "sumElems"}  # Where they are not those of C++.


class Signature(NamedTuple):
    names: tuple[str, ...]
    required: int
    returned: tuple[str, ...]


def module() -> Any:
    """None until the program has imported it."""
    found = sys.modules.get("cv2")
    return found if hasattr(found, "getBuildInformation") else None


def identity() -> str:
    """What its arithmetic depends on."""
    cv2 = module()
    texts = (cv2.getBuildInformation(), cv2.getCPUFeaturesLine(), cv2.ipp.useIPP()) if cv2 else ()
    return hashlib.sha256(repr(texts).encode()).hexdigest()


def function_of(name: str, op: dict[str, Any]) -> Any:
    """None if cv2 lacks it. Of an op with an object, it is the class's method."""
    owner = getattr(module(), op["module"], module()) if op["module"] else module()
    if op["method"]:
        return getattr(getattr(owner, name, None), op["method"], None)
    return getattr(owner, PYTHON_NAMES.get(name, name), None)


def method_of_new_object(name: str, op: dict[str, Any], settings: dict[str, Any]) -> Callable[..., Any]:
    return getattr(getattr(module(), "create" + name)(**settings), op["method"])  # type: ignore[no-any-return]


def signatures_of(function: Any) -> list[Signature]:
    """One for each overload, from lines of its docstring such as `blur(src, ksize[, dst]) -> dst`."""
    found = []
    for taken, returned in re.findall(rf"^{function.__name__}\((.*)\) -> (.*)$", function.__doc__ or "", re.MULTILINE):
        required = re.findall(r"\w+", taken.split("[")[0])
        found.append(Signature(tuple(re.findall(r"\w+", taken)), len(required), tuple(re.findall(r"\w+", returned))))
    return found


def operand_names(op: dict[str, Any], signature: Signature) -> list[str]:
    return [name for name in signature.names if name not in op["params"] and name not in signature.returned]


def _as_argument(kind: str, array: Array) -> Any:
    numbers = array.ravel().tolist()
    wholes = [int(number) if float(number).is_integer() else number for number in numbers]
    if kind in ("matrix", "transform", "image"):
        return array
    if kind in ("size", "point", "list"):
        return tuple(wholes)
    return {"scalar": tuple(numbers), "real": numbers[0], "bool": bool(numbers[0])}.get(kind, wholes[0])


def run_probe(ops: dict[str, Any], probe: dict[str, Any], arrays: list[Array]) -> tuple[dict[str, Any], list[Array]]:
    """The reply has no array if cv2 has no such function. tapibench then asks its own OpenCV."""
    name, op = probe["probe"], ops.get(probe["probe"])
    function = function_of(name, op) if op and module() else None
    if op is None or function is None:
        return {}, []
    rest = iter(arrays)
    operands = [tuple((array.ravel().tolist() + [0.0] * 4)[:4]) if is_scalar else array
                for is_scalar, array in zip(probe["is_scalar"], rest)]
    given = {param: _as_argument(op["params"][param]["kind"], array) for param, array in zip(probe["params"], rest)}
    signatures = signatures_of(function)
    signature = next((one for one in signatures if len(operand_names(op, one)) >= len(operands)), signatures[0])
    names = [one for one in operand_names(op, signature) if signature.names.index(one) < signature.required]
    if op["takes_list"]:
        listed = len(operands) - len(names) + 1
        operands = [operands[:listed], *operands[listed:]]
    if op["method"]:
        function = method_of_new_object(name, op, {setting: given.pop(setting) for setting in op["getters"]})
    given = {**dict.fromkeys(signature.names[:signature.required]), **given}
    given.update(zip(operand_names(op, signature), operands))
    given.update(zip((one for one in signature.returned if one in signature.names), rest))
    try:
        returned = function(**{key: value for key, value in given.items() if key in signature.names})
    except (module().error, TypeError, OverflowError) as error:
        return {"error": str(getattr(error, "err", None) or error)}, []
    image = next(one for one in (returned if isinstance(returned, (tuple, list)) else [returned])
                 if isinstance(one, np.ndarray))
    return {}, [image.reshape(-1, image.shape[-1]) if image.ndim > 3 else image]

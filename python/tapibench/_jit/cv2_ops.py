"""Calls of cv2, put off.

A call's result must have its shape at once, and a bad call must raise at its line. So each form of call is first made
on blank images. For other sizes and numbers, the compiler's formulas foresee what cv2 would say.
"""
from __future__ import annotations

import copy
import functools
import itertools
import operator
from typing import Any, Iterable, Mapping, NamedTuple, Sequence

import numpy as np

from .. import _cv2
from .._arrays import SCALAR_ELEMENTS, Array, has_dense_rows
from .._binding import Refused
from .._service import service
from .cv2_call import Cv2Call, bind, is_small, leaves_of, shaped_like
from .elementwise import NUMBERS, key_of
from .nodes import Call, Decline, Memo, Node, Operand, Result, Shape, pattern_of
from .numpy_ops import Handler, assign
from .programs import Family, Variant
from .segment import Segment
from .trace import Trace, input_node
from .views import Geometry, Layout

MOST_VARIANTS = 32
HANDLERS: dict[int, Handler] = {}  # By the function's id.
_methods: dict[tuple[type, str], Handler] = {}
_functions: list[Any] = []  # Those ids are theirs only while they live.


def learn_functions() -> None:
    """Once the program has imported cv2."""
    if _functions or _cv2.module() is None:
        return
    for name, op in service().compiler().ops().items():
        function = _cv2.function_of(name, op)
        if function is None:
            continue
        handler = functools.partial(_put_off, name, op, _cv2.signatures_of(function))
        if op["method"]:
            _methods[getattr(_cv2.module(), name), op["method"]] = handler
        else:
            HANDLERS[id(function)] = handler
        _functions.append(function)


def method_for(method: Any) -> Handler | None:
    return _methods.get((type(method.__self__), method.__name__))


class Form(NamedTuple):
    """What the calls of one form share."""
    template: Any  # What cv2 returns, with tiny arrays for its images.
    shapes: list[Shape]  # Of those, in the call that was made.
    numbers: Any  # That call's, with its images' sides.
    family: Family


class Known(NamedTuple):
    """What the calls share that differ in nothing but their pixels."""
    signature: _cv2.Signature
    call: Cv2Call
    recipe: Call
    results: list[tuple[Result, Geometry]]
    template: Any
    numbers: list[float] | None  # Those that it returns. None if they depend on the pixels.
    variables: tuple[float, ...] = ()  # Those that it takes.
    # The positions of the image arguments, if all are positional and the call returns one new image.
    only_image_at: tuple[int, ...] | None = None


_forms: Memo[Any, Form] = Memo()
_known: Memo[Any, Known | str] = Memo()


def _key_of(trace: Trace, values: Iterable[Any]) -> tuple[Any, ...]:
    """It has each number, and the content of each small array, since that may be a kernel or a Scalar."""
    key: list[Any] = []
    for value in values:
        kind = type(value)
        if kind is int or value is None:
            key.append(value)
        elif kind in NUMBERS:
            key.append(key_of(value))
        elif kind is np.ndarray and not value.dtype.hasobject:
            has_content = is_small(value) and trace.pending_for(value) is None
            key.append((value.dtype, value.shape, value.strides, has_content and value.tobytes()))
        elif kind is tuple or kind is list:
            key.append((kind, _key_of(trace, value)))
        else:
            raise Decline("kernels do not take one of its arguments")
    return tuple(key)


def known_for(name: str, op: dict[str, Any], signatures: list[_cv2.Signature], trace: Trace, function: Any,
              arguments: Sequence[Any], named: Mapping[str, Any]) -> Known:
    """Raises Decline."""
    getters = op["getters"]
    settings = {setting: getattr(function.__self__, getter)() for setting, getter in getters.items()} if getters else {}
    key = (name, trace.plan.knowledge.terms, _key_of(trace, arguments), tuple(named),
           _key_of(trace, (*named.values(), *settings.values())) if named or settings else None)
    known = _known.get(key)
    if known is None:
        try:
            known = _learn(trace, *_call_of(name, op, signatures, trace, function, arguments, named, settings))
            known = known._replace(variables=tuple(known.call.numbers), only_image_at=_only_image_at(known, arguments))
        except Waiting:
            raise
        except Decline as decline:
            known = str(decline)
        if isinstance(known, str) or known.recipe.is_foreseen:
            _known.keep(key, known)
    if isinstance(known, str):
        raise Decline(known)
    return known


def _only_image_at(known: Known, arguments: Sequence[Any]) -> tuple[int, ...] | None:
    unnamed = known.signature.names[:len(arguments)]
    is_plain = type(known.template) is np.ndarray and len(known.results) == 1 and not known.results[0][0].kinds
    if not is_plain or known.call.outputs or any(name not in unnamed or item is not None
                                                 for name, item in known.call.images):
        return None
    return tuple(unnamed.index(name) for name, _ in known.call.images)


def _put_off(name: str, op: dict[str, Any], signatures: list[_cv2.Signature], trace: Trace, site: int, function: Any,
             arguments: Sequence[Any], named: Mapping[str, Any]) -> Any:
    known = known_for(name, op, signatures, trace, function, arguments, named)
    call = known.call
    if known.only_image_at is not None:
        operands = tuple([trace.operand(arguments[place]) for place in known.only_image_at])
        node = Node(known.recipe, (), operands, known.variables, site)
        recipe, geometry = known.results[0]
        return trace.defer(Node(recipe, geometry.shape, ((node, None),), (), site), geometry)
    given = dict(zip(known.signature.names, arguments), **named)
    arrays = call.arrays_in(given)
    outputs = [given[output] for output in call.outputs]
    if outputs:
        require_plain_outputs(known, outputs, arrays)
    node = Node(known.recipe, (), tuple([trace.operand(array) for array in arrays]), known.variables, site)
    images = [trace.defer(result, geometry) for result, geometry in results_of(node, known.results)]
    numbers = known.numbers if known.numbers is not None else trace.settle(images, node)
    for place, output in enumerate(outputs):
        assign(trace, site, output, images[place])
        images[place] = output
    if type(known.template) is np.ndarray and images:
        return images[0]
    return shaped_like(known.template, iter(images) if op["gives_images"] else None, iter(numbers))


def results_of(call: Node, results: list[tuple[Result, Geometry]]) -> list[tuple[Node, Geometry]]:
    operands: tuple[Operand, ...] = ((call, None),)
    return [(Node(recipe, geometry.shape, operands, geometry.shape[2:3] if recipe.kinds else (), call.site), geometry)
            for recipe, geometry in results]


def require_plain_outputs(known: Known, outputs: list[Any], arrays: list[Array]) -> None:
    """cv2 must write each where it lies, and give what it would have given in a new array."""
    if len(outputs) != len(known.results):
        raise Decline("it is given only some of its outputs")
    for output, (recipe, geometry) in zip(outputs, known.results):
        if type(output) is not np.ndarray or (output.dtype, output.shape) != (recipe.dtype, geometry.shape) or not (
                output.flags.writeable and has_dense_rows(output)):
            raise Decline("its output has another shape, type or layout than the result")
        for array in arrays + outputs:
            if np.may_share_memory(output, array) and (array is not output or known.call.op["reads_neighbours"]
                                                       or len(outputs) > 1):
                raise Decline("its output overlaps another of its arrays")


def _call_of(name: str, op: dict[str, Any], signatures: list[_cv2.Signature], trace: Trace, function: Any,
             arguments: Sequence[Any], named: Mapping[str, Any],
             settings: dict[str, Any]) -> tuple[_cv2.Signature, Cv2Call]:
    def must_be_filled(key: str, value: Any) -> bool:
        if type(value) is not np.ndarray:
            return False
        return bool(op["params"][key]["kind"] != "image" if key in op["params"] else value.size <= SCALAR_ELEMENTS)

    reasons = []
    for signature in signatures:
        try:
            given = bind(signature, arguments, named)
            if any(must_be_filled(key, value) and trace.pending_for(value) is not None for key, value in given.items()):
                raise Waiting("its kernel, matrix or Scalar has yet to be computed")
            return signature, Cv2Call(name, op, function, signature, given, settings)
        except Waiting:
            raise
        except Decline as decline:
            reasons.append(str(decline))
    raise Decline(reasons[0] if reasons else "cv2 does not say what it takes")


class Waiting(Decline):
    """The same call may be put off another time."""


def _made_on(blanks: list[Array], call: Cv2Call) -> tuple[Any, list[Shape]]:
    """What cv2 returns, with tiny arrays for its images; and the shapes of those."""
    try:
        returned = call.replay(*blanks)
    except (_cv2.module().error, TypeError, OverflowError):
        raise Decline("cv2 refuses it") from None
    if not all(type(leaf) in (np.ndarray, int, float) for leaf in leaves_of(returned)):
        raise Decline("kernels do not give its kind of result")
    images = [leaf for leaf in leaves_of(returned) if type(leaf) is np.ndarray and call.op["gives_images"]]
    tiny = (np.empty(0, image.dtype) for image in images)
    return shaped_like(returned, tiny, itertools.repeat(0)) if images else returned, [image.shape for image in images]


def _layout_of(shape: Shape) -> Layout:
    """Of one of cv2's results. One of four dimensions is a blob."""
    if len(shape) == 4:
        return Layout((0, 1), 2, (), 3, ())
    if len(shape) not in (2, 3):
        raise Decline("its result is no image")
    return Layout((), 0, (), 1, (2,) if len(shape) == 3 else ())


@functools.lru_cache(maxsize=256)
def _result_for(index: int, dtype: Any, shape: Shape) -> tuple[Result, Geometry]:
    form, kinds = repr((index, dtype.str, pattern_of(shape))), ("side",) * (len(shape) == 4)
    return Result(form, kinds, dtype, operator.itemgetter(index), index, _layout_of(shape)), Geometry(shape)


def _learn(trace: Trace, signature: _cv2.Signature, call: Cv2Call) -> Known:
    plan, text = trace.plan, call.form()
    blanks = [np.zeros(array.shape, array.dtype) for array in call.arrays_in(call.given)]
    inputs = tuple([(input_node(blank), None) for blank in blanks])
    terms, numbers_now = plan.knowledge.terms, (call.numbers, [blank.shape for blank in blanks])
    form = _forms.get((text, terms)) or _forms.keep(
        (text, terms), Form(*_made_on(blanks, call), numbers_now, Family(terms, False, MOST_VARIANTS)))
    leaves = leaves_of(form.template)
    dtypes = [leaf.dtype for leaf in leaves if type(leaf) is np.ndarray]
    has_numbers = len(leaves) > len(form.shapes)
    call.stage.update(images=len(form.shapes), results=len(dtypes) + (len(leaves) > len(dtypes)))
    call.given = {}  # It must not keep the program's arrays alive.

    gives_images = call.op["gives_images"]
    count = sum(np.size(leaf) for leaf in leaves if not (gives_images and type(leaf) is np.ndarray))

    def replay(*operands: Array) -> Any:
        """Its images, and then a list of its numbers."""
        made = leaves_of(call.replay(*operands))
        images = [leaf for leaf in made if gives_images and type(leaf) is np.ndarray]
        return *images, [
            float(number) for leaf in made if not any(leaf is image for image in images) for number in np.ravel(leaf)
        ]

    def finish(lists: list[list[float]]) -> list[float]:
        """A Scalar has four numbers, whatever the channels."""
        return [*itertools.chain(*lists), *[0.0] * count][:count]

    recipe = Call(text, tuple(call.kinds), None, replay, call.stage, finish, False)

    def results_for(shapes: list[Shape]) -> list[tuple[Result, Geometry]]:
        return [_result_for(index, *looks) for index, looks in enumerate(zip(dtypes, shapes))]

    # The compiler is asked about the call alone. A blob's height is of no account there.
    node = Node(recipe, (), inputs, tuple(call.numbers), -1)
    alone = Segment([(result, geometry.order, None)
                     for result, geometry in results_of(node, results_for(form.shapes))],
                    node if has_numbers else None)
    variant = form.family.variant_for(alone)
    is_as_first = form.numbers == numbers_now
    foreseen = _foresee(trace, variant, alone, form)
    shapes, numbers = foreseen or (form.shapes if is_as_first else _made_on(blanks, call)[1],
                                   None if has_numbers else [])
    if is_as_first and shapes != form.shapes:
        raise Decline("this cv2 gives another shape than the compiler")
    recipe = copy.copy(recipe)
    recipe.is_foreseen = foreseen is not None
    return Known(signature, call, recipe, results_for(shapes), form.template, numbers)


def _foresee(trace: Trace, variant: Variant, alone: Segment,
             form: Form) -> tuple[list[Shape], list[float] | None] | None:
    """The shapes of the call's images, and its numbers. None if the compiler has not answered."""
    compiled = variant.compiled(False)
    if variant.refusal and not trace.plan.lacks_device(variant):
        raise Decline(variant.refusal)
    if compiled is None:
        trace.plan.wait_for(variant, trace)
        return None
    try:
        slots, lists = variant.foresee(compiled, alone)
    except Refused as refused:
        raise Decline(str(refused)) from None
    shapes = [(*shape[:2], slot.rows // (shape[0] * shape[1]), slot.cols) if len(shape) == 4 else
              (slot.rows, slot.cols, *shape[2:]) for slot, shape in zip(slots, form.shapes)]
    return shapes, [*itertools.chain(*lists)] if all(lists) else None

"""A call of cv2 that is being made, and how kernels make it. It goes through the same steps as one under `jit`."""
from __future__ import annotations

import functools
import sys
from typing import Any, Callable, NamedTuple

import numpy as np

from .._arrays import DEPTH_OF, Array, DType, has_dense_rows, sides_of, type_name
from .._cv2 import Signature
from .._jit import cv2_ops
from .._jit.cv2_call import MOST_MATRIX_ELEMENTS, leaves_of, shaped_like
from .._jit.nodes import Decline, Memo, Node
from .._jit.plan import Knowledge, Plan
from .._jit.programs import Compiled, Family, Placed, Terms, Variant
from .._jit.segment import Segment
from .._jit.trace import Trace, input_node
from .._jit.views import Geometry
from .umats import buffer_of, header_of, umat_type

MOST_FORMS, MOST_VARIANTS = 12, 8


class Function(NamedTuple):
    name: str
    op: dict[str, Any]
    signatures: list[Signature]


@functools.lru_cache(maxsize=64)
def _stand_in(shape: tuple[int, ...], dtype: DType, _ordinal: int) -> Array:
    """It only shows the compiler a shape. Nothing touches its memory, which the system therefore never gives."""
    return np.empty(shape, dtype)


class LiveCall:
    """Its UMats have stand-ins among `arguments` and `named`. Raises Decline."""

    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...], named: dict[str, Any]) -> None:
        self.function = function
        self.as_written = functools.partial(function, *arguments, **named)
        self._umats: dict[int, Any] = {}  # By their stand-ins' ids.
        self._stand_ins: dict[int, Array] = {}  # By their storage.
        self.arguments = [self._without_umats(value) for value in arguments]
        self.named = {name: self._without_umats(value) for name, value in named.items()}
        self.is_on_umat = bool(self._umats)

    def _without_umats(self, value: Any) -> Any:
        if type(value) in (list, tuple) and len(value) > 0 and isinstance(value[0], umat_type()):
            return [self._without_umats(item) for item in value]
        if not isinstance(value, umat_type()):
            return value
        header = header_of(value)
        if header is None or header.is_view or header.rows * header.cols * header.channels <= MOST_MATRIX_ELEMENTS:
            raise Decline("one of its UMats is empty, small or a view")
        array = self._stand_ins.setdefault(header.storage, _stand_in(header.shape(), header.dtype(), len(self._umats)))
        self._umats[id(array)] = value
        return array

    def umat_for(self, array: Array) -> Any:
        return self._umats.get(id(array))

    def on_host(self, array: Array) -> Array:
        umat = self.umat_for(array)
        return array if umat is None else umat.get()

    def wait(self) -> None:
        """For what cv2 has queued."""
        if self.is_on_umat:
            sys.modules["cv2"].ocl.finish()


class Prepared(NamedTuple):
    """What the calls share that differ only in their pixels."""
    known: cv2_ops.Known
    stand_ins: list[Array]  # For each of the call's images.
    segment: Segment
    variant: Variant


class KernelCall:
    """A call whose kernels are ready."""

    def __init__(self, live: LiveCall, prepared: Prepared, compiled: Compiled, images: list[Array],
                 outputs: list[Any]) -> None:
        self.live, self.variant, self.compiled = live, prepared.variant, compiled
        self.op = prepared.known.call.op
        self._prepared, self._images, self._outputs = prepared, images, outputs

    def make(self) -> Any:
        """Returns what cv2 would have. Raises RuntimeError or ValueError, and then has changed no array."""
        cv2, live = sys.modules["cv2"], self.live
        results = self._prepared.known.results
        given = [output if live.umat_for(output) is None else cv2.UMat(live.umat_for(output))
                 for output in self._outputs]
        # If a download failed half way, OpenCV's call would no longer have its input.
        is_apart = bool(given) and (
            live.is_on_umat or not any(np.may_share_memory(one, image) for one in given for image in self._images))
        made = given if is_apart else [self._new(geometry, recipe.dtype) for recipe, geometry in results]
        numbers = self._run(made)
        if given and not is_apart:
            for output, result in zip(given, made):
                np.copyto(output, result)
        return shaped_like(self._prepared.known.template, iter(given or made) if made else None, iter(numbers))

    def try_out(self) -> tuple[list[Array], list[Array]]:
        """What cv2 gives on the host, and what the kernels give: each image, and the numbers. It changes no array."""
        known = self._prepared.known
        assert known.recipe.replay is not None
        expected = [np.asarray(one) for one in known.recipe.replay(*map(self.live.on_host, self._images))]
        made = [self._new(geometry, recipe.dtype) for recipe, geometry in known.results]
        numbers = self._run(made)
        return expected, [*[one.get() if self.live.is_on_umat else one for one in made], np.asarray(numbers)]

    def has_flat_image(self) -> bool:
        image = self.live.on_host(self._images[0])
        return bool((image == image.flat[0]).all())

    def _new(self, geometry: Geometry, dtype: DType) -> Any:
        if not self.live.is_on_umat:
            return geometry.empty(dtype)
        cv2 = sys.modules["cv2"]
        rows, cols, channels = (*geometry.shape, 1)[:3]
        return cv2.UMat(rows, cols, DEPTH_OF[dtype] + (channels - 1) * cv2.CV_8UC2)

    def _run(self, outputs: list[Any]) -> list[float]:
        prepared = self._prepared
        inputs = {id(stand_in): _placed(self.live.umat_for(image), image, False)
                  for stand_in, image in zip(prepared.stand_ins, self._images)}
        targets = [_placed(output, array, True) if self.live.is_on_umat else Placed(output)
                   for output, array in zip(outputs, prepared.segment.arrays)]
        self.live.wait()
        lists = prepared.variant.run_on(self.compiled, prepared.segment, inputs, targets)
        known = prepared.known
        assert known.recipe.finish is not None
        return known.recipe.finish(lists) if known.numbers is None else known.numbers  # type: ignore[no-any-return]


def _placed(umat: Any, array: Array, is_written: bool) -> Placed:
    if umat is None:
        return Placed(array if has_dense_rows(array) else np.ascontiguousarray(array))
    buffer = buffer_of(umat, is_written)
    if buffer == 0:
        raise RuntimeError("a UMat has no buffer on the device")
    return Placed(array, buffer)


class Programs:
    """Those of one site."""

    def __init__(self, function: Function, terms: Terms) -> None:
        self._function, self._terms = function, terms
        self._plan = Plan(Knowledge(terms))
        self._trace = Trace(self._plan)  # Nothing is ever put off.
        self._families: dict[Any, Family] = {}
        self._prepared: Memo[Any, Prepared] = Memo()

    def is_waiting(self) -> bool:
        if self._plan.orders:
            self._plan.orders = [order for order in self._plan.orders if not order.done()]
        return bool(self._plan.orders)

    def kernels_for(self, live: LiveCall) -> KernelCall | None:
        """None until the compiler has answered. Raises Decline."""
        known = cv2_ops.known_for(*self._function, self._trace, live.function, live.arguments, live.named)
        if self._plan.knowledge.hindrance:
            raise Decline(self._plan.knowledge.hindrance)
        if not known.recipe.is_foreseen:
            return None
        given = dict(zip(known.signature.names, live.arguments), **live.named)
        images, outputs = known.call.arrays_in(given), [given[name] for name in known.call.outputs]
        if outputs:
            cv2_ops.require_plain_outputs(known, outputs, images)
            if live.is_on_umat and any(live.umat_for(output) is None for output in outputs):
                raise Decline("it has an array for the output of a call on UMat")
        firsts = tuple([[id(other) for other in images].index(id(image)) for image in images])
        key = id(known.call), firsts
        prepared = self._prepared.get(key) or self._prepared.keep(key, self._prepare(known, images, firsts, live))
        compiled = prepared.variant.compiled(False)
        if compiled is not None:
            return KernelCall(live, prepared, compiled, images, outputs)
        del self._prepared[key]  # If its numbers cannot be variables, the next call gets other kernels.
        if prepared.variant.refusal and not prepared.variant.is_too_general():
            raise Decline(prepared.variant.refusal)
        self._plan.wait_for(prepared.variant, self._trace)
        return None

    def _prepare(self, known: cv2_ops.Known, images: list[Array], firsts: tuple[int, ...], live: LiveCall) -> Prepared:
        arrays = [leaf for leaf in leaves_of(known.template) if type(leaf) is np.ndarray]
        gives_blob = any(len(geometry.shape) > 3 for _, geometry in known.results)
        if live.is_on_umat and (len(arrays) > len(known.results) or gives_blob):
            raise Decline("on UMat it gives a matrix of numbers, or a blob")
        stand_ins = [_stand_in(image.shape, image.dtype, first) for image, first in zip(images, firsts)]
        nodes = {first: input_node(stand_in) for first, stand_in in zip(firsts, stand_ins)}
        call = Node(known.recipe, (), tuple((nodes[first], None) for first in firsts), known.variables, -1)
        segment = Segment([(node, geometry.order, _stand_in(geometry.shape, node.recipe.dtype, 0))
                           for node, geometry in cv2_ops.results_of(call, known.results)],
                          call if known.numbers is None else None)
        if segment.form not in self._families and len(self._families) >= MOST_FORMS:
            raise Decline("it is called in too many forms")
        family = self._families.setdefault(segment.form, Family(self._terms, True, MOST_VARIANTS))
        return Prepared(known, stand_ins, segment, family.variant_for(segment))


def describe_input(image: Any) -> str:
    header = header_of(image) if isinstance(image, umat_type()) else None
    if header is not None:
        return f"UMat {header.cols}x{header.rows} {type_name(header.dtype(), header.channels)}"
    if type(image) is not np.ndarray or image.dtype not in DEPTH_OF:
        return ""
    rows, cols, channels = sides_of(image)
    return f"Mat {cols}x{rows} {type_name(image.dtype, channels)}"

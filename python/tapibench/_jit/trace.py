"""One call of a function: the arrays that it has made and that are not yet filled."""
from __future__ import annotations

import functools
import weakref
from typing import TYPE_CHECKING, Any, Iterable, Sequence

import numpy as np

from .._arrays import Array, address_of
from .nodes import (SHORT, Decline, Full, Input, Memo, Node, Operand, pattern_of, require_device_dtype, require_image,
                    sides_in)
from .segment import Segment
from .views import Geometry, dense_strides, layout_of, order_of, view_within

if TYPE_CHECKING:
    from .._device_arrays import Exchange
    from .plan import Plan

# An array's base is uploaded in its place, and so serves its other views too, unless it is this much larger.
MOST_BASE_RATIO = 4
# Beyond either, what has been put off is done, so that a loop neither grows one program nor keeps all its frames.
MOST_OPERATIONS, MOST_INPUT_BYTES = 128, 256 << 20
MOST_KEPT_SEGMENTS = 64  # For `save`.


class Pending(weakref.ref):  # type: ignore[type-arg]
    """An array that is not yet filled. It is forgotten when the program drops it."""
    __slots__ = ("node", "order", "key", "was_left")
    node: Node
    order: tuple[int, ...]
    key: int
    was_left: bool  # A segment has run that could have filled it.


_inputs: Memo[Any, Input | str] = Memo()


def input_node(array: Array) -> Node:
    key = array.dtype, array.shape, array.strides
    recipe = _inputs.get(key) or _inputs.keep(key, _input_recipe(*key))
    if isinstance(recipe, str):
        raise Decline(recipe)
    return Node(recipe, array.shape, (), sides_in(array.shape), -1, array)


def _input_recipe(dtype: Any, shape: tuple[int, ...], strides: tuple[int, ...]) -> Input | str:
    try:
        require_device_dtype(dtype)
        require_image(shape, 1)
        if any(stride == 0 and length > 1 for length, stride in zip(shape, strides)):
            raise Decline("it takes an array that is broadcast")
        order = order_of(shape, strides)
        layout = layout_of(shape, order)
        # Rows may have gaps between them, so they count as that much longer.
        within_row = order[order.index(layout.y) + 1:]
        wanted = list(dense_strides(shape, order, dtype.itemsize))
        for axis in (*layout.below, layout.y):
            wanted[axis] = wanted[axis] // wanted[layout.y] * strides[layout.y]
        row_bytes = dtype.itemsize * int(np.prod([shape[axis] for axis in within_row]))
        needs_copy = strides[layout.y] < row_bytes or any(
            length > 1 and own != dense for length, own, dense in zip(shape, strides, wanted))
    except Decline as decline:
        return str(decline)
    return Input(repr((dtype, pattern_of(shape), layout)), ("side",) * len(sides_in(shape)), dtype, None, layout,
                 needs_copy)


class Trace:
    def __init__(self, plan: Plan, arguments: Sequence[Any] = (), exchange: Exchange | None = None) -> None:
        self.plan = plan
        self.exchange = exchange
        self.arguments = arguments  # The caller holds these until the call is over.
        self.puts_off = True
        self.pending: dict[int, Pending] = {}  # By the array's id.
        self.own: dict[int, Any] = {}  # The lists and dicts that nothing outside the function can have seen.
        self.segments: list[Segment] = []
        self.as_written: set[int] = set()  # The sites that have worked on images without kernels.
        self.has_run_kernels = False
        self.is_steady = True  # Nothing has been asked for, checked or timed, so the next call should be like it.
        self._inputs: dict[int, Node] = {}
        self._holding: list[Segment] = []  # Those that have run, and whose inputs other nodes may still need.
        self._operations = self._input_bytes = 0

    def make_room(self) -> None:
        """Before another operation is put off."""
        self._operations += 1
        if self._operations > MOST_OPERATIONS or self._input_bytes > MOST_INPUT_BYTES:
            self.settle_all()

    def pending_for(self, array: Array) -> Pending | None:
        base = array.base
        return self.pending.get(id(array if base is None else base))

    def operand(self, array: Array) -> Operand:
        """The array's content as of now."""
        base = array.base
        pending = self.pending.get(id(array if base is None else base))
        if pending is not None:
            if pending.was_left:
                self.plan.needed_later.add(pending.node.site)
            if base is None:
                return pending.node, None
            return pending.node, view_within(base, array, address_of(array) - address_of(base))
        if base is None:
            return self._inputs.get(id(array)) or self._input(array), None
        if array.dtype == bool and type(base) is np.ndarray and base.dtype != bool:
            raise Decline("it takes bools that are a view of other bytes than 0 and 1")
        if (type(base) is np.ndarray and base.dtype == array.dtype and base.size <= MOST_BASE_RATIO * array.size and
                (base.flags.c_contiguous or base.flags.f_contiguous)):
            try:
                view = view_within(base, array, address_of(array) - address_of(base))
                return self._input(base), view
            except Decline:
                pass
        return self._input(array), None

    def _input(self, array: Array) -> Node:
        node = self._inputs.get(id(array))
        if node is None:
            node = self._inputs[id(array)] = input_node(array)
            self._input_bytes += array.nbytes
        return node

    def defer(self, node: Node, geometry: Geometry) -> Array:
        """The array that the node is to fill."""
        array = geometry.empty(node.recipe.dtype)
        # A callback in Python could take a Ctrl-C, and Python would then ignore that.
        pending = Pending(array, functools.partial(self.pending.pop, id(array)))
        pending.node, pending.order, pending.key, pending.was_left = node, geometry.order, id(array), False
        self.pending[pending.key] = pending
        return array

    def settle(self, arrays: Iterable[Array], numbers: Node | None = None) -> Any:
        """Fills those of the arrays that are pending. Returns what the node `numbers` comes to."""
        needed = {pending.key: pending for pending in map(self.pending_for, arrays) if pending is not None}
        if not needed and numbers is None:
            return None
        for pending in list(self.pending.values()):
            if pending.key in needed and pending.was_left:
                self.plan.needed_later.add(pending.node.site)
            elif pending.node.site in self.plan.needed_later:
                needed[pending.key] = pending
            pending.was_left = not isinstance(pending.node.recipe, Full)
        return self._run(list(needed.values()), numbers)

    def settle_all(self) -> None:
        """Before code runs that may read or write any array."""
        self.own.clear()
        if self.pending:
            arrays = [pending() for pending in list(self.pending.values())]
            self.settle([array for array in arrays if array is not None])
        self._let_go()

    def _let_go(self) -> None:
        for segment in self._holding:
            segment.let_go()
        self._holding.clear()
        self._inputs.clear()
        self._operations = self._input_bytes = 0

    def expose(self, arrays: Sequence[Array]) -> None:
        """Before code runs that may read or write these arrays, and no others."""
        inputs = [node.given for node in self._inputs.values()]
        if any(np.may_share_memory(array, given) for array in arrays for given in inputs):
            self.settle_all()
        else:
            self.settle(arrays)

    def compute_on_device(self, targets: Sequence[tuple[Array, int]]) -> None:
        """Each is a pending array, and where on the device its content is wanted. The array itself stays pending."""
        placed = [(self.pending[id(array)], array, address) for array, address in targets]
        placed.sort(key=lambda target: target[0].node.serial)
        self._run_segment(Segment([(pending.node, pending.order, array) for pending, array, _ in placed], None,
                                  self.exchange, [address for _, _, address in placed]))

    def _run(self, needed: list[Pending], numbers: Node | None) -> Any:
        needed.sort(key=lambda pending: pending.node.serial)
        targets = [(pending.node, pending.order, array) for pending in needed if (array := pending()) is not None]
        for node, _, array in targets:
            if node.on_device and self.exchange:
                self.exchange.copy_to_host(node.on_device, array)
        targets = [target for target in targets if not target[0].on_device]
        value = self._run_segment(Segment(targets, numbers, self.exchange)) if targets or numbers else None
        for pending in needed:
            self.pending.pop(pending.key, None)
        return value

    def _run_segment(self, segment: Segment) -> Any:
        self._holding.append(segment)
        if len(self.segments) <= MOST_KEPT_SEGMENTS:
            self.segments.append(segment)
        value = self.plan.run(segment, self)
        segment.arrays = []
        return value

    def end(self) -> None:
        try:
            self.settle_all()
        finally:
            self.pending.clear()
            self._let_go()


def is_image(value: Any) -> bool:
    return type(value) is np.ndarray and value.ndim >= 2 and sorted(value.shape)[-2] > SHORT

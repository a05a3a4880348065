"""The programs that serve segments of one form. The first is for its own numbers, and later ones take what varies."""
from __future__ import annotations

import operator
import threading
from concurrent.futures import Future
from typing import Any, Callable, Mapping, NamedTuple, Sequence

import numpy as np

from .. import _binding, _cv2
from .._arrays import DEPTH_OF, Array, address_of
from .._binding import Handle, Slot, image_slot, numbers_slot, pack, unpack
from .._service import Device, service
from .lowering import Lowering, Number, output_layout
from .nodes import Decline, Input, Node
from .segment import Segment
from .views import Layout

MOST_NUMBERS = 32  # That one stage gives.


class Terms(NamedTuple):
    device: str
    is_exact: bool
    waits: bool
    adopted: int = 0  # The OpenCL context of the program's UMats, if the kernels are for those.


class Compiled(NamedTuple):
    device: Device
    program: Handle
    is_exact: bool


class Placed(NamedTuple):
    """An image. If it lies in a buffer of the program's on the device, the array only shows its shape."""
    array: Array
    on_device: int = 0


def _picker(places: Sequence[int]) -> Callable[[Sequence[float]], Any]:
    if not places:
        return lambda numbers: ()
    return operator.itemgetter(*places)


def _slot_of(array: Array, layout: Layout, dtype: Any) -> tuple[int, ...]:
    """Of an array that lies as its layout says. Its elements may be several words of `dtype` each."""
    shape = array.shape
    rows, cols, channels = shape[layout.y], 1 if layout.x is None else shape[layout.x], array.itemsize // dtype.itemsize
    for axis in layout.below:
        rows *= shape[axis]
    for axis in layout.beside:
        cols *= shape[axis]
    for axis in layout.channels:
        channels *= shape[axis]
    return (address_of(array), array.strides[layout.y], cols, rows, DEPTH_OF[dtype], channels, dtype.itemsize,
            _binding.IMAGE, 0, 0)


def _at(slot: Sequence[int], on_device: int) -> tuple[int, ...]:
    """The slot of the same image in the program's memory on the device: only its first and last fields differ."""
    return (0, *slot[1:-1], on_device)


class Variant:
    """One program, which may not have come yet."""

    def __init__(self, segment: Segment, variables: Sequence[int | None], terms: Terms, is_to_run: bool) -> None:
        """For each of the segment's numbers, `variables` has the place of the first that shares its variable."""
        self.is_general = any(first is not None for first in variables)
        self.refusal: str | None = None
        self.idle: list[Handle] = []  # Runners that no thread is using.
        self._firsts = sorted({first for first in variables if first is not None})
        sharing = [place for place, first in enumerate(variables) if first not in (None, place)]
        self._fixed = _picker([place for place, first in enumerate(variables) if first is None])
        self._fixed_numbers = self._fixed(segment.numbers)
        self._sharing, self._shared = _picker(sharing), _picker([variables[place] or 0 for place in sharing])
        self._order: Future[Compiled] = Future()
        try:
            numbers = [Number(number) if first is None else Number(0, (("variable", self._firsts.index(first), 1),))
                       for number, first in zip(segment.numbers, variables)]
            lowering = Lowering(segment, numbers)
        except Decline as decline:
            self._order.set_exception(Decline(str(decline)))  # Its traceback would keep the program's arrays alive.
            return
        kinds = segment.kinds()
        written = lowering.written([(kinds[first], segment.numbers[first]) for first in self._firsts])
        self._sources, self._lists_of_numbers = lowering.sources, lowering.lists_of_numbers
        self._layouts = [output_layout(node, order) for node, order in segment.outputs]
        blanks = self._blanks_like(segment) if is_to_run else None
        self._order = service().in_background(lambda: self._compile(written, terms, blanks))

    def fits(self, numbers: Sequence[float]) -> bool:
        return bool(self._fixed(numbers) == self._fixed_numbers and self._sharing(numbers) == self._shared(numbers))

    def is_too_general(self) -> bool:
        """The compiler cannot take its numbers as variables, so each set of them gets its own kernels."""
        return bool(self.is_general and self.refusal)

    def order(self) -> Future[Compiled]:
        return self._order

    def compiled(self, waits: bool) -> Compiled | None:
        """None while it has not come, and if it never will: `refusal` then says why."""
        if self.refusal is None and (waits or self._order.done()):
            error = self._order.exception()
            if error is None:
                return self._order.result()
            self.refusal = str(error) or repr(error)
        return None

    def _compile(self, written: dict[str, Any], terms: Terms, blanks: Any) -> Compiled:
        device = service().device(terms.device, terms.adopted)
        answer = service().compiler().ask({
            "ask": "compile",
            "segment": written,
            "device": device.number,
            "exact": terms.is_exact,
            "cv2": _cv2.identity(),
            "keeps_denormals": device.keeps_denormals,
            "is_to_run": blanks is not None
        })[0]
        if "refusal" in answer:
            raise Decline(answer["refusal"])
        compiled = Compiled(device,
                            service().library().load_program(answer["program"], answer["sources"]), answer["is_exact"])
        if blanks is not None:
            with service().in_driver:
                self._rehearse(compiled, *blanks)
        return compiled

    def _blanks_like(self, segment: Segment) -> tuple[Array, list[Any], list[Any]]:
        variables, inputs, _ = self._inputs_of(segment)
        return variables, inputs, self._outputs_of(segment)[0]

    def _rehearse(self, compiled: Compiled, variables: Array, inputs: list[Any], outputs: list[Any]) -> None:
        """Runs it on blank images, after which a like call builds and allocates nothing."""
        slots = [Slot(*slot) for slot in inputs[1:] + outputs]
        blank = np.zeros(max(slot.step * slot.rows + 8 * slot.cols for slot in slots), np.uint8)
        slots = [slot._replace(data=address_of(blank), on_device=0) for slot in slots]
        self._launch(compiled, [numbers_slot(variables), *slots[:len(inputs) - 1]], slots[len(inputs) - 1:])

    def _variables_of(self, segment: Segment) -> Array:
        return np.array([segment.numbers[first] for first in self._firsts], float)

    def _inputs_of(self, segment: Segment) -> tuple[Array, list[Any], list[Array]]:
        """The variables, a slot for each input, and the copies that those point into."""
        variables = self._variables_of(segment)
        slots: list[Any] = [numbers_slot(variables)]
        copies = []
        for place in self._sources:
            node = segment.nodes[place]
            if node.table is not None:
                slots.append(image_slot(node.table.words()))
                continue
            assert isinstance(node.recipe, Input)
            array = node.given
            if node.recipe.needs_copy:
                copies.append(array := array.copy("K"))
            slot = _slot_of(array, node.recipe.layout, array.dtype)
            slots.append(_at(slot, node.on_device.address) if node.on_device else slot)
        return variables, slots, copies

    def _room_for_numbers(self) -> Array:
        return np.zeros((self._lists_of_numbers, MOST_NUMBERS)) if self._lists_of_numbers else ()

    def _outputs_of(self, segment: Segment) -> tuple[list[Any], Array]:
        slots: list[Any] = [_slot_of(array, layout, _word_of(node))
                            for array, layout, (node, _) in zip(segment.arrays, self._layouts, segment.outputs)]
        if segment.addresses:
            slots = list(map(_at, slots, segment.addresses))
        numbers = self._room_for_numbers()
        return slots + [numbers_slot(row) for row in numbers], numbers

    def _launch(self, compiled: Compiled, inputs: Sequence[Any], outputs: Sequence[Any],
                ordering: bytes = _binding.ON_OWN_QUEUE) -> Any:
        library = service().library()
        try:
            runner = self.idle.pop()
        except IndexError:
            runner = Handle(library, library.runner(compiled.device.context, compiled.program, True))
        packed = pack(outputs)
        library.require(library.run(runner, pack(inputs), packed, False, None, ordering))
        self.idle.append(runner)
        return packed

    def run(self, compiled: Compiled, segment: Segment) -> list[list[float]]:
        """Fills the segment's arrays, and returns its lists of numbers."""
        _variables, inputs, _copies = self._inputs_of(segment)
        outputs, numbers = self._outputs_of(segment)
        return _lists_in(numbers, self._launch(compiled, inputs, outputs, segment.ordering()))

    def run_on(self, compiled: Compiled, segment: Segment, inputs: Mapping[int, Placed],
               outputs: Sequence[Placed]) -> list[list[float]]:
        """The same with other images than the segment's. `inputs` are by the id of the array that each stands for."""
        def slot_of(image: Placed, layout: Layout) -> tuple[int, ...]:
            slot = _slot_of(image.array, layout, image.array.dtype)
            return _at(slot, image.on_device) if image.on_device else slot

        variables = self._variables_of(segment)
        sources: list[Any] = [segment.nodes[place] for place in self._sources]
        numbers = self._room_for_numbers()
        given = [numbers_slot(variables), *[slot_of(inputs[id(node.given)], node.recipe.layout) for node in sources]]
        wanted = [*map(slot_of, outputs, self._layouts), *map(numbers_slot, numbers)]
        return _lists_in(numbers, self._launch(compiled, given, wanted))

    def foresee(self, compiled: Compiled, segment: Segment) -> tuple[list[Slot], list[list[float]]]:
        """The outputs' shapes, and the numbers that do not depend on pixels. Raises Refused if OpenCV would."""
        variables = self._variables_of(segment)
        numbers = np.zeros((self._lists_of_numbers, MOST_NUMBERS))
        outputs = pack([Slot()] * len(segment.outputs) + [numbers_slot(row) for row in numbers])
        library = service().library()
        library.require(
            library.foresee(compiled.program, pack([numbers_slot(variables)] + [Slot()] * len(self._sources)), outputs))
        return unpack(outputs)[:len(segment.outputs)], _lists_in(numbers, outputs)


def _word_of(node: Node) -> Any:
    return node.recipe.dtype if node.table is None else node.table.words().dtype


def _lists_in(numbers: Array, outputs: Any) -> list[list[float]]:
    if len(numbers) == 0:
        return []
    return [row[:slot.cols].tolist() for row, slot in zip(numbers, unpack(outputs)[-len(numbers):])]


class Family:
    """The variants for one form of segment."""

    def __init__(self, terms: Terms, is_to_run: bool, most_variants: int) -> None:
        self._terms, self._is_to_run, self._most_variants = terms, is_to_run, most_variants
        self._variants: list[Variant] = []
        self._seen: list[list[float]] = []  # The numbers that each was made for.
        self._lock = threading.Lock()

    def variant_for(self, segment: Segment) -> Variant:
        """It asks for one if there is none. Raises Decline if there are too many."""
        numbers = segment.numbers
        while True:
            for variant in self._variants:
                if variant.fits(numbers) and not variant.is_too_general():
                    break
            else:
                variant = self._add(segment)
            if variant.compiled(self._terms.waits) or not variant.is_too_general():
                return variant

    def _add(self, segment: Segment) -> Variant:
        with self._lock:
            known = [variant for variant in self._variants if variant.fits(segment.numbers)]
            if known and not known[-1].is_too_general():
                return known[-1]
            if len(self._variants) >= self._most_variants:
                raise Decline(known[-1].refusal if known else "its numbers vary in too many ways")
            self._seen.append(segment.numbers)
            has_refused = any(variant.is_too_general() for variant in self._variants)
            fixed: list[int | None] = [None] * len(segment.numbers)
            variables = fixed if has_refused else self._variables(segment.kinds())
            self._variants.append(Variant(segment, variables, self._terms, self._is_to_run))
            return self._variants[-1]

    def _variables(self, kinds: Sequence[str]) -> list[int | None]:
        """Sizes that have always been equal share a variable, which tells the compiler that images are of one size."""
        firsts: dict[Any, int] = {}
        return [
            None if len(set(history)) == 1 else firsts.setdefault((kind, history) if kind == "side" else place, place)
            for place, (kind, history) in enumerate(zip(kinds, zip(*self._seen)))
        ]

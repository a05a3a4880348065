"""A segment's arrays, of any shape, as stages on images of one channel.

An array is taken a plane at a time. A selector says which: for each axis, an index, or that it is the plane's X or Y.
src/harness/python/segment.hpp has the form of the result.
"""
from __future__ import annotations

import itertools
import json
import struct
from typing import Any, Iterator, NamedTuple, Sequence, Tuple

import numpy as np

from .._arrays import DEPTH_OF, DEPTHS, DType, type_name
from .nodes import (DEVICE_DTYPES, SHORT, Assign, Call, Constant, Decline, Elementwise, Full, Input, Join, Lookup, Node,
                    Operand, Pad, Reduce, Result, Shape, Slot, shape_of)
from .segment import Segment
from .views import Layout, View, layout_of

X, Y = "x", "y"
Selector = Tuple[Any, ...]
MOST_JOINED = 8  # By one stage.


def bits_of(number: float) -> int:
    return int(struct.unpack("Q", struct.pack("d", number))[0])


class Number(NamedTuple):
    """A constant, plus multiples of variables and of images' sides."""
    constant: float = 0
    terms: tuple[tuple[str, int, int], ...] = ()

    def plus(self, constant: int) -> Number:
        return Number(self.constant + constant, self.terms)

    def times(self, factor: int) -> Number:
        return Number(self.constant * factor, tuple(
            (of, index, own * factor) for of, index, own in self.terms if factor))

    def written(self) -> dict[str, Any]:
        return {"bits": bits_of(self.constant),
                "terms": [{"of": of, "index": index, "factor": factor} for of, index, factor in self.terms]}


def as_number(value: Any) -> Number:
    return value if isinstance(value, Number) else Number(value)


class Image:
    """One of the values that stages read and make. Inputs are numbered before the others, so that waits to the end."""

    def __init__(self, dtype: DType, channels: int = 1, source: tuple[Image, int] | None = None) -> None:
        self.dtype, self.channels = dtype, channels
        self.source = source  # If it is a channel of another: which.

    def side(self, axis: str) -> Number:
        return Number(0, (("cols" if axis == X else "rows", self, 1),))  # type: ignore[arg-type]


class Plane(NamedTuple):
    """Along an axis that it lacks, it has one pixel, which holds for all."""
    content: Image | Number
    dtype: DType
    axes: frozenset[str] = frozenset()


def images_in(value: Any) -> Iterator[Image]:
    if isinstance(value, Image):
        yield value
    elif isinstance(value, (dict, list, tuple)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from images_in(item)


def depth_name(dtype: DType) -> str:
    return DEPTHS[DEPTH_OF[dtype]]


def planes_in(shape: Shape, axes: Sequence[int]) -> Iterator[dict[int, int]]:
    return (dict(zip(axes, indices)) for indices in itertools.product(*(range(shape[axis]) for axis in axes)))


def output_layout(node: Node, order: Shape) -> Layout:
    """A result of cv2 is one image already, whatever its shape."""
    if isinstance(node.recipe, Result) and order == tuple(range(len(order))):
        return node.recipe.layout
    return layout_of(node.shape, order)


class Lowering:
    def __init__(self, segment: Segment, numbers: Sequence[Number]) -> None:
        """`numbers` stand for the segment's. Raises Decline."""
        self.sources: list[int] = []  # For each input: the place of its node, an Input or a Lookup with its table.
        self._segment = segment
        self._inputs: dict[Image, dict[str, Any]] = {}
        self._stages: list[tuple[dict[str, Any], list[Image]]] = []
        self._made: dict[Any, Any] = {}
        self._numbers: dict[tuple[Node, int], list[Number]] = {}  # A node's own are at -1, and its views' follow.
        rest = iter(numbers)
        for node in segment.nodes:
            for place, owner in enumerate([node, *(view for _, view in node.operands)], -1):
                self._numbers[node, place] = [next(rest) for _ in (owner.numbers if owner else ())]
        self._outputs = [self._output(node, order) for node, order in segment.outputs]
        self._outputs = [
            self._stage("slice", [one], Image(one.dtype)) if one in self._inputs else one for one in self._outputs
        ]
        numbers_outputs = self._numbers_of(segment.numbers_node) if segment.numbers_node else []
        self.lists_of_numbers = len(numbers_outputs)
        self._outputs += numbers_outputs

    def written(self, variables: Sequence[tuple[str, float]]) -> dict[str, Any]:
        """`variables` are the kind and the present value of each."""
        used = set(self._outputs)
        stages: list[tuple[dict[str, Any], list[Image]]] = []
        for stage, made in reversed(self._stages):
            if not used.isdisjoint(made):
                stages.insert(0, (stage, made))
                used.update(images_in(stage))
        ids = {image: i for i, image in enumerate([*self._inputs, *(one for _, made in stages for one in made)])}

        def plain(value: Any) -> Any:
            if isinstance(value, Number):
                value = value.written()
            if isinstance(value, dict):
                return {key: plain(item) for key, item in value.items()}
            return [plain(item) for item in value] if isinstance(value, list) else ids.get(value, value)

        listed = [{"kind": kind, "bits": bits_of(value)} for kind, value in variables]
        return plain({"variables": listed,  # type: ignore
                      "inputs": list(self._inputs.values()), "stages": [stage for stage, _ in stages],
                      "outputs": self._outputs})

    # Stages.

    def _stage(self, op: str, operands: Sequence[Image], made: Image, **parameters: Any) -> Image:
        """A parameter is a word, or a list of numbers. A stage that is there already is not made again."""
        key = op, tuple(operands), json.dumps(parameters, default=id)
        if key not in self._made:
            self._made[key] = made
            self._stages.append(({
                "op": op, "operands": [{"value": operand} for operand in operands],
                "words": {name: word for name, word in parameters.items() if isinstance(word, str)},
                "parameters": {name: {"numbers": [as_number(one) for one in numbers]}
                               for name, numbers in parameters.items() if not isinstance(numbers, str)}}, [made]))
        return self._made[key]  # type: ignore[no-any-return]

    def _input(self, node: Node, cols: Number, rows: Number, image: Image) -> Image:
        self._inputs[image] = {"cols": cols, "rows": rows, "type": type_name(image.dtype, image.channels)}
        self.sources.append(self._segment.places[node])
        return image

    def _sliced(self, image: Image, slices: dict[str, tuple[Any, int, Any]]) -> Image:
        """`slices` has a start, a step and a count for X, for Y or for both."""
        start, step, count = zip(*([as_number(one) for one in slices.get(axis, (0, 1, 0))] for axis in (X, Y)))
        if start + step + count == (*[Number(0)] * 2, *[Number(1)] * 2, *[Number(0)] * 2):
            return image
        return self._stage("slice", [image], Image(image.dtype), start=start, step=step, count=count)

    def _spread(self, plane: Plane, sides: dict[str, Number]) -> Image:
        """An image that has these sides, where the plane has none."""
        if isinstance(plane.content, Number):
            return self._stage("full", [], Image(plane.dtype), size=[sides.get(X, 1), sides.get(Y, 1)],
                               ddepth=depth_name(plane.dtype), value=[plane.content])
        return self._sliced(plane.content,
                            {axis: (0, 0, side)
                             for axis, side in sides.items()
                             if axis not in plane.axes})

    def _joined(self, op: str, images: Sequence[Image]) -> Image:
        if len(images) > MOST_JOINED:
            return self._joined(op, [self._joined(op, images[:MOST_JOINED]), *images[MOST_JOINED:]])
        return images[0] if len(images) == 1 else self._stage(op, images, Image(images[0].dtype, images[0].channels))

    def _merged(self, images: Sequence[Image]) -> Image:
        whole = images[0].source[0] if images[0].source else None
        if whole and [image.source for image in images] == [(whole, channel) for channel in range(whole.channels)]:
            return whole
        channels = sum(image.channels for image in images)
        return images[0] if len(images) == 1 else self._stage("merge", images, Image(images[0].dtype, channels))

    # What formulas are made of. They take planes of one dtype, or plain numbers.

    def _images_for(self, planes: Sequence[Plane]) -> tuple[list[Image], frozenset[str]]:
        sides = {axis: plane.content.side(axis) for plane in reversed(planes) for axis in plane.axes
                 if isinstance(plane.content, Image)}
        return [self._spread(plane, sides) for plane in planes], frozenset(sides)

    def ufunc(self, function: str, *given: Any) -> Plane:
        dtype = next(one.dtype for one in given if isinstance(one, Plane))
        images, axes = self._images_for([one if isinstance(one, Plane) else Plane(Number(one), dtype) for one in given])
        made = np.dtype(bool) if "LESS" in function or "EQUAL" in function else dtype
        return Plane(self._stage("ufunc", images, Image(made), function=function), made, axes)

    def where(self, *planes: Plane) -> Plane:
        images, axes = self._images_for(planes)
        return Plane(self._stage("where", images, Image(planes[1].dtype)), planes[1].dtype, axes)

    def converted(self, plane: Plane, dtype: DType) -> Plane:
        if dtype == bool and plane.dtype != bool:
            return self.ufunc("NOT_EQUAL", plane, 0)
        if isinstance(plane.content, Number) or DEPTH_OF[dtype] == DEPTH_OF[plane.dtype]:
            return plane._replace(dtype=dtype)
        return Plane(self._stage("astype", [plane.content], Image(dtype), ddepth=depth_name(dtype)), dtype, plane.axes)

    # Planes.

    def _of_operand(self, node: Node, place: int, selector: Selector, of_levels: bool = False) -> Plane:
        """The selector may be for more axes, or longer ones, to which the operand is broadcast."""
        operand = source, view = node.operands[place]
        shape = shape_of(operand)
        own = tuple(0 if length == 1 else index for length, index in zip(shape, selector[len(selector) - len(shape):]))
        if view is None:
            return self._plane(source, own, of_levels)
        within, slices = self._through(view, self._numbers[node, place], own)
        plane = self._plane(source, within, of_levels)
        assert isinstance(plane.content, Image)
        return plane._replace(content=self._sliced(plane.content, {axis: slices[axis] for axis in plane.axes}))

    @staticmethod
    def _through(view: View, numbers: list[Number], selector: Selector) -> tuple[Selector, dict[str, Any]]:
        """The selector within the view's base, and the slices to take of that plane."""
        def resolved(value: Any) -> Any:
            return numbers[value.index] if isinstance(value, Slot) else value

        within = [resolved(start) for start in view.starts]
        slices: dict[str, Any] = {}
        for axis, index in zip(view.axes, selector):
            if axis.base is None:
                continue
            start = within[axis.base]
            if index in (X, Y):
                within[axis.base], slices[index] = index, (start, axis.step, resolved(axis.count))
            elif isinstance(index, Number):
                raise Decline("it takes one line of a view")
            else:
                within[axis.base] = start.plus(axis.step *
                                               index) if isinstance(start, Number) else start + axis.step * index
        return tuple(within), slices

    def _plane(self, node: Node, selector: Selector, of_levels: bool = False) -> Plane:
        """`of_levels` asks a Lookup for the 8-bit values that it follows from."""
        selector = tuple(0 if length == 1 else index for length, index in zip(node.shape, selector))
        if isinstance(node.recipe, Lookup) and of_levels:
            return self._of_operand(node, 0, selector, True)
        if (node, selector) not in self._made:
            self._made[node, selector] = self._make_plane(node, selector)
        return self._made[node, selector]  # type: ignore[no-any-return]

    def _make_plane(self, node: Node, selector: Selector) -> Plane:
        recipe = node.recipe
        if isinstance(recipe, (Input, Result)):
            return self._stored_plane(node, recipe.layout, selector)
        if isinstance(recipe, Constant):
            return Plane(self._numbers[node, -1][self._place_of(node.shape, range(len(node.shape)), selector)],
                         recipe.dtype)
        if isinstance(recipe, Full):
            lengths = self._lengths(node)
            sides = {index: lengths[axis] for axis, index in enumerate(selector) if index in (X, Y)}
            return Plane(self._spread(self._of_operand(node, 0, selector), sides), recipe.dtype, frozenset(sides))
        if isinstance(recipe, Lookup):
            return self._looked_up(node, selector)[0]
        if isinstance(recipe, Elementwise):
            planes = [self.converted(self._of_operand(node, place, selector), dtype)
                      for place, dtype in enumerate(recipe.takes)]
            return self.converted(recipe.formula(self, *planes), recipe.dtype)
        if isinstance(recipe, Join):
            return self._joined_plane(node, recipe.axis, selector)
        return self._padded_plane(node, recipe, selector) if isinstance(recipe, Pad) else self._assigned(node, selector)

    def _lengths(self, node: Node) -> list[Number]:
        sides = iter(self._numbers[node, -1])
        return [next(sides) if length > SHORT else Number(length) for length in node.shape]

    @staticmethod
    def _place_of(shape: Shape, axes: Sequence[int], selector: Selector) -> int:
        place = 0
        for axis in axes:
            if shape[axis] > 1 and not isinstance(selector[axis], int):
                raise Decline("it takes channels for a side of an image")
            place = place * shape[axis] + (selector[axis] if shape[axis] > 1 else 0)
        return place

    def _stored_image(self, node: Node) -> tuple[Image, Number, Number]:
        """With the width and the height of each of its planes."""
        recipe, numbers = node.recipe, self._numbers[node, -1]
        if isinstance(recipe, Result):
            image = self._results_of(node.operands[0][0])[recipe.index]
            image.dtype, image.channels = recipe.dtype, int(np.prod([node.shape[one]
                                                                     for one in recipe.layout.channels]))
            return image, image.side(X), numbers[0] if numbers else image.side(Y)
        assert isinstance(recipe, Input)
        lengths, layout = self._lengths(node), recipe.layout
        below, beside, channels = (int(np.prod([node.shape[axis] for axis in axes]))
                                   for axes in (layout.below, layout.beside, layout.channels))
        width, height = Number(1) if layout.x is None else lengths[layout.x], lengths[layout.y]
        if node not in self._made:
            self._made[node] = self._input(node, width.times(beside), height.times(below),
                                           Image(recipe.dtype, channels))
        return self._made[node], width, height

    def _stored_plane(self, node: Node, layout: Layout, selector: Selector) -> Plane:
        image, width, height = self._stored_image(node)
        channel = self._place_of(node.shape, layout.channels, selector)
        if image.channels > 1:
            image = self._stage("extractChannel", [image], Image(image.dtype, 1, (image, channel)), coi=[channel])
        stacks = {X: (layout.beside, width), Y: (layout.below, height)}
        image = self._sliced(image, {axis: (side.times(self._place_of(node.shape, axes, selector)), 1, side)
                                     for axis, (axes, side) in stacks.items() if axes})
        wanted = {own: selector[axis] for own, axis in ((X, layout.x), (Y, layout.y))
                  if axis is not None and node.shape[axis] > 1}
        image = self._sliced(image, {own: (index, 1, 1) for own, index in wanted.items() if index not in (X, Y)})
        if wanted.get(X) == Y or wanted.get(Y) == X:
            image = self._stage("transpose", [image], Image(image.dtype))
        return Plane(image, node.recipe.dtype, frozenset(index for index in wanted.values() if index in (X, Y)))

    def _looked_up(self, node: Node, selector: Selector) -> list[Plane]:
        """A plane for each word of its elements."""
        assert node.table is not None
        levels = self._of_operand(node, 0, selector, True)
        dtype, words = node.recipe.dtype, node.table.words()
        if node.table.is_identity() and dtype in DEVICE_DTYPES:
            return [self.converted(levels, dtype)]
        if node not in self._made:
            self._made[node] = self._input(node, Number(words.shape[1]), Number(len(words)), Image(words.dtype))
        shape = node.table.entries.shape[1:]
        count = dtype.itemsize // words.itemsize
        first = self._place_of(shape, range(len(shape)), selector) * count
        rows = [self._stage("roi", [self._made[node]], Image(words.dtype), rect=[0, row, words.shape[1], 1])
                if len(words) > 1 else self._made[node] for row in range(first, first + count)]
        assert isinstance(levels.content, Image)
        return [
            Plane(self._stage("LUT", [levels.content, row], Image(words.dtype)), dtype, levels.axes) for row in rows
        ]

    def _joined_plane(self, node: Node, axis: int, selector: Selector) -> Plane:
        def part(place: int, index: Any) -> Plane:
            within = (*selector[:axis], index, *selector[axis + 1:])
            return self.converted(self._of_operand(node, place, within), node.recipe.dtype)

        index = selector[axis]
        if index in (X, Y):
            parts = [part(place, index) for place in range(len(node.operands))]
            images = [self._spread(plane, {}) for plane in parts]
            return Plane(self._joined("hconcat" if index == X else "vconcat", images), node.recipe.dtype,
                         parts[0].axes | {index})
        if node.shape[axis] > SHORT:
            raise Decline("it takes one line of images that are joined")
        return part(*[(place, own) for place, operand in enumerate(node.operands)
                      for own in range(shape_of(operand)[axis])][index])

    def _padded_plane(self, node: Node, recipe: Pad, selector: Selector) -> Plane:
        widths = self._numbers[node, -1]
        sides = [index for index, length in zip(selector, node.shape) if length > SHORT]
        if set(sides) != {X, Y}:
            raise Decline("it takes one line of a padded image")
        (left, right), (top, bottom) = (widths[2 * sides.index(axis):][:2] for axis in (X, Y))
        plane = self._of_operand(node, 0, selector)
        assert isinstance(plane.content, Image)
        return plane._replace(content=self._stage("copyMakeBorder", [plane.content], Image(
            plane.dtype), top=[top], bottom=[bottom], left=[left], right=[right], borderType=recipe.border,
                                                  value=[self._of_operand(node, 1, selector).content, 0, 0, 0]))

    def _assigned(self, node: Node, selector: Selector) -> Plane:
        assert isinstance(node.recipe, Assign)
        view, numbers = node.operands[1][1], self._numbers[node, 1]
        assert view is not None
        runs = {axis.base: place for place, axis in enumerate(view.axes)}
        within: list[Any] = [0] * len(view.axes)
        slices: dict[str, Any] = {}
        for base, (index, start) in enumerate(zip(selector, view.starts)):
            _, step, count = view.axes[runs[base]] if base in runs else (None, 1, 1)
            if index in (X, Y):
                slices[index] = tuple(numbers[one.index] if isinstance(one, Slot) else one
                                      for one in (start, step, count))
            elif node.shape[base] > SHORT or not isinstance(start, int) or not isinstance(count, int):
                raise Decline("it takes one line of an image that has been assigned to")
            elif index not in range(start, start + step * count, step):
                return self._of_operand(node, 0, selector)
            if base in runs:
                within[runs[base]] = index if index in (X, Y) else (index - start) // step
        before = self._of_operand(node, 0, selector)
        assert isinstance(before.content, Image)
        replaced = self._sliced(before.content, slices)
        value = self.converted(self._of_operand(node, 2, tuple(within)), node.recipe.dtype)
        part = self._spread(value, {axis: replaced.side(axis) for axis in slices})
        if replaced is before.content:
            return before._replace(content=part)
        starts, steps = ([slices.get(axis, (0, 1))[which] for axis in (X, Y)] for which in (0, 1))
        after = self._stage("setSlice", [before.content, part], Image(before.dtype), start=starts, step=steps)
        return before._replace(content=after)

    # Whole images, and numbers.

    def _assembled(self, shape: Shape, layout: Layout, words_at: Any) -> Image:
        def pixels(indices: dict[int, int]) -> Image:
            sides: dict[Any, Any] = {layout.y: Y, layout.x: X}
            selectors = [tuple({**indices, **channel, **sides}.get(axis, 0) for axis in range(len(shape)))
                         for channel in planes_in(shape, layout.channels)]
            return self._merged([self._merged([plane.content for plane in words_at(one)]) for one in selectors])

        return self._joined("vconcat", [
            self._joined("hconcat", [pixels({**below, **beside}) for beside in planes_in(shape, layout.beside)])
            for below in planes_in(shape, layout.below)])

    def _output(self, node: Node, order: Shape) -> Image:
        layout = output_layout(node, order)
        if isinstance(node.recipe, Result) and layout is node.recipe.layout:
            return self._stored_image(node)[0]
        is_lookup = isinstance(node.recipe, Lookup)
        return self._assembled(node.shape, layout,
                               lambda one: self._looked_up(node, one) if is_lookup else [self._plane(node, one)])

    def _results_of(self, node: Node) -> list[Image]:
        """Of a Call. Their types are known only to its Results."""
        def filled(value: Any) -> Any:
            if isinstance(value, Slot):
                return self._mat_of(node, value.index) if value.is_operand else self._numbers[node, -1][value.index]
            if isinstance(value, dict):
                return {key: [as_number(filled(one)) for one in item] if key == "numbers" else filled(item)
                        for key, item in value.items()}
            return [filled(item) for item in value] if isinstance(value, list) else value

        assert isinstance(node.recipe, Call)
        if node not in self._made:
            stage = filled(node.recipe.stage)
            self._made[node] = [Image(None) for _ in range(stage["results"])]
            self._stages.append((stage, self._made[node]))
        return self._made[node]  # type: ignore[no-any-return]

    def _mat_of(self, node: Node, place: int) -> Image:
        """An operand as cv2 takes it."""
        shape = shape_of(node.operands[place])
        layout = Layout((), 0, (), 1 if len(shape) > 1 else None, (2,) if len(shape) > 2 else ())
        return self._assembled(shape, layout, lambda selector: [self._of_operand(node, place, selector)])

    def _numbers_of(self, node: Node) -> list[Image]:
        if isinstance(node.recipe, Call):
            return self._results_of(node)[node.recipe.stage["images"]:]
        assert isinstance(node.recipe, Reduce)
        operand: Operand = node.operands[0]
        shape = shape_of(operand)
        y, x = (axis for axis, length in enumerate(shape) if length > SHORT)
        sides: dict[int, Any] = {x: X, y: Y}
        outputs = []
        for indices in planes_in(shape, [axis for axis in range(len(shape)) if axis not in (x, y)]):
            plane = self._of_operand(node, 0, tuple({**indices, **sides}[axis] for axis in range(len(shape))))
            reduced = [(node.recipe.way, self.converted(plane, bool) if node.recipe.way == "countNonZero" else plane)]
            if node.recipe.way == "minMaxIdx" and plane.dtype == np.float32:
                reduced.append(("countNonZero", self.ufunc("NOT_EQUAL", plane, plane)))
            outputs += [self._stage(op, [self._spread(one, {})], Image(None)) for op, one in reduced]
        return outputs

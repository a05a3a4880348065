"""The nodes that lead to what is needed at one moment."""
from __future__ import annotations

from typing import Any, Sequence

import numpy as np

from .._arrays import Array
from .._binding import ON_OWN_QUEUE
from .._device_arrays import Exchange, dense_at
from .nodes import Call, Constant, Full, Input, Node, Shape

# `save` writes out an input of up to so many elements, such as a table.
MOST_KEPT_ELEMENTS = 1024


class Segment:
    def __init__(self, targets: Sequence[tuple[Node, Shape, Array]], numbers_node: Node | None,
                 exchange: Exchange | None = None, addresses: Sequence[int] = ()) -> None:
        """Each target is a node, the order of its array's axes, and that array. `numbers_node` gives numbers.

        With `addresses`, the results are wanted at those on the device, and the arrays only show how they lie.
        """
        self.exchange, self.addresses = exchange, addresses
        self.outputs = [(node, order) for node, order, _ in targets]
        self.arrays = [array for _, _, array in targets]
        self.numbers_node = numbers_node
        # They are in the order in which the outputs first need them, which is the same in calls that do the same.
        self.places: dict[Node, int] = {}
        self.numbers: list[float] = []
        form: list[Any] = []
        for root in [node for node, _ in self.outputs] + [numbers_node] * (numbers_node is not None):
            self._add(root, form)  # type: ignore[arg-type]
        self.nodes = list(self.places)
        self.form = (*form, *[(self.places[node], order) for node, order in self.outputs], numbers_node is not None)

    def _add(self, root: Node, form: list[Any]) -> None:
        places, numbers = self.places, self.numbers
        unplaced = [root]
        while unplaced:
            node = unplaced[-1]
            for operand, _ in node.operands:
                if operand not in places:
                    unplaced.append(operand)
                    break
            else:
                del unplaced[-1]
                if node in places:
                    continue
                places[node] = len(places)
                form.append(node.recipe.form)
                numbers += node.numbers
                for operand, view in node.operands:
                    form.append(places[operand])
                    if view is not None:
                        form.append(view.form)
                        numbers += view.numbers

    def kinds(self) -> list[str]:
        """Of each of `numbers`."""
        kinds: list[str] = []
        for node in self.nodes:
            kinds += node.recipe.kinds
            kinds += [kind for _, view in node.operands if view for kind in view.kinds]
        return kinds

    def sites(self) -> set[int]:
        return {node.site for node in self.nodes if node.site >= 0}

    def computes(self) -> bool:
        return not all(isinstance(node.recipe, (Constant, Full)) for node in self.nodes)

    def replay(self) -> tuple[list[Array], Any]:
        """What its operations give as they were written: each output, and the numbers."""
        last_reader = {operand: node for node in self.nodes for operand, _ in node.operands}
        kept = {node for node, _ in self.outputs} | {self.numbers_node}
        values: dict[Node | None, Any] = {None: None}
        for node in self.nodes:
            if node.on_device and self.exchange:
                self.exchange.copy_to_host(node.on_device, node.given)
            operands = [
                values[operand] if view is None else view.of(values[operand]) for operand, view in node.operands
            ]
            values[node] = node.given if node.recipe.replay is None else node.recipe.replay(*operands)
            for operand in {operand for operand, _ in node.operands} - kept:
                if last_reader[operand] is node:
                    del values[operand]
        numbers = values[self.numbers_node]
        is_of_call = self.numbers_node is not None and isinstance(self.numbers_node.recipe, Call)
        return [values[node] for node, _ in self.outputs], numbers[-1] if is_of_call else numbers

    def fill(self, results: Sequence[Array]) -> None:
        for array, result in zip(self.arrays, results):
            np.copyto(array, result, "no")
        for array, address in zip(self.arrays, self.addresses):
            assert self.exchange
            self.exchange.copy_to_device(array, dense_at(address, array))

    def fetch_results(self) -> None:
        """Into its arrays, if they are on the device."""
        for array, address in zip(self.arrays, self.addresses):
            assert self.exchange
            self.exchange.copy_to_host(dense_at(address, array), array)

    def ordering(self) -> bytes:
        return self.exchange.ordering if self.exchange else ON_OWN_QUEUE

    def run_as_written(self) -> Any:
        """Fills its arrays without kernels, and returns its numbers."""
        results, numbers = self.replay()
        self.fill(results)
        return numbers

    def has_flat_image(self) -> bool:
        """Whether wrong kernels might well give the right result."""
        images = [node.given for node in self.nodes if isinstance(node.recipe, Input)][:1] + self.arrays[:1]
        return any(bool((image == image.flat[0]).all()) for image in images)

    def is_foreseen(self) -> bool:
        return all(getattr(node.recipe, "is_foreseen", True) for node in self.nodes)

    def let_go(self) -> None:
        """Of the program's arrays. What is left still describes the work."""
        self.arrays = []
        for node in self.nodes:
            node.on_device = None
            if isinstance(node.recipe, Input) and np.size(node.given) > MOST_KEPT_ELEMENTS:
                node.given = None

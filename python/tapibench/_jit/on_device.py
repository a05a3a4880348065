"""A call whose images come from CUDA's memory, or are to stay there. Its body still sees NumPy's arrays."""
from __future__ import annotations

from collections import OrderedDict
from typing import Any, Callable, Sequence

import numpy as np

from .._arrays import Array, address_of
from .._device_arrays import KINDS, Exchange, OnDevice, cuda_index_of
from .nodes import Decline, Input
from .trace import Trace, input_node, is_image
from .views import Geometry


def arrays_on_device(given: Sequence[Any]) -> list[Any]:
    """Those among a call's arguments, and in each list or tuple that starts with one."""
    arrays = []
    for value in given:
        if _is_batch(value):
            arrays += [item for item in value if cuda_index_of(item) is not None]
        elif cuda_index_of(value) is not None:
            arrays.append(value)
    return arrays


def _is_batch(value: Any) -> bool:
    return type(value) in (list, tuple) and len(value) > 0 and cuda_index_of(value[0]) is not None


class HostArguments:
    """Gives the body a read-only array on the host for each on the device. A trace fills it only if need be."""

    def __init__(self, exchange: Exchange, trace: Trace | None) -> None:
        self._exchange, self._trace = exchange, trace
        self._arrays: list[tuple[Array, OnDevice]] = []
        self._batches: list[tuple[Sequence[Any], list[Any]]] = []  # Each list that the body has, and its items.

    def stand_in_for(self, value: Any) -> Any:
        if _is_batch(value):
            items = [self.stand_in_for(item) for item in value]
            self._batches.append((type(value)(items), items))
            return self._batches[-1][0]
        if cuda_index_of(value) is None:
            return value
        taken = self._exchange.take(value)
        array = _unfilled(taken, self._trace) if self._trace else None
        if array is None:
            array = self._exchange.download(taken)
        array.flags.writeable = False
        self._arrays.append((array, taken))
        return array

    def require_unchanged(self) -> None:
        """The caller would not see a change. Some releases of cv2 write to an array though it is read-only."""
        filled = [(array, taken) for array, taken in self._arrays
                  if not (self._trace and self._trace.pending_for(array))]
        if (any(array.tobytes() != self._exchange.download(taken).tobytes() for array, taken in filled)
                or any(list(map(id, batch)) != list(map(id, items)) for batch, items in self._batches)):
            raise ValueError("the function has changed an argument that is on the device, and so is read-only; "
                             "change a copy, and return that")


def _unfilled(taken: OnDevice, trace: Trace) -> Array | None:
    geometry = Geometry(taken.shape)
    shadow = geometry.empty(taken.dtype)
    if not is_image(shadow) or taken.step != shadow.strides[0]:
        return None
    try:
        node = input_node(shadow)
    except Decline:
        return None
    node.on_device = taken
    return trace.defer(node, geometry)


def _each_array(value: Any, change: Callable[[Array], Any]) -> Any:
    if type(value) in (tuple, list):
        return type(value)([_each_array(item, change) for item in value])
    if isinstance(value, tuple) and hasattr(value, "_make"):  # A named tuple.
        return value._make([_each_array(item, change) for item in value])
    if type(value) in (dict, OrderedDict):
        return type(value)({key: _each_array(item, change) for key, item in value.items()})
    is_of_numbers = type(value) is np.ndarray and value.ndim > 0 and value.dtype.kind in KINDS.values()
    return change(value) if is_of_numbers else value


def _can_be_computed_there(array: Array, trace: Trace | None) -> bool:
    pending = trace.pending_for(array) if trace else None
    if pending is None or isinstance(pending.node.recipe, Input):
        return False
    # No library takes negative strides.
    return bool(min(array.strides) >= 0 and array.dtype == pending.node.recipe.dtype)


def results_for(returned: Any, exchange: Exchange, trace: Trace | None) -> Any:
    """With each array on the device. Those that have been put off are computed there, and never reach the host."""
    wholes: dict[int, tuple[Array, Any, int]] = {}  # By the id of the array that owns the memory.

    def place(array: Array) -> Any:
        if not _can_be_computed_there(array, trace):
            return exchange.upload(array)
        whole = array if array.base is None else array.base
        if id(whole) not in wholes:
            wholes[id(whole)] = whole, *exchange.empty((whole.size,), whole.dtype)
        steps = tuple([stride // array.itemsize for stride in array.strides])
        offset = (address_of(array) - address_of(whole)) // array.itemsize
        return exchange.view(wholes[id(whole)][1], array.shape, steps, offset)

    if trace:  # Filling one on the host may fill others, so that comes first.
        images: list[Array] = []
        _each_array(returned, images.append)
        trace.settle([image for image in images if not _can_be_computed_there(image, trace)])
    results = _each_array(returned, place)
    if trace and wholes:
        trace.compute_on_device([(whole, address) for whole, _, address in wholes.values()])
    return results

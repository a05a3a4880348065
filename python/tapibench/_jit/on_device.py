"""A call whose images come from CUDA's memory, or are to stay there. Its body still sees NumPy's arrays."""
from __future__ import annotations

from typing import Any, Callable

from .._arrays import Array, address_of
from .._device_arrays import Exchange, OnDevice, cuda_index_of
from .nodes import Decline, Input
from .trace import Trace, input_node, is_image
from .views import Geometry


def argument_for(value: Any, exchange: Exchange, trace: Trace | None) -> Any:
    """For an array on the device, a read-only one on the host. In a trace it is filled only if it has to be."""
    if cuda_index_of(value) is None:
        return value
    taken = exchange.take(value)
    array = _unfilled(taken, trace) if trace else None
    if array is None:
        array = exchange.download(taken)
    array.flags.writeable = False
    return array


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


def _each_image(value: Any, change: Callable[[Array], Any]) -> Any:
    if type(value) in (tuple, list):
        return type(value)([_each_image(item, change) for item in value])
    if type(value) is dict:
        return {key: _each_image(item, change) for key, item in value.items()}
    return change(value) if is_image(value) else value


def _can_be_computed_there(array: Array, trace: Trace | None) -> bool:
    pending = trace.pending_for(array) if trace else None
    if pending is None or isinstance(pending.node.recipe, Input):
        return False
    # No library takes negative strides.
    return bool(min(array.strides) >= 0 and array.dtype == pending.node.recipe.dtype)


def results_for(returned: Any, exchange: Exchange, trace: Trace | None) -> Any:
    """With each image on the device. Those that have been put off are computed there, and never reach the host."""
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
        _each_image(returned, images.append)
        trace.settle([image for image in images if not _can_be_computed_there(image, trace)])
    results = _each_image(returned, place)
    if trace and wholes:
        trace.compute_on_device([(whole, address) for whole, _, address in wholes.values()])
    return results

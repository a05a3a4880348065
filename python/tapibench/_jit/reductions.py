"""NumPy's reductions over both sides of an image. Kernels reduce each plane, and NumPy combines those."""
from __future__ import annotations

from typing import Any

import numpy as np

from .._arrays import Array
from .nodes import SHORT, Decline, Node, Reduce, sides_in
from .trace import Trace

OPS = {"sum": "sum", "mean": "sum", "min": "minMaxIdx", "max": "minMaxIdx", "count_nonzero": "countNonZero"}


def node_for(trace: Trace, site: int, way: str, array: Array, axes: list[int], axis: Any, keepdims: bool) -> Node:
    """`axes` are those that `axis` names."""
    shape, dtype = array.shape, array.dtype
    if len(set(axes)) < len(axes) or any(length > SHORT and one not in axes for one, length in enumerate(shape)):
        raise Decline("it does not reduce both sides of the image")
    if dtype.kind == "f" and OPS[way] == "sum" and trace.plan.knowledge.terms.is_exact:
        raise Decline("kernels add floats in another order, which only exact=False allows")
    function = getattr(np, way)
    named = {"axis": axis, **({"keepdims": True} if keepdims else {})}
    planes = tuple(1 if length > SHORT else length for length in shape)

    def finish(lists: list[list[float]]) -> Any:
        like = function(np.ones(planes, dtype), **named)
        if way in ("min", "max"):
            extremes = [one[way == "max"] for one in lists[::2 if dtype.kind == "f" else 1]]
            if dtype.kind == "f":  # Each plane's count of NaNs follows its extremes.
                extremes = [np.nan if nans[0] else extreme for extreme, nans in zip(extremes, lists[1::2])]
            return function(np.array(extremes).astype(dtype).reshape(planes), **named)
        total = np.sum(np.reshape([one[0] for one in lists], planes), **named)
        if way == "mean":
            total = total / (np.prod(sides_in(shape)) * np.prod([planes[one] for one in axes]))
        return total.astype(like.dtype) if isinstance(like, np.ndarray) else type(like)(total)

    recipe = Reduce(repr(("reduce", OPS[way])), (), None, lambda source: function(source, **named), OPS[way], finish)
    return Node(recipe, (), (trace.operand(array),), (), site)
